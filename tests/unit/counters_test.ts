import { CounterReading } from "../../fabric/counters/reading.ts";
import { countedPorts, CounterReader } from "../../fabric/counters/sweep.ts";
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { ActivityTracker, busiest, fabricSamples, mostErrors } from "../../fabric/monitor/activity.ts";
import { FabricMonitor } from "../../fabric/monitor/monitor.ts";
import { PortHistory } from "../../fabric/monitor/port_history.ts";
import { Exposition } from "../../fabric/render/prometheus/exposition.ts";
import { writeFabric } from "../../fabric/render/prometheus/metrics.ts";
import { hostName, isFactoryName, switchName } from "../../fabric/topology/description.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import {
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { PERFORMANCE, Status } from "../../mad/wire/classes.ts";
import { THIS_MACHINE } from "../../rdma/host/machine.ts";
import { localSamples } from "../../rdma/host/samples.ts";
import { assert } from "../lab/assert.ts";
import { samples } from "../lab/exporter.ts";
import { FaultInjector } from "../lab/faults.ts";
import { oddFabric } from "../lab/odd_fabric.ts";
import { Scratch } from "../lab/process.ts";

const OLD = { capabilityMask: 0 },
  WIDE = { capabilityMask: 0x1200 },
  MODERN = { ...WIDE, capabilityMask2: 2 };

/** A model whose every port answers with `answers`, which a test may change. */
async function modelWith(answers, faults = {}) {
  using scratch = new Scratch();
  const capture = await readCapture(scratch.write("f.topo", oddFabric().toString())),
    model = new FabricModel(capture);
  model.agents.set(PERFORMANCE.id, ({ attributeId }) => {
    const attribute = [PerformanceClassPortInfo, PortCounters, PortCountersExtended].find(({ id }) =>
      id === attributeId
    );
    return answers[attribute.name] ? attribute.encode(answers[attribute.name]) : Status.BadAttribute;
  });
  const open = () => new MadClient(new FaultInjector(model, faults), { readOnly: true });
  return { open, mad: open(), ports: countedPorts(capture.topology.nodes), topology: capture.topology };
}

function reading(capabilities, basic, extended) {
  return new CounterReading(
    PerformanceClassPortInfo.encode(capabilities),
    PortCounters.encode(basic),
    extended && PortCountersExtended.encode(extended),
  );
}

Deno.test("64-bit counters count on, all ones is saturated, and what a port lacks is absent", () => {
  const full = { symbolErrors: 0xffff, xmitData: 0xffffffff, localLinkIntegrityErrors: 15, xmitWait: 5 };
  const wide = {
    symbolErrors: 70000n,
    xmitData: 5044493407069892n,
    rcvData: 2n ** 64n - 1n,
    rcvPackets: 2n ** 63n - 2n,
  };
  const old = reading(OLD, full), middle = reading(WIDE, full, wide), modern = reading(MODERN, full, wide);
  assert.ok(["symbolErrors", "xmitData", "localLinkIntegrityErrors"].every((name) => old.isSaturated(name)));
  assert.deepEqual(
    [old.value("xmitWait"), old.count("qp1Dropped"), old.value("unicastRcvPackets")],
    Array(3).fill(undefined),
  );
  assert.deepEqual([middle.bytes("xmitData"), middle.value("symbolErrors")], [20177973628279568n, 65535n]);
  assert.deepEqual([modern.count("symbolErrors"), modern.isSaturated("symbolErrors")], [70000, false]);
  assert.deepEqual([modern.isSaturated("rcvData"), modern.isSaturated("rcvPackets")], [true, false]);
  assert.equal(modern.since(modern, "rcvData"), undefined);
  assert.equal(reading(OLD, { rcvErrors: 2 }).since(reading(OLD, { rcvErrors: 9 }), "rcvErrors"), 2n);
});

Deno.test("a sweep sends no needless MAD, and asks each node's capabilities once", async () => {
  for (
    const [ClassPortInfo, options, perPort] of [
      [OLD, {}, 1],
      [WIDE, {}, 2],
      [WIDE, { only: "errors" }, 1],
      [WIDE, { only: "traffic" }, 1],
      [MODERN, {}, 2],
      [MODERN, { only: "errors" }, 2],
      [MODERN, { only: "traffic" }, 1],
    ]
  ) {
    const { mad, ports, topology } = await modelWith({
      ClassPortInfo,
      PortCounters: {},
      PortCountersExtended: {},
    });
    const reader = new CounterReader(mad);
    await reader.sweep(ports, options);
    assert.deepEqual([...(await reader.sweep(ports, options)).readings.keys()], ports);
    assert.equal(mad.statistics.sent, topology.nodes.length + 2 * perPort * ports.length);
  }
});

Deno.test("a node that refuses what it announced still gives its mandatory counters", async () => {
  for (const ClassPortInfo of [MODERN, undefined]) {
    const { mad, ports } = await modelWith({ ClassPortInfo, PortCounters: { rcvErrors: 3 } });
    const { readings } = await new CounterReader(mad).sweep(ports);
    assert.equal(readings.get(ports[0]).value("rcvErrors"), 3n);
  }
});

