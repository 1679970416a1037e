/** Repeats a sweep during which the fabric changed, so that its result is true of one state of the fabric. */
import type { MadClient } from "../../mad/engine/client.ts";
import { type FabricPort, Topology } from "../topology/topology.ts";
import { walk } from "../topology/walk.ts";
import { type Change, rereadAll } from "./changes.ts";
import type { WalkOptions } from "./classic_walk.ts";
import { type DiscoverOptions, type Walk, walkFabric } from "./discover.ts";
import { RouteWatch } from "./watch.ts";

const MAX_ROUNDS = 3;
/** Time for the subnet manager to answer a change, so that the next round does not meet its work half done. */
const SETTLING_MS = 500;

/** What changed while a fabric was being swept. */
export interface Unrest {
  /** What the rounds that were given up had seen, if only in part, oldest first. */
  readonly earlier: readonly Topology[];
  readonly changes: readonly Change[];
  /** Those of the changes that came during the last round, and that its result does not reflect. */
  readonly unsettled: readonly Change[];
}

export const AT_REST: Unrest = { earlier: [], changes: [], unsettled: [] };

export interface SteadyOptions {
  readonly signal?: AbortSignal;
  /** Whether a change is worth another round. All are by default. */
  readonly isNews?: (change: Change) => boolean;
}

function endsDisagree(link: FabricPort): boolean {
  return link.state !== link.peer!.state || link.physicalState !== link.peer!.physicalState;
}

/** One attempt at a sweep. Its requests carry its `signal`, which aborts when the fabric is seen to change. */
export class Round implements Disposable {
  readonly changes: Change[] = [];
  readonly signal: AbortSignal;
  readonly #controller = new AbortController();
  readonly #watch: RouteWatch;

  /** `unrest` is that of the rounds before. */
  constructor(
    readonly mad: MadClient,
    readonly number: number,
    readonly unrest: Unrest,
    readonly options: SteadyOptions,
  ) {
    const own = this.#controller.signal;
    this.signal = options.signal ? AbortSignal.any([own, options.signal]) : own;
    this.#watch = new RouteWatch(mad, (change) => this.note(change));
  }

  /** All that the round has discovered so far. */
  get seen(): Topology | undefined {
    const { topology, origin } = this.#watch;
    if (topology || !origin) return topology;
    return new Topology(
      [...walk([origin]).keys()],
      origin,
      origin.isSwitch ? 0 : origin.externalPorts[0]?.number,
    );
  }

  /** Discovers the whole fabric. No directed route crosses a link that has gone down before, if another way exists. */
  async discover(options: DiscoverOptions & WalkOptions = {}): Promise<Walk> {
    const downed = this.unrest.changes.filter(({ kind }) => kind === "down").flatMap(({ port }) => port.ends);
    const isUnsteady = ({ node, number }: FabricPort): boolean =>
      downed.some((port) => port.number === number && port.node.guid === node.guid);
    const walk = await walkFabric(this.mad, {
      ...options,
      signal: this.signal,
      avoids: downed.length ? isUnsteady : undefined,
      onStart: (origin) => {
        this.#watch.origin = origin;
      },
    });
    this.follow(walk.topology);
    // The ends of a link are read at different times, so those that disagree may have changed in between.
    await this.reread(walk.topology.links.filter(endsDisagree).flatMap(({ ends }) => ends));
    this.signal.throwIfAborted();
    return walk;
  }

  /** Reads ports again, and notes each that has changed. */
  reread(ports: Iterable<FabricPort>): Promise<void> {
    return rereadAll(this.mad, ports, { signal: this.signal }, (change) => this.note(change));
  }

  /** Watches the routes of a topology that is already known. */
  follow(topology: Topology): void {
    this.#watch.origin = topology.origin;
    this.#watch.topology = topology;
  }

  /** The last round goes on whatever changes, unless the local link goes down: then nothing more would answer. */
  note(change: Change): void {
    if (this.options.isNews?.(change) === false) return;
    const isLocal = change.kind === "down" && change.port.node === this.#watch.origin &&
      !change.port.node.isSwitch;
    if (!this.changes.some(({ port }) => port === change.port)) this.changes.push(change);
    if (this.number < MAX_ROUNDS || (isLocal && this.number === MAX_ROUNDS)) this.#controller.abort();
  }

  [Symbol.dispose](): void {
    this.#watch[Symbol.dispose]();
  }
}

/** Runs `sweep` until a round sees no change, or three rounds have. Rejects if the local port itself has gone. */
export async function untilSteady<T>(
  mad: MadClient,
  sweep: (round: Round) => Promise<T>,
  options: SteadyOptions = {},
): Promise<{ result: T; unrest: Unrest }> {
  let unrest = AT_REST;
  for (let number = 1;; number++) {
    const round = new Round(mad, number, unrest, options);
    const result = await attempt(round, sweep);
    options.signal?.throwIfAborted();
    if (mad.portFailure) throw mad.portFailure;
    const changes = [...unrest.changes, ...round.changes];
    if (!round.signal.aborted) {
      return { result: result!, unrest: { ...unrest, changes, unsettled: round.changes } };
    }
    unrest = { earlier: [...unrest.earlier, round.seen!], changes, unsettled: [] };
    await mad.pause(SETTLING_MS);
  }
}

async function attempt<T>(round: Round, sweep: (round: Round) => Promise<T>): Promise<T | undefined> {
  using _ = round;
  try {
    return await sweep(round);
  } catch (error) {
    if (round.signal.aborted) return undefined;
    throw error;
  }
}
