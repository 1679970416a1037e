/** Tells whether a kept topology is still true, for a fraction of the MADs that a scan takes. */
import { NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { MadError } from "../../mad/wire/errors.ts";
import type { Request } from "../../mad/wire/packet.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";

const { state, lid, widthActive, speedActive, extendedSpeedActive, extendedSpeed2Active } = PortInfo.fields;
const LINK_FIELDS = [widthActive, speedActive, extendedSpeedActive, extendedSpeed2Active];

function differs(port: FabricPort, mad: Uint8Array): boolean {
  const changed = (field: typeof state): boolean =>
    field.get(mad, PortInfo.class.dataOffset) !== field.get(port.info);
  if (!port.isRead || changed(state)) return true;
  const holdsLid = port.number === 0 || !port.node.isSwitch;
  return (holdsLid && changed(lid)) || (port.state !== PortState.Down && LINK_FIELDS.some(changed));
}

/** One end of a cable speaks for both, and an adapter that answers for its counters has shown its link. */
function portsToAsk({ switches, origin, originPort }: Topology, answers: Answers): Set<FabricPort> {
  const ports = new Set<FabricPort>();
  for (const port of [origin.ports[originPort], ...switches.flatMap((node) => node.ports)]) {
    if (!port) continue;
    const peer = port.node.isSwitch && port.state === PortState.Active ? port.peer : undefined;
    if (!peer || !(peer.node.isSwitch ? peer.isRead && ports.has(peer) : answers(peer))) ports.add(port);
  }
  return ports;
}

type Answers = (port: FabricPort) => boolean;

/** Whether a link or a LID has changed, or a node has begun or ceased to answer. */
export function hasChanged(mad: MadClient, topology: Topology, answers: Answers): Promise<boolean> {
  return new Promise((resolve) => {
    let pending = 1;
    let changed = false;
    const stillNeeded = (): boolean => !changed;
    const settle = (): void => void (--pending || resolve(changed));
    const ask = (request: Request, isNews: (reply: Uint8Array | undefined) => boolean): void => {
      pending++;
      mad.submit(request, (result) => {
        changed ||= isNews(result instanceof MadError ? undefined : result);
        settle();
      });
    };
    // What was silent gets one try, so that it does not slow every sweep.
    for (const port of portsToAsk(topology, answers)) {
      const { node, number: modifier, isRead } = port;
      ask(
        { attribute: PortInfo, route: node.route!, modifier, stillNeeded, tries: isRead ? undefined : 1 },
        (reply) => reply ? differs(port, reply) : isRead,
      );
    }
    for (const { attribute, kind, route } of topology.gaps) {
      if (attribute !== NodeInfo.name || kind !== "timeout" || !route) continue;
      ask({ attribute: NodeInfo, route, stillNeeded, tries: 1 }, Boolean);
    }
    settle();
  });
}
