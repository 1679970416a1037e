/** Findings about cables between switches: those that are missing, and those in the wrong place. */
import { append, distinct, tally } from "../../../../base/collections.ts";
import { shortList } from "../../../../base/lists.ts";
import { counted } from "../../../../base/text.ts";
import { QUORUM } from "../../../structure/norm.ts";
import type { Box } from "../../../cabling/boxes.ts";
import type { Cabling } from "../../../cabling/cabling.ts";
import { expectedEnds, type MissingCable } from "../../../structure/missing_cables.ts";
import type { Stray } from "../../../structure/strays.ts";
import type { Structure } from "../../../structure/structure.ts";
import type { Shortfall } from "../../../structure/uplinks.ts";
import type { NameMap } from "../../../naming/name_map.ts";
import type { FabricPort } from "../../../topology/topology.ts";
import type { Link, Measurement } from "../../finding.ts";
import type { Draft, Findings } from "../../findings.ts";
import { clusters } from "../../grouping.ts";
import { type Discrepancy, draftOf } from "../discrepancy.ts";
import { LOOPED_CABLE } from "../kinds.ts";
import { emptyPortsFor, mayHoldCable } from "./excuses.ts";
import {
  boxText,
  endOf,
  expectedEndText,
  majorityOf,
  nodesOf,
  PATTERN,
  tierCount,
  tierNoun,
} from "./wording.ts";

/** A link that does not answer is up at both ends. A port that is disabled, or already blamed, is enough alone. */
function isExplained({ lower, uppers }: MissingCable, findings: Findings): boolean {
  const near = emptyPortsFor(lower);
  const far = uppers.flatMap(emptyPortsFor);
  const isBlamed = (port: FabricPort): boolean =>
    !port.isRead || (!port.isLinkUp && findings.causeAt(port) !== undefined);
  const likely = [lower, ...uppers].flatMap(({ port }) => port && !port.peer ? port : []);
  return [...near, ...far].some(isBlamed) || likely.some(mayHoldCable) ||
    (near.some(mayHoldCable) && far.some(mayHoldCable));
}

function farText({ uppers }: MissingCable, names: NameMap): string {
  const texts = uppers.map((end) => expectedEndText(end, names));
  return texts.length > 1 ? `one of ${shortList(texts, 8)}` : texts[0];
}

function linkOf(cable: MissingCable, names: NameMap): Link {
  const { lower, uppers } = cable;
  if (uppers.length === 1) return { from: endOf(lower), to: endOf(uppers[0]) };
  return {
    from: endOf(lower),
    to: { name: `a ${tierNoun(lower.box.tier + 1)}`, isOneOfSeveral: true },
    note: `to ${farText(cable, names)}`,
  };
}

function uplinksLine({ lower, expected, agreeing, compared }: Shortfall): string {
  return `${agreeing} of the ${tierCount(compared, lower.tier)} have ${counted(expected, "uplink")}.`;
}

function uplinksFigure({ lower, count, expected }: Shortfall): Measurement {
  return {
    name: "uplinks",
    value: count,
    limit: expected,
    where: nodesOf([lower])[0] ?? { name: lower.name },
  };
}

function asMissing(title: string, cables: readonly MissingCable[], names: NameMap): Discrepancy {
  const shortfalls = distinct(cables.map(({ shortfall }) => shortfall));
  const ends = cables.flatMap(expectedEnds);
  const ports = ends.flatMap(emptyPortsFor);
  const evidence = [uplinksLine(shortfalls[0])];
  if (ends.some(({ port }) => port)) {
    evidence.push(
      "The ports shown are the likely ones: they are empty, and fit the pattern of the other cables.",
    );
  }
  return {
    form: "missingCable",
    title,
    links: cables.map((cable) => linkOf(cable, names)),
    nodes: nodesOf(ends.map(({ box }) => box)),
    evidence,
    measurements: [...shortfalls.map(uplinksFigure), ...majorityOf(shortfalls[0])],
    explains: ports,
    restsOn: ports,
  };
}

/** By the lower switch, unless an upper one lacks so many that it is the suspect. */
function missingCablesOf(cables: readonly MissingCable[], names: NameMap): Discrepancy[] {
  const byUpper = Map.groupBy(
    cables.filter(({ uppers }) => uppers.length === 1),
    ({ uppers }) => uppers[0].box,
  );
  const suspects = [...byUpper].filter(([upper, own]) =>
    distinct(own.map(({ shortfall }) => shortfall)).length >= QUORUM &&
    2 * own.length >= upper.portsToTier(upper.tier - 1).length
  );
  const taken = new Set(suspects.flatMap(([, own]) => own));
  const byLower = Map.groupBy(cables.filter((cable) => !taken.has(cable)), ({ shortfall }) => shortfall);
  return [
    ...suspects.map(([upper, own]) => {
      const lowers = tierCount(distinct(own.map(({ shortfall }) => shortfall)).length, upper.tier - 1);
      return asMissing(`${boxText(upper, names)} lacks ${own.length} cables to ${lowers}`, own, names);
    }),
    ...Array.from(
      byLower,
      ([{ lower, count, expected }, own]) =>
        asMissing(`${boxText(lower, names)} has ${counted(count, "uplink")} of ${expected}`, own, names),
    ),
  ];
}

