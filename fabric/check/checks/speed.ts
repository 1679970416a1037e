/**
 * Links that run below what they could. That is a fault if the link tried for more and failed, or is worse than
 * others like it. Where a whole class of links is alike, someone chose its cables or settings so.
 */
import { counted } from "../../../base/text.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { modelOf } from "../../sources/firmware.ts";
import { speedName, widthName } from "../../topology/describe.ts";
import { isAggregationNode } from "../../topology/hosts.ts";
import {
  activeSpeed,
  activeWidth,
  bestSpeed,
  bestWidth,
  type Speed,
  SPEEDS,
  type Width,
  WIDTHS,
} from "../../topology/link.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { bySuspect } from "../grouping.ts";
import { cables, endsOf, type Inquiry } from "../inquiry.ts";

interface Mode {
  readonly width: Width;
  readonly speed: Speed;
}

interface Link {
  readonly port: FabricPort;
  readonly active: Mode;
  readonly best: Mode;
}

const FOUR_LANES = WIDTHS[2];
/** So many links that all fall short in the same way do so by design. */
const CLASS_SIZE = 3;

function modeOf(port: FabricPort): Mode {
  return { width: activeWidth(port), speed: activeSpeed(port) };
}

function modeText({ width, speed }: Mode): string {
  return `${widthName(width)} ${speedName(speed)}`;
}

/** `4X HDR`. */
export function linkText(port: FabricPort): string {
  return modeText(modeOf(port));
}

function rate({ width, speed }: Mode): number {
  return width.lanes * speed.laneGbps;
}

function isBelow(mode: Mode, other: Mode): boolean {
  return mode.width.lanes < other.width.lanes || SPEEDS.indexOf(mode.speed) < SPEEDS.indexOf(other.speed);
}

function lesser(a: Mode, b: Mode): Mode {
  return {
    width: a.width.lanes < b.width.lanes ? a.width : b.width,
    speed: SPEEDS.indexOf(a.speed) < SPEEDS.indexOf(b.speed) ? a.speed : b.speed,
  };
}

function supported(a: FabricPort, b: FabricPort): Mode {
  return { width: bestWidth(a, b), speed: bestSpeed(a, b) };
}

/** Whether the ports' own settings rule out the best that they support. */
function isHeldBack({ port, active, best }: Link): boolean {
  const { widthEnabled, speedEnabled, extendedSpeedEnabled } = PortInfo.fields;
  const enabled = best.speed.field === "extended" ? extendedSpeedEnabled : speedEnabled;
  const widest = active.width.lanes < FOUR_LANES.lanes && best.width.lanes >= FOUR_LANES.lanes
    ? FOUR_LANES
    : best.width;
  const allows = (field: typeof enabled, code: number): boolean =>
    endsOf(port).every(({ info }) => field.get(info) & code);
  const triedWider = active.width !== best.width && allows(widthEnabled, widest.code);
  const hasSetting = best.speed.field === "base" || best.speed.field === "extended";
  return !triedWider && !(active.speed !== best.speed && (!hasSetting || allows(enabled, best.speed.code)));
}

/** The most common mode; of two as common, the faster. */
function typical(links: readonly Link[]): Mode {
  const groups = [...Map.groupBy(links, ({ active }) => modeText(active)).values()];
  return groups.sort((a, b) => b.length - a.length || rate(b[0].active) - rate(a[0].active))[0][0].active;
}

export function checkSpeed(inquiry: Inquiry): void {
  // The link to an aggregation node is inside the switch's chip.
  const ports = inquiry.shared(cables).filter((port) =>
    port.peer && endsOf(port).every((end) => end.isRead && end.isLinkUp && !isAggregationNode(end.node)) &&
    rate(modeOf(port)) > 0
  );
  const { faults, others } = inquiry.evidence.capture.isFromText
    ? judgeByModel(inquiry, ports)
    : judge(ports);
  const isNew = ({ port }: Link): boolean => !inquiry.causeAt(port);
  reportFaults(inquiry, faults.filter(isNew));
  const slow = others.filter(isNew);
  if (slow.length === 0) return;
  const classes = Map.groupBy(
    slow,
    ({ active, best }) => `${modeText(active)}, and could at ${modeText(best)}`,
  );
  inquiry.report({
    kind: "links-could-be-faster",
    severity: "advice",
    title: `${counted(slow.length, "link")} could be wider or faster`,
    // One of each class: on a simulator, this is every link.
    links: [...classes.values()].map(([link]) => ({
      port: link.port,
      note: `for example, ${modeText(link.active)}`,
    })),
    evidence: [...classes].map(([text, links]) => `${counted(links.length, "runs", "run")} at ${text}.`),
    action: "Nothing, if the cables, adapters or port settings were chosen so.",
  });
}

