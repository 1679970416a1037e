/** A diagnosis for people: the findings, worst first, and then a summary. */
import { counted, printable } from "../../base/text.ts";
import type { Finding, Place, Severity } from "../../fabric/check/finding.ts";
import { placeText } from "../../fabric/topology/describe.ts";
import type { NameMap } from "../../fabric/topology/name_map.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import { type Colors, colorsFor } from "../core/colors.ts";
import type { Output } from "../core/output.ts";
import { summaryOf } from "./check_json.ts";
import type { Examination } from "./examine.ts";

const LISTED = 10;
const COLORS: Record<Severity, keyof Colors> = { critical: "red", warning: "yellow", advice: "cyan" };

/** Both ends of a cable, each by name, GUID and port. */
export function cableText(names: NameMap, { node, number, peer }: FabricPort): string {
  return placeText(names, node, number) + (peer ? ` <-> ${placeText(names, peer.node, peer.number)}` : "");
}

function findingLines({ kind, links, nodes, evidence }: Finding, names: NameMap, all: boolean): string[] {
  const listed = <T>(items: readonly T[], lines: (item: T) => string[]): string[] => {
    // A cycle with links left out would be no cycle.
    const shown = all || kind === "credit-loop" || items.length <= LISTED + 1
      ? items
      : items.slice(0, LISTED);
    const rest = items.length - shown.length;
    return [...shown.flatMap(lines), ...rest ? [`and ${rest} more (-v lists them)`] : []];
  };
  const linked = new Set(links.flatMap(({ port }) => [port.node, port.peer?.node]));
  return [
    ...listed(nodes.filter((node) => !linked.has(node)), (node) => [placeText(names, node)]),
    ...listed(links, ({ port, note }: Place) => [cableText(names, port), ...note ? [`  ${note}`] : []]),
    ...evidence,
  ];
}

export function writeDiagnosis(out: Output, examination: Examination, all: boolean): void {
  const { findings, checked, unchecked, names } = examination;
  const colors = colorsFor(out);
  for (const finding of findings) {
    const { severity, check, title, action } = finding;
    out.line(
      `${colors[COLORS[severity]](severity.toUpperCase())} [${check}] ${colors.bold(printable(title))}`,
    );
    for (const line of findingLines(finding, names, all)) out.line(`  ${printable(line)}`);
    out.line(`  ${colors.bold("What to do:")} ${action}\n`);
  }
  const { switches, adapters, links, critical, warning, advice } = summaryOf(examination);
  const faults = critical + warning;
  const verdict = faults
    ? colors.red(`${counted(faults, "fault")} (${critical} critical)`)
    : colors.green("No faults");
  out.line(
    `${verdict}${advice ? ` and ${counted(advice, "piece")} of advice` : ""} from ${
      counted(checked.length, "check")
    } of ${counted(switches, "switch", "switches")}, ${counted(adapters, "adapter")} and ${
      counted(links, "link")
    }.`,
  );
  for (const alike of Map.groupBy(unchecked, ({ reason, isPartial }) => `${isPartial} ${reason}`).values()) {
    const [{ reason, isPartial }] = alike;
    const checks = alike.map(({ check }) => check).join(", ");
    out.line(`${isPartial ? "Checked in part" : "Could not run"}: ${checks}: ${printable(reason)}.`);
  }
}
