/** The starts, handovers and exits of subnet managers (SMs), and the routing engine that the master uses. */
import { distinct } from "../../../base/collections.ts";
import { printable } from "../../../base/text.ts";
import type { EventKind, UntimedEvent } from "../../history/event.ts";
import type { LoggedRouting } from "../../history/timeline.ts";
import { eventNodes } from "../../history/wording.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { SmChange } from "../reading/message.ts";
import type { Agenda, AgendaEntry } from "./agenda.ts";
import type { LogDirectory } from "./directory.ts";

/** The steps of a start or a handover lie within this time, even on a large fabric. */
const SETTLING_MS = 120_000;

const DEFAULT_ENGINE = "minhop";
/** More than OpenSM has. */
const MAX_ENGINES = 16;

/** One SM, as its own log or a machine's system log shows it. */
export interface LoggedManager {
  readonly host?: string;
  port?: FabricPort;
  state?: SmChange;
  /** The event that the next change of state completes. */
  pending?: Transition;
}

/** A start, or the return of the SM's port, with the state that it led to; or only a change of state. */
class Transition implements AgendaEntry {
  isReleased = false;
  outcome: SmChange | undefined;
  /** The master that gave way. */
  predecessor: LoggedManager | undefined;
  isAbsorbed = false;

  constructor(
    readonly time: number,
    readonly manager: LoggedManager,
    readonly change: SmChange,
    readonly before: SmChange | undefined,
    readonly directory: LogDirectory,
    readonly version?: string,
  ) {
    this.outcome = change === "MASTER" || change === "STANDBY" ? change : undefined;
  }

  describe(): UntimedEvent | undefined {
    if (this.isAbsorbed) return undefined;
    const { manager, predecessor, directory } = this;
    const [kind, deed] = this.#wording();
    const handover = predecessor ? `; ${this.#subject(predecessor)} has handed over to it` : "";
    const nodes = eventNodes(manager.port ? [manager.port.node] : [], directory.names);
    return { kind, text: `${this.#subject(manager)} ${deed}${handover}`, links: [], nodes };
  }

  #subject({ port, host }: LoggedManager): string {
    if (port) return `the SM on ${this.directory.nodeText(port.node)}`;
    return host ? `the SM on ${printable(host)}` : "the SM";
  }

  #wording(): [EventKind, string] {
    const { change, before, outcome } = this;
    const role = outcome ? `, and is ${outcome.toLowerCase()}` : "";
    switch (change) {
      case "start": {
        const crash = before && before !== "exit" ? "; the log has no exit of its last run" : "";
        const kind = outcome === "MASTER" ? "new-master" : "sm-started";
        return [kind, `has started (OpenSM ${this.version})${role}${crash}`];
      }
      case "exit":
        return ["sm-exited", before === "MASTER" ? "has exited, while it was master" : "has exited"];
      case "port down":
        return ["sm-port-down", "has lost its own link, so the log shows nothing of the fabric"];
      case "port up":
        return ["sm-port-up", `has its link again${role}`];
      case "MASTER":
        return ["new-master", before === "STANDBY" ? "has taken over as master" : "is now master"];
      case "STANDBY":
        return [
          "sm-standby",
          before === "MASTER" ? "has handed over to another, and is standby" : "is now standby",
        ];
      default:
        return ["sm-standby", "has been disabled"];
    }
  }
}

function routingWording(
  { engine, failed, reasons }: LoggedRouting,
  before: LoggedRouting | undefined,
): [EventKind, string] {
  const because = reasons.length ? `, because ${reasons.join(", and ")}` : "";
  if (failed.length) {
    return [
      "engine-fallback",
      `routing fell back from ${failed.join(" and ")} to ${engine ?? "another engine"}${because}`,
    ];
  }
  if (before?.failed.includes(engine!)) return ["engine-changed", `the routing engine is ${engine} again`];
  return ["engine-changed", `the routing engine is now ${engine}, and was ${before?.engine ?? "another"}`];
}

