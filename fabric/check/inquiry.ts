/** What the checks share: the evidence, and what has been made of it so far. */
import { guidText } from "../../base/text.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import type { Capture } from "../capture/capture.ts";
import type { CounterReading } from "../counters/sweep.ts";
import type { Thresholds } from "../counters/thresholds.ts";
import { placeText } from "../topology/describe.ts";
import type { NameMap } from "../topology/name_map.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import { type CheckName, type Finding, isFault, type Unchecked } from "./finding.ts";

export type Readings = ReadonlyMap<FabricPort, CounterReading>;

export interface Evidence {
  readonly capture: Capture;
  readonly names: NameMap;
  readonly baseline?: Topology;
  readonly thresholds?: Thresholds;
  readonly counters: Readings;
  /** A second reading of the counters, so many seconds after the first. */
  readonly later?: { readonly counters: Readings; readonly seconds: number };
}

export type Draft = Omit<Finding, "check" | "links" | "nodes"> & Partial<Pick<Finding, "links" | "nodes">>;

export class Inquiry {
  readonly findings: Finding[] = [];
  readonly unchecked: Unchecked[] = [];
  readonly topology: Topology;
  /** The check that is running. */
  check!: CheckName;
  readonly #causes = new Map<FabricPort | FabricNode, Finding>();
  readonly #shared = new Map<unknown, unknown>();

  constructor(readonly evidence: Evidence) {
    this.topology = evidence.capture.topology;
  }

  /** `explains` are the cables, each by either end, and the nodes about which later checks need not speak. */
  report(draft: Draft, explains: readonly (FabricPort | FabricNode)[] = []): void {
    const finding = { links: [], nodes: [], ...draft, check: this.check };
    this.findings.push(finding);
    if (isFault(finding)) this.explain(finding, explains);
  }

  explain(finding: Finding, subjects: readonly (FabricPort | FabricNode)[]): void {
    for (const subject of subjects) if (!this.#causes.has(subject)) this.#causes.set(subject, finding);
  }

  /** The fault already found in this port's cable, or in a node at either end. */
  causeAt(port: FabricPort): Finding | undefined {
    const causes = this.#causes;
    const { node, peer = port } = port;
    return causes.get(port) ?? causes.get(peer) ?? causes.get(node) ?? causes.get(peer.node);
  }

  causeIn(node: FabricNode): Finding | undefined {
    return this.#causes.get(node);
  }

  cannotRun(reason: string): void {
    this.unchecked.push({ check: this.check, reason, isPartial: false });
  }

  missed(reason: string): void {
    this.unchecked.push({ check: this.check, reason, isPartial: true });
  }

  /** Works something out once, for all the checks that need it. */
  shared<T>(work: (inquiry: Inquiry) => T): T {
    if (!this.#shared.has(work)) this.#shared.set(work, work(this));
    return this.#shared.get(work) as T;
  }

  /** `"leaf-1"`, or the GUID of a node that gave no name. */
  name(node: FabricNode): string {
    const label = this.evidence.names.label(node);
    return label ? `"${label}"` : guidText(node.guid);
  }

  /** `"leaf-1" port 3`. */
  end({ node, number }: FabricPort): string {
    return `${this.name(node)} port ${number}`;
  }

  /** `"leaf-1" (0x0000000000000a00) port 3`. */
  place(node: FabricNode, port?: number): string {
    return placeText(this.evidence.names, node, port);
  }

  /** `between "leaf-1" port 3 and "gpu-07 mlx5_0" port 1`. */
  between(port: FabricPort): string {
    return port.peer ? `between ${this.end(port)} and ${this.end(port.peer)}` : `at ${this.end(port)}`;
  }
}

/** Every port that can take a cable, but each cable once: by its switch's end, if only one is a switch. */
export function cables({ topology }: Pick<Inquiry, "topology">): FabricPort[] {
  const taken = new Set<FabricPort>();
  const { nodes, switches } = topology;
  for (const node of [...switches, ...nodes.filter(({ isSwitch }) => !isSwitch)]) {
    for (const port of node.externalPorts) if (!port.peer || !taken.has(port.peer)) taken.add(port);
  }
  return [...taken];
}

export function endsOf(port: FabricPort): FabricPort[] {
  return port.peer ? [port, port.peer] : [port];
}

/** A port that was not read is given the benefit of the doubt. */
export function isActive(port: FabricPort): boolean {
  return !port.isRead || port.state === PortState.Active;
}
