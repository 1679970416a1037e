/** The P_Key tables of hosts, and of the switch ports that enforce partitions. */
import { NodeInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { PKeyTable } from "../../mad/attributes/tables.ts";
import type { Capture } from "../capture/capture.ts";
import { byEntryPort, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import type { Key } from "../capture/store.ts";
import { PARTITION_BITS } from "../counters/membership.ts";
import { isAggregationNode } from "../topology/roles.ts";
import type { FabricPort } from "../topology/topology.ts";

export const KEYS_PER_BLOCK = 32;
/** Devices have room for 128 keys or fewer. This keeps an impossible capacity from costing 2,048 MADs a port. */
const MAX_BLOCKS = 16;

export const partitions = source({
  name: "partitions",
  title: "partition tables",
  isSteady: true,
  stored: [{ attribute: PKeyTable, keyOf: byEntryPort, scrub: NOTHING_TO_SCRUB }],
  async gather({ recorder, nodes, depth }): Promise<void> {
    const known = nodes.flatMap(({ ports }) => ports.filter((port) => port?.isRead) as FabricPort[]);
    const ports = depth === "snapshot" ? known : known.filter(isJudged);
    await Promise.all(
      ports.flatMap((port) =>
        pkeyBlocks(port).map(({ modifier }) =>
          recorder.ask(port, { attribute: PKeyTable, route: port.route!, modifier })
        )
      ),
    );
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
  return Array.from(
    { length },
    (_, block) => byEntryPort({ port, modifier: portBits | block, data: undefined }),
  );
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
  for (let index = 0; index < Math.min(capacity(port), blocks.length * KEYS_PER_BLOCK); index++) {
    const block = blocks[Math.floor(index / KEYS_PER_BLOCK)]!;
    const at = 2 * (index % KEYS_PER_BLOCK);
    const key = block[at] << 8 | block[at + 1];
    if (key & PARTITION_BITS) keys.push(key);
  }
  return keys;
}
