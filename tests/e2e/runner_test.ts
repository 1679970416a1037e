// What the runner does for every command: signals, pipes, full disks, limits and terminals.
import { COMMANDS } from "../../cli/commands.ts";
import { connectionOptions } from "../../cli/core/connection.ts";
import { addressOptions } from "../../cli/core/destination.ts";
import { headingOf, OWN_OPTIONS } from "../../cli/core/option_groups.ts";
import { scanOptions } from "../../cli/core/scan.ts";
import { assert } from "../lab/assert.ts";
import { fatTree } from "../lab/fabrics.ts";
import { BINARY, BUILDS, ibtool, mustRun, ROOT, run, Scratch } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

const CLEAN = `${ROOT}/fixtures/clean.topo`;
const shell = (script, args, options) => run(["bash", "-c", script, "bash", ...args], options);
const listing = ({ path }) => [...Deno.readDirSync(path)].map(({ name }) => name).sort();

Deno.test("every command has help that mentions --json, and a mistake gets one line and no stack", async () => {
  const overview = (await ibtool(["--help"])).stdout;
  for (const { name, replaces } of COMMANDS) {
    // Tcl ends the process that it runs in.
    const call = (flag) => replaces === "other" ? run([...BINARY, name, flag]) : ibtool([name, flag]);
    assert.match(overview, new RegExp(`^  ${name} +\\S`, "m"));
    const { stdout, stderr } = await call("--help");
    assert.match(stdout + stderr, /--json/, name);
    // ibis hands what it does not know to the script, as the classic shell does.
    if (name === "ibis") continue;
    const mistake = await call("--no-such-flag");
    assert.notEqual(mistake.status, 0, name);
    assert.match(mistake.stderr, /no-such-flag/, name);
    assert.doesNotMatch(mistake.stderr, /internal error|\n\s+at /, name);
  }
  assert.equal((await ibtool(["iblinkinf"])).status, 2);
});

Deno.test("help shows a command's own options first, then the shared ones under their headings", async () => {
  const sectionsOf = async (name) => {
    const { stdout, stderr } = await run([...BINARY, name, "--help"]);
    const sections = (stdout + stderr).matchAll(/^((?:\w+ o|O)ptions):\n((?: .*\n)+)/gm);
    return Object.fromEntries(
      Array.from(sections, ([, title, lines]) => [title, lines.match(/(?<=^ {2})-[\w-]+/gm).join(" ")]),
    );
  };
  const check = await sectionsOf("check");
  assert.deepEqual(Object.keys(check), [
    "Options",
    "Connection options",
    "Tracing options",
    "General options",
  ]);
  assert.match(check.Options, /^--all-subnets --local .*--baseline .*--only --skip /);
  assert.deepEqual(
    check["Connection options"].split(" ").sort(),
    "--fabric -C -P -Y -o -s -t -y -z".split(" "),
  );
  assert.match((await sectionsOf("ibis")).Options, /^--port_num --read-only --legacy-gpio$/);
  // iblinkinfo's own -d takes the letter from --debug, and rdma's --timeout is not the shared one.
  assert.equal((await sectionsOf("iblinkinfo"))["Tracing options"], "--debug --trace --pcap --show_keys");
  assert.deepEqual(Object.keys(await sectionsOf("rdma")), ["Options", "General options"]);
  assert.deepEqual(await sectionsOf("licenses"), { "General options": "--json -h -V" });
});

Deno.test("every option that commands share has a heading", () => {
  for (const option of Object.values({ ...connectionOptions, ...scanOptions, ...addressOptions })) {
    assert.notEqual(headingOf(option), OWN_OPTIONS, option.flags);
  }
});

for (const [name, build] of BUILDS) {
  Deno.test(`a closed pipe ends the run quietly, and a full disk with a message (${name})`, async () => {
    using scratch = new Scratch();
    const links = [...build, "iblinkinfo", "--fabric", scratch.write("tree", fatTree(12, 12))];
    const piped = await shell('"$@" | head -1; exit ${PIPESTATUS[0]}', links);
    assert.deepEqual([piped.status, piped.stderr], [141, ""]);
    const full = await shell('"$@" >/dev/full', links);
    assert.deepEqual([full.status, full.stderr], [
      1,
      "iblinkinfo: cannot write the output: No space left on device\n",
    ]);
  });
}

const WRITERS = [["ibnetdiscover", "out.html"], ["ibnetdiscover", "-l", "--cache", "out.html"], [
  "snapshot",
  "out.html",
], [
  "report",
  "out.html",
]];

Deno.test("a write that runs out of room leaves the old file, and nothing else", async () => {
  using scratch = new Scratch();
  for (const args of WRITERS) {
    scratch.write("out.html", "old");
    // A limit on file size fails a write midway as a full disk does, and needs no mount.
    const { status, stderr } = await shell('trap "" XFSZ; ulimit -f 1; exec "$@"', [
      ...BINARY,
      ...args,
      "--fabric",
      "sample",
    ], { cwd: scratch.path });
    assert.notEqual(status, 0);
    assert.match(stderr, /cannot write out.html: File too large/);
    assert.deepEqual([listing(scratch), Deno.readTextFileSync(`${scratch.path}/out.html`)], [
      ["out.html"],
      "old",
    ]);
  }
});

