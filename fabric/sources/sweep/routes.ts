/** Reads only those LFT blocks that the routes between a few ports pass through. */
import { LIDS_PER_LINEAR_BLOCK, LinearForwardingTable } from "../../../mad/attributes/tables.ts";
import type { MadClient } from "../../../mad/engine/client.ts";
import { distinct, memoized } from "../../../base/collections.ts";
import type { Capture } from "../../capture/capture.ts";
import { Recorder } from "../../capture/recorder.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import { unicastRange } from "../../routing/tables.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { unicast } from "../unicast.ts";

/** The switches that a port is cabled to, or the one that it belongs to. */
export function switchesAt(port: FabricPort): FabricNode[] {
  const nodes = port.node.isSwitch ? [port.node] : port.planes.flatMap(({ peer }) => peer?.node ?? []);
  return nodes.filter(({ isSwitch }) => isSwitch);
}

/** Follows the route from each of these end ports to every LID of the others. The blocks go into the store. */
export async function gatherRoutes(
  mad: MadClient,
  capture: Capture,
  ends: readonly FabricPort[],
  signal?: AbortSignal,
): Promise<void> {
  const recorder = new Recorder(mad, capture.attributes, unicast.stored, signal);
  const forwarding = new Forwarding(capture);
  const readerOf = memoized((node: FabricNode) => {
    const blocks = new Map<number, Promise<unknown>>();
    return (modifier: number): Promise<unknown> | undefined => {
      if (!capture.attributes.answer(node, LinearForwardingTable, { modifier }) && !blocks.has(modifier)) {
        const request = { attribute: LinearForwardingTable, route: node.route!, modifier };
        blocks.set(modifier, recorder.ask(node.ports[0]!, request));
      }
      return blocks.get(modifier);
    };
  });
  const starts = distinct(ends.flatMap(switchesAt));
  const follow = async (lid: number): Promise<void> => {
    const passed = new Set<FabricNode>();
    for (let nodes = starts; nodes.length;) {
      for (const node of nodes) passed.add(node);
      const holders = nodes.filter((node) => node.ports[0] && lid <= unicastRange(node.switchInfo).last);
      await Promise.all(holders.map((node) => readerOf(node)(Math.floor(lid / LIDS_PER_LINEAR_BLOCK))));
      nodes = distinct(holders.flatMap((node) => forwarding.exit(node, lid)?.peer?.node ?? []))
        .filter((node) => node.isSwitch && !passed.has(node));
    }
  };
  await Promise.all(distinct(ends.flatMap(({ lids }) => lids)).map(follow));
  signal?.throwIfAborted();
}
