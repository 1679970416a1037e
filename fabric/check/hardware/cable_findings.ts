/** The findings that are about cables, to which the physical layer adds its evidence. */
import { guidText } from "../../../base/text.ts";
import type { Kind } from "../../../diagnosis/kind.ts";
import { isFault } from "../../../diagnosis/severity.ts";
import { onePerCable } from "../../physical/cables.ts";
import type { Suspicion } from "../../physical/suspects.ts";
import { isInChip } from "../../topology/internal_links.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import { type Finding, isPort, type Measurement, type Subject } from "../finding.ts";
import type { Effect, Findings } from "../findings.ts";
import { bySuspect, type Suspects, suspectTitle } from "../grouping.ts";
import { commandLine, linkAction } from "../remedies.ts";

/** Without `--physical`, so many links are read for one finding, and for all together. */
const LINKS_PER_FINDING = 8;
const MAX_LINKS = 256;
/** A finding about more links than this gets only what is wrong with them, and not all that was read. */
const LINKS_IN_DETAIL = 2;

function isAboutCables(finding: Finding): boolean {
  return isFault(finding) && finding.traits.suspectsCable === true;
}

/** Each once, by one end. */
function linksOf({ subjects }: Finding): FabricPort[] {
  return onePerCable(subjects.filter(isPort).filter((port) => port.number > 0 && !isInChip(port)));
}

/** The links whose registers a routine check reads. */
export function suspectLinks(findings: readonly Finding[]): FabricPort[] {
  const links = findings.filter(isAboutCables).flatMap((finding) =>
    linksOf(finding).slice(0, LINKS_PER_FINDING)
  );
  return links.slice(0, MAX_LINKS);
}

/** Adds what was read of a link to each earlier finding about it, whether or not that shows a fault. */
export function annotate(findings: Findings, readingsOf: (link: FabricPort) => Effect): void {
  for (const finding of findings.all.filter(isAboutCables)) {
    const links = linksOf(finding);
    if (links.length > LINKS_IN_DETAIL) continue;
    for (const link of links) findings.absorb(finding, readingsOf(link));
  }
}

/** A link whose physical layer is at fault. */
export interface PhysicalFault extends Required<Effect> {
  readonly port: FabricPort;
  readonly wording: Wording;
  readonly suspicion: Suspicion;
  /** The lines of `evidence` that say what is wrong. */
  readonly symptoms: readonly string[];
  /** The same for all the links that show a fault of one module. */
  readonly sharedModule?: string;
}

export interface Wording {
  readonly kind: Kind;
  /** What one link does, and what several do. */
  readonly singular: string;
  readonly plural: string;
  /** For a switch of which most links are affected. */
  readonly switchAction: string;
}

/** By switch, by cable, or by the module that several links share. */
function groupsOf(faults: readonly PhysicalFault[]): Suspects<PhysicalFault>[] {
  const groups = Map.groupBy(
    bySuspect(faults),
    (group) => group.node ?? group.items[0].sharedModule ?? group,
  );
  return Array.from(
    groups.values(),
    (alike) => ({ node: alike[0].node, items: alike.flatMap(({ items }) => items) }),
  );
}

/** One link is one finding: a fault goes into the finding that the link has, if it has one. */
export function reportFaults(
  evidence: Evidence,
  findings: Findings,
  faults: readonly PhysicalFault[],
): void {
  const fresh: PhysicalFault[] = [];
  for (const fault of faults) {
    const cause = findings.causeAt(fault.port);
    if (cause) absorbFault(findings, cause, fault);
    else fresh.push(fault);
  }
  for (const suspects of [...Map.groupBy(fresh, ({ wording }) => wording).values()].flatMap(groupsOf)) {
    const { node, items } = suspects;
    const [{ port, wording, suspicion, evidence: lines }] = items;
    findings.report({
      kind: wording.kind,
      severity: items.some(isFault) ? "warning" : "advice",
      title: suspectTitle(suspects, evidence.names, wording.singular, wording.plural),
      links: items.map(({ port, symptoms }) => ({ port, note: node && symptoms.join("; ") })),
      evidence: node
        ? ["Most of its links are affected, so they have a cause in common."]
        : [...lines, suspectLine(items[0])],
      measurements: items.flatMap(({ measurements }) => measurements),
      action: node ? wording.switchAction : linkAction(port, suspicion.action),
      commands: [cablesCommand(evidence, node ?? port)],
      explains: items.map(({ port }) => port),
    });
  }
}

function suspectLine({ suspicion }: PhysicalFault): string {
  return `Suspect ${suspicion.suspect}.`;
}

function absorbFault(findings: Findings, cause: Finding, fault: PhysicalFault): void {
  const isTold = (measurement: Measurement): boolean =>
    cause.measurements.some(({ name, where, value }) =>
      name === measurement.name && where === measurement.where && value === measurement.value
    );
  const isOfSwitch = linksOf(cause).length > LINKS_IN_DETAIL;
  findings.absorb(cause, {
    severity: fault.severity,
    evidence: isOfSwitch ? fault.symptoms : [...fault.symptoms, suspectLine(fault)],
    measurements: fault.measurements.filter((measurement) => !isTold(measurement)),
  });
}

/** By GUID, which needs no quoting. */
export function cablesCommand(evidence: Evidence, subject: Subject): string {
  const node = isPort(subject) ? subject.node : subject;
  return commandLine(evidence, "cables", guidText(node.guid) + (isPort(subject) ? `/${subject.number}` : ""));
}
