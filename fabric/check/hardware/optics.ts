/** Modules that are beyond their own limits or have failed, and lanes without light. */
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { has } from "../../capture/capture.ts";
import type { PortPhysical } from "../../physical/layer.ts";
import { type Excursion, excursionsOf } from "../../physical/optical_faults.ts";
import { hasFailedModule, opticalSuspicion } from "../../physical/suspects.ts";
import { excursionText, historyTexts, identityLines, QUANTITIES } from "../../physical/text.ts";
import { linkQuality } from "../../sources/link_quality.ts";
import { modules } from "../../sources/modules.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { annotate, type PhysicalFault, reportFaults, suspectLinks, type Wording } from "./cable_findings.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Measurement } from "../finding.ts";
import { isCovered, layerOf, linksRead, physicalLinks } from "../physical_scope.ts";
import { MIXED_CABLE_FIRMWARE, reportMixedCableFirmware } from "./cable_firmware.ts";

const RECEIVE_POWER = findingKind("receive-power");
const MODULE_TEMPERATURE = findingKind("module-temperature");
const MODULE_FAULT = findingKind("module-fault");

const HEAT: Wording = {
  kind: MODULE_TEMPERATURE,
  singular: "has a module beyond its temperature limits",
  plural: "have modules beyond their temperature limits",
  switchAction: "Look at the switch's fans, and at the air that reaches it.",
};
const MODULE: Wording = {
  kind: MODULE_FAULT,
  singular: "has a faulty module",
  plural: "have faulty modules",
  switchAction: "Look at the switch's power and log, and make sure that its firmware supports these modules.",
};
const LIGHT: Wording = {
  kind: RECEIVE_POWER,
  singular: "receives too little or too much light",
  plural: "receive too little or too much light",
  switchAction: "Look at what their fibres share, such as a trunk or a patch panel.",
};

function measurementOf({ end, quantity, value, limit, lane }: Excursion): Measurement {
  const name = lane === undefined ? quantity : `${quantity}Lane${lane}`;
  return { name, value, limit, unit: QUANTITIES[quantity].unit, where: end.port };
}

function failureTexts(end: PortPhysical): string[] {
  if (!hasFailedModule(end)) return [];
  return end.module?.state === "fault" ? ["the module is in its fault state"] : historyTexts(end).slice(0, 1);
}

function wordingOf(ends: readonly PortPhysical[], excursions: readonly Excursion[]): Wording {
  if (excursions.some(({ quantity }) => quantity === "temperature")) return HEAT;
  return ends.some(hasFailedModule) || excursions.some(({ quantity }) => quantity !== "rxPower")
    ? MODULE
    : LIGHT;
}

function faultOf(evidence: Evidence, port: FabricPort): PhysicalFault[] {
  const { names } = evidence;
  const ends = layerOf(evidence).link(port);
  const excursions = excursionsOf(ends);
  const suspicion = opticalSuspicion(ends, excursions, names);
  if (!suspicion) return [];
  const symptoms = ends.flatMap((end) => {
    const texts = [...failureTexts(end), ...excursions.filter((own) => own.end === end).map(excursionText)];
    return texts.length ? `${names.port(end.port)}: ${texts.join("; ")}` : [];
  });
  return [{
    port,
    severity: "warning",
    suspicion,
    symptoms,
    evidence: [...identityLines(ends, names), ...symptoms],
    measurements: excursions.map(measurementOf),
    wording: wordingOf(ends, excursions),
    sharedModule: sharedModuleOf(ends, excursions),
  }];
}

/** A twin transceiver or a splitter serves two links, and a fault of the whole module shows on both. */
function sharedModuleOf(ends: readonly PortPhysical[], excursions: readonly Excursion[]): string | undefined {
  const end = excursions.find(({ lane }) => lane === undefined)?.end ?? ends.find(hasFailedModule);
  return end?.module?.serial ? `${end.port.node.guid} ${end.module.serial}` : undefined;
}

/** The module measures light, but without PMLP there is no telling which of its lanes are this port's. */
function hasUnknownLanes({ port, module }: PortPhysical): boolean {
  return port.isLinkUp && module?.wavelength !== undefined && module.limits.rxPower !== undefined &&
    module.lanes.length === 0;
}

export default check({
  name: "optics",
  kinds: [MIXED_CABLE_FIRMWARE, RECEIVE_POWER, MODULE_TEMPERATURE, MODULE_FAULT],
  onDemand: {
    sources: () => [modules, linkQuality],
    suspects: suspectLinks,
    essential: { source: modules, topic: "optics" },
  },
  applies: (evidence) =>
    evidence.physical || has(evidence.capture, modules) || linksRead(evidence).length > 0,
  run(evidence, findings): void {
    const layer = layerOf(evidence);
    const links = has(evidence.capture, modules) ? physicalLinks(evidence) : linksRead(evidence);
    const coverage = links.flatMap((link) => layer.link(link))
      .filter(({ port, moduleLack }) => port.peer || !moduleLack)
      .map(({ port, moduleLack }) => ({ node: port.node, lack: moduleLack }));
    if (!isCovered(evidence, findings, modules, coverage)) return;
    const unmapped = links.flatMap((link) => layer.link(link)).filter(hasUnknownLanes);
    if (unmapped.length) {
      findings.missed(
        `${counted(unmapped.length, "port")} did not report which lanes of the module are in use`,
      );
    }
    annotate(findings, (link) => ({ evidence: identityLines(layer.link(link), evidence.names) }));
    reportFaults(evidence, findings, links.flatMap((link) => faultOf(evidence, link)));
    if (has(evidence.capture, modules)) reportMixedCableFirmware(evidence, findings, links);
  },
});
