/** The best width and speed that a link could have: as its ports say, or as far as a text file shows. */
import { memoized } from "../../../base/collections.ts";
import type { Capture } from "../../capture/capture.ts";
import { stemOf } from "../../topology/description.ts";
import {
  activeMode,
  bestSpeed,
  bestWidth,
  type Mode,
  SPEEDS,
  type Width,
  WIDTHS,
} from "../../topology/link.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";

export const FOUR_LANES: Width = WIDTHS[2];
const BITS_AFTER_OUI = 40n;

export function lesser(a: Mode, b: Mode): Mode {
  return {
    width: a.width.lanes < b.width.lanes ? a.width : b.width,
    speed: SPEEDS.indexOf(a.speed) < SPEEDS.indexOf(b.speed) ? a.speed : b.speed,
  };
}

export function supported(link: FabricPort): Mode {
  return { width: bestWidth(link, link.peer!), speed: bestSpeed(link, link.peer!) };
}

/** Port lists, iblinkinfo listings and network dumps have no device ids. */
function hasNoModel(node: FabricNode): boolean {
  return node.deviceId === 0 && node.systemGuid === 0n;
}

/**
 * Equal for nodes without a model that can be expected to reach one speed. Those are the nodes of one maker with
 * similar names: switches with as many ports, or adapters that have the same driver.
 */
function speedClassByName(node: FabricNode): string | FabricNode {
  const maker = node.guid >> BITS_AFTER_OUI;
  const { host, stem, device, chassis, model } = node.parts;
  if (node.isSwitch) return `${maker} ${node.portCount} ${model ?? stemOf(chassis)}`;
  const driver = device.includes("_") ? device.split("_")[0] : stemOf(device);
  return host === undefined ? node : `${maker} ${stem} ${driver}`;
}

/** The best that the nodes at the ends of a link, or their peers, reach on any of these links, at 4X. */
function reachedAmong(
  links: readonly FabricPort[],
  classOf: (node: FabricNode) => unknown,
): (link: FabricPort) => Mode {
  const fastest = new Map<unknown, number>();
  const reachedBy = ({ node }: FabricPort): number => fastest.get(classOf(node)) ?? -1;
  for (const link of links) {
    const rank = SPEEDS.indexOf(activeMode(link)!.speed);
    for (const end of link.ends) if (rank > reachedBy(end)) fastest.set(classOf(end.node), rank);
  }
  return (link) => ({
    width: FOUR_LANES,
    speed: SPEEDS[Math.min(reachedBy(link), reachedBy(link.peer ?? link))],
  });
}

/** An iblinkinfo listing says what each link could be, though it names no models and no makers. */
export function isListing({ hasStates, isFromText, topology }: Capture): boolean {
  return Boolean(isFromText && hasStates) &&
    topology.nodes.every((node) => hasNoModel(node) && !node.vendorId);
}

/** What a listing says is believed as far as any link in it runs that fast, and up to 4X. */
export function bestInText(capture: Capture, links: readonly FabricPort[]): (link: FabricPort) => Mode {
  const classByName = memoized(speedClassByName);
  if (!isListing(capture)) {
    return reachedAmong(links, (node) => hasNoModel(node) ? classByName(node) : node.model);
  }
  const reached = reachedAmong(links, () => "all");
  return (link) => lesser(supported(link), reached(link));
}
