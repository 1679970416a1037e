/** Time and memory at 2,500 and 25,000 nodes, on the built-in model, since ibsim would dominate the time. */
import { fatTree } from "../tests/lab/fabrics.ts";
import { BINARY, mustRun, Scratch } from "../tests/lab/process.ts";
import { costOf, type Measurement, type Row } from "./measure.ts";

/** Switches of 20 ports throughout would need a fourth level, so ports, not nodes, measure the size. */
const SIZES = [{ radix: 20, pods: 20, nodes: 2_500 }, { radix: 46, pods: 42, nodes: 24_679 }];
const portsOf = ({ radix, pods }: typeof SIZES[number]): number =>
  (radix * pods + radix * radix / 4) * radix + pods * radix * radix / 4;

// deno-fmt-ignore
const WORK = [
  "iblinkinfo --fabric tree.topo", "iblinkinfo --load-cache tree.cache", "ibnetdiscover --json --fabric tree.topo",
  "check tree.topo", "diff tree.topo tree.cache", "report tree.html --fabric tree.topo",
];

export default async function* (): AsyncGenerator<Row> {
  const results = new Map<string, Measurement[]>(WORK.map((line) => [line, []]));
  for (const { radix, pods } of SIZES) {
    using scratch = new Scratch();
    const cwd = scratch.path;
    scratch.write("tree.topo", fatTree(radix, pods));
    await mustRun(
      [...BINARY, "ibnetdiscover", "/dev/null", "--fabric", "tree.topo", "--cache", "tree.cache"],
      { cwd },
    );
    for (const line of WORK) {
      results.get(line)!.push(await costOf([...BINARY, ...line.split(" ")], scratch, 1));
    }
  }
  const growth = portsOf(SIZES[1]) / portsOf(SIZES[0]);
  for (const [work, [small, large]] of results) {
    yield {
      work: `${work}, ${SIZES.map(({ nodes }) => nodes).join(" and ")} nodes`,
      result: [small, large].map(({ seconds, megabytes }) =>
        `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`
      ).join("; "),
      target: {
        text: `neither grows more than the ports do, ${growth.toFixed(1)}x`,
        met: large.seconds <= growth * small.seconds && large.megabytes <= growth * small.megabytes,
      },
    };
  }
}
