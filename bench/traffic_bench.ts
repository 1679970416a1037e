/** Traffic patterns and `check --hosts` on large fabrics, from snapshots with the model's routes, and from text. */
import { SeededRandom } from "../base/random.ts";
import { saveSnapshot } from "../mod.ts";
import { fatTree } from "../tests/lab/fabrics.ts";
import { healthyCapture } from "../tests/lab/health.ts";
import { BINARY, Scratch } from "../tests/lab/process.ts";
import { costOf, type Row } from "./measure.ts";

const hostsIn = (text: string): string[] => Array.from(text.matchAll(/^Hca\t1 "(.*)"/gm), ([, name]) => name);

export default async function* (): AsyncGenerator<Row> {
  using scratch = new Scratch();
  /** In seconds of CPU, the least of two runs. */
  const cost = async (line: string): Promise<number> => {
    const once = async (): Promise<number> =>
      (await costOf([...BINARY, ...line.split(" ")], scratch, 1)).cpuSeconds;
    return Math.min(await once(), await once());
  };
  const atMostTwice = async (work: string, line: string, reference: string): Promise<Row> => {
    const [ours, theirs] = [await cost(line), await cost(reference)];
    return {
      work,
      result: `${ours.toFixed(2)} s against ${theirs.toFixed(2)} s, ${(ours / theirs).toFixed(2)}x`,
      target: { text: `at most twice \`${reference}\``, met: ours <= 2 * theirs },
    };
  };

  const small = fatTree(20, 20);
  await saveSnapshot(healthyCapture(small), `${scratch.path}/small.snapshot`);
  const hosts = hostsIn(small);
  const order = new SeededRandom(1).shuffle(Int32Array.from(hosts.keys()));
  scratch.write("shuffled", Array.from(order, (host) => hosts[host]).join("\n"));
  const limits = {
    ring: 2,
    alltoall: 2,
    shift: 5,
    "shift --hosts ./shuffled": 5,
    "shift --routing spread": 5,
  };
  for (const [pattern, limit] of Object.entries(limits)) {
    const seconds = await cost(`traffic ${pattern} --fabric small.snapshot`);
    yield {
      work: `traffic ${pattern}, 2,000 hosts`,
      result: `${seconds.toFixed(2)} s`,
      target: { text: `at most ${limit} s`, met: seconds <= limit },
    };
  }

  await saveSnapshot(healthyCapture(fatTree(44, 42)), `${scratch.path}/large.snapshot`);
  yield await atMostTwice(
    "traffic alltoall, 20,328 hosts",
    "traffic alltoall --fabric large.snapshot",
    "check large.snapshot --only routes",
  );

  const largest = fatTree(54, 50);
  scratch.write("largest.topo", largest);
  scratch.write("all", hostsIn(largest).join("\n"));
  yield await atMostTwice(
    "check --hosts of all 36,450 hosts, 39,879 nodes",
    "check largest.topo --hosts ./all",
    "check largest.topo",
  );
}