export class Managers {
  /** Undefined until the master has routed, and when it has gone. */
  routing: LoggedRouting | undefined;
  readonly #managers = new Map<string, LoggedManager>();
  #lastHandover: Transition | undefined;
  /** What was last told, which outlasts a restart. */
  #told: LoggedRouting | undefined;
  #failed: string[] = [];
  #reasons: string[] = [];
  /** When an engine failed, if nothing has been told of it yet. */
  #failedAt = Infinity;
  #missing: string[] = [];

  constructor(readonly directory: LogDirectory, readonly agenda: Agenda) {}

  /** `family` stands for the files of one log, and `host` is given for a system log. */
  of(family: string, host: string | undefined): LoggedManager {
    const key = host ?? family;
    if (!this.#managers.has(key)) this.#managers.set(key, { host });
    return this.#managers.get(key)!;
  }

  hasOtherMaster(manager: LoggedManager): boolean {
    return [...this.#managers.values()].some((other) => other !== manager && other.state === "MASTER");
  }

  change(time: number, manager: LoggedManager, change: SmChange, version?: string): void {
    const { state: before, pending } = manager;
    const isPending = pending !== undefined && !pending.isReleased && !pending.outcome &&
      time - pending.time < SETTLING_MS;
    // The version is logged twice, and a master repeats its state when it has lost sight of another.
    if (change === "DISCOVERING" || (change === before && (change !== "start" || isPending))) return;
    manager.state = change;
    if (change === "start") this.#missing = [];
    if (change !== "MASTER" && !this.hasOtherMaster(manager)) this.routing = undefined;
    const isOutcome = isPending && (change === "MASTER" || change === "STANDBY");
    if (isOutcome) pending.outcome = change;
    const transition = isOutcome
      ? pending
      : this.agenda.add(new Transition(time, manager, change, before, this.directory, version));
    manager.pending = change === "start" || change === "port up" ? transition : undefined;
    if (change === "MASTER" || (change === "STANDBY" && !isOutcome)) this.#joinHandover(transition);
  }

  engineFailed(time: number, engine: string): void {
    this.#failed = distinct([...this.#failed, engine]).slice(-MAX_ENGINES);
    this.#failedAt = Math.min(this.#failedAt, time);
  }

  /** It is logged once, at the start, and holds until the next. */
  engineMissing(engine: string): void {
    this.#missing = distinct([...this.#missing, engine]).slice(-MAX_ENGINES);
  }

  /** A failure is an error, and so is written at once. The line that names the fallback may still be in a buffer. */
  assumeFallback(failedBefore: number): void {
    if (this.#failedAt < failedBefore) this.#route(this.#failedAt, undefined);
  }

  engineReason(reason: string): void {
    this.#reasons = distinct([...this.#reasons, reason]);
  }

  routed(time: number, engine: string): void {
    this.#route(time, engine);
    this.#failed = [];
    this.#reasons = [];
  }

  #route(time: number, engine: string | undefined): void {
    const told = this.#told;
    const missing = engine === DEFAULT_ENGINE ? this.#missing : [];
    const failed = [...missing, ...this.#failed].filter((name) => name !== engine);
    const reasons = [
      ...missing.map((name) => `this OpenSM cannot set up ${name}`),
      ...failed.length ? this.#reasons : [],
    ];
    const isSame = told?.failed.join() === failed.join() &&
      (told.engine ?? engine) === (engine ?? told.engine);
    this.#failedAt = Infinity;
    this.#told = isSame
      ? { ...told, engine: engine ?? told.engine }
      : { engine, failed, reasons, since: time };
    this.routing = this.#told;
    if (isSame || (!told && failed.length === 0)) return;
    const [kind, text] = routingWording(this.#told, told);
    this.agenda.addEvent(time, { kind, text, links: [], nodes: [] });
  }

  /** With the logs of both SMs, a handover is still one event. */
  #joinHandover(transition: Transition): void {
    const last = this.#lastHandover;
    this.#lastHandover = transition;
    if (
      !last || last.isReleased || last.manager === transition.manager || last.outcome === transition.outcome
    ) return;
    const [master, standby] = last.outcome === "MASTER" ? [last, transition] : [transition, last];
    master.predecessor = standby.manager;
    standby.isAbsorbed = true;
    this.#lastHandover = undefined;
  }
}
