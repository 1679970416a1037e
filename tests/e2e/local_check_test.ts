/** `check --local` and `exporter --local`, on made-up machines. */
import { assert } from "../lab/assert.ts";
import { samples } from "../lab/exporter.ts";
import { DOWN, ETHERNET, FakeMachine } from "../lab/fake_sysfs.ts";
import { BINARY, mustRun } from "../lab/process.ts";

const NDR = {
  rate: "400 Gb/sec (4X NDR)",
  "counters/symbol_error": "3",
  "counters/port_xmit_data": "10",
  "hw_counters/out_of_buffer": "1",
};
const PCIE = {
  board_id: "MT_0000000838",
  "device/current_link_speed": "32.0 GT/s PCIe",
  "device/max_link_speed": "32.0 GT/s PCIe",
  "device/current_link_width": "16",
  "device/max_link_width": "16",
};

/** Four like adapters. `changes` gives, by device, what differs in its port and in itself. */
function machineWith(changes = {}, more = [], firstGuid = 0x100n) {
  const devices = [0, 1, 2, 3].map((index) => {
    const [port, files] = changes[`mlx5_${index}`] ?? [];
    return {
      name: `mlx5_${index}`,
      guid: firstGuid + 0x10n * BigInt(index),
      files: { ...PCIE, ...files },
      ports: { 1: { ...NDR, ...port } },
    };
  });
  return FakeMachine.create([...devices, ...more], { umad: false });
}

async function check(machine, ...flags) {
  const { status, stdout } = await machine.run([...BINARY, "check", "--local", ...flags]);
  return [status, ...stdout.trim().split("\n")];
}

Deno.test("healthy hosts print the same line, whatever their GUIDs and virtual functions", async () => {
  using one = await machineWith();
  using other = await machineWith({}, [{
    name: "mlx5_9",
    files: { "device/physfn/vendor": "0x15b3" },
    ports: { 1: DOWN },
  }], 0x900n);
  for (const machine of [one, other]) {
    for (const flags of [[], ["--expect", "4x400"]]) {
      assert.deepEqual(await check(machine, ...flags), [0, "No faults: 4 ports active at 400 Gb/s."]);
    }
  }
  assert.deepEqual(await check(one, "--expect", "8x400"), [
    1,
    "CRITICAL 4 ports are active at 400 Gb/s, where --expect says 8",
  ]);
  assert.deepEqual(await check(one, "-C", "mlx5_7"), [
    3,
    "No verdict: /sys/class/infiniband has no port of mlx5_7.",
  ]);
});

Deno.test("each fault is one line: a port that is down, one that is slow, and a narrow PCIe link", async () => {
  using machine = await machineWith({
    mlx5_1: [DOWN],
    mlx5_2: [{ rate: "200 Gb/sec (2X NDR)" }],
    mlx5_3: [{}, { "device/current_link_width": "8" }],
  });
  const pcie = "WARNING mlx5_3 has a PCIe link of 32 GT/s x8, where it could have 32 GT/s x16";
  const down = "CRITICAL mlx5_1 port 1 is down (DOWN/Polling)";
  assert.deepEqual(await check(machine), [
    1,
    down,
    "WARNING mlx5_2 port 1 runs at 200 Gb/s, where its peers run at 400",
    pcie,
  ]);
  assert.deepEqual(await check(machine, "--expect", "4x400"), [
    1,
    down,
    "WARNING mlx5_2 port 1 runs at 200 Gb/s, where --expect says 400",
    pcie,
  ]);
  const { findings, sound } = JSON.parse((await check(machine, "--json")).slice(1).join(""));
  assert.deepEqual([sound, findings.map(({ kind, where }) => `${kind} ${where}`)], [false, [
    "port-down mlx5_1/1",
    "slow-port mlx5_2/1",
    "slow-pcie mlx5_3",
  ]]);
});

Deno.test("other cards, lesser slots and unused ports are no faults; RoCE counts too", async () => {
  const inOldSlot = [{}, {
    "device/current_link_speed": "16.0 GT/s PCIe",
    max_link_speed: "16.0 GT/s PCIe",
    max_link_width: "16",
  }];
  using machine = await machineWith(
    Object.fromEntries([0, 1, 2, 3].map((index) => [`mlx5_${index}`, inOldSlot])),
    [
      {
        name: "roce0",
        files: { board_id: "other" },
        ports: { 1: { ...NDR, ...ETHERNET, rate: "100 Gb/sec (4X EDR)" }, 2: { ...ETHERNET, ...DOWN } },
      },
    ],
  );
  for (const flags of [[], ["--expect", "4x400,1x100"]]) {
    assert.deepEqual(await check(machine, ...flags), [
      0,
      "Not looked at: roce0/2, which is down and not in use.",
      "No faults: 4 ports active at 400 Gb/s, 1 port active at 100 Gb/s.",
    ]);
  }
  assert.deepEqual(await check(machine, "--expect", "4x400,2x100"), [
    1,
    "CRITICAL roce0 port 2 is down (DOWN/Polling)",
  ]);
});