interface Verdicts {
  readonly faults: Link[];
  readonly others: Link[];
}

function judge(ports: readonly FabricPort[]): Verdicts {
  const links = ports.map((port) => ({ port, active: modeOf(port), best: supported(port, port.peer!) }));
  const kindOf = ({ port }: Link): string =>
    endsOf(port).map(({ node }) => `${node.type}:${modelOf(node)}`).sort().join();
  const verdicts: Verdicts = { faults: [], others: [] };
  for (const alike of Map.groupBy(links, kindOf).values()) {
    const usual = typical(alike);
    const isUniform = alike.filter(({ active }) => !isBelow(active, usual)).length >= CLASS_SIZE;
    for (const link of alike.filter(({ active, best }) => isBelow(active, best))) {
      const { active, best } = link;
      const expected = lesser(usual, best);
      const isNarrow = active.width.lanes < Math.min(best.width.lanes, FOUR_LANES.lanes);
      const hasFailed = !isHeldBack(link) && (!isUniform || isNarrow);
      const isFault = isBelow(active, expected) || hasFailed ||
        (isNarrow && (!isUniform || active.width.lanes === 1));
      verdicts[isFault ? "faults" : "others"].push(link);
    }
  }
  return verdicts;
}

/** A topology file does not say what a port supports, so the best that each model does elsewhere stands in. */
function judgeByModel(inquiry: Inquiry, ports: readonly FabricPort[]): Verdicts {
  inquiry.missed(
    "a topology file does not say what ports support, so links were compared with others of their models",
  );
  const fastest = new Map<number, Speed>();
  for (const end of ports.flatMap(endsOf)) {
    const model = modelOf(end.node);
    const speed = activeSpeed(end);
    if (speed.laneGbps > (fastest.get(model)?.laneGbps ?? 0)) fastest.set(model, speed);
  }
  const links = ports.map((port) => {
    const [a, b = a] = endsOf(port).map(({ node }) => ({
      width: FOUR_LANES,
      speed: fastest.get(modelOf(node))!,
    }));
    return { port, active: modeOf(port), best: lesser(a, b) };
  });
  // One chip is sold at several rates, such as HDR and HDR100, but none at less than half.
  return { faults: links.filter(({ active, best }) => rate(active) < rate(best) / 2), others: [] };
}

function reportFaults(inquiry: Inquiry, faults: readonly Link[]): void {
  const { isFromText } = inquiry.evidence.capture;
  const could = isFromText ? "these models run elsewhere at" : "both ends support";
  const note = ({ active, best }: Link): string => `runs at ${modeText(active)}; ${could} ${modeText(best)}`;
  for (const { node, items } of bySuspect(faults)) {
    const [first] = items;
    const isSetting = !isFromText && items.every(isHeldBack);
    inquiry.report({
      kind: "slow-link",
      severity: "warning",
      title: node
        ? `${items.length} links of switch ${inquiry.name(node)} are degraded`
        : `The link ${inquiry.between(first.port)} is degraded to ${modeText(first.active)}`,
      links: items.map((link) => ({ port: link.port, note: note(link) })),
      evidence: [
        `${node ? "The first" : "It"} carries ${rate(first.active)} Gb/s of a possible ${rate(first.best)}.`,
        ...isSetting ? ["The widths and speeds that are enabled on the ports allow no more."] : [],
      ],
      action: isSetting
        ? "Enable the full width and speed on both ends with ibportstate, and reset the link."
        : node
        ? "Look at the switch's temperature, firmware and port settings before changing cables."
        : "Reseat the cable at both ends. If the link stays slow, replace the cable with one rated for it.",
    }, items.map(({ port }) => port));
  }
}
