/** What each port is for, and which ports are its peers, from board, link layer and use. */
import { RECEIVED_FILES } from "./counters.ts";
import type { PortFacts } from "./facts.ts";
import { cardOf } from "./pci.ts";
import { hasLink, isActive, isEthernet } from "./ports.ts";

/**
 * - `rail`: one of the host's main set of like ports, which should have a link even if it never had one.
 * - `other`: any other port that is, or has been, in use, as for storage.
 * - `spare`: it has no link, and nothing shows that it should.
 * - `virtual`: it has no cable of its own.
 */
export type PortRole = "rail" | "other" | "spare" | "virtual";

/** Slower Ethernet is for management, unless the host has enough such cards to show otherwise. */
const SLOWEST_ETHERNET_RAIL_GBPS = 100;
const CARDS_THAT_MAKE_RAILS = 3;

/** The ports of one board and link layer, card by card. */
type PortSet = readonly (readonly PortFacts[])[];

export function portSetKey({ device, linkLayer }: PortFacts): string {
  return `${device.board} ${linkLayer}`;
}

/** Devices that show neither a PCI address nor a board cannot be told apart, and count as one card. */
function cardKey({ device, pci }: PortFacts): string {
  if (device.isSoftware) return device.name;
  return pci ? cardOf(pci.folder) : device.board && device.name;
}

function isBond({ netdev }: PortFacts): boolean {
  return netdev?.bond !== undefined && netdev.bond.name === netdev.name;
}

function groupsOf<Port>(ports: readonly Port[], keyOf: (port: Port) => string): Port[][] {
  return [...Map.groupBy(ports, keyOf).values()];
}

/** Whether it has a link, or has had one since the driver was loaded, or someone has set it up. */
function isInUse(port: PortFacts): boolean {
  const hasCounted = [...RECEIVED_FILES, "link_downed"].some((file) => port.counts?.get(file));
  return hasLink(port) || hasCounted || port.device.isSoftware || port.roce?.gid !== undefined;
}

function couldBeRails(set: PortSet): boolean {
  const ports = set.flat();
  if (!isEthernet(ports[0]) || set.length >= CARDS_THAT_MAKE_RAILS) return true;
  const isFast = (port: PortFacts): boolean => isActive(port) && port.rateGbps! >= SLOWEST_ETHERNET_RAIL_GBPS;
  return set.length > 1 && ports.some((port) => isFast(port) || port.device.isSoftware);
}

/** The sets with the most cards. InfiniBand is there for nothing but RDMA, so it wins a tie. */
function railSets(sets: readonly PortSet[]): PortSet[] {
  const weight = (set: PortSet): number => 2 * set.length + Number(!isEthernet(set[0][0]));
  const candidates = sets.filter(couldBeRails);
  const most = Math.max(...candidates.map(weight));
  return candidates.filter((set) => weight(set) === most);
}

/**
 * Each card should use as many ports as half of them do, and at least one: first those that the others use. One
 * Ethernet card alone sets no example, since its second port may be the host's management link.
 */
function railsOf(set: PortSet, used: ReadonlySet<PortFacts>): PortFacts[] {
  const counts = set.map((card) => card.filter((port) => used.has(port)).length).sort((a, b) => b - a);
  const examples = Math.max(Math.ceil(set.length / 2), isEthernet(set[0][0]) ? 2 : 1);
  const expected = counts[examples - 1] || 1;
  const usersAt = (position: number): number => set.filter((card) => used.has(card[position])).length;
  return set.flatMap((card) => {
    const likelihood = (port: PortFacts): number =>
      used.has(port) ? set.length + 1 : usersAt(card.indexOf(port));
    return card.toSorted((a, b) => likelihood(b) - likelihood(a)).slice(0, expected);
  });
}

export class Roles {
  /** The ports that have cables of their own; or, in a virtual machine or a container, those that there are. */
  readonly physical: readonly PortFacts[];
  readonly #roles = new Map<PortFacts, PortRole>();
  readonly #positions = new Map<PortFacts, number>();

  constructor(ports: readonly PortFacts[]) {
    const real = ports.filter(({ isRepresentor }) => !isRepresentor);
    const cabled = real.filter(({ device }) => !device.isVirtual);
    this.physical = cabled.length ? cabled : real;
    const sets = groupsOf(this.physical, portSetKey).map((set) => groupsOf(set, cardKey));
    for (const card of groupsOf(this.physical, cardKey)) {
      card.forEach((port, position) => this.#positions.set(port, position));
    }
    const used = new Set(this.physical.filter(isInUse));
    const rails = new Set(railSets(sets).flatMap((set) => railsOf(set, used)));
    // A host with no port in use has not meant them all to be spare.
    const isIdle = used.size + rails.size === 0;
    for (const port of this.physical) {
      const lesser = used.has(port) || isIdle ? "other" : "spare";
      this.#roles.set(port, rails.has(port) ? "rail" : lesser);
    }
  }

  of(port: PortFacts): PortRole {
    return this.#roles.get(port) ?? "virtual";
  }

  /** Which port of its card it is, from 0. */
  position(port: PortFacts): number {
    return this.#positions.get(port) ?? 0;
  }

  /**
   * The ports that should be set up alike: those of one board and link layer, at the same place on their cards.
   * The two ports of a card often serve different networks, and so do bonds and single cables.
   */
  peerGroups<Port extends PortFacts>(ports: readonly Port[]): Port[][] {
    return groupsOf(ports, (port) => `${portSetKey(port)} ${this.position(port)} ${isBond(port)}`);
  }
}
