/** The shipped rules and dashboard, under a real Prometheus that scrapes the exporter on ibsim. */
import { assert } from "../lab/assert.ts";
import { dashboardQueries } from "../lab/dashboard.ts";
import { Exporter, samples } from "../lab/exporter.ts";
import { fatTree } from "../lab/fabrics.ts";
import { BINARY, ibtool, mustRun, ROOT, run, until } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

function freePort() {
  using probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return probe.addr.port;
}

Deno.test("each alert fires on its fault, and on nothing else", async () => {
  assert.match(await mustRun(["promtool", "test", "rules", `${ROOT}/fixtures/alerts_test.yml`]), /SUCCESS/);
});

Deno.test("alerts and the dashboard, under Prometheus", async ({ step }) => {
  const slowCable = /(\[4\]\t"s1-1"\[2\]|\[2\]\t"l1-1"\[4\])/g;
  await using simulator = await Simulator.start(
    fatTree(4, 3).replace(/\]\n/g, "]\tw=2\n").replace(
      new RegExp(slowCable.source + "\\tw=2", "g"),
      "$1\tw=1",
    ),
  );
  const place = { cwd: simulator.scratch.path, env: simulator.env },
    [port, webPort] = [freePort(), freePort()];
  const flags = ["--listen", String(port), "--state", "state", "-t", "50"];
  let exporter = await Exporter.start(flags, place);
  await using _exporter = { [Symbol.asyncDispose]: () => exporter[Symbol.asyncDispose]() };
  await using sample = await Exporter.start(["--fabric", "sample", "--physical"]);
  const jobs = { infiniband: `127.0.0.1:${port}`, sample: new URL(sample.url).host };
  const config = simulator.scratch.write(
    "prometheus.yml",
    JSON.stringify({
      global: { scrape_interval: "1500ms", evaluation_interval: "250ms" },
      rule_files: [`${ROOT}/packaging/ibtool-alerts.yml`],
      scrape_configs: Object.entries(jobs).map(([job_name, target]) => ({
        job_name,
        static_configs: [{ targets: [target] }],
      })),
    }),
  );
  simulator.spawn([
    "prometheus",
    `--config.file=${config}`,
    "--storage.tsdb.path=data",
    `--web.listen-address=127.0.0.1:${webPort}`,
  ], { LD_PRELOAD: "" });
  const api = (path) =>
    fetch(`http://127.0.0.1:${webPort}/api/v1/${path}`).then((reply) => reply.json()).catch(() => ({}));
  const query = (expr) => api(`query?query=${encodeURIComponent(expr)}`);
  const alerts = async () =>
    ((await api("alerts")).data?.alerts ?? []).filter(({ labels }) => labels.job === "infiniband");
  const brief = (all) =>
    all.map(({ labels }) => `${labels.alertname.replace("Infiniband", "")} ${labels.where ?? ""}`.trim())
      .sort().join("; ");
  const expectAlerts = async (...expected) => {
    let last;
    await until(
      `the alerts ${expected}`,
      async () => brief(last = await alerts()) === expected.sort().join("; "),
      40_000,
    )
      .catch((error) => assert.fail(`${error.message}; there are ${brief(last)}`));
    return last;
  };
  const slow = "LinkSlowed l1-1/4 - s1-1/2", down = "SwitchLinkDown c1-1/3 - s2-1/4";

  await step("a link that was slow before the exporter started alerts, once", () => expectAlerts(slow));

  await step(
    "a cable is one alert, which lasts through a restart of the exporter until the cable is back",
    async () => {
      await simulator.change('Unlink "s2-1"[4]');
      const sinceOf = (all) => all.find(({ labels }) => labels.alertname.endsWith("LinkDown"));
      const { activeAt, annotations } = sinceOf(await expectAlerts(slow, down));
      assert.match(annotations.description, /The link between .* is lost\. Plug in what is missing/);
      await exporter[Symbol.asyncDispose]();
      await expectAlerts(slow, down, "ExporterDown");
      exporter = await Exporter.start(flags, place);
      assert.equal(sinceOf(await expectAlerts(slow, down)).activeAt, activeAt);
      await simulator.change('ReLink "s2-1"[4]');
      await expectAlerts(slow);
    },
  );

  await step("a dead spine is one alert", async () => {
    await simulator.change('Unlink "s2-0"');
    await expectAlerts(slow, "SwitchUnreachable s2-0");
    await simulator.change('ReLink "s2-0"');
    await expectAlerts(slow);
  });

  await step("link integrity errors alert until they are cleared", async () => {
    await simulator.console('PerformanceSet "l1-0"[1] PortCounters.LocalLinkIntegrityErrors=12');
    await expectAlerts(slow, "LinkErrors h1-0-0 - l1-0/1");
    const { findings } = JSON.parse(
      (await simulator.run([...BINARY, "check", "--json", "--only", "errors"])).stdout,
    );
    const [command] = findings.find(({ kind }) => kind === "link-errors").commands;
    assert.equal((await simulator.run(["sh", "-c", command.replace("ibtool", BINARY[0])])).status, 0);
    await expectAlerts(slow);
  });

  await step("each query of the dashboard gives data", async () => {
    await simulator.console('PerformanceSet "l1-0"[1] PortCounters.SymbolErrorCounter=5');
    // ibsim tells no tick, so this port's waiting shows in ticks.
    await simulator.console('PerformanceSet "l1-0"[1] PortCounters.PortXmitWait=5');
    for (const { expr } of dashboardQueries()) {
      const filled = expr.replaceAll("$instance", ".*").replaceAll("$node", "l1-0");
      await until(`data for ${filled}`, async () => {
        const { status, error, data } = await query(filled);
        assert.equal(status, "success", `${filled}: ${error}`);
        return data.result.length > 0;
      }, 10_000);
    }
  });

  await step("a spine that only stops answering is one alert too", async () => {
    await simulator.change('Error "s2-0" 100');
    const faults = async () =>
      (await alerts()).filter(({ labels }) => !/Link(Slowed|Errors)/.test(labels.alertname));
    // ibsim counts each packet that it spoils as a receive error.
    await until("the alert", async () => brief(await faults()) === "SwitchUnreachable s2-0");
  });
});

