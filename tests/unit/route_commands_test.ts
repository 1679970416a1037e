/** The counter and route commands on the built-in model: what ibsim cannot show. */
import { scaledText } from "../../cli/classic/counters/error_text.ts";
import { hostRanges } from "../../cli/classic/routes/host_ranges.ts";
import { balanceOf } from "../../fabric/classic/lft_balance.ts";
import { readRouteDump } from "../../fabric/classic/route_dump.ts";
import { parseThresholds } from "../../fabric/counters/thresholds.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { FaultInjector } from "../lab/faults.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";

const LEAF = "0x0002c90300b00020";
const LINES = [
  "ibqueryerrors -r --data",
  `ibqueryerrors -G ${LEAF}`,
  `perfquery -x -G ${LEAF} 1-3`,
  "dump_fts",
  "dump_mfts",
  `ibroute -G ${LEAF}`,
  `ibtracert -G ${LEAF} 0x0002c90300b00040`,
  `ibfindnodesusing ${LEAF} 14`,
  "check_lft_balance -v",
  "ibidsverify",
];
const SWEEPS = [
  "ibqueryerrors",
  "dump_fts",
  "check_lft_balance",
  "ibidsverify",
  `ibfindnodesusing ${LEAF} 14`,
];

/** Runs on the sample fabric, and returns the result with what was sent. */
async function onSample(line, faults = {}) {
  let wire;
  const result = await ibtool(
    [...line.split(" "), "--fabric", "sample"],
    (inner) => wire = new FaultInjector(inner, faults),
  );
  return { ...result, sent: wire.sent };
}

Deno.test("loss, reordering and busy nodes change no output, and nothing is written", async () => {
  for (const line of LINES) {
    const clean = await onSample(line),
      rough = await onSample(line, { loss: 0.03, reorder: 0.3, duplicate: 0.05, busy: 0.03 });
    assert.notEqual(clean.sent.length, 0);
    assertSameText(rough.stdout, clean.stdout, line);
    assert.deepEqual([rough.status, clean.sent.filter(({ mad }) => mad[3] !== 1)], [clean.status, []], line);
  }
});

Deno.test("a switch that falls silent is named by its neighbour, and fails --strict", async () => {
  const drop = ({ mad }) => mad[1] === 0x81 && mad[7] === 3 && mad[131] === 7;
  for (const line of SWEEPS) {
    const { status, stderr, stdout } = await onSample(`${line} --strict --json`, {
      drop: (sent) => drop(sent) || (sent.mad[7] === 3 && sent.mad[131] === 8),
    });
    const { complete, unreachable } = JSON.parse(
      line === "dump_fts" ? stdout.trim().split("\n").at(-1) : stdout,
    );
    assert.deepEqual([status, complete], [1, false], line);
    assert.match(stderr, new RegExp(`cannot see beyond "${unreachable[0].name}" .* port 7`));
  }
});

Deno.test("-y reaches every SMP, and -Y only the other classes", async () => {
  const isSmp = ({ mad }) => (mad[1] & 0x7f) === 1;
  const drop = (sent) => isSmp(sent) && sent.mad[31] !== 0x77;
  for (const line of LINES) {
    const { stdout, sent } = await onSample(`${line} -y 0x77 -Y 1`, { drop });
    assertSameText(stdout, (await onSample(line)).stdout, line);
    assert.ok(sent.every((packet) => packet.to.pkeyIndex === (isSmp(packet) ? 0 : 1)), line);
    if (sent.some(isSmp)) assert.match((await onSample(line, { drop })).stderr, /M_Key/, line);
  }
});

Deno.test("mapped names apply, and descriptions bring no control byte to a terminal", async () => {
  using scratch = new Scratch();
  const map = scratch.write("names", `\ufeff${LEAF} "rack#3 (Süd)"\r\nnonsense\r\n`);
  const rewrite = (reply) =>
    void (reply[17] === 0x10 && (reply[1] & 0x7f) === 1 &&
      reply.fill(0x41, 64, 128).set([0x1b, 0x22, 0xff, 0x0a], 65));
  for (const line of LINES.filter((line) => !/^(perfquery|ibidsverify)/.test(line))) {
    const { stdout, stderr } = await onSample(`${line} --node-name-map ${map}`, { rewrite });
    assert.ok(stdout.includes("rack#3 (Süd)") && /^[ -~ü\n]*$/.test(stdout), line);
    assert.match(stderr, /names line 2 is ignored/);
    if (!line.includes("ibqueryerrors -G")) assert.ok(stdout.includes(`A "  ${"A".repeat(59)}`), line);
    const json = (await onSample(`${line} --json`, { rewrite })).stdout;
    for (const text of line.startsWith("dump") ? json.trim().split("\n") : [json]) {
      assert.equal(typeof JSON.parse(text), "object");
    }
  }
});

