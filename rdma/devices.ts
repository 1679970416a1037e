/** RDMA devices and their ports: reading them, naming them, and changing them. */
import { InputError } from "../base/errors.ts";
import { counted } from "../base/text.ts";
import { Descriptor, DESCRIPTOR_CONSTANTS, type Reasons } from "../ffi/descriptors.ts";
import { type Attributes, type Encoded, MalformedMessage, put } from "./messages.ts";
import type { Netlink } from "./netlink.ts";
import { Attr, Cmd, NETLINK_CONSTANTS as C } from "./protocol.ts";

const MAX_PORTS = 1024;
const SWITCH = 2;

export interface Device {
  readonly index: number;
  readonly name: string;
  /** A switch has only port 0; other devices count from 1. */
  readonly ports: readonly number[];
  readonly attributes: Attributes;
}

/** One port of one device. */
export interface RdmaLink {
  readonly device: Device;
  readonly port: number;
}

export function listDevices(netlink: Netlink): Device[] {
  const reasons = { EINVAL: "this kernel is too old to describe them; Linux 4.14 is the first that does" };
  return netlink.dump({ action: "list the RDMA devices", command: Cmd.GET, reasons }).map((attributes) => {
    const count = attributes.get(Attr.PORT_INDEX)?.number ?? 0;
    if (count > MAX_PORTS) throw new MalformedMessage(`a device claims ${count} ports`);
    const isSwitch = count === 0 && attributes.get(Attr.DEV_NODE_TYPE)?.number === SWITCH;
    return {
      index: attributes.need(Attr.DEV_INDEX).number,
      name: attributes.need(Attr.DEV_NAME).text,
      ports: isSwitch ? [0] : Array.from({ length: count }, (_, index) => index + 1),
      attributes,
    };
  });
}

export function findDevice(netlink: Netlink, name: string): Device {
  const devices = listDevices(netlink);
  const found = devices.find((device) => device.name === name);
  if (found) return found;
  const known = devices.map((device) => device.name).join(", ") || "none";
  throw new InputError(`there is no RDMA device "${name}"; this machine has ${known}`);
}

/** The device of that name, or all of them. */
export function selectDevices(netlink: Netlink, name?: string): Device[] {
  return name === undefined ? listDevices(netlink) : [findDevice(netlink, name)];
}

/** The ports that `DEVICE/PORT` or `DEVICE` names, or all of them. */
export function selectLinks(netlink: Netlink, text?: string): RdmaLink[] {
  const [name, port] = text?.split(/\/(?=[^/]*$)/) ?? [];
  return selectDevices(netlink, name).flatMap((device) => {
    if (!port) return device.ports.map((port) => ({ device, port }));
    if (/^\d+$/.test(port) && device.ports.includes(Number(port))) return { device, port: Number(port) };
    throw new InputError(`${name} has no port "${port}"; it has ${counted(device.ports.length, "port")}`);
  });
}

export function linkName({ device, port }: RdmaLink): string {
  return `${device.name}/${port}`;
}

export function deviceAddress({ index }: Device): Encoded {
  return put.u32(Attr.DEV_INDEX, index);
}

export function linkAddress({ device, port }: RdmaLink): Encoded[] {
  return [deviceAddress(device), put.u32(Attr.PORT_INDEX, port)];
}

export function readLink(netlink: Netlink, link: RdmaLink): Attributes {
  return netlink.get({
    action: `read ${linkName(link)}`,
    command: Cmd.PORT_GET,
    attributes: linkAddress(link),
  });
}

export function addLink(netlink: Netlink, name: string, type: string, netdev: string): void {
  netlink.change({
    action: `add ${name}`,
    command: Cmd.NEWLINK,
    attributes: [
      put.text(Attr.DEV_NAME, name),
      put.text(Attr.LINK_TYPE, type),
      put.text(Attr.NDEV_NAME, netdev),
    ],
    reasons: {
      ENODEV: `there is no network interface "${netdev}"`,
      EINVAL:
        `the name is not valid, or no driver provides links of type "${type}" (try \`modprobe rdma_rxe\`)`,
      EEXIST: `${netdev} already has a link of type ${type}`,
      ENFILE: "a device has that name already",
    },
  });
}

export function deleteLink(netlink: Netlink, device: Device): void {
  netlink.change({
    action: `delete ${device.name}`,
    command: Cmd.DELLINK,
    attributes: [deviceAddress(device)],
    reasons: { EINVAL: "only links made by `link add` can be deleted" },
  });
}

function setDevice(
  netlink: Netlink,
  device: Device,
  action: string,
  value: Encoded,
  reasons?: Reasons,
): void {
  netlink.change({ action, command: Cmd.SET, attributes: [deviceAddress(device), value], reasons });
}

export function renameDevice(netlink: Netlink, device: Device, name: string): void {
  setDevice(netlink, device, `rename ${device.name}`, put.text(Attr.DEV_NAME, name), {
    EEXIST: `a device is called ${name} already`,
  });
}

/** Moves a device into a network namespace that `ip netns` has named. */
export function moveDevice(netlink: Netlink, device: Device, namespace: string): void {
  using file = Descriptor.open(`/var/run/netns/${namespace}`, DESCRIPTOR_CONSTANTS.O_RDONLY, {
    ENOENT: `there is no network namespace "${namespace}"`,
  });
  setDevice(netlink, device, `move ${device.name}`, put.u32(C.RDMA_NLDEV_NET_NS_FD, file.number), {
    EOPNOTSUPP: "it takes `rdma system set netns exclusive`, and a driver that can be moved",
  });
}

export function setAdaptiveModeration(netlink: Netlink, device: Device, on: boolean): void {
  setDevice(netlink, device, `set adaptive moderation on ${device.name}`, put.u8(Attr.DEV_DIM, Number(on)));
}
