/** The structure check on ibsim, with OpenSM's routes. */
import { assert } from "../lab/assert.ts";
import { fatTree } from "../lab/fabrics.ts";
import { BINARY } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

Deno.test("the binary finds a pulled cable and an absent spine with no baseline", async () => {
  await using simulator = await Simulator.start(fatTree(8, 4), { sm: "once" });
  const findings = async () => {
    const { stdout } = await simulator.run([...BINARY, "check", "--skip", "sm", "--json"]);
    return JSON.parse(stdout).findings.filter(({ severity }) => severity !== "advice");
  };
  assert.deepEqual(await findings(), []);

  // No subnet manager is left to route around them, so the stale routes must join each finding.
  await simulator.console('Unlink "l1-2"[6]');
  const [cable, ...others] = await findings();
  assert.deepEqual([cable.kind, cable.severity, others], ["missing-cable", "critical", []]);
  assert.deepEqual(cable.links.map(({ from, to }) => [from.name, from.port, to.name, to.port]), [[
    "l1-2",
    6,
    "s1-1",
    3,
  ]]);

  await simulator.console('Unlink "s2-1"');
  const [spine, ...rest] = await findings();
  assert.deepEqual([spine.kind, spine.links.length, rest.map(({ kind }) => kind)], ["missing-switch", 8, [
    "missing-cable",
  ]]);
  assert.equal(spine.links[0].to.name, "s2-1");
});
