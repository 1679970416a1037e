/** `check`, `show`, `top`, `exporter` and `ibstat` on whole made-up servers, mounted as /sys. */
import { assert, assertSameText } from "../lab/assert.ts";
import { dashboardQueries } from "../lab/dashboard.ts";
import { samples } from "../lab/exporter.ts";
import { card, changed, eth, ib, MadeUpHost, roce, times, UNPLUGGED } from "../lab/hosts.ts";
import { mustRun, ROOT } from "../lab/process.ts";

const COUNTED = {
  np_cnp_sent: 12,
  rp_cnp_handled: 3400,
  np_ecn_marked_roce_packets: 56,
  rx_icrc_encapsulated: 7,
};
const SERVER = {
  cards: [
    ...times(
      2,
      (index) => card("A", [roce(index, { tos: 106, counters: index ? COUNTED : {} })], { gpu: {} }),
    ),
    card("B", [ib({ counters: { link_downed: 255 } }), eth(UNPLUGGED)]),
  ],
};

const check = async (host, ...flags) => {
  const { status, stdout, stderr } = await host.run("check", "--local", ...flags);
  return `${status} ${stdout}${stderr}`.replace(/^(\d )Not looked at.*\n/, "$1").trim();
};

Deno.test("a state file of release 0.1.0 gives new errors, and is then kept with the links", async () => {
  const design = {
    cards: [card("A", [ib({ counters: { symbol_error: 50 } })]), card("A", [ib()]), card("B", [roce(0)])],
  };
  using host = new MadeUpHost(design);
  using short = new MadeUpHost(changed(design, { cards: { 2: { isGone: true } } }));
  const state = host.scratch.write("state", Deno.readTextFileSync(`${ROOT}/fixtures/local-state-v1.json`));
  assert.match(await check(host, "--state", state, "--skip", "errors"), /^0 No faults/);
  assert.match(
    await check(host, "--state", state),
    /^1 WARNING mlx5_0 port 1 has new errors since .*: symbol_error \+47$/,
  );
  for (const _ of times(2, Number)) {
    assert.equal(
      await check(short, "--state", state),
      "1 CRITICAL mlx5_2 port 1 at 0000:33:00.0 is gone; it ran at 400 Gb/s",
    );
  }
  for (const flags of [["--accept"], []]) {
    assert.equal(await check(short, "--state", state, ...flags), "0 No faults: 2 ports active at 400 Gb/s.");
  }
  assert.match(await check(host, "--accept"), /^2 .*--accept needs --state/);
});

Deno.test("the thresholds file holds for new errors", async () => {
  using host = new MadeUpHost({ cards: [card("A", [ib()])] });
  const flags = ["--state", "state", "--threshold-file", host.scratch.write("limits", "PortRcvErrors=0\n")];
  await check(host, ...flags);
  host.write("class/infiniband/mlx5_0/ports/1/counters", { port_rcv_errors: 1 });
  assert.match(await check(host, ...flags), /^1 WARNING .* port_rcv_errors \+1$/);
});

Deno.test("show --local has a row for each port", async () => {
  using host = new MadeUpHost(SERVER);
  const { status, stdout } = await host.run("show", "--local", "--skip", "gpu");
  const [first, ...rest] = stdout.split("\n");
  assert.match(first, /: Server, Linux \S+, mlx5_core 24.10-1.1.4, 2 GPUs 10de:2330, IOMMU off, memlock /);
  assert.equal(status, 0);
  assertSameText(
    rest.join("\n"),
    `
PORT      ROLE   LINK        STATE          GB/S  NETDEV  FIRMWARE    PCI           PCIE         NUMA  NEAREST GPU             ACS
mlx5_0/1  rail   Ethernet    Active         400   eth0    28.43.1014  0000:13:00.0  32 GT/s x16  0     0000:14:00.0 switch     direct
mlx5_1/1  rail   Ethernet    Active         400   eth1    28.43.1014  0000:23:00.0  32 GT/s x16  0     0000:24:00.0 switch     direct
mlx5_2/1  other  InfiniBand  Active         400           28.43.1014  0000:33:00.0  32 GT/s x16  0     0000:14:00.0 numa-node
mlx5_3/1  spare  Ethernet    DOWN/Disabled        eth3    28.43.1014  0000:33:00.1  32 GT/s x16  0     0000:14:00.0 numa-node

ROCE      GID   ADDRESS   MTU          TOS  DSCP
mlx5_0/1  3 v2  10.0.0.1  9000 (4096)  106  26
mlx5_1/1  3 v2  10.1.0.1  9000 (4096)  106  26
mlx5_3/1  none            1500 (1024)

COUNTS    ECN  CNP TX  CNP RX  ERRORS
mlx5_1/1  56   12      3.40k   rx_icrc_encapsulated 7
mlx5_2/1                       link_downed 255

WARNING mlx5_2 port 1 has saturated error counters: link_downed 255
`,
  );
  assert.equal((await host.run("show", "--local", "gpu001")).status, 2);
});

