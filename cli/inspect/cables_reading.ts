/** Finds the cables that `cables` is asked for, and reads no more of the fabric than those need. */
import { distinct } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import type { Capture } from "../../fabric/capture/capture.ts";
import type { VendorKeys } from "../../fabric/capture/source.ts";
import { untilSteady } from "../../fabric/discovery/steady.ts";
import { type Cable, cableAt, cablesOf, loosePorts, onePerCable } from "../../fabric/physical/cables.ts";
import { PhysicalLayer } from "../../fabric/physical/layer.ts";
import { modules } from "../../fabric/sources/modules.ts";
import { captureOf } from "../../fabric/sources/sweep/gather.ts";
import {
  confirmLids,
  gatherPhysical,
  LINK_SOURCES,
  type PhysicalChoice,
} from "../../fabric/sources/sweep/physical.ts";
import { isInternal } from "../../fabric/topology/internal_links.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { portsOf, TargetResolver } from "../../fabric/naming/targets.ts";
import type { FabricNode, FabricPort } from "../../fabric/topology/topology.ts";
import type { Connection } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { showProgress } from "../core/progress.ts";
import { reportUnrest } from "../core/scan.ts";
import { portSortKey } from "./cables_table.ts";

export interface CableQuery {
  /** The targets. With none, all cables are listed. */
  readonly operands: readonly string[];
  readonly serial?: string;
  readonly names: NameMap;
  readonly sl?: number;
  readonly vendorKeys: VendorKeys;
}

export interface CableListing {
  readonly layer: PhysicalLayer;
  readonly cables: readonly Cable[];
  /** The target or the serial number picks out one link, or one port that has none. */
  readonly isOneLink: boolean;
  /** The switches that the target names. */
  readonly switches: readonly FabricNode[];
  /** Both ends of all the links that were looked at. */
  readonly asked: readonly FabricPort[];
}

/** A switch's end, and of two the one whose name comes first, so that rows do not depend on the order of discovery. */
function firstEnd(link: FabricPort, names: NameMap): FabricPort {
  const ends = sortedByName(link.ends, (end) => portSortKey(end, names));
  return ends.find(({ node }) => node.isSwitch) ?? ends[0];
}

/** `read` adds to the capture; a file has nothing to add. */
async function listingOf(
  capture: Capture,
  { operands, serial, names }: CableQuery,
  read: (choice: PhysicalChoice) => Promise<unknown>,
): Promise<CableListing> {
  const { topology } = capture;
  const targets = operands.length ? new TargetResolver(topology, names).ofWords(operands) : undefined;
  const switches =
    targets?.flatMap(({ nodes, port }) => port ? [] : nodes.filter(({ isSwitch }) => isSwitch)) ?? [];
  const namedPort = targets?.length === 1 ? targets[0].port : undefined;
  const among = targets?.flatMap(portsOf) ??
    [...topology.cables.map((link) => firstEnd(link, names)), ...loosePorts(topology)];
  const ports = namedPort ? [namedPort] : among.filter((port) => !isInternal(port));
  let links = ports;
  if (serial !== undefined) {
    await read({ links, sources: [modules] });
    const hasSerial = ({ serials }: Cable): boolean =>
      serials.some((own) => own.toUpperCase().includes(serial.toUpperCase()));
    links = cablesOf(new PhysicalLayer(capture), ports).filter(hasSerial).map(({ ends }) => ends[0].port);
  }
  const isNarrow = serial !== undefined || (targets !== undefined && switches.length === 0);
  const isOneLink = isNarrow && onePerCable(links).length === 1;
  await read({ links, sources: LINK_SOURCES, depth: isOneLink ? "snapshot" : "routine" });
  await read({ switches });
  const layer = new PhysicalLayer(capture);
  return {
    layer,
    cables: isOneLink ? [cableAt(layer, links[0])] : cablesOf(layer, links),
    isOneLink,
    switches,
    asked: distinct(ports.flatMap(({ ends }) => ends)),
  };
}

export async function readCables(
  { mad, config, capture }: Connection,
  query: CableQuery,
  context: Context,
): Promise<CableListing> {
  if (capture) return await listingOf(capture, query, () => Promise.resolve());
  const { sl, vendorKeys, names } = query;
  using _progress = showProgress(mad, context);
  const { result, unrest } = await untilSteady(mad, async (round) => {
    const { topology } = await round.discover({ mlnxExtPortInfo: config.mlnxExtPortInfo });
    const known = captureOf(topology);
    const listing = await listingOf(
      known,
      query,
      (choice) => gatherPhysical(mad, known, { ...choice, sl, vendorKeys, signal: round.signal }),
    );
    await confirmLids(round, distinct(listing.asked.map(({ node }) => node)));
    return listing;
  });
  reportUnrest(unrest, names, context);
  return result;
}
