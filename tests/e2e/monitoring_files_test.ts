/** The shipped alert rules, dashboard and units, against what they must agree with. */
import { CHECKS } from "../../fabric/check/list.ts";
import { HOST_CHECKS } from "../../rdma/check/diagnose.ts";
import { assert } from "../lab/assert.ts";
import { dashboardQueries } from "../lab/dashboard.ts";
import { ibtool, ROOT, run, Scratch } from "../lab/process.ts";

const RULES = `${ROOT}/packaging/ibtool-alerts.yml`;
const DECLARED = [...CHECKS.all, ...HOST_CHECKS.all]
  .flatMap(({ name: check, kinds }) => kinds.map(({ name: kind }) => ({ check, kind })));

/** Gives the rules these series, one sample a minute, and expects each query to give its one number. */
async function expectOfPrometheus(series, queries) {
  using scratch = new Scratch();
  const test = {
    interval: "1m",
    input_series: series.map(([series, values]) => ({ series, values })),
    promql_expr_test: queries.map(([expr, time, value]) => ({
      expr,
      eval_time: time,
      exp_samples: [{ labels: "{}", value }],
    })),
  };
  const file = scratch.write("test.yml", JSON.stringify({ rule_files: [RULES], tests: [test] }));
  const { status, stdout, stderr } = await run(["promtool", "test", "rules", file]);
  assert.equal(status, 0, stdout + stderr);
}

Deno.test("the rules and the dashboard name only checks and kinds that are declared", () => {
  const text = [Deno.readTextFileSync(RULES), ...dashboardQueries().map(({ expr }) => expr)].join("\n");
  const named = [...text.matchAll(/\b(check|kind)(?:=~|!~|!=|=)"([^"]*)"/g)]
    .flatMap(([, label, names]) => names.split("|").map((name) => [label, name]));
  assert(named.length > 40);
  assert.deepEqual(named.filter(([label, name]) => !DECLARED.some((one) => one[label] === name)), []);
});

Deno.test("each declared kind raises exactly one alert, whatever its subject", async () => {
  const faults = DECLARED.flatMap(({ check, kind }) =>
    ["switch", "host", "link", "fabric"].map((subject) =>
      `check="${check}",kind="${kind}",severity="warning",subject="${subject}",where="${check} ${kind} ${subject}"`
    )
  );
  const alerts = 'count by (where) (ALERTS{alertstate="firing"})';
  await expectOfPrometheus(faults.map((labels) => [`infiniband_finding_info{${labels}}`, "1x16"]), [
    [`count(${alerts} == 1)`, "16m", faults.length],
  ]);
});

Deno.test("with one scrape a minute, each graph of rates has data, at any zoom and between scrapes", async () => {
  const counters = [
    "transmit_data_bytes",
    "receive_data_bytes",
    "transmit_wait",
    "transmit_wait_seconds",
    "symbol_error",
    "receive_errors",
    "link_error_recovery",
    "local_link_integrity_errors",
  ];
  const port = 'job="j",instance="a",guid="g",port="1"';
  const withoutTick = port.replace('"1"', '"2"');
  const series = [
    [`infiniband_switch_port_rate_bytes_per_second{${port}}`, "100x10"],
    [`infiniband_switch_port_transmit_wait_total{${withoutTick}}`, "0+60x10"],
    [`infiniband_switch_uplink_info{${withoutTick},switch="leaf"}`, "1x10"],
    ...counters.map((name) => [`infiniband_switch_port_${name}_total{${port}}`, "0+60x10"]),
    // A port has two of these for a while, if its peer changed while Prometheus was down.
    ...[1, 2].map((
      lid,
    ) => [`infiniband_switch_uplink_info{${port},switch="leaf",uplink_lid="${lid}"}`, "1x10"]),
  ];
  const graphs = ["5m", "6h", "168h"].flatMap((range) => dashboardQueries({ range })).filter(({ isRate }) =>
    isRate
  );
  assert.equal(graphs.length, 3 * 10);
  await expectOfPrometheus(
    series,
    graphs.map((
      { expr },
    ) => [`count(${expr.replaceAll("$instance", "a").replaceAll("$node", "leaf")})`, "9m30s", 1]),
  );
});

/** As systemd 239, of RHEL 8, does: it knows %S and %i, and sets no variable for the state folder. */
function commandOf(unit, stateRoot, options) {
  const settingOf = (name) => new RegExp(`^${name}=(.*)$`, "m").exec(unit)[1];
  Deno.mkdirSync(`${stateRoot}/${settingOf("StateDirectory")}`);
  const line = settingOf("ExecStart").replaceAll("%S", stateRoot).replaceAll("%i", "mlx5_0")
    .replace("$OPTIONS", options);
  assert.doesNotMatch(line, /[$%]/);
  return line.split(" ").slice(1);
}

Deno.test("the units keep their state in their own folder, and take the flags of the manual", async () => {
  for (
    const [name, options, files] of [
      ["ibtool-exporter.service", "", ["exporter.state"]],
      ["ibtool-exporter.service", " --skip-checks", []],
      ["ibtool-exporter@.service", "", ["mlx5_0.state"]],
    ]
  ) {
    using scratch = new Scratch();
    const unit = Deno.readTextFileSync(`${ROOT}/packaging/${name}`);
    const command = commandOf(unit, scratch.path, `--once --fabric sample${options}`);
    const { status, stderr } = await ibtool(command);
    assert.equal(status, 0, stderr);
    assert.deepEqual(Array.from(Deno.readDirSync(`${scratch.path}/ibtool`), ({ name }) => name), files);
  }
});
