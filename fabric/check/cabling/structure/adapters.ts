/** Findings about hosts: adapters on the wrong rail, and adapters that are missing. */
import { distinct } from "../../../../base/collections.ts";
import { sortedHostlist } from "../../../../base/lists.ts";
import { counted, printable } from "../../../../base/text.ts";
import { QUORUM } from "../../../structure/norm.ts";
import type { Box } from "../../../cabling/boxes.ts";
import type { MissingAdapter, ShortHost } from "../../../structure/missing_adapters.ts";
import type { Structure } from "../../../structure/structure.ts";
import { areSwapped, type WrongRail } from "../../../structure/wrong_rails.ts";
import type { NameMap } from "../../../naming/name_map.ts";
import type { Link } from "../../finding.ts";
import type { Draft, Findings } from "../../findings.ts";
import { MISSING_ADAPTER, SWAPPED_RAILS, WRONG_RAIL } from "../kinds.ts";
import { emptyPortsFor, isAnyExcused, isExcused } from "./excuses.ts";
import { boxText, endOf, expectedEndText, majorityOf, nodesOf } from "./wording.ts";

/** Swapped pairs, within a host before those between hosts; and what is left, by host. */
function mistakes(wrong: readonly WrongRail[]): WrongRail[][] {
  const left = new Set(wrong);
  const pairs: WrongRail[][] = [];
  const byHost = Map.groupBy(wrong, ({ host }) => host);
  const byLeaf = Map.groupBy(wrong, ({ adapter }) => adapter.leaf);
  const pairUp = (partnersOf: (one: WrongRail) => readonly WrongRail[]): void => {
    for (const one of left) {
      const other = partnersOf(one).find((other) => left.has(other) && areSwapped(one, other));
      if (!other) continue;
      left.delete(one);
      left.delete(other);
      pairs.push([one, other]);
    }
  };
  pairUp(({ host }) => byHost.get(host)!);
  pairUp(({ home }) => byLeaf.get(home.box) ?? []);
  return [...pairs, ...Map.groupBy(left, ({ host }) => host).values()];
}

function adapterText({ host, adapter: { device } }: WrongRail): string {
  return printable(device ? `${host.name}'s ${device}` : `An adapter of ${host.name}`);
}

function railTitle(wrong: readonly WrongRail[], isSwap: boolean): string {
  const [first, second] = wrong;
  if (isSwap) {
    const other = first.host === second.host ? printable(second.adapter.device) : adapterText(second);
    return `${adapterText(first)} and ${other} are swapped: they are on each other's leaves`;
  }
  if (second) return `${wrong.length} adapters of ${printable(first.host.name)} are on the wrong rails`;
  return `${adapterText(first)} is on the wrong ${first.isSameRail ? "leaf of its rail" : "rail"}`;
}

function railDraft(wrong: readonly WrongRail[], names: NameMap): Draft {
  const isSwap = wrong.length === 2 && areSwapped(wrong[0], wrong[1]);
  const places = new Set(wrong.map(({ adapter }) => adapter.port));
  const homeText = ({ home: { box, port } }: WrongRail): string => {
    const isFree = port && (!port.peer || places.has(port));
    return expectedEndText({ box, port: isFree ? port : undefined }, names);
  };
  const ruleOf = ({ adapter: { device }, home, agreeing, compared }: WrongRail): string =>
    `${agreeing} of the ${compared} hosts that share these leaves have ${
      printable(device) || "an adapter"
    } on ${boxText(home.box, names)}.`;
  return {
    kind: isSwap ? SWAPPED_RAILS : WRONG_RAIL,
    severity: "warning",
    title: railTitle(wrong, isSwap),
    links: wrong.map((one) => ({ port: one.adapter.port, note: `it belongs on ${homeText(one)}` })),
    evidence: distinct(wrong.map(ruleOf)),
    measurements: [{ name: "misplacedCables", value: wrong.length, limit: 0 }, ...majorityOf(wrong[0])],
    action: isSwap ? "Exchange the two cables, at one end." : "Move each cable to where it belongs.",
  };
}

