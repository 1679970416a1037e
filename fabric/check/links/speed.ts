/**
 * Links that run below what they could. That is a fault if the link is the odd one out among its like, or tried for
 * more and failed. Where many links share a lower rate, someone chose their cables or settings so.
 */
import { tally } from "../../../base/collections.ts";
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { has, PORT_INFO } from "../../capture/capture.ts";
import { isInChip } from "../../topology/internal_links.ts";
import { activeMode, type Mode, modeGbps, modeText, SPEEDS } from "../../topology/link.ts";
import { isPlane } from "../../topology/planes.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { bestInText, FOUR_LANES, hasNoModel, isListing, lesser, supported } from "./best_modes.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { bySuspect, clearMajority, linkKind, suspectTitle } from "../grouping.ts";
import { linkAction, portStateCommand } from "../remedies.ts";

const SLOW_LINK = findingKind("slow-link", { suspectsCable: true });
const LINKS_COULD_BE_FASTER = findingKind("links-could-be-faster");

interface RatedLink {
  readonly port: FabricPort;
  readonly active: Mode;
  /** What both ends support or, where a file does not say, what their models reach elsewhere in it. */
  readonly best: Mode;
}

/** The links between the same two models. */
interface PeerLinks {
  readonly links: readonly RatedLink[];
  /** By {@link modeText}. */
  readonly byMode: ReadonlyMap<string, readonly RatedLink[]>;
  /** What most of them run at, if there is a clear majority. */
  readonly usual?: { readonly mode: Mode; readonly count: number };
}

interface SlowLink extends RatedLink {
  readonly kind: PeerLinks;
}

/** So many links at one lower rate are a class, if they are this share of their kind or keep company on a switch. */
const CLASS_SIZE = 4;
const CLASS_SHARE = 0.05;
/** No product is sold at less than half its chip's rate, so there it takes this share to make a class. */
const LARGE_SHARE = 0.25;
/** Quantum and Quantum-2 have so many ports when they are set up to split them. */
const SPLIT_READY_PORTS = [81, 129];

function isBelow(mode: Mode, other: Mode): boolean {
  return mode.width.lanes < other.width.lanes || SPEEDS.indexOf(mode.speed) < SPEEDS.indexOf(other.speed);
}

/** A plane has its share of the cable's lanes, whatever its ports claim to support. */
function rate(links: readonly FabricPort[], bestOf: (link: FabricPort) => Mode): RatedLink[] {
  return links.map((port) => {
    const active = activeMode(port)!;
    const best = bestOf(port);
    return { port, active, best: isPlane(port) ? { ...best, width: active.width } : best };
  });
}

function kindOf(links: readonly RatedLink[]): PeerLinks {
  const byMode = Map.groupBy(links, ({ active }) => modeText(active));
  const majority = clearMajority(links.map(({ active }) => modeText(active)));
  return {
    links,
    byMode,
    usual: majority && { mode: byMode.get(majority.value)![0].active, count: majority.count },
  };
}