Deno.test("Ctrl-C in the middle of a write leaves the whole file, and nothing else", async () => {
  using tools = new Scratch(), scratch = new Scratch();
  const source = tools.write(
    "interrupt.c",
    "#include <signal.h>\n#include <unistd.h>\nint fsync(int fd) { kill(getpid(), SIGINT); return usleep(100000), 0; }\n",
  );
  await mustRun(["gcc", "-shared", "-fPIC", "-o", `${tools.path}/interrupt.so`, source]);
  const { status } = await run([...BINARY, "ibnetdiscover", "out.html", "--fabric", CLEAN], {
    cwd: scratch.path,
    env: { LD_PRELOAD: `${tools.path}/interrupt.so` },
  });
  assert.deepEqual([status, listing(scratch)], [130, ["out.html"]]);
  assert.match(Deno.readTextFileSync(`${scratch.path}/out.html`), /"leaf-1" lid 1 4xHDR\n$/);
});

Deno.test("Ctrl-C in the middle of a scan ends it, and leaves the old file", async () => {
  await using simulator = await Simulator.start(fatTree(4, 2), { sm: "none" });
  const out = simulator.scratch.write("out.html", "old");
  const script =
    `set -m; "$@" 2>errors & until grep -qs sim_connect errors; do sleep 0.02; done; kill -INT $!; wait $!`;
  const { status } = await simulator.run([
    "bash",
    "-c",
    script,
    "bash",
    ...BINARY,
    "ibnetdiscover",
    "-t",
    "60000",
    out,
  ], { wire: { WIRE_LOSS_PCT: "100" } });
  assert.deepEqual([status, Deno.readTextFileSync(out)], [130, "old"]);
});

Deno.test("a saved file keeps its mode, and a link to it stays a link", async () => {
  using scratch = new Scratch();
  const file = scratch.write("real", "old"), link = `${scratch.path}/link`;
  Deno.chmodSync(file, 0o600);
  Deno.symlinkSync(file, link);
  assert.equal((await ibtool(["ibnetdiscover", link, "--fabric", CLEAN])).status, 0);
  assert(
    Deno.lstatSync(link).isSymlink && (Deno.statSync(file).mode & 0o777) === 0o600 &&
      Deno.statSync(file).size > 500,
  );
});

Deno.test("progress shows on a terminal, and is cleared", async () => {
  await using simulator = await Simulator.start(fatTree(4, 2), { sm: "none" });
  const command = ["script", "-qec", `${BINARY[0]} ibhosts`, "/dev/null"], wire = { WIRE_RTT_US: "30000" };
  const { stdout } = await simulator.run(command, { wire, env: { TERM: "xterm" } });
  assert.match(stdout, /scanning: \d+ nodes/);
  assert(stdout.includes("MADs\r\x1b[KCa\t"));
  assert.doesNotMatch((await simulator.run([...BINARY, "ibhosts"], { wire })).stderr, /scanning/);
});

Deno.test("a file past the limits is refused by name, within a memory cap", async () => {
  using scratch = new Scratch();
  await mustRun([...BINARY, "ibnetdiscover", "--cache", "cache", "--fabric", CLEAN], { cwd: scratch.path });
  const cache = Deno.readFileSync(`${scratch.path}/cache`);
  const cases = [
    ["--fabric /dev/zero", /\/dev\/zero is larger than the limit of 256 MiB/],
    ["--fabric <(yes)", /\/dev\/fd\/\d+ is larger than the limit/],
    [
      `--load-cache ${scratch.write("huge", cache.slice().fill(0xff, 8, 12))}`,
      /huge .*claims 4294967295 nodes/,
    ],
    [`--load-cache ${scratch.write("cut", cache.slice(0, 700))}`, /cut .*cut short/],
    [
      `--fabric ${scratch.write("many", 'Ca 1 "a"\n'.repeat(200_000))}`,
      /many line 100001: .*limit of 100000 nodes/,
    ],
    [
      `--fabric ${scratch.write("wide", 'Switch 254 "a"\n'.repeat(90_000))}`,
      /wide line \d+: .*2000000 ports/,
    ],
    [`--fabric ${CLEAN} --node-name-map /dev/zero`, /\/dev\/zero is larger than the limit of 16 MiB/],
    [`--fabric ${CLEAN} -z /dev/zero`, /\/dev\/zero is larger than the limit of 16 MiB/],
    [`--fabric ${scratch.path}`, /is a folder, and has no db_csv/],
  ];
  for (const [args, message] of cases) {
    // V8 reserves far more address space than it uses, so the cap is on data, which counts what is writable.
    const { status, stderr } = await shell(`ulimit -d 700000; "$@" iblinkinfo --strict ${args}`, BINARY);
    assert.match(stderr, message);
    assert.equal(status, 1);
  }
});
