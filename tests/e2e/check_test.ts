import { hex } from "../../base/text.ts";
import { assert } from "../lab/assert.ts";
import { fatTree } from "../lab/fabrics.ts";
import { ring, twoLevels } from "../lab/health.ts";
import { BINARY, BUILDS, FROM_SOURCE, ibtool, ROOT, Scratch, until } from "../lab/process.ts";
import { MODELLED_WIRE, Simulator } from "../lab/simulator.ts";

/** ibsim's id of a node of a built fabric. */
function idIn(fabric, name: string): string {
  const { kind, guid } = fabric.nodes.find((node) => node.name.split(" ")[0] === name);
  return `"${kind === "Switch" ? "S" : "H"}-${hex(guid, 16)}"`;
}

async function check(simulator: Simulator, ...args: string[]) {
  const { status, stdout, stderr } = await simulator.run([...BINARY, "check", "--json", ...args]);
  assert.ok(stdout, stderr);
  const report = JSON.parse(stdout), faults = report.findings.filter(({ severity }) => severity !== "advice");
  assert.equal(status, faults.length ? 1 : 0);
  return { ...report, faults, kinds: faults.map(({ kind }) => kind) };
}

/** Demands exactly one fault, and returns it. */
async function onlyFault(simulator: Simulator, kind: string, ...args: string[]) {
  const { faults, kinds } = await check(simulator, ...args);
  assert.deepEqual(kinds, [kind], JSON.stringify(faults, undefined, 1));
  return faults[0];
}

const ends = ({ links }) =>
  links.map(({ from, to }) => `${from.name}[${from.port}]${to ? ` ${to.name}[${to.port}]` : ""}`);

for (const engine of ["minhop", "updn", "ftree", "dfsssp"]) {
  Deno.test(`a healthy fat tree under ${engine} has no faults`, async () => {
    await using simulator = await Simulator.start(fatTree(8, 4), { opensmArgs: ["-R", engine] });
    const { findings, unchecked } = await check(simulator);
    assert.deepEqual(findings.map(({ kind }) => kind), ["links-could-be-faster"]);
    assert.deepEqual(unchecked.map(({ check }) => check), ["firmware"]);
  });
}

Deno.test("a ring has a credit loop under minhop, none under updn, and none under lash, whose VLs break it", async () => {
  const fabric = ring(6);
  {
    await using simulator = await Simulator.start(fabric.toString(), { opensmArgs: ["-R", "minhop"] });
    const { links } = await onlyFault(simulator, "credit-loop");
    assert.equal(new Set(links.map(({ from }) => from.guid)).size, 6);
    links.forEach(({ to }, index) => assert.equal(to.guid, links[(index + 1) % 6].from.guid));
    for (const { note } of links) assert.match(note, /on SL 0 and VL 0/);
  }
  // Without a root, updn finds none in a ring, and OpenSM falls back to minhop.
  using scratch = new Scratch();
  const roots = scratch.write("roots", `0x${hex(fabric.nodes[1].guid, 16)}\n`);
  for (const [args, expected] of [[["updn", "-a", roots], []], [["lash", "-Q"], []]]) {
    await using simulator = await Simulator.start(fabric.toString(), { opensmArgs: ["-R", ...args] });
    const { findings, checked, kinds } = await check(simulator);
    assert.ok(checked.includes("credit-loops"));
    assert.deepEqual(kinds, []);
    assert.deepEqual(
      findings.filter(({ kind }) => kind === "credit-loop").map(({ severity }) => severity),
      expected,
    );
    await simulator.run([...BINARY, "snapshot", "ring"]);
    assert.deepEqual((await check(simulator, "ring")).findings, findings);
  }
});

