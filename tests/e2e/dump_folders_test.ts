// The folders that a real OpenSM and ibdiagnet 1.5 write on ibsim hold the routes that a live sweep reads.
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { masterPorts } from "../../fabric/sources/managers.ts";
import { storedPKeys } from "../../fabric/sources/partitions.ts";
import { countersOf } from "../../fabric/sources/port_counters.ts";
import { assert } from "../lab/assert.ts";
import { ring } from "../lab/health.ts";
import { BINARY, ibtool } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

const JOIN = `import { McMemberRecord, Session } from "ibtool";
using session = await Session.open({ write: true });
await session.sa.set(McMemberRecord, { mgid: "ff12:401b:ffff::ffff:ffff", portGid: session.gid, joinState: 1 });`;

/** By switch: where it sends each LID that a port has, and the broadcast group. */
function routesIn(capture) {
  const { switches, endPorts } = capture.topology, forwarding = new Forwarding(capture);
  const lids = endPorts.flatMap((port) => port.lids).sort((a, b) => a - b);
  return Object.fromEntries(switches.map((node) => [node.description, {
    unicast: lids.map((lid) => [lid, forwarding.exit(node, lid)?.number]),
    multicast: forwarding.multicastTable(node).ports(0xc000),
  }]));
}

async function sweep(simulator) {
  await simulator.run([...BINARY, "snapshot", "live.snapshot"]);
  return await readCapture(`${simulator.scratch.path}/live.snapshot`);
}

async function startJoined(opensmArgs) {
  const simulator = await Simulator.start(String(ring(5)), { opensmArgs: ["-D", "0x43", ...opensmArgs] });
  const script = simulator.scratch.write("join.ts", JOIN);
  for (const SIM_HOST of ["host1 mlx5_0", "host3 mlx5_0"]) {
    const { status, stderr } = await simulator.run([...BINARY, "run", "--write", script], {
      env: { SIM_HOST },
    });
    assert.equal(status, 0, stderr);
  }
  await simulator.change();
  return simulator;
}

const routeKinds = async (path) =>
  JSON.parse((await ibtool(["check", path, "--json", "--only", "routes,credit-loops,multicast"])).stdout)
    .findings.map(({ kind }) => kind);

Deno.test("OpenSM's dumps have the routes of the fabric, under an LMC too", async () => {
  for (const [engine, lmc, kinds] of [["minhop", "0", ["credit-loop"]], ["updn", "1", []]]) {
    await using simulator = await startJoined(["-R", engine, "-l", lmc]);
    const { path } = simulator.scratch, live = routesIn(await sweep(simulator));
    assert(Object.values(live).some(({ multicast }) => multicast.length > 1));
    assert.deepEqual(routesIn(await readCapture(path)), live);
    assert.deepEqual(await routeKinds(path), await routeKinds(`${path}/live.snapshot`));
    if (lmc !== "0") continue;
    assert.deepEqual(await routeKinds(path), kinds);
    Deno.removeSync(`${path}/opensm-lfts.dump`);
    assert.deepEqual(routesIn(await readCapture(path)), live);
    // OpenSM goes on writing its list of links after it has stopped writing the routes.
    Deno.utimeSync(`${path}/opensm.fdbs`, 0, 0);
    assert.match((await readCapture(path)).notes.join(), /\.fdbs file is from another run/);
  }
});

Deno.test("the folder of ibdiagnet 1.5 has the fabric's routes, manager, partitions and counters", async () => {
  await using simulator = await startJoined([]);
  const { scratch } = simulator, folder = `${scratch.path}/out`;
  Deno.mkdirSync(folder);
  // Debian's ibis crashes on directed routes, so its ibdiagnet runs on ours.
  Deno.symlinkSync(BINARY[0], `${scratch.path}/ibis`);
  const launcher = Deno.readTextFileSync("/usr/bin/ibdiagnet").replace(
    "exec ibis",
    `exec ${scratch.path}/ibis`,
  );
  await simulator.run(["sh", scratch.write("ibdiagnet", launcher), "-r", "-pm", "-o", folder]);
  const saved = await readCapture(folder), live = await sweep(simulator);
  const endsIn = (capture) =>
    Object.fromEntries(
      capture.topology.endPorts.filter(({ node }) => !node.isSwitch).map((
        port,
      ) => [port.guid, [storedPKeys(capture, port), countersOf(capture).get(port).count("linkDowned")]]),
    );
  assert.deepEqual(masterPorts(saved).map(({ node }) => node.description), ["host0 mlx5_0"]);
  assert.deepEqual(routesIn(saved), routesIn(live));
  assert.deepEqual(endsIn(saved), endsIn(live));
});
