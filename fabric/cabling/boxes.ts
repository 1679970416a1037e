/** Which chips make up one switch in the rack. */
import { connected } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import type { NameMap } from "../naming/name_map.ts";
import { type Description, parseDescription } from "../topology/description.ts";
import { isInChassis } from "../topology/internal_links.ts";
import { isPlane } from "../topology/planes.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

function hasPlanes(chip: FabricNode): boolean {
  const isBoard = parseDescription(chip.description).board !== undefined;
  return !isBoard && chip.externalPorts.some((port) => port.peer && isPlane(port));
}

/** One switch: a chip, the chips that carry the planes of a multi-plane switch, or all the boards of a director. */
export class Box {
  /** By the switch that they lead to. Here as below, a multi-plane cable is its first plane that has a link. */
  readonly cables = new Map<Box, FabricPort[]>();
  readonly hostPorts: FabricPort[] = [];
  /** One end of each cable from the switch to itself. */
  readonly loops: FabricPort[] = [];
  /** Leaves are at 0, spines at 1, and so on up. */
  tier = 0;
  readonly isMultiPlane: boolean;

  /** `index` is its place in the order of names. */
  constructor(readonly index: number, readonly chips: readonly FabricNode[], readonly name: string) {
    this.isMultiPlane = chips.length > 1 && chips.some(hasPlanes);
  }

  get isDirector(): boolean {
    return this.chips.length > 1 && !this.isMultiPlane;
  }

  get ports(): FabricPort[] {
    return this.chips.length === 1
      ? this.chips[0].externalPorts
      : this.chips.flatMap((chip) => chip.externalPorts);
  }

  get emptyPorts(): FabricPort[] {
    return this.ports.filter(({ peer }) => !peer);
  }

  /** The switches that it is cabled to, once for each cable. */
  get farSwitches(): Box[] {
    const others: Box[] = [];
    this.cables.forEach(({ length }, other) => {
      for (let cable = 0; cable < length; cable++) others.push(other);
    });
    return others;
  }

  /** The switches of a tier that it is cabled to. */
  neighboursIn(tier: number): Box[] {
    return [...this.cables.keys()].filter((other) => other.tier === tier);
  }

  portsTo(others: Iterable<Box>): FabricPort[] {
    const ports: FabricPort[] = [];
    for (const other of others) this.cables.get(other)?.forEach((port) => ports.push(port));
    return ports;
  }

  countTo(other: Box): number {
    return this.cables.get(other)?.length ?? 0;
  }

  portsToTier(tier: number): FabricPort[] {
    const ports: FabricPort[] = [];
    this.cables.forEach((own, other) => {
      if (other.tier === tier) { for (const port of own) ports.push(port); }
    });
    return ports;
  }
}

export function inOrder(boxes: Iterable<Box>): Box[] {
  return [...boxes].sort((a, b) => a.index - b.index);
}

/** For each chip of a multi-plane switch, those whose descriptions differ from its own only in the chip's number. */
function planesByName(chips: readonly FabricNode[]): Map<FabricNode, FabricNode[]> {
  const partsOf = ({ description }: FabricNode): Description => parseDescription(description);
  const numbered = chips.filter((chip) => partsOf(chip).chip !== undefined && !partsOf(chip).slot);
  const namesakes = [...Map.groupBy(numbered, (chip) => partsOf(chip).chassis).values()];
  // Where a number repeats, several switches have one name.
  const switches = namesakes.filter((own) =>
    own.length > 1 && new Set(own.map((chip) => partsOf(chip).chip)).size === own.length &&
    own.some(hasPlanes)
  );
  return new Map(switches.flatMap((own) => own.map((chip) => [chip, own])));
}

/** The chips of one switch share a system GUID, a backplane, the planes of an adapter's cable, or a name. */
function chipsByBox(chips: readonly FabricNode[]): FabricNode[][] {
  const bySystem = Map.groupBy(chips, ({ systemGuid }) => systemGuid);
  const byName = planesByName(chips);
  const isJoining = (port: FabricPort): boolean =>
    port.peer !== undefined && (port.peer.hasOtherPlanes || isInChassis(port));
  const joinedBy = ({ peer }: FabricPort): FabricNode[] =>
    peer!.node.isSwitch ? [peer!.node] : peer!.planes.flatMap((plane) => plane.peer?.node ?? []);
  const order = new Map(chips.map((chip, index) => [chip, index]));
  return connected(chips, (chip) => [
    ...chip.systemGuid === 0n ? [] : bySystem.get(chip.systemGuid)!,
    ...byName.get(chip) ?? [],
    ...chip.externalPorts.filter(isJoining).flatMap(joinedBy),
  ]).map((group) => group.sort((a, b) => order.get(a)! - order.get(b)!));
}

/** In the order of their names, and as yet without cables or tiers. */
export function emptyBoxes(switches: readonly FabricNode[], names: NameMap): Box[] {
  const chips = sortedByName(switches, (chip) => `${names.name(chip)}\0${chip.guid}`);
  return chipsByBox(chips).map((own, index) => {
    const name = names.name(own[0]);
    return new Box(index, own, own.length > 1 ? parseDescription(name).chassis : name);
  });
}