Deno.test("faults planted under a live subnet manager", async (test) => {
  const fabric = twoLevels(), id = (name: string) => idIn(fabric, name);
  await using simulator = await Simulator.start(fabric.toString(), { opensmArgs: ["-s", "0"] });
  const lid = (name: string) => fabric.nodes.find((node) => node.name.split(" ")[0] === name)!.lid;
  const plant = async (...args: string[]) => {
    const result = await simulator.run([...FROM_SOURCE.slice(0, -1), `${ROOT}/tests/lab/plant.ts`, ...args]);
    assert.equal(result.status, 0, result.stderr);
  };
  const count = (name: string, port: number, counter: string, value: number) =>
    simulator.console(`PerformanceSet ${id(name)}[${port}] PortCounters.${counter}=${value}`);

  for (const [name, build] of BUILDS) {
    await test.step(`it is healthy, and only Gets are sent (${name})`, async () => {
      const { status, stdout } = await simulator.run([...build, "check"], { wire: MODELLED_WIRE });
      assert.equal(status, 0, stdout);
      assert.match(
        stdout,
        /^Examined from ibsim0 port 1 .*master "host0-0 mlx5_0" \(LID 1\)\.\nCould not run: firmware/m,
      );
      assert.match(
        stdout,
        /\nNot looked at: .*--baseline.*\nFindings by check: advice: speed 1, ipoib 1\.\nNo faults .* 6 switches, 32 adapters and 48 links\.\n$/,
      );
      simulator.assertRestrained();
    });
  }
  await simulator.run([...BINARY, "snapshot", "good"]);

  await test.step("errors at both ends of a cable are one finding", async () => {
    await count("leaf1", 17, "SymbolErrorCounter", 500);
    await count("spine0", 3, "PortRcvErrors", 65535);
    const fault = await onlyFault(simulator, "link-errors");
    assert.deepEqual(ends(fault).join(" ").split(" ").sort(), ["leaf1[17]", "spine0[3]"]);
    assert.match(fault.evidence.join(), /SymbolErrorCounter 500 \(threshold 10\)/);
    assert.match(fault.evidence.join(), /PortRcvErrors 65535 \(saturated\)/);
    assert.deepEqual((await check(simulator, "--skip", "errors")).kinds, []);
    await count("spine0", 3, "PortRcvErrors", 0);
    const file = simulator.scratch.write("limits", "SymbolErrorCounter=500\n");
    assert.deepEqual((await check(simulator, "--threshold-file", file)).kinds, []);
    await count("leaf1", 17, "SymbolErrorCounter", 0);
  });

  await test.step("flapping", async () => {
    await count("leaf2", 3, "LinkDownedCounter", 40);
    assert.deepEqual(ends(await onlyFault(simulator, "flapping-link")), ["leaf2[3] host2-2 mlx5_0[1]"]);
    await count("leaf2", 3, "LinkDownedCounter", 0);
  });

  await test.step("counters that rise during the interval, though under their thresholds", async () => {
    const file = simulator.scratch.write("limits", "SymbolErrorCounter=60000\n");
    let isDone = false, step = 0;
    const running = check(simulator, "--interval", "0.5", "--threshold-file", file).finally(() =>
      isDone = true
    );
    await until("the check to end", async () => {
      await count("leaf3", 1, "SymbolErrorCounter", ++step);
      await count("leaf2", 18, "PortXmitWait", 100_000 * step);
      return isDone;
    });
    const { kinds, faults } = await running;
    assert.deepEqual(kinds, ["link-errors", "congestion"]);
    assert.match(faults[0].evidence[0], /rising: \+\d+ in 0.5 s/);
    await count("leaf3", 1, "SymbolErrorCounter", 0);
    await count("leaf2", 18, "PortXmitWait", 0);
  });

  await test.step("a host outside the default partition", async () => {
    await plant("pkeys", "0,1,2", "0x8001");
    assert.deepEqual(ends(await onlyFault(simulator, "no-management-partition")), [
      "host0-1 mlx5_0[1] leaf0[2]",
    ]);
    await plant("pkeys", "0,1,2", "0xffff");
  });

  await test.step("routes that end nowhere, at the wrong host, and in a loop", async () => {
    const leaf1 = "0,1,17,3", target = lid("host1-4");
    for (
      const [port, kind] of [[255, "missing-route"], [12, "dead-route"], [2, "misdirected-route"], [
        17,
        "routing-loop",
      ]]
    ) {
      await plant("route", leaf1, `${target}=${port}`);
      assert.match(
        JSON.stringify(await onlyFault(simulator, kind as string)),
        new RegExp(`LID ${target} .{3}host1-4`),
      );
    }
    await plant("route", leaf1, `${target}=5`);
  });

  await test.step("a silent host", async () => {
    await simulator.console(`Error ${id("host3-3")}[1] 100`);
    assert.deepEqual(ends(await onlyFault(simulator, "silent-node", "--skip", "errors")), ["leaf3[4]"]);
    assert.match((await onlyFault(simulator, "silent-node", "--baseline", "good")).title, /host3-3/);
    await simulator.console(`Error ${id("host3-3")}[1] 0`);
  });

  await test.step("a duplicate LID", async () => {
    await simulator.console(`Baselid ${id("host2-0")}[1] ${lid("host3-0")}`);
    const { links } = await onlyFault(simulator, "duplicate-lid");
    assert.deepEqual(links.map(({ from }) => from.name).sort(), ["host2-0 mlx5_0", "host3-0 mlx5_0"]);
    await simulator.console(`Baselid ${id("host2-0")}[1] ${lid("host2-0")}`);
  });

  await test.step("a silent switch is one finding, with or without a baseline", async () => {
    await simulator.console(`Error ${id("leaf2")} 100`);
    assert.equal((await onlyFault(simulator, "silent-node")).links.length, 4);
    const named = await onlyFault(simulator, "silent-node", "--baseline", "good");
    assert.equal(named.title, 'Switch "leaf2" does not answer');
    assert.match(named.evidence.join(), /Unreachable since the baseline: 8 nodes/);
    await simulator.console(`Error ${id("leaf2")} 0`, `Error ${id("spine1")} 100`);
    assert.equal((await onlyFault(simulator, "silent-node")).links.length, 8);
  });
});