Deno.test("under loss only the silent node's ports are missed", async () => {
  const faults = { loss: 0.03, duplicate: 0.1, reorder: 0.2, drop: ({ to }) => to.lid === 3 };
  const { mad, ports } = await modelWith(
    { ClassPortInfo: WIDE, PortCounters: {}, PortCountersExtended: {} },
    faults,
  );
  const { readings, gaps } = await new CounterReader(mad).sweep(ports);
  assert.deepEqual(gaps.map(({ node, kind }) => [node.lid, kind]), Array(8).fill([3, "timeout"]));
  assert.equal(readings.size, ports.length - 8);
});

Deno.test("when even the local node falls silent, ports stay with their state unknown", async () => {
  let isDead = false;
  const { open } = await modelWith({ ClassPortInfo: OLD, PortCounters: { rcvErrors: 3 } }, {
    drop: () => isDead,
  });
  const monitor = new FabricMonitor(open, { rescanSeconds: 300 });
  const history = new PortHistory(new NameMap(), 300);
  const scrape = async () => {
    const seen = await monitor.observe(), out = new Exposition(1000);
    writeFabric(out, history.update(seen), seen);
    const text = new TextDecoder().decode(out.bytes);
    return ["hca_port_state", "hca_port_receive_errors_total", "exporter_collect_errors"].map((name) =>
      samples(text, name)[0].value
    ).join();
  };
  assert.equal(await scrape(), "4,3,0");
  isDead = true;
  assert.equal(await scrape(), "0,3,1");
  isDead = false;
  assert.equal(await scrape(), "4,3,0");
});

Deno.test("a saturated counter has no rate, and errors add up across a reset", async () => {
  const answers = { ClassPortInfo: OLD, PortCounters: {} }, { mad, ports } = await modelWith(answers);
  const reader = new CounterReader(mad), tracker = new ActivityTracker();
  let activity;
  for (const [second, [rcvErrors, rcvData]] of [[5, 0], [8, 100], [2, 350]].entries()) {
    answers.PortCounters = { rcvErrors, rcvData, xmitData: 0xffffffff };
    const seen = await reader.sweep([ports[0]]);
    seen.readings.get(ports[0]).at = 1000 * second;
    [activity] = tracker.update(fabricSamples(seen, new NameMap()));
  }
  assert.deepEqual(activity.perSecond, { rcvBytes: 1000, xmitPackets: 0, rcvPackets: 0 });
  assert.deepEqual([activity.newErrors, activity.sample.saturated], [{ PortRcvErrors: 5n }, [
    "PortXmitData",
  ]]);
});

Deno.test("local ports come from sysfs, and one without counters hides no other", () => {
  using sysfs = new Scratch();
  const machine = { ...THIS_MACHINE, sys: sysfs.path };
  const write = (files) =>
    Object.entries(files).forEach(([path, text]) => sysfs.write(`class/infiniband/${path}`, `${text}\n`));
  write({
    "mlx5_1/node_guid": "0002:c903:00a1:b2c3",
    "mlx5_1/ports/1/rate": "100 Gb/sec (4X EDR)",
    "mlx5_1/ports/1/counters/port_xmit_data": "5044493407069892",
    "mlx5_1/ports/1/counters/link_downed": 255,
    "mlx5_11/ports/1/counters/port_xmit_data": "N/A (no PMA)",
    "rxe0/ports/1/hw_counters/rcvd_pkts": 1,
    "rxe0/ports/1/hw_counters/out_of_seq_request": 0,
    "rxe0/ports/1/hw_counters/ack_deferred": 7,
    "rxe0/ports/1/hw_counters/send_err": 2,
  });
  const tracker = new ActivityTracker(), { samples, problems } = localSamples({}, machine);
  assert.deepEqual(problems, ["mlx5_11 port 1 has no counters that can be read"]);
  const { guid, rateGbps, flows, saturated } = samples[0];
  assert.deepEqual([guid, rateGbps, flows, saturated], ["0x0002c90300a1b2c3", 100, {
    xmitBytes: 20177973628279568n,
  }, ["link_downed"]]);
  assert.deepEqual(samples[1].errors, { send_err: 2n });
  tracker.update(samples);
  write({ "rxe0/ports/1/hw_counters/rcvd_pkts": 9, "rxe0/ports/1/hw_counters/out_of_seq_request": 1 });
  const activities = tracker.update(localSamples({}, machine).samples),
    names = (list) => list.map((a) => a.sample.name);
  assert.deepEqual([names(busiest(activities, "traffic")), names(mostErrors(activities))], [["rxe0"], [
    "rxe0",
    "mlx5_1",
  ]]);
  assert.deepEqual(localSamples({ device: "mlx5_1" }, machine).problems, []);
});

Deno.test("host and switch names are found within descriptions", () => {
  const factory = [
    "MT4129 ConnectX7   Mellanox Technologies",
    "localhost HCA-1",
    " mlx5_0",
    "",
    "SwitchIB Mellanox Technologies",
  ];
  assert.deepEqual(factory.filter((name) => !isFactoryName(name)), []);
  assert.deepEqual([" gpu-07.example.org mlx5_0 ", "intel3 HCA-1", "10.0.0.7 HCA-1"].map(hostName), [
    "gpu-07",
    "intel3",
    "10.0.0.7",
  ]);
  assert.deepEqual(["MF0;leaf-1:MQM8700/U1", "MF0;core:CS7500/L01/U2", " plain "].map(switchName), [
    "leaf-1",
    "core/L01/U2",
    "plain",
  ]);
});