/** What the cable does, and what most switches of its tier do. */
function strayWords(
  { way, port, uplinks, agreeing, compared }: Stray,
  cabling: Cabling,
): [verb: string, rule: string] {
  const { tier } = cabling.boxOf(port);
  const most = `${agreeing} of the ${tierCount(compared, tier)}`;
  const noun = tierNoun(tier);
  const above = tierNoun(tier + 1);
  const words: Record<Stray["way"], [string, string]> = {
    loop: [
      "joins a switch to itself",
      `Such a cable carries no traffic. Switches without one: ${agreeing} of ${compared}.`,
    ],
    sideways: [`joins a ${noun} to a ${noun}`, `${most} have no cable to another.`],
    skipping: [
      `joins a ${noun} to a ${tierNoun(cabling.boxOf(port.peer!).tier)}`,
      `${most} have no cable that skips a tier.`,
    ],
    crossing: tier === 0
      ? ["leads into another pod", `${most} are cabled only to the spines of their own pod.`]
      : ["leads to another group of cores", `${most} are cabled only to their own group.`],
    surplus: [
      `leads to the wrong ${above}`,
      `${most} with ${uplinks} uplinks have as many to one ${above} as to the next.`,
    ],
  };
  return words[way];
}

function placeLines(cables: readonly MissingCable[], names: NameMap): string[] {
  const places = cables.map((cable) => `${expectedEndText(cable.lower, names)} and ${farText(cable, names)}`);
  return Array.from(
    tally(places),
    ([place, count]) => `${count > 1 ? `${count} cables belong` : "A cable belongs"} between ${place}.`,
  );
}

function asMisplaced(
  strays: readonly Stray[],
  cables: readonly MissingCable[],
  cabling: Cabling,
  names: NameMap,
): Discrepancy {
  const [first] = strays;
  const isSwap = strays.length === 2 && cables.length === 2 &&
    cables.every((cable) => distinct(cable.strays).length === 2);
  const isLoop = strays.every(({ way }) => way === "loop");
  const heading = (): Partial<Discrepancy> => {
    const [box, otherBox] = distinct(strays.map(({ port }) => cabling.boxOf(port)));
    if (isLoop) return { kind: LOOPED_CABLE, title: `Switch ${boxText(box, names)} is cabled to itself` };
    if (isSwap) {
      return { subject: `The cables of ${strays.map(({ port }) => names.port(port)).join(" and ")}` };
    }
    const whose = otherBox ? "between switches" : `of ${boxText(box, names)}`;
    if (strays.length > 1) return { subject: `${strays.length} cables ${whose}` };
    return { title: `The cable ${names.between(first.port)} ${strayWords(first, cabling)[0]}` };
  };
  const lastStrayOf = new Map(
    strays.flatMap((stray) => stray.alternatives?.map((port) => [port, stray]) ?? []),
  );
  const noted = (from: FabricPort, note?: string): Link => ({ from, to: from.peer, note });
  const links = strays.flatMap((stray) => [
    noted(stray.port, strays.length > 1 && !isLoop ? strayWords(stray, cabling)[0] : undefined),
    ...(stray.alternatives ?? []).filter((port) => lastStrayOf.get(port) === stray)
      .map((port) => noted(port, "or this one, which joins the same switches")),
  ]);
  const ports = cables.flatMap(expectedEnds).flatMap(emptyPortsFor);
  const misplaced = cables.length > 0 ? "misplacedCable" : "extraCable";
  return {
    form: isSwap ? "swappedCables" : misplaced,
    ...heading(),
    isPlural: strays.length > 1,
    links,
    evidence: [
      ...distinct(strays.map((stray) => strayWords(stray, cabling)[1])),
      ...placeLines(cables, names),
    ],
    measurements: [{ name: "misplacedCables", value: strays.length, limit: 0 }, ...majorityOf(first)],
    explains: ports,
    restsOn: ports,
  };
}

export function cableDrafts(
  { strays, missingCables, cabling }: Structure,
  names: NameMap,
  findings: Findings,
): Draft[] {
  const cablesOf = new Map<Stray, MissingCable[]>();
  for (const cable of missingCables) {
    for (const stray of cable.strays) append(cablesOf, stray, cable);
  }
  // The loops of one switch are one finding, as are its uneven uplinks, and the parallel cables of one pair.
  const keysOf = (stray: Stray): (MissingCable | Box | string)[] => [
    ...cablesOf.get(stray) ?? [],
    ...stray.way === "surplus" ? [cabling.boxOf(stray.port)] : [],
    stray.port.ends.map((end) => cabling.boxOf(end).index).join(),
  ];
  const isNamed = ({ port, alternatives = [] }: Stray): boolean =>
    [port, ...alternatives].some((one) => findings.causeAt(one));
  const misplaced = clusters(strays, keysOf).filter((group) => !group.every(isNamed)).map((group) =>
    asMisplaced(group, distinct(group.flatMap((stray) => cablesOf.get(stray) ?? [])), cabling, names)
  );
  const missing = missingCables.filter((cable) => cable.strays.length === 0 && !isExplained(cable, findings));
  return [...misplaced, ...missingCablesOf(missing, names)].map((one) => draftOf(one, PATTERN));
}
