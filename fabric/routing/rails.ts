/** Which ports of some hosts talk to each other. */
import { append, commonest, majority } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { Target } from "../naming/targets.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

/** The ports with a LID that a target has, in the order of their names. A multi-plane port counts once. */
export function endPortsOf({ nodes, port }: Omit<Target, "name">, names: NameMap): FabricPort[] {
  const all = port && !port.node.isSwitch ? [port.planes[0]] : nodes.flatMap((node) => node.endPorts);
  return sortedByName(
    all.filter((end) => end.isFirstPlane),
    (end) => `${names.name(end.node)} ${end.number}`,
  );
}

/** How many ports a host usually has. Hosts count by their ports, so that unnamed adapters do not outvote them. */
export function usualPortCount(hosts: readonly (readonly FabricPort[])[]): number {
  const counts = hosts.flatMap((ports) => ports.map(() => ports.length));
  return commonest(counts.sort((a, b) => b - a))?.value ?? 0;
}

/** `mlx5_0/1`, with a count where the name repeats within the host. */
function devicesOf(ports: readonly FabricPort[], names: NameMap): string[] {
  const devices = ports.map((port) => `${names.parts(port.node).device}/${port.number}`);
  return devices.map((device, place) => `${device}/${place - devices.indexOf(device)}`);
}

/** One port of each host, by the host's place in the list. A host that lacks the rail has none. */
export type Rail = readonly (FabricPort | undefined)[];

/** The numbers of `HCA-1` and so on stand for different slots on different hosts of one real cluster. */
const UNSURE_DEVICE = /^HCA-\d/;

/** Each port takes the first of its wishes that is free. All first wishes go before any second. */
function granted(wishes: readonly (readonly (number | undefined)[])[]): number[] {
  const rails: number[] = [];
  for (let turn = 0; wishes.some((own) => turn < own.length); turn++) {
    for (const [port, own] of wishes.entries()) {
      const wish = own[turn];
      if (wish !== undefined && !rails.includes(wish)) rails[port] ??= wish;
    }
  }
  return rails;
}

/**
 * Sorts the ports of some hosts into rails: those that talk to each other. Devices of the same name go together, so
 * that a cable in the wrong leaf shows. Where a host names its devices otherwise than most, a port joins the rail of
 * its leaf or, failing that, goes by its place in the host.
 */
export function railsOf(hosts: readonly (readonly FabricPort[])[], names: NameMap): Rail[] {
  const usual = usualPortCount(hosts);
  const devices = hosts.map((ports) => devicesOf(ports, names));
  const commonList = commonest(devices.filter(({ length }) => length === usual).map((own) => own.join()))
    ?.value;
  const isModel = (host: number): boolean => devices[host].join() === commonList;
  const model = devices.find((own) => own.join() === commonList) ?? [];
  const byName = new Map(model.map((device, rail) => [device, rail]));
  const seenOnLeaf = new Map<FabricNode | undefined, number[]>();
  const rails: (FabricPort | undefined)[][] = [];
  for (const host of [...hosts.keys()].sort((a, b) => Number(isModel(b)) - Number(isModel(a)))) {
    const own = devices[host];
    const known = own.filter((device) => model.includes(device));
    const hasSureNames = known.length === Math.min(own.length, usual) && !UNSURE_DEVICE.test(own[0]);
    const wishes = hosts[host].map(({ peer }, place) => {
      if (!byName.has(own[place])) byName.set(own[place], byName.size);
      const named = byName.get(own[place])!;
      if (hasSureNames) return [named];
      const likely = own.length === usual || known.length === 0 ? place : named;
      return [
        majority(seenOnLeaf.get(peer?.node) ?? []),
        likely < usual ? likely : undefined,
        ...own.keys(),
      ];
    });
    for (const [place, rail] of granted(wishes).entries()) {
      rails[rail] ??= hosts.map(() => undefined);
      rails[rail][host] = hosts[host][place];
      append(seenOnLeaf, hosts[host][place].peer?.node, rail);
    }
  }
  return rails.filter(Boolean);
}
