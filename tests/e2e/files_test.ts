// No command loses a file: what may be replaced, descriptors and `-`, owners and links, and blocked writes.
import { OUTPUT_CONSTANTS } from "../../ffi/output.ts";
import { SIGNAL_LAYOUTS, SIGNAL_NUMBERS } from "../../ffi/signals.ts";
import { assert } from "../lab/assert.ts";
import { fatTree } from "../lab/fabrics.ts";
import { BINARY, BUILDS, ibtool, mustRun, ROOT, run, Scratch, until } from "../lab/process.ts";

const CLEAN = `${ROOT}/fixtures/clean.topo`;
const NOBODY = 65534;
const isRoot = Deno.uid() === 0;
/** `ib` in the script is the program. */
const shell = (script, scratch, build = BINARY) =>
  run(["bash", "-c", `IB=("$@"); ib() { "\${IB[@]}" "$@"; }; ${script}`, "bash", ...build], {
    cwd: scratch.path,
    env: { CLEAN },
    timeoutMs: 30_000,
  });
const read = (scratch, name) => Deno.readTextFileSync(`${scratch.path}/${name}`);

/** Each way to write a file, and the saved fabrics that it may replace. */
const WRITERS = [
  [["snapshot"], ["snapshot"]],
  [["export", "dot"], []],
  [["export", "csv"], []],
  [["export", "slurm"], []],
  [["report"], []],
  [["exporter", "--textfile"], []],
  [["iblinkinfo", "--pcap"], []],
  [["ibnetdiscover"], ["cache", "topology file"]],
  [["ibnetdiscover", "--cache"], ["cache", "topology file"]],
  [["ibcacheedit"], ["cache", "topology file"]],
];

async function savedFabrics(scratch) {
  const path = `${scratch.path}/made`;
  const made = async (...args) => {
    await ibtool([...args, path, "--fabric", CLEAN]);
    const bytes = Deno.readFileSync(path);
    Deno.removeSync(path);
    return bytes;
  };
  return {
    snapshot: await made("snapshot"),
    cache: await made("ibnetdiscover", "--cache"),
    "topology file": Deno.readFileSync(CLEAN),
  };
}

Deno.test("a saved fabric is not replaced by another kind of file, and the refusal comes before any MAD", async () => {
  using scratch = new Scratch();
  for (const [form, bytes] of Object.entries(await savedFabrics(scratch))) {
    for (const [args, replaces] of WRITERS) {
      const path = scratch.write("good.html", bytes);
      let connections = 0;
      const count = (transport) => (connections++, transport);
      const { status, stderr } = await ibtool([...args, path, "--fabric", "sample"], count);
      const label = `${args.join(" ")} over a ${form}`;
      if (replaces.includes(form)) {
        assert.equal(status, 0, label);
        assert.notDeepEqual(Deno.readFileSync(path), bytes, label);
        continue;
      }
      assert.deepEqual([status, connections, Deno.readFileSync(path)], [2, 0, bytes], label);
      assert.match(stderr, new RegExp(`good.html is a ${form}, and would be lost`), label);
    }
  }
});

Deno.test("each command replaces its own earlier output", async () => {
  for (const [args] of WRITERS) {
    using scratch = new Scratch();
    const command = [...args, `${scratch.path}/out.html`, "--fabric", CLEAN];
    const statuses = [(await ibtool(command)).status, (await ibtool(command)).status];
    assert.deepEqual(statuses, [0, 0], args.join(" "));
  }
});

