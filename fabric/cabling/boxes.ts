/** The fabric as a technician sees it: whole switches, and the cables between them. */
import { append, connected } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import { hostAndDevice } from "../naming/hosts.ts";
import { isHost } from "../topology/roles.ts";
import { switchName } from "../topology/description.ts";
import { isInChassis } from "../topology/internal_links.ts";
import type { NameMap } from "../naming/name_map.ts";
import { cableKey } from "../topology/planes.ts";
import { tiersOf } from "./tiers.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

/** One switch: a chip, the chips that carry the planes of a multi-plane switch, or all the boards of a director. */
export class Box {
  /** By the switch that they lead to. Here as below, a multi-plane cable is its first plane. */
  readonly cables = new Map<Box, FabricPort[]>();
  readonly hostPorts: FabricPort[] = [];
  /** One end of each cable from the switch to itself. */
  readonly loops: FabricPort[] = [];
  tier = 0;
  isMultiPlane = false;

  /** `index` is its place in the order of names. */
  constructor(readonly index: number, readonly chips: readonly FabricNode[], readonly name: string) {}

  get isDirector(): boolean {
    return this.chips.length > 1 && !this.isMultiPlane;
  }

  get emptyPorts(): FabricPort[] {
    return this.chips.flatMap((chip) => chip.externalPorts).filter(({ peer }) => !peer);
  }

  /** The switches of a tier that it is cabled to. */
  neighboursIn(tier: number): Box[] {
    return [...this.cables.keys()].filter((other) => other.tier === tier);
  }

  portsTo(others: Iterable<Box>): FabricPort[] {
    return [...others].flatMap((other) => this.cables.get(other) ?? []);
  }

  countTo(other: Box): number {
    return this.cables.get(other)?.length ?? 0;
  }

  portsToTier(tier: number): FabricPort[] {
    return this.portsTo(this.neighboursIn(tier));
  }
}

export interface Cabling {
  /** In the order of their names, so that nothing depends on the order of discovery. */
  readonly boxes: readonly Box[];
  boxOf(port: FabricPort): Box;
  /** Undefined unless a computer with a name is cabled to this port of a switch. */
  hostAt(port: FabricPort): { host: string; device: string } | undefined;
}

export function inOrder(boxes: Iterable<Box>): Box[] {
  return [...boxes].sort((a, b) => a.index - b.index);
}

/** The chips of one switch share a system GUID, a backplane, or the planes of an adapter's cable. */
function chipsByBox(chips: readonly FabricNode[]): FabricNode[][] {
  const bySystem = Map.groupBy(chips, ({ systemGuid }) => systemGuid);
  const joinedBy = (port: FabricPort): FabricNode[] => {
    if (!port.peer) return [];
    if (port.peer.node.isSwitch) return isInChassis(port) ? [port.peer.node] : [];
    return port.peer.planes.flatMap(({ peer }) => peer?.node ?? []);
  };
  const places = new Map(chips.map((chip, index) => [chip, index]));
  return connected(chips, (chip) => [
    ...chip.systemGuid === 0n ? [] : bySystem.get(chip.systemGuid)!,
    ...chip.externalPorts.flatMap(joinedBy),
  ]).map((group) => group.sort((a, b) => places.get(a)! - places.get(b)!));
}

function addCables(box: Box, boxOf: (port: FabricPort) => Box): void {
  const seen = new Set<unknown>();
  for (const port of box.chips.flatMap((chip) => chip.externalPorts)) {
    const { peer } = port;
    if (!peer || seen.has(peer) || !(peer.node.isSwitch || isHost(peer.node))) continue;
    const isLoop = peer.node.isSwitch && boxOf(peer) === box;
    if (isLoop && isInChassis(port)) continue;
    const key = cableKey(port);
    if (key !== port) box.isMultiPlane = true;
    if (seen.has(key)) continue;
    seen.add(key).add(port);
    if (isLoop) box.loops.push(port);
    else if (peer.node.isSwitch) append(box.cables, boxOf(peer), port);
    else box.hostPorts.push(port);
  }
}

export function cablingOf(topology: Topology, names: NameMap): Cabling {
  const chips = sortedByName(topology.switches, (chip) => `${names.name(chip)}\0${chip.guid}`);
  const boxes = chipsByBox(chips).map((own, index) => {
    const name = names.name(own[0]);
    return new Box(index, own, own.length > 1 ? switchName(name).replace(/\/[LSU]\d+.*/, "") : name);
  });
  const byChip = new Map(boxes.flatMap((box) => box.chips.map((chip) => [chip, box])));
  const boxOf = ({ node }: FabricPort): Box => byChip.get(node)!;
  for (const box of boxes) addCables(box, boxOf);

  const farEnds = (box: Box): Box[] => [...box.cables].flatMap(([other, ports]) => ports.map(() => other));
  const tiers = tiersOf(
    new Map(boxes.map((box) => [box, { hosts: box.hostPorts.length, switches: farEnds(box) }])),
  );
  for (const box of boxes) box.tier = tiers.get(box)!;

  const hostPorts = boxes.flatMap((box) => box.hostPorts);
  const hosts = new Map(hostPorts.map((port) => [port, hostAndDevice(names.name(port.peer!.node))]));
  return { boxes, boxOf, hostAt: (port) => hosts.get(port) };
}
