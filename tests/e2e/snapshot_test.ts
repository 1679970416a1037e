import { hex } from "../../base/text.ts";
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { SmInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { fatTree, irregularFabric } from "../lab/fabrics.ts";
import { healthyCapture, portOf, twoLevels, unplug } from "../lab/health.ts";
import { BINARY, BUILDS, ibtool, mustRun, ROOT, run, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { MODELLED_WIRE, Simulator } from "../lab/simulator.ts";

const FIXTURE = `${ROOT}/fixtures/sample-v1.snapshot`;
const unpacked = (path: string) => mustRun(["gzip", "-dc", path]);
const gzip = async (text: string | Uint8Array) =>
  new Uint8Array(
    await new Response(new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer(),
  );

Deno.test("reading commands print the same from a snapshot as from the fabric, silences included", async () => {
  await using simulator = await Simulator.start(fatTree(4, 3), { opensmArgs: ["-s", "0"] });
  await simulator.console(
    'PerformanceSet "l1-0"[3] PortCounters.SymbolErrorCounter=77',
    'PerformanceSet "l1-0"[4] PortCounters.PortXmitDiscards=7',
    'Error "h2-1-1"[1] 100',
    'Error "h1-1-0"[1] 100 21',
    'Error "h1-1-1"[1] 100 16',
    'Error "h2-0-0"[1] 100 18',
  );
  const saved = await simulator.run([...BINARY, "snapshot", "saved", "--strict", "-t", "50"], {
    wire: MODELLED_WIRE,
  });
  assert.equal(saved.status, 1);
  assert.match(saved.stderr, /cannot see beyond "l2-1" .* port 2/);
  assert.match(saved.stderr, /no PortCounters came from "h2-0-0"/);
  simulator.assertRestrained();
  const undated = (text: string) => text.replace(/generated on .*/, "");
  const ours = (stderr: string) => stderr.replace(/^(ibwarn|check: sent \d+ MADs).*\n/gm, "");
  const lines = [
    ...[
      "check -v",
      "check --json",
      "iblinkinfo",
      "iblinkinfo --json",
      "ibnetdiscover",
      "ibqueryerrors --details --skip-sl",
    ],
    ...["dump_fts", "dump_fts -M", "ibtracert 1 9", "smpquery -D pkeys 0,1 2", "smpquery -D portinfo 0,1 2"],
  ];
  for (const line of lines) {
    const command = [...BINARY, ...line.split(" ")];
    const live = await simulator.run(command), file = await simulator.run([...command, "--fabric", "saved"]);
    assert.ok(live.stdout.length > 20, `${line}: ${live.stderr}`);
    // A file has no local device, and a small snapshot holds the QoS tables of which a live check takes a sample.
    const unscoped = ({ stdout }) =>
      undated(stdout).replace(/^Examined .*?: subnet|^ *"device": "ibsim0",\n/gm, "")
        .replace(/^ *"QoS tables beyond.*\n|QoS tables beyond[^;]*; /gm, "");
    assertSameText(unscoped(file), unscoped(live), line);
    assertSameText(ours(file.stderr), ours(live.stderr), `stderr of ${line}`);
    assert.equal(file.status, live.status, line);
  }
  await simulator.console('Unlink "l0-1"[3]');
  const { lost, new: added } = JSON.parse(
    (await simulator.run([...BINARY, "diff", "saved", "--json"])).stdout,
  );
  assert.deepEqual([lost.map(({ from, to }) => [from.name, to.name].sort()), added], [
    [["l0-1", "s0-0"]],
    [],
  ]);
});

for (const [name, build] of BUILDS) {
  Deno.test(`a version 1 file opens, and saves again as it was (${name})`, async () => {
    using scratch = new Scratch();
    const { status, stdout } = await run([...build, "check", FIXTURE, "--json"]);
    const { findings, summary } = JSON.parse(stdout);
    assert.deepEqual([status, summary.switches, summary.adapters, summary.links], [1, 6, 24, 40]);
    assert.deepEqual(findings.map(({ check }) => check), [
      "speed",
      "flapping",
      "errors",
      "partitions",
      "firmware",
    ]);
    await mustRun([...build, "snapshot", "--fabric", FIXTURE, `${scratch.path}/again`]);
    const body = async (path: string) => (await unpacked(path)).replace(/^.*\n/, "");
    assertSameText(await body(`${scratch.path}/again`), await body(FIXTURE));
  });
}

Deno.test("a topology file stays one in a snapshot: nothing is invented", async () => {
  using scratch = new Scratch();
  const text = scratch.write("fabric.topo", irregularFabric(3).toString()), saved = `${scratch.path}/saved`;
  await ibtool(["snapshot", "--fabric", text, saved]);
  for (const command of ["check", "iblinkinfo"]) {
    assert.deepEqual(await ibtool([command, "--fabric", saved]), await ibtool([command, "--fabric", text]));
  }
});

Deno.test("a snapshot holds no keys", async () => {
  using scratch = new Scratch();
  const capture = healthyCapture(), port = portOf(capture, "host0-0"), key = 0x1122334455667788n;
  PortInfo.encode({ mKey: key }, port.info);
  SmInfo.encode({ smKey: key }, capture.attributes.get(port.node, SmInfo, { port: 1 }));
  const text = await unpacked(scratch.write("saved", await encodeSnapshot(capture)));
  assert.ok(text.includes(hex(port.guid, 16)) && !text.includes(hex(key)));
});

Deno.test("--anonymize leaves no name or GUID, and keeps the findings and the differences", async () => {
  using scratch = new Scratch();
  const fabric = twoLevels(), leaf = fabric.nodes.find(({ name }) => name === "leaf1")!;
  ["host0-1 mlx5_0", "secret Mellanox Technologies", "other Mellanox Technologies", "db3 in room 7"]
    .forEach((name, at) => fabric.cable(fabric.add("Ca", name, 1), 1, leaf, 9 + at));
  const capture = healthyCapture(fabric);
  for (const { info } of capture.topology.endPorts) PortInfo.encode({ gidPrefix: 0xfec0000012345678n }, info);
  const hide = async (name: string, ...more: string[]) => {
    const plain = scratch.write(name, await encodeSnapshot(capture));
    assert.equal(
      (await ibtool(["snapshot", "--fabric", plain, "--anonymize", ...more, `${plain}.anon`])).status,
      0,
    );
    return `${plain}.anon`;
  };
  const secret = ["--secret-file", scratch.write("secret", "words")];
  const before = await hide("before", ...secret), text = await unpacked(before);
  const inHex = (word: string) => [...word].map((letter) => hex(letter.charCodeAt(0), 2)).join("");
  for (const word of ["host0", "leaf", "spine", "secret", "room"]) {
    assert.ok(!text.includes(inHex(word)) && !text.includes(word), word);
  }
  for (const digits of ["0002c9030000", "fec0000012345678"]) assert.ok(!text.includes(digits), digits);
  const { findings } = JSON.parse((await ibtool(["check", before, "--json"])).stdout);
  assert.deepEqual(findings.map(({ kind }) => kind), ["duplicate-name", "factory-name"]);

  const foreign = await hide("foreign");
  assert.match((await ibtool(["check", before, "--baseline", foreign])).stdout, /no node in common/);
  unplug(portOf(capture, "leaf2", 17));
  assert.match(
    (await ibtool(["diff", before, await hide("after", ...secret)])).stdout,
    /^lost link +"switch-.*\n1 lost link\.\n$/,
  );
});

Deno.test("diff tells lost, new, moved, slowed and faster links apart", async () => {
  using scratch = new Scratch();
  const write = (name: string, change) => {
    const fabric = twoLevels(),
      node = (name: string) => fabric.nodes.find((node) => node.name.startsWith(name));
    const pull = (name: string, port: number) => {
      const { peer, port: far } = node(name).cables.get(port);
      node(name).cables.delete(port);
      peer.cables.delete(far);
    };
    change(fabric, node, pull);
    return scratch.write(name, fabric.toString());
  };
  const before = write(
    "before",
    (fabric, node) => fabric.cable(node("host3-0"), 1, node("leaf3"), 1, "4xEDR"),
  );
  const after = write("after", (fabric, node, pull) => {
    pull("leaf1", 17);
    pull("host2-2", 1);
    fabric.cable(node("host2-2"), 1, node("leaf3"), 12);
    fabric.cable(fabric.add("Ca", "fresh mlx5_0", 1), 1, node("leaf0"), 12);
    fabric.cable(node("host1-1"), 1, node("leaf1"), 2, "2xHDR");
  });
  const { status, stdout } = await ibtool(["diff", before, after]);
  assert.equal(status, 0);
  assert.deepEqual(stdout.replace(/ \(0x\w+\)/g, "").split("\n"), [
    'new node     "fresh mlx5_0"',
    'lost link    "spine0" port 3 <-> "leaf1" port 17',
    'new link     "leaf0" port 12 <-> "fresh mlx5_0" port 1',
    'moved link   "host2-2 mlx5_0" port 1: was on "leaf2" port 3, now on "leaf3" port 12',
    'slowed link  "leaf1" port 2 <-> "host1-1 mlx5_0" port 1: 4X HDR, now 2X HDR',
    'faster link  "leaf3" port 1 <-> "host3-0 mlx5_0" port 1: 4X EDR, now 4X HDR',
    "1 new node, 1 lost link, 1 new link, 1 moved link, 1 slowed link, 1 faster link.",
    "",
  ]);
  assert.equal((await ibtool(["diff", before, after, "--strict"])).status, 1);
  assert.deepEqual(await ibtool(["diff", after, after, "--strict"]), {
    status: 0,
    stdout: "No differences.\n",
    stderr: "",
  });
  assert.equal((await ibtool(["diff"])).status, 2);
});

Deno.test("newer, damaged and endless files are refused by name, in little memory", async () => {
  using scratch = new Scratch();
  const text = await unpacked(FIXTURE), bytes = Deno.readFileSync(FIXTURE), [header, node] = text.split("\n");
  const endless = async (name: string, start: string, rest: string) => {
    const seed = scratch.write(`${name}.start`, start), path = `${scratch.path}/${name}`;
    await mustRun([
      "sh",
      "-c",
      `{ cat "$1"; yes "$2" | tr -d "$3" | head -c 200000000; } | gzip -1 >"$4"`,
      "sh",
      seed,
      rest,
      rest === " " ? "\n" : "#",
      path,
    ]);
    return path;
  };
  const cases: [string, RegExp][] = [
    [
      scratch.write("newer", await gzip(text.replace('"version":1', '"version":2'))),
      /version 2.*use a newer ibtool/,
    ],
    [scratch.write("cut", bytes.subarray(0, bytes.length >> 1)), /cut short/],
    [scratch.write("unsealed", bytes.subarray(0, -3)), /cut short/],
    [scratch.write("flipped", bytes.with(-6, bytes.at(-6)! ^ 1)), /damaged/],
    [scratch.write("short", await gzip(`${header}\n${node}\n`)), /cut short after 1 nodes/],
    [await endless("other", "", " "), /holds something else/],
    [await endless("long", `${header}\n`, " "), /a line passes the limit/],
    [await endless("many", `${header}\n`, node), /line 32: there are more lines/],
  ];
  for (const [path, reason] of cases) {
    const { status, stderr } = await run(["/usr/bin/time", "-q", "-f", "%M", ...BINARY, "check", path]);
    const [message, kilobytes] = stderr.trim().split("\n");
    assert.equal(status, 3, path);
    assert.ok(message.startsWith(`check: ${path} is not a usable snapshot: `), message);
    assert.match(message, reason);
    assert.ok(Number(kilobytes) < 200_000, `${path} took ${kilobytes} KB`);
  }
});

Deno.test("members and attributes of a later ibtool are passed over", async () => {
  using scratch = new Scratch();
  const text = (await unpacked(FIXTURE)).replaceAll('"answers":[', '"later":{},"answers":[[77,1,0,0,"ab"],');
  assert.deepEqual(await ibtool(["check", scratch.write("later", text)]), await ibtool(["check", FIXTURE]));
});

Deno.test("no edit of a snapshot crashes a command", async () => {
  using scratch = new Scratch();
  const text = await unpacked(FIXTURE),
    random = new Random(7),
    values = [...text.matchAll(/"[0-9a-fx]+"|\d+/g)];
  let refused = 0;
  for (let round = 0; round < 100; round++) {
    let edited = text;
    for (
      const { 0: old, index } of [random.pick(values), random.pick(values)].sort((a, b) => b.index - a.index)
    ) {
      const noise = `"${[...random.bytes(old.length - 1 >> 1)].map((byte) => hex(byte, 2)).join("")}"`;
      const value = old[0] === '"' && random.chance(0.9)
        ? noise
        : random.pick(["0", "1", "255", "-1", "null", "[]", '""']);
      edited = edited.slice(0, index) + value + edited.slice(index + old.length);
    }
    const path = scratch.write("edited", edited),
      { status, stderr } = await ibtool(["check", path, "--baseline", FIXTURE]);
    assert.ok([0, 1, 3].includes(status), `round ${round}: ${stderr}`);
    if (status === 3) refused++;
    else assert.ok((await readCapture(path)).topology.nodes.length > 0);
  }
  assert.ok(refused > 5 && refused < 95, `${refused} were refused`);
});