Deno.test("an output is never also an input, under any name", async () => {
  using scratch = new Scratch();
  const { snapshot } = await savedFabrics(scratch);
  const map = scratch.write("names.html", '0x1 "one"\n'), saved = scratch.write("saved", snapshot);
  const [link, hard] = [`${scratch.path}/link.html`, `${scratch.path}/hard.html`];
  Deno.symlinkSync("names.html", link);
  Deno.linkSync(map, hard);
  const commands = [
    ...WRITERS.map(([args]) => [...args, map, "--node-name-map", map, "--fabric", CLEAN]),
    ["report", link, "--threshold-file", map, "--fabric", CLEAN],
    ["report", hard, "-z", map, "--fabric", CLEAN],
    ["snapshot", "--anonymize", "--secret-file", map, `${scratch.path}/./names.html`, "--fabric", CLEAN],
    ["snapshot", "--anonymize", saved, "--fabric", saved],
    ["run", "--pcap", map, map],
  ];
  for (const command of commands) {
    const { status, stderr } = await ibtool(command);
    assert.equal(status, 2, command.join(" "));
    assert.match(stderr, /is also an input of this run/);
  }
  const redirected = await shell(
    "ib export csv saved --fabric - <saved; ib export csv - --fabric saved >>saved",
    scratch,
  );
  assert.match(redirected.stderr, /saved is also an input.*\n.*standard output is also an input/);
  assert.deepEqual([Deno.readTextFileSync(map), Deno.readFileSync(saved)], ['0x1 "one"\n', snapshot]);
});

Deno.test("two outputs do not share a file, though they may share /dev/null", async () => {
  using scratch = new Scratch();
  const twice = (path) => ibtool(["ibnetdiscover", path, "--cache", path, "--fabric", CLEAN]);
  assert.match((await twice(`${scratch.path}/new`)).stderr, /two outputs would both go to .*new/);
  assert.deepEqual([...Deno.readDirSync(scratch.path)], []);
  assert.equal((await twice("/dev/null")).status, 0);
});

Deno.test("the classic commands bring a cache up to date in place", async () => {
  using scratch = new Scratch();
  const cache = scratch.write("c", (await savedFabrics(scratch)).cache);
  assert.equal((await ibtool(["ibcacheedit", cache, cache])).status, 0);
  const update = ["ibnetdiscover", "--diff", cache, "--cache", cache, "--fabric", "sample", "--strict"];
  assert.deepEqual([(await ibtool(update)).status, (await ibtool(update)).status], [1, 0]);
  assert.equal((await ibtool(["ibnetdiscover", "--load-cache", cache, cache])).status, 2);
});

for (const [name, build] of BUILDS) {
  Deno.test(`a descriptor is written to where it stands (${name})`, async () => {
    using scratch = new Scratch();
    const { stdout: csv } = await ibtool(["export", "csv", "--fabric", CLEAN]);
    const { stderr } = await shell(
      `csv() { ib export csv "$1" --fabric $CLEAN; }
      ln -s /dev/stdout link; echo earlier >log
      { csv /dev/stdout; csv link; } >>log
      { echo first; csv /dev/stderr 2>&1; csv /dev/fd/7 7>&1; echo last; } >shared
      csv >(cat >piped); wait $!
      csv /dev/fd/3 3>&-; csv /dev/fd/7 7<log`,
      scratch,
      build,
    );
    assert.deepEqual(["log", "shared", "piped"].map((file) => read(scratch, file)), [
      `earlier\n${csv}${csv}`,
      `first\n${csv}${csv}last\n`,
      csv,
    ]);
    assert.match(stderr, /^export: .dev.fd.3 is not open for writing.*\nexport: .dev.fd.7 is not open/);
  });
}

Deno.test("a capture and the library's files are added to a log behind a descriptor", async () => {
  using scratch = new Scratch();
  scratch.write(
    "save.ts",
    `import { Session } from "ibtool"; using session = await Session.open({ pcap: "/dev/stdout" });`,
  );
  await shell(
    `echo earlier | tee a >b; ib smpquery -D nodeinfo 0 --fabric sample --pcap /dev/fd/5 5>>a
    ib run --fabric sample save.ts >>b`,
    scratch,
  );
  for (const file of ["a", "b"]) {
    const start = [...Deno.readFileSync(`${scratch.path}/${file}`).subarray(0, 12)];
    assert.deepEqual(start, [...new TextEncoder().encode("earlier\n"), 0xd4, 0xc3, 0xb2, 0xa1]);
  }
});

