/** Trap 128 gives neither a port nor a direction. Where no node came or went, all that is left is to name candidates. */
import { connected, distinct, memoized } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import type { UntimedEvent } from "../../history/event.ts";
import { eventNodes } from "../../history/wording.ts";
import { isInChip } from "../../topology/internal_links.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import type { AgendaEntry } from "./agenda.ts";
import { endPortOf, type LogDirectory } from "./directory.ts";
import { earliest, type LinkTrap } from "./sweep.ts";

/** The two ends of a cable report within this time, even if one has to send its trap again. */
export const SAME_CABLE_MS = 5000;
const CANDIDATES_SHOWN = 8;

/** A switch's cables to other switches, by the end port of each neighbour. */
const uplinksOf = memoized((node: FabricNode): ReadonlyMap<FabricPort, readonly FabricPort[]> =>
  Map.groupBy(node.externalPorts.filter(({ peer }) => peer?.node.isSwitch), ({ peer }) => endPortOf(peer!))
);

const mostCablesOf = memoized((node: FabricNode): number =>
  Math.max(...Array.from(uplinksOf(node).values(), ({ length }) => length))
);

export function sendersOf(traps: readonly LinkTrap[]): FabricPort[] {
  return distinct(traps.map(({ sender }) => sender));
}

export function areNeighbours(one: FabricPort, other: FabricPort): boolean {
  return uplinksOf(one.node).has(other);
}

/** Splits traps, which are in order, at each pause. */
export function inBursts(traps: readonly LinkTrap[]): LinkTrap[][] {
  const bursts: LinkTrap[][] = [];
  for (const [at, trap] of traps.entries()) {
    if (at === 0 || trap.time - traps[at - 1].time > SAME_CABLE_MS) bursts.push([]);
    bursts.at(-1)!.push(trap);
  }
  return bursts;
}

/** The traps of switches that are cabled together and reported at about the same time. One that is alone has its own group. */
export function byCabling(traps: readonly LinkTrap[]): LinkTrap[][] {
  return inBursts(traps).flatMap((together) => {
    const bySender = Map.groupBy(together, ({ sender }) => sender);
    const senders = [...bySender.keys()];
    return connected(senders, (one) => senders.filter((other) => areNeighbours(one, other)))
      .map((group) => group.flatMap((sender) => bySender.get(sender)!));
  });
}

export class UnexplainedTraps implements AgendaEntry {
  readonly time: number;
  isReleased = false;

  /** Unless `isSwept`, the log does not show that the SM looked, so a host may have gone too. */
  constructor(readonly traps: LinkTrap[], readonly isSwept: boolean, readonly directory: LogDirectory) {
    this.time = earliest(traps);
  }

  describe(): UntimedEvent | undefined {
    const { directory } = this;
    const senders = sendersOf(this.traps).sort((a, b) =>
      Number(directory.link(a).name > directory.link(b).name) || -1
    );
    if (senders.length === 0) return undefined;
    const nodes = senders.map(({ node }) => node);
    const between = senders.flatMap(({ node }, at) =>
      senders.slice(at + 1).flatMap((other) => uplinksOf(node).get(other) ?? [])
    );
    const event = {
      kind: "link-changed",
      nodes: eventNodes(nodes.filter(({ guid }) => guid), directory.names),
    } as const;
    const isPair = nodes.length === 2 && between.length > 0;
    // If either has more cables to another neighbour, one between these two may be out now.
    const mayBeOut = isPair && nodes.some((node) => mostCablesOf(node) > between.length);
    if (isPair && between.length === 1 && !mayBeOut) {
      const text = `${directory.linkText(between[0])} went down or came up`;
      return { ...event, text, links: [directory.link(between[0])] };
    }
    // A host's link can go down and be back before the SM looks, which takes two traps.
    const mayBeHost = !this.isSwept || this.traps.length > senders.length;
    const candidates = between.length
      ? between
      : nodes.flatMap((node) => mayBeHost ? node.externalPorts : [...uplinksOf(node).values()].flat())
        .filter((port) => port.peer && !isInChip(port));
    const links = candidates.map((port) => directory.link(port));
    const listed = shortList(links.map(({ name }) => name), CANDIDATES_SHOWN);
    const others = mayBeOut || between.length === 0 ? ", or one that is down now" : "";
    const guess = links.length
      ? `, so the ${links.length > 1 ? "candidates are" : "candidate is"} ${listed}${others}`
      : "";
    const isWhole = isPair || nodes.length === 1 || (nodes.length === 2 && !directory.topology);
    return {
      ...event,
      text: `${this.#subject(nodes, isPair)} went down or came up; the log gives no port${guess}`,
      links: (isWhole ? [senders] : senders.map((sender) => [sender])).map((ends) =>
        directory.portlessLink(ends)
      ),
      candidates: links,
    };
  }

  #subject(nodes: readonly FabricNode[], isPair: boolean): string {
    const names = nodes.map((node) => this.directory.nodeText(node));
    if (nodes.length === 1) return `a link of switch ${names[0]}`;
    if (isPair) return `a link between switches ${names.join(" and ")}`;
    if (nodes.length === 2) return `a link between switches ${names.join(" and ")}, or one of each,`;
    return `links of switches ${shortList(names, CANDIDATES_SHOWN)}`;
  }
}
