/** What ibsim cannot show, and the false alarms that real fabrics invite. */
import { isFault } from "../../diagnosis/severity.ts";
import { AttributeStore } from "../../fabric/capture/store.ts";
import { diagnoseLive } from "../../fabric/check/live.ts";
import { setPKeys } from "../../fabric/files/sample/configure.ts";
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { PortCounters, PortCountersExtended } from "../../mad/attributes/counters.ts";
import { PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { LinearForwardingTable } from "../../mad/attributes/tables.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { assert } from "../lab/assert.ts";
import { irregularFabric } from "../lab/fabrics.ts";
import { FaultInjector } from "../lab/faults.ts";
import { diagnosisOf, faultKinds, healthyCapture, nodeOf, portOf, twoLevels, unplug } from "../lab/health.ts";
import { Random } from "../lab/random.ts";

const setPort = (port, values) => PortInfo.encode(values, port.info);
const setLink = (port, values) => [port, port.peer].forEach((end) => setPort(end, values));
const setCounters = (capture, { node, number }, values) =>
  PortCounters.encode(values, capture.attributes.get(node, PortCounters, { port: number }));
const tableOf = (capture, name) => capture.attributes.table(nodeOf(capture, name), LinearForwardingTable);
const findingsOf = (capture) =>
  diagnosisOf(capture).findings.map(({ severity, kind }) => `${severity} ${kind}`);
const cabled = (capture, name) => nodeOf(capture, name).externalPorts.filter(({ peer }) => peer);

async function live(capture, faults) {
  using mad = new MadClient(new FaultInjector(new FabricModel(capture), faults), { readOnly: true });
  return await diagnoseLive(mad, { names: new NameMap() });
}

Deno.test("aggregation nodes, factory names and twin ports of a card are no faults", () => {
  const fabric = twoLevels(),
    switches = fabric.nodes.filter(({ kind }) => kind === "Switch"),
    leaf = switches.at(-1)!;
  for (const node of switches) {
    fabric.cable(
      fabric.add("Ca", "Mellanox Technologies Aggregation Node", 1, { deviceId: 0xcf09 }),
      1,
      node,
      24,
      "1xSDR",
    );
  }
  for (const port of [9, 10]) {
    fabric.cable(fabric.add("Ca", "MT4123 ConnectX6 Mellanox Technologies", 1), 1, leaf, port);
  }
  for (const port of [11, 12]) {
    fabric.cable(fabric.add("Ca", "card mlx5", 1, { systemGuid: 77n }), 1, leaf, port);
  }
  assert.deepEqual(findingsOf(healthyCapture(fabric)), ["advice factory-name"]);
  fabric.cable(leaf, 13, leaf, 14);
  assert.deepEqual(findingsOf(healthyCapture(fabric)), ["warning looped-cable", "advice factory-name"]);
});

Deno.test("ports with LID 65535 have no LID, and are no duplicates of each other", () => {
  const capture = healthyCapture();
  for (const port of cabled(capture, "leaf1").slice(0, 6)) setPort(port.peer, { lid: 65535 });
  assert.deepEqual(faultKinds(capture), ["no-lid"]);
});

Deno.test("LIDs that overlap by their LMC are duplicates", () => {
  const capture = healthyCapture();
  setPort(portOf(capture, "host1-2"), { lmc: 1 });
  assert.deepEqual(faultKinds(capture), ["duplicate-lid"]);
});

Deno.test("a switch that the subnet manager has not taken in is one finding", () => {
  const capture = healthyCapture();
  setPort(portOf(capture, "leaf2", 0), { lid: 0 });
  tableOf(capture, "leaf2").fill(255);
  for (const port of cabled(capture, "leaf2")) {
    setLink(port, { state: PortState.Initialize });
    if (!port.peer.node.isSwitch) setPort(port.peer, { lid: 65535 });
  }
  assert.deepEqual(diagnosisOf(capture).findings.map(({ title }) => title), [
    '12 links of switch "leaf2" are not active',
  ]);
});

Deno.test("a port that keeps training is a fault, a disabled one advice, and a polling one nothing", () => {
  const capture = healthyCapture();
  for (const [number, physicalState] of [[10, PhysicalState.Training], [11, PhysicalState.Disabled]]) {
    portOf(capture, "leaf1", number).info = PortInfo.encode({ state: PortState.Down, physicalState });
  }
  setCounters(capture, portOf(capture, "leaf1", 12), { symbolErrors: 999, linkDowned: 99 });
  assert.deepEqual(findingsOf(capture), ["warning link-not-training", "advice port-disabled"]);
});

Deno.test("a link that trained low is a fault, with its errors as evidence; a class of such links is advice", () => {
  const capture = healthyCapture(), port = portOf(capture, "leaf1", 1);
  setLink(port, { extendedSpeedActive: 2 });
  setCounters(capture, port, { symbolErrors: 999, linkDowned: 99 });
  const { findings } = diagnosisOf(capture);
  assert.deepEqual(findings.map(({ kind }) => kind), ["slow-link"]);
  assert.match(findings[0].evidence.join(), /SymbolErrorCounter 999.*LinkDownedCounter 99/);

  const cheap = healthyCapture();
  for (const host of cheap.topology.nodes.filter(({ isSwitch }) => !isSwitch)) {
    setLink(host.ports[1], { extendedSpeedActive: 2 });
  }
  assert.deepEqual(findingsOf(cheap), ["advice links-could-be-faster"]);
});

Deno.test("a topology file is judged by what the same models do elsewhere in it", () => {
  const fabric = twoLevels(), leaf = fabric.nodes.find(({ name }) => name === "leaf1")!;
  ["2xHDR", "4xEDR", "4xSDR", "1xHDR"].forEach((link, at) =>
    fabric.cable(fabric.add("Ca", link, 1), 1, leaf, 9 + at, link)
  );
  const capture = {
    topology: parseTopology(fabric.toString(), "test"),
    attributes: new AttributeStore(),
    isFromText: true,
  };
  const { findings, checked } = diagnosisOf(capture);
  assert.deepEqual(findings.map(({ links }) => links[0].to.node.description), [
    "2xHDR",
    "4xEDR",
    "4xSDR",
    "1xHDR",
  ]);
  assert.deepEqual(checked, ["silent", "guids", "structure", "lids", "names", "speed"]);
});

Deno.test("a switch whose links all flap is one finding, and drops all over the fabric another", () => {
  const capture = healthyCapture();
  for (const port of cabled(capture, "spine1")) {
    setCounters(capture, port.peer, { linkDowned: 30, symbolErrors: 70 });
  }
  for (const port of cabled(capture, "leaf1").slice(0, 8)) {
    setCounters(capture, port, { xmitDiscards: 900, rcvSwitchRelayErrors: 900 });
  }
  assert.deepEqual(findingsOf(capture), [
    "warning flapping-link",
    "warning dropped-packets",
    "advice dropped-packets",
  ]);
});

Deno.test("waiting is congestion only in proportion to traffic", () => {
  const capture = healthyCapture(), port = portOf(capture, "leaf1", 17);
  setCounters(capture, port, { xmitWait: 5_000_000 });
  assert.deepEqual(findingsOf(capture), ["advice congestion"]);
  PortCountersExtended.encode(
    { xmitData: 10n ** 12n },
    capture.attributes.get(port.node, PortCountersExtended, { port: 17 }),
  );
  assert.deepEqual(findingsOf(capture), []);
});

Deno.test("partitions: a switch port that lacks one, and one with only limited members", () => {
  const capture = healthyCapture(), host = portOf(capture, "host1-1");
  setPKeys(capture.attributes, host, [0x7fff, 0x0010]);
  assert.deepEqual(findingsOf(capture), ["warning partition-mismatch", "advice no-full-member"]);
  setPort(host.peer, { enforceInbound: 0, enforceOutbound: 0 });
  assert.deepEqual(faultKinds(capture), []);
});

Deno.test("a wiped table, and a host that no table knows, are one finding each", () => {
  const wiped = healthyCapture();
  tableOf(wiped, "spine0").fill(255);
  assert.deepEqual(faultKinds(wiped), ["missing-route"]);
  const forgotten = healthyCapture();
  for (const { description } of forgotten.topology.switches) {
    tableOf(forgotten, description)[portOf(forgotten, "host2-2").lid] = 255;
  }
  assert.deepEqual(faultKinds(forgotten), ["missing-route"]);
});

Deno.test("a block that was not read is no missing route", () => {
  const capture = healthyCapture();
  tableOf(capture, "spine0").fill(255);
  capture.attributes.set(nodeOf(capture, "spine0"), LinearForwardingTable, {}, "silent");
  const { findings, unchecked } = diagnosisOf(capture, { only: ["routes"] });
  assert.deepEqual([findings, unchecked.map(({ isPartial }) => isPartial)], [[], [true]]);
});

Deno.test("since a baseline: a slowed link, a replaced host, and a lost cable with stale routes", () => {
  const baseline = healthyCapture(), capture = healthyCapture();
  setLink(portOf(capture, "leaf1", 1), { widthActive: 1 });
  unplug(portOf(capture, "leaf2", 17));
  assert.deepEqual(faultKinds(capture, { baseline }), ["lost-link", "slowed-link"]);
  const fabric = twoLevels();
  fabric.nodes.at(-1)!.guid += 0x1000000n;
  assert.deepEqual(faultKinds(healthyCapture(fabric), { baseline }), ["replaced-node"]);
});

Deno.test("route verdicts agree with following every route one by one", () => {
  for (let seed = 1; seed <= 60; seed++) {
    const capture = healthyCapture(irregularFabric(seed, 6, 14)),
      random = new Random(seed),
      { topology } = capture;
    const hosts = topology.endPorts.filter(({ node }) => !node.isSwitch);
    const table = (node) => capture.attributes.table(node, LinearForwardingTable)!;
    for (let spoilt = random.below(3); spoilt > 0; spoilt--) {
      const node = random.pick(topology.switches);
      table(node)[random.pick(hosts).lid] = random.pick(node.externalPorts.filter(({ peer }) => peer)).number;
    }
    const waits = new Map();
    let isBroken = false;
    for (const [source, target] of hosts.flatMap((source) => hosts.map((target) => [source, target]))) {
      const path = [];
      let at = source.peer!;
      while (at.node.isSwitch && path.length < 20) {
        at = path[path.push(at.node.ports[table(at.node)[target.lid]]) - 1].peer;
      }
      if (at !== target) isBroken = true;
      else {path.slice(1).forEach((port, step) =>
          waits.set(path[step], [...waits.get(path[step]) ?? [], port])
        );}
    }
    // Links that wait for none that is left cannot be on a cycle.
    for (let size = -1; size !== waits.size;) {
      size = waits.size;
      for (const [port, onward] of waits) if (!onward.some((next) => waits.has(next))) waits.delete(port);
    }
    const { findings } = diagnosisOf(capture, { only: ["routes", "credit-loops"] });
    const foundBroken = findings.some(({ check, severity }) => check === "routes" && severity === "critical");
    const foundLoop = findings.some(({ kind }) => kind === "credit-loop");
    assert.deepEqual([foundBroken, foundLoop], [isBroken, waits.size > 0], `seed ${seed}`);
  }
});

Deno.test("loss, duplicates and late replies raise no alarm", async () => {
  const { findings, unchecked } = await live(healthyCapture(), {
    loss: 0.03,
    duplicate: 0.05,
    late: 0.01,
    reorder: 0.2,
  });
  assert.deepEqual([findings, unchecked.filter(({ isPartial }) => isPartial)], [[], []]);
});

Deno.test("whenever a switch dies during the sweep, it is one finding at most, and never goes unmentioned", async () => {
  for (let after = 0; after < 90; after += 4) {
    const capture = healthyCapture(), dying = nodeOf(capture, "leaf2");
    const behind = new Set([dying.lid, ...cabled(capture, "leaf2").slice(0, 8).map(({ peer }) => peer.lid)]);
    let seen = 0;
    const drop = ({ mad, to }) => {
      let at = capture.topology.origin, passes = behind.has(to.lid);
      for (let hop = 1; mad[1] === 0x81 && hop <= mad[7]; hop++) {
        passes ||= (at = at.ports[mad[128 + hop]]?.peer?.node ?? at) === dying;
      }
      return passes && ++seen > after;
    };
    const { findings, unchecked } = await live(capture, { drop });
    assert.ok(findings.filter(isFault).length <= 1, `after ${after}: ${findings.map(({ title }) => title)}`);
    assert.ok(findings.length || unchecked.some(({ isPartial }) => isPartial), `after ${after}`);
  }
});

Deno.test("a silent spine and a silent host are two findings", async () => {
  const capture = healthyCapture(), silent = [nodeOf(capture, "spine1"), nodeOf(capture, "host2-5")];
  for (const port of silent.flatMap(({ externalPorts }) => externalPorts)) {
    if (port.peer) port.peer.peer = undefined;
  }
  const { findings } = await live(capture, {});
  assert.deepEqual(findings.map(({ kind, links }) => [kind, links.length]), [["silent-node", 8], [
    "silent-node",
    1,
  ]]);
});
