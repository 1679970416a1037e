/** What ibqueryerrors found, as a report and as warnings. */
import { distinct } from "../../../base/collections.ts";
import { counted, guidText } from "../../../base/text.ts";
import type { NodeFindings, PortFinding } from "../../../fabric/classic/error_survey.ts";
import { counterLabel, TRAFFIC_COUNTERS } from "../../../fabric/counters/reading.ts";
import { DETAILS } from "../../../fabric/counters/stored.ts";
import type { Thresholds } from "../../../fabric/counters/thresholds.ts";
import { type JsonObject, portJson, typeName } from "../../../fabric/naming/describe.ts";
import { gapJson, scanJson, sharedGapTexts } from "../../../fabric/naming/gaps.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricPort, Gap, Topology } from "../../../fabric/topology/topology.ts";
import { ALL_PORTS } from "../../../mad/attributes/counters.ts";
import type { Report } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { attributeJson, readingJson } from "../../core/counter_json.ts";
import { ErrorText } from "./error_text.ts";

export interface ErrorResults {
  readonly topology: Topology;
  readonly findings: readonly NodeFindings[];
  /** Absent if their file could not be read. */
  readonly thresholds?: Thresholds;
  /** Labels, in the order given. */
  readonly suppressed: readonly string[];
}

/** Names a node's failed requests in one line, and for an adapter the port that it is cabled to. */
function failureText(verb: string, gaps: readonly Gap[], names: NameMap): string {
  const [{ node, reason }] = gaps;
  const listed = <T>(items: T[]): string => distinct(items).join(", ");
  const ports = listed(
    gaps.map(({ port }) => port!).sort((a, b) => a - b).map((port) => port === ALL_PORTS ? "ALL" : port),
  );
  const peer = node.isSwitch ? undefined : node.ports[gaps[0].port!]?.peer;
  const cable = peer ? `, cabled to ${names.place(peer.node, peer.number)}` : "";
  return `cannot ${verb} ${listed(gaps.map(({ attribute }) => attribute))} of ${
    names.place(node)
  } port ${ports}${cable}: ${reason}`;
}

export function warnOfFailures(findings: readonly NodeFindings[], names: NameMap, context: Context): void {
  const isUnsaved = ({ kind }: Gap): boolean => kind === "not-captured";
  for (const text of sharedGapTexts(findings.flatMap(({ gaps }) => gaps), names)) context.incomplete(text);
  for (const { gaps, uncleared } of findings) {
    if (!gaps.every((gap) => isUnsaved(gap) || gap.isShared)) {
      context.incomplete(failureText("read", gaps, names));
    }
    if (uncleared.length) context.incomplete(failureText("reset", uncleared, names));
  }
  const unsaved = findings.filter(({ gaps }) => gaps.some(isUnsaved));
  if (unsaved.length) {
    const attributes = new Set(
      unsaved.flatMap(({ gaps }) => gaps.filter(isUnsaved).map(({ attribute }) => attribute)),
    );
    context.incomplete(
      `${[...attributes].join(", ")} of ${counted(unsaved.length, "node")}: not captured in the fabric file`,
    );
  }
}

export function errorReport(results: ErrorResults, names: NameMap, options: ErrorText["options"]): Report {
  const { topology, findings, thresholds, suppressed } = results;
  const text = new ErrorText(names, options);
  const listed = findings.filter(({ ports }) => ports.length);
  const bad = options.counters ? [] : listed;
  const gaps = findings.flatMap(({ gaps }) => gaps);
  const uncleared = findings.flatMap(({ uncleared }) => uncleared);
  const summary = {
    nodesChecked: findings.length,
    badNodes: bad.length,
    portsChecked: findings.reduce((sum, { portsChecked }) => sum + portsChecked, 0),
    badPorts: bad.flatMap(({ ports }) => ports).filter(({ port }) => port.number !== ALL_PORTS).length,
    queryFailures: gaps.length,
  };
  const placeJson = (port: FabricPort): JsonObject => {
    if (port.number === ALL_PORTS) return {};
    return options.reportPort
      ? portJson(port, names)
      : { port: port.number, guid: guidText(port.guid), lid: port.lid };
  };
  const findingJson = ({ port, reading, exceeded, details }: PortFinding): JsonObject => ({
    ...placeJson(port),
    ...readingJson(reading, [...exceeded, ...options.data || options.counters ? TRAFFIC_COUNTERS : []]),
    details: Object.values(details).some(Boolean)
      ? Object.fromEntries(
        exceeded.map((name) => [name, details[name] && attributeJson(DETAILS[name]!, details[name]!)]),
      )
      : undefined,
  });
  return {
    status: summary.badPorts ? 1 : 0,
    text(out): void {
      for (const node of listed) out.write(text.node(node));
      const limits = thresholds?.settings.map(([name, limit]) => `[${counterLabel(name)} = ${limit}]`).join(
        "",
      );
      out.line(`\n## Summary: ${summary.nodesChecked} nodes checked, ${summary.badNodes} bad nodes found`);
      out.line(
        `##          ${summary.portsChecked} ports checked, ${summary.badPorts} ports have errors beyond threshold`,
      );
      out.line(`## ${limits === undefined ? "(null)" : `Thresholds: ${limits}`}`);
      if (gaps.length) out.line(`##          ${gaps.length} PMA query failures`);
      out.line(["## Suppressed:", ...suppressed].join(" "));
    },
    json: () => ({
      nodes: listed.map(({ node, ports }) => ({
        guid: guidText(node.guid),
        type: typeName(node),
        name: names.name(node),
        sums: ports.filter(({ port }) => port.number === ALL_PORTS).map(findingJson)[0],
        ports: ports.filter(({ port }) => port.number !== ALL_PORTS).map(findingJson),
      })),
      summary,
      thresholds: Object.fromEntries(
        thresholds?.settings.map(([name, limit]) => [name, String(limit)]) ?? [],
      ),
      suppressed,
      ...scanJson(topology, names),
      complete: topology.gaps.length + gaps.length + uncleared.length === 0,
      unreachable: [...topology.gaps, ...gaps].map((gap) => gapJson(gap, names)),
      uncleared: uncleared.map((gap) => gapJson(gap, names)),
    }),
  };
}
