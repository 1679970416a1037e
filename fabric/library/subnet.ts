import type { Capture } from "../capture/capture.ts";
import type { Depth, Source } from "../capture/source.ts";
import { pairsOf } from "../inspect/paths.ts";
import { type ResolvedPathJson, resolvedPathJson } from "../inspect/resolved_path.ts";
import { SUBNET_SOURCES, type SubnetJson, subnetJson } from "../inspect/subnet.ts";
import { type EndJson, endJson } from "../naming/describe.ts";
import { NameMap } from "../naming/name_map.ts";
import { TargetResolver } from "../naming/targets.ts";
import { serviceLevels } from "../sources/service_levels.ts";
import { captureOf, gather } from "../sources/sweep/gather.ts";
import { gatherPaths, type PortPair } from "../sources/sweep/paths.ts";
import { unicast } from "../sources/unicast.ts";
import { type Drift, driftBetween, type DriftKind } from "../subnet/drift.ts";
import { PathResolver } from "../subnet/resolver.ts";
import { pkeyText } from "../subnet/wording.ts";
import type { Topology } from "../topology/topology.ts";
import type { FabricConnection } from "./connection.ts";
import { scanFabric } from "./scan.ts";
import type { Session } from "./session.ts";
import type { Snapshot } from "./snapshot.ts";

/** A scanned fabric with what its subnet manager has set. Of the SLs, only those of the partitions are wanted. */
export async function captureSettings(
  { mad, capture }: FabricConnection,
  topology: Topology,
  sources: readonly Source[] = SUBNET_SOURCES,
  depth: Depth = "snapshot",
): Promise<Capture> {
  const wanted = sources.map((
    source,
  ): [Source, Depth] => [source, source === serviceLevels ? "routine" : depth]);
  return capture ?? await gather(mad, captureOf(topology), new Map(wanted));
}

/**
 * The managers, partitions, multicast groups and QoS settings, as `ibtool subnet --json` prints them. `about` names
 * partitions, as in `0x10`, and hosts.
 *
 * ```ts
 * import { readSubnet, Session } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * for (const { pkey, full } of (await readSubnet(session)).partitions) console.log(pkey, full.list);
 * ```
 */
export async function readSubnet(
  { connection }: Session,
  { about, names = new NameMap() }: { readonly about?: readonly string[]; readonly names?: NameMap } = {},
): Promise<SubnetJson> {
  const { topology } = await scanFabric(connection, {});
  return subnetJson(await captureSettings(connection, topology), names, about);
}

/** What two targets would use to talk, or why they cannot: for each rail, one entry there and one back. */
export async function resolvePaths(
  { connection }: Session,
  from: string,
  to: string,
  { names = new NameMap() }: { readonly names?: NameMap } = {},
): Promise<(ResolvedPathJson & { from: EndJson; to: EndJson })[]> {
  const { topology } = await scanFabric(connection, {});
  const capture = await captureSettings(connection, topology, [...SUBNET_SOURCES, unicast], "routine");
  const targets = new TargetResolver(capture.topology, names);
  const pairs = pairsOf(targets.one(from), targets.one(to), names).flatMap((
    [a, b],
  ): PortPair[] => [[a, b], [b, a]]);
  if (!connection.capture) await gatherPaths(connection.mad, capture, { pairs });
  const resolver = new PathResolver(capture);
  return pairs.map(([source, target]) => ({
    from: endJson(source, names),
    to: endJson(target, names),
    ...resolvedPathJson(capture, names, resolver.resolve(source, target)),
  }));
}

export type DriftJson = { kind: DriftKind; text: string; pkey?: string; share?: number; ports: EndJson[] };

export function driftJson({ kind, text, pkey, share, ports }: Drift, names: NameMap): DriftJson {
  return {
    kind,
    text,
    pkey: pkey === undefined ? undefined : pkeyText(pkey),
    share,
    ports: ports.map((port) => endJson(port, names)),
  };
}

/** What the subnet manager has set otherwise in the later snapshot, as `drift` in `ibtool diff --json`. */
export function drift(before: Snapshot, after: Snapshot, names: NameMap = new NameMap()): DriftJson[] {
  return driftBetween(before as Capture, after as Capture, names).map((change) => driftJson(change, names));
}
