/**
 * Slurm's topology.conf. Slurm wants a tree, and a fabric is none: a host has a leaf on each rail, and a
 * leaf has many spines. So switches that serve mostly the same children become one, and each child has one parent.
 */
import { tally } from "../../base/collections.ts";
import { hostlist, sortedByName } from "../../base/lists.ts";
import { hex } from "../../base/text.ts";
import { hostName, isFactoryName, isHost, switchName } from "../topology/hosts.ts";
import { alike, holders } from "../topology/likeness.ts";
import type { NameMap } from "../topology/name_map.ts";
import { neighbours, switchTiers } from "../topology/tiers.ts";
import type { FabricNode, Topology } from "../topology/topology.ts";
import { sortedNodes } from "./order.ts";

/** One line of the file. It has hosts or other switches below it, never both. */
export interface SlurmSwitch {
  readonly name: string;
  /** The real switches that it stands for. The root that joins separate trees has none. */
  readonly members: readonly FabricNode[];
  readonly nodes: readonly string[];
  readonly switches: readonly string[];
}

export interface SlurmTree {
  /** Leaves first, and the root last. */
  readonly switches: readonly SlurmSwitch[];
  /** Adapters whose descriptions give no host name that Slurm could take. */
  readonly unnamed: readonly FabricNode[];
}

/** Slurm takes 64, which leaves room to make a name unique. */
const MAX_NAME = 48;

interface Family<Child> {
  readonly members: FabricNode[];
  readonly children: Child[];
}

/** Merges like parents, and gives each child to the family that has the most of its parents. */
function families<Child>(childrenOf: ReadonlyMap<FabricNode, ReadonlySet<Child>>): Family<Child>[] {
  const all = alike(childrenOf).map((members): Family<Child> => ({ members, children: [] }));
  const familyOf = new Map(all.flatMap((family) => family.members.map((member) => [member, family])));
  const size = ({ members }: Family<Child>): number => childrenOf.get(members[0])!.size;
  for (const [child, parents] of holders(childrenOf)) {
    const votes = [...tally(parents.map((parent) => familyOf.get(parent)!))];
    votes.sort(([a, forA], [b, forB]) => forB - forA || size(b) - size(a))[0][0].children.push(child);
  }
  return all.filter(({ children }) => children.length);
}

/** A real switch's name in the characters that Slurm allows. */
function slurmName(node: FabricNode, names: NameMap): string {
  const name = isFactoryName(names.name(node)) ? "" : switchName(names.name(node));
  return name.replace(/[^\w.-]+/g, "_").replace(/^[_.-]+|_+$/g, "").slice(0, MAX_NAME) ||
    `sw-${hex(node.guid, 16)}`;
}

export function slurmTree(topology: Topology, names: NameMap, wanted?: RegExp): SlurmTree {
  const nodes = sortedNodes(topology.nodes, names);
  const switches = nodes.filter((node) => node.isSwitch);
  const hostOf = new Map<FabricNode, string>();
  const unnamed: FabricNode[] = [];
  for (const node of nodes.filter(isHost)) {
    const name = hostName(names.name(node)) ?? "";
    if (!/^\w[\w.-]*$/.test(name)) unnamed.push(node);
    else if (wanted?.test(name) !== false) hostOf.set(node, name);
  }
  const lines: SlurmSwitch[] = [];
  const taken = new Set<string>();
  const tiers = switchTiers(topology);
  const add = (base: string, members: FabricNode[], nodes: string[], below: SlurmSwitch[]): SlurmSwitch => {
    let name = base;
    for (let use = 2; taken.has(name); use++) name = `${base}_${use}`;
    taken.add(name);
    lines.push({
      name,
      members,
      nodes: sortedByName(nodes, String),
      switches: sortedByName(below.map((line) => line.name), String),
    });
    return lines.at(-1)!;
  };
  const hostsOf = (node: FabricNode): Set<string> =>
    new Set(neighbours(node).flatMap((host) => hostOf.get(host) ?? []));
  let tops = families(new Map(switches.map((node) => [node, hostsOf(node)]))).map(({ members, children }) =>
    add(slurmName(members[0], names) + (tiers.get(members[0]) ? "-hosts" : ""), members, children, [])
  );
  const height = [...tiers.values()].reduce((a, b) => Math.max(a, b), 0);
  for (let tier = 1; tier <= height && tops.length > 1; tier++) {
    const topOf = new Map(tops.flatMap((top) => top.members.map((member) => [member, top] as const)));
    // Hosts on a switch of this tier hang below that switch, and below no other.
    const below = (node: FabricNode): Set<SlurmSwitch> =>
      new Set(
        [node, ...neighbours(node).filter((other) => tiers.get(other)! < tier)].flatMap((other) =>
          topOf.get(other) ?? []
        ),
      );
    const parents = families(
      new Map(switches.filter((node) => tiers.get(node) === tier).map((node) => [node, below(node)])),
    );
    const adopted = new Set(parents.flatMap(({ children }) => children));
    tops = [
      ...parents.map(({ members, children }) => add(slurmName(members[0], names), members, [], children)),
      ...tops.filter((top) => !adopted.has(top)),
    ];
  }
  if (tops.length > 1) add("fabric", [], [], tops);
  return { switches: lines, unnamed };
}

export function slurmText({ switches }: SlurmTree, names: NameMap): string {
  const lines = switches.flatMap(({ name, members, nodes, switches }) => [
    ...members.length > 1
      ? [`# ${hostlist(sortedByName(members.map((node) => slurmName(node, names)), String))}`]
      : [],
    `SwitchName=${name} ${nodes.length ? `Nodes=${hostlist(nodes)}` : `Switches=${hostlist(switches)}`}`,
  ]);
  return [
    "# Made by `ibtool export slurm`, for TopologyPlugin=topology/tree.",
    "# Where one line stands for several switches, the comment above it lists them.",
    ...lines,
  ].join("\n") + "\n";
}