Deno.test("--state reports the errors that have risen since the last run, and spares a file that is not its own", async () => {
  using machine = await machineWith();
  const count = (file, value) =>
    machine.scratch.write(`/sys/class/infiniband/mlx5_2/ports/1/${file}`, `${value}\n`);
  const run = () => check(machine, "--state", "state");
  assert.equal((await run())[0], 0);
  count("counters/symbol_error", 20);
  count("hw_counters/out_of_buffer", 500);
  const [status, line, other] = await run();
  assert.deepEqual([status, other], [1, undefined]);
  assert.match(line, /^WARNING mlx5_2 port 1 has new errors since .* UTC: symbol_error \+17$/);
  assert.equal((await run())[0], 0);
  count("counters/symbol_error", 0);
  assert.equal((await run())[0], 0, "a reset is no rise");
  const notes = machine.scratch.write("notes", "{}");
  assert.match((await check(machine, "--state", notes)).join(), /^3,No verdict: .*is no state file/);
  assert.equal(Deno.readTextFileSync(notes), "{}");
});

Deno.test("exporter --local serves the host's own ports and findings, under a label", async () => {
  using machine = await machineWith({ mlx5_1: [DOWN] });
  const { stdout: text } = await machine.run([
    ...BINARY,
    "exporter",
    "--local",
    "--once",
    "--label",
    'subnet=a"b',
  ]);
  await mustRun(["promtool", "check", "metrics"], { stdin: text });
  const valueOf = (name, labels) =>
    samples(text, name, { subnet: 'a"b', ...labels }).map(({ value }) => value).join();
  assert.equal(valueOf("hca_port_state"), "4,1,4,4");
  assert.equal(valueOf("hca_port_transmit_data_bytes_total", { device: "mlx5_0" }), "40");
  assert.equal(valueOf("hca_port_driver_errors_total", { device: "mlx5_0", counter: "out_of_buffer" }), "1");
  assert.equal(valueOf("finding", { kind: "port-down", where: "mlx5_1/1" }), "1");
});

async function localScrape(machine, ...flags) {
  const { status, stdout, stderr } = await machine.run([
    ...BINARY,
    "exporter",
    "--local",
    "--once",
    ...flags,
  ]);
  assert.equal(status, 0, stderr);
  return stdout;
}

Deno.test("two unmet expectations are one series, which says both", async () => {
  using machine = await machineWith();
  const text = await localScrape(machine, "--expect", "6x400,2x200");
  const [finding, info] = ["finding", "finding_info"].map((name) => samples(text, name));
  assert.deepEqual([finding.length, info.length], [1, 1]);
  assert.match(info[0].labels.title, /400 Gb\/s.* says 6; .*200 Gb\/s.* says 2/);
});

Deno.test("a local port's rate is its data rate, as in a fabric's metrics", async () => {
  const QDR = { rate: "40 Gb/sec (4X QDR)" };
  using machine = await machineWith({
    mlx5_0: [QDR],
    mlx5_1: [{ ...QDR, ...ETHERNET }],
    mlx5_2: [{ rate: "10 Gb/sec (4X)" }],
    mlx5_3: [DOWN],
  });
  const text = await localScrape(machine);
  const gbps = (name) => samples(text, `hca_${name}_bytes_per_second`).map(({ value }) => 8 * value / 1e9);
  assert.deepEqual([gbps("rate"), gbps("raw_rate")], [[32, 40, 8, 0], [40, 10, 0]]);
});

Deno.test("exporter --local keeps new errors as a finding for an hour", async () => {
  using machine = await machineWith();
  const state = `${machine.scratch.path}/state`;
  const rising = async () =>
    samples(await localScrape(machine, "--state", state), "finding", { kind: "errors-rising" })
      .map(({ labels }) => labels.where).join();
  assert.equal(await rising(), "");
  machine.scratch.write("/sys/class/infiniband/mlx5_2/ports/1/counters/symbol_error", "19\n");
  assert.deepEqual([await rising(), await rising()], ["mlx5_2/1", "mlx5_2/1"]);
  const time = new Date(Date.now() - 3601_000).toISOString();
  Deno.writeTextFileSync(state, JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(state)), time }));
  assert.deepEqual([await rising(), await rising()], ["mlx5_2/1", ""]);
});
