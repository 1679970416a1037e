import { discover } from "../../fabric/discovery/discover.ts";
import { decodeCache, encodeCache } from "../../fabric/files/cache.ts";
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { TopologyWriter } from "../../fabric/files/topology_text/writer.ts";
import { scanProblems } from "../../fabric/naming/gaps.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { FabricBuilder, fatTree, irregularFabric } from "../lab/fabrics.ts";
import { modelLab } from "../lab/model.ts";

const textOf = (topology) => [...new TopologyWriter().file(topology)].join("").replace(/generated on .*/, "");
const problems = (topology) => scanProblems(topology, new NameMap());
const cables = ({ nodes }) =>
  nodes.flatMap((node) =>
    node.externalPorts.flatMap(({ number, peer }) =>
      peer ? `${node.description}/${number} ${peer.node.description}/${peer.number}` : []
    )
  )
    .sort();

async function scan(fabric, faults, options) {
  using mad = modelLab(fabric, faults, { timeoutMs: 20 }).mad;
  return await discover(mad, options);
}

Deno.test("neither the result nor its order depends on timing or on 5% loss", async () => {
  for (let seed = 1; seed <= 12; seed++) {
    const fabric = irregularFabric(seed),
      options = { maxHops: seed % 3 ? 0 : 2 },
      clean = await scan(fabric, {}, options);
    const rough = await scan(fabric, { seed, reorder: 0.7, loss: 0.05, duplicate: 0.1, late: 0.01 }, options);
    assertSameText(textOf(rough), textOf(clean));
    assert.deepEqual(encodeCache(rough), encodeCache(clean));
    assert.deepEqual(rough.nodes.map(({ route }) => route), clean.nodes.map(({ route }) => route));
    if (!options.maxHops) assert.deepEqual(cables(clean), cables(parseTopology(String(fabric), "test")));
  }
});

Deno.test("a hop limit keeps the scan from touching the rest of the fabric", async () => {
  const { mad, wire } = modelLab(fatTree(8, 4));
  assert.equal((await discover(mad, { maxHops: 1 })).nodes.length, 3);
  assert.equal(Math.max(...wire.sent.map(({ mad }) => mad[7])), 2);
  assert(wire.sent.length < 25);
});

Deno.test("a chain of switches is followed for 63 hops, and the rest is reported", async () => {
  const fabric = new FabricBuilder();
  const chain = Array.from({ length: 70 }, (_, index) => fabric.add("Switch", `s${index}`, 2));
  chain.slice(1).forEach((node, index) => fabric.cable(chain[index], 2, node, 1));
  const topology = await scan(fabric);
  assert.equal(topology.nodes.length, 64);
  assert.match(problems(topology).join("\n"), /^cannot see beyond "s63" \S+ port 2 .*more than 63 hops/);
});

Deno.test("impossible NodeInfo is reported at the neighbour's port, and the scan goes on", async () => {
  for (const lie of [{ numPorts: 0 }, { numPorts: 255 }, { localPort: 9 }, { localPort: 0 }]) {
    const rewrite = (reply) => {
      if (reply[17] === NodeInfo.id && NodeInfo.fields.nodeGuid.get(reply, 64) === 0x100002n) {
        NodeInfo.encode(lie, reply.subarray(64));
      }
    };
    const topology = await scan(fatTree(4, 2), { rewrite });
    assert.deepEqual([topology.nodes.length, topology.gaps.map(({ kind }) => kind)], [19, ["invalid"]]);
    assert.match(problems(topology)[0], /cannot see beyond "l0-0" \S+ port 2 .*the node claims/);
  }
});

Deno.test("switches that share a GUID, or have none, are told apart by their cables", async () => {
  for (const guid of [0x77n, 0n]) {
    const fabric = new FabricBuilder(), head = fabric.add("Ca", "head", 1);
    const spines = [0, 1].map((index) => fabric.add("Switch", `spine${index}`, 8));
    fabric.cable(head, 1, spines[0], 8);
    for (const index of [0, 1, 2]) {
      const leaf = fabric.add("Switch", `leaf${index}`, 4, index ? { guid } : {});
      spines.forEach((spine, row) => fabric.cable(spine, index + 1, leaf, row + 1));
      fabric.cable(leaf, 4, fabric.add("Ca", `host${index}`, 1), 1);
    }
    const expected = fabric.nodes.flatMap((node) =>
      [...node.cables].map(([number, { peer, port }]) => `${node.name}/${number} ${peer.name}/${port}`)
    );
    for (let seed = 1; seed <= 10; seed++) {
      const topology = await scan(fabric, { seed, reorder: 0.8 });
      assert.deepEqual(cables(topology), expected.sort());
      assert.equal(topology.duplicates.length, guid ? 1 : 0);
    }
  }
});

Deno.test("adapters that share a GUID survive a cache and the text; zero GUIDs are no duplicates", async () => {
  const fabric = new FabricBuilder(), leaf = fabric.add("Switch", "leaf", 8);
  [0x50n, 0x50n, 0n, 0n].forEach((guid, index) =>
    fabric.cable(leaf, index + 1, fabric.add("Ca", `host${index}`, 1, { guid }), 1)
  );
  const topology = await scan(fabric);
  assert.equal(problems(topology).length, 1);
  assert.match(problems(topology)[0], /"host0" on "leaf" \S+ port 1 and "host1" on "leaf" \S+ port 2/);
  assert.deepEqual(cables(parseTopology(textOf(topology), "text")), cables(topology));
  assert.deepEqual(cables(decodeCache(encodeCache(topology), "cache")), cables(topology));
});

Deno.test("a node under an M_Key answers only with it, and the key stays out of the cache", async () => {
  for (const mKey of [undefined, 0xabcdefn]) {
    const { model, mad } = modelLab(fatTree(4, 2), {}, { mKey });
    const { info } = model.capture.topology.nodes.find((node) => node.description === "h1-0-0").ports[1];
    PortInfo.encode({ mKey: 0xabcdefn, mKeyProtectBits: 2 }, info);
    const topology = await discover(mad);
    assert.equal(topology.nodes.length, mKey ? 20 : 19);
    if (!mKey) assert.match(problems(topology)[0], /"l1-0" \S+ port 1 .*M_Key/);
    assert(!encodeCache(topology).join().includes("171,205,239"));
  }
});

Deno.test("a scan can be cancelled", async () => {
  const controller = new AbortController(),
    onProgress = (nodes) => nodes === 30 && controller.abort(new Error("enough"));
  const { mad, wire } = modelLab(fatTree(8, 4));
  await assert.rejects(discover(mad, { signal: controller.signal, onProgress }), /enough/);
  assert(wire.sent.length < 400);
});
