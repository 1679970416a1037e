import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { assert } from "../lab/assert.ts";
import { Exporter, samples } from "../lab/exporter.ts";
import { fatTree } from "../lab/fabrics.ts";
import { healthyCapture } from "../lab/health.ts";
import { ODD_NAMES, oddFabric } from "../lab/odd_fabric.ts";
import { BINARY, BUILDS, ibtool, mustRun, run, Scratch, until } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

function guidOf(text, kind, name) {
  return samples(text, `${kind}_info`, { [kind]: name })[0].labels.guid;
}

/** The value of a port's metric, by the node's name. */
function valueAt(text, name, port, metric) {
  const kind = name[0] === "h" ? "hca" : "switch";
  return samples(text, `${kind}_port_${metric}`, { guid: guidOf(text, kind, name), port })[0]?.value;
}

function peerAt(text, name, port) {
  return samples(text, "switch_uplink_info", { switch: name, port })[0]?.labels.uplink;
}

Deno.test("the exporter follows a fabric on ibsim", async ({ step }) => {
  await using simulator = await Simulator.start(fatTree(4, 3));
  const place = { cwd: simulator.scratch.path, env: simulator.env };
  await using exporter = await Exporter.start([], place);
  const scans = async () => samples(await exporter.scrape(), "exporter_scans_total")[0].value;
  const settled = async (what, holds) => {
    let text;
    await until(what, async () => holds(text = await exporter.scrape()));
    return text;
  };

  await step("every port has its metrics, with zeros, under the labels of ibnetdiscover -p", async () => {
    const text = await exporter.scrape();
    assert.match(exporter.url, /^http:\/\/127\.0\.0\.1:/);
    await mustRun(["promtool", "check", "metrics"], { stdin: text });
    assert.deepEqual(
      samples(text, "switch_port_symbol_error_total").map((s) => s.value),
      Array(64).fill("0"),
    );
    assert.equal(samples(text, "hca_port_state").filter(({ value }) => value === "4").length, 12);
    assert.equal(samples(text, "switch_port_qp1_dropped_total").length, 0, "ibsim lacks this counter");
    const { stdout } = await simulator.run(["env", "ibnetdiscover", "-p"]);
    const theirs = [
      ...stdout.matchAll(/^\w+ +\d+ +(\d+) (\S+) .* - (\w+) +(\d+) +(\d+) (\S+) \( '(.*)' - '(.*)' \)/gm),
    ];
    const ours = samples(text, "(?:switch|hca)_uplink_info").map(({ labels: l }) =>
      [l.port, l.guid, l.uplink_type, l.uplink_lid, l.uplink_port, l.uplink_guid, l.switch ?? l.hca, l.uplink]
        .join()
    );
    assert.deepEqual(ours.sort(), theirs.map((match) => match.slice(1).join()).sort());
    assert.equal(valueAt(text, "l0-0", 1, "rate_bytes_per_second"), "1000000000");
    assert.equal(valueAt(text, "l0-0", 1, "raw_rate_bytes_per_second"), "1250000000");
  });

  await step("a new error shows in the next scrape, and all ones is marked", async () => {
    await exporter.scrape();
    for (
      const [field, metric, value] of [
        ["PortRcvErrors", "receive_errors_total", "7"],
        ["SymbolErrorCounter", "symbol_error_total", "65535"],
        // The switch's sums are now saturated, and say nothing more.
        ["SymbolErrorCounter", "symbol_error_total", "3"],
      ]
    ) {
      const port = value === "3" ? 2 : 1;
      await simulator.console(`PerformanceSet "l2-1"[${port}] PortCounters.${field}=${value}`);
      assert.equal(valueAt(await exporter.scrape(), "l2-1", port, metric), value);
    }
    const marks = samples(await exporter.scrape(), "switch_port_saturated");
    assert.deepEqual(marks.map(({ labels }) => [labels.port, labels.counter]), [["1", "SymbolErrorCounter"]]);
    assert.equal(await scans(), "1", "the topology is kept");
  });

  await step("bytes are exact", async () => {
    await simulator.console('PerformanceSet "c1-1"[4] PortCountersExtended.PortXmitData=5044493407069893');
    assert.equal(
      valueAt(await exporter.scrape(), "c1-1", 4, "transmit_data_bytes_total"),
      "20177973628279572",
    );
  });

  await step("scrapes that overlap share a sweep", async () => {
    const texts = await Promise.all(Array.from({ length: 20 }, () => exporter.scrape()));
    // Each sweep adds to the traffic counters, so only those that shared one are equal.
    assert.ok(new Set(texts).size < 15, `${new Set(texts).size} sweeps for 20 scrapes`);
  });

  await step("links that go down keep their metrics and their peers, from the next scrape", async () => {
    for (const [name, port, peer] of [["l2-1", 1, "h2-1-0"], ["s2-1", 4, "c1-1"]]) {
      await simulator.console(`Unlink "${name}"[${port}]`);
      const text = await exporter.scrape();
      assert.equal(valueAt(text, name, port, "state"), "1");
      assert.equal(valueAt(text, name, port, "rate_bytes_per_second"), "0");
      assert.equal(peerAt(text, name, port), peer);
    }
    const text = await settled(
      "new routes",
      (text) => valueAt(text, "l2-1", 1, "receive_errors_total") === "7",
    );
    assert.equal(valueAt(text, "h2-1-0", 1, "state"), "1");
    assert.equal(samples(text, "exporter_collect_errors", { collector: "hca" })[0].value, "0");
    assert.equal(valueAt(text, "h2-1-0", 1, "symbol_error_total"), "0");
  });

  await step("a link that comes back is seen", async () => {
    await simulator.console('ReLink "l2-1"[1]', 'ReLink "s2-1"[4]');
    await settled(
      "the links",
      (text) => valueAt(text, "h2-1-0", 1, "state") + valueAt(text, "s2-1", 4, "state") === "44",
    );
  });

  await step("a silent switch is a scan failure until it answers again", async () => {
    const timeouts = (text) =>
      samples(text, "exporter_collect_timeouts", { collector: "ibnetdiscover" })[0].value;
    await simulator.console('Error "l1-1" 100');
    const text = await exporter.scrape();
    assert.notEqual(timeouts(text), "0");
    assert.equal(valueAt(text, "l1-1", 1, "state"), "0");
    assert.equal(
      samples(text, "switch_collect_error", { guid: guidOf(text, "switch", "l1-1") })[0].value,
      "1",
    );
    await simulator.console('Error "l1-1" 0');
    assert.equal(timeouts(await exporter.scrape()), "0");
  });

  await step("other paths and methods start no sweep, and a taken port is named", async () => {
    const status = async (url, method) => {
      const response = await fetch(url, { method });
      await response.text();
      return response.status;
    };
    assert.equal(await status(exporter.url + "/x", "GET"), 404);
    assert.equal(await status(exporter.url, "POST"), 405);
    const second = await simulator.run([...BINARY, "exporter", "--listen", new URL(exporter.url).port]);
    assert.equal(second.status, 1);
    assert.match(second.stderr, /cannot listen at .*in use.*--listen/);
  });

  await step("--textfile writes the file, and sends no Set", async () => {
    const { status, stdout } = await simulator.run([...BINARY, "exporter", "--textfile", "ib.prom"], {
      wire: {},
    });
    assert.deepEqual([status, stdout, simulator.wireStatistics.sets], [0, "", 0]);
    assert.equal(samples(Deno.readTextFileSync(`${place.cwd}/ib.prom`), "switch_port_state").length, 64);
  });

  await step("a write of --textfile that fails is logged, and the next is tried", async () => {
    simulator.scratch.write("late.log", "");
    simulator.spawn([
      "sh",
      "-c",
      `exec ${BINARY[0]} exporter --textfile late/ib.prom --interval 0.1 2>late.log`,
    ]);
    await until(
      "the complaint",
      () => /cannot write late\/ib.prom/.test(Deno.readTextFileSync(`${place.cwd}/late.log`)),
    );
    Deno.mkdirSync(`${place.cwd}/late`);
    await until("the file", () => Deno.stat(`${place.cwd}/late/ib.prom`).then(Boolean, () => false));
  });

  await step("--interval rewrites it, and --forget drops what has gone", async () => {
    simulator.spawn([
      ...BINARY,
      "exporter",
      "--textfile",
      "loop.prom",
      "--interval",
      "0.1",
      "--forget",
      "0.2",
    ]);
    const hosts = () =>
      Deno.readTextFile(`${place.cwd}/loop.prom`).then((text) => samples(text, "hca_info").length, () => 0);
    await until("the file", async () => await hosts() === 12);
    await simulator.console('Unlink "l2-0"[1]');
    await until("the host to be forgotten", async () => await hosts() === 11);
  });
});

