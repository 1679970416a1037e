/** Device events: reading the kernel's, and deriving the same from two states of the machine. */
import { hex } from "../base/text.ts";
import { SystemError } from "../ffi/descriptors.ts";
import { type Device, listDevices, readLink } from "./devices.ts";
import { Attributes, messagesOf, messageType } from "./messages.ts";
import { physicalStateName, portStateName } from "./names.ts";
import type { Netlink } from "./netlink.ts";
import { Attr, RECENT_CONSTANTS as RECENT } from "./protocol.ts";

const KERNEL_EVENTS = ["REGISTER", "UNREGISTER", "NETDEV_ATTACH", "NETDEV_DETACH", "RENAME", "NETDEV_RENAME"];

export interface DeviceEvent {
  /** One of the kernel's six, `PORT_UP`, `PORT_DOWN`, or `UNKNOWN 0x..`. */
  readonly event: string;
  /** `dump` if it was derived by comparing states. */
  readonly source: "kernel" | "dump";
  readonly deviceIndex?: number;
  readonly device?: string;
  readonly port?: number;
  readonly netdevIndex?: number;
  readonly netdev?: string;
  readonly state?: string;
  readonly physicalState?: string;
}

export type PortState = Pick<DeviceEvent, "netdevIndex" | "netdev" | "state" | "physicalState">;

export interface DeviceState {
  name: string;
  readonly ports: Map<number, PortState>;
}

/** By device index, which the kernel does not use again soon. */
export type MachineState = Map<number, DeviceState>;

export function* eventsOf(datagram: Uint8Array): Generator<DeviceEvent> {
  for (const { type, payload } of messagesOf(datagram)) {
    if (type !== messageType(RECENT.RDMA_NLDEV_CMD_MONITOR)) continue;
    const attributes = new Attributes(payload);
    const code = attributes.need(RECENT.RDMA_NLDEV_ATTR_EVENT_TYPE).number;
    yield {
      event: KERNEL_EVENTS[code] ?? `UNKNOWN 0x${hex(code, 2)}`,
      source: "kernel",
      deviceIndex: attributes.get(Attr.DEV_INDEX)?.number,
      device: attributes.get(Attr.DEV_NAME)?.text,
      port: attributes.get(Attr.PORT_INDEX)?.number,
      netdevIndex: attributes.get(Attr.NDEV_INDEX)?.number,
      netdev: attributes.get(Attr.NDEV_NAME)?.text,
    };
  }
}

/** A device that cannot be read, as while it is going away, keeps the ports that it had `before`. */
export function readState(netlink: Netlink, before?: MachineState): MachineState {
  const portsOf = (device: Device): Map<number, PortState> => {
    try {
      return new Map(device.ports.map((port) => [port, portState(readLink(netlink, { device, port }))]));
    } catch (error) {
      if (!(error instanceof SystemError)) throw error;
      return new Map(before?.get(device.index)?.ports);
    }
  };
  return new Map(
    listDevices(netlink).map((device) => [device.index, { name: device.name, ports: portsOf(device) }]),
  );
}

function portState(attributes: Attributes): PortState {
  const state = attributes.get(Attr.PORT_STATE);
  const physicalState = attributes.get(Attr.PORT_PHYS_STATE);
  return {
    netdevIndex: attributes.get(Attr.NDEV_INDEX)?.number,
    netdev: attributes.get(Attr.NDEV_NAME)?.text,
    state: state && portStateName(state.number),
    physicalState: physicalState && physicalStateName(physicalState.number),
  };
}

/** The events that the kernel sends on the way from one state to another. */
export function* deviceChanges(before: MachineState, after: MachineState): Generator<DeviceEvent> {
  const source = "dump";
  const renamed = new Set<number>();
  for (const [deviceIndex, { name }] of before) {
    if (!after.has(deviceIndex)) yield { event: "UNREGISTER", source, deviceIndex, device: name };
  }
  for (const [deviceIndex, { name: device, ports }] of after) {
    const old = before.get(deviceIndex);
    if (old?.name !== device) yield { event: old ? "RENAME" : "REGISTER", source, deviceIndex, device };
    for (const [port, { netdevIndex, netdev }] of ports) {
      const was = old?.ports.get(port);
      const place = { source, deviceIndex, device, port } as const;
      if (was?.netdevIndex !== netdevIndex) {
        if (was?.netdevIndex !== undefined) yield { event: "NETDEV_DETACH", ...place };
        if (netdevIndex !== undefined) yield { event: "NETDEV_ATTACH", ...place, netdevIndex, netdev };
      } else if (netdevIndex !== undefined && was?.netdev !== netdev && !renamed.has(netdevIndex)) {
        renamed.add(netdevIndex);
        yield { event: "NETDEV_RENAME", source, netdevIndex, netdev };
      }
    }
  }
}

/** Ports that became active, or ceased to be. A port that is seen for the first time has not changed. */
export function* portChanges(before: MachineState, after: MachineState): Generator<DeviceEvent> {
  for (const [deviceIndex, { name: device, ports }] of after) {
    for (const [port, now] of ports) {
      const was = before.get(deviceIndex)?.ports.get(port)?.state;
      const isUp = now.state === "ACTIVE";
      if (was === undefined || (was === "ACTIVE") === isUp) continue;
      yield { event: isUp ? "PORT_UP" : "PORT_DOWN", source: "dump", deviceIndex, device, port, ...now };
    }
  }
}

/** Brings the state up to date with one of the kernel's events, and returns whether that changed it. */
export function applyEvent(state: MachineState, event: DeviceEvent): boolean {
  const { deviceIndex = -1, device: name, port = 0, netdevIndex, netdev } = event;
  const device = state.get(deviceIndex);
  switch (event.event) {
    case "REGISTER":
      if (!device) state.set(deviceIndex, { name: name ?? "", ports: new Map() });
      return !device;
    case "UNREGISTER":
      return state.delete(deviceIndex);
    case "RENAME":
      if (!device || name === undefined || device.name === name) return false;
      device.name = name;
      return true;
    case "NETDEV_ATTACH":
    case "NETDEV_DETACH": {
      const was = device?.ports.get(port);
      device?.ports.set(port, { ...was, netdevIndex, netdev });
      return was?.netdevIndex !== netdevIndex;
    }
    case "NETDEV_RENAME": {
      let changed = false;
      for (const { ports } of state.values()) {
        for (const [number, was] of ports) {
          if (was.netdevIndex !== netdevIndex || was.netdev === netdev) continue;
          ports.set(number, { ...was, netdev });
          changed = true;
        }
      }
      return changed;
    }
    default:
      return true;
  }
}