Deno.test("--physical adds each port's rates and module, and each switch's sensors", async () => {
  const scrape = async (...flags) =>
    (await ibtool(["exporter", "--once", "--fabric", "sample", ...flags])).stdout;
  const text = await scrape("--physical");
  assert.match(
    text,
    /^infiniband_switch_port_bit_error_rate\{guid="0x0002c90300b00040",port="15",stage="raw"\} 0.00003$/m,
  );
  assert.match(
    text,
    /^infiniband_switch_port_receive_power_dbm\{guid="0x0002c90300b00040",port="15"\} -12\.\d+$/m,
  );
  assert.deepEqual(
    ["(?:switch|hca)_port_module_info", "switch_temperature_celsius"].map((name) =>
      samples(text, name).length
    ),
    [80, 6],
  );
  assert.doesNotMatch(await scrape(), /bit_error_rate/);
  const lint = await run([
    "sh",
    "-c",
    `${BINARY[0]} exporter --once --fabric sample --physical | promtool check metrics`,
  ]);
  assert.equal(lint.status, 0, lint.stderr);
});

Deno.test("--metrics and --skip-zeros cut a scrape, and keep the findings", async () => {
  const scrape = async (...flags) =>
    (await ibtool(["exporter", "--once", "--fabric", "sample", ...flags])).stdout;
  const [all, chosen, nonzero] = [
    await scrape(),
    await scrape("--metrics", "symbol_error"),
    await scrape("--skip-zeros"),
  ];
  const countsIn = (text) =>
    ["switch_port_symbol_error_total", "switch_port_state", "finding"].map((name) =>
      samples(text, name).length
    );
  const [ports, , findings] = countsIn(all);
  assert.deepEqual([countsIn(chosen), countsIn(nonzero)], [[ports, 0, findings], [1, ports, findings]]);
});
