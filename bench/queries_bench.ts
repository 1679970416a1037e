/** The commands that send a few packets, whose time is nearly all start-up. */
import { fatTree } from "../tests/lab/fabrics.ts";
import { BINARY } from "../tests/lab/process.ts";
import { MODELLED_WIRE, Simulator } from "../tests/lab/simulator.ts";
import { compare, measure, type Measurement, median, type Row } from "./measure.ts";

const LINES = [
  "ibstat",
  "ibaddr",
  "smpquery -D nodeinfo 0,1",
  "smpquery -D sl2vl 0,1 1",
  "smpdump -D 0,1 0x11",
  "saquery NodeRecord 1",
  "ibportstate -D 0,1 1",
  "ibtracert 1 40",
  "perfquery",
];

function brief({ seconds, megabytes }: Measurement): string {
  return `${Math.round(seconds * 1000)} ms, ${Math.round(megabytes)} MB`;
}

/** The two take turns, so that a busy moment slows both alike. */
async function besideVersion(simulator: Simulator): Promise<Row> {
  const ratios: number[] = [];
  for (let round = 0; round < 31; round++) {
    const version = await measure(simulator, [...BINARY, "--version"], { runs: 1 });
    const query = await measure(simulator, [...BINARY, "smpquery", "-D", "nodeinfo", "0,1"], {
      wire: MODELLED_WIRE,
      runs: 1,
    });
    ratios.push(query.seconds / version.seconds);
  }
  return {
    work: "one smpquery beside --version",
    result: `${median(ratios).toFixed(2)} times as long`,
    target: { text: "at most 1.45 times", met: median(ratios) <= 1.45 },
  };
}

export default async function* (): AsyncGenerator<Row> {
  // A sweep between two runs would move the counters that perfquery prints.
  await using simulator = await Simulator.start(fatTree(8, 4), { opensmArgs: ["-s", "0"] });
  for (const line of LINES) {
    // ibstat sends nothing, so the wire would have nothing to count.
    const wire = line === "ibstat" ? undefined : MODELLED_WIRE;
    const { ours, theirs } = await compare(simulator, line.split(" "), { wire, runs: 9 });
    yield {
      work: `${line}${wire ? ", modelled wire" : ""}`,
      result: `${brief(ours)}; the C tool ${brief(theirs)}`,
    };
  }
  yield await besideVersion(simulator);
}
