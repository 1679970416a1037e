import { fatTree } from "../tests/lab/fabrics.ts";
import { MODELLED_WIRE, Simulator } from "../tests/lab/simulator.ts";
import { compare, type Row, summary } from "./measure.ts";

const RATIO = 4;
const MAX_MEGABYTES = 300;

export default async function* (): AsyncGenerator<Row> {
  await using simulator = await Simulator.start(fatTree(20, 20), { sm: "once" });
  const sweeps = ["ibqueryerrors --skip-sl", "dump_fts"];
  for (const line of [...sweeps, "ibroute -D 0,1", "ibtracert 1 2000", "perfquery"]) {
    const { ours, theirs, ratio } = await compare(simulator, line.split(" "), { wire: MODELLED_WIRE });
    yield {
      work: `${line}, 2,500 nodes, modelled wire`,
      result: `${ratio.toFixed(2)}x: ${summary(ours)}; the C tool ${summary(theirs)}`,
      target: sweeps.includes(line)
        ? {
          text: `${RATIO}x within ${MAX_MEGABYTES} MB, with no overflow`,
          met: ratio >= RATIO && ours.megabytes <= MAX_MEGABYTES && ours.wire!.overflows === 0,
        }
        : undefined,
    };
  }
}
