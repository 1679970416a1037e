/** The columns of the table of ports. The heading, the data and the page's script all follow this list. */
import { guidText } from "../../../base/text.ts";
import { has, PORT_STATES } from "../../capture/capture.ts";
import type { Evidence } from "../../check/evidence.ts";
import { layerOf } from "../../check/physical_scope.ts";
import { type CounterReading, errorsText } from "../../counters/reading.ts";
import type { PortPhysical } from "../../physical/layer.ts";
import { ratesColumn } from "../../physical/text.ts";
import { countersOf } from "../../sources/port_counters.ts";
import { portJson } from "../../naming/describe.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { PagePort } from "./inventory.ts";

export interface PortColumn {
  /** Its name in the page's data, and the class of its cells. */
  readonly key: string;
  readonly heading: string;
  /** A column without it holds links, which page/table.ts makes. */
  readonly text?: (port: PagePort) => string;
}

/** Something known of some ports. It can be searched, and its column is left out if no port has it. */
export interface OptionalColumn {
  readonly heading: string;
  text(port: FabricPort): string | undefined;
}

/** What the capture holds about cables, such as their serial numbers and bit error rates. */
export function cableColumns(evidence: Evidence): OptionalColumn[] {
  const layer = layerOf(evidence);
  const ofRead = (text: (end: PortPhysical) => string | undefined): OptionalColumn["text"] => (port) =>
    layer.mayHaveReadings(port.node) ? text(layer.port(port)) : undefined;
  return [
    { heading: "Cable serial", text: ofRead(({ module }) => module?.serial) },
    { heading: "Raw / effective BER", text: ofRead(ratesColumn) },
  ];
}

/** `34`, or `34 [1/17/2]` where the label differs from the number. */
export function portNumberText({ number, label }: PagePort): string {
  if (number === undefined) return label ?? "";
  return label === undefined || label === String(number) ? String(number) : `${number} [${label}]`;
}

function errorsCell(reading: CounterReading | undefined): string {
  return reading ? errorsText(reading) || "none" : "not read";
}

function stateText({ source, isMissing }: PagePort, { capture, names }: Evidence): string {
  if (!source || !has(capture, PORT_STATES)) return isMissing ? "Missing" : "not captured";
  const { state = "not read", physicalState } = portJson(source, names);
  const states = state === "Down" ? `Down (${physicalState})` : `${state}`;
  return isMissing ? `Missing: ${states}` : states;
}

function guidOfRow({ source, node }: PagePort): string {
  const guid = (source ?? node.source)?.guid;
  return guid === undefined ? "" : guidText(guid);
}

/** A cable that is missing has no rate and no counters. */
function ifPresent(text: OptionalColumn["text"]): (port: PagePort) => string {
  return ({ source }) => (source && text(source)) ?? "";
}

export function columnsOf(
  evidence: Evidence,
  optional: readonly OptionalColumn[],
  ports: readonly PagePort[],
): PortColumn[] {
  const counters = countersOf(evidence.capture);
  const rateText = (port: FabricPort): string => {
    const { width, speed } = portJson(port, evidence.names);
    return width ? `${width} ${speed}` : "";
  };
  const extras = optional.map(({ heading, text }, index) => ({
    key: `extra${index}`,
    heading,
    text: ifPresent(text),
  }));
  // Both ends of the cable come first, since a phone has room for little more.
  return [
    { key: "node", heading: "Node" },
    { key: "port", heading: "Port", text: portNumberText },
    { key: "peerNode", heading: "Peer" },
    { key: "peerPort", heading: "Port", text: ({ peer }) => peer ? portNumberText(peer) : "" },
    { key: "state", heading: "State", text: (port) => stateText(port, evidence) },
    { key: "rate", heading: "Link", text: ifPresent(rateText) },
    { key: "guid", heading: "GUID", text: guidOfRow },
    { key: "lid", heading: "LID", text: ifPresent((port) => port.lid ? String(port.lid) : "") },
    ...extras.filter(({ text }) => ports.some(text)),
    { key: "errors", heading: "Errors", text: ifPresent((port) => errorsCell(counters.get(port))) },
    { key: "findings", heading: "Findings" },
  ];
}
