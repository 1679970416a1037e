/**
 * The QoS tables: SL2VL, which a switch has for each pair of ports, and VL arbitration, which each port has. They
 * outnumber all else that a fabric holds, so most readings take a sample.
 */
import { distinct } from "../../base/collections.ts";
import { bytesToHex } from "../../base/text.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { SlToVlTable, VlArbitrationTable } from "../../mad/attributes/tables.ts";
import type { Attribute } from "../../mad/wire/layout.ts";
import type { PortBlock } from "../capture/recorder.ts";
import { byEntryPort, type Gathering, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import type { AttributeStore, Key } from "../capture/store.ts";
import { carriesData } from "../routing/channels.ts";
import { isAggregationNode } from "../topology/roles.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

/** The way through a node that one SL2VL table governs. What an adapter sends has its own port as the entry. */
export interface Crossing {
  readonly entry: FabricPort;
  readonly exit: FabricPort;
}

const ENTRIES_PER_ARBITRATION_BLOCK = 32;
/** The first block of each of a port's two arbitration tables. */
export const ArbitrationBlock = { Low: 1, High: 3 } as const;

const DATA_VLS_BY_CODE = [0, 1, 2, 4, 8, 15];
/** Unless the check is asked for by name, every pair of ports is read only if that takes a second or two. */
const MAX_CROSSINGS = 16_384;
/** Nor is it read on a fabric that loses more than this share of MADs, where each costs several timeouts. */
const MAX_LOST_SHARE = 0.25;
/** An adapter's arbitration takes two MADs, so a routine check reads it of one in so many. */
const ADAPTERS_PER_SAMPLE = 16;

/** How many data VLs a port runs; 0 if that is not known. */
export function dataVls({ info }: FabricPort): number {
  return DATA_VLS_BY_CODE[PortInfo.fields.operationalVls.get(info)] ?? 0;
}

/** A port that can run only one data VL needs no tables. */
export function hasQosTables({ info }: FabricPort): boolean {
  return PortInfo.fields.vlCap.get(info) > 1;
}

/** The ports of a node that carry the traffic of hosts. */
export function dataPorts(node: FabricNode): FabricPort[] {
  if (isAggregationNode(node)) return [];
  return node.externalPorts.filter((port) => carriesData(port) && !isAggregationNode(port.peer!.node));
}

/** The crossings of a path, given by the ports by which it leaves each node. */
export function crossingsOf(exits: readonly FabricPort[]): Crossing[] {
  return exits.map((exit, hop) => ({ entry: exits[hop - 1]?.peer ?? exit.node.ports[0] ?? exit, exit }));
}

export function sl2vlKey({ entry, exit }: Crossing): Key {
  const modifier = exit.node.isSwitch ? entry.number << 8 | exit.number : 0;
  return byEntryPort({ port: exit, modifier, data: undefined });
}

export function arbitrationKey(port: FabricPort, block: number): Key {
  const modifier = block << 16 | (port.node.isSwitch ? port.number : 0);
  return byEntryPort({ port, modifier, data: undefined });
}

function arbitrationCapacity({ info }: FabricPort, first: number): number {
  const { vlArbLowCap, vlArbHighCap } = PortInfo.fields;
  return (first === ArbitrationBlock.Low ? vlArbLowCap : vlArbHighCap).get(info);
}

/** The blocks of one of a port's arbitration tables, each with the number of its entries. */
export function arbitrationBlocks(port: FabricPort, first: number): { block: number; length: number }[] {
  const capacity = arbitrationCapacity(port, first);
  return [0, 1].map((offset) => ({
    block: first + offset,
    length: Math.min(capacity - offset * ENTRIES_PER_ARBITRATION_BLOCK, ENTRIES_PER_ARBITRATION_BLOCK),
  })).filter(({ length }) => length > 0);
}

/** The blocks of both tables. A port that runs one VL uses none. */
export function arbitrationBlocksInUse(port: FabricPort): number[] {
  const blocks: number[] = [];
  if (dataVls(port) <= 1) return blocks;
  for (const first of [ArbitrationBlock.Low, ArbitrationBlock.High]) {
    const capacity = arbitrationCapacity(port, first);
    if (capacity > 0) blocks.push(first);
    if (capacity > ENTRIES_PER_ARBITRATION_BLOCK) blocks.push(first + 1);
  }
  return blocks;
}

export function arbitrationKeys(port: FabricPort): Key[] {
  return arbitrationBlocksInUse(port).map((block) => arbitrationKey(port, block));
}

/** An SM gives the same tables to the ports of one role. Without QoS, each model keeps those that it starts with. */
export function qosRole(port: FabricPort): string {
  const { node, peer } = port;
  return `${node.type},${node.model},${node.isSwitch && peer?.node.isSwitch},${dataVls(port)}`;
}

/** Of some ports of one node: crossings that have each port once as the entry, and once as the exit. */
export function oneCrossingEach(ports: readonly FabricPort[]): Crossing[] {
  return ports.map((exit, index) => ({ entry: exit.node.isSwitch ? ports.at(index - 1)! : exit, exit }));
}

export function allCrossings(ports: readonly FabricPort[]): Crossing[] {
  if (!ports[0]?.node.isSwitch) return oneCrossingEach(ports);
  return ports.flatMap((exit) => ports.filter((entry) => entry !== exit).map((entry) => ({ entry, exit })));
}

function countCrossings(portsByNode: readonly (readonly FabricPort[])[]): number {
  return portsByNode.reduce((sum, { length }) => sum + length * length, 0);
}

/** The one that a routine check reads of a switch. A link to another switch carries the most hosts' traffic. */
function sampleOf(ports: readonly FabricPort[]): Crossing[] {
  const crossings = oneCrossingEach(ports).filter(({ exit }) => hasQosTables(exit));
  if (crossings.length === 0 || !ports[0].node.isSwitch) return crossings;
  return [crossings.find(({ exit }) => exit.peer!.node.isSwitch) ?? crossings[0]];
}

/** Whether the SL2VL tables of one role differ, among those of these crossings that were read. */
function haveUnlikeTables(store: AttributeStore, crossings: readonly Crossing[]): boolean {
  return [...Map.groupBy(crossings, ({ exit }) => qosRole(exit)).values()].some((peers) => {
    const tables = peers.flatMap((peer) => store.get(peer.exit.node, SlToVlTable, sl2vlKey(peer)) ?? []);
    return distinct(tables.map(bytesToHex)).length > 1;
  });
}

type Reader = Pick<Gathering, "recorder">;

/** Those of these tables that have not been asked for yet. */
function unasked(
  { recorder: { store } }: Reader,
  attribute: Attribute,
  port: FabricPort,
  keys: readonly Key[],
): PortBlock[] {
  return keys.filter((key) => !store.answer(port.node, attribute, key))
    .map(({ modifier }) => ({ port, attribute, modifier }));
}

function sl2vlBlocks(reader: Reader, crossings: readonly Crossing[]): PortBlock[] {
  return crossings.filter(({ exit }) => hasQosTables(exit))
    .flatMap((crossing) => unasked(reader, SlToVlTable, crossing.exit, [sl2vlKey(crossing)]));
}

function vlArbitrationBlocks(reader: Reader, ports: readonly FabricPort[]): PortBlock[] {
  return ports.flatMap((port) => unasked(reader, VlArbitrationTable, port, arbitrationKeys(port)));
}

export function askSl2vl(reader: Reader, crossings: readonly Crossing[]): Promise<void> {
  const byNode = Map.groupBy(crossings, ({ exit }) => exit.node);
  return reader.recorder.askEach(byNode.values(), (own) => sl2vlBlocks(reader, own));
}

export function askArbitration(reader: Reader, ports: readonly FabricPort[]): Promise<void> {
  const byNode = Map.groupBy(ports, ({ node }) => node);
  return reader.recorder.askEach(byNode.values(), (own) => vlArbitrationBlocks(reader, own));
}

/** Gives whether the samples of the switches are alike. If not, all must be read further. */
async function gatherSamples(gathering: Gathering): Promise<boolean> {
  const ofSwitches: Crossing[] = [];
  const adaptersByRole = new Map<string, number>();
  const isAdapterInSample = (port: FabricPort): boolean => {
    const role = qosRole(port);
    const earlier = adaptersByRole.get(role) ?? 0;
    adaptersByRole.set(role, earlier + 1);
    return earlier % ADAPTERS_PER_SAMPLE === 0;
  };
  await gathering.recorder.askEach(gathering.nodes, (node) => {
    const samples = sampleOf(dataPorts(node));
    const arbiters = samples.map(({ exit }) => exit).filter((port) =>
      node.isSwitch || isAdapterInSample(port)
    );
    if (node.isSwitch) ofSwitches.push(...samples);
    return [...sl2vlBlocks(gathering, samples), ...vlArbitrationBlocks(gathering, arbiters)];
  });
  return !haveUnlikeTables(gathering.recorder.store, ofSwitches);
}

async function gather(gathering: Gathering): Promise<void> {
  const { nodes, ports, depth, recorder } = gathering;
  if (depth === "routine" && !ports && await gatherSamples(gathering)) return;
  const isChosen = (port: FabricPort): boolean => ports?.has(port) ?? true;
  const portsByNode = nodes.map((node) => dataPorts(node).filter(isChosen)).filter(({ length }) =>
    length > 0
  );
  await recorder.askEach(portsByNode, (own) => {
    // A port that is chosen alone takes its entry from among the others.
    const crossings = oneCrossingEach(dataPorts(own[0].node)).filter(({ exit }) => isChosen(exit));
    return [...sl2vlBlocks(gathering, crossings), ...vlArbitrationBlocks(gathering, own)];
  });
  const { sent, recovered } = gathering.mad.statistics;
  const isCheap = countCrossings(portsByNode) <= MAX_CROSSINGS && recovered <= MAX_LOST_SHARE * sent;
  const isWhole = depth === "thorough" || (depth === "snapshot" && isCheap);
  const inDoubt = isWhole
    ? portsByNode
    : portsByNode.filter((own) => haveUnlikeTables(recorder.store, oneCrossingEach(own)));
  if (isWhole || countCrossings(inDoubt) <= MAX_CROSSINGS) {
    await recorder.askEach(inDoubt, (own) => sl2vlBlocks(gathering, allCrossings(own)));
  }
}

export const qos = source({
  name: "qos",
  title: "QoS tables",
  isOptional: true,
  isSteady: true,
  stored: [SlToVlTable, VlArbitrationTable].map((attribute) => ({
    attribute,
    keyOf: byEntryPort,
    scrub: NOTHING_TO_SCRUB,
  })),
  gather,
});
