/** The P_Key tables of hosts, and of the switch ports that enforce partitions. */
import { distinct } from "../../base/collections.ts";
import { NodeInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { PKeyTable } from "../../mad/attributes/tables.ts";
import type { Capture } from "../capture/capture.ts";
import { byEntryPort, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import type { Key } from "../capture/store.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../counters/membership.ts";
import { isAggregationNode } from "../topology/roles.ts";
import type { FabricPort } from "../topology/topology.ts";

export const DEFAULT_PARTITION = 0x7fff;
export const KEYS_PER_BLOCK = 32;
/** Devices have room for 128 keys or fewer. This keeps an impossible capacity from costing 2,048 MADs a port. */
const MAX_BLOCKS = 16;

export const partitions = source({
  name: "partitions",
  title: "partition tables",
  isSteady: true,
  stored: [{ attribute: PKeyTable, keyOf: byEntryPort, scrub: NOTHING_TO_SCRUB }],
  gather({ recorder, nodes, ports: chosen, depth, capture }): Promise<void> {
    const { localPort } = capture.topology;
    const isWanted = (port: FabricPort): boolean =>
      chosen
        ? chosen.has(port) && (!isExternal(port) || enforcesPartitions(port))
        : depth === "snapshot" || isJudged(port);
    return recorder.askEach(nodes, ({ ports }) => {
      // What the SA tells depends on the partitions of the port that asks.
      const asked = ports.filter((port) => port?.isRead && (isWanted(port) || port === localPort));
      return (asked as FabricPort[]).flatMap((port) =>
        pkeyBlocks(port).map(({ modifier }) => ({ port, attribute: PKeyTable, modifier }))
      );
    });
  },
});

/** Whether it is an active port of a host or a router. */
export function isActiveTerminal({ node, state }: FabricPort): boolean {
  return !node.isSwitch && !isAggregationNode(node) && state === PortState.Active;
}

function isJudged(port: FabricPort): boolean {
  return isActiveTerminal(port) ||
    (enforcesPartitions(port) && port.peer !== undefined && isActiveTerminal(port.peer));
}

function isExternal({ node, number }: FabricPort): boolean {
  return node.isSwitch && number > 0;
}

function capacity(port: FabricPort): number {
  return isExternal(port)
    ? SwitchInfo.fields.partitionEnforcementCap.get(port.node.switchInfo)
    : NodeInfo.fields.partitionCap.get(port.node.info);
}

/** Where each block of a port's table is kept. */
export function pkeyBlocks(port: FabricPort): Key[] {
  const length = Math.min(Math.ceil(capacity(port) / KEYS_PER_BLOCK), MAX_BLOCKS);
  const portBits = port.node.isSwitch ? port.number << 16 : 0;
  const keys: Key[] = [];
  for (let block = 0; block < length; block++) {
    keys.push(byEntryPort({ port, modifier: portBits | block, data: undefined }));
  }
  return keys;
}

/** Whether a switch port drops packets whose P_Key is not in its table. */
export function enforcesPartitions(port: FabricPort): boolean {
  const { enforceInbound, enforceOutbound } = PortInfo.fields;
  return isExternal(port) && enforceInbound.get(port.info) + enforceOutbound.get(port.info) > 0;
}

/** A port's keys, with their membership bits, less the empty entries. Undefined unless all were read. */
export function storedPKeys({ attributes }: Capture, port: FabricPort): number[] | undefined {
  const blocks = pkeyBlocks(port).map((key) => attributes.get(port.node, PKeyTable, key));
  if (blocks.length === 0 || blocks.includes(undefined)) return undefined;
  const keys: number[] = [];
  const entries = Math.min(capacity(port), blocks.length * KEYS_PER_BLOCK);
  for (let index = 0; index < entries; index++) {
    const block = blocks[Math.floor(index / KEYS_PER_BLOCK)]!;
    const at = 2 * (index % KEYS_PER_BLOCK);
    const key = block[at] << 8 | block[at + 1];
    if (key & PARTITION_BITS) keys.push(key);
  }
  return keys;
}

/** The key at index 0, which programs use unless they are told otherwise. Undefined if it is not known. */
export function firstPKey(capture: Capture, port: FabricPort): number | undefined {
  const [key] = pkeyBlocks(port);
  const block = key && capture.attributes.get(port.node, PKeyTable, key);
  return block && !capture.notes?.includes(NO_INDEXES) ? block[0] << 8 | block[1] : undefined;
}

/** The note of a capture whose tables were made from lists of members. */
export const NO_INDEXES = "the .pkey file does not give the index of each P_Key in its table";

export function isSamePartition(a: number, b: number): boolean {
  return (a & PARTITION_BITS) === (b & PARTITION_BITS);
}

/** Those of our keys with which we can talk to the other port. Two limited members of a partition cannot talk. */
export function sharedPKeys(ours: readonly number[], theirs: readonly number[]): number[] {
  return ours.filter((key) =>
    theirs.some((other) => isSamePartition(key, other) && (key | other) & FULL_MEMBER)
  );
}

/** Undefined unless both tables were read. */
export function sharePartition(capture: Capture, a: FabricPort, b: FabricPort): boolean | undefined {
  const ours = storedPKeys(capture, a);
  const theirs = storedPKeys(capture, b);
  return ours && theirs && sharedPKeys(ours, theirs).length > 0;
}

/** The SA says nothing of a port that the asking port cannot talk to, as if there were none. */
export function isVisibleToSa(capture: Capture, port: FabricPort): boolean {
  const { localPort } = capture.topology;
  return !localPort || port === localPort || sharePartition(capture, localPort, port) !== false;
}

/** The partitions of the port from which the fabric was seen. */
export function localPartitions(capture: Capture): number[] {
  const { localPort } = capture.topology;
  const keys = localPort && storedPKeys(capture, localPort);
  return distinct(keys?.map((key) => key & PARTITION_BITS) ?? [DEFAULT_PARTITION]);
}
