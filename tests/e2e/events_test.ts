/** Each kind of event, staged under a real OpenSM on ibsim and read from its own log. Lost links are in the night's test. */
import { gzipSync } from "node:zlib";
import { assert } from "../lab/assert.ts";
import { LoggedFabric, railFabric } from "../lab/logged_fabric.ts";
import { MadeUpLog } from "../lab/made_up_log.ts";
import { BINARY, mustRun, ROOT, Scratch } from "../lab/process.ts";

const KEY = "5ec2e75ec2e75ec2";

/** ibsim does not pass on the answer to a refused join, so nothing here waits long. */
const TROUBLEMAKER = `
  import * as ib from "@ibtool/ibtool";
  using session = await ib.Session.open({ write: true, timeoutMs: 10, retries: 0 });
  const { lid } = session.port;
  const trap = (number, details) => session.sm.trap(ib.genericNotice(number, details));
  for (const number of [129, 129, 129, 130, 131]) await trap(number, { lid, port: 1 });
  await trap(256, { lid, attributeId: 0x15, mKey: 0x${KEY}n });
  for (const number of [257, 258]) await trap(number, { lid1: session.port.smLid, lid2: lid, key: 0x5ec2 });
  const join = (mgid, more) =>
    session.sa.set(ib.McMemberRecord, { mgid, portGid: session.gid, joinState: 1, ...more }).catch(() => {});
  await join("ff12:601b:ffff::16");
  await join("ff12:401b:8002::ffff:ffff");
  await join("ff12:401b:ffff::ffff:ffff", { mtuSelector: 2, mtu: 5 });
  await join("ff12:401b:ffff::ffff:ffff", { qkey: 0x5ec2 });`;

Deno.test("what is staged under OpenSM comes back from its log, with names from the live fabric", async (test) => {
  await using lab = await LoggedFabric.start(railFabric(2), ["-R", "ftree", "-p", "5", "-s", "1"]);
  const { simulator } = lab;
  const run = (...args) => simulator.run([...BINARY, ...args], { env: { SIM_HOST: lab.id("gpu02 mlx5_1") } });
  let told = 0;
  const assertNews = async (patterns) => {
    const { stdout, stderr } = await run("events", "-v", "opensm.log");
    const lines = stdout.match(/(?<=^\d{4}\S+ ).*/gm).map((line) => line.replace(/ +/, " ")).slice(told);
    told += lines.length;
    assert.equal(lines.length, patterns.length, stdout + stderr);
    for (const [index, pattern] of patterns.entries()) assert.match(lines[index], pattern);
    assert.doesNotMatch(stdout + stderr, /5ec2|not understood/i);
    return stdout;
  };
  const logFindings = async () => {
    const { findings, scope } = JSON.parse((await run("check", "--json", "--log", ".")).stdout);
    return [scope.routingEngine, ...findings.filter(({ check }) => check === "log").map(({ kind }) => kind)];
  };

  await test.step("the start", async () => {
    await assertNews([/^new-master the SM on "head mlx5_0" has started \(OpenSM 3\.\S+\), and is master$/]);
    assert.deepEqual(await logFindings(), ["ftree"]);
  });

  await test.step("a routing engine that falls back, and recovers", async () => {
    await lab.change([`Unlink "${lab.id("leaf-2")}"[8]`], 0);
    await assertNews([
      /^link-changed .*"spine-2"/,
      /^engine-fallback .* from ftree to minhop, because .* numbers of cables/,
    ]);
    assert.deepEqual(await logFindings(), ["minhop", "engine-fallback"]);
    await lab.change([`ReLink "${lab.id("leaf-2")}"[8]`], 0);
    await assertNews([
      /^link-changed .*leaf-2\/7 - spine-2\/5, leaf-2\/8 - spine-2\/6$/,
      /^engine-changed .* ftree again/,
    ]);
    assert.deepEqual(await logFindings(), ["ftree"]);
  });

  await test.step("traps and refused joins", async () => {
    const script = await run("run", "--write", simulator.scratch.write("trouble.ts", TROUBLEMAKER));
    assert.equal(script.status, 0, script.stderr);
    await lab.logged(/ERR 1B1A/);
    assert(lab.text().includes(KEY));
    const stdout = await assertNews([
      /^link-integrity the link between "leaf-1" port 2 and "gpu02 mlx5_1" port 1 .*; 3 times/,
      /^buffer-overrun the link between "leaf-1" port 2 /,
      /^flow-control the link between "leaf-1" port 2 /,
      /^key-violation "gpu02 mlx5_1" refused an SMP with a wrong M_Key/,
      /^key-violation "gpu02 mlx5_1" refused a packet from "head mlx5_0" with a wrong P_Key/,
      /^key-violation .* from "head mlx5_0" with a wrong Q_Key/,
      /^join-refused "gpu02 mlx5_1" .* ff12:401b:8002::ffff:ffff, because the partition has no IPoIB/,
      /^join-refused .* because the port's MTU or rate/,
      /^join-refused .* because the request's Q_Key differs/,
    ]);
    assert.match(stdout, /only counted:.* nobody listens to/s);
    assert.deepEqual(await logFindings(), ["ftree", "refused-joins", "refused-joins", "refused-joins"]);
  });

  await test.step("an SM with another key", async () => {
    const stranger = lab.startManager("gpu04 mlx5_0", "stranger.txt", ["--smkey", `0x${KEY}`]);
    await lab.logged(/ERR 2F18/);
    await simulator.stopManager(stranger);
    await assertNews([/^sm-error another SM has a different SM_Key/]);
  });
});

