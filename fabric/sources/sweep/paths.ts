/** Reads what a routine check only samples, for the few paths that someone has asked about. */
import { distinct } from "../../../base/collections.ts";
import type { MadClient } from "../../../mad/engine/client.ts";
import { PortState } from "../../../mad/attributes/port_info.ts";
import { type Capture, has } from "../../capture/capture.ts";
import { Recorder } from "../../capture/recorder.ts";
import type { Source } from "../../capture/source.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { partitions, storedPKeys } from "../partitions.ts";
import { askArbitration, askSl2vl, crossingsOf, qos } from "../qos.ts";
import { askPaths, serviceLevels } from "../service_levels.ts";
import { gather } from "./gather.ts";

export type PortPair = readonly [source: FabricPort, target: FabricPort];

export interface PathChoice {
  readonly pairs: readonly PortPair[];
  /** More links, each by either end, of whose ports the arbitration and one SL2VL table are wanted. */
  readonly links?: readonly FabricPort[];
}

/** The QoS tables and P_Key tables along each path, and the SA's record of it. They go into the capture's store. */
export async function gatherPaths(
  mad: MadClient,
  capture: Capture,
  { pairs, links = [] }: PathChoice,
  signal?: AbortSignal,
): Promise<void> {
  const { topology, attributes } = capture;
  const forwarding = new Forwarding(capture);
  const recorder = new Recorder(mad, attributes, qos.stored, signal, serviceLevels.records);
  const crossings = pairs.flatMap(([source, target]) =>
    crossingsOf(forwarding.likelyPath(source, target).exits)
  )
    .filter(({ exit }) => exit.isActive);
  const exits = distinct(crossings.map(({ exit }) => exit));
  const onTheWay = [...pairs.flat(), ...exits.flatMap(({ ends }) => ends)];
  const gatherAt = async (source: Source, chosen: readonly FabricPort[]): Promise<void> => {
    const places = { nodes: distinct(chosen.map(({ node }) => node)), ports: new Set(chosen), signal };
    if (has(capture, source)) await gather(mad, capture, new Map([[source, "routine"]]), places);
  };
  const canAskSa = topology.origin.isSwitch || topology.localPort?.state === PortState.Active;
  const routes = pairs.filter((ends) => ends.every(({ lids }) => lids.length))
    .map(([source, target]) => ({ slid: source.lid, dlid: target.lid }));
  await Promise.all([
    has(capture, qos) && askSl2vl({ recorder }, crossings),
    has(capture, qos) && askArbitration({ recorder }, exits),
    gatherAt(partitions, onTheWay.filter((port) => !storedPKeys(capture, port))),
    canAskSa && askPaths({ mad, capture, recorder }, routes),
  ]);
  await gatherAt(qos, links.flatMap(({ ends }) => ends));
}
