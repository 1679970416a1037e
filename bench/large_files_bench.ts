/** Topology text of 40,000 nodes: `check`, and `export slurm` of the designs that are no trees. */
import { assert } from "../tests/lab/assert.ts";
import { fatTree } from "../tests/lab/fabrics.ts";
import { BINARY, mustRun, Scratch } from "../tests/lab/process.ts";
import { costOf, type Measurement, type Row, summary, typical } from "./measure.ts";
import { chain, dragonfly, torus } from "./shapes.ts";

const DESIGNS = {
  "a torus of 4,096 switches": () => torus(16, 9),
  "a dragonfly of 3,200 switches": () => dragonfly(200, 16, 12),
  "a chain of 4,000 switches": () => chain(4000, 9),
};

/** A single run varies by a fifth. */
const ROUNDS = 5;

/** `IBTOOL_BEFORE` names the binary of version 0.1.0, which the time is held against. The two take turns. */
async function checkRow(scratch: Scratch): Promise<Row> {
  const cwd = scratch.path;
  scratch.write("short.topo", fatTree(52, 52));
  await mustRun([...BINARY, "ibnetdiscover", "tree.topo", "--fabric", "short.topo"], { cwd });
  const earlier = Deno.env.get("IBTOOL_BEFORE");
  const ownRuns: Measurement[] = [];
  const earlierRuns: Measurement[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    ownRuns.push(await costOf([...BINARY, "check", "tree.topo"], scratch));
    if (earlier) earlierRuns.push(await costOf([earlier, "check", "tree.topo"], scratch));
  }
  const ours = typical(ownRuns);
  const before = earlier ? typical(earlierRuns) : undefined;
  const share = before ? ours.seconds / before.seconds : 0;
  return {
    work: "check of ibnetdiscover's text, 38,532 nodes",
    result: summary(ours) + (before ? `; ${share.toFixed(2)} of the time before (${summary(before)})` : ""),
    target: {
      text: `at most 400 MB${before ? ", and half the time" : ""}`,
      met: ours.megabytes <= 400 && share <= 0.5,
    },
  };
}

export default async function* (): AsyncGenerator<Row> {
  using scratch = new Scratch();
  yield await checkRow(scratch);
  for (const [design, textOf] of Object.entries(DESIGNS)) {
    const file = scratch.write("design.topo", textOf());
    const checking = await costOf([...BINARY, "check", file], scratch);
    const { seconds, megabytes, stdout } = await costOf(
      [...BINARY, "export", "slurm", "--fabric", file],
      scratch,
    );
    assert.match(stdout, /^SwitchName=sw0 Nodes=node\[0-/m);
    const ratio = seconds / checking.seconds;
    yield {
      work: `export slurm of ${design}, 40,000 nodes`,
      result: `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB; ${
        ratio.toFixed(1)
      } times check of that file`,
      target: { text: "at most 3 times", met: ratio <= 3 },
    };
  }
}