Deno.test("a handover is one event in the logs of both SMs, and an exit is another", async () => {
  await using lab = await LoggedFabric.start(railFabric(), ["-p", "5", "-s", "1"]);
  // An SM that starts with the higher priority can leave both in standby, so it is raised afterwards.
  const configure = (priority) => lab.simulator.scratch.write("spare.conf", `sm_priority ${priority}\n`);
  const spare = lab.startManager("spare mlx5_0", "spare.txt", ["-F", configure(1)]);
  await lab.logged(/Entering STANDBY/, "spare.txt");
  configure(10);
  spare.kill("SIGHUP");
  await lab.logged(/Entering STANDBY/);
  await lab.logged(/Entering MASTER/, "spare.txt");
  lab.manager.kill();
  await lab.logged(/Exiting SM/);
  const { stdout } = await lab.simulator.run([
    ...BINARY,
    "events",
    "spare.txt",
    "opensm.log",
    "--fabric",
    "fabric.topo",
  ]);
  assert.deepEqual(stdout.replace(/ \(OpenSM \S+\)/g, "").replace(/ +/g, " ").match(/(?<=^\d{4}\S+ ).*/gm), [
    'new-master the SM on "head mlx5_0" has started, and is master',
    'sm-started the SM on "spare mlx5_0" has started, and is standby',
    'new-master the SM on "spare mlx5_0" has taken over as master; the SM on "head mlx5_0" has handed over to it',
    'sm-exited the SM on "head mlx5_0" has exited',
  ]);
});

Deno.test("the binary reads a gzipped log from a pipe, in the zone that TZ names", async () => {
  using scratch = new Scratch();
  const log = new MadeUpLog(railFabric()).at("2025-07-01T03:12:00").traps("leaf-0").removed("gpu01 mlx5_0")
    .swept();
  const script = 'cat "$1" | "$0" events - --offline --year 2025 --around 03:15';
  const stdout = await mustRun(
    ["sh", "-c", script, ...BINARY, scratch.write("log.gz", gzipSync(log.take()))],
    {
      env: { TZ: "America/New_York" },
    },
  );
  assert.match(stdout, /^2025-07-01T03:12:00-0400 link-down .*"gpu01 mlx5_0".*zone America\/New_York/s);
});

Deno.test("--slurm-job takes the hosts and times from a real Slurm", async () => {
  using scratch = new Scratch();
  const script = `
    lose() { echo "$(LC_ALL=C date -d "$1" '+%b %d %T') 000000 [ABCD] 0x02 -> Removed port with GUID:0x$2 LID range [$2, $2] of node:$3"; }
    job=$(sbatch --parsable --wait --output /dev/null --nodelist gpu02 --wrap true)
    { lose '-1 hour' 1 'gpu02 mlx5_0'; lose now 2 'gpu02 mlx5_1'; lose now 3 'gpu01 mlx5_1'; } >opensm.log
    "$0" events opensm.log --offline --slurm-job "$job"
    "$0" events opensm.log --offline --slurm-job 4711 2>&1 || true`;
  const stdout = await mustRun([
    `${ROOT}/tests/lab/with-slurm`,
    "gpu[01-02]",
    "--",
    "sh",
    "-ec",
    script,
    ...BINARY,
  ], {
    cwd: scratch.path,
  });
  assert.deepEqual(stdout.match(/the link of.*/g), ['the link of "gpu02 mlx5_1" is down']);
  assert.match(stdout, /cannot find Slurm job 4711 \(sacct: .*; scontrol: .*Invalid job id/);
});

Deno.test("a node that misses some SMPs is named by its directed route", async () => {
  // Attribute 16 is NodeDescription, without which OpenSM still keeps the node, in a heavy sweep too.
  const missing = (lab) => [`Error "${lab.id("leaf-0")}" 100 16`];
  await using lab = await LoggedFabric.start(railFabric(), [], missing);
  await lab.simulator.console(`Error "${lab.id("leaf-0")}" 0`);
  const { stdout } = await lab.simulator.run([...BINARY, "events", "opensm.log"], {
    env: { SIM_HOST: lab.id("gpu02 mlx5_1") },
  });
  const [, ...events] = stdout.match(/(?<=^\d{4}\S+ ).*/gm);
  assert.equal(events.length, 1, stdout);
  assert.match(events[0], /^no-answer +"leaf-0" did not answer the SM/);
});
