/** Reads what a discovered fabric holds beyond its topology, all parts at once, with Gets only. */
import { PortCounters } from "../../mad/attributes/counters.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { GeneralInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { PERFORMANCE } from "../../mad/wire/classes.ts";
import { AttributeStore, type Capture, codeOf, type Part, PARTS } from "../capture/capture.ts";
import { failureOf, Recorder } from "../capture/recorder.ts";
import { type ForwardingTable, multicastTableOf, streamTables, unicastTableOf } from "../routing/tables.ts";
import { gatherFirmware } from "../sources/firmware.ts";
import { gatherManagers } from "../sources/managers.ts";
import { enforcesPartitions, gatherPartitions } from "../sources/partitions.ts";
import { gatherAllCounters, gatherErrorCounters } from "../sources/port_counters.ts";
import { DISCOVERED, GATHERED } from "../sources/table.ts";
import { isAggregationNode } from "../topology/hosts.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

/** `parts` reads only these, and of them only what the checks look at. Without it, all that a snapshot holds. */
export async function gather(mad: MadClient, topology: Topology, parts?: readonly Part[]): Promise<Capture> {
  const takenAt = new Date().toISOString();
  const attributes = new AttributeStore();
  const recorder = new Recorder(mad, attributes);
  // What travels by LID cannot leave a port that is not active, and would only time out, node after node.
  const canSendByLid = topology.origin.isSwitch || localPort(topology)?.state === PortState.Active;
  const readers: Record<Part, () => Promise<void> | false> = {
    managers: () => gatherManagers(recorder, topology),
    routes: () => gatherTables(recorder, topology, unicastTableOf),
    multicast: () => gatherTables(recorder, topology, multicastTableOf),
    partitions: () => gatherPartitions(recorder, parts ? partitionedPorts(topology) : knownPorts(topology)),
    counters: () => canSendByLid && (parts ? gatherErrorCounters : gatherAllCounters)(recorder, topology),
    firmware: () => canSendByLid && gatherFirmware(recorder, topology, !parts),
  };
  recordGaps(attributes, topology);
  await Promise.all((parts ?? PARTS).map((part) => readers[part]()));
  return { topology, attributes, parts: parts ?? PARTS, takenAt };
}

export function localPort({ origin, originPort }: Topology): FabricPort | undefined {
  return origin.ports[origin.isSwitch ? 0 : originPort];
}

/** The ports of hosts and routers. */
export function terminalPorts({ nodes }: Topology): FabricPort[] {
  return nodes.flatMap((node) => node.isSwitch || isAggregationNode(node) ? [] : node.externalPorts);
}

function partitionedPorts(topology: Topology): FabricPort[] {
  return terminalPorts(topology).filter(({ state }) => state === PortState.Active)
    .flatMap((port) => port.peer && enforcesPartitions(port.peer) ? [port, port.peer] : port);
}

function knownPorts({ nodes }: Topology): FabricPort[] {
  return nodes.flatMap(({ ports }) => ports.filter((port): port is FabricPort => port?.isRead === true));
}

async function gatherTables(
  { mad, store }: Recorder,
  { switches }: Topology,
  tableOf: (node: FabricNode) => ForwardingTable,
): Promise<void> {
  for await (const [node, table] of streamTables(mad, switches, tableOf)) {
    const { attribute } = table;
    if (tableOf === unicastTableOf) store.setTable(node, attribute, table.bytes);
    else for (const { modifier, data } of table.blocks()) store.set(node, attribute, 0, modifier, data);
    for (const { error } of table.missing) {
      store.set(node, attribute, 0, error.modifier, failureOf(error) ?? "silent");
    }
  }
}

/** The nodes that were asked for an attribute and stayed silent, by its name. Firmware is optional, so not that. */
export function unanswered({ topology, attributes }: Capture): Map<string, FabricNode[]> {
  const wanted = GATHERED.filter((attribute) =>
    attribute.class !== GeneralInfo.class && !DISCOVERED.includes(attribute)
  );
  const names = new Map(
    wanted.map((one) => [codeOf(one), one.class === PERFORMANCE ? PortCounters.name : one.name]),
  );
  const silent = new Map<string, FabricNode[]>();
  for (const node of topology.nodes) {
    const lost = attributes.answersOf(node).filter(({ answer }) => answer === "silent");
    for (const name of new Set(lost.flatMap(({ attribute }) => names.get(codeOf(attribute)) ?? []))) {
      if (!silent.get(name)?.push(node)) silent.set(name, [node]);
    }
  }
  return silent;
}

/** So that the model fails where the fabric did. */
function recordGaps(store: AttributeStore, { gaps }: Topology): void {
  for (const { kind, attribute: name, node, port = 0, reason } of gaps) {
    const attribute = DISCOVERED.find((one) => one.name === name);
    const failure = kind === "timeout" ? "silent" : Number(/\(status (0x\w+)\)/.exec(reason)?.[1]);
    if (attribute && failure) store.set(node, attribute, 0, port, failure);
  }
}
