/**
 * A tree as it was meant to be built: with the uplinks that its pattern lacks, and each at its peers' rate. What
 * limits traffic then is only how much can leave or enter each leaf and each pod, which is oversubscription.
 */
import { commonest, connected, tally } from "../../base/collections.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Endpoints } from "../routing/endpoints.ts";
import type { Flows, Stage } from "../routing/flows.ts";
import { ROUNDING } from "../routing/load.ts";
import type { Structure } from "../structure/structure.ts";
import { dataGbps } from "../topology/link.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Carrier } from "./efficiency.ts";

/** A leaf or a pod, with the cables that lead out of it. */
interface Part {
  readonly gbps: number;
  readonly lacking: readonly UplinkLack[];
  readonly slow: readonly FabricPort[];
  /** In the current stage. */
  leaving: number;
  entering: number;
}

export interface UplinkLack {
  readonly box: Box;
  readonly cables: number;
}

/** Up to so many switches there is only one way between two hosts, though it makes no pattern. */
const TRIVIAL_TREE = 2;

export function isTree({ levels, cabling }: Structure): boolean {
  return levels.length > 0 || cabling.boxes.length <= TRIVIAL_TREE;
}

function lackedUplinks({ missingCables, missingSwitches, starvedSwitches }: Structure): Map<Box, number> {
  const below = missingSwitches.filter(({ isCertain }) => isCertain)
    .flatMap(({ tier, neighbours }) => neighbours.filter(({ box }) => box.tier < tier));
  return tally([
    ...missingCables.map(({ lower }) => lower.box),
    ...below.flatMap(({ box, ports }) => Array<Box>(Math.max(1, ports.length)).fill(box)),
    ...starvedSwitches.flatMap(({ box, count, expected }) =>
      Array<Box>(Math.max(0, expected - count)).fill(box)
    ),
  ]);
}

/** The parts below one tier of uplinks, for each of their switches. */
function partsOf(
  boxes: readonly Box[],
  tier: number,
  lacked: ReadonlyMap<Box, number>,
  unstated: number,
): Map<Box, Part> {
  const lower = boxes.filter((box) => box.tier <= tier);
  const groups = connected(lower, (box) => tier === 0 ? [] : box.cables.keys()).map((members) => {
    const inside = new Set(members);
    const cables = members.flatMap((box) => {
      const planes = box.isMultiPlane ? box.chips.length : 1;
      const uplinks = box.portsTo([...box.cables.keys()].filter((other) => !inside.has(other)));
      return uplinks.map((port) => ({ port, gbps: planes * (dataGbps(port) ?? unstated) }));
    });
    return { members, cables };
  });
  const rates = groups.flatMap(({ cables }) => cables.map(({ gbps }) => gbps)).sort((a, b) => b - a);
  const usual = commonest(rates)?.value ?? unstated;
  return new Map(groups.flatMap(({ members, cables }) => {
    const lacking = members.filter((box) => box.tier === tier && lacked.has(box))
      .map((box) => ({ box, cables: lacked.get(box)! }));
    const part = {
      gbps: cables.reduce((sum, { gbps }) => sum + Math.max(gbps, usual), 0) +
        lacking.reduce((sum, { cables }) => sum + cables * usual, 0),
      lacking,
      slow: cables.filter(({ gbps }) => gbps < usual - ROUNDING).map(({ port }) => port),
      leaving: 0,
      entering: 0,
    };
    return members.map((box): [Box, Part] => [box, part]);
  }));
}

function share(part: Part | undefined, direction: "leaving" | "entering"): number {
  return part?.gbps && part[direction] > part.gbps ? part.gbps / part[direction] : 1;
}

export class Design implements Carrier {
  readonly losesFlows = false;
  readonly #host: Int32Array;
  readonly #parts: readonly Part[];
  /** By tier and endpoint. A host that hangs on a spine is in no leaf. */
  readonly #partOf: readonly (readonly (Part | undefined)[])[];
  /** The parts whose uplinks any stage has used. */
  readonly #used = new Set<Part>();

  /** `unstated` is the rate of a link whose file gives none. */
  constructor(structure: Structure, endpoints: Endpoints, unstated: number) {
    const { cabling, levels } = structure;
    const lacked = lackedUplinks(structure);
    const tiers = Array.from(
      { length: Math.max(1, levels.length) },
      (_, tier) => partsOf(cabling.boxes, tier, lacked, unstated),
    );
    const homes = endpoints.ports.map((port) => port.planes.find(({ peer }) => peer)?.peer);
    this.#host = endpoints.host;
    this.#parts = [...new Set(tiers.flatMap((parts) => [...parts.values()]))];
    this.#partOf = tiers.map((parts) => homes.map((port) => port && parts.get(cabling.boxOf(port))));
  }

  /** The switches that lack uplinks, where the traffic would have used them. */
  get lacking(): UplinkLack[] {
    return [...this.#used].flatMap(({ lacking }) => lacking);
  }

  /** Likewise the uplinks that are slower than their peers. */
  get slow(): FabricPort[] {
    return [...this.#used].flatMap(({ slow }) => slow);
  }

  get slowdown(): number {
    const tightest = (least: number, part: Part): number =>
      Math.min(least, share(part, "leaving"), share(part, "entering"));
    return 1 / this.#parts.reduce(tightest, 1);
  }

  lay(stage: Stage): void {
    for (const part of this.#parts) Object.assign(part, { leaving: 0, entering: 0 });
    for (const partOf of this.#partOf) {
      for (const flows of stage) {
        if (flows.targets) this.#layPairs(flows, flows.targets, partOf);
        else this.#layAllToAll(flows, partOf);
      }
    }
    for (const part of this.#parts) if (part.leaving + part.entering > ROUNDING) this.#used.add(part);
  }

  sharesOf({ senders, targets = senders }: Flows): Float64Array {
    return Float64Array.from(senders, (sender, pair) =>
      this.#partOf.reduce((least, partOf) => {
        const [from, to] = [partOf[sender], partOf[targets[pair]]];
        return from === to ? least : Math.min(least, share(from, "leaving"), share(to, "entering"));
      }, 1));
  }

  #layPairs({ senders, gbps }: Flows, targets: Int32Array, partOf: readonly (Part | undefined)[]): void {
    for (let pair = 0; pair < senders.length; pair++) {
      const from = partOf[senders[pair]];
      const to = partOf[targets[pair]];
      if (from && from !== to) from.leaving += gbps;
      if (to && from !== to) to.entering += gbps;
    }
  }

  /** Of the flows between a part and the rest, those within one host do not enter the fabric. */
  #layAllToAll({ senders, gbps }: Flows, partOf: readonly (Part | undefined)[]): void {
    const addAcross = (members: readonly number[], each: number): void => {
      for (const [part, inside] of tally(members.map((member) => partOf[member]))) {
        if (!part) continue;
        part.leaving += inside * (members.length - inside) * each;
        part.entering = part.leaving;
      }
    };
    addAcross([...senders], gbps);
    for (const siblings of Map.groupBy(senders, (sender) => this.#host[sender]).values()) {
      addAcross(siblings, -gbps);
    }
  }
}
