/** The single points of failure: each switch, director board or cable whose loss alone cuts someone off. */
import { distinct, memoized, tally } from "../../base/collections.ts";
import { SeededRandom } from "../../base/random.ts";
import { cableKey } from "../topology/planes.ts";
import type { FabricPort } from "../topology/topology.ts";
import { boardOf, type Outage, outageOf, planesOf } from "./outage.ts";
import type { Reach, Separation } from "./reach.ts";
import type { Harm, WhatIf } from "./what_if.ts";

/** Something that can fail by itself. */
export interface FailingPart extends Outage {
  readonly kind: "switch" | "board" | "cable" | "host";
}

/** Parts, each of which does much the same harm alone. */
export interface FailurePoint extends Pick<Harm, "losingFabric" | "losingRail" | "separations"> {
  readonly parts: readonly FailingPart[];
  /** No SM is left. */
  readonly losesManagers: boolean;
  /** Each part cuts the first side of the separation from only some of the second. */
  readonly isPartial: boolean;
}

/** A part, with the words of `Reach` in which it may cut a pair. */
type Suspect = readonly [FailingPart, readonly number[]];

function partsOf({ cabling }: WhatIf, { graph }: Reach): FailingPart[] {
  const switches = cabling.boxes.map(({ chips }): FailingPart => ({ kind: "switch", ...outageOf(chips) }));
  const boards = cabling.boxes.filter(({ isDirector }) => isDirector).flatMap(({ chips }) =>
    chips.map((chip) => boardOf(chip, cabling)).filter(([first], index) => first === chips[index])
  );
  const cables = Map.groupBy(graph.links, cableKey).values();
  return [
    ...switches,
    ...boards.map((chips): FailingPart => ({ kind: "board", ...outageOf(chips) })),
    ...Array.from(cables, (links): FailingPart => ({ kind: "cable", nodes: [], links })),
  ];
}

/** Any run of this order takes few links from each switch. It affects only the time that the search takes. */
function shuffled<T>(items: readonly T[]): T[] {
  return Array.from(new SeededRandom(1).shuffle(Int32Array.from(items.keys())), (index) => items[index]);
}

/**
 * If many parts can fail together and cut nobody, then none of them does so alone. A large fabric is so redundant that
 * a few dozen such trials clear all its cables. A set that fails the trial is halved.
 */
function suspectsAmong(parts: readonly FailingPart[], reach: Reach): Suspect[] {
  const { graph } = reach;
  const suspects: Suspect[] = [];
  const narrow = (set: readonly { part: FailingPart; links: number[] }[], words: readonly number[]): void => {
    const left = reach.suspectWords(graph.maskOf(set.flatMap(({ links }) => links)), words);
    if (left.length === 0 || set.length === 0) return;
    if (set.length === 1) return void suspects.push([set[0].part, left]);
    narrow(set.slice(0, set.length >> 1), left);
    narrow(set.slice(set.length >> 1), left);
  };
  for (const alike of Map.groupBy(parts, ({ kind }) => kind).values()) {
    narrow(shuffled(alike.map((part) => ({ part, links: graph.indexesOf(part.links) }))), reach.allWords);
  }
  return suspects;
}

/** A switch with end ports always cuts those off, so it cannot be tried with others. Most are the end of every path. */
function suspectsWithPorts(parts: readonly FailingPart[], whatIf: WhatIf, reach: Reach): Suspect[] {
  return parts.flatMap((part): Suspect[] => {
    if (part.nodes.some((node) => reach.isTransit(node))) return [[part, reach.allWords]];
    return whatIf.isTree && reach.isAllRouted() ? [] : [[part, []]];
  });
}

/** All SMs may be on one host, cable or leaf. */
function managerSuspects({ managers, hosts, cabling }: WhatIf, parts: readonly FailingPart[]): Suspect[] {
  const port = managers[0]?.port;
  if (!port) return [];
  const home = (port.planes.find(({ peer }) => peer)?.peer ?? port).node;
  const adapters = distinct(hosts.byHost.get(hosts.hostOf(port))!.map(({ node }) => node));
  const own: FailingPart[] = port.node.isSwitch ? [] : [
    { kind: "host", ...outageOf(adapters) },
    { kind: "cable", ...outageOf([], planesOf(port, cabling)) },
  ];
  return [...own, ...parts.filter(({ nodes }) => nodes.includes(home))].map((part) => [part, []]);
}

