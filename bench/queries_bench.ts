/** The commands that send a few packets, whose time is nearly all start-up. They have no target. */
import { fatTree } from "../tests/lab/fabrics.ts";
import { MODELLED_WIRE, Simulator } from "../tests/lab/simulator.ts";
import { compare, type Measurement, type Row } from "./measure.ts";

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

export default async function* (): AsyncGenerator<Row> {
  await using simulator = await Simulator.start(fatTree(8, 4));
  for (const line of LINES) {
    // ibstat sends nothing, so the wire would have nothing to count.
    const wire = line === "ibstat" ? undefined : MODELLED_WIRE;
    const { ours, theirs } = await compare(simulator, line.split(" "), { wire, runs: 9 });
    yield {
      work: `${line}${wire ? ", modelled wire" : ""}`,
      result: `${brief(ours)}; the C tool ${brief(theirs)}`,
    };
  }
}
