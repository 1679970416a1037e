/** Which nodes are computers, and what they are called. Identity is always the GUID: names repeat. */
import { append, distinct, memoized } from "../../base/collections.ts";
import { NodeType } from "../../mad/attributes/node.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

/** The SHARP engines of Switch-IB 2 and of the Quantum family. */
const AGGREGATION_DEVICE_ID = 0xcf09;

/** The adapter inside a switch that does SHARP's arithmetic. It has no cable and runs no jobs. */
export function isAggregationNode(node: FabricNode): boolean {
  return node.type === NodeType.Adapter &&
    (node.deviceId === AGGREGATION_DEVICE_ID || /\baggregation node\b/i.test(node.description));
}

/** An adapter in a computer. */
export function isHost(node: FabricNode): boolean {
  return node.type === NodeType.Adapter && !isAggregationNode(node);
}

const MAKERS_NAME =
  /\b(mellanox|nvidia|qlogic|voltaire|intel|cornelis) +(technologies|corporation|infiniband)\b|^MT\d{4,5} +\w/i;
/** What a host is called before anyone has named it, or the device's name with no host's before it. */
const PLACEHOLDER = /^(localhost(\..*)?|\(none\)|(hca-|mlx\d_|hfi1_|qib|mthca)\d+|)$/i;

function firstWord(name: string): string {
  return name.trim().split(/\s/, 1)[0];
}

/** Whether a description is one that any number of nodes may have, because nobody has set it. */
export function isFactoryName(description: string): boolean {
  return MAKERS_NAME.test(description.trim()) || PLACEHOLDER.test(firstWord(description));
}

/** What drivers and udev call an adapter. */
const DEVICE = /(?:hca-?|mlx\d_(?:bond_|ib)?|hfi1_|qib|mthca|ib)\d+|ib[pso]\d\w*/i;
const STARTS_WITH_DEVICE = new RegExp(`^(?:${DEVICE.source})\\b`, "i");
const ENDS_WITH_DEVICE = new RegExp(`^(\\S+?)[-_/:](${DEVICE.source})$`, "i");
const MAKER =
  /^(voltaire|mellanox|nvidia|qlogic|silverstorm|topspin|cisco|xsigo|sun|oracle|obsidian|intel|cornelis|bridgex)$/i;

function afterFirstWord(name: string): string {
  return name.trim().slice(firstWord(name).length).trim();
}

/**
 * Whether an adapter is part of a gateway or the like, whose description starts with its maker or its switch:
 * `Voltaire 4036E IO gateway-1`. A computer may be called `sun`, but then its device follows.
 */
export function isAppliance(description: string): boolean {
  if (isFactoryName(description)) return false;
  const word = firstWord(description);
  const rest = afterFirstWord(description);
  return /^MF\d+;/.test(word) || (MAKER.test(word) && rest !== "" && !STARTS_WITH_DEVICE.test(rest));
}

/** The host and the device of `gpu-07.example.org mlx5_0` or `gpu-07/mlx5_0`. The device may be empty. */
export function hostAndDevice(description: string): { host: string; device: string } | undefined {
  const [, first = description, device = afterFirstWord(description)] =
    ENDS_WITH_DEVICE.exec(description.trim()) ?? [];
  const host = hostName(first);
  return host === undefined ? undefined : { host, device };
}

/** `gpu-07` for `gpu-07.example.org mlx5_0`; undefined for a factory name or an appliance. */
export function hostName(description: string): string | undefined {
  if (isFactoryName(description) || isAppliance(description)) return undefined;
  const word = firstWord(description);
  return /^[\d.]+$/.test(word) ? word : word.split(".", 1)[0] || word;
}

/** `leaf-1` for a managed switch's `MF0;leaf-1:MQM8700/U1`. A director's board keeps its slot: `core/L01`. */
export function switchName(description: string): string {
  const managed = /^MF\d+;([^:]+):[^/]*(?:\/([LS]\d+))?(?:\/U(\d+))?/.exec(description.trim());
  if (!managed) return description.trim();
  const [, name, slot, chip = "1"] = managed;
  return [name, slot, chip === "1" ? undefined : "U" + chip].filter(Boolean).join("/");
}

/** The ports of hosts and routers. */
export function terminalPorts(nodes: readonly FabricNode[]): FabricPort[] {
  return nodes.flatMap((node) => node.isSwitch || isAggregationNode(node) ? [] : node.externalPorts);
}

/** A name as it is compared: in lower case, with single spaces. */
export function foldName(name: string): string {
  return name.trim().replace(/\s+/g, " ").toLowerCase();
}

/**
 * All that people call a node with this description, folded. An adapter goes by its host too, and a chip by its
 * chassis, so that one name may stand for many nodes.
 */
export function aliasesOf(description: string, isSwitch: boolean): string[] {
  const whole = foldName(description);
  if (isFactoryName(description)) return [whole];
  if (isSwitch) {
    const short = switchName(description);
    return distinct([description, short, short.replace(/\/([LS]\d+|U\d+).*/, "")].map(foldName));
  }
  if (isAppliance(description)) return [whole];
  const [fullHost, ...rest] = whole.split(" ");
  const hosts = [fullHost, foldName(hostName(description)!)];
  const device = rest.join(" ");
  const adapters = device ? hosts.flatMap((host) => [`${host} ${device}`, `${host}/${device}`]) : [];
  return distinct([whole, ...hosts, ...adapters]);
}

const aliasIndex = memoized(({ nodes }: Topology) => {
  const index = new Map<string, FabricNode[]>();
  for (const node of nodes) {
    for (const alias of aliasesOf(node.description, node.isSwitch)) append(index, alias, node);
  }
  return index;
});

export function nodesNamed(topology: Topology, name: string): FabricNode[] {
  return [...aliasIndex(topology).get(foldName(name)) ?? []];
}
