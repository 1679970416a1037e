/** What a series of events adds up to, link by link. It needs no fabric, so the events may come from anywhere. */
import { memoized } from "../../base/collections.ts";
import {
  EVENT_KINDS,
  type EventKind,
  type EventLink,
  type FabricEvent,
  type Gains,
  sumOfGains,
} from "./event.ts";
import { portKeyOfJson } from "./port_key.ts";

export interface LinkSummary {
  /** As it was last given, with its last rate. */
  readonly link: EventLink;
  /** How often it went down, whether that was seen or only counted. */
  readonly downs: number;
  readonly slowdowns: number;
  /** How often it went down or came up, where the source does not say which. */
  readonly changes: number;
  /** The traps in which a port has complained of it. */
  readonly traps: number;
  readonly errors: Gains;
  /** When it was lost, unless it is up. */
  readonly lostAt?: number;
}

/** Undefined for a link that has changed in a direction that is not known. */
export function stateOf({ lostAt, changes }: LinkSummary): "up" | "gone" | undefined {
  if (changes) return undefined;
  return lostAt === undefined ? "up" : "gone";
}

const TRAP_KINDS: readonly EventKind[] = ["link-integrity", "buffer-overrun", "flow-control"];

export function portKeysOf({ from, to }: EventLink): string[] {
  return (to ? [from, to] : [from]).map(portKeyOfJson);
}

/** The same from either end. */
export const linkKey: (link: EventLink) => string = memoized((link: EventLink) =>
  portKeysOf(link).sort().join(" ")
);

export class LinkHistory {
  readonly #byLink = new Map<string, LinkSummary>();
  /** The key of the link that each port has, or last had. */
  readonly #linkKeys = new Map<string, string>();

  /** The links that went down, slowed, changed or had errors; first those that did so most often. */
  get troubled(): LinkSummary[] {
    const weight = ({ downs, slowdowns, changes, traps }: LinkSummary): number =>
      downs + slowdowns + changes + traps;
    return [...this.#byLink.values()]
      .filter((summary) =>
        weight(summary) || summary.lostAt !== undefined || Object.keys(summary.errors).length
      )
      .sort((a, b) => weight(b) - weight(a));
  }

  /** The links that are lost, the latest first. One whose port has been given another link is not among them. */
  get lost(): LinkSummary[] {
    const isLatest = (key: string, { link }: LinkSummary): boolean =>
      portKeysOf(link).every((port) => this.#linkKeys.get(port) === key);
    return [...this.#byLink].filter(([key, summary]) =>
      summary.lostAt !== undefined && isLatest(key, summary)
    )
      .map(([, summary]) => summary)
      .sort((a, b) => b.lostAt! - a.lostAt!);
  }

  of(link: EventLink): LinkSummary {
    return this.#byLink.get(linkKey(link)) ??
      { link, downs: 0, slowdowns: 0, changes: 0, traps: 0, errors: {} };
  }

  /** The link that the port with this key last had an event on. */
  lastLinkAt(portKey: string): EventLink | undefined {
    return this.#byLink.get(this.#linkKeys.get(portKey) ?? "")?.link;
  }

  /** Whether a link has less than the rate that it last had. */
  isSlower(link: EventLink): boolean {
    return (link.rateGbps ?? Infinity) < (this.of(link).link.rateGbps ?? 0);
  }

  /** Events must come in the order of their times. */
  add({ time, kind, links, counters = {}, count = 1 }: FabricEvent): void {
    const state = EVENT_KINDS[kind];
    const lostAt = state === "down" ? time : undefined;
    const { linkDowned = 0n, ...errors } = counters;
    for (const link of links) {
      const before = this.of(link);
      const wentDown = state === "down" && !link.unseen;
      const hasSlowed = kind === "link-slowed" || (state === "up" && this.isSlower(link));
      const key = linkKey(link);
      this.#byLink.set(key, {
        link: state ? link : before.link,
        downs: before.downs + Number(wentDown) + Number(linkDowned),
        slowdowns: before.slowdowns + Number(hasSlowed),
        changes: before.changes + (kind === "link-changed" ? count : 0),
        traps: before.traps + (TRAP_KINDS.includes(kind) ? count : 0),
        errors: sumOfGains(before.errors, errors),
        lostAt: state ? lostAt : before.lostAt,
      });
      for (const port of state ? portKeysOf(link) : []) this.#linkKeys.set(port, key);
    }
  }

  /** For errors that deserve no event of their own. */
  addErrors(link: EventLink, errors: Gains): void {
    const before = this.of(link);
    this.#byLink.set(linkKey(link), { ...before, errors: sumOfGains(before.errors, errors) });
  }
}
