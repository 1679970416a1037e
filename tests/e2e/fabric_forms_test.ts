// What the real tools write of a fabric on ibsim reads as that fabric, and serves as its plan.
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { activeMode, modeText } from "../../fabric/topology/link.ts";
import { assert } from "../lab/assert.ts";
import { DIAGS_44, DIAGS_65_XDR } from "../lab/classic_tools.ts";
import { irregularFabric } from "../lab/fabrics.ts";
import { twoLevels } from "../lab/health.ts";
import { planOf } from "../lab/plans.ts";
import { BINARY, BUILDS, mustRun, ROOT, run, Scratch } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

async function cablesIn(path, { withRates = true } = {}) {
  const { topology } = await readCapture(path);
  assert.deepEqual([topology.gaps, topology.duplicates], [[], []], path);
  return topology.links.map((link) =>
    link.ends.map(({ node, number, guid, lid }) => `${node.description.trim()}/${number} ${guid} ${lid}`)
      .sort().join() +
    (withRates ? modeText(activeMode(link)) : "")
  ).sort();
}

Deno.test("the listings of the C tools, OpenSM and ibdiagnet are read", async (test) => {
  await using simulator = await Simulator.start(String(irregularFabric(3, 4, 10)), {
    opensmArgs: ["-D", "0x43"],
  });
  const { scratch } = simulator;
  const saved = async (command) => scratch.write("saved", (await simulator.run(command)).stdout);
  const truth = scratch.write("truth", (await simulator.run(DIAGS_44.command(["ibnetdiscover"]))).stdout);
  const expected = await cablesIn(truth);
  assert.equal(expected.length, 20);

  for (const oracle of [DIAGS_44, DIAGS_65_XDR]) {
    await test.step(`infiniband-diags ${oracle.version}`, async () => {
      for (
        const line of [
          "ibnetdiscover -p",
          "ibnetdiscover -p -s",
          "iblinkinfo",
          "iblinkinfo -l",
          "iblinkinfo -l -p",
        ]
      ) {
        assert.deepEqual(await cablesIn(await saved(oracle.command(line.split(" ")))), expected, line);
      }
      const switchesOnly = await saved(oracle.command(["iblinkinfo", "--switches-only"]));
      assert.equal((await cablesIn(switchesOnly)).length, expected.length);
    });
  }

  await test.step("OpenSM", async () => {
    assert.deepEqual(await cablesIn(`${scratch.path}/opensm-subnet.lst`), expected);
  });

  // Debian's ibis crashes on directed routes, so its ibdiagnet runs on ours. It knows no speed above QDR.
  await test.step("ibdiagnet", async () => {
    Deno.symlinkSync(BINARY[0], `${scratch.path}/ibis`);
    const launcher = Deno.readTextFileSync("/usr/bin/ibdiagnet").replace(
      "exec ibis",
      `exec ${scratch.path}/ibis`,
    );
    await simulator.run(["sh", scratch.write("ibdiagnet", launcher), "-o", scratch.path]);
    const options = { withRates: false };
    assert.deepEqual(
      await cablesIn(`${scratch.path}/ibdiagnet.lst`, options),
      await cablesIn(truth, options),
    );
  });
});

Deno.test("a live fabric is held against its plan", async () => {
  await using simulator = await Simulator.start(String(twoLevels()), { sm: "once" });
  const plan = simulator.scratch.write("plan.csv", planOf(twoLevels()));
  const id = (name) =>
    `"S-${twoLevels().nodes.find((node) => node.name === name).guid.toString(16).padStart(16, "0")}"`;
  const kinds = async () => {
    const { stdout } = await simulator.run([
      ...BINARY,
      "check",
      "--json",
      "--only",
      "silent,plan,routes",
      "--plan",
      plan,
    ]);
    return JSON.parse(stdout).findings.map(({ kind }) => kind);
  };
  assert.deepEqual(await kinds(), []);
  await simulator.console(`Unlink ${id("leaf1")}[17]`);
  assert.deepEqual(await kinds(), ["missing-cable"]);
  await simulator.console(`Link ${id("leaf1")}[23] ${id("spine0")}[3]`);
  assert.deepEqual(await kinds(), ["wrong-port"]);
});

Deno.test("each build reads workbooks, CSV and gzip", async () => {
  using scratch = new Scratch();
  const forms = `${ROOT}/fixtures/forms`;
  await mustRun(["sh", "-c", 'gzip <"$1" >packed', "sh", `${forms}/made-up.db_csv`], { cwd: scratch.path });
  for (const [name, build] of BUILDS) {
    const page = `${scratch.path}/${name}.html`, worklist = `${scratch.path}/${name}.csv`;
    await mustRun([
      ...build,
      "report",
      page,
      "--fabric",
      "sample",
      "--plan",
      `${forms}/plan.xlsx`,
      "--worklist",
      worklist,
    ]);
    assert.match(Deno.readTextFileSync(page), /are swapped/);
    assert.match(Deno.readTextFileSync(worklist), /^swap,leaf-1,port 2,R1,,,leaf-1,port 3,R1,,,C2 and C3,/m);
    assert.match(
      (await run([...build, "check", `${scratch.path}/packed`])).stdout,
      /port 2 \[1\/1\/2\].* degraded to 1X NDR/,
    );
  }
});
