/** Timeouts that no lost node explains. */
import { distinct } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import type { UntimedEvent } from "../../history/event.ts";
import { eventNodes } from "../../history/wording.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Agenda } from "./agenda.ts";
import { endPortOf, type LogDirectory } from "./directory.ts";
import type { LoggedLosses } from "./losses.ts";
import type { NodeChange } from "./node_change.ts";
import { earliest, type Sweep, type Timeouts } from "./sweep.ts";

/** More silent ports than this in one sweep have a common cause. */
const FEW_SILENT = 8;
/** Timeouts this shortly before a node is lost were the first sign of it. */
const OMEN_MS = 10_000;

/** A silent node that the fabric lacks, and the timeouts that showed it. */
interface Hidden {
  readonly port: FabricPort;
  readonly timeouts: Timeouts;
}

function lastHopOf({ exit, route = "" }: Timeouts): number {
  return exit?.number ?? Number(route.slice(route.lastIndexOf(",") + 1));
}

function areEquallyFar({ route: a }: Timeouts, { route: b }: Timeouts): boolean {
  return !a || !b || a.split(",").length === b.split(",").length;
}

/** When a cable changes, the SM takes another route to the same switch, and the log does not say where that leads. */
function mayBeSameExit(own: Timeouts, hidden: Timeouts): boolean {
  if (own.exit?.peer || (own.exit && hidden.exit)) return false;
  return lastHopOf(own) === lastHopOf(hidden) && areEquallyFar(own, hidden);
}

/** The SM goes on using a cable between switches until it has looked at the trap that says it is down. */
function isOnChangedCable({ exit }: Timeouts, sweep: Sweep): boolean {
  return exit?.peer?.node.isSwitch !== false && exit?.ends.some(({ node }) => sweep.hasTrapOf(node)) === true;
}

export class Silences {
  /** By the key of an exit or a route: the silent node behind it, where the fabric cannot tell. */
  readonly #hidden = new Map<string, Hidden>();
  /** What was told of the last sweep, by its key in the agenda. */
  readonly #lastTold = new Map<string, readonly Timeouts[]>();

  constructor(readonly directory: LogDirectory, readonly agenda: Agenda, readonly losses: LoggedLosses) {}

  /** The SM goes on asking behind a silent port, which is no news. */
  dropKnown({ timeouts }: Sweep): void {
    for (const [key, { port }] of this.#hidden) if (!this.losses.has(port)) this.#hidden.delete(key);
    for (const [key, { exit, route = "" }] of timeouts) {
      const hidden = this.#hidden.get(key) ?? this.#hidden.get(route);
      if (hidden) this.#hidden.set(key, hidden);
      if (hidden || (exit?.peer && this.losses.has(endPortOf(exit.peer)))) timeouts.delete(key);
    }
  }

  hide(key: string, timeouts: Timeouts, port: FabricPort): void {
    this.#hidden.set(key, { port, timeouts });
  }

  /** A node can go in the middle of one sweep, and be missed only in the next. */
  withdrawOmens({ ports, time }: NodeChange): void {
    const isLost = ({ exit }: Timeouts): boolean =>
      exit?.peer ? ports.includes(endPortOf(exit.peer)) : !this.directory.isInFabric(ports[0]);
    for (const [key, timeouts] of this.#lastTold) {
      if (timeouts.every(isLost)) this.agenda.withdraw(key, time - OMEN_MS);
    }
  }

  tell(sweep: Sweep): void {
    this.#lastTold.clear();
    if (sweep.timeouts.size === 0) return;
    const hidden = Array.from(this.#hidden.values(), ({ timeouts }) => timeouts);
    const all = [...sweep.timeouts].filter(([, own]) => !hidden.some((known) => mayBeSameExit(own, known)));
    const routes = new Set(all.map(([, { route }]) => route));
    const isBehindOther = ({ route = "" }: Timeouts): boolean =>
      [...route.matchAll(/,/g)].some(({ index }) => routes.has(route.slice(0, index)));
    const nearest = all.filter(([, own]) => !isBehindOther(own) && !isOnChangedCable(own, sweep));
    // A switch can be reached by many ports.
    const byNode = [...Map.groupBy(nearest, ([key, { exit }]) => exit?.peer?.node ?? key).values()];
    for (const group of byNode.length > FEW_SILENT ? [nearest] : byNode) {
      const timeouts = group.map(([, timeouts]) => timeouts);
      const key = `silent ${group[0][0]} ${group.length}`;
      const count = timeouts.reduce((sum, { count }) => sum + count, 0) || 1;
      const until = timeouts.reduce((last, { until }) => Math.max(last, until), 0);
      const describe = (): UntimedEvent => this.#event(timeouts);
      this.agenda.tally(key, earliest(timeouts), () => ({ describe }), count, until);
      this.#lastTold.set(key, timeouts);
    }
  }

  #event(timeouts: readonly Timeouts[]): UntimedEvent {
    const { directory } = this;
    const suspects = distinct(timeouts.map(({ exit, route }) => directory.farEndText(exit, route)));
    const exits = timeouts.flatMap(({ exit }) => exit ?? []);
    return {
      kind: "no-answer",
      text: `${shortList(suspects, FEW_SILENT)} did not answer the SM`,
      links: exits.map((exit) => directory.link(exit)),
      nodes: eventNodes(distinct(exits.flatMap(({ peer }) => peer?.node ?? [])), directory.names),
    };
  }
}