Deno.test("faults of cabling, before any subnet manager has answered them", async (test) => {
  const fabric = twoLevels(), id = (name: string) => idIn(fabric, name);
  await using simulator = await Simulator.start(fabric.toString(), { sm: "once" });
  await simulator.run([...BINARY, "snapshot", "good"]);
  const since = ["--baseline", "good", "--skip", "sm"];

  await test.step("no master", async () => void await onlyFault(simulator, "no-master"));

  await test.step("a lost cable raises no route alarms", async () => {
    await simulator.console(`Unlink ${id("leaf3")}[19]`);
    assert.deepEqual(ends(await onlyFault(simulator, "lost-link", ...since)), ["spine1[7] leaf3[19]"]);
    await onlyFault(simulator, "missing-cable", "--skip", "sm");
    assert.deepEqual(ends(await onlyFault(simulator, "dead-route", "--skip", "sm,structure")).sort(), [
      "leaf3[19]",
      "spine1[7]",
    ]);
  });

  await test.step("a cable that is back, but not active", async () => {
    await simulator.console(`ReLink ${id("leaf3")}[19]`);
    assert.match((await onlyFault(simulator, "link-not-active", ...since)).links[0].note, /Initialize/);
    await simulator.run(["env", "opensm", "-o", "-f", "again.log"]);
  });

  await test.step("two hosts that swapped ports", async () => {
    const swap = async (a: number, b: number) => {
      await simulator.console(`Unlink ${id("host1-0")}[1]`, `Unlink ${id("host1-1")}[1]`);
      await simulator.console(
        `Link ${id("host1-0")}[1] ${id("leaf1")}[${a}]`,
        `Link ${id("host1-1")}[1] ${id("leaf1")}[${b}]`,
      );
      await simulator.run(["env", "opensm", "-o", "-f", "again.log"]);
    };
    await swap(2, 1);
    assert.deepEqual(ends(await onlyFault(simulator, "moved-link", ...since)), [
      "host1-0 mlx5_0[1] leaf1[2]",
      "host1-1 mlx5_0[1] leaf1[1]",
    ]);
    await swap(1, 2);
  });

  await test.step("a switch that lost power is one finding", async () => {
    await simulator.console(`Unlink ${id("leaf2")}`);
    const fault = await onlyFault(simulator, "lost-node", ...since);
    assert.deepEqual([fault.title, fault.links.length], ['Switch "leaf2" is lost', 4]);
  });

  await test.step("the local port is down", async () => {
    await simulator.console(`Unlink ${id("host0-0")}[1]`);
    await onlyFault(simulator, "local-port-down", "--baseline", "good");
  });
});

Deno.test("with no subnet manager ever, the idle links and missing LIDs are its one finding", async () => {
  await using simulator = await Simulator.start(fatTree(4, 2), { sm: "none" });
  assert.match((await onlyFault(simulator, "no-master")).evidence.join(), /24 links cannot become active/);
});

