// `traffic` on the routes of a real OpenSM, against ibdm's count of the flows on each link.
import { assert } from "../lab/assert.ts";
import { fatTree } from "../lab/fabrics.ts";
import { BINARY, ibtool, mustRun, ROOT } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { Simulator } from "../lab/simulator.ts";
import { shuffled } from "../lab/sites.ts";
import { readTopology } from "../../mod.ts";

const TREE = fatTree(8, 4);
const HOSTS = Array.from(TREE.matchAll(/^Hca\t1 "(.*)"/gm), ([, name]) => name);

/** The fabric, routed by an engine. `traffic` reads a snapshot of it, and `ibdm` reads OpenSM's own dumps. */
async function routed(engine, topology = TREE, ...more) {
  const simulator = await Simulator.start(topology, {
    sm: "once",
    opensmArgs: ["-R", engine, "-D", "0x43", "--dump_files_dir", ".", ...more],
  });
  const folder = simulator.scratch.path, saved = `${folder}/saved`;
  assert.equal((await simulator.run([...BINARY, "snapshot", saved])).status, 0);
  assert.match(Deno.readTextFileSync(`${folder}/opensm.log`), new RegExp(`${engine} tables configured`));
  const fabric = await readTopology(saved);
  return {
    simulator,
    traffic: async (pattern, hosts, ...flags) =>
      JSON.parse(
        (await ibtool(["traffic", pattern, "--hosts", hosts.join(), "--fabric", saved, "--json", ...flags]))
          .stdout,
      ),
    async ibdm(hosts) {
      const lids = hosts.map((host) => String(fabric.named(host)[0].externalPorts[0].lid));
      const output = await mustRun([`${ROOT}/tests/lab/shift-loads`, folder, ...lids]);
      return Array.from(output.matchAll(/^stage \d+: (\d+)/gm), ([, flows]) => Number(flows));
    },
    [Symbol.asyncDispose]: () => simulator[Symbol.asyncDispose](),
  };
}

async function assertSameAsIbdm({ traffic, ibdm }) {
  const random = new Random(1);
  for (
    const hosts of [
      HOSTS,
      shuffled(HOSTS, random),
      shuffled(HOSTS, random),
      shuffled(HOSTS, random).slice(23),
    ]
  ) {
    const expected = await ibdm(hosts), { stageLoads, efficiency } = await traffic("shift", hosts);
    assert.equal(expected.length, hosts.length - 1);
    assert.deepEqual(stageLoads, expected);
    assert.equal(efficiency, Number((expected.length / expected.reduce((a, b) => a + b)).toFixed(4)));
    assert.equal((await traffic("ring", hosts)).worstLoad, expected[0]);
  }
}

async function assertBisection({ traffic }, oneWay, bothWays) {
  for (const [expected, ...flags] of [[oneWay], [bothWays, "--both-ways"]]) {
    const { efficiency } = await traffic("bisection", HOSTS, ...flags);
    assert(Math.abs(efficiency - expected) < 0.01, `${efficiency} is not ${expected}`);
  }
}

Deno.test("under ftree the loads are ibdm's, no shift shares a link, and the best order is as good", async () => {
  await using fabric = await routed("ftree");
  await assertSameAsIbdm(fabric);
  assert.deepEqual((await fabric.traffic("shift", HOSTS)).stageLoads, Array(63).fill(1));
  await assertBisection(fabric, 0.80, 0.65);
  for (const pattern of ["ring", "shift"]) {
    const { worstLoad, bestOrder } = await fabric.traffic(
      pattern,
      shuffled(HOSTS, new Random(2)),
      "--best-order",
    );
    assert(worstLoad > 1);
    assert.deepEqual([bestOrder.worstLoad, bestOrder.efficiency], [1, 1]);
    assert.deepEqual(bestOrder.hosts.toSorted(), HOSTS.toSorted());
    assert.deepEqual(
      (await fabric.ibdm(bestOrder.hosts)).slice(0, pattern === "ring" ? 1 : 63).filter((load) => load > 1),
      [],
    );
  }

  const live = await fabric.simulator.run([...BINARY, "traffic", "shift", "--json"], { wire: {} });
  assert.deepEqual(JSON.parse(live.stdout).stageLoads, Array(63).fill(1));
  fabric.simulator.assertRestrained();
  await fabric.simulator.console('Unlink "l1-1"[5]');
  const broken = await fabric.simulator.run([...BINARY, "traffic", "shift"]);
  assert.equal(broken.status, 1);
  assert.match(
    broken.stdout,
    /Efficiency +0%[^]*Cabling allows +\d\d%, and 100%[^]*\d+ flows would not arrive/,
  );
});

Deno.test("the best order for ftree comes from the cabling, whatever the hosts and switches are called", async () => {
  const random = new Random(3), ids = shuffled([...new Set(TREE.match(/"[^"]+"/g))], random);
  const rename = (id) => `"n${ids.indexOf(id)}"`;
  await using fabric = await routed("ftree", TREE.replace(/"[^"]+"/g, rename));
  const hosts = shuffled(HOSTS.map((host) => rename(`"${host}"`).slice(1, -1)), random);
  assert.equal((await fabric.traffic("shift", hosts, "--best-order")).bestOrder.worstLoad, 1);
  assert.equal((await fabric.traffic("ring", hosts.slice(20), "--best-order")).bestOrder.worstLoad, 1);
});

Deno.test("under minhop the loads are ibdm's, and reach 4 flows in 39 of the 63 shifts, by the routes' fault", async () => {
  await using fabric = await routed("minhop");
  await assertSameAsIbdm(fabric);
  const { stageLoads, best, causes, efficiency } = await fabric.traffic("shift", HOSTS);
  assert.deepEqual([1, 2, 3, 4].map((load) => stageLoads.filter((own) => own === load).length), [
    8,
    8,
    8,
    39,
  ]);
  assert.deepEqual([best.cabling, causes.routing], [1, Number((1 - efficiency).toFixed(4))]);
  await assertBisection(fabric, 0.53, 0.38);
});

Deno.test("under updn the loads are ibdm's, with an LMC too", async () => {
  for (const lmc of ["0", "1"]) {
    await using fabric = await routed("updn", TREE, "--lmc", lmc);
    await assertSameAsIbdm(fabric);
    assert.equal(/base LID/.test((await fabric.traffic("ring", HOSTS)).notes.join()), lmc === "1");
  }
});
