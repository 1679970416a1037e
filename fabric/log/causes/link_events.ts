/** Finds the causes in what a sweep brought: first whole nodes, then named ports, then the traps and timeouts that are left. */
import { distinct } from "../../../base/collections.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import type { Agenda } from "./agenda.ts";
import { endPortOf, linkEnd, type LogDirectory } from "./directory.ts";
import { LoggedLosses } from "./losses.ts";
import { byCause, mayBeSwitch, NodeChange } from "./node_change.ts";
import { PortStates } from "./port_states.ts";
import { Silences } from "./silences.ts";
import { earliest, type LinkTrap, type StateChange, type Sweep, takeAll } from "./sweep.ts";
import {
  areNeighbours,
  byCabling,
  inBursts,
  SAME_CABLE_MS,
  sendersOf,
  UnexplainedTraps,
} from "./unexplained_traps.ts";

function isOfOneSwitch(traps: readonly LinkTrap[]): boolean {
  return traps.every(({ sender }) => sender === traps[0].sender);
}

/** The keys of the timeouts at the nodes of a change, or beyond them. */
function timeoutsAt({ ports }: NodeChange, { timeouts }: Sweep): string[] {
  if (timeouts.size === 0) return [];
  const nodes = new Set(ports.map(({ node }) => node));
  return [...timeouts].filter(([, { exit }]) => exit?.ends.some(({ node }) => nodes.has(node))).map(([key]) =>
    key
  );
}

export class LinkEvents {
  readonly losses: LoggedLosses;
  readonly #silences: Silences;
  readonly #states: PortStates;
  /** The traps of the last sweep that had no partner. */
  #lone: UnexplainedTraps | undefined;
  /** How many switches among them no node has accounted for. */
  #shortfall = 0;
  /** The traps that lost or found nodes should have brought, by switch; under `undefined` if that is not known. */
  readonly #owed = new Map<FabricNode | undefined, number>();
  #lastSweepEnd = 0;

  constructor(readonly directory: LogDirectory, readonly agenda: Agenda) {
    this.losses = new LoggedLosses(directory);
    this.#silences = new Silences(directory, agenda, this.losses);
    this.#states = new PortStates(directory, agenda);
  }

  explain(sweep: Sweep, end: number): void {
    sweep.startExplaining(this.#lone && !this.#lone.isReleased ? this.#lone.traps : []);
    this.#dropOwedTraps(sweep);
    this.#silences.dropKnown(sweep);
    const changes = [...this.#changesIn(sweep, false), ...this.#changesIn(sweep, true)];
    const unplaced = [...changes];
    const placed = takeAll(unplaced, ({ ports }) => ports.every((port) => this.directory.isInFabric(port)))
      .map((change) => ({ change, timeouts: timeoutsAt(change, sweep) }));
    // A node that timed out may owe its loss to no trap, so the others take theirs first.
    placed.sort((a, b) => a.timeouts.length - b.timeouts.length);
    for (const { change, timeouts } of placed) this.#explainPlaced(change, sweep, timeouts);
    const spare = unplaced.length ? this.#explainUnplaced(unplaced, sweep) : Infinity;
    this.#states.tell(sweep);
    for (const change of changes) this.#tell(change);
    if (spare < this.#shortfall && this.#isCatchingUp(sweep)) {
      sweep.earlierTraps.push(...sweep.traps);
      this.#shortfall -= spare;
    } else {
      this.#tellTraps(sweep);
      this.#shortfall = spare < 0 ? -spare : sendersOf(this.#lone?.traps ?? []).length;
    }
    this.#silences.tell(sweep);
    this.#lastSweepEnd = end;
  }

  /** The SM may find a host's adapters over several sweeps, each behind its trap. Their traps then wait together. */
  #isCatchingUp({ earlierTraps, traps, startedAt }: Sweep): boolean {
    return earlierTraps.length > 0 && startedAt - this.#lastSweepEnd < SAME_CABLE_MS &&
      byCabling(traps).every(isOfOneSwitch);
  }

  #changesIn(sweep: Sweep, isReturn: boolean): NodeChange[] {
    const ports = [...sweep.changes.values()].filter((change) => change.isReturn === isReturn).map((
      { port },
    ) => port);
    const isAccountedFor = ({ peer }: FabricPort): boolean =>
      sweep.traps.some(({ sender }) => sender.node === peer?.node);
    const isGone = (port: FabricPort): boolean => this.losses.has(port) && !sweep.changes.has(port);
    const linksOf = (port: FabricPort): FabricPort[] => {
      if (!mayBeSwitch(port)) return port.planes;
      return port.node.externalPorts.filter(({ peer }) => peer?.node.isSwitch && !isGone(endPortOf(peer)));
    };
    return byCause(ports, this.directory, isAccountedFor).map((group) => {
      const links = distinct(group.flatMap(linksOf).map(linkEnd));
      return new NodeChange(sweep.changes.get(group[0])!.time, isReturn, group, links, this.directory);
    });
  }