/** Whether the ports' own settings rule out the best that they support. */
function isHeldBack({ port, active, best }: RatedLink): boolean {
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
function isSplit({ port, active }: RatedLink): boolean {
  return active.width.lanes === 2 &&
    port.ends.some(({ node, number }) =>
      SPLIT_READY_PORTS.includes(node.portCount) && (number % 2 === 0 || node.ports[number + 1]?.isLinkUp)
    );
}

/** The links of a kind that run below their best by design. */
function chosenAmong({ links, byMode, usual }: PeerLinks): Set<RatedLink> {
  const chosen = new Set(links.filter((link) => isSplit(link) && link.active.speed === link.best.speed));
  for (const alike of byMode.values()) {
    const { active } = alike[0];
    const share = alike.length / links.length;
    if (alike.length < CLASS_SIZE || active.width.lanes === 1) continue;
    const isFarBelow = usual !== undefined && modeGbps(active) < modeGbps(usual.mode) / 2;
    const atSwitch = tally(alike.map(({ port }) => port.node));
    for (const link of alike) {
      const isClass = isFarBelow
        ? share >= LARGE_SHARE
        : share >= CLASS_SHARE || atSwitch.get(link.port.node)! > 1;
      if (isClass) chosen.add(link);
    }
  }
  return chosen;
}

/** For a link that is below its best, and not by design. */
function isFault(link: SlowLink, knowsSupport: boolean): boolean {
  const { active, best, kind: { usual } } = link;
  if (usual && isBelow(active, lesser(usual.mode, best))) return true;
  // One chip is sold at several rates, such as HDR and HDR100, but none at less than half.
  if (!knowsSupport) return modeGbps(active) < modeGbps(best) / 2;
  if (active.width.lanes === 1 && best.width.lanes > 1) return true;
  const isNarrow = active.width.lanes < Math.min(best.width.lanes, FOUR_LANES.lanes);
  // Where its like all run just so, the grade of the cables is the likely limit.
  return usual ? isNarrow && !isHeldBack(link) : isNarrow || !isHeldBack(link);
}

function reportFaults(
  evidence: Evidence,
  findings: Findings,
  faults: readonly SlowLink[],
  knowsSupport: boolean,
): void {
  for (const suspects of bySuspect(faults)) {
    const { node, items } = suspects;
    const [{ port, active, best, kind: { usual, links } }] = items;
    const lacksModels = port.ends.every((end) => hasNoModel(end.node));
    const kin = lacksModels ? "such nodes" : "these models";
    const could = knowsSupport ? "both ends support" : `${kin} run elsewhere at`;
    const isSetting = knowsSupport && items.every(isHeldBack);
    const lines = [
      `${items.length > 1 ? "The first" : "It"} carries ${modeGbps(active)} Gb/s of a possible ${
        modeGbps(best)
      }.`,
    ];
    if (usual && isBelow(active, usual.mode)) {
      lines.push(
        `${usual.count} of the ${links.length} links between ${kin} run at ${modeText(usual.mode)}.`,
      );
    }
    if (isSetting) lines.push("The widths and speeds that are enabled on the ports allow no more.");
    const repair = node
      ? "Look at the switch's temperature, firmware and port settings before changing cables."
      : linkAction(
        port,
        "Reseat the cable at both ends. If the link stays slow, replace the cable with one rated for it.",
      );
    findings.report({
      kind: SLOW_LINK,
      severity: "warning",
      title: suspectTitle(suspects, evidence.names, `is degraded to ${modeText(active)}`, "are degraded"),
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
      commands: isSetting && !node
        ? port.ends.map((end) => portStateCommand(evidence, end, "width", 255, "speed", 15, "espeed", 31))
        : [],
      explains: items.map((link) => link.port),
    });
  }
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
    const up = evidence.links.filter((link) => isUp(link) && !isInChip(link));
    const known = up.filter((link) => activeMode(link) && modeGbps(activeMode(link)!) > 0);
    if (known.length === 0 && up.length > 0) return findings.cannotRun("the file holds no link rates");
    const isListed = isListing(evidence.capture);
    const lack = isListed
      ? "an iblinkinfo listing does not say how ports are set"
      : "a topology file does not say what ports support";
    if (!knowsSupport) findings.missed(`${lack}, so links were compared with others of their kind`);
    const rated = rate(known, knowsSupport ? supported : bestInText(evidence.capture, known));
    const faults: SlowLink[] = [];
    const others: SlowLink[] = [];
    for (const kind of Array.from(Map.groupBy(rated, ({ port }) => linkKind(port)).values(), kindOf)) {
      const chosen = chosenAmong(kind);
      for (
        const link of kind.links.filter(({ port, active, best }) =>
          isBelow(active, best) && !findings.causeAt(port)
        )
      ) {
        const slow = { ...link, kind };
        (!chosen.has(link) && isFault(slow, knowsSupport) ? faults : others).push(slow);
      }
    }
    reportFaults(evidence, findings, faults, knowsSupport);
    if (knowsSupport || isListed) reportChosen(findings, others);
  },
});
