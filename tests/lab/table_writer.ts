import { assert } from "./assert.ts";
import { ROOT } from "./process.ts";

/** Builds `set_table.c` in a simulator, and gives a function that runs it with its arguments. */
export async function tableWriter(simulator) {
  const built = await simulator.run(["gcc", "-o", "set_table", `${ROOT}/tests/lab/set_table.c`, "-libmad"], {
    env: { LD_PRELOAD: "" },
  });
  assert.equal(built.status, 0, built.stderr);
  return async (...args) =>
    assert.equal((await simulator.run(["./set_table", ...args.map(String)])).status, 0);
}
