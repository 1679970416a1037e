/** How a port is known from one scan to the next, and in what was saved of it. */
import { guidText } from "../../base/text.ts";
import type { EndJson } from "../naming/describe.ts";
import type { FabricPort } from "../topology/topology.ts";

/**
 * `0x0002c90300b00020/14`. It rests on the port GUID, by which the SM and the metrics know a port too. A port that was
 * never read may have none, and its node's GUID stands in.
 */
export function portKey({ guid, node, number }: FabricPort): string {
  return `${guidText(guid || node.guid)}/${number}`;
}

/** The {@link portKey} of a port as JSON gives it. A log may know a port only by a name. */
export function portKeyOfJson({ name, guid, portGuid, port }: EndJson): string {
  return `${Number(portGuid) ? portGuid : guid ?? name}/${port}`;
}