function pointOf([part, words]: Suspect, whatIf: WhatIf, reach: Reach): FailurePoint[] {
  const { losingFabric, losingRail, separations, islands, lostManagers } = whatIf.judge(
    part,
    reach.cutsOf(part, words),
  );
  // The ports that the part does not itself unplug.
  const beyond = new Set(islands.flat());
  const point = {
    parts: [part],
    losingFabric: losingFabric.filter((port) => beyond.has(port)),
    losingRail: losingRail.filter((port) => beyond.has(port)),
    separations,
    losesManagers: lostManagers.length > 0 && lostManagers.length === whatIf.managers.length,
    isPartial: false,
  };
  return weightsOf(point).some(Boolean) ? [point] : [];
}

/** What makes one point worse than another, the gravest first. */
function weightsOf({ losingFabric, losingRail, separations, losesManagers }: FailurePoint): number[] {
  const separated = separations.reduce(
    (sum, [these, those]) => sum + Math.min(these.length, those.length),
    0,
  );
  return [losingFabric.length, Number(losesManagers), separated, losingRail.length];
}

function worstFirst(a: FailurePoint, b: FailurePoint): number {
  const own = weightsOf(a);
  return weightsOf(b).map((weight, index) => weight - own[index]).find(Boolean) ?? 0;
}

/** Points go together that lose the same ports, and separate the same ports from some others. */
function grouped(points: readonly FailurePoint[], { hostPorts }: WhatIf): FailurePoint[] {
  const numbers = new Map(hostPorts.map((port, index) => [port, index]));
  const keyOf = memoized((ports: readonly FabricPort[]) => ports.map((port) => numbers.get(port)).join());
  const sideCounts = tally(points.flatMap(({ separations }) => separations.flat()).map(keyOf));
  const commonSideFirst = ([these, those]: Separation): Separation =>
    sideCounts.get(keyOf(those))! > sideCounts.get(keyOf(these))! ? [those, these] : [these, those];
  const turned = points.map((point) => ({ ...point, separations: point.separations.map(commonSideFirst) }));
  const groups = Map.groupBy(turned, ({ losingFabric, losingRail, separations, losesManagers }) => {
    const sides = separations.length === 1 ? [separations[0][0]] : separations.flat();
    return [losesManagers, ...[losingFabric, losingRail, ...sides].map(keyOf)].join(";");
  });
  return Array.from(groups.values(), (alike) => {
    const separations = alike[0].separations.map(([these], index): Separation => {
      const those = new Set<FabricPort>();
      for (const point of alike) point.separations[index][1].forEach((port) => those.add(port));
      return [these, [...those]];
    });
    const isPartial = alike.some((point) => point.separations[0]?.[1].length !== separations[0]?.[1].length);
    return { ...alike[0], parts: alike.flatMap(({ parts }) => parts), separations, isPartial };
  });
}

/** The worst come first. That a host needs its own cable and leaf is left out, unless no SM would be left. */
export function failurePointsOf(whatIf: WhatIf): FailurePoint[] {
  const [reach] = whatIf.reaches;
  const parts = partsOf(whatIf, reach);
  const endPorts = [
    ...whatIf.hostPorts.flatMap(({ planes }) => planes),
    ...whatIf.managers.map(({ port }) => port),
  ];
  const homes = new Set(endPorts.map((port) => (port.peer ?? port).node));
  const hasPorts = ({ nodes }: FailingPart): boolean => nodes.some((node) => homes.has(node));
  // These would fail every trial that they are in.
  const sole = reach.soleUplinks();
  const wordsOf = ({ kind, links }: FailingPart): readonly number[] | undefined =>
    kind === "cable" ? reach.graph.indexesOf(links).map((link) => sole.get(link)).find(Boolean) : undefined;
  const suspects = new Map([
    ...managerSuspects(whatIf, parts),
    ...suspectsWithPorts(parts.filter(hasPorts), whatIf, reach),
    ...parts.filter(wordsOf).map((part): Suspect => [part, wordsOf(part)!]),
    ...suspectsAmong(parts.filter((part) => !hasPorts(part) && !wordsOf(part)), reach),
  ]);
  const order = new Map(parts.map((part, index) => [part, index]));
  const inOrder = [...suspects].sort(([a], [b]) => (order.get(a) ?? -1) - (order.get(b) ?? -1));
  return grouped(inOrder.flatMap((suspect) => pointOf(suspect, whatIf, reach)).sort(worstFirst), whatIf);
}
