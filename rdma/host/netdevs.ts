/** The network interface of a port, and the members of a bond. */
import { listSysfs, readSysfs } from "../../ffi/sysfs.ts";
import { devicesFolder, type Machine } from "./machine.ts";
import { type HostPort, isEthernet } from "./ports.ts";

export type BondMember = {
  readonly name: string;
  /** `unaggregated`: it has a link, but LACP has left it out. */
  readonly state: "up" | "down" | "unaggregated";
};

export type Bond = { readonly name: string; readonly mode?: string; readonly members: readonly BondMember[] };

export interface Netdev {
  readonly name: string;
  /** False if it is in another network namespace. Nothing else is known of it then. */
  readonly isVisible: boolean;
  /** The bond that it is, or is a member of. */
  readonly bond?: Bond;
  /** It belongs to a bond, a bridge or a virtual machine's own interface, which has the addresses. */
  readonly isMember?: boolean;
  /** It stands for a virtual function at the adapter's own switch, and has no cable. */
  readonly isRepresentor?: boolean;
}

/** The headers that the kernel takes off an interface's MTU for RoCE, and the payloads that RoCE can have. */
const ROCE_HEADER_BYTES = 96;
const ROCE_MTUS = [4096, 2048, 1024, 512, 256];

export function roceMtuOf(mtu: number): number {
  return ROCE_MTUS.find((size) => size <= mtu - ROCE_HEADER_BYTES) ?? 0;
}

export function readNet({ sys }: Machine, name: string, file: string): string | undefined {
  return readSysfs(`${name}/${file}`, `${sys}/class/net`);
}

function readBond(machine: Machine, name: string): Bond | undefined {
  const read = (file: string): string | undefined => readNet(machine, name, `bonding/${file}`);
  const names = read("slaves")?.split(" ").filter(Boolean);
  const aggregator = read("ad_aggregator");
  const stateOf = (member: string): BondMember["state"] => {
    if (readNet(machine, member, "bonding_slave/mii_status") === "down") return "down";
    // A bond that does not monitor its links takes them all for up.
    if (/down$/.test(readNet(machine, member, "operstate") ?? "")) return "down";
    const own = aggregator && readNet(machine, member, "bonding_slave/ad_aggregator_id");
    return own && own !== aggregator ? "unaggregated" : "up";
  };
  return names && {
    name,
    mode: read("mode")?.split(" ")[0],
    members: names.sort().map((member) => ({ name: member, state: stateOf(member) })),
  };
}

/** It is a child of another interface, or an end of a veth pair. */
function isLinked(machine: Machine, name: string): boolean {
  return readNet(machine, name, "iflink") !== readNet(machine, name, "ifindex");
}

/** The adapter's own interface for this port: IPoIB's, or Ethernet's. */
function ownNetdev(machine: Machine, { device, number }: HostPort): string | undefined {
  return listSysfs(`${device.name}/device/net`, devicesFolder(machine))?.find((name) =>
    Number(readNet(machine, name, "dev_port") ?? 0) === number - 1 && !isLinked(machine, name)
  );
}

/** `isForeign`: the device is of another network namespace, where the same name may be another interface, as eth0 often is. */
export function readNetdev(machine: Machine, port: HostPort, isForeign: boolean): Netdev | undefined {
  const root = devicesFolder(machine);
  const bound = isEthernet(port)
    ? readSysfs(`${port.path}/gid_attrs/ndevs/0`, root) ?? readSysfs(`${port.device.name}/parent`, root)
    : undefined;
  const name = bound ?? ownNetdev(machine, port);
  if (name === undefined) return undefined;
  const isListed = listSysfs(name, `${machine.sys}/class/net`) !== undefined;
  const isNamesake = isForeign && isLinked(machine, name);
  if (!isListed || isNamesake) return { name, isVisible: false };
  const above = readNet(machine, name, "master/uevent") ?? "";
  const master = /^INTERFACE=(.*)/m.exec(above)?.[1];
  return {
    name,
    isVisible: true,
    bond: isEthernet(port)
      ? readBond(machine, name) ?? (master ? readBond(machine, master) : undefined)
      : undefined,
    isMember: master !== undefined && !/^DEVTYPE=vrf$/m.test(above),
    isRepresentor: /^(c\d+)?pf\d+/.test(readNet(machine, name, "phys_port_name") ?? ""),
  };
}

/** The interfaces that have the port's cables. */
export function cabledNames({ name, isVisible, bond }: Netdev): string[] {
  if (!isVisible) return [];
  return bond?.name === name ? bond.members.map((member) => member.name) : [name];
}
