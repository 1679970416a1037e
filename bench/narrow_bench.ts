import { assert } from "../tests/lab/assert.ts";
import { fatTree } from "../tests/lab/fabrics.ts";
import { BINARY } from "../tests/lab/process.ts";
import { MODELLED_WIRE, Simulator } from "../tests/lab/simulator.ts";
import { measure, type Row, summary } from "./measure.ts";

const MAX_RATIO = 1.15;
/** Each in a pod of its own, so that their routes share as few links as any can. */
const HOSTS = ["h0-1-1", "h2-2-2", "h4-3-3", "h6-4-4", "h9-5-5", "h12-6-6", "h15-7-7", "h19-8-8"];

const QUESTIONS: Readonly<Record<string, readonly string[]>> = {
  "show of a host": ["show", HOSTS[1]],
  "show of 8 hosts": ["show", ...HOSTS],
  "path between two pods": ["path", HOSTS[1], HOSTS[7]],
  "check --hosts of 8 hosts in 8 pods": ["check", "--hosts", HOSTS.join()],
};

export default async function* (): AsyncGenerator<Row> {
  await using simulator = await Simulator.start(fatTree(20, 20));
  const options = { wire: MODELLED_WIRE, runs: 1 };
  const scan = await measure(simulator, [...BINARY, "iblinkinfo"], options);
  for (const [work, args] of Object.entries(QUESTIONS)) {
    const ours = await measure(simulator, [...BINARY, ...args, "--json"], options);
    const { unchecked } = JSON.parse(ours.stdout);
    assert.equal(ours.status, 0, ours.stdout.slice(0, 2000));
    assert.deepEqual(unchecked.filter(({ partial }: { partial: boolean }) => partial), []);
    const ratio = ours.wire!.mads / scan.wire!.mads;
    yield {
      work: `${work}, 2,500 nodes, modelled wire`,
      result: `${ratio.toFixed(3)} times the ${scan.wire!.mads} MADs of iblinkinfo. ${summary(ours)}`,
      target: {
        text: `at most ${MAX_RATIO} times, and 10 SMPs lost`,
        met: ratio <= MAX_RATIO && ours.wire!.overflows <= 10,
      },
    };
  }
}
