/** What the stages of a pattern do to each link, and which links hold it back. */
import { flowsCrossing } from "../routing/crossings.ts";
import { type FlowLoss, type Load, ROUNDING } from "../routing/load.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Traffic } from "./patterns.ts";

/** Each of the senders has a flow to at least one of the targets. */
export interface Meeting {
  readonly senders: readonly FabricPort[];
  readonly targets: readonly FabricPort[];
}

/** One direction of a link that is offered more than it can carry. */
export interface Bottleneck {
  readonly exit: FabricPort;
  readonly gbps: number;
  /** In how many stages no link is busier. */
  readonly limitedStages: number;
  /** Its worst stage, counted from 0. The rest is of that stage. */
  readonly stage: number;
  readonly flows: number;
  /** What it is offered, as a multiple of its rate. */
  readonly demand: number;
  /** None for a host's own link, where they are all the host's. */
  readonly meetings: readonly Meeting[];
}

interface Overload {
  readonly link: number;
  worst: Pick<Bottleneck, "stage" | "flows" | "demand">;
  limitedStages: number;
  /** The time that it adds to the stages that it limits. */
  delay: number;
}

export class LoadRecord {
  /** By stage: the most flows on one link. */
  readonly worstLoads: number[] = [];
  readonly broken: FlowLoss = { count: 0 };
  readonly unknown: FlowLoss = { count: 0 };
  readonly #load: Load;
  readonly #overloads: (Overload | undefined)[];
  /** By link, as in its overload, for the loop over millions of them. */
  readonly #worstDemands: Float64Array;

  constructor(load: Load) {
    this.#load = load;
    this.#overloads = new Array(load.flows.length).fill(undefined);
    this.#worstDemands = new Float64Array(load.flows.length);
  }

  get overloadedCount(): number {
    return this.#overloads.filter(Boolean).length;
  }

  /** Takes note of the stage that lies on the load now. */
  readonly note = (stage: number): void => {
    const load = this.#load;
    const { slowdown, used, flows: flowsOn, gbps, capacity } = load;
    const worstDemands = this.#worstDemands;
    let worstLoad = 0;
    for (let place = 0; place < used.length; place++) {
      const link = used[place];
      const flows = flowsOn[link];
      if (flows > worstLoad) worstLoad = flows;
      if (gbps[link] <= capacity[link]) continue;
      const demand = load.demandOn(link);
      const isNews = demand > worstDemands[link] + ROUNDING || demand > slowdown - ROUNDING;
      if (demand < 1 + ROUNDING || !isNews) continue;
      this.#overloads[link] ??= { link, worst: { stage, flows, demand }, limitedStages: 0, delay: 0 };
      const overload = this.#overloads[link]!;
      if (demand > worstDemands[link] + ROUNDING) overload.worst = { stage, flows, demand };
      worstDemands[link] = overload.worst.demand;
      if (demand < slowdown - ROUNDING) continue;
      overload.limitedStages++;
      overload.delay += slowdown - 1;
    }
    this.worstLoads.push(worstLoad);
    for (const kind of ["broken", "unknown"] as const) {
      this[kind].count += load[kind].count;
      this[kind].example ??= load[kind].example;
    }
  };

  /** Those that cost the most time, and then the busiest. */
  bottlenecks(traffic: Traffic, count: number): Bottleneck[] {
    const load = this.#load;
    const coarse = (value: number): number => Math.round(value / ROUNDING);
    // A host's link that is too slow one way is so both ways, and is listed once.
    const repeats = new Set(
      [...load.endpoints.ports.keys()].filter((at) => this.#overloads[load.linkFrom(at)]).map((at) =>
        load.linkTo(at)
      ),
    );

    const chosen = this.#overloads.flatMap((overload) =>
      overload && !repeats.has(overload.link) ? overload : []
    )
      .sort((a, b) => coarse(b.delay - a.delay) || coarse(b.worst.demand - a.worst.demand)).slice(0, count);
    const trunks = Map.groupBy(
      chosen.filter(({ link }) => !load.isOwnLink(link)),
      ({ worst }) => worst.stage,
    );
    const portsOf = (endpoints: readonly number[]): FabricPort[] =>
      endpoints.map((at) => load.endpoints.ports[at]);
    const meetings = new Map<Overload, Meeting[]>();
    for (const [stage, overloads] of trunks) {
      const crossings = flowsCrossing(load.batches, traffic.stage(stage), overloads.map(({ link }) => link));
      for (const [index, overload] of overloads.entries()) {
        meetings.set(
          overload,
          crossings[index].map(({ senders, targets }) => ({
            senders: portsOf(senders),
            targets: portsOf(targets),
          })),
        );
      }
    }
    return chosen.map((overload) => ({
      exit: load.exitOf(overload.link),
      gbps: load.capacity[overload.link],
      limitedStages: overload.limitedStages,
      ...overload.worst,
      meetings: meetings.get(overload) ?? [],
    }));
  }
}