function linkOf({ host }: ShortHost, { device, end }: MissingAdapter): Link {
  const [, name = device, port] = /^(.*) port (\d+)$/.exec(device ?? "") ?? [];
  const absent = { name: name ? `${host.name} ${name}` : host.name, port: port ? Number(port) : undefined };
  if (!end) return { from: absent };
  return { from: endOf(end.port?.peer ? { box: end.box } : end), to: absent };
}

function shortDraft(title: string, hosts: readonly ShortHost[]): Draft {
  const [first] = hosts;
  const ends = hosts.flatMap(({ lacking }) => lacking.flatMap(({ end }) => end ?? []));
  const ports = ends.flatMap(emptyPortsFor);
  const evidence = [
    `${first.agreeing} of the ${first.compared} hosts like ${
      printable(first.host.name)
    } have ${first.expected}.`,
  ];
  if (hosts.length > 1) {
    evidence.unshift(
      `The hosts are ${printable(sortedHostlist(hosts.map(({ host }) => host.name)))}.`,
    );
  }
  return {
    kind: MISSING_ADAPTER,
    severity: "warning",
    title,
    links: hosts.flatMap((short) => short.lacking.map((adapter) => linkOf(short, adapter))),
    nodes: ends.length > 0 ? nodesOf(ends.map(({ box }) => box)) : [first.host.adapters[0].port.peer!.node],
    evidence,
    measurements: [
      ...hosts.map(({ host, count, expected }) => ({
        name: "adapters",
        value: count,
        limit: expected,
        where: { name: host.name },
      })),
      ...majorityOf(first),
    ],
    action:
      "See with ibstat on the host whether the adapter is there. If so, reseat its cable, and then replace the cable.",
    explains: ports,
    // A host that is starting up or shutting down has only some of its links for a moment.
    restsOn: [...ports, ...hosts.flatMap(({ host }) => host.adapters.map(({ port }) => port))],
  };
}

/** By host, unless most of a leaf's hosts lack their cable to it. */
function shortDrafts(hosts: readonly ShortHost[], names: NameMap): Draft[] {
  const leafOf = ({ lacking }: ShortHost): Box | undefined => {
    const leaves = distinct(lacking.map(({ end }) => end?.box));
    return leaves.length === 1 ? leaves[0] : undefined;
  };
  return [...Map.groupBy(hosts, leafOf)].flatMap(([leaf, own]) => {
    if (leaf && own.length >= Math.max(QUORUM, leaf.hostPorts.length)) {
      return shortDraft(`${own.length} hosts lack their adapter on ${boxText(leaf, names)}`, own);
    }
    return own.map((short) =>
      shortDraft(
        `${printable(short.host.name)} has ${counted(short.count, "adapter")} of ${short.expected}`,
        [
          short,
        ],
      )
    );
  });
}

export function adapterDrafts(
  { wrongRails, shortHosts, cabling }: Structure,
  names: NameMap,
  findings: Findings,
): Draft[] {
  const mayBeAnywhere = isAnyExcused(cabling.boxes, findings);
  const isNew = ({ end }: MissingAdapter): boolean => {
    if (!end) return !mayBeAnywhere;
    return !emptyPortsFor(end.port?.peer ? { box: end.box } : end).some((port) => isExcused(port, findings));
  };
  const short = shortHosts.map((one) => ({ ...one, lacking: one.lacking.filter(isNew) }))
    .filter(({ lacking }) => lacking.length > 0);
  const wrong = mistakes(wrongRails).filter((group) =>
    !group.every(({ adapter }) => findings.causeAt(adapter.port))
  );
  return [...wrong.map((group) => railDraft(group, names)), ...shortDrafts(short, names)];
}
