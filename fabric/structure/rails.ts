/**
 * Hosts, and the groups of them that are cabled alike. In a rail-optimised pod each group has a leaf for each device:
 * all its `mlx5_0` are on one leaf, and all its `mlx5_1` on the next.
 */
import { append, distinct, most, tally, tallyAll } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import type { Description } from "../topology/description.ts";
import type { FabricPort } from "../topology/topology.ts";
import { CLEAR_MAJORITY, QUORUM } from "./norm.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";

/** One cable of a host. */
export interface HostCable {
  /** `mlx5_0`, or `mlx4_0 port 2` where adapters of that name have two cables. Empty if the description has none. */
  readonly device: string;
  readonly leaf: Box;
  /** The leaf's port. */
  readonly port: FabricPort;
}

export interface Host {
  readonly name: string;
  /** Its position in the order of names. */
  readonly index: number;
  /** The stem of its name, or empty where names follow no rule. */
  readonly role: string;
  /** By device. */
  readonly adapters: readonly HostCable[];
}

export interface HostGroup {
  /** The hosts that have the same devices on the same leaves, and so set the pattern. */
  readonly models: readonly Host[];
  readonly pattern: readonly HostCable[];
  readonly leaves: readonly Box[];
  readonly roles: ReadonlySet<string>;
  /** The models, and the hosts that are cabled nearly as they are. */
  readonly hosts: Host[];
}

function repeatsDevice(adapters: readonly HostCable[]): boolean {
  const devices = adapters.map(({ device }) => device).filter(Boolean);
  return devices.length > 1 && distinct(devices).length < devices.length;
}

/** Hosts that share a name cannot be told apart, and are left out. */
export function hostsOf(cabling: Cabling): Host[] {
  const ports = cabling.boxes.flatMap(({ hostPorts }) => hostPorts).filter((port) => cabling.hostAt(port));
  const partsAt = (port: FabricPort): Description => cabling.hostAt(port)!;
  const cards = ports.map(({ peer }) => peer!.node).filter(({ portCount }) => portCount > 1);
  const dualPort = new Set(
    [...tally(cards)].filter(([, cables]) => cables > 1).map(([card]) => cabling.names.parts(card).device),
  );
  const cableAt = (port: FabricPort): HostCable => {
    const { device } = partsAt(port);
    const isNumbered = device !== "" && dualPort.has(device);
    return {
      leaf: cabling.boxOf(port),
      port,
      device: isNumbered ? `${device} port ${port.peer!.number}` : device,
    };
  };
  const named = Array.from(
    Map.groupBy(ports, (port) => partsAt(port).host!.toLowerCase()).values(),
    (own) => {
      const { host, stem } = partsAt(own[0]);
      return { name: host!, stem, adapters: sortedByName(own.map(cableAt), ({ device }) => device) };
    },
  ).filter(({ adapters }) => !repeatsDevice(adapters));
  const stems = tally(named.map(({ stem }) => stem));
  const isRule = most(named, ({ stem }) => stems.get(stem)! > QUORUM);
  return sortedByName(named, ({ name }) => name)
    .map(({ name, stem, adapters }, index) => ({ name, adapters, index, role: isRule ? stem : "" }));
}

export function leavesOf(adapters: readonly HostCable[]): Box[] {
  return distinct(adapters.map(({ leaf }) => leaf));
}

export function isIn(pattern: readonly HostCable[], { device, leaf }: HostCable): boolean {
  return pattern.some((other) => other.device === device && other.leaf === leaf);
}

/** Whether the pattern has all these devices, wherever they are. */
export function hasDevices(pattern: readonly HostCable[], adapters: readonly HostCable[]): boolean {
  return adapters.every(({ device }) => pattern.some((other) => other.device === device));
}

/** How well hosts that are cabled alike fit a group, or 0 if they are a group of their own. */
function fitOf(twins: readonly Host[], { pattern, leaves, roles }: HostGroup): number {
  const [{ adapters, role }] = twins;
  const own = leavesOf(adapters);
  const shared = own.filter((leaf) => leaves.includes(leaf)).length;
  const matches = adapters.filter((adapter) => isIn(pattern, adapter)).length;
  const isNear = 2 * shared > Math.max(own.length, leaves.length);
  const isHalfRight = 2 * matches >= adapters.length;
  const isPeer = roles.has(role) && hasDevices(pattern, adapters) && 2 * adapters.length > pattern.length;
  const fits = twins.length >= QUORUM ? isNear && isPeer && isHalfRight : isNear || isHalfRight;
  return fits ? shared + matches + Number(isPeer) : 0;
}

export function groupHosts(hosts: readonly Host[]): HostGroup[] {
  const signature = ({ adapters }: Host): string =>
    adapters.map(({ device, leaf }) => `${device}\0${leaf.index}`).join("\0");
  const size = ([{ adapters }]: Host[]): number => adapters.length;
  const support = ({ length }: Host[]): number => Math.min(length, QUORUM);
  const alike = [...Map.groupBy(hosts, signature).values()]
    .sort((a, b) => support(b) - support(a) || size(b) - size(a) || b.length - a.length);
  const groups: HostGroup[] = [];
  const byLeaf = new Map<Box, HostGroup[]>();
  for (const twins of alike) {
    const [{ adapters, index }] = twins;
    const leaves = leavesOf(adapters);
    // A host with one cable in each of two groups belongs with the names next to its own.
    const distance = ({ models }: HostGroup): number => Math.abs(models[models.length >> 1].index - index);
    const [best] = distinct(leaves.flatMap((leaf) => byLeaf.get(leaf) ?? []))
      .map((group) => ({ group, fit: fitOf(twins, group) })).filter(({ fit }) => fit > 0)
      .sort((a, b) => b.fit - a.fit || distance(a.group) - distance(b.group));
    if (best) {
      best.group.hosts.push(...twins);
      continue;
    }
    const counts = tally(twins.map(({ role }) => role));
    const least = Math.min(QUORUM, Math.max(...counts.values()));
    const roles = new Set([...counts.keys()].filter((role) => counts.get(role)! >= least));
    const group = { models: twins, pattern: adapters, leaves, roles, hosts: [...twins] };
    groups.push(group);
    for (const leaf of leaves) append(byLeaf, leaf, group);
  }
  return groups;
}

/** The hosts of a group that its pattern is meant for: not the management server that shares two of its leaves. */
export function peersIn({ hosts, roles }: HostGroup): Host[] {
  return hosts.filter(({ role }) => roles.has(role));
}

/** The groups whose leaves are their own. Where hosts are plugged in anyhow, some still agree by chance. */
export function groupsWithOwnLeaves(groups: readonly HostGroup[]): HostGroup[] {
  const keysOf = ({ adapters, role }: Host): string[] =>
    adapters.map(({ device, leaf }) => `${leaf.index} ${adapters.length > 1} ${role} ${device}`);
  const keys = groups.map(({ hosts }) => hosts.flatMap(keysOf));
  const everywhere = tallyAll(keys);
  return groups.filter(({ models }, index) => {
    const here = tally(keys[index]);
    const own = keysOf(models[0]).filter((key) => here.get(key)! > CLEAR_MAJORITY * everywhere.get(key)!);
    return 2 * own.length >= models[0].adapters.length;
  });
}