Deno.test("what a topology file lacks is not captured, never empty", async () => {
  for (
    const line of [
      "ibqueryerrors",
      "perfquery",
      "dump_fts",
      "dump_fts -M",
      "ibroute 1",
      "ibtracert 1 2",
      "check_lft_balance",
      "ibfindnodesusing a 1",
    ]
  ) {
    const { status, stderr } = await ibtool([...line.split(" "), "--fabric", `${ROOT}/fixtures/clean.topo`]);
    assert.match(stderr, /not captured/, line);
    assert.notEqual(status, 0, line);
  }
});

Deno.test("a switch that refuses to sum its ports is asked for each", async () => {
  const rewrite = (reply) =>
    void (reply[1] === 4 && reply[17] !== 1 && reply[65] === 255 && (reply[5] = 0x1c));
  assert.match(
    (await onSample("ibqueryerrors", { rewrite })).stdout,
    /port 14: \[SymbolErrorCounter == 4817/,
  );
});

Deno.test("ibidsverify reports zero GUIDs, and LID ranges that overlap", async () => {
  using scratch = new Scratch();
  const fabric = new FabricBuilder(),
    head = fabric.add("Ca", "head", 1, { lid: 4 }),
    hub = fabric.add("Switch", "hub", 8);
  [head, fabric.add("Ca", "a", 1, { guid: 0n }), fabric.add("Ca", "b", 1, { lid: 5 })].forEach((
    host,
    index,
  ) => fabric.cable(host, 1, hub, index + 1));
  const file = scratch.write("odd.topo", String(fabric).replace("lid 4 lmc 0", "lid 4 lmc 1"));
  const { status, stdout } = await ibtool(["ibidsverify", "--fabric", file]);
  assert.equal(status, 1);
  assert.match(stdout, /^ca GUID 0x0 found with LID 3$/m);
  assert.match(stdout, /^LID 5 already defined for NodeGUID/m);
});

Deno.test("thresholds as people type them", () => {
  const warnings = [],
    text =
      "# site\r\n  symbolerrorcounter = 10  # noisy\r\nVL15Dropped=0x10\r\nPortXmitWait\r\nTypo=1\r\nPortRcvErrors=-1\r\nLinkDownedCounter=1\rLinkDownedCounter=2";
  const thresholds = parseThresholds(text, "f", (message) => warnings.push(message.slice(0, 8)));
  assert.deepEqual(
    ["symbolErrors", "vl15Dropped", "linkDowned", "rcvErrors"].map((name) => thresholds.limit(name)),
    [10n, 16n, 2n, 0n],
  );
  assert.deepEqual(warnings, ["f line 4", "f line 5", "f line 6"]);
});

Deno.test("a dump reads the same with a banner, CRLF and a byte-order mark", async () => {
  using scratch = new Scratch();
  const { stdout } = await onSample("dump_lfts"),
    read = (text) => [...readRouteDump(scratch.write("dump", text))];
  assert.ok(read(stdout).length > 1 && read(stdout).every(({ hosts }) => hosts.length > 10));
  assert.deepEqual(read("\ufeff$ dump_lfts\r\n" + stdout.replaceAll("\n", "\r\n")), read(stdout));
  assert.throws(() => read("hello"), /holds no unicast forwarding table/);
});

Deno.test("the heuristics excuse a switch whose halves are each even", () => {
  const isBalanced = (loads, heuristics) =>
    balanceOf(loads.flatMap((load, index) => Array(load).fill([index + 1])), undefined, {
      heuristics,
    }).isBalanced;
  assert.equal(isBalanced([...Array(36).fill(4), 4, 9], false), false, "a port beyond 36 counts");
  const halves = [...Array(8).fill(9), ...Array(8).fill(3)];
  assert.deepEqual([isBalanced(halves, false), isBalanced(halves, true), isBalanced([...halves, 6], true)], [
    false,
    true,
    false,
  ]);
});

Deno.test("scaled counts round as C does, and host names form ranges", () => {
  assert.deepEqual([1088n, 1216n, 1023n, 0n].map((count) => scaledText(count, false)), [
    "1.062K",
    "1.188K",
    "1023.000",
    "0.000",
  ]);
  assert.deepEqual([256n, 257n, 2n ** 64n - 1n].map((count) => scaledText(count, true)), [
    "1024.000B",
    "1.004KB",
    "64.000EB",
  ]);
  assert.deepEqual(hostRanges(["lx03", "dev21", "lx01", "lx05", "dev0", "lx02", "dev1"]), [
    "dev0-1",
    "dev21",
    "lx01-03",
    "lx05",
  ]);
});
