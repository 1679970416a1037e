/**
 * A full link need hold up nobody: one flow at line rate fills every link of its path. So at each switch the full exits
 * are paired with inputs that are as full and do not wait, and only those that are left over are sure to be roots.
 */
import { memoized } from "../../../base/collections.ts";
import type { Usage } from "../../counters/usage.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { type MeasuredTraffic, neverRests } from "./traffic.ts";
import { inputsOf } from "./turns.ts";

/** Two ports carry the same traffic if their counts agree this well. They are read at slightly different times. */
const SAME_TRAFFIC = 0.02;

/** How well a flow at line rate accounts for a full exit. */
export const Alibi = {
  None: 0,
  /** An input is as full, but may be a root itself, or a host whose traffic goes elsewhere. */
  Weak: 1,
  /** A route between hosts on different switches is as full from end to end. */
  Strong: 2,
} as const;
type Alibi = typeof Alibi[keyof typeof Alibi];

function bytesPerSecond(usage: Usage | undefined): number {
  return usage?.utilization ? usage.utilization * usage.dataRate : 0;
}

export class LineRateFlows {
  readonly #traffic: MeasuredTraffic;
  readonly #inputs: readonly FabricPort[];
  readonly #exitByInput = new Map<FabricPort, FabricPort>();
  readonly #alibis = new Map<FabricPort, Alibi>();
  /** By exit and input. */
  readonly #judged = memoized((_: FabricPort) => new Map<FabricPort, Alibi>());

  /** Of the `full` exits of the switch, the earlier have the first claim to an input. */
  constructor(node: FabricNode, full: readonly FabricPort[], traffic: MeasuredTraffic) {
    this.#traffic = traffic;
    this.#inputs = inputsOf(node);
    for (const least of [Alibi.Strong, Alibi.Weak]) {
      for (const exit of full) {
        if (!this.#alibis.has(exit) && this.#pair(exit, least, new Set())) this.#alibis.set(exit, least);
      }
    }
    if (traffic.turns.isSpread) this.#pairWithParts(full.filter((exit) => !this.#alibis.has(exit)));
  }

  alibiOf(exit: FabricPort): Alibi {
    return this.#alibis.get(exit) ?? Alibi.None;
  }

  /** Whether the flow that accounts for one exit might as well leave by the other. */
  couldSwap(exit: FabricPort, other: FabricPort): boolean {
    const [input] = [...this.#exitByInput].find(([, own]) => own === exit) ?? [];
    return input !== undefined && this.#alibiBy(input, other) >= this.alibiOf(exit);
  }

  /** Gives an exit an input of its own, if need be by finding another for the exit that has it. */
  #pair(exit: FabricPort, least: Alibi, tried: Set<FabricPort>): boolean {
    for (const input of this.#inputs) {
      if (tried.has(input) || this.#alibiBy(input, exit) < least) continue;
      tried.add(input);
      const rival = this.#exitByInput.get(input);
      if (rival && !this.#pair(rival, this.alibiOf(rival), tried)) continue;
      this.#exitByInput.set(input, exit);
      return true;
    }
    return false;
  }

  #alibiBy(input: FabricPort, exit: FabricPort): Alibi {
    const known = this.#judged(exit);
    if (!known.has(input)) known.set(input, this.#judge(input, exit));
    return known.get(input)!;
  }

  #judge(input: FabricPort, exit: FabricPort): Alibi {
    const { turns } = this.#traffic;
    if (!this.#isAsFull(input, exit) || !turns.leadsTo(input, exit)) return Alibi.None;
    const isLocal = !input.node.isSwitch && !exit.peer!.node.isSwitch;
    if (isLocal) return Alibi.Weak;
    return turns.isSpread || this.#isWholeFlow(input, exit) ? Alibi.Strong : Alibi.Weak;
  }

  #isAsFull(port: FabricPort, exit: FabricPort): boolean {
    const { waiting, usageOf } = this.#traffic;
    const ratio = bytesPerSecond(usageOf(port)) / bytesPerSecond(usageOf(exit));
    return !waiting.has(port) && neverRests(usageOf(port)) && Math.abs(ratio - 1) <= SAME_TRAFFIC;
  }

  /** Whether two links are part of a route from host to host on which every link is as full. */
  #isWholeFlow(input: FabricPort, exit: FabricPort): boolean {
    return this.#targetsAtLineRate(exit).some((target) =>
      this.#comesAtLineRate(input, target, exit, new Set())
    );
  }

  readonly #targetsAtLineRate = memoized((exit: FabricPort) => {
    const { turns } = this.#traffic;
    const isAsFull = (port: FabricPort): boolean => this.#isAsFull(port, exit);
    return turns.destinationsOf(exit)
      .filter((target) => isAsFull(target.peer!) && turns.routeBeyond(exit, target).every(isAsFull));
  });

  #comesAtLineRate(port: FabricPort, target: FabricPort, exit: FabricPort, seen: Set<FabricPort>): boolean {
    if (seen.has(port) || !this.#traffic.turns.carries(port, target) || !this.#isAsFull(port, exit)) {
      return false;
    }
    seen.add(port);
    return !port.node.isSwitch ||
      inputsOf(port.node).some((input) => this.#comesAtLineRate(input, target, exit, seen));
  }

  /** Where packets spread, a flow arrives in parts by all the links from other switches, none of which may wait. */
  #pairWithParts(exits: readonly FabricPort[]): void {
    const { waiting, usageOf, turns } = this.#traffic;
    const trunks = this.#inputs.filter((input) => input.node.isSwitch && !this.#exitByInput.has(input));
    let claimed = 0;
    for (const exit of exits) {
      const ways = trunks.filter((input) => turns.leadsTo(input, exit));
      const arriving = ways.reduce((sum, input) => sum + bytesPerSecond(usageOf(input)), 0);
      const leaving = bytesPerSecond(usageOf(exit));
      if (ways.some((input) => waiting.has(input)) || arriving - claimed < (1 - SAME_TRAFFIC) * leaving) {
        continue;
      }
      claimed += leaving;
      this.#alibis.set(exit, Alibi.Weak);
    }
  }
}
