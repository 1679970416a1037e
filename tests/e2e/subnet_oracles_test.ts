/** Paths against the PathRecords of a real OpenSM, and credit loops against ibdmchk. */
import { hex } from "../../base/text.ts";
import { readFabricFile } from "../../fabric/library/files.ts";
import { activeTerminals } from "../../fabric/subnet/membership.ts";
import { isSeenBySa, PathResolver } from "../../fabric/subnet/resolver.ts";
import { assert } from "../lab/assert.ts";
import { Random } from "../lab/random.ts";
import { faultsOf, fixture, kindsOf, portGuidOf, startSubnet, torus, tree } from "../lab/subnets.ts";

const SEEDS = Number(Deno.env.get("SUBNET_SEEDS") ?? 6);
/** IBA 15.2.5.16, written out here so that the product's table is not its own witness. */
const GBPS = { 2: 2.5, 3: 10, 5: 5, 6: 20, 7: 40, 11: 14, 12: 56, 15: 25, 16: 100, 17: 200, 20: 50 };
const LINKS = ["4xEDR", "4xEDR", "4xEDR", "4xHDR", "4xHDR", "4xFDR", "4xQDR", "4xDDR", "1xEDR", "1xFDR"];
const ENGINES = ["minhop", "updn", "lash", "dfsssp", "ftree", "nue"];

function randomSubnet(seed) {
  const random = new Random(seed * 7919 + 1), linkOf = () => random.pick(LINKS);
  const engine = ENGINES[seed % ENGINES.length], choosesLevels = ["lash", "dfsssp", "nue"].includes(engine);
  const { fabric, hosts } = choosesLevels ? torus(6, 1, linkOf) : tree(3, 2, 2, 1, linkOf);
  const hasQos = choosesLevels || random.chance(0.8);
  const pkeys = [0x1, 0x10, 0x110, 0x201, 0x2ff, 0x7f00].filter(() => random.chance(0.6));
  const partitions = [
    `Default=0x7fff, ipoib, sl=${random.below(2)} : ALL=${
      random.chance(0.3) ? "full" : "limited"
    }, SELF=full;`,
    ...pkeys.map((pkey) => {
      const members = hosts.filter(() => random.chance(0.5)).map((host) =>
        `${portGuidOf(host)}=${random.pick(["full", "limited"])}`
      );
      const flags = [`sl=${random.below(8)}`, ...["ipoib", "indx0"].filter(() => random.chance(0.3))];
      return members.length ? `P${pkey}=0x${hex(pkey)}, ${flags.join(", ")} : ${members.join(", ")};` : "";
    }),
  ];
  // OpenSM looks for discards before an engine picks the SL, so there its answer says nothing of the packets.
  const sl2vl = () =>
    Array.from(
      { length: 16 },
      (_, sl) => !choosesLevels && sl > 0 && random.chance(0.2) ? 15 : random.below(8),
    );
  const weights = () => Array.from({ length: 8 }, (_, vl) => `${vl}:${1 + random.below(200)}`);
  const options = [
    `qos ${hasQos ? "TRUE" : "FALSE"}`,
    `qos_ca_sl2vl ${sl2vl()}`,
    `qos_swe_sl2vl ${sl2vl()}`,
    `qos_vlarb_low ${weights()}`,
    `lmc ${engine === "ftree" ? 0 : random.below(3)}`,
    `routing_engine ${engine}`,
  ];
  // dfsssp draws one of several SLs afresh for each query.
  const levelOf = (sl) => engine === "dfsssp" ? "any" : sl;
  return { random, levelOf, fabric, files: { "-P": partitions.join("\n"), "-F": options.join("\n") + "\n" } };
}

Deno.test("under random settings, paths are those of the SA, live and from a snapshot", async () => {
  const tried = { paths: 0, none: 0 };
  for (let seed = 0; seed < SEEDS; seed++) {
    const { random, levelOf, fabric, files } = randomSubnet(seed);
    await using subnet = await startSubnet(fabric, files);
    await subnet.ibtool("snapshot saved");
    const capture = await readFabricFile(`${subnet.simulator.scratch.path}/saved`);
    const resolver = new PathResolver(capture), ports = activeTerminals(capture);
    const theirs = async (slid, dlid) => {
      const path = await subnet.saPath(slid, dlid);
      tried[path ? "paths" : "none"]++;
      return path && [path.pkey, levelOf(path.sl), 128 << (path.mtu & 0x3f), GBPS[path.rate & 0x3f]];
    };
    const context = (from, to) => `seed ${seed}, LID ${from} to ${to}\n${Object.values(files).join("\n")}`;
    for (const source of ports) {
      for (const target of ports.filter((port) => port !== source)) {
        const dlid = random.pick(target.lids);
        const { obstacles, pkey, sl, mtu, gbps } = resolver.resolve(source, target, { dlid });
        const ours = obstacles.some(isSeenBySa) ? undefined : [pkey, levelOf(sl), mtu, gbps];
        assert.deepEqual(ours, await theirs(source.lid, dlid), context(source.lid, dlid));
      }
    }
    const [from, to] = [ports[1 + random.below(2)], ports[3 + random.below(3)]].map(({ node }) =>
      node.description.split(" ")[0]
    );
    for (const where of ["", " --fabric saved"]) {
      const { status, rails: [{ there, back }] } = await subnet.json(
        `path ${from} ${to} --only sm,qos,paths${where}`,
      );
      for (const { from, to, canTalk, pkey, sl, mtu, rateGbps, sa } of [there, back]) {
        const ours = canTalk ? [Number(pkey), levelOf(sl), mtu, rateGbps] : undefined;
        assert.deepEqual(ours, await theirs(from.lid, to.lid), context(from.lid, to.lid));
        if (canTalk && !where) assert.deepEqual(sa.disagreements, []);
      }
      assert.equal(status, Number(!there.canTalk || !back.canTalk));
    }
  }
  if (Deno.env.has("SUBNET_SEEDS")) console.log(tried);
  assert(tried.paths > 5 * SEEDS && tried.none > 2 * SEEDS, JSON.stringify(tried));
});

