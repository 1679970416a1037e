/** What a check reports. */
import { guidText } from "../../base/text.ts";
import type { Part } from "../capture/capture.ts";
import { endJson, type JsonObject, typeName } from "../topology/describe.ts";
import type { NameMap } from "../topology/name_map.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

/**
 * The checks, with the part of a sweep that each needs. They run in this order, causes before their effects,
 * so that each can leave out what an earlier one explains.
 */
export const CHECKS = {
  silent: undefined,
  sm: "managers",
  guids: undefined,
  links: undefined,
  baseline: undefined,
  lids: undefined,
  names: undefined,
  speed: undefined,
  flapping: "counters",
  errors: "counters",
  congestion: "counters",
  routes: "routes",
  "credit-loops": "routes",
  balance: "routes",
  partitions: "partitions",
  firmware: "firmware",
} as const satisfies Record<string, Part | undefined>;
export type CheckName = keyof typeof CHECKS;
export const CHECK_NAMES = Object.keys(CHECKS) as CheckName[];

/** Worst first. `critical` stops traffic, `warning` harms it, and `advice` is no fault. */
export const SEVERITIES = ["critical", "warning", "advice"] as const;
export type Severity = typeof SEVERITIES[number];

/** A port and, by its `peer`, the cable. For a link that is lost, the port is the baseline's. */
export interface Place {
  readonly port: FabricPort;
  /** What was seen there. */
  readonly note?: string;
}

/** One cause. Its texts may hold names from the fabric: safe for a terminal, but not escaped for markup. */
export interface Finding {
  readonly check: CheckName;
  /** Which of the check's faults it is, such as `duplicate-lid`. */
  readonly kind: string;
  readonly severity: Severity;
  readonly title: string;
  /** The cables to look at; for a loop, in its order. */
  readonly links: readonly Place[];
  /** The nodes to look at, where the fault is not in a cable. */
  readonly nodes: readonly FabricNode[];
  readonly evidence: string[];
  /** What to do. */
  readonly action: string;
}

/** A check that could not run, or could not see everything. */
export interface Unchecked {
  readonly check: CheckName;
  readonly reason: string;
  /** It ran on the rest of the fabric. */
  readonly isPartial: boolean;
}

export function isFault({ severity }: Finding): boolean {
  return severity !== "advice";
}

export function nodeBriefJson(node: FabricNode, names: NameMap): JsonObject {
  return { name: names.name(node), type: typeName(node), guid: guidText(node.guid) };
}

export function findingJson(finding: Finding, names: NameMap): JsonObject {
  const { check, kind, severity, title, links, nodes, evidence, action } = finding;
  return {
    check,
    kind,
    severity,
    title,
    links: links.map(({ port, note }) => ({
      from: endJson(port, names),
      to: port.peer && endJson(port.peer, names),
      note,
    })),
    nodes: nodes.map((node) => nodeBriefJson(node, names)),
    evidence,
    action,
  };
}
