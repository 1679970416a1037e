/** Turns a log's messages into events, one for each cause, in the order of their times. It does no I/O. */
import type { LoggedRouting } from "../../history/timeline.ts";
import type { Message } from "../reading/message.ts";
import type { LogRecord } from "../reading/records.ts";
import type { TimeWindow } from "../time_window.ts";
import { Agenda, type Release } from "./agenda.ts";
import { Alarms, isAlarm } from "./alarms.ts";
import { DirectedRoutes } from "./directed_routes.ts";
import type { LogDirectory } from "./directory.ts";
import { RETURN_MS } from "./losses.ts";
import { Managers } from "./managers.ts";
import { Sweeps } from "./sweeps.ts";

/** How long a sweep may last, and how long an event waits for what may add to it. */
export interface LogWaits {
  readonly sweepMs: number;
  readonly eventMs: number;
}

/** A heavy sweep of a large fabric can take more than a minute. */
export const THOROUGH: LogWaits = { sweepMs: 120_000, eventMs: RETURN_MS + 60_000 };
/** For someone who is waiting for the next line. */
export const PROMPT: LogWaits = { sweepMs: 15_000, eventMs: 2000 };

const VIEWS = { "start": "new", "port down": "blind", "port up": "restored" } as const;

export class LogInterpreter {
  readonly #agenda: Agenda;
  readonly #routes: DirectedRoutes;
  readonly #sweeps: Sweeps;
  readonly #managers: Managers;
  readonly #alarms: Alarms;

  constructor(readonly directory: LogDirectory, window: TimeWindow, release: Release) {
    this.#agenda = new Agenda(window, release);
    this.#routes = new DirectedRoutes(directory);
    this.#sweeps = new Sweeps(directory, this.#routes, this.#agenda);
    this.#managers = new Managers(directory, this.#agenda);
    this.#alarms = new Alarms(directory, this.#agenda);
  }

  get routing(): LoggedRouting | undefined {
    return this.#managers.routing;
  }

  /** Whether the last trap has no sweep after it. */
  get hasEndedEarly(): boolean {
    return this.#sweeps.hasEndedEarly;
  }

  /** `family` stands for the files of one log. */
  take(message: Message, { time, host, event }: LogRecord, family: string): void {
    const port = this.directory.learn(message);
    switch (message.type) {
      case "trap":
        if (message.number === 128) this.#sweeps.trap(time, message, port);
        else if (isAlarm(message)) this.#alarms.trap(time, message, port);
        return;
      case "bad-packet":
        return this.#alarms.badPacket(time, message.lids);
      case "port-found":
      case "port-removed":
        return this.#sweeps.portChange(time, port!, message.type === "port-found");
      case "port-state":
        return this.#sweeps.portState(time, message, port!);
      case "silent-port":
        return this.#sweeps.silentPort(time, port!, message.port);
      case "switch-route":
        return this.#sweeps.switchRoute(message.route);
      case "timeout":
        return this.#sweeps.timeout(time, message.route);
      case "refused-smp":
        return this.#alarms.refusedSmp(time, message.route, this.#routes.exitOf(message.route));
      case "counter":
        return this.#alarms.counter(time, message, port!);
      case "join-reason":
        return this.#alarms.joinReason(time, message.reason);
      case "join":
        return this.#alarms.join(time, message, port);
      case "error":
        return this.#alarms.error(time, message.meaning);
      case "sweep-done":
        if (message.hasFailed && this.#sweeps.isRetried(time)) return;
        if (message.hasFailed) this.#alarms.error(time, "the SM could not configure the whole fabric");
        return this.#sweeps.finish(time, message.hasFailed);
      case "routed":
        return this.#managers.routed(time, message.engine);
      case "engine-failed":
        return this.#managers.engineFailed(time, message.engine);
      case "engine-missing":
        return this.#managers.engineMissing(message.engine);
      case "engine-reason":
        return this.#managers.engineReason(message.reason);
      case "sm-port":
        this.#managers.of(family, host).port = this.directory.port(message.guid);
        return;
      case "sm":
        return this.#changeManager(time, message, family, host);
      case "saved":
        return this.#agenda.addSaved(event!);
    }
  }

  /** Releases what nothing after `now` can add to. */
  advance(now: number, { sweepMs, eventMs }: LogWaits): void {
    this.#sweeps.closeIfOlder(now, sweepMs);
    this.#managers.assumeFallback(now - sweepMs);
    this.#agenda.releaseBefore(Math.min(now, this.#sweeps.openSince) - eventMs);
  }

  flush(now: number): void {
    this.#sweeps.close(now, false);
    this.#managers.assumeFallback(Infinity);
    this.#agenda.releaseBefore(Infinity);
  }

  #changeManager(
    time: number,
    { change, version }: Extract<Message, { type: "sm" }>,
    family: string,
    host?: string,
  ): void {
    const manager = this.#managers.of(family, host);
    if (change === "MASTER" && manager.state !== change) this.#routes.startAt(manager.port);
    // What a standby does changes nothing in the master's view.
    const isElsewhere = this.#managers.hasOtherMaster(manager);
    if (change in VIEWS && !isElsewhere) this.#sweeps.changeView(time, VIEWS[change as keyof typeof VIEWS]);
    this.#managers.change(time, manager, change, version);
  }
}
