/**
 * Links that run below what they could. That is a fault, however many do, where a peer is faster. Where all the
 * links of a role share a lower rate, someone chose their cables or settings so.
 */
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { has, PORT_INFO } from "../../capture/capture.ts";
import type { NameMap } from "../../naming/name_map.ts";
import { isInChip } from "../../topology/internal_links.ts";
import { activeMode, type Mode, modeGbps, modeText, SPEEDS } from "../../topology/link.ts";
import { cableKey, isPlane } from "../../topology/planes.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { bestInText, FOUR_LANES, isListing, supported } from "./best_modes.ts";
import { dataRate, type PeerRate, Peers, peersAmong } from "./link_peers.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { bySuspect, fewOrAll, suspectTitle } from "../grouping.ts";
import { linkAction, portStateCommand } from "../remedies.ts";

const SLOW_LINK = findingKind("slow-link", { suspectsCable: true });
const LINKS_COULD_BE_FASTER = findingKind("links-could-be-faster");

interface SlowLink {
  readonly port: FabricPort;
  readonly active: Mode;
  /** What both ends support or, where a file does not say, what their models reach elsewhere in it. */
  readonly best: Mode;
  readonly peers: Peers;
  readonly expected: PeerRate;
}

/** Quantum and Quantum-2 have so many ports when they are set up to split them. */
const SPLIT_READY_PORTS = [81, 129];

function isBelow(mode: Mode, other: Mode): boolean {
  return mode.width.lanes < other.width.lanes || SPEEDS.indexOf(mode.speed) < SPEEDS.indexOf(other.speed);
}

/** Those that run below their best. A plane has its share of the cable's lanes, whatever its ports claim to support. */
function slowAmong(
  links: readonly FabricPort[],
  bestOf: (link: FabricPort) => Mode,
  names: NameMap,
): SlowLink[] {
  const slow = links.flatMap((port) => {
    const active = activeMode(port)!;
    const best = isPlane(port) ? { ...bestOf(port), width: active.width } : bestOf(port);
    return isBelow(active, best) ? { port, active, best } : [];
  });
  if (slow.length === 0) return [];
  const peersOf = peersAmong(links, names);
  return slow.map((link) => {
    const peers = peersOf.get(link.port)!;
    return { ...link, peers, expected: peers.rateWithin(link.best) };
  });
}

/** Whether the ports' own settings rule out the best that they support. */
function isHeldBack({ port, active, best }: SlowLink): boolean {
  const { widthEnabled, speedEnabled, extendedSpeedEnabled } = PortInfo.fields;
  const allows = (field: typeof widthEnabled, code: number): boolean =>
    port.ends.every(({ info }) => field.get(info) & code);
  const isNarrow = active.width.lanes < FOUR_LANES.lanes && best.width.lanes >= FOUR_LANES.lanes;
  const triedWider = active.width !== best.width &&
    allows(widthEnabled, (isNarrow ? FOUR_LANES : best.width).code);
  const setting = {
    base: speedEnabled,
    extended: extendedSpeedEnabled,
    fdr10: undefined,
    extended2: undefined,
  }[best.speed.field];
  const triedFaster = active.speed !== best.speed && (!setting || allows(setting, best.speed.code));
  return !triedWider && !triedFaster;
}

/** A split cage gives an odd and an even port. One that is not split has only the odd one. */
function isSplit({ port, active }: SlowLink): boolean {
  return active.width.lanes === 2 &&
    port.ends.some(({ node, number }) =>
      SPLIT_READY_PORTS.includes(node.portCount) && (number % 2 === 0 || node.ports[number + 1]?.isLinkUp)
    );
}

function isBehindPeers({ active, expected }: SlowLink): boolean {
  return dataRate(active) < dataRate(expected.mode);
}

/** `all` are the links of the whole fabric. */
function isFault(link: SlowLink, all: Peers, knowsSupport: boolean): boolean {
  const { active, best, peers, expected } = link;
  if (active.width.lanes === 1 && best.width.lanes > 1) return true;
  if (isSplit(link)) return SPEEDS.indexOf(active.speed) < SPEEDS.indexOf(expected.mode.speed);
  if (isBehindPeers(link)) return true;
  // One chip is sold at several rates, such as HDR and HDR100, but none at less than half.
  if (modeGbps(active) < modeGbps(all.rateWithin(best).mode) / 2) return true;
  // With nothing to compare it with, a link is at fault if it tried for more and failed.
  return !peers.areEnough && knowsSupport && !isHeldBack(link);
}

/** A switch, a cable, or more links of one role than separate accidents would explain. */
interface Suspect {
  readonly title: string;
  readonly items: readonly SlowLink[];
  readonly repair: string;
}

