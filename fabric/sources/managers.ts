/** The SMInfo of each subnet manager. */
import { SmInfo, SmState } from "../../mad/attributes/node.ts";
import { Capability, PortInfo } from "../../mad/attributes/port_info.ts";
import type { Capture } from "../capture/capture.ts";
import { byEntryPort, source } from "../capture/source.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

const { guid, state } = SmInfo.fields;

export const managers = source({
  name: "managers",
  title: "subnet managers",
  isSteady: true,
  stored: [{
    attribute: SmInfo,
    keyOf: byEntryPort,
    scrub: (bytes, disguise) => guid.set(bytes, disguise.guid(guid.get(bytes))),
    saysTheSame: (before, after) => state.get(before) === state.get(after),
  }],
  async gather({ recorder, nodes }): Promise<void> {
    await Promise.all(
      managerPorts(nodes).map((port) => recorder.ask(port, { attribute: SmInfo, route: port.route! })),
    );
  },
});

/** The ports that say that a subnet manager runs behind them. A multi-plane port counts once. */
export function managerPorts(nodes: readonly FabricNode[]): FabricPort[] {
  const hasManager = ({ info }: FabricPort): boolean =>
    (PortInfo.fields.capabilityMask.get(info) & Capability.Sm) !== 0;
  return nodes.flatMap((node) => node.endPorts).filter((port) => port.planes.find(hasManager) === port);
}

export function storedManager({ attributes }: Capture, { node, number }: FabricPort): SmInfo | undefined {
  const data = attributes.get(node, SmInfo, { port: number });
  return data && SmInfo.decode(data);
}

export function masterPorts(capture: Capture): FabricPort[] {
  return managerPorts(capture.topology.nodes).filter((port) =>
    storedManager(capture, port)?.state === SmState.Master
  );
}