Deno.test("- is standard output, which then holds that file alone", async () => {
  using scratch = new Scratch();
  const { stdout, stderr } = await shell(
    `ib snapshot - --json --fabric $CLEAN | ib ibcacheedit - - | ib ibnetdiscover --load-cache - --cache - |
      ib ibnetdiscover --fabric - - | ib diff - $CLEAN
    ib report - --fabric sample | tail -c 8
    ib exporter --textfile - --fabric $CLEAN | grep -c '^# HELP infiniband_switch_info '
    ib smpquery -D nodeinfo 0 --fabric sample --pcap - | tshark -r - 2>/dev/null | grep -c NodeInfo
    ls`,
    scratch,
  );
  assert.equal(stdout, "No differences.\n</html>\n1\n2\n");
  assert.match(stderr, /"file": "-"[^]*Wrote the page: \d+ faults[^]*# Node info/);
  const onTerminal = await run(["script", "-qec", `${BINARY[0]} snapshot - --fabric sample`, "/dev/null"]);
  assert.match(onTerminal.stdout, /^snapshot: binary data is not written to a terminal/);
});

Deno.test("- is standard input, for one file of a run", async () => {
  const withInput = (stdin, ...args) => run([...BINARY, ...args], { stdin });
  const topology = Deno.readTextFileSync(CLEAN);
  const named = await withInput('0x0002c90300b00030 "piped"', "ibswitches", "sample", "--node-name-map", "-");
  assert.match(named.stdout, /"piped"/);
  assert.match((await withInput(topology, "check", "-")).stdout, /"node-b HCA-1" port 1 has no LID/);
  const { stdout: dump } = await ibtool(["dump_fts", "--fabric", "sample"]);
  assert.match(
    (await withInput(dump, "check_lft_balance", "-v", "-l", "-", "-i", "sample")).stdout,
    /leaf-1/,
  );
  assert.match(
    (await withInput("nonsense\n", "ibhosts", "-z", "-", "--fabric", CLEAN)).stderr,
    /standard input line 1/,
  );
  for (const args of [["diff", "-", "-"], ["check", "-", "--baseline", "/dev/stdin"]]) {
    const { status, stderr } = await withInput(topology, ...args);
    assert.equal(status, 2);
    assert.match(stderr, /only one file can come from standard input/);
  }
});

Deno.test("a replaced file keeps its owner and group, and a dangling link gets its target", async () => {
  using scratch = new Scratch();
  const owned = scratch.write("owned", "old");
  if (isRoot) Deno.chownSync(owned, NOBODY, NOBODY - 1);
  Deno.chmodSync(owned, 0o640);
  const ownership = () => (({ uid, gid, mode }) => [uid, gid, mode])(Deno.statSync(owned));
  const before = ownership();
  const { stderr } = await shell(
    `mkdir sub; ln -s ../second sub/first; ln -s sub/target second; ln -s loop loop; ln -s none/file astray
    for file in owned sub/first loop astray; do ib export csv $file --fabric $CLEAN; done`,
    scratch,
  );
  assert.deepEqual(ownership(), before);
  assert(read(scratch, "owned").length > 100);
  assert.equal(read(scratch, "sub/target"), read(scratch, "owned"));
  for (const link of ["sub/first", "second", "loop", "astray"]) {
    assert(Deno.lstatSync(`${scratch.path}/${link}`).isSymlink, link);
  }
  assert.match(stderr, /cannot write loop: Too many levels.*\n.*cannot write astray: No such file/);
});

/** Starts a script that blocks on `fifo`, signals it once it waits there, and returns how it ended. */
async function endOfBlocked(build, scratch, script, signal) {
  const child = new Deno.Command("bash", {
    args: ["-c", `rm -f fifo; mkfifo fifo; ${script}`, "bash", ...build],
    cwd: scratch.path,
    stdout: "null",
    stderr: "null",
  }).spawn();
  const timer = setTimeout(() => child.kill("SIGKILL"), 30_000);
  const waitsOnFifo = () =>
    /pipe_write|wait_for_partner|fifo_open/.test(Deno.readTextFileSync(`/proc/${child.pid}/wchan`));
  await until(`${script} to block`, waitsOnFifo);
  child.kill(signal);
  const status = await child.status;
  clearTimeout(timer);
  return status.signal;
}

for (const [name, build] of BUILDS) {
  Deno.test(`a signal ends a write that waits for a reader (${name})`, async () => {
    using scratch = new Scratch();
    scratch.write("tree", fatTree(12, 12));
    scratch.write(
      "listen.ts",
      `import { discover, Session } from "ibtool";
      for (const signal of ["SIGINT", "SIGTERM"]) Deno.addSignalListener(signal, () => {});
      await discover(await Session.open());`,
    );
    const cases = [
      ['exec "$@" export csv fifo --fabric sample', "SIGINT"],
      ['exec "$@" export csv fifo --all-ports --fabric tree 9<>fifo', "SIGTERM"],
      // These have caught the signals before: to replace a file, or to listen, as ibping and rdma monitor do.
      ['exec "$@" ibnetdiscover --cache c --fabric tree 1<>fifo', "SIGINT"],
      ['exec "$@" ibnetdiscover --cache c fifo --fabric sample', "SIGTERM"],
      ['exec "$@" run --fabric tree --pcap fifo listen.ts 9<>fifo', "SIGINT"],
      ['exec "$@" run --fabric tree --trace listen.ts 2<>fifo', "SIGTERM"],
    ];
    for (const [script, signal] of cases) {
      assert.equal(await endOfBlocked(build, scratch, script, signal), signal, script);
    }
  });
}

Deno.test("a command that saves files still outlives its terminal under nohup", async () => {
  using scratch = new Scratch();
  const { status } = await shell(
    `nohup "$@" exporter --textfile out --interval 0.1 --fabric $CLEAN & pid=$!
    written() { until [ -e out ]; do kill -0 $pid || exit; sleep 0.02; done; rm out; }
    written; kill -HUP $pid; written; written; kill -TERM $pid; wait $pid`,
    scratch,
  );
  assert.equal(status, 128 + SIGNAL_NUMBERS.SIGTERM);
});

Deno.test("the binary writes nothing unasked", async () => {
  using scratch = new Scratch();
  const cache = `${scratch.path}/.cache/deno`;
  Deno.mkdirSync(cache, { recursive: true });
  const env = {
    HOME: scratch.path,
    XDG_CACHE_HOME: `${scratch.path}/.cache`,
    DENO_DIR: cache,
    TMPDIR: cache,
  };
  const { stdout, stderr } = await run([...BINARY, "ibswitches", "--fabric", "sample"], { env, cwd: cache });
  assert.match(stdout, /leaf-1/);
  assert.deepEqual([stderr, ...Deno.readDirSync(cache)], [""]);
});

Deno.test("the numbers for signals and descriptors are those of the C headers", async () => {
  using scratch = new Scratch();
  const { sa_handler, sizeof } = SIGNAL_LAYOUTS["struct sigaction"];
  const facts = {
    ...OUTPUT_CONSTANTS,
    ...SIGNAL_NUMBERS,
    "offsetof(struct sigaction, sa_handler)": sa_handler,
    "sizeof(struct sigaction)": sizeof,
  };
  const source = ["fcntl.h", "signal.h", "stddef.h"].map((header) => `#include <${header}>`)
    .concat(Object.entries(facts).map(([name, value]) => `_Static_assert(${name} == ${value}, "${name}");`));
  await mustRun(["gcc", "-fsyntax-only", scratch.write("facts.c", source.join("\n"))]);
});
