/** The MADs that a question about one host or one job takes. */
import { assert } from "../tests/lab/assert.ts";
import { fatTree } from "../tests/lab/fabrics.ts";
import { BINARY } from "../tests/lab/process.ts";
import { MODELLED_WIRE, Simulator } from "../tests/lab/simulator.ts";
import { measure, type Row, summary } from "./measure.ts";

export default async function* (): AsyncGenerator<Row> {
  await using simulator = await Simulator.start(fatTree(20, 20));
  const named = await measure(simulator, [...BINARY, "perfquery", "h19-9-9"], { wire: MODELLED_WIRE });
  assert.match(named.stdout, /^# Port counters: Lid \d+ port 1/);
  yield {
    work: "perfquery of a whole description, 2,500 nodes, modelled wire",
    result: summary(named),
    target: { text: "at most 20 MADs", met: named.wire!.mads <= 20 },
  };

  const env = { SLURM_JOB_NODELIST: "h0-0-[0-7]", SLURM_PROCID: "1" };
  const { status, stderr } = await simulator.run([...BINARY, "check", "--job", "--debug"], { env });
  const lines = stderr.trim().split("\n");
  yield {
    work: "check --job in the second task of a job",
    result: lines[0],
    target: { text: "no packet is sent", met: status === 0 && lines.length === 1 },
  };
}
