import { NodeDescription, NodeInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { MlnxExtPortInfo, PortInfo } from "../../mad/attributes/port_info.ts";
import { Method, Status, SUBNET_MANAGEMENT } from "../../mad/classes.ts";
import { UNREAD } from "../topology.ts";
import type { Answer, Delivery } from "./agent.ts";

/** The subnet management agent of every node. */
export function subnetAgent(delivery: Delivery): Answer {
  const { model, port, mad, method, attributeId, modifier } = delivery, { node } = port;
  const { mKey, mKeyProtectBits } = PortInfo.fields;
  const isProtected = mKeyProtectBits.get(port.endPortInfo) >= 2 && mKey.get(port.endPortInfo) !== 0n;
  if (isProtected && mKey.get(mad, SUBNET_MANAGEMENT.key!.offset) !== mKey.get(port.endPortInfo)) {
    return "silent";
  }
  if (method !== Method.Get) return Status.BadMethod;
  switch (attributeId) {
    case NodeInfo.id:
      return NodeInfo.encode({ localPort: port.number, portGuid: port.guid }, node.info.slice());
    case NodeDescription.id:
      return node.descriptionBytes;
    case SwitchInfo.id:
      return node.isSwitch ? node.switchInfo : Status.BadAttribute;
    case PortInfo.id:
    case MlnxExtPortInfo.id:
      return portAttribute(delivery);
    default: {
      const attribute = { class: SUBNET_MANAGEMENT, id: attributeId };
      return model.capture.attributes.get(node, attribute, node.isSwitch ? 0 : port.number, modifier) ??
        "not-captured";
    }
  }
}

function portAttribute({ port: entry, attributeId, modifier }: Delivery): Answer {
  // The top bit of the modifier only says that the sender knows of extended speeds.
  const { node } = entry, number = modifier & 0x7fffffff;
  if (number > node.portCount) return Status.BadValue;
  const port = number === 0 && !node.isSwitch ? entry : node.ports[number];
  if (!port?.isRead) return "not-captured";
  if (attributeId === MlnxExtPortInfo.id) return port.mlnxInfo === UNREAD ? "not-captured" : port.mlnxInfo;
  return PortInfo.encode({ localPort: entry.number }, port.info.slice());
}