function suspectsAmong(faults: readonly SlowLink[], names: NameMap): Suspect[] {
  const isMost = (own: readonly SlowLink[]): boolean =>
    2 * own.length > own[0].peers.size && fewOrAll(own).length < own.length;
  const roles = [...Map.groupBy(faults, ({ peers }) => peers).values()];
  const widespread = roles.filter(isMost).map((items) => ({
    title: `${items.length} links are degraded`,
    items,
    repair:
      "So many slow links probably share a cause: look at the grade of their cables, and at the ports' settings.",
  }));
  const local = bySuspect(roles.filter((own) => !isMost(own)).flat()).map((suspects) => {
    const { node, items } = suspects;
    return {
      title: suspectTitle(suspects, names, `is degraded to ${modeText(items[0].active)}`, "are degraded"),
      items,
      repair: node
        ? "Look at the switch's temperature, firmware and port settings before changing cables."
        : linkAction(
          items[0].port,
          "Reseat the cable at both ends. If the link stays slow, replace the cable with one rated for it.",
        ),
    };
  });
  return [...widespread, ...local];
}

function reportFault(
  evidence: Evidence,
  findings: Findings,
  { title, items, repair }: Suspect,
  knowsSupport: boolean,
): void {
  const [first] = items;
  const { port, active, best, peers, expected } = first;
  const could = knowsSupport ? "both ends support" : "its peers run at";
  const isSetting = knowsSupport && items.every(isHeldBack);
  const lines = [
    `${items.length > 1 ? "The first" : "It"} carries ${modeGbps(active)} Gb/s of a possible ${
      modeGbps(best)
    }.`,
  ];
  if (isBehindPeers(first)) {
    lines.push(
      `Of ${counted(peers.size, "link")} in the same role, ${counted(expected.count, "reaches", "reach")} ${
        modeText(expected.mode)
      }.`,
    );
  }
  if (isSetting) lines.push("The widths and speeds that are enabled on the ports allow no more.");
  const isOneCable = items.every((link) => cableKey(link.port) === cableKey(port));
  findings.report({
    kind: SLOW_LINK,
    severity: "warning",
    title,
    links: items.map((link) => ({
      port: link.port,
      note: `runs at ${modeText(link.active)}; ${could} ${modeText(link.best)}`,
    })),
    evidence: lines,
    measurements: items.map((link) => ({
      name: "rate",
      value: modeGbps(link.active),
      limit: modeGbps(link.best),
      unit: "Gb/s",
      where: link.port,
    })),
    action: isSetting
      ? "Enable every width and speed on both ends. They apply when the link is next reset."
      : repair,
    commands: isSetting && isOneCable
      ? port.ends.map((end) => portStateCommand(evidence, end, "width", 255, "speed", 15, "espeed", 31))
      : [],
    explains: items.map((link) => link.port),
  });
}

function reportChosen(findings: Findings, slow: readonly SlowLink[]): void {
  if (slow.length === 0) return;
  const classes = Map.groupBy(
    slow,
    ({ active, best }) => `${modeText(active)}, and could at ${modeText(best)}`,
  );
  findings.report({
    kind: LINKS_COULD_BE_FASTER,
    severity: "advice",
    title: `${counted(slow.length, "link")} could be wider or faster`,
    // One of each class: on a simulator, this is every link.
    links: Array.from(
      classes.values(),
      ([{ port, active }]) => ({ port, note: `for example, ${modeText(active)}` }),
    ),
    evidence: Array.from(classes, ([text, links]) => `${counted(links.length, "runs", "run")} at ${text}.`),
    measurements: [{ name: "links", value: slow.length }],
    action: "Nothing, if the cables, adapters or port settings were chosen so.",
  });
}

export default check({
  name: "speed",
  kinds: [SLOW_LINK, LINKS_COULD_BE_FASTER],
  run(evidence, findings): void {
    const knowsSupport = has(evidence.capture, PORT_INFO);
    const isUp = (link: FabricPort): boolean => link.ends.every((end) => end.isRead && end.isLinkUp);
    // A cable from a switch to itself carries no traffic.
    const up = evidence.links.filter((link) =>
      isUp(link) && !isInChip(link) && link.peer!.node !== link.node
    );
    const known = up.filter((link) => {
      const mode = activeMode(link);
      return mode && modeGbps(mode) > 0;
    });
    if (known.length === 0 && up.length > 0) return findings.cannotRun("the file holds no link rates");
    const isListed = isListing(evidence.capture);
    const lack = isListed
      ? "an iblinkinfo listing does not say how ports are set"
      : "the file does not say what ports support";
    if (!knowsSupport) findings.missed(`${lack}, so links were compared with their peers`);
    const bestOf = knowsSupport ? supported : bestInText(evidence.capture, known);
    const slow = slowAmong(known, bestOf, evidence.names).filter(({ port }) => !findings.causeAt(port));
    if (slow.length === 0) return;
    const all = new Peers(known, true);
    const faults = new Set(slow.filter((link) => isFault(link, all, knowsSupport)));
    for (const suspect of suspectsAmong([...faults], evidence.names)) {
      reportFault(evidence, findings, suspect, knowsSupport);
    }
    const others = slow.filter((link) => !faults.has(link));
    if (knowsSupport || isListed) reportChosen(findings, others);
  },
});
