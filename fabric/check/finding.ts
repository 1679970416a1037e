/** What a check reports. */
import { briefNodeJson, type EndJson, endJson, type NodeJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import { type FabricNode, FabricPort } from "../topology/topology.ts";

/** Worst first. `critical` stops traffic, `warning` harms it, and `advice` is no fault. */
export const SEVERITIES = ["critical", "warning", "advice"] as const;
export type Severity = typeof SEVERITIES[number];

/** An end that is not in the fabric, such as one that only a cabling plan has. */
export interface AbsentEnd {
  readonly name: string;
  readonly port?: number;
  readonly label?: string;
  /** The node, where it is in the fabric and only the port is unknown. Names repeat, so they cannot stand for it. */
  readonly owner?: FabricNode;
  /** It stands for one of several switches that are in the fabric, such as the boards of a director. */
  readonly isOneOfSeveral?: boolean;
}

/** For a link that is lost, the ports are those of the view that had it. */
export type End = FabricPort | AbsentEnd;

export interface Link {
  readonly from: End;
  readonly to?: End;
  /** What was seen there. */
  readonly note?: string;
}

/** A figure that a finding rests on. */
export interface Measurement {
  /** Such as `symbolErrors`. */
  readonly name: string;
  /** A counter is a bigint, whatever its width. */
  readonly value: number | bigint;
  /** What the value was held against. */
  readonly limit?: number | bigint;
  readonly unit?: string;
  /** For a counter's gain: the time over which it was gained, or when the baseline was taken. */
  readonly seconds?: number;
  readonly since?: string;
  readonly where?: End | FabricNode;
}

/** Something in the fabric that a finding can be about. */
export type Subject = FabricPort | FabricNode;

/** One cause. Its texts may hold names from the fabric: safe for a terminal, but not escaped for markup. */
export interface Finding {
  readonly check: string;
  /** Which of the check's faults it is, such as `duplicate-lid`. */
  readonly kind: string;
  /** The worst of all that it explains. */
  severity: Severity;
  readonly title: string;
  /** The links to look at; for a loop, in its order. */
  readonly links: readonly Link[];
  /** The nodes to look at, where the fault is not in a link. */
  readonly nodes: readonly FabricNode[];
  readonly evidence: string[];
  readonly measurements: Measurement[];
  /** What to do. */
  readonly action: string;
  /** Whole command lines that help to do it. */
  readonly commands: readonly string[];
  /** The ports and nodes of this fabric that it names or rests on. */
  readonly subjects: readonly Subject[];
  /** Forwarding tables are expected to be out of date around it. */
  readonly upsetsRoutes: boolean;
}

export function isFault({ severity }: Pick<Finding, "severity">): boolean {
  return severity !== "advice";
}

export function isPort(thing: End | Subject | undefined): thing is FabricPort {
  return thing instanceof FabricPort;
}

export function endsOf({ from, to }: Link): End[] {
  return to ? [from, to] : [from];
}

export function ownerOf(end: End | undefined): FabricNode | undefined {
  return isPort(end) ? end.node : end?.owner;
}

/** The nodes of the fabric that a link leads between, as far as they are known. */
export function nodesAt(link: Link): FabricNode[] {
  return endsOf(link).flatMap((end) => ownerOf(end) ?? []);
}

/** An end with its GUID, or an absent one as it was named. */
export function endText(end: End, names: NameMap): string {
  if (isPort(end)) return names.place(end.node, end.number);
  if (end.owner) return names.place(end.owner);
  const port = end.label ?? end.port;
  return port === undefined ? `"${end.name}"` : `"${end.name}" port ${port}`;
}

/** Counters are decimal strings, as everywhere in JSON. */
export type MeasurementJson = {
  name: string;
  value: number | string;
  limit?: number | string;
  unit?: string;
  seconds?: number;
  since?: string;
  where?: EndJson;
};

export type FindingJson = {
  check: string;
  kind: string;
  severity: Severity;
  title: string;
  links: { from: EndJson; to?: EndJson; note?: string }[];
  nodes: NodeJson[];
  evidence: string[];
  measurements: MeasurementJson[];
  action: string;
  commands: string[];
};

function anyEndJson(end: End, names: NameMap): EndJson {
  if (isPort(end)) return endJson(end, names);
  return end.owner ? briefNodeJson(end.owner, names) : { name: end.name, port: end.port, label: end.label };
}

function figureJson(figure: number | bigint): number | string {
  return typeof figure === "bigint" ? String(figure) : figure;
}

function measurementJson({ value, limit, where, ...rest }: Measurement, names: NameMap): MeasurementJson {
  const whereJson = (): EndJson =>
    "isSwitch" in where! ? briefNodeJson(where, names) : anyEndJson(where!, names);
  return {
    ...rest,
    value: figureJson(value),
    limit: limit === undefined ? undefined : figureJson(limit),
    where: where && whereJson(),
  };
}

export function findingJson(finding: Finding, names: NameMap): FindingJson {
  const { check, kind, severity, title, links, nodes, evidence, measurements, action, commands } = finding;
  return {
    check,
    kind,
    severity,
    title,
    links: links.map(({ from, to, note }) => ({
      from: anyEndJson(from, names),
      to: to && anyEndJson(to, names),
      note,
    })),
    nodes: nodes.map((node) => briefNodeJson(node, names)),
    evidence,
    measurements: measurements.map((measurement) => measurementJson(measurement, names)),
    action,
    commands: [...commands],
  };
}
