// The binary on ibsim, with register_agent.c answering from the images that mstflint has read too.
import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { BINARY, ibtool } from "../lab/process.ts";
import { healthyImages, IMAGES, registerStatistics, withRegisters } from "../lab/registers.ts";
import { Simulator } from "../lab/simulator.ts";

function star() {
  const fabric = new FabricBuilder(),
    first = fabric.add("Ca", "host1 mlx5_0", 1),
    node = fabric.add("Switch", "leaf", 4);
  for (const port of [1, 2, 3, 4]) {
    fabric.cable(port > 1 ? fabric.add("Ca", `host${port} mlx5_0`, 1) : first, 1, node, port);
  }
  return String(fabric);
}

Deno.test("the physical layer on ibsim", async ({ step }) => {
  await using simulator = await Simulator.start(star(), { sm: "once" });
  const run = (line, options) => simulator.run([...BINARY, ...line.split(" ")], options);

  await step("healthy registers give no fault, by Gets alone and one at a time for each node", async () => {
    const options = await withRegisters(simulator, healthyImages(4), {}, { REGISTER_US: "500" });
    const { status, stdout } = await run("check --only ber,optics,hardware --strict", options);
    assert.equal(status, 0, stdout);
    assert.match(stdout, /No faults from 3 checks/);
    assert.deepEqual([registerStatistics(simulator).peak, simulator.wireStatistics.sets], [1, 0]);
    assert.match((await run("ibtracert 1 3", options)).stderr, /adaptive routing is on at "leaf"/);
  });

  await step("the images' faults are found live, and again in a snapshot", async () => {
    // The hosts answer as port 1 of the images, and the switch as all four.
    const hosts = [1, 3, 4, 5].flatMap((lid) =>
      healthyImages(0).split("\n").filter((line) => /^-1 50/.test(line)).map((line) =>
        line.replace("-1", lid)
      )
    );
    const options = await withRegisters(simulator, IMAGES + hosts.join("\n") + "\n");
    const only = "--only ber,optics,hardware --json";
    const { findings } = JSON.parse((await run(`check ${only}`, options)).stdout);
    assert.deepEqual(findings.map(({ kind, links }) => [kind, links[0]?.from.port]), [["high-ber", 2], [
      "receive-power",
      3,
    ], ["fan-fault", undefined]]);
    assert.match(
      findings[0].evidence.join("\n"),
      /AO2401X00017[^]*mostly on lane 1[^]*Bad signal integrity[^]*Suspect the fibre/,
    );
    assert.equal((await run("snapshot --physical --strict saved", options)).status, 0);
    assert.deepEqual(
      JSON.parse((await ibtool(["check", `${simulator.scratch.path}/saved`, ...only.split(" ")])).stdout)
        .findings,
      findings,
    );
    assert.match(
      (await run("cables --serial AC2312", options)).stdout,
      /ACME COPPER DAC-800-1M5, serial AC2312Z00005 \(passive copper cable, 1.5 m\)/,
    );
  });

  await step(
    "without a vendor class, a finding costs no more timeouts, and --physical gives no all-clear",
    async () => {
      await simulator.console('PerformanceSet "S-0002c90300000020"[2] PortCounters.SymbolErrorCounter=999');
      const { stdout, stderr } = await run("check --trace --skip sm");
      assert.match(stdout, /has errors[^]*which --physical reads\./);
      assert.doesNotMatch(stderr, /AccessRegister|SmpGeneralInfo/);
      const lost = async (line) => (await run(line)).stderr.match(/of which (\d+) timed out/)[1];
      assert.equal(await lost("check -v"), await lost("check -v --only firmware"));
      assert.equal((await run("check --only ber")).status, 3);
    },
  );
});
