/** The subnet managers' SMInfo into a store, and out of it. */
import { SmInfo, SmState } from "../../mad/attributes/node.ts";
import { Capability, PortInfo } from "../../mad/attributes/port_info.ts";
import type { AttributeStore, Capture } from "../capture/capture.ts";
import type { Recorder } from "../capture/recorder.ts";
import { routeToPort } from "../discovery/locate.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";

/** The ports that say that a subnet manager runs behind them. */
export function managerPorts({ endPorts }: Topology): FabricPort[] {
  return endPorts.filter(({ info }) => PortInfo.fields.capabilityMask.get(info) & Capability.Sm);
}

export async function gatherManagers(recorder: Recorder, topology: Topology): Promise<void> {
  await Promise.all(
    managerPorts(topology).map((port) =>
      recorder.ask(port.node, port.number, { attribute: SmInfo, route: routeToPort(port)! })
    ),
  );
}

export function storedManager(store: AttributeStore, { node, number }: FabricPort): SmInfo | undefined {
  const data = store.get(node, SmInfo, number, 0);
  return data && SmInfo.decode(data);
}

export function masterPorts({ topology, attributes }: Capture): FabricPort[] {
  return managerPorts(topology).filter((port) => storedManager(attributes, port)?.state === SmState.Master);
}
