import { assert } from "../tests/lab/assert.ts";
import { fatTree } from "../tests/lab/fabrics.ts";
import { BINARY } from "../tests/lab/process.ts";
import { asMellanox, healthyImages, registerStatistics, withRegisters } from "../tests/lab/registers.ts";
import { MODELLED_WIRE, Simulator } from "../tests/lab/simulator.ts";
import { measure, type Row, summary } from "./measure.ts";

const RADIX = 20;

export default async function* (): AsyncGenerator<Row> {
  await using simulator = await Simulator.start(asMellanox(fatTree(RADIX, 20)));
  const options = await withRegisters(simulator, healthyImages(RADIX), MODELLED_WIRE, {
    REGISTER_US: "2000",
  });
  const check = await measure(simulator, [...BINARY, "check", "--physical", "--json"], {
    ...options,
    runs: 3,
  });
  const { registers, peak } = registerStatistics(simulator);
  // A quick run counts only if it read every port of every node.
  const report = JSON.parse(check.stdout);
  assert.equal(check.status, 0, check.stdout.slice(0, 2000));
  for (const name of ["ber", "optics", "hardware"]) {
    assert.ok(report.checked.includes(name), `${name} did not run`);
  }
  assert.deepEqual(report.unchecked, []);
  assert.doesNotMatch(report.scope.notLookedAt.join(), /not supported/);
  yield {
    work: "check --physical, 2,500 nodes, modelled wire, 2 ms for each register",
    result: `${summary(check)}, and ${registers} registers`,
    target: {
      text: "at most 15 s and 400 MB, with one register at a time for each node",
      met: check.seconds <= 15 && check.megabytes <= 400 && peak === 1,
    },
  };

  const cables = await measure(simulator, [...BINARY, "cables", "--csv"], { ...options, runs: 3 });
  assert.equal(cables.stdout.match(/AO2401X00017.*AO2401X00017/g)?.length, report.summary.links);
  yield {
    work: "cables, 2,500 nodes, modelled wire, 2 ms for each register",
    result: `${summary(cables)}, and ${registerStatistics(simulator).registers} registers`,
  };
}