Deno.test("the exporter and top give RoCE's congestion and ICRC counts, and saturation", async () => {
  using host = new MadeUpHost(SERVER);
  const { stdout: text } = await host.run("exporter", "--local", "--once");
  await mustRun(["promtool", "check", "metrics"], { stdin: text });
  const valueOf = (name, labels) => samples(text, name, labels).map(({ value }) => value).join();
  assert.equal(valueOf("hca_port_congestion_total", { device: "mlx5_1" }), "56,12,3400");
  assert.equal(valueOf("hca_port_driver_errors_total", { counter: "rx_icrc_encapsulated" }), "7");
  assert.equal(valueOf("hca_port_saturated", { device: "mlx5_2", counter: "LinkDownedCounter" }), "1");
  assert.equal(valueOf("hca_port_roce_info", { gid_index: "3", mtu: "9000", tos: "106" }), "1,1");
  assert.deepEqual(samples(text, "finding").map(({ labels }) => labels.kind), ["errors-saturated"]);

  let count = 0;
  const sender = setInterval(() => {
    const path = host.scratch.write("next", `${count += 100}\n`);
    Deno.renameSync(path, `${host.sys}/class/infiniband/mlx5_1/ports/1/counters/np_cnp_sent`);
  }, 20);
  const top = ["top", "--local", "--sort", "wait", "--count", "1", "--interval", "1"];
  const [frame, table] = await Promise.all([host.run(...top, "--json"), host.run(...top)]);
  clearInterval(sender);
  const { busiest, mostErrors } = JSON.parse(frame.stdout);
  assert.deepEqual(busiest.map(({ name, congestionPerSecond }) => [name, congestionPerSecond.cnpSent > 0]), [[
    "mlx5_1",
    true,
  ]]);
  assert.deepEqual(mostErrors.at(-1).errors, { rx_icrc_encapsulated: "7" });
  assert.match(table.stdout, /ECN\/s +CNP TX +CNP RX\nmlx5_1\/1 .* 0 +[1-9]\S* +0\n/);
});

Deno.test("the dashboard has rows for what exporter --local serves", async () => {
  using host = new MadeUpHost(SERVER);
  const { stdout } = await host.run("exporter", "--local", "--once");
  // These interfaces do not exist, so the kernel has no pauses for them.
  const series = [
    ...stdout.match(/^infiniband_hca\w+\{.*\}/gm),
    'infiniband_hca_port_pause_frames_total{direction="receive"}',
  ];
  const panels = dashboardQueries({ isLocal: true }).filter(({ title }) =>
    /needs --local|^Links and|^Switch or adapter/.test(title)
  );
  assert.equal(panels.length, 5);
  const test = {
    interval: "1m",
    input_series: series.map((text) => ({
      series: text.replace("{", '{job="j",instance="a",'),
      values: text.includes("_total") ? "0+60x10" : "1x10",
    })),
    promql_expr_test: panels.map(({ expr }) => ({
      expr: `count(${
        expr.replaceAll("$instance", "a").replaceAll("$node", `${Deno.hostname()} mlx5_1`)
      }) > bool 0`,
      eval_time: "9m",
      exp_samples: [{ labels: "{}", value: 1 }],
    })),
  };
  const rules = [`${ROOT}/packaging/ibtool-alerts.yml`];
  await mustRun([
    "promtool",
    "test",
    "rules",
    host.scratch.write("test.yml", JSON.stringify({ rule_files: rules, tests: [test] })),
  ]);
});

Deno.test("ibstat says that EFA's devices are of another kind", async () => {
  const files = {
    node_type: "7: unspecified",
    "ports/1/state": "4: ACTIVE",
    "ports/1/link_layer": "Unknown",
  };
  using host = new MadeUpHost({ cards: [] });
  host.write("class/infiniband/rdmap79s0", files);
  for (const args of [["ibstat"], ["ibstat", "rdmap79s0"], ["sminfo"]]) {
    assert.match((await host.run(...args)).stderr, /rdmap79s0 is an RDMA device of another kind/);
  }
});