Deno.test("a narrow link, a slow one, and a name that is taken", async () => {
  const fabric = twoLevels(), leaf = fabric.nodes.find(({ name }) => name === "leaf1")!;
  fabric.cable(fabric.add("Ca", "narrow mlx5_0", 1), 1, leaf, 10, "1xHDR");
  fabric.cable(fabric.add("Ca", "slow mlx5_0", 1), 1, leaf, 11, "4xSDR");
  fabric.cable(fabric.add("Ca", "host0-1 mlx5_0", 1), 1, leaf, 12);
  await using simulator = await Simulator.start(fabric.toString());
  const { faults } = await check(simulator);
  assert.deepEqual(faults.map((fault) => [fault.kind, ...ends(fault).sort()]), [
    ["duplicate-name", "leaf0[2] host0-1 mlx5_0[1]", "leaf1[12] host0-1 mlx5_0[1]"],
    ["slow-link", "leaf1[10] narrow mlx5_0[1]"],
    ["slow-link", "leaf1[11] slow mlx5_0[1]"],
  ]);
});

Deno.test("two adapters with one GUID are named by their switch ports", async () => {
  const fabric = twoLevels(), id = (name: string) => idIn(fabric, name);
  await using simulator = await Simulator.start(fabric.toString(), { sm: "once", ibsimArgs: ["-I"] });
  await simulator.console(
    `Guid ${id("host3-1")} 0x${hex(fabric.nodes.find(({ name }) => name.startsWith("host1-1"))!.guid)}`,
  );
  const fault = await onlyFault(simulator, "duplicate-guid", "--skip", "sm");
  assert.deepEqual(ends(fault).sort(), ["leaf1[2] host1-1 mlx5_0[1]", "leaf3[2] host3-1 mlx5_0[1]"]);
});

Deno.test("two subnets that are joined have two masters", async () => {
  const fabric = ring(2), id = (name: string) => idIn(fabric, name);
  await using simulator = await Simulator.start(fabric.toString(), { sm: "none" });
  await simulator.console(`Unlink ${id("ring0")}[2]`, `Unlink ${id("ring0")}[3]`);
  const managers = [];
  for (const host of ["host0", "host1"]) {
    const env = { SIM_HOST: id(host).slice(1, -1) };
    simulator.scratch.write(`${host}.conf`, "sweep_on_trap FALSE\nsweep_interval 0\n");
    managers.push(simulator.spawn(["env", "opensm", "-F", `${host}.conf`, "-f", `${host}.log`], env));
    await until(
      "a master",
      async () => /MASTER/.test((await simulator.run(["env", "sminfo"], { env })).stdout),
    );
  }
  await simulator.console(`ReLink ${id("ring0")}[2]`);
  const { faults: [fault] } = await check(simulator, "--only", "sm");
  assert.equal(fault.kind, "many-masters");
  assert.deepEqual(fault.links.map(({ from }) => from.name).sort(), ["host0 mlx5_0", "host1 mlx5_0"]);
});

Deno.test("dimension-order routing leaves a tree's uplinks unbalanced", async () => {
  await using simulator = await Simulator.start(fatTree(8, 4), { opensmArgs: ["-R", "dor"] });
  assert.match(
    (await onlyFault(simulator, "unbalanced-uplinks")).evidence[0],
    /4 equally good links.* 60 .* 0\./,
  );
});

Deno.test("the sample's faults, and the exit statuses", async () => {
  const sample = await ibtool(["check", "--fabric", "sample", "--json"]);
  assert.equal(sample.status, 1);
  assert.deepEqual(
    JSON.parse(sample.stdout).findings.map(({ kind }) => kind),
    ["slow-link", "flapping-link", "link-errors", "high-ber", "partition-mismatch", "mixed-firmware"],
  );
  const status = async (...args: string[]) => (await ibtool(["check", ...args])).status;
  assert.equal(await status("sample", "--only", "firmware,routes"), 0);
  for (
    const args of [["--only", "nothing"], ["--only", ""], ["--interval", "soon"], ["--only", "baseline"], [
      "other",
    ]]
  ) {
    assert.equal(await status("sample", ...args), 2, args.join(" "));
  }
  assert.equal(await status("--fabric", "/nonexistent"), 3);
  assert.equal(await status("sample", "--baseline", "/nonexistent"), 3);
  const { stdout } = await ibtool(["check", `${ROOT}/fixtures/clean.topo`]);
  assert.match(stdout, /^Could not run: sm, links, .*routes, .*firmware: the file holds too little/m);
  assert.match(
    (await ibtool(["check", `${ROOT}/fixtures/clean.topo`, "-v"])).stdout,
    /Could not run: routes, credit-loops, balance: forwarding tables are not captured/,
  );
});
