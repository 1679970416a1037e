/** What the checks of the physical layer could not see, and the words for it. */
import { distinct, memoized } from "../../base/collections.ts";
import { wholeList } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import { has } from "../capture/capture.ts";
import type { ReadBy, Source } from "../capture/source.ts";
import { nodesText } from "../naming/describe.ts";
import { loosePorts } from "../physical/cables.ts";
import { type Lack, PhysicalLayer } from "../physical/layer.ts";
import { unheardText, WHY_NO_ANSWER } from "../physical/text.ts";
import { linkQuality } from "../sources/link_quality.ts";
import { modules } from "../sources/modules.ts";
import { switchHealth } from "../sources/switch_health.ts";
import { isInChip } from "../topology/internal_links.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Check } from "./check.ts";
import type { Diagnosis } from "./diagnose.ts";
import type { Evidence } from "./evidence.ts";
import type { Findings } from "./findings.ts";

interface Topic {
  readonly check: string;
  readonly source: Source;
  readonly topic: string;
}

export const layerOf: (evidence: Evidence) => PhysicalLayer = memoized(({ capture, live }: Evidence) =>
  new PhysicalLayer(capture, live?.soak && { capture: live.interval!.start, seconds: live.interval!.seconds })
);

/** Each link that is not inside a chip, and each port without a link. */
export const physicalLinks: (evidence: Evidence) => FabricPort[] = memoized(
  ({ links, topology }: Evidence) => {
    return [...links.filter((link) => !isInChip(link)), ...loosePorts(topology)]
      .filter((link) => link.ends.every((end) => topology.hasOwnLid(end)));
  },
);

/** Those of them of which anything was read. */
export const linksRead: (evidence: Evidence) => FabricPort[] = memoized((evidence: Evidence) => {
  const layer = layerOf(evidence);
  const nodes = new Set(evidence.topology.nodes.filter((node) => layer.mayHaveReadings(node)));
  const isRead = (end: FabricPort): boolean => {
    if (!nodes.has(end.node)) return false;
    const { moduleLack, ber, fecCounters } = layer.port(end);
    return !moduleLack || ber !== undefined || fecCounters !== undefined;
  };
  return nodes.size ? physicalLinks(evidence).filter(({ ends }) => ends.some(isRead)) : [];
});

/** A node that a check looks at, and why it told nothing, if it did not. */
export interface Coverage {
  readonly node: FabricNode;
  readonly lack?: Lack;
}

/** Says what a check could not see, and returns whether it has anything to look at. */
export function isCovered(
  evidence: Evidence,
  findings: Findings,
  source: Source,
  coverage: readonly Coverage[],
): boolean {
  const { capture, names, physical, only } = evidence;
  const hasAny = coverage.some(({ lack }) => !lack);
  const unheard = distinct(
    coverage.filter(({ lack }) => lack && lack !== "not supported").map(({ node }) => node),
  );
  if (!has(capture, source)) {
    const reason =
      "the file does not hold the registers of the whole fabric; `snapshot --physical` saves them";
    if (!hasAny) {
      findings.cannotRun(evidence.live ? "no register of a link with a finding could be read" : reason);
    } else if (physical || only?.includes(findings.check)) findings.missed(reason);
  } else if (!hasAny) {
    findings.cannotRun(
      unheard.length ? `no node answered; ${WHY_NO_ANSWER}` : "not supported by any device of this fabric",
    );
  } else if (unheard.length) {
    const wasAsked = evidence.live !== undefined || coverage.some(({ lack }) => lack === "no answer");
    findings.missed(unheardText(nodesText(unheard, names), wasAsked));
  }
  return hasAny;
}

/** The nodes that cannot tell something that a check which ran would have looked at. */
function unsupportedNodes({ evidence, checked }: Diagnosis, topics: readonly Topic[]): FabricNode[] {
  const { capture, topology } = evidence;
  const layer = layerOf(evidence);
  const judged = topics.filter(({ check, source }) => checked.includes(check) && has(capture, source));
  const [ber, optics, hardware] = [linkQuality, modules, switchHealth].map((source) =>
    judged.some((topic) => topic.source === source)
  );
  const ends = ber || optics
    ? physicalLinks(evidence).filter(({ peer }) => peer).flatMap((link) => layer.link(link))
    : [];
  const lacking = ends.filter(({ berLack, moduleLack }) =>
    (ber && berLack === "not supported") || (optics && moduleLack === "not supported")
  );
  const switches = hardware ? topology.switches.filter((node) => !layer.health(node)) : [];
  return distinct([
    ...switches.filter((node) => layer.healthLack(node) === "not supported"),
    ...lacking.map(({ port }) => port.node),
  ]);
}

function unreadText(
  { evidence, skipped, unchecked, checked }: Diagnosis,
  topics: readonly Topic[],
): string | undefined {
  const isTold = (check: string): boolean =>
    skipped.includes(check) || unchecked.some((entry) => entry.check === check);
  const unread = topics.filter(({ check, source }) => !has(evidence.capture, source) && !isTold(check));
  if (unread.length === 0) return undefined;
  const what = wholeList(unread.map(({ topic }) => topic));
  const isPartlyRead = (readBy: ReadBy): boolean =>
    unread.some(({ check, source }) => source.readBy === readBy && checked.includes(check));
  const switches = evidence.topology.switches.filter((node) => layerOf(evidence).health(node));
  const exceptions = [
    isPartlyRead("link")
      ? counted(linksRead(evidence).length, "link") + (evidence.question ? "" : " with a finding")
      : [],
    isPartlyRead("switch") ? `some readings of ${counted(switches.length, "switch", "switches")}` : [],
  ].flat();
  const but = exceptions.length ? `, but for ${exceptions.join(" and ")}` : "";
  return `${what}, which --physical reads${but}`;
}

/** Adds to what was not looked at. It is said here, and not by the three checks, so that it is said once. */
export function withPhysicalScope(diagnosis: Diagnosis, checks: readonly Check[]): Diagnosis {
  const topics = checks.flatMap(({ name, onDemand }) =>
    onDemand?.essential ? { check: name, ...onDemand.essential } : []
  );
  const unsupported = unsupportedNodes(diagnosis, topics);
  const omissions = [
    unreadText(diagnosis, topics) ?? [],
    unsupported.length
      ? `registers that are not supported by ${nodesText(unsupported, diagnosis.evidence.names)}`
      : [],
  ].flat();
  return { ...diagnosis, blindSpots: [...diagnosis.blindSpots, ...omissions] };
}