/** Gives ibdmchk OpenSM's dumps, the SLs as saquery prints them, and the SL2VL tables as OpenSM wrote them. */
async function ibdmchkFindsLoop(subnet) {
  const { scratch } = subnet.simulator;
  const { topology } = await readFabricFile(`${scratch.path}/opensm-subnet.lst`);
  const hosts = topology.endPorts.filter(({ node }) => !node.isSwitch);
  const levels = [];
  for (const { node, lid } of hosts) {
    for (const target of hosts) {
      levels.push(`0x${hex(node.guid, 16)} ${target.lid} ${(await subnet.saPath(lid, target.lid)).sl}\n`);
    }
  }
  const tables = Deno.readTextFileSync(`${scratch.path}/opensm-sl2vl.dump`).split("\n\n").flatMap((block) => {
    const [, guid] = /^Switch (0x\w+)/.exec(block) ?? [];
    return Array.from(guid ? block.matchAll(/^(\d+) +(\d+) +:(.*)/gm) : [], ([, entry, exit, vls]) => {
      const bytes = vls.trim().split(/ +/).map((vl) => hex(Number(vl))).join("").match(/../g);
      return `${guid} ${entry} ${exit} ${bytes.map((byte) => "0x" + byte).join(" ")}\n`;
    });
  });
  scratch.write("levels", levels.join(""));
  scratch.write("tables", tables.join(""));
  const files = "-s opensm-subnet.lst -f opensm.fdbs -m opensm.mcfdbs -c levels -d tables".split(" ");
  const { stdout } = await subnet.simulator.run(["stdbuf", "-o0", "ibdmchk", ...files], {
    env: { LD_PRELOAD: "" },
  });
  assert.match(stdout, /credit loops (found|in routing)/, stdout);
  return !stdout.includes("no credit loops found");
}

const QOS = "qos TRUE\n", ONE_VL = fixture("one-lane.opts");
const LOOP_CASES = [
  ["minhop", 6, 1, QOS, true],
  ["lash", 6, 1, QOS, false],
  ["lash", 6, 1, ONE_VL, true],
  ["lash", 6, 1, `${QOS}qos_sl2vl 3,2,1,0,4,5,6,7,0,1,2,3,4,5,6,7\n`, false],
  ["dfsssp", 7, 1, QOS, false],
  ["dfsssp", 7, 1, ONE_VL, true],
  ["torus-2QoS", 5, 3, QOS, false],
];

for (const [engine, columns, rows, options, hasLoop] of LOOP_CASES) {
  const mapping = /sl2vl (.{7})/.exec(options)?.[1] ?? "by default";
  Deno.test(`${engine} on a torus of ${columns} by ${rows}, with SL2VL ${mapping}, is judged as ibdmchk does`, async () => {
    const { fabric, seed } = torus(columns, rows);
    await using subnet = await startSubnet(fabric, { "-F": options, "--torus_config": seed }, [
      "-R",
      engine,
      "-D",
      "0x43",
    ]);
    assert(subnet.log().includes(`${engine} tables configured`));
    await subnet.ibtool("snapshot saved");
    const expected = hasLoop ? ["critical credit-loop", "advice slow-group"] : ["advice slow-group"];
    for (const where of ["", "--fabric saved"]) {
      assert.deepEqual(kindsOf(await subnet.findings(where)), expected);
    }
    assert.equal(await ibdmchkFindsLoop(subnet), hasLoop);
    // The dumps hold no SLs, but where all share one VL none are needed.
    const { findings, checked } = await subnet.json("check . --only credit-loops,qos");
    assert.deepEqual([checked, faultsOf(findings)], [
      ["credit-loops", "qos"],
      options === ONE_VL ? ["critical credit-loop"] : [],
    ]);
  });
}

Deno.test("torus-2QoS has a loop once the tables of one ring ignore the dateline", async () => {
  const { fabric, seed } = torus(5, 3);
  await using subnet = await startSubnet(fabric, { "--torus_config": seed }, [
    "-R",
    "torus-2QoS",
    "-Q",
    "-s",
    "0",
  ]);
  assert(subnet.log().includes("torus-2QoS tables configured"));
  assert.deepEqual(faultsOf(await subnet.findings()), []);
  for (const column of [0, 1, 2, 3, 4]) {
    for (const entry of [1, 3]) {
      await subnet.set(`SlToVlTable sw-${column}-0 port=2 inputPort=${entry} lanes[1]=0`);
    }
  }
  assert.deepEqual(faultsOf(await subnet.findings()), ["critical credit-loop"]);
});

Deno.test("where updn has fallen back on a torus, the root that is advised ends the loop", async () => {
  const { fabric } = torus(6, 1);
  await using fallen = await startSubnet(fabric, {}, ["-R", "updn"]);
  const [{ kind, action }] = await fallen.findings();
  assert.equal(kind, "credit-loop");
  await using rooted = await startSubnet(fabric, { "-a": /root file.*(0x\w+)/.exec(action)[1] + "\n" }, [
    "-R",
    "updn",
  ]);
  assert.deepEqual(faultsOf(await rooted.findings()), []);
});
