/** What OpenSM's routing engines do by design is no fault, and all its multicast groups are checked. */
import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { BINARY } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { Simulator } from "../lab/simulator.ts";
import { tableWriter } from "../lab/table_writer.ts";
import { randomDesign, range, tree } from "../lab/sites.ts";

/** Four spines, with two cables to each leaf. The SM runs on the first host, or on or behind the first spine. */
function fabricOf(hostsByLeaf, sm = "on a leaf") {
  const fabric = new FabricBuilder();
  const first = sm === "in a spine" ? undefined : fabric.add("Ca", "head mlx5_0", 1);
  const spines = range(4).map((index) => fabric.add("Switch", `spine${index}`, 36));
  if (sm === "behind a spine") fabric.cable(first, 1, spines[0], 30);
  hostsByLeaf.forEach((hosts, index) => {
    const leaf = fabric.add("Switch", `leaf${index}`, 36);
    for (const host of range(hosts)) {
      const isFirst = sm === "on a leaf" && index + host === 0;
      fabric.cable(isFirst ? first : fabric.add("Ca", `n${index}-${host} mlx5_0`, 1), 1, leaf, host + 1);
    }
    for (const uplink of range(8)) {
      fabric.cable(leaf, 17 + uplink, spines[uplink >> 1], 2 * index + uplink % 2 + 1);
    }
  });
  return fabric;
}

async function routedBy(engine, fabric, ...more) {
  const simulator = await Simulator.start(String(fabric), { opensmArgs: ["-R", engine, ...more] });
  const log = Deno.readTextFileSync(`${simulator.scratch.path}/opensm.log`);
  if (log.includes(`${engine} tables configured`)) return simulator;
  await simulator[Symbol.asyncDispose]();
  assert.fail(`OpenSM did not route with ${engine}`);
}

async function findingsIn(simulator) {
  const { stdout, stderr } = await simulator.run([
    ...BINARY,
    "check",
    "--json",
    "--skip",
    "speed,structure,ipoib",
  ]);
  assert.ok(stdout, stderr);
  return JSON.parse(stdout).findings;
}

const kindsOf = (findings) => findings.map(({ severity, kind }) => `${severity} ${kind}`);

for (const [engine, sm] of [["updn", "in a spine"], ["updn", "behind a spine"], ["ftree", "in a spine"]]) {
  Deno.test(`an SM ${sm} under ${engine} gets advice, and the advice works`, async () => {
    const fabric = fabricOf([8, 8, 8, 8], sm);
    {
      await using simulator = await routedBy(engine, fabric);
      const findings = await findingsIn(simulator);
      assert.deepEqual(kindsOf(findings), ["advice missing-route"]);
      assert.match(findings[0].action, /connect_roots/);
    }
    await using simulator = await routedBy(engine, fabric, "--connect_roots");
    assert.deepEqual(await findingsIn(simulator), []);
  });
}

Deno.test("beside the routes that updn leaves out, a spine's missing route to a leaf is still a fault", async () => {
  const fabric = fabricOf([8, 8, 8, 8], "in a spine");
  await using simulator = await routedBy("updn", fabric, "-s", "0");
  const write = await tableWriter(simulator);
  await write("0", "unicast", fabric.nodes.find(({ name }) => name === "leaf2").lid, 255);
  assert.deepEqual(kindsOf(await findingsIn(simulator)), ["critical missing-route", "advice missing-route"]);
});

Deno.test("what ftree reserves for empty ports is no imbalance, but one link for a full leaf is", async () => {
  const fabric = fabricOf([1, 1, 1, 2, 1, 1, 1, 16]);
  await using simulator = await routedBy("ftree", fabric, "-s", "0");
  assert.deepEqual(await findingsIn(simulator), []);
  const write = await tableWriter(simulator);
  for (const { lid } of fabric.nodes.filter(({ name }) => name.startsWith("n7-"))) {
    await write("0,1", "unicast", lid, 17);
  }
  assert.deepEqual(kindsOf(await findingsIn(simulator)), ["warning unbalanced-uplinks"]);
});

Deno.test("mostly empty fat trees of two and three levels are balanced under ftree", async () => {
  for (const seed of range(Number(Deno.env.get("FTREE_SEEDS") ?? 4))) {
    const random = new Random(seed * 139);
    const design = { rails: 1, pods: 1 + seed % 2 * 2, hosts: 12, sharesCores: false };
    const site = tree(randomDesign(random, design));
    const share = random.pick([0, 0.1, 0.3]);
    const isKept = (index) => index < 12 || index % 12 === 0 || random.chance(share);
    site.hosts.filter((_, index) => !isKept(index)).forEach((host) => site.switchOff(host));
    await using simulator = await routedBy("ftree", site.number(random).text(random));
    assert.deepEqual(kindsOf(await findingsIn(simulator)), [], `seed ${seed}`);
  }
});

Deno.test("a loop in a late multicast group is found, though the switches keep no top", async () => {
  await using simulator = await routedBy("minhop", fabricOf([2, 2]), "-s", "0");
  const write = await tableWriter(simulator);
  for (const mlid of [0xc023, 0xc3f0]) {
    await write("0,1", "multicast", mlid, 1, 2, 17, 18);
    await write("0,1,17", "multicast", mlid, 1, 2);
  }
  const findings = await findingsIn(simulator);
  assert.deepEqual(kindsOf(findings), ["critical multicast-loop"]);
  assert.match(findings[0].title, /0xc023, 0xc3f0/);
});
