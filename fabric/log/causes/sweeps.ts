/** Collects the lines about links until a sweep has ended, and then has them explained. */
import { memoized } from "../../../base/collections.ts";
import { portKey } from "../../history/port_key.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Message, Trap } from "../reading/message.ts";
import type { Agenda } from "./agenda.ts";
import type { DirectedRoutes } from "./directed_routes.ts";
import type { LogDirectory } from "./directory.ts";
import { LinkEvents } from "./link_events.ts";
import { type StateChange, Sweep } from "./sweep.ts";

/** The two lines of one trap are this close. */
export const SAME_TRAP_MS = 1000;
/** Keeps the work for one sweep small, whatever the log holds. A spine that dies brings a few hundred. */
const MAX_SWEEP_SIZE = 2000;
/** More failed sweeps in a row than this are a fault of their own. */
const FEW_FAILURES = 2;

const exitKey = memoized(portKey);

/** The steps from Initialize to Active are the SM's own doing. */
function stateOf({ from, to }: Extract<Message, { type: "port-state" }>): StateChange["state"] | undefined {
  if (to === "DOWN") return "down";
  if (from === "DOWN") return "up";
  return to === "INIT" ? "bounced" : undefined;
}

export class Sweeps {
  /** Whether the log ended before the SM had looked at a trap. */
  hasEndedEarly = false;
  readonly #events: LinkEvents;
  #sweep: Sweep | undefined;
  /** The transaction of each switch's last trap, by LID. */
  readonly #transactions = new Map<number, number>();
  /** The switch that the next route leads to, if the line that was just read named one. */
  #awaitsRoute: FabricPort | undefined;
  #pendingRoute: string | undefined;
  /** While its own port is down the SM removes every port, and finds them all again afterwards. */
  #isBlind = false;
  /** The sweeps that have failed in a row. */
  #failures = 0;
  readonly #unseen = new Set<FabricPort>();

  constructor(readonly directory: LogDirectory, readonly routes: DirectedRoutes, readonly agenda: Agenda) {
    this.#events = new LinkEvents(directory, agenda);
  }

  /** Nothing that is still to be explained is older. */
  get openSince(): number {
    return this.#sweep?.startedAt ?? Infinity;
  }

  trap(time: number, { lid, transaction }: Trap, reported: FabricPort | undefined): void {
    const received = reported && this.#sweep?.traps.findLast((trap) => trap.lid === lid);
    if (reported && this.#pendingRoute !== undefined) this.routes.learn(this.#pendingRoute, reported);
    this.#pendingRoute = undefined;
    if (received && time - received.time < SAME_TRAP_MS) {
      received.sender = reported;
      return;
    }
    if (reported && this.#transactions.has(lid)) return;
    // A switch sends a trap again until it is answered.
    if (transaction && this.#transactions.get(lid) === transaction) return;
    if (transaction !== undefined) this.#transactions.set(lid, transaction);
    this.#awaitsRoute = undefined;
    this.#changed(time).traps.push({
      time,
      lid,
      transaction,
      sender: reported ?? this.directory.atLid(lid, true),
    });
  }

  portChange(time: number, port: FabricPort, isReturn: boolean): void {
    if (this.#isBlind && !isReturn) {
      this.#unseen.add(port);
      return;
    }
    if (this.#unseen.delete(port) && isReturn) return;
    // A log of errors only, or one that was filtered, does not show where a sweep ends.
    if (this.#sweep?.changes.has(port)) this.close(time, true);
    this.#changed(time).changes.set(port, { time, port, isReturn });
  }

  portState(time: number, message: Extract<Message, { type: "port-state" }>, endPort: FabricPort): void {
    const state = stateOf(message);
    if (!state || message.port === 0) return;
    const port = this.directory.portAt(endPort, message.port);
    if (
      this.#sweep?.states.some((other) => other.port.node === port.node && other.port.number === port.number)
    ) {
      this.close(time, true);
    }
    this.#changed(time).states.push({ time, port, state });
  }

  silentPort(time: number, endPort: FabricPort, number: number): void {
    this.#awaitsRoute = endPort;
    this.#timedOut(time, this.directory.portAt(endPort, number), undefined);
  }

  /** It follows the line of a silent port, or lies between the two lines of a trap. */
  switchRoute(route: string): void {
    if (this.#awaitsRoute) this.routes.learn(route, this.#awaitsRoute);
    else this.#pendingRoute = route;
    this.#awaitsRoute = undefined;
  }

  timeout(time: number, route: string): void {
    this.#timedOut(time, this.routes.exitOf(route), route);
  }

  /** A node that goes in the middle of a sweep makes it fail. The SM sweeps again at once, and the two count as one. */
  isRetried(time: number): boolean {
    if (++this.#failures > FEW_FAILURES || !this.#sweep) return false;
    this.#changed(time);
    return true;
  }

  finish(time: number, hasFailed: boolean): void {
    if (!hasFailed) this.#failures = 0;
    this.close(time, true);
  }

  /** The SM has started, or its own port has gone down or come up. */
  changeView(time: number, view: "new" | "blind" | "restored"): void {
    // The trap for the SM's own link, and the timeouts that it caused, are not the fabric's doing.
    if (view === "blind") this.#sweep?.timeouts.clear();
    this.close(time, false);
    this.#isBlind = view === "blind";
    if (view !== "new") return;
    this.#unseen.clear();
    // An SM that starts reports no port as new.
    this.#events.losses.clear();
  }

  /** Light sweeps leave no line, so one that has lasted for `patience` is taken to be over. */
  closeIfOlder(now: number, patience: number): void {
    const sweep = this.#sweep;
    if (!sweep) return;
    const since = sweep.changedAt < Infinity ? sweep.changedAt : sweep.startedAt;
    if (now - since > patience || sweep.size > MAX_SWEEP_SIZE) this.close(now, false);
  }

  close(time: number, isDone: boolean): void {
    const sweep = this.#sweep;
    this.#sweep = undefined;
    if (isDone) this.hasEndedEarly = false;
    if (!sweep) return;
    this.hasEndedEarly ||= !isDone && sweep.traps.length > 0 &&
      sweep.changes.size + sweep.states.length === 0;
    sweep.isDone = isDone;
    this.#events.explain(sweep, time);
  }

  #open(time: number): Sweep {
    this.#sweep ??= new Sweep(time);
    return this.#sweep;
  }

  #changed(time: number): Sweep {
    const sweep = this.#open(time);
    sweep.changedAt = Math.min(sweep.changedAt, time);
    return sweep;
  }

  /** Without a route it is only the SM's remark that the port is silent. */
  #timedOut(time: number, exit: FabricPort | undefined, route: string | undefined): void {
    if (this.#isBlind) return;
    const { timeouts } = this.#open(time);
    const key = exit ? exitKey(exit) : route!;
    const known = timeouts.get(key) ?? { time, until: time, count: 0, exit };
    known.until = time;
    known.count += Number(route !== undefined);
    known.route ??= route;
    timeouts.set(key, known);
  }
}
