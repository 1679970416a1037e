/** Whether the multicast forwarding tables (MFTs) of a group form one tree that joins all its members. */
import { append } from "../../base/collections.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { carriesData } from "./channels.ts";
import type { MulticastTable } from "./tables.ts";

export interface TreeFaults {
  /** The end ports to which a switch forwards the group. */
  readonly members: readonly FabricPort[];
  /** Members that do not exchange packets with the largest part of the group. */
  readonly cutOff: readonly FabricPort[];
  /** The links of one cycle, around which the group's packets multiply. */
  readonly loop: readonly FabricPort[];
  /** Ports in the tree that carry no data. */
  readonly deadExits: readonly FabricPort[];
}

type Exits = ReadonlyMap<FabricNode, readonly FabricPort[]>;

/** The switches that a packet reaches from this one, each with the port by which it came in. */
function flood(
  start: FabricNode,
  exits: Exits,
): { entries: Map<FabricNode, FabricPort | undefined>; closing?: FabricPort } {
  const entries = new Map<FabricNode, FabricPort | undefined>([[start, undefined]]);
  let closing: FabricPort | undefined;
  for (const [node, entry] of entries) {
    // A switch never sends a packet back by the port that it came in by.
    for (const exit of exits.get(node)?.filter((port) => port !== entry) ?? []) {
      if (!entries.has(exit.peer!.node)) entries.set(exit.peer!.node, exit.peer);
      else closing ??= exit;
    }
  }
  return { entries, closing };
}

/** The links that lead from the start to both ends of the closing link, less those that the two ways share. */
function cycleThrough(
  closing: FabricPort,
  entries: ReadonlyMap<FabricNode, FabricPort | undefined>,
): FabricPort[] {
  const wayTo = (node: FabricNode): FabricPort[] => {
    const exit = entries.get(node)?.peer;
    return exit ? [...wayTo(exit.node), exit] : [];
  };
  const near = wayTo(closing.node);
  const far = wayTo(closing.peer!.node);
  const back = far.filter((exit) => !near.includes(exit)).reverse().map((exit) => exit.peer!);
  return [...near.filter((exit) => !far.includes(exit)), closing, ...back];
}

/** `tables` are those of switches that are joined to each other, and all hold this multicast LID. */
export function examineTree(tables: ReadonlyMap<FabricNode, MulticastTable>, mlid: number): TreeFaults {
  const forward = new Map<FabricNode, FabricPort[]>();
  const backward = new Map<FabricNode, FabricPort[]>();
  const membersAt = new Map<FabricNode, FabricPort[]>();
  const deadExits: FabricPort[] = [];
  for (const [node, table] of tables) {
    for (const port of table.ports(mlid).flatMap((number) => node.ports[number] ?? [])) {
      if (port.number === 0) append(membersAt, node, port);
      else if (!carriesData(port)) deadExits.push(port);
      else if (!port.peer!.node.isSwitch) append(membersAt, node, port.peer!);
      else {
        append(forward, node, port);
        append(backward, port.peer!.node, port.peer!);
      }
    }
  }
  const left = new Set(membersAt.keys());
  const parts: FabricPort[][] = [];
  let loop: FabricPort[] = [];
  for (const start of left) {
    const { entries, closing } = flood(start, forward);
    const senders = flood(start, backward).entries;
    const part = [...entries.keys()].filter((node) => senders.has(node) && left.delete(node));
    parts.push(part.flatMap((node) => membersAt.get(node)!));
    if (closing && loop.length === 0) loop = cycleThrough(closing, entries);
  }
  parts.sort((a, b) => b.length - a.length);
  return { members: parts.flat(), cutOff: parts.slice(1).flat(), loop, deadExits };
}
