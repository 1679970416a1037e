import { encodeSnapshot } from "../fabric/files/snapshot/writer.ts";
import { assert } from "../tests/lab/assert.ts";
import { fatTree } from "../tests/lab/fabrics.ts";
import { healthyCapture } from "../tests/lab/health.ts";
import { BINARY } from "../tests/lab/process.ts";
import { MODELLED_WIRE, Simulator } from "../tests/lab/simulator.ts";
import { measure, type Measurement, type Row, summary } from "./measure.ts";

const ROUTE_CHECKS = ["routes", "credit-loops", "balance"];
/** Discovery, counters, LFTs and P_Keys take 61,000. QoS, groups and the SA's paths may add a tenth. */
const MAX_CHECK_MADS = 67_100;

/** A quick run counts only if it found the fabric healthy, and really made these checks on all of it. */
function assertChecked({ status, stdout }: Measurement, checks: readonly string[], adapters: number): void {
  const report = JSON.parse(stdout);
  assert.equal(status, 0, stdout.slice(0, 2000));
  assert.equal(report.summary.adapters, adapters);
  for (const check of checks) assert.ok(report.checked.includes(check), `${check} did not run`);
  assert.deepEqual(report.unchecked.filter(({ partial }: { partial: boolean }) => partial), []);
}

export default async function* (): AsyncGenerator<Row> {
  await using simulator = await Simulator.start(fatTree(20, 20));
  const wire = { wire: MODELLED_WIRE };
  const theirs = await measure(simulator, ["iblinkinfo"], { ...wire, runs: 3 });
  const ours = await measure(simulator, [...BINARY, "check", "--json"], wire);
  assertChecked(ours, [...ROUTE_CHECKS, "sm", "errors", "partitions"], 2000);
  const ratio = theirs.seconds / ours.seconds;
  yield {
    work: "a full check, 2,500 nodes, modelled wire",
    result: `${ratio.toFixed(1)}x. ibtool: ${summary(ours)}. The C iblinkinfo alone: ${summary(theirs)}`,
    target: {
      text: `at least 1.5x, with at most ${MAX_CHECK_MADS} MADs and 10 SMPs lost`,
      met: ratio >= 1.5 && ours.wire!.mads <= MAX_CHECK_MADS && ours.wire!.overflows <= 10,
    },
  };

  const saving = await measure(simulator, [...BINARY, "snapshot", "live.snapshot"], { ...wire, runs: 1 });
  const { size } = Deno.statSync(`${simulator.scratch.path}/live.snapshot`);
  yield {
    work: "snapshot, 2,500 nodes, modelled wire",
    result: `${summary(saving)}, a file of ${size >> 10} KiB`,
  };

  await simulator.console('Error "s3-3" 100');
  const blinded = await measure(simulator, [...BINARY, "check", "--json"], { ...wire, runs: 3 });
  const kinds = JSON.parse(blinded.stdout).findings.map(({ kind }: { kind: string }) => kind);
  assert.ok(kinds.includes("silent-node"), kinds.join());
  yield {
    work: "the same check with one spine that does not answer",
    result: summary(blinded),
    target: { text: "at most 5 times as long", met: blinded.seconds <= 5 * ours.seconds },
  };

  // OpenSM needs minutes for a fabric of this size, so its shortest-path routes are computed here.
  const file = simulator.scratch.write(
    "large.snapshot",
    await encodeSnapshot(healthyCapture(fatTree(36, 36))),
  );
  const command = [...BINARY, "check", "--fabric", file, "--only", ROUTE_CHECKS.join(), "--json"];
  const routes = await measure(simulator, command, { runs: 3 });
  assertChecked(routes, ROUTE_CHECKS, 11_664);
  yield {
    work: "route checks on a snapshot of 13,284 nodes",
    result: summary(routes),
    target: { text: "under 10 s and 1 GB", met: routes.seconds < 10 && routes.megabytes < 1000 },
  };
}
