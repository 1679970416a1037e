// Every sweeping command on a fabric that is falling apart: the sample, behind the fault injector.
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { NodeInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { isSubnetManagement, Method, SUBNET_ADMINISTRATION } from "../../mad/wire/classes.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { FabricBuilder, fatTree } from "../lab/fabrics.ts";
import { FaultInjector } from "../lab/faults.ts";
import { BINARY, ibtool, Scratch } from "../lab/process.ts";
import { MODELLED_WIRE, Simulator } from "../lab/simulator.ts";

/** OUT is a file whose content is part of the result. */
// deno-fmt-ignore
const SWEEPS = [
  "iblinkinfo", "ibnetdiscover", "ibnodes", "ibqueryerrors", "ibqueryerrors --skip-sl --data -r", "dump_fts", "dump_lfts",
  "dump_mfts", "check_lft_balance -R --json", "ibidsverify --json", "ibfindnodesusing 0x0002c90300b00020 13", "check", "snapshot OUT",
  "diff sample", "report OUT", "export dot", "export csv", "export slurm", "exporter --once", "exporter --once --skip-checks",
  "top --count 1 --interval 0.1",
];

const undated = (text) =>
  text.replace(
    /generated on .*|\d{4}-\d\d-\d\d[T ][\d:.]+|\d\d:\d\d:\d\d|^\w+(seconds|duration|last_execution|_mads_\w+)\b.*|ibtool-test-\w+/gm,
    "",
  );

async function sweep(line, faults, fabric = "sample") {
  using scratch = new Scratch();
  const out = `${scratch.path}/out.html`, wires = [];
  const args = [...line.replace("OUT", out).split(" "), "-t", "100"];
  const model = new FabricModel(await readCapture(fabric));
  const result = await ibtool(args, undefined, () => wires[wires.push(new FaultInjector(model, faults)) - 1]);
  let saved = "";
  if (line.includes("OUT") && [...Deno.readDirSync(scratch.path)].length) {
    const stream = new Blob([Deno.readFileSync(out)]).stream();
    saved = await new Response(
      line.startsWith("snapshot") ? stream.pipeThrough(new DecompressionStream("gzip")) : stream,
    ).text();
  }
  const sent = wires.flatMap((wire) => wire.sent), label = `${line} under ${Deno.inspect(faults)}`;
  assert.doesNotMatch(result.stderr, /internal error|\n\s+at |see --help|no command/, label);
  assert(
    sent.every(({ mad }) => mad[3] === Method.Get || mad[3] === Method.GetTable),
    `${label} sent more than Gets`,
  );
  // The injector's clock counts the timeouts that a real fabric would have cost. The exporter's checks sweep anew.
  const sweeps = line === "exporter --once" ? 2 : 1;
  assert(wires.every((wire) => wire.now() < sweeps * 60_000), `${label} took ${wires[0]?.now()} ms`);
  return { ...result, output: undated(result.stdout + saved), sent: sent.length, label };
}

const admissions = (text) =>
  text.split(
    /\[silent\]|not read|does not answer|could not run|checked in part|kind="no-master"|sm_state\S+ 0$/im,
  ).length;

/** `check` says what it missed in its result, as the exporter does of a silent master; the others, on standard error. */
function assertRightOrHonest(result, clean) {
  const admits = result.stderr !== clean.stderr ||
    admissions(result.output) > admissions(clean.output);
  if (!admits) assertSameText(result.output, clean.output, `${result.label}, with no word of it,`);
}

const SURVIVABLE = [
  { loss: 0.01 },
  { loss: 0.05 },
  { loss: 0.05, withoutEcho: true },
  { duplicate: 0.5, reorder: 0.5 },
  { late: 0.05 },
  { cut: 0.05 },
  { busy: 0.2 },
  { redirect: 0.05 },
];

const SPINE = 0x0002c90300a00010n;

function lying(attribute, lie) {
  let replies = 0;
  return {
    lie,
    rewrite: (reply) =>
      isSubnetManagement(reply[1]) && reply[17] === attribute.id && ++replies % 3 === 0 &&
      attribute.encode(lie, reply.subarray(64)),
  };
}

/** From the given request on, nothing reaches spine-1 or passes through it. */
function dyingSwitch(from) {
  const routes = new Set(), routeOf = (mad) => mad.subarray(129, 129 + mad[7]).join() + ",";
  return {
    from,
    rewrite: (reply) =>
      reply[1] === 0x81 && reply[17] === NodeInfo.id && NodeInfo.fields.nodeGuid.get(reply, 64) === SPINE &&
      routes.add(routeOf(reply)),
    drop: ({ mad, to }, index) =>
      index >= from &&
      (to.lid === 29 || [...routes].some((route) => mad[1] === 0x81 && routeOf(mad).startsWith(route))),
  };
}

for (const line of SWEEPS) {
  Deno.test(`${line} is right, or says what it missed, on a failing fabric`, async () => {
    const clean = await sweep(line, {});
    assert(clean.sent > 100 && clean.output.length > 0, clean.stderr);
    for (const [index, faults] of SURVIVABLE.entries()) {
      const result = await sweep(line, { ...faults, seed: index + 1 });
      assertSameText(result.output, clean.output, result.label);
      assert.equal(result.status, clean.status, result.label);
    }
    const severe = [
      { loss: 0.3 },
      { loss: 0.7 },
      { loss: 1 },
      { cut: 0.8 },
      { busy: 0.9 },
      { busy: 1 },
      { redirect: 1 },
      ...[0.1, 0.3, 0.6, 0.9].map((share) => dyingSwitch(Math.floor(share * clean.sent))),
      ...[0.5, 0.9].map((share) => ({ share, drop: (_, index) => index > share * clean.sent })),
      {
        gone: "sm",
        drop: ({ mad }) =>
          mad[1] === SUBNET_ADMINISTRATION.id || (isSubnetManagement(mad[1]) && mad[17] === 0x20),
      },
      ...[{ numPorts: 0 }, { numPorts: 255 }, { localPort: 200 }].map((lie) => lying(NodeInfo, lie)),
    ];
    for (const faults of severe) assertRightOrHonest(await sweep(line, faults), clean);
    // These can be told from the truth by no one, so the demand is only to come through.
    await sweep(line, lying(NodeInfo, { nodeType: 9 }));
    await sweep(line, lying(NodeInfo, { nodeGuid: 0n, portGuid: 0n }));
    await sweep(line, lying(SwitchInfo, { linearFdbTop: 0xffff, linearFdbCap: 0, multicastFdbCap: 0xffff }));
    await sweep(line, lying(PortInfo, { lid: 0xffff, lmc: 7, state: 15, widthActive: 255, localPort: 255 }));
  });
}

Deno.test("every sweep says that it stopped at 63 hops", async () => {
  using scratch = new Scratch();
  const fabric = new FabricBuilder(),
    chain = Array.from({ length: 66 }, (_, index) => fabric.add("Switch", `s${index}`, 3));
  chain.slice(1).forEach((node, index) => fabric.cable(chain[index], 2, node, 1));
  for (const line of SWEEPS) {
    const { stdout, stderr } = await sweep(line, {}, scratch.write("chain", String(fabric)));
    assert.match(stdout + stderr, /63 hops/, line);
  }
});

Deno.test("on ibsim, at 5% loss the output is the clean run's, and no reading command sends a Set", async () => {
  await using simulator = await Simulator.start(fatTree(4, 4));
  const run = (line, wire) =>
    simulator.run([...BINARY, ...line.split(" "), "-t", "30"], { wire: { ...MODELLED_WIRE, ...wire } });
  for (const line of ["iblinkinfo", "ibnetdiscover", "dump_fts", "check --skip congestion", "export csv"]) {
    const clean = await simulator.run([...BINARY, ...line.split(" ")]),
      lossy = await run(line, { WIRE_LOSS_PCT: "5" });
    assertSameText(undated(lossy.stdout), undated(clean.stdout), line);
    assert.equal(simulator.wireStatistics.sets, 0, line);
  }
  // deno-fmt-ignore
  const readers = [
    "ibqueryerrors --data", "snapshot s", "report r.html", "exporter --once", "top --count 1 --interval 0.1", "ibaddr 2", "sminfo",
    "smpquery portinfo 2 1", "smpdump 2 0x11", "saquery", "perfquery -a 2", "perfquery -x 2 1", "ibroute 2", "ibtracert 1 5",
    "ibportstate 2 1", "ibportstate 2 1 query", "vendstat -N 2", "ibccquery CI 2", "ibidsverify", "mad get NodeInfo 2",
  ];
  for (const line of readers) {
    await run(line);
    const { mads, sets } = simulator.wireStatistics;
    Deno.removeSync(`${simulator.scratch.path}/wire.txt`);
    assert.deepEqual([mads > 0, sets], [true, 0], line);
  }
});
