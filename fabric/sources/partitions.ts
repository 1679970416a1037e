/** P_Key tables into a store, and out of it. */
import { NodeInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { PKeyTable } from "../../mad/attributes/tables.ts";
import type { AttributeStore } from "../capture/capture.ts";
import type { Recorder } from "../capture/recorder.ts";
import { routeToPort } from "../discovery/locate.ts";
import type { FabricPort } from "../topology/topology.ts";

const KEYS_PER_BLOCK = 32;
/** Devices have room for 128 keys or fewer. This keeps an impossible capacity from costing 2,048 MADs a port. */
const MAX_BLOCKS = 16;

function isExternal({ node, number }: FabricPort): boolean {
  return node.isSwitch && number > 0;
}

function capacity(port: FabricPort): number {
  return isExternal(port)
    ? SwitchInfo.fields.partitionEnforcementCap.get(port.node.switchInfo)
    : NodeInfo.fields.partitionCap.get(port.node.info);
}

/** Where each block of a port's table is asked for, and kept. */
export function pkeyBlocks(port: FabricPort): { port: number; modifier: number }[] {
  const length = Math.min(Math.ceil(capacity(port) / KEYS_PER_BLOCK), MAX_BLOCKS);
  const { node, number } = port;
  return Array.from(
    { length },
    (_, block) =>
      node.isSwitch ? { port: 0, modifier: number << 16 | block } : { port: number, modifier: block },
  );
}

/** Whether a switch port drops packets whose P_Key is not in its table. */
export function enforcesPartitions(port: FabricPort): boolean {
  const { enforceInbound, enforceOutbound } = PortInfo.fields;
  return isExternal(port) && enforceInbound.get(port.info) + enforceOutbound.get(port.info) > 0;
}

export async function gatherPartitions(recorder: Recorder, ports: readonly FabricPort[]): Promise<void> {
  await Promise.all(ports.flatMap((port) => {
    const route = routeToPort(port)!;
    return pkeyBlocks(port).map((block) =>
      recorder.ask(port.node, block.port, { attribute: PKeyTable, route, modifier: block.modifier })
    );
  }));
}

/** A port's keys, with their membership bits, less the empty entries. Undefined unless all were read. */
export function storedPKeys(store: AttributeStore, port: FabricPort): number[] | undefined {
  const keys: number[] = [];
  const blocks = pkeyBlocks(port);
  const room = capacity(port);
  for (const [index, block] of blocks.entries()) {
    const data = store.get(port.node, PKeyTable, block.port, block.modifier);
    if (!data) return undefined;
    for (let entry = 0; entry < Math.min(KEYS_PER_BLOCK, room - index * KEYS_PER_BLOCK); entry++) {
      const key = data[2 * entry] << 8 | data[2 * entry + 1];
      if (key & 0x7fff) keys.push(key);
    }
  }
  return blocks.length ? keys : undefined;
}
