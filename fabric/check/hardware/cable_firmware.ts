/** Cables and transceivers of one part number that run different firmware. */
import { distinct } from "../../../base/collections.ts";
import { counted, printable } from "../../../base/text.ts";
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { layerOf } from "../physical_scope.ts";
import { byVersion } from "./versions.ts";

export const MIXED_CABLE_FIRMWARE: Kind = findingKind("mixed-cable-firmware");

export function reportMixedCableFirmware(
  evidence: Evidence,
  findings: Findings,
  links: readonly FabricPort[],
): void {
  const layer = layerOf(evidence);
  const plugs = distinct(links.flatMap((link) => layer.link(link))).flatMap(({ port, module }) =>
    module?.part && module.firmware ? { port, part: module.part, version: module.firmware } : []
  );
  // The two ends of a splitter, or of a cable between two form factors, differ by design.
  const families = Map.groupBy(plugs, ({ port, part }) => `${part} ${layer.port(port).module!.form}`);
  for (const alike of families.values()) {
    const versions = byVersion(alike);
    if (versions.length < 2) continue;
    findings.report({
      kind: MIXED_CABLE_FIRMWARE,
      severity: "advice",
      title: `Cables or transceivers of part ${
        printable(alike[0].part)
      } run ${versions.length} firmware versions`,
      links: versions.slice(1).flatMap(([version, own]) =>
        own.map(({ port }) => ({
          port,
          note: `the module in ${evidence.names.port(port)} runs ${printable(version)}`,
        }))
      ),
      evidence: versions.map(([version, own]) => `${printable(version)} in ${counted(own.length, "port")}.`),
      measurements: [{ name: "firmwareVersions", value: versions.length, limit: 1 }],
      action: "Bring them to one version at the next maintenance.",
    });
  }
}