for (const [name, build] of BUILDS) {
  Deno.test(`odd names stay text, and a file's missing counters are not invented (${name})`, async () => {
    using scratch = new Scratch();
    const file = scratch.write("odd.topo", oddFabric().toString());
    await using exporter = await Exporter.start(["--fabric", file], {}, build);
    const text = await exporter.scrape();
    await mustRun(["promtool", "check", "metrics"], { stdin: text });
    const names = samples(text, "hca_info").map(({ labels }) => labels.hca);
    assert.deepEqual(names.slice(1, 5), [...ODD_NAMES.slice(0, 3), "bell  esc é"]);
    assert.doesNotMatch(text, /_port_\w+_total/);
    const { status, stderr } = await run([...build, "exporter", "--once", "--strict", "--fabric", file]);
    assert.deepEqual([status, stderr], [
      1,
      "exporter: the counters of 33 ports were not captured in the fabric file\n",
    ]);
  });
}

Deno.test("the exporter refuses flags that make no sense", async () => {
  for (
    const [args, message] of [
      ["--listen 70000", /port to listen on/],
      ["--listen a/b", /takes an address/],
      ["--once --listen 9315", /does not go with/],
      ["--interval 5", /needs --textfile/],
      ["--rescan soon", /--rescan takes a time/],
    ]
  ) {
    const { status, stderr } = await ibtool(["exporter", ...args.split(" ")]);
    assert.equal(status, 2, args);
    assert.match(stderr, message);
  }
});

Deno.test("many readers share one body, and those that stall cost no memory for long", async () => {
  using scratch = new Scratch();
  const file = scratch.write("big", await encodeSnapshot(healthyCapture(fatTree(16, 16))));
  await using exporter = await Exporter.start(["--fabric", file, "--skip-checks"]);
  const { hostname, port } = new URL(exporter.url), megabytes = await exporter.discardScrape() / 2 ** 20;
  const stall = async () => {
    const connection = await Deno.connect({ hostname, port: Number(port) });
    await connection.write(new TextEncoder().encode("GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"));
    await connection.read(new Uint8Array(1));
    return connection;
  };
  const before = exporter.residentMegabytes, stalled = await Promise.all(Array.from({ length: 30 }, stall));
  for (let sweep = 0; sweep < 15; sweep++) stalled.push(await stall());
  const growth = exporter.residentMegabytes - before;
  assert(megabytes > 10 && growth < 12 * megabytes, `45 readers of ${megabytes} MB took ${growth} MB`);
  assert.equal(Math.round(await exporter.discardScrape() / 2 ** 20), Math.round(megabytes));
  for (const connection of stalled) connection.close();
});