  /** Each link explains one trap of the switch at its other end. */
  #explainPlaced(change: NodeChange, sweep: Sweep, timeouts: readonly string[]): void {
    const own = new Set(change.ports.map(({ node }) => node));
    const neighbours = change.links.flatMap(({ ends }) => ends).filter(({ node }) =>
      node.isSwitch && !own.has(node)
    );
    const reports = [
      ...takeAll(sweep.states, ({ port }) => port.ends.some(({ node }) => own.has(node))),
      ...takeAll(sweep.traps, ({ sender }) => own.has(sender.node)),
    ];
    const maySendNone = timeouts.length > 0 && !neighbours.some(({ node }) => sweep.hasTrapOf(node));
    for (const { node } of neighbours) {
      const traps = sweep.takeTrap(node, !maySendNone);
      reports.push(...traps);
      if (traps.length === 0) this.#owe(node, 1);
    }
    change.time = earliest([change, ...reports]);
    change.isSilent = timeouts.length > 0 && reports.length === 0 && !change.isReturn;
    for (const key of timeouts) sweep.timeouts.delete(key);
  }

  /**
   * Without a fabric, or for what is still lost, only their numbers can show that traps and nodes belong together.
   * Gives how many more ports changed than switches sent traps. If they are fewer, the traps are left.
   */
  #explainUnplaced(changes: readonly NodeChange[], sweep: Sweep): number {
    const hasSwitch = changes.some(({ ports }) => ports.some(mayBeSwitch));
    const room = hasSwitch ? Infinity : changes.reduce((sum, { ports }) => sum + ports.length, 0);
    const isLoose = ({ port }: StateChange): boolean => !port.peer;
    const states = sweep.states.filter(isLoose).length <= room ? takeAll(sweep.states, isLoose) : [];
    const loose = hasSwitch ? [...sweep.traps] : byCabling(sweep.traps).filter(isOfOneSwitch).flat();
    const spare = room - sendersOf(loose).length;
    const fitting = new Set(spare >= 0 ? loose : []);
    const traps = takeAll(sweep.traps, (trap) => fitting.has(trap));
    const timeouts = [...sweep.timeouts].filter(([, { exit }]) => !exit?.peer);
    const isUnreported = states.length + loose.length === 0;
    const isSilent = isUnreported &&
      changes.some((change) => change.isReturn ? this.losses.wasSilent(change) : timeouts.length > 0);
    if (!isSilent && spare >= this.#shortfall && (isUnreported || !hasSwitch)) {
      traps.push(...sweep.earlierTraps.splice(0));
    }
    if (!isSilent && spare > 0) this.#owe(undefined, spare);
    const reporters = states.length ? states.map(({ port }) => port) : sendersOf(traps);
    const witnesses = isSilent ? timeouts.map(([, { exit }]) => exit) : reporters;
    for (const change of changes) {
      change.isSilent = isSilent && timeouts.length > 0 && !change.isReturn;
      if (changes.length === 1) change.time = earliest([change, ...states, ...traps]);
      if (room === 1 && witnesses.length === 1) change.witness = witnesses[0];
      for (const [key, own] of change.isSilent ? timeouts : []) {
        this.#silences.hide(key, own, change.ports[0]);
      }
    }
    for (const [key] of timeouts) sweep.timeouts.delete(key);
    return isSilent ? 0 : spare;
  }

  #owe(node: FabricNode | undefined, count: number): void {
    this.#owed.set(node, (this.#owed.get(node) ?? 0) + count);
  }

  /** A sweep that has changes of its own needs its traps for those. */
  #dropOwedTraps(sweep: Sweep): void {
    if (this.#owed.size === 0) return;
    const isOwed = (trap: LinkTrap): boolean => {
      const creditor = this.#owed.get(trap.sender.node) ? trap.sender.node : undefined;
      const isDue = this.#mayBeLate(trap) && (this.#owed.get(creditor) ?? 0) > 0;
      if (isDue) this.#owe(creditor, -1);
      return isDue;
    };
    const late = sweep.changes.size + sweep.states.length === 0 ? takeAll(sweep.traps, isOwed) : [];
    if (late.length === 0) this.#owed.clear();
  }

  #tell(change: NodeChange): void {
    if (!change.isReturn) this.#silences.withdrawOmens(change);
    this.losses.add(change);
    if (!this.#states.hasTold(change) && change.ports.length) this.agenda.add(change);
  }

  #tellTraps(sweep: Sweep): void {
    this.#lone = undefined;
    if (sweep.traps.length === 0) return;
    const entryOf = (traps: LinkTrap[]): UnexplainedTraps =>
      new UnexplainedTraps(traps, sweep.isDone, this.directory);
    const groups = byCabling(sweep.traps);
    // A further trap from a switch whose change is known is most likely that of the same link.
    const lone = takeAll(groups, isOfOneSwitch).filter(([{ sender }]) => !sweep.isExplained(sender.node));
    for (const traps of groups) this.agenda.add(entryOf(traps));
    if (lone.length === 1 && this.#isLateEnd(lone[0][0], sweep.earlierTraps)) {
      sweep.earlierTraps.push(...lone[0]);
      return;
    }
    for (const traps of inBursts(lone.flat().sort((a, b) => a.time - b.time))) {
      this.#lone = this.agenda.add(entryOf(traps));
    }
  }

  /**
   * A switch whose way to the SM led over the lost cable is heard only once the SM has rerouted. It sends its trap
   * until that is answered, for which the trap needs a transaction id.
   */
  #mayBeLate({ time, transaction }: LinkTrap): boolean {
    return Boolean(transaction) && time - this.#lastSweepEnd < SAME_CABLE_MS;
  }

  #isLateEnd(trap: LinkTrap, earlier: readonly LinkTrap[]): boolean {
    return earlier.length > 0 && isOfOneSwitch(earlier) && this.#mayBeLate(trap) &&
      areNeighbours(earlier[0].sender, trap.sender);
  }
}
