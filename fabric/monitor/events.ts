/** Turns one poll after another into events, and keeps their history. */
import { isLocalPortDown } from "../check/evidence.ts";
import type { EventKind, FabricEvent, UntimedEvent } from "../history/event.ts";
import { LinkHistory } from "../history/link_history.ts";
import { portKey } from "../history/port_key.ts";
import { briefNodeJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import { masterPorts } from "../sources/managers.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { cablingEvents, type EventContext } from "./cabling_events.ts";
import { CounterEvents } from "./counter_events.ts";
import type { Observation } from "./monitor.ts";

function ofTheFabric(kind: EventKind, text: string): UntimedEvent {
  return { kind, text, links: [], nodes: [] };
}

function masterEvents(
  earlier: readonly FabricPort[],
  now: readonly FabricPort[],
  names: NameMap,
): UntimedEvent[] {
  const keysOf = (ports: readonly FabricPort[]): string => ports.map(portKey).sort().join();
  if (keysOf(earlier) === keysOf(now)) return [];
  if (now.length === 0) return [ofTheFabric("no-master", "there is no master subnet manager")];
  const masters = now.map(({ node, lid }) => `${names.node(node)} (LID ${lid})`);
  return [{
    ...ofTheFabric("new-master", `the master subnet manager is now on ${masters.join(" and ")}`),
    nodes: now.map(({ node }) => briefNodeJson(node, names)),
  }];
}

/** What the next poll is compared with. A monitor reads into the same capture again, so that cannot be kept. */
interface PolledState {
  readonly topology: Topology;
  readonly masters: readonly FabricPort[];
  readonly startedAt: number;
}

export class EventTracker implements EventContext {
  readonly history: LinkHistory = new LinkHistory();
  /** Why the latest poll saw nothing, if so. */
  blindness: string | undefined;
  readonly #counters = new CounterEvents(this);
  /** From the last poll through a working local port. */
  #earlier: PolledState | undefined;

  constructor(readonly names: NameMap, readonly isWatched: (port: FabricPort) => boolean) {}

  /** The first poll only sets what later ones are compared with. `others` were found in it by other means. */
  update(
    { capture, failure, readings, time, seconds }: Observation,
    others: readonly UntimedEvent[] = [],
  ): FabricEvent[] {
    const wasBlind = this.blindness !== undefined;
    if (!capture || isLocalPortDown(capture.topology)) {
      this.blindness = `nothing can be seen: ${failure?.message ?? "the local port is down"}`;
      if (wasBlind) return [];
      return this.#record([ofTheFabric("local-port-down", this.blindness)], time, this.#earlier?.startedAt);
    }
    this.blindness = undefined;
    const now = {
      topology: capture.topology,
      masters: masterPorts(capture),
      startedAt: Math.floor(time - 1000 * seconds),
    };
    const earlier = this.#earlier ?? now;
    this.#earlier = now;
    const changes = [
      ...wasBlind ? [ofTheFabric("local-port-up", "the local port is back")] : [],
      ...earlier.topology === now.topology ? [] : cablingEvents(earlier.topology, now.topology, this),
      ...masterEvents(earlier.masters, now.masters, this.names),
      ...others,
    ];
    // These go into the history first, so that a link that was seen to go down is not also said to flap.
    const events = this.#record(changes, time, earlier.startedAt);
    const counted = this.#counters.update(
      readings,
      changes.flatMap(({ links }) => links),
      time,
      earlier.startedAt,
    );
    return [...events, ...this.#record(counted, time, earlier.startedAt)];
  }

  /** The events that were held back, for when polling ends. */
  finish(time: number): FabricEvent[] {
    return this.#record(this.#counters.flush(time), time);
  }

  #record(untimed: readonly UntimedEvent[], time: number, after?: number): FabricEvent[] {
    const events = untimed.map((event) => ({ time, after, ...event }));
    for (const event of events) this.history.add(event);
    return events;
  }
}
