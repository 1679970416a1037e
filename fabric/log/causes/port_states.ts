/** The links whose ports NVIDIA's SM names, and that took no node along. */
import { distinct } from "../../../base/collections.ts";
import type { EventKind, EventLink } from "../../history/event.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Agenda } from "./agenda.ts";
import { linkEnd, type LogDirectory } from "./directory.ts";
import { RETURN_MS } from "./losses.ts";
import type { NodeChange } from "./node_change.ts";
import { earliest, type StateChange, type Sweep } from "./sweep.ts";

const WORDING: Readonly<Record<StateChange["state"], [EventKind, string]>> = {
  down: ["link-down", "is down"],
  up: ["link-up", "is up"],
  bounced: ["link-flapped", "went down, and was back before the SM looked"],
};

export class PortStates {
  /** What was last told of each link. Its other end, or its host, may be seen only in the next sweep. */
  readonly #told = new WeakMap<FabricPort, StateChange>();

  constructor(readonly directory: LogDirectory, readonly agenda: Agenda) {}

  /** Whether a change is only that of a link which has had its event. */
  hasTold({ links, isReturn, time }: NodeChange): boolean {
    const isTold = links.length === 1 && this.#isTold(links[0], isReturn ? "up" : "down", time);
    for (const link of links) this.#told.delete(link);
    return isTold;
  }

  tell(sweep: Sweep): void {
    if (sweep.states.length === 0) return;
    for (const states of Map.groupBy(sweep.states, ({ state }) => state).values()) {
      const byLink = [...Map.groupBy(states, ({ port }) => linkEnd(port)).values()];
      const loose = byLink.filter(([{ port }]) => !port.peer);
      const isOneCable = loose.length === 2 && loose[0][0].port.node !== loose[1][0].port.node;
      const links = isOneCable ? [...byLink.filter((ends) => !loose.includes(ends)), loose.flat()] : byLink;
      for (const changes of links) this.#tellLink(changes, sweep);
    }
  }

  #isTold(link: FabricPort, state: StateChange["state"], time: number): boolean {
    const told = this.#told.get(link);
    return told?.state === state && state !== "bounced" && time - told.time < RETURN_MS;
  }

  #tellLink(changes: readonly StateChange[], sweep: Sweep): void {
    const [first] = changes;
    const ends = distinct(changes.flatMap(({ port }) => linkEnd(port).ends));
    const traps = ends.flatMap(({ node }) => sweep.takeTrap(node));
    if (this.#isTold(ends[0], first.state, first.time)) return;
    this.#told.set(ends[0], first);
    const [kind, verb] = WORDING[first.state];
    const isInferred = !first.port.peer && ends.length > 1;
    const [link, subject] = isInferred
      ? this.#inferredLink(ends)
      : [this.directory.link(ends[0]), this.directory.linkText(ends[0])];
    this.agenda.addEvent(earliest([first, ...traps]), {
      kind,
      text: `${subject} ${verb}${isInferred ? " (paired by time alone)" : ""}`,
      links: [link],
      nodes: [],
      counters: first.state === "bounced" ? { linkDowned: 1n } : undefined,
    });
  }

  /** Two ports that the fabric has no link at, and that changed together. */
  #inferredLink(ends: readonly FabricPort[]): [EventLink, string] {
    const sorted = ends.toSorted((a, b) => Number(a.node.guid - b.node.guid));
    const [one, other] = sorted.map((end) => this.directory.link(end));
    const subject = `the link between ${sorted.map((end) => this.directory.names.port(end)).join(" and ")}`;
    return [{ name: `${one.name} - ${other.name}`, from: one.from, to: other.from }, subject];
  }
}
