/** The events of `watch`, and the findings that the exporter keeps standing, on a model that changes. */
import { decodeSnapshot } from "../../fabric/files/snapshot/reader.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { eventJson } from "../../fabric/history/event.ts";
import { LinkHistory } from "../../fabric/history/link_history.ts";
import { FabricChecker } from "../../fabric/monitor/checker.ts";
import { EventTracker } from "../../fabric/monitor/events.ts";
import { FabricMemory } from "../../fabric/monitor/memory.ts";
import { FabricMonitor } from "../../fabric/monitor/monitor.ts";
import { WatchedPorts } from "../../fabric/monitor/watched.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { SmInfo, SmState } from "../../mad/attributes/node.ts";
import { Capability, PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { assert } from "../lab/assert.ts";
import { cableAt, cablesOf, ChangingFabric, going, setCounters } from "../lab/changing_fabric.ts";
import { healthyCapture, portOf, twoLevels } from "../lab/health.ts";
import { ibtool, Scratch } from "../lab/process.ts";

const names = new NameMap();
const fabric = twoLevels();
const [leaf1, leaf2] = ["leaf1", "leaf2"].map((name) => fabric.nodes.find((node) => node.name === name));
fabric.cable(fabric.add("Ca", "host1-0 mlx5_1", 1), 1, leaf2, 9);

const healthy = () => healthyCapture(fabric);
const without = (...choosers) => going(fabric, (capture) => choosers.flatMap((choose) => choose(capture)))[2];
const changed = (change, capture = healthy()) => (change(capture), capture);
const setLink = (name, port, values) => (capture) =>
  portOf(capture, name, port).ends.forEach(({ info }) => PortInfo.encode(values, info));
const counting = (name, port, values, capture) =>
  changed((it) => setCounters(it, portOf(it, name, port), values), capture);

function monitorOf(stages, options = {}) {
  const changing = new ChangingFabric(stages);
  const monitor = new FabricMonitor(() => new MadClient(changing.open(), { readOnly: true }), {
    rescanSeconds: 300,
    ...options,
  });
  return (stage) => (changing.stage = stage, monitor);
}

/** The events at each stage after the first, `spacing` milliseconds apart. */
async function eventsOf(stages, targets = [], spacing = 100_000) {
  const watched = new WatchedPorts(targets, names),
    tracker = new EventTracker(names, (port) => watched.has(port));
  const at = monitorOf(stages, {
    onlyErrors: true,
    choose: (ports, topology) => watched.choose(ports, topology),
  });
  const events = [];
  for (const stage of stages.keys()) {
    events.push(tracker.update({ ...await at(stage).observe(), time: spacing * stage, seconds: 0 }));
  }
  assert.deepEqual(events.shift(), []);
  return {
    kinds: events.map((all) => all.map(({ kind }) => kind).join()),
    texts: events.flat().map(({ text }) => text),
    events: events.flat(),
    tracker,
  };
}

Deno.test("a cable is one event, and so are a dead switch and a host with all its adapters", async () => {
  const host = [cableAt("leaf1", 1), cableAt("leaf2", 9)];
  const { kinds, texts } = await eventsOf([
    healthy(),
    without(cableAt("leaf1", 17)),
    healthy(),
    without(cablesOf("leaf3")),
    healthy(),
    without(...host),
    healthy(),
    healthy(),
  ]);
  assert.deepEqual(kinds, ["link-down", "link-up", "node-lost", "node-back", "node-lost", "node-back", ""]);
  assert.deepEqual([texts[2], texts[4]], [
    'switch "leaf3" is lost, with 12 links and 8 adapters',
    "host host1-0 is lost, with 2 adapters",
  ]);
});

Deno.test("a link that slows, or comes back slower, and the loss of the local link", async () => {
  const slow = () => changed(setLink("leaf1", 17, { widthActive: 1 }));
  const stages = [
    healthy(),
    slow(),
    healthy(),
    without(cableAt("leaf1", 17)),
    slow(),
    without(cablesOf("host0-0")),
    slow(),
  ];
  assert.deepEqual((await eventsOf(stages)).kinds, [
    "link-slowed",
    "link-faster",
    "link-down",
    "link-slowed",
    "local-port-down",
    "local-port-up",
  ]);
});

Deno.test("flaps between two polls are counted from the counters, once for both ends and not again if seen", async () => {
  const downed = (times, capture) =>
    counting("spine0", 3, { linkDowned: times }, counting("leaf1", 17, { linkDowned: 5 + times }, capture));
  const { kinds, texts, tracker } = await eventsOf([
    downed(0),
    downed(3),
    downed(4, without(cableAt("leaf1", 17))),
    downed(4),
  ]);
  assert.deepEqual(kinds, ["link-flapped", "link-down", "link-up"]);
  assert.match(texts[0], /went down 3 times between two polls/);
  assert.deepEqual(tracker.history.troubled.map(({ downs }) => downs), [4]);
});

Deno.test("what a link discards while it goes down and returns is in its summary, and is no further event", async () => {
  const discarding = (count, capture) => counting("leaf1", 17, { xmitDiscards: count }, capture);
  const { kinds, tracker } = await eventsOf([
    discarding(0),
    discarding(4, without(cableAt("leaf1", 17))),
    discarding(9),
    discarding(9),
  ]);
  assert.deepEqual(kinds, ["link-down", "link-up", ""]);
  assert.deepEqual(tracker.history.troubled.map(({ errors }) => errors), [{ xmitDiscards: 9n }]);
});

Deno.test("only errors that rise are events, and only on what is watched", async () => {
  const erring = (count) =>
    counting("leaf2", 3, { symbolErrors: count }, counting("leaf1", 2, { symbolErrors: count }));
  const { kinds, texts } = await eventsOf([
    erring(50),
    erring(50),
    erring(57),
    without(cableAt("leaf3", 17)),
    without(cablesOf("host1-1")),
  ], ["host1-[1-2]"]);
  assert.deepEqual(kinds, ["", "errors-rising", "", "link-down"]);
  assert.match(texts[0], /"host1-1 mlx5_0" port 1 has new errors: SymbolErrorCounter \+7/);
});

Deno.test("errors wait a minute for their next event, and none is lost when polling ends", async () => {
  const erring = (count) => counting("leaf1", 2, { symbolErrors: count });
  const { kinds, events, tracker } = await eventsOf([0, 1, 3, 7, 15, 31].map(erring), [], 20_000);
  assert.deepEqual(kinds, ["errors-rising", "", "", "errors-rising", ""]);
  assert.deepEqual(
    [...events, ...tracker.finish(105_000)].map((
      { after, time, counters },
    ) => [after, time, counters.symbolErrors]),
    [
      [0, 20_000, 1n],
      [20_000, 80_000, 14n],
      [80_000, 105_000, 16n],
    ],
  );
  assert.deepEqual(tracker.history.troubled.map(({ errors }) => errors), [{ symbolErrors: 31n }]);
});

Deno.test("an event has the time of its poll, and of the last poll that could have seen it", async () => {
  const blind = () => without(cablesOf("host0-0"));
  const { events } = await eventsOf(
    [healthy(), healthy(), blind(), blind(), without(cableAt("leaf1", 17))],
    [],
    10,
  );
  assert.deepEqual(events.map(({ kind, after, time }) => [kind, after, time]), [
    ["local-port-down", 10, 20],
    ["local-port-up", 10, 40],
    ["link-down", 10, 40],
  ]);
});

Deno.test("saved events give the same history with no fabric at hand", async () => {
  const slow = (capture) => changed(setLink("leaf3", 17, { widthActive: 1 }), capture);
  const { events, tracker } = await eventsOf([
    healthy(),
    without(cablesOf("leaf3")),
    slow(),
    slow(counting("leaf2", 3, { linkDowned: 2, symbolErrors: 5 })),
    slow(without(cableAt("leaf1", 17))),
  ]);
  const history = new LinkHistory();
  for (const line of events.map((event) => JSON.stringify(eventJson(event)))) {
    const { time, event, links, counters = {} } = JSON.parse(line);
    const gains = Object.fromEntries(Object.entries(counters).map(([name, gain]) => [name, BigInt(gain)]));
    history.add({ time: Date.parse(time), kind: event, links, counters: gains });
  }
  const rowsOf = ({ troubled }) => troubled.map(({ link, ...summary }) => ({ name: link.name, ...summary }));
  const rows = rowsOf(history);
  assert.deepEqual(rows, rowsOf(tracker.history));
  assert.deepEqual([rows.length, rows[0], rows[1]], [
    14,
    {
      name: "spine0/7 - leaf3/17",
      downs: 1,
      slowdowns: 1,
      changes: 0,
      traps: 0,
      errors: {},
      lostAt: undefined,
    },
    {
      name: "leaf2/3 - host2-2/mlx5_0",
      downs: 2,
      slowdowns: 0,
      changes: 0,
      traps: 0,
      errors: { symbolErrors: 5n },
      lostAt: undefined,
    },
  ]);
  assert.deepEqual(history.lost.map(({ link, lostAt }) => [link.name, lostAt]), [[
    "spine0/3 - leaf1/17",
    400_000,
  ]]);
});

Deno.test("a lost link whose ports get other links is no longer missed, but stays in the summary", () => {
  const history = new LinkHistory();
  const add = (kind, ...ends) => {
    const [from, to] = ends.map((name) => ({ name, port: 1 }));
    history.add({ time: 1, kind, links: [{ name: ends.join(" - "), from, to }] });
  };
  add("link-down", "a", "b");
  add("link-down", "only one end is known");
  add("link-up", "a", "c");
  add("link-up", "d", "b");
  assert.deepEqual([history.lost, history.troubled].map((all) => all.map(({ link }) => link.name)), [
    ["only one end is known"],
    ["a - b", "only one end is known"],
  ]);
});

Deno.test("watch says which counters are saturated, since they can show no event", async () => {
  using scratch = new Scratch();
  const watch = async (capture) => {
    const file = scratch.write("fabric", await encodeSnapshot(capture));
    return await ibtool(["watch", "--fabric", file, "--duration", "0.1", "--strict"]);
  };
  const { status, stderr } = await watch(counting("leaf1", 17, { linkDowned: 255 }));
  assert.equal(stderr.match(/"leaf1" port 17 has saturated LinkDownedCounter;/g).length, 1);
  assert.deepEqual([status, (await watch(healthy())).status], [1, 0]);
});

Deno.test("a master that goes, and a new one", async () => {
  const masterOn = (name) =>
    changed((capture) => {
      PortInfo.encode({
        capabilityMask: PortInfo.fields.capabilityMask.get(portOf(capture, "host0-0").info) & ~Capability.Sm,
      }, portOf(capture, "host0-0").info);
      if (!name) return;
      const { info, node, lid } = portOf(capture, name);
      PortInfo.encode({ capabilityMask: PortInfo.fields.capabilityMask.get(info) | Capability.Sm }, info);
      capture.attributes.set(node, SmInfo, { port: 1 }, SmInfo.encode({ state: SmState.Master }));
      for (const port of capture.topology.endPorts) PortInfo.encode({ smLid: lid }, port.info);
    });
  const { kinds, texts } = await eventsOf([healthy(), masterOn(), masterOn("host3-1")], ["host2-2"]);
  assert.deepEqual(kinds, ["no-master", "new-master"]);
  assert.match(texts[1], /now on "host3-1 mlx5_0"/);
});

/** The faults that stand at each stage. At the stages in `restarts`, only what was remembered survives. */
async function standingOf(stages, restarts = []) {
  const results = [];
  let state, checker, at;
  for (const stage of stages.keys()) {
    if (!checker || restarts.includes(stage)) {
      at = monitorOf(stages);
      const memory = new FabricMemory(Infinity, state && await decodeSnapshot(state, "state"));
      const remember = async (capture) => void (state = await encodeSnapshot(capture));
      checker = new FabricChecker(at(stage), {
        settings: { names, skip: ["structure"] },
        memory,
        remember,
        costlySeconds: 300,
        warn: assert.fail,
      });
    }
    await checker.update(await at(stage).observe());
    const faults = checker.findings.all.filter(({ severity }) => severity !== "advice");
    results.push(faults.map(({ kind, where }) => `${kind} ${where}`).sort().join("; "));
  }
  return results;
}

Deno.test("a lost or slowed link stands, across restarts, until it is mended", async () => {
  const out = () => without(cableAt("leaf1", 17)),
    slow = () => changed(setLink("leaf1", 17, { extendedSpeedActive: 2 }));
  const [lost, slowed] = ["lost-link leaf1/17 - spine0/3", "slowed-link leaf1/17 - spine0/3"];
  assert.deepEqual(await standingOf([healthy(), out(), out(), slow(), slow(), healthy()], [2, 4]), [
    "",
    lost,
    lost,
    slowed,
    slowed,
    "",
  ]);
  assert.deepEqual(await standingOf([slow()]), ["slow-link leaf1/17 - spine0/3"]);
});

Deno.test("a dead spine is one finding, a drained cable none, and blindness mends nothing", async () => {
  const drained = changed(({ topology }) => {
    const port = topology.node(leaf1.guid).ports[17];
    port.info = PortInfo.encode(
      { state: PortState.Down, physicalState: PhysicalState.Disabled },
      port.info.slice(),
    );
  }, without(cableAt("leaf1", 17)));
  assert.deepEqual(await standingOf([healthy(), without(cablesOf("spine1")), healthy(), drained]), [
    "",
    "lost-node spine1",
    "",
    "",
  ]);
  const errors = "link-errors host3-1/mlx5_0 - leaf3/2",
    erring = () => counting("leaf3", 2, { symbolErrors: 99 });
  assert.deepEqual(
    await standingOf([
      erring(),
      without(cablesOf("leaf3")),
      without(cablesOf("host0-0")),
      erring(),
      healthy(),
    ]),
    [
      errors,
      `${errors}; lost-node leaf3`,
      `${errors}; local-port-down host0-0/mlx5_0; lost-node leaf3`,
      errors,
      "",
    ],
  );
});

Deno.test("a finding keeps its labels when later faults are gathered with it", async () => {
  const idle = (...hosts) =>
    changed((capture) => hosts.forEach((host) => setLink(host, 1, { state: PortState.Initialize })(capture)));
  const all = ["host1-1", "host1-2", "host2-1", "host2-2", "host3-1"];
  const [, one, five, two] = await standingOf([
    healthy(),
    idle("host2-2"),
    idle(...all),
    idle("host2-2", "host3-1"),
  ]);
  assert.equal(one, "link-not-active host2-2/mlx5_0 - leaf2/3");
  assert.equal(five, `link-not-active host1-1/mlx5_0 - leaf1/2 and others; ${one}`);
  assert.equal(two, five);
});
