/** Reads what a discovered fabric holds beyond its topology, with Gets only. */
import { append } from "../../../base/collections.ts";
import { PortCounters } from "../../../mad/attributes/counters.ts";
import { PortState } from "../../../mad/attributes/port_info.ts";
import type { MadClient } from "../../../mad/engine/client.ts";
import { PERFORMANCE } from "../../../mad/wire/classes.ts";
import type { Capture } from "../../capture/capture.ts";
import { Recorder } from "../../capture/recorder.ts";
import {
  type Depth,
  type Gathering,
  type Source,
  STAGES,
  type Stored,
  type VendorKeys,
} from "../../capture/source.ts";
import { AttributeStore, codeOf } from "../../capture/store.ts";
import { DISCOVERED, SOURCES } from "../table.ts";
import type { FabricNode, FabricPort, Topology } from "../../topology/topology.ts";

/** The sources to gather, each with how much of it. */
export type Wanted = ReadonlyMap<Source, Depth>;

export interface GatherOptions {
  /** All by default. */
  readonly nodes?: readonly FabricNode[];
  /** See {@link Gathering.ports}. */
  readonly ports?: ReadonlySet<FabricPort>;
  readonly sl?: number;
  readonly vendorKeys?: VendorKeys;
  readonly signal?: AbortSignal;
}

/** A capture that holds only what discovery saw, and fails where discovery did. */
export function captureOf(topology: Topology): Capture {
  const attributes = new AttributeStore();
  for (const { kind, attribute: name, node, port, status } of topology.gaps) {
    const attribute = DISCOVERED.find((stored) => stored.attribute.name === name)?.attribute;
    const failure = kind === "timeout" ? "silent" : status;
    if (attribute && failure) attributes.set(node, attribute, { modifier: port }, failure);
  }
  return { topology, attributes, parts: [], takenAt: new Date().toISOString() };
}

/** Adds sources to a capture. The result shares the store of the one given, and replaces it. */
export async function gather(
  mad: MadClient,
  known: Capture,
  wanted: Wanted,
  { nodes = known.topology.nodes, ports, sl, vendorKeys, signal }: GatherOptions = {},
): Promise<Capture> {
  const { topology, attributes } = known;
  const isWhole = nodes.length === topology.nodes.length && !ports;
  const isAdded = (source: Source): boolean => wanted.has(source) && (isWhole || !source.isOnDemand);
  const parts = SOURCES.filter((source) => isAdded(source) || known.parts?.includes(source.name));
  const obstacles = new Map(known.obstacles);
  const capture = { ...known, parts: parts.map(({ name }) => name), obstacles };
  const canSendByLid = topology.origin.isSwitch || topology.localPort?.state === PortState.Active;
  const sources = SOURCES.filter((source) => wanted.has(source) && (canSendByLid || !source.travelsByLid));
  const gatheringOf = (source: Source): Gathering => ({
    mad,
    capture,
    recorder: new Recorder(mad, attributes, source.stored, signal, source.records),
    nodes,
    ports,
    depth: wanted.get(source)!,
    sl,
    vendorKeys,
    reportObstacle: (reason) => obstacles.set(source.name, reason),
  });
  for (const stage of STAGES) {
    const ofStage = sources.filter((source) => (source.stage ?? "first") === stage);
    const early = stage === "first" ? sources : [];
    const following = stage === "last" ? sources : [];
    await Promise.all([
      ...ofStage.map((source) => source.gather(gatheringOf(source))),
      ...early.map((source) => source.headStart?.(gatheringOf(source))),
      ...following.map((source) => source.followUp?.(gatheringOf(source))),
    ]);
    signal?.throwIfAborted();
  }
  return capture;
}

/** The nodes that were asked for an attribute and stayed silent, by its name. Optional sources are left out. */
export function unanswered({ topology, attributes }: Capture): Map<string, FabricNode[]> {
  const required = SOURCES.filter((source) => !source.isOptional).flatMap((source) => source.stored);
  // Whichever of its attributes a performance agent ignored, it is the counters that are missing.
  const nameOf = ({ attribute }: Stored): string =>
    attribute.class === PERFORMANCE ? PortCounters.name : attribute.name;
  const names = new Map(required.map((stored) => [codeOf(stored.attribute), nameOf(stored)]));
  const silent = new Map<string, FabricNode[]>();
  for (const node of topology.nodes) {
    const lost = attributes.failuresOf(node).filter(({ answer }) => answer === "silent");
    for (const name of new Set(lost.flatMap(({ attribute }) => names.get(codeOf(attribute)) ?? []))) {
      append(silent, name, node);
    }
  }
  return silent;
}
