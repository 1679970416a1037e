/** Faults of every kind, planted on and off the links of a question, and the answers of narrow and whole sweeps. */
import { tally } from "../../base/collections.ts";
import { diagnoseLive } from "../../fabric/check/live.ts";
import { questionOf } from "../../fabric/check/question.ts";
import { evidenceOf } from "../../fabric/check/evidence.ts";
import { setPKeys } from "../../fabric/files/sample/configure.ts";
import { equip } from "../../fabric/files/sample/equip.ts";
import { aboutPath, aboutTargets } from "../../fabric/inspect/questions.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { TargetResolver } from "../../fabric/naming/targets.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { allCrossings, dataPorts, sl2vlKey } from "../../fabric/sources/qos.ts";
import { PortCounters, PortCountersExtended } from "../../mad/attributes/counters.ts";
import { NodeInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import {
  FIRST_MULTICAST_LID,
  LinearForwardingTable,
  MulticastForwardingTable,
  NO_ROUTE,
  SlToVlTable,
} from "../../mad/attributes/tables.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { AdaptiveRoutingInfo, GeneralInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { FaultInjector } from "./faults.ts";
import { unplug } from "./health.ts";
import { shuffled, tree } from "./sites.ts";
import { WaitingFabric } from "./waiting.ts";
import { LINK_FAULTS } from "./worsening.ts";

/** The port and the counters that a request selects. */
const SELECT_BYTES = 4;

export const names = new NameMap();

/** Pods of four leaves, with hosts `gpu1`... of one rail or two. */
export function podFabric(rails = 1, pods = 3) {
  return tree({
    ...{ pods, rails, groups: 4 / rails, hosts: 6, spines: 3, uplinks: 3, coresPerSpine: 2, coreCables: 1 },
    hostName: (number) => `gpu${number}`,
    deviceName: (rail) => ` mlx5_${rail}`,
    switchName: (role, number) => `${role}${number}`,
  });
}

function setGroup({ attributes }, { node, number }, isMember) {
  const key = { modifier: (number >> 4 << 28) >>> 0 }, bit = 1 << number % 16;
  const block = attributes.get(node, MulticastForwardingTable, key) ?? new Uint8Array(64);
  const masks = new DataView(block.buffer, block.byteOffset);
  masks.setUint16(0, isMember ? masks.getUint16(0) | bit : masks.getUint16(0) & ~bit);
  attributes.set(node, MulticastForwardingTable, key, block);
}

/** One multicast group, whose tree grows from a core switch. */
function joinAllHosts(capture) {
  const { switches } = capture.topology;
  for (const node of switches) {
    SwitchInfo.encode({ multicastFdbTop: FIRST_MULTICAST_LID }, node.switchInfo);
    for (const port of node.externalPorts) setGroup(capture, port, false);
  }
  const reached = new Set([switches.find(({ description }) => description === "core1")]);
  for (const node of reached) {
    for (const port of node.externalPorts.filter(({ peer }) => peer && !reached.has(peer.node))) {
      for (const end of port.ends.filter(({ node }) => node.isSwitch)) setGroup(capture, end, true);
      if (port.peer.node.isSwitch) reached.add(port.peer.node);
    }
  }
}

export function withHardware(text) {
  const fabric = new WaitingFabric(text);
  for (const node of fabric.capture.topology.nodes) {
    NodeInfo.encode({ vendorId: 0x2c9, deviceId: node.isSwitch ? 0xd2f0 : 0x101b }, node.info);
    const uptime = 86_400 * (node.isSwitch ? 40 : 10);
    const told = GeneralInfo.encode({
      psid: "MT_0000000001",
      extendedFirmwareVersion: [20, 39, 1002],
      uptime,
    });
    fabric.capture.attributes.set(node, GeneralInfo, {}, told);
  }
  equip(fabric.capture);
  joinAllHosts(fabric.capture);
  return fabric;
}

const resolved = ({ topology }, words) => new TargetResolver(topology, names).ofWords(words);

/** Each gives the settings of a check. */
export const QUESTIONS = {
  job: (hosts) => ({ hosts: hosts.slice(0, 3).join() }),
  "larger job": (hosts) => ({ hosts: hosts.slice(0, 6).join() }),
  path: ([from, to]) => ({ question: aboutPath((evidence) => resolved(evidence, [from, to])) }),
  host: ([host]) => ({ question: aboutTargets((evidence) => resolved(evidence, [host])) }),
  adapter: ([host]) => ({ question: aboutTargets((evidence) => resolved(evidence, [`${host}/mlx5_0`])) }),
  leaf: () => ({ question: aboutTargets((evidence) => resolved(evidence, ["leaf3"])) }),
  spine: () => ({ question: aboutTargets((evidence) => resolved(evidence, ["spine2"])) }),
};

export function portsInQuestion(capture, settings) {
  return questionOf(settings).focus(evidenceOf({ ...capture }, { names, ...settings })).ports;
}

const isTrunk = ({ ends }) => ends.every(({ node }) => node.isSwitch);
const isHostLink = (link) => !isTrunk(link);
const hostEnd = ({ ends }) => ends.find(({ node }) => !node.isSwitch);
const switchEnd = ({ ends }) => ends.find(({ node }) => node.isSwitch);
const hostOf = ({ node }) => node.description.split(" ")[0];
const hostPorts = ({ topology }) => topology.endPorts.filter(({ node, peer }) => !node.isSwitch && peer);
const count = ({ attributes }, { node, number }, values) =>
  [PortCounters, PortCountersExtended].forEach((attribute) =>
    attribute.encode(values, attributes.get(node, attribute, { port: number }))
  );

function setSl2vl({ attributes }, exits, lanes) {
  for (const exit of exits) {
    for (const crossing of allCrossings(dataPorts(exit.node)).filter((one) => one.exit === exit)) {
      attributes.set(exit.node, SlToVlTable, sl2vlKey(crossing), SlToVlTable.encode({ lanes }));
    }
  }
}

/** Changes the entry of a LID that a switch sends over the link: one of the question's own, if there is any. */
function misroute({ capture, ports, random }, link, exitOf) {
  const { node, number } = switchEnd(link);
  const table = capture.attributes.table(node, LinearForwardingTable);
  const carried = hostPorts(capture).filter(({ lid }) => table[lid] === number);
  const target = carried.find((port) => ports.has(port)) ?? random.pick(carried);
  if (target) table[target.lid] = exitOf(node);
}

/** Others send all they can to a host beyond the link, which is its bottleneck or leads to it. */
function flood({ capture, fabric, random }, link, taken) {
  const forwarding = new Forwarding(capture), all = shuffled(hostPorts(capture), random);
  const pairs = all.flatMap((to) => all.map((from) => [from, to]));
  const [first, target] = pairs.find(([from, to]) => forwarding.path(from, to).exits.includes(link)) ?? [];
  if (!target) return;
  const ways = [first, ...all.filter((port) => port !== target).slice(0, 3)].map((from) =>
    forwarding.path(from, target).exits
  );
  for (const [port, flows] of tally(ways.flat())) {
    const sent = taken * flows / ways.length;
    fabric.spend(port, sent, 1 - sent);
  }
}

const onLink = (name) => ({ plant: ({ capture }, link) => LINK_FAULTS[name].plant(capture, link) });

/** `suits` says which links can have the fault. */
export const FAULTS = {
  "a slow link": onLink("slow"),
  "a link at 1X": onLink("at 1X"),
  "a low MTU": onLink("a low MTU"),
  "errors": { plant: ({ capture }, link) => count(capture, link, { symbolErrors: 999 }) },
  "errors all over a switch": {
    plant: ({ capture }, link) =>
      switchEnd(link).node.externalPorts.forEach((port) => count(capture, port, { symbolErrors: 999 })),
  },
  "discards": { plant: ({ capture }, link) => count(capture, link, { xmitDiscards: 900 }) },
  "flapping": {
    plant: ({ capture }, link) => link.ends.forEach((end) => count(capture, end, { linkDowned: 40 })),
  },
  "link-downs at one end": {
    plant: ({ capture }, link) => count(capture, switchEnd(link), { linkDowned: 40 }),
  },
  "restarts of one host": {
    suits: isHostLink,
    plant({ capture }, link) {
      for (const port of hostPorts(capture).filter((port) => hostOf(port) === hostOf(hostEnd(link)))) {
        count(capture, port.peer, { linkDowned: 40 });
        GeneralInfo.fields.uptime.set(capture.attributes.get(port.node, GeneralInfo), 3600);
      }
    },
  },
  "restarts of all other hosts too": {
    suits: isHostLink,
    plant({ capture }) {
      for (const port of hostPorts(capture)) {
        count(capture, port.peer, { linkDowned: 40 });
        GeneralInfo.fields.uptime.set(capture.attributes.get(port.node, GeneralInfo), 3600);
      }
    },
  },
  "a pulled cable with stale routes": { suits: isTrunk, plant: (_, link) => unplug(link) },
  "a link that is not active": {
    suits: isTrunk,
    plant: (_, link) => link.ends.forEach(({ info }) => PortInfo.encode({ state: 2 }, info)),
  },
  "a missing route": { plant: (scene, link) => misroute(scene, link, () => NO_ROUTE) },
  "a wrong route": {
    plant: (scene, link) => misroute(scene, link, (node) => scene.random.pick(dataPorts(node)).number),
  },
  "a break in a multicast tree": {
    plant({ capture }, link) {
      const { node } = switchEnd(link);
      for (const port of node.externalPorts.filter((port) => port.peer && isTrunk(port))) {
        setGroup(capture, port, false);
      }
    },
  },
  "a blocked partition": {
    suits: isHostLink,
    plant: ({ capture }, link) => setPKeys(capture.attributes, hostEnd(link), [0xffff, 0x8010]),
  },
  "another tenant": {
    suits: isHostLink,
    plant: ({ capture }, link) => link.ends.forEach((end) => setPKeys(capture.attributes, end, [0x8020])),
  },
  "a limited member": {
    suits: isHostLink,
    plant({ capture, random }, link) {
      const server = random.chance(0.5) ? random.pick(hostPorts(capture)).ends : [];
      for (const end of server) setPKeys(capture.attributes, end, [0xffff, 0x8030]);
      for (const end of link.ends) setPKeys(capture.attributes, end, [0xffff, 0x30]);
    },
  },
  "a discarded SL": {
    plant: ({ capture }, link) => setSl2vl(capture, dataPorts(link.node), new Array(16).fill(15)),
  },
  "an odd SL2VL table": {
    plant: ({ capture }, link) => setSl2vl(capture, dataPorts(link.node), new Array(16).fill(0)),
  },
  "other firmware": {
    plant: ({ capture }, { node }) =>
      GeneralInfo.encode({ extendedFirmwareVersion: [20, 1, 1] }, capture.attributes.get(node, GeneralInfo)),
  },
  "a slow receiver": { plant: (scene, link) => flood(scene, link, 0.3) },
  "many senders": { plant: (scene, link) => flood(scene, link, 1) },
};

/** Over an interval, all that the counters hold is counted during it. */
export async function sweep(capture, settings) {
  using mad = new MadClient(new FaultInjector(new FabricModel(capture), {}), { readOnly: true });
  if (settings.intervalSeconds) {
    const counters = capture.topology.nodes.flatMap((node) =>
      node.externalPorts.flatMap(({ number }) =>
        [PortCounters, PortCountersExtended].map((kind) =>
          capture.attributes.get(node, kind, { port: number })
        )
      )
    );
    const later = counters.map((bytes) => bytes.slice());
    for (const bytes of counters) bytes.fill(0, SELECT_BYTES);
    mad.pause = () => Promise.resolve(counters.forEach((bytes, index) => bytes.set(later[index])));
  }
  const diagnosis = await diagnoseLive(mad, { names, ...settings });
  return { diagnosis, sent: mad.statistics.sent };
}

export function routeAdaptively({ topology, attributes }) {
  for (const node of topology.switches) {
    AdaptiveRoutingInfo.encode({ enabled: 1 }, attributes.get(node, AdaptiveRoutingInfo));
  }
}

/** Each finding's severity and kind, at each place of the question that it names. */
export function answersOf({ evidence, findings }) {
  const { ports } = questionOf(evidence).focus(evidence);
  const nodes = new Set([...ports].map(({ node }) => node));
  const lines = findings.flatMap((finding) => {
    const places = [
      ...finding.links.flatMap(({ from, to }) => [from, to]).filter((end) => ports.has(end)).map((end) =>
        names.port(end)
      ),
      ...finding.nodes.filter((node) => nodes.has(node)).map((node) => names.node(node)),
    ];
    const causes = finding.trees?.map(({ cause, branches }) =>
      `${cause} at ${names.port(branches[0].port)}`
    ) ?? [];
    return (places.length ? places : [""]).map((place) =>
      `${finding.severity} ${finding.kind} ${place} ${causes}`
    );
  });
  return [...new Set(lines)].sort();
}
