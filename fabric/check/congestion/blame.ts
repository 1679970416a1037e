/**
 * What holds up the ports that wait for one switch. Under credit flow control a port waits while the buffer at its far
 * end is full, and that buffer is full because some exit that its packets need is full, or is waiting itself.
 */
import { memoized } from "../../../base/collections.ts";
import { dataGbps } from "../../topology/link.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { Alibi, LineRateFlows } from "./line_rate.ts";
import { busyShare, type MeasuredTraffic, neverRests } from "./traffic.ts";
import { exitsOf, inputsOf } from "./turns.ts";

export interface Blame {
  /** The exits that hold the port up. There are none if the counters show no reason. */
  readonly exits: readonly FabricPort[];
  /** Exits that fit as well. */
  readonly otherSuspects?: readonly FabricPort[];
}

/** An exit was busy for as long as any port waited for it, less a part for what else that port waited for. */
const LEAST_BUSY_PER_WAIT = 0.8;
/** Where shares of time are not known, an exit is suspect only if it was this many times as busy as any other. */
const STANDS_OUT = 2;

/** Whether a switch's link is slower than half of those that lead to switches, or to hosts, as it does. */
export function isSlowerThanPeers(exit: FabricPort): boolean {
  const isPeer = (port: FabricPort): boolean =>
    port !== exit && port.peer!.node.isSwitch === exit.peer!.node.isSwitch;
  const peers = exitsOf(exit.node).filter(isPeer);
  const faster = peers.filter((port) => (dataGbps(port) ?? 0) > (dataGbps(exit) ?? Infinity));
  return faster.length > 0 && 2 * faster.length >= peers.length;
}

export class SwitchBlame {
  readonly #traffic: MeasuredTraffic;
  /** By exit: the waiting inputs that have a route through it. */
  readonly #heldVia: ReadonlyMap<FabricPort, readonly FabricPort[]>;
  readonly #full: readonly FabricPort[];
  readonly #flows: LineRateFlows;

  constructor(node: FabricNode, traffic: MeasuredTraffic) {
    const { turns, waiting, usageOf } = traffic;
    const held = inputsOf(node).filter((input) => waiting.has(input));
    const exits = exitsOf(node);
    this.#traffic = traffic;
    this.#heldVia = new Map(exits.map((exit) => [exit, held.filter((input) => turns.leadsTo(input, exit))]));
    // The exits that would explain least get the first claim to be innocent.
    this.#full = exits.filter((exit) => !waiting.has(exit) && neverRests(usageOf(exit)))
      .sort((a, b) => this.#explained(a) - this.#explained(b) || this.#utilization(a) - this.#utilization(b));
    this.#flows = new LineRateFlows(node, this.#full, traffic);
  }

  of(input: FabricPort): Blame {
    const { waiting, usageOf } = this.#traffic;
    const exits = [...this.#heldVia.keys()].filter((exit) => this.#heldVia.get(exit)!.includes(input));
    const roots = exits.filter((exit) =>
      this.#full.includes(exit) && this.#flows.alibiOf(exit) === Alibi.None
    );
    const onward = exits.filter((exit) => waiting.has(exit) && this.#wasBusyEnough(exit, input));
    const measured = onward.filter((exit) => usageOf(exit)?.ticks !== undefined);
    const next = this.#likeliestOnward(input, measured.length || roots.length ? measured : onward);
    if (next.length || roots.length) {
      const fitsAsWell = (exit: FabricPort): boolean =>
        roots.some((root) =>
          this.#explained(exit) >= this.#explained(root) && this.#flows.couldSwap(exit, root)
        );
      return { exits: [...roots, ...next], otherSuspects: exits.filter(fitsAsWell) };
    }
    // An exit whose waiting is hidden may be the reason, so beside it only a full one can be named.
    const isHidden = exits.some((exit) =>
      usageOf(exit)?.ticks === undefined && usageOf(exit)?.sentBytes !== 0
    );
    const calm = exits.filter((exit) => isHidden ? this.#full.includes(exit) : !waiting.has(exit));
    return usageOf(input)?.waitShare === undefined
      ? this.#standingOut(input, calm)
      : this.#busiest(input, calm);
  }

  #utilization(port: FabricPort): number {
    return this.#traffic.usageOf(port)?.utilization ?? 0;
  }

  /** How many waiting inputs it could hold up. */
  readonly #explained = memoized((exit: FabricPort) =>
    this.#heldVia.get(exit)!.filter((input) => this.#wasBusyEnough(exit, input)).length
  );

  #wasBusyEnough(exit: FabricPort, input: FabricPort): boolean {
    const [own, held] = [exit, input].map(this.#traffic.usageOf);
    if (own?.waitShare !== undefined && own.utilization !== undefined) {
      return busyShare(own) >= LEAST_BUSY_PER_WAIT * (held?.waitShare ?? 0);
    }
    const areTotalsKnown = own?.sentBytes && own.waitShareOfBusy !== undefined && held?.waitShareOfBusy;
    return !areTotalsKnown || own.sentSeconds + own.waitedSeconds >= LEAST_BUSY_PER_WAIT * held.waitedSeconds;
  }

  /** Behind one bottleneck, ports have data to send for the same time, and wait for a like part of it. */
  #likeliestOnward(input: FabricPort, exits: readonly FabricPort[]): FabricPort[] {
    const { usageOf } = this.#traffic;
    const waitOf = (port: FabricPort): number => usageOf(port)?.leastWaitShareOfBusy ?? 0;
    const fit = (exit: FabricPort): number =>
      busyShare(usageOf(exit)) - Math.abs(waitOf(exit) - waitOf(input));
    return exits.toSorted((a, b) => fit(b) - fit(a)).slice(0, 1);
  }

  /** No exit is sure to be the root. Where the congestion came and went, none need even be full. */
  #busiest(input: FabricPort, exits: readonly FabricPort[]): Blame {
    const { usageOf } = this.#traffic;
    const alibi = (exit: FabricPort): number => this.#flows.alibiOf(exit);
    const possible = exits.filter((exit) => this.#utilization(exit) > 0 && this.#wasBusyEnough(exit, input));
    // A port that never rests is held up by one that never does.
    const fitting = possible.filter((exit) =>
      neverRests(usageOf(input)) ? this.#full.includes(exit) : alibi(exit) !== Alibi.Strong
    );
    const [root, ...others] = (fitting.length ? fitting : possible).sort((a, b) =>
      this.#explained(b) - this.#explained(a) || alibi(a) - alibi(b) ||
      Number(isSlowerThanPeers(b)) - Number(isSlowerThanPeers(a)) ||
      this.#utilization(b) - this.#utilization(a)
    );
    if (!root) return { exits: [] };
    return {
      exits: [root],
      otherSuspects: others.filter((exit) => this.#explained(exit) === this.#explained(root)),
    };
  }

  /** Without the time or the tick, only a link that is slower or far busier than the rest can be named. */
  #standingOut(input: FabricPort, exits: readonly FabricPort[]): Blame {
    const sent = (port: FabricPort): number => this.#traffic.usageOf(port)?.sentSeconds ?? 0;
    const suspects = exits.filter((exit) => STANDS_OUT * sent(exit) >= sent(input)).sort((a, b) =>
      sent(b) - sent(a)
    );
    const [first, second] = suspects;
    const standsOut = first && sent(first) > (second ? STANDS_OUT * sent(second) : 0);
    const root = standsOut ? first : suspects.find(isSlowerThanPeers);
    return { exits: root ? [root] : [] };
  }
}
