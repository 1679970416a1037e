/** Cables and transceivers whose serial numbers differ from those that a baseline has for the same ports. */
import { distinct } from "../../../base/collections.ts";
import { type Capture, has } from "../../capture/capture.ts";
import { onePerCable } from "../../physical/cables.ts";
import { PhysicalLayer } from "../../physical/layer.ts";
import { moduleText } from "../../physical/text.ts";
import { modules } from "../../sources/modules.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { fewOrAll } from "../grouping.ts";
import { layerOf, linksRead } from "../physical_scope.ts";
import { REPLACED_CABLE } from "./kinds.ts";

interface Replacement {
  readonly port: FabricPort;
  readonly lines: readonly string[];
}

function replacementsOf(evidence: Evidence, baseline: Capture): Replacement[] {
  const { names } = evidence;
  const earlier = new PhysicalLayer(baseline);
  return onePerCable(linksRead(evidence)).flatMap((port) => {
    const changes = layerOf(evidence).link(port).flatMap(({ port: end, module: now }) => {
      const counterpart = baseline.topology.counterpart(end);
      const then = counterpart && earlier.port(counterpart).module;
      const isReplaced = now?.serial && then?.serial && now.serial !== then.serial;
      return isReplaced ? { end, text: `${moduleText(now)} has replaced ${moduleText(then)}` } : [];
    });
    const isOneCable = changes.length === 2 && distinct(changes.map(({ text }) => text)).length === 1;
    const lines = isOneCable
      ? [changes[0].text]
      : changes.map(({ end, text }) => `${names.port(end)}: ${text}`);
    return lines.length ? { port, lines } : [];
  });
}

/** A replacement is no fault, but it is the first thing to know of a link that has one. */
export function reportReplacedCables(evidence: Evidence, findings: Findings, baseline: Capture): void {
  const { capture, names } = evidence;
  if (has(baseline, modules) && !has(capture, modules)) {
    findings.notLookedAt(
      "cables that were replaced, which --physical would show",
    );
  }
  if (has(capture, modules) && !has(baseline, modules)) {
    findings.notLookedAt("cables that were replaced, since the baseline was taken without --physical");
  }
  const unexplained: Replacement[] = [];
  for (const replacement of replacementsOf(evidence, baseline)) {
    const cause = findings.causeAt(replacement.port);
    if (cause) findings.absorb(cause, { evidence: replacement.lines });
    else unexplained.push(replacement);
  }
  for (const group of fewOrAll(unexplained)) {
    findings.report({
      kind: REPLACED_CABLE,
      severity: "advice",
      title: group.length > 1
        ? `${group.length} links have another cable or transceiver`
        : `The link ${names.between(group[0].port)} has another cable or transceiver`,
      links: group.map(({ port, lines }) => ({ port, note: lines.join("; ") })),
      evidence: ["The serial numbers differ from those in the baseline."],
      action: "If the replacement is intended, take a new baseline.",
    });
  }
}
