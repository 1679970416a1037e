/** What the page's script needs for the table of ports. `page.js` reads these arrays by position. */
import { guidText, printable } from "../../../base/text.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { has, PORT_STATES } from "../../capture/capture.ts";
import type { Diagnosis } from "../../check/diagnose.ts";
import { counterLabel, type CounterReading, ERROR_COUNTERS } from "../../counters/reading.ts";
import { countersOf } from "../../sources/port_counters.ts";
import { portJson } from "../../topology/describe.ts";
import type { NameMap } from "../../topology/name_map.ts";
import type { FabricNode } from "../../topology/topology.ts";
import type { Marks } from "./marks.ts";

function errorsText(reading: CounterReading | undefined): string {
  if (!reading) return "not read";
  return ERROR_COUNTERS.filter((name) => reading.count(name))
    .map((name) => `${counterLabel(name)} ${reading.isSaturated(name) ? "saturated" : reading.value(name)}`)
    .join(", ") || "none";
}

function nodeRow(node: FabricNode, names: NameMap, marks: Marks): Json {
  return [printable(names.name(node)).trim(), guidText(node.guid), marks.ofNode(node)];
}

export function pageData(
  { findings, evidence: { names, capture } }: Diagnosis,
  indexOf: ReadonlyMap<FabricNode, number>,
  marks: Marks,
): Json {
  const counters = countersOf(capture);
  const hasStates = has(capture, PORT_STATES);
  // Most ports say the same few things.
  const texts = new Map<string, number>();
  const shared = (text: string): number => texts.get(text) ?? texts.set(text, texts.size).size - 1;
  const nodes = [...indexOf.keys()];
  const ports = nodes.flatMap((node) => node.externalPorts).map((port) => {
    const { state = "not read", physicalState, width, speed, lid = 0, guid } = portJson(port, names);
    const states = state === "Down" ? `Down (${physicalState})` : `${state}`;
    return [
      indexOf.get(port.node),
      port.number,
      port.guid === port.node.guid ? 0 : guid,
      lid,
      shared(hasStates ? states : "not captured"),
      shared(width ? `${width} ${speed}` : ""),
      port.peer ? indexOf.get(port.peer.node) : -1,
      port.peer?.number ?? 0,
      shared(errorsText(counters.get(port))),
      ...marks.ofPort(port),
    ];
  });
  return {
    nodes: nodes.map((node) => nodeRow(node, names, marks)),
    ports,
    texts: [...texts.keys()],
    severities: findings.map(({ severity }) => severity),
  };
}
