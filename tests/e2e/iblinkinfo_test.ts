import { assert } from "../lab/assert.ts";
import { irregularFabric } from "../lab/fabrics.ts";
import { BUILDS } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

for (const [name, build] of BUILDS) {
  Deno.test(`iblinkinfo equals the C tool on an irregular fabric (${name})`, async () => {
    await using simulator = await Simulator.start(irregularFabric(1).toString());
    for (const flags of ["", "-l", "-dp", "--switches-only", "-n 2"]) {
      const { stdout } = await simulator.assertSameAsClassic([
        "iblinkinfo",
        ...flags.split(" ").filter(Boolean),
      ], { build });
      assert.match(stdout, /==>/);
    }
  });
}
