/** All that goes into the checks. */
import type { CheckChoice } from "../../diagnosis/check.ts";
import type { OpenPort } from "../../mad/transport/transport.ts";
import type { Capture } from "../capture/capture.ts";
import type { Thresholds } from "../counters/thresholds.ts";
import type { Unrest } from "../discovery/steady.ts";
import type { Timeline } from "../history/timeline.ts";
import type { PhysicalSettings } from "../physical/settings.ts";
import type { PlanSettings } from "../plan/plan.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import type { Question } from "./question.ts";
import type { SignoffSettings } from "./signoff/expectations.ts";

/** What the operator chooses. */
export interface CheckSettings extends CheckChoice, PlanSettings, PhysicalSettings, SignoffSettings {
  readonly names: NameMap;
  /** A host list. Only what concerns these hosts, and the links between them, is reported. */
  readonly hosts?: string;
  /** Only what concerns it is reported. */
  readonly question?: Question;
  readonly baseline?: Capture;
  /** What the SM's log tells. */
  readonly timeline?: Timeline;
  readonly thresholds?: Thresholds;
  /** Judge counters only by what they gain during the interval. */
  readonly risingOnly?: boolean;
}

/** What only a live sweep knows. */
export interface LiveFacts {
  readonly localPort: OpenPort;
  readonly unrest: Unrest;
  /** The counters as they were so many seconds before the capture's; and the `ports`, if one scan serves both. */
  readonly interval?: { readonly start: Capture; readonly seconds: number; readonly ports?: Topology };
  /** The interval is a soak: its start also holds the counts of bits and errors, and nothing before it is judged. */
  readonly soak?: { readonly plannedSeconds: number; readonly isInterrupted: boolean };
}

export interface Evidence extends CheckSettings {
  readonly capture: Capture;
  readonly topology: Topology;
  /** The topology's links, worked out once. */
  readonly links: readonly FabricPort[];
  /** Undefined for a file. */
  readonly live?: LiveFacts;
}

export function evidenceOf(capture: Capture, settings: CheckSettings, live?: LiveFacts): Evidence {
  const { topology } = capture;
  const risingOnly = settings.risingOnly || live?.soak !== undefined;
  return { ...settings, risingOnly, capture, topology, links: topology.links, live };
}

/** Whether the adapter from which the fabric was seen has no link. */
export function isLocalPortDown({ localPort }: Topology): boolean {
  return localPort !== undefined && localPort.isRead && !localPort.node.isSwitch && !localPort.isLinkUp;
}
