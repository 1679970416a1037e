/** What subnet management Sets do to the model. Its links do not retrain, and no subnet manager reacts. */
import { SmInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { genericNotice, ProducerType } from "../../mad/attributes/notice.ts";
import { PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import {
  GuidInfo,
  LinearForwardingTable,
  MulticastForwardingTable,
  PKeyTable,
  SlToVlTable,
  VlArbitrationTable,
} from "../../mad/attributes/tables.ts";
import { REPLACED_PORT_FIELDS, SWITCH_SETTINGS } from "../../mad/attributes/writable.ts";
import { Status } from "../../mad/wire/classes.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { byEntryPort } from "../capture/source.ts";
import { connectPorts, type FabricNode, type FabricPort } from "../topology/topology.ts";
import type { AgentAnswer, Delivery } from "./agent.ts";
import type { FabricModel } from "./model.ts";
import { report } from "./sa/reports.ts";

const SWITCH_TABLES: readonly AttributeSpec[] = [LinearForwardingTable, MulticastForwardingTable];
const TABLES = [...SWITCH_TABLES, GuidInfo, PKeyTable, SlToVlTable, VlArbitrationTable];

/** The far ends of the cables of disabled ports. */
const idleCables = new WeakMap<FabricPort, FabricPort>();

function picked<T, K extends keyof T>(value: T, keys: readonly K[]): Partial<T> {
  return Object.assign({}, ...keys.map((key) => ({ [key]: value[key] })));
}

function change(port: FabricPort, fields: Partial<PortInfo>): void {
  port.info = PortInfo.encode(fields, port.info.slice());
}

export function setTable(delivery: Delivery): AgentAnswer {
  const { model, port, attributeId, data } = delivery;
  const table = TABLES.find(({ id }) => id === attributeId);
  const { node } = port;
  // What a subnet manager would do when told to hand over is in no file.
  if (!table) return attributeId === SmInfo.id ? "not-captured" : Status.BadAttribute;
  if (!node.isSwitch && SWITCH_TABLES.includes(table)) return Status.BadAttribute;
  const block = data.slice(0, table.bytes);
  model.capture.attributes.set(node, table, byEntryPort(delivery), block);
  return block;
}

export function setSwitchInfo(node: FabricNode, data: Uint8Array): void {
  const wanted = SwitchInfo.decode(data);
  node.switchInfo = SwitchInfo.encode(
    { ...picked(wanted, SWITCH_SETTINGS), portStateChange: wanted.portStateChange ? 0 : undefined },
    node.switchInfo.slice(),
  );
}

/** Returns false, and changes nothing, if the port cannot make the transition. */
export function setPortInfo(model: FabricModel, port: FabricPort, data: Uint8Array): boolean {
  const wanted = PortInfo.decode(data);
  const held = PortInfo.decode(port.info);
  const { state, physicalState } = wanted;
  const advances = (state === PortState.Armed || state === PortState.Active) && state === held.state + 1;
  if ((state > PortState.Down && !advances) || physicalState > PhysicalState.Disabled) return false;
  const enabled = (value: number, all: number, supported: number): number | undefined =>
    value === all ? supported : value || undefined;
  change(port, {
    ...picked(wanted, REPLACED_PORT_FIELDS),
    state: advances ? state : undefined,
    downDefaultState: wanted.downDefaultState || undefined,
    operationalVls: wanted.operationalVls || undefined,
    widthEnabled: enabled(wanted.widthEnabled, 0xff, held.widthSupported),
    speedEnabled: enabled(wanted.speedEnabled, 0xf, held.speedSupported),
    extendedSpeedEnabled: enabled(wanted.extendedSpeedEnabled, 0x1f, held.extendedSpeedSupported),
    extendedSpeed2Enabled: enabled(wanted.extendedSpeed2Enabled, 0x7, held.extendedSpeed2Supported),
  });
  model.capture.topology.forgetLids();
  if (port.number > 0 && (physicalState || state === PortState.Down)) {
    const stays = held.physicalState === PhysicalState.Disabled ? held.physicalState : PhysicalState.Polling;
    restartLink(model, port, physicalState || stays);
  }
  return true;
}

function restartLink(model: FabricModel, port: FabricPort, physicalState: number): void {
  const peer = port.peer ?? idleCables.get(port);
  const wasUp = port.isLinkUp;
  change(port, { state: PortState.Down, physicalState });
  if (!peer?.isRead) return;
  const comesUp = physicalState === PhysicalState.Polling && peer.physicalState !== PhysicalState.Disabled;
  if (comesUp) {
    connectPorts(port, peer);
    for (const end of [port, peer]) {
      change(end, { state: PortState.Initialize, physicalState: PhysicalState.LinkUp });
    }
  } else if (wasUp) {
    change(peer, { state: PortState.Down, physicalState: PhysicalState.Polling });
    idleCables.set(port, peer).set(peer, port);
    port.peer = undefined;
    peer.peer = undefined;
  } else return;
  for (const { node, lid } of [port, peer].filter(({ node }) => node.isSwitch)) {
    node.switchInfo = SwitchInfo.encode({ portStateChange: 1 }, node.switchInfo.slice());
    report(model, { ...genericNotice(128, { lid }), producerType: ProducerType.Switch, issuerLid: lid });
  }
}
