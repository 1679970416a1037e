import { NodeDescription, NodeInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { Notice } from "../../mad/attributes/notice.ts";
import { MlnxExtPortInfo, PortInfo } from "../../mad/attributes/port_info.ts";
import { Method, Status, SUBNET_MANAGEMENT } from "../../mad/wire/classes.ts";
import { type FabricPort, UNREAD } from "../topology/topology.ts";
import type { AgentAnswer, Delivery } from "./agent.ts";
import { replayAgent } from "./replay_agent.ts";
import { report } from "./sa/reports.ts";
import { setPortInfo, setSwitchInfo, setTable } from "./subnet_sets.ts";

const { mKey, mKeyProtectBits } = PortInfo.fields;

/** The subnet management agent of every node. A Set changes the capture in memory, never its file. */
export function subnetAgent(delivery: Delivery): AgentAnswer {
  const { model, port, method, attributeId, data } = delivery;
  const { node } = port;
  if (method === Method.Trap && attributeId === Notice.id) {
    if (port !== model.portAt(model.port.smLid)) return "silent";
    report(model, Notice.decode(data));
    return 0;
  }
  if (method !== Method.Get && method !== Method.Set) return Status.BadMethod;
  const isSet = method === Method.Set;
  const { attributes } = model.capture;
  if (!hasKey(delivery) && (isSet || mKeyProtectBits.get(port.endPortInfo) >= 2)) return "silent";
  switch (attributeId) {
    case NodeInfo.id:
      if (isSet) return Status.BadAttribute;
      return NodeInfo.encode({ localPort: port.number, portGuid: port.guid }, node.info.slice());
    case NodeDescription.id:
      if (isSet) node.descriptionBytes = data.slice(0, NodeDescription.bytes);
      return attributes.answer(node, NodeDescription) ?? node.descriptionBytes;
    case SwitchInfo.id:
      if (!node.isSwitch) return Status.BadAttribute;
      if (isSet) setSwitchInfo(node, data);
      return attributes.answer(node, SwitchInfo) ?? node.switchInfo;
    case PortInfo.id:
    case MlnxExtPortInfo.id:
      return portAttribute(delivery);
    default:
      return isSet ? setTable(delivery) : replayAgent(delivery);
  }
}

function hasKey({ port, mad }: Delivery): boolean {
  const key = mKey.get(port.endPortInfo);
  return key === 0n || key === mKey.get(mad, SUBNET_MANAGEMENT.key!.offset);
}

function portAttribute(delivery: Delivery): AgentAnswer {
  const { model, port: entry, method, attributeId, modifier, data } = delivery;
  // The top bit of the modifier only says that the sender knows of extended speeds.
  const { node } = entry;
  const number = modifier & 0x7fffffff;
  const isSet = method === Method.Set;
  if (number > node.portCount) return Status.BadValue;
  const port = number === 0 && !node.isSwitch ? entry : node.ports[number];
  const isMlnx = attributeId === MlnxExtPortInfo.id;
  if (!port?.isRead || (isMlnx && port.mlnxInfo === UNREAD)) {
    // A snapshot fails where the fabric did.
    const attribute = isMlnx ? MlnxExtPortInfo : PortInfo;
    return model.capture.attributes.answer(node, attribute, { modifier: number }) ?? "not-captured";
  }
  if (isMlnx) return mlnxAttribute(port, isSet ? data : undefined);
  const hidesKey = !hasKey(delivery) && mKeyProtectBits.get(entry.endPortInfo) === 1;
  if (isSet && !setPortInfo(model, port, data)) return Status.BadValue;
  return PortInfo.encode({ localPort: entry.number, mKey: hidesKey ? 0n : undefined }, port.info.slice());
}

function mlnxAttribute(port: FabricPort, written: Uint8Array | undefined): AgentAnswer {
  if (written) {
    const { speedEnabled } = MlnxExtPortInfo.decode(written);
    port.mlnxInfo = MlnxExtPortInfo.encode({ speedEnabled }, port.mlnxInfo.slice());
  }
  return port.mlnxInfo;
}
