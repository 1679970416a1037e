/**
 * Slurm's topology.conf. Slurm wants a tree, and a fabric is none: a host has a leaf on each rail, and a
 * leaf has many spines. So leaves that serve mostly the same hosts become one, and are grouped by the hops between them.
 */
import { append, commonest, distinct, tally } from "../../base/collections.ts";
import { hostlist, sortedByName } from "../../base/lists.ts";
import { counted, hex } from "../../base/text.ts";
import { switchName } from "../topology/description.ts";
import { isHost } from "../topology/roles.ts";
import { alike, holders } from "../cabling/likeness.ts";
import { hostNames } from "../naming/host_names.ts";
import type { NameMap } from "../naming/name_map.ts";
import { Cabling } from "../cabling/cabling.ts";
import { neighbours } from "../topology/walk.ts";
import type { FabricNode, Topology } from "../topology/topology.ts";
import { sortedNodes } from "./order.ts";
import { type Branch, type Distances, groupByDistance } from "./slurm_grouping.ts";

/** One line of the file. It has hosts or other switches below it, never both. */
export interface SlurmSwitch {
  readonly name: string;
  /** The real switches that it stands for. One that only groups others has none. */
  readonly members: readonly FabricNode[];
  readonly nodes: readonly string[];
  readonly switches: readonly string[];
}

export interface SlurmTree {
  /** Leaves first, and the root last. */
  readonly switches: readonly SlurmSwitch[];
  /** Adapters whose descriptions give no host name that Slurm could take. */
  readonly unnamed: readonly FabricNode[];
  /** Undefined if every two leaves are as many hops apart as in the fabric. Otherwise no tree could do that. */
  readonly distortion?: Distortion;
}

export interface Distortion {
  readonly wrongPairs: number;
  readonly pairs: number;
  /** The pair that is most wrong. Where no path joins the two, `inFabric` is undefined. */
  readonly worst: { readonly leaves: readonly string[]; readonly inFile: number; readonly inFabric?: number };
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
  const name = names.hasFactoryName(node) ? "" : switchName(names.name(node));
  return name.replace(/[^\w.-]+/g, "_").replace(/^[_.-]+|_+$/g, "").slice(0, MAX_NAME) ||
    `sw-${hex(node.guid, 16)}`;
}

/** The fewest hops from any switch of one group to any of another. */
function hopsBetween(groups: readonly (readonly FabricNode[])[], switches: readonly FabricNode[]): Distances {
  const indexes = new Map(switches.map((node, index) => [node, index]));
  const indexesOf = (nodes: readonly FabricNode[]): number[] =>
    distinct(nodes).flatMap((node) => indexes.get(node) ?? []);
  const next = switches.map((node) => indexesOf(neighbours(node)));
  const members = groups.map(indexesOf);
  return members.map((start) => {
    const hops = new Array<number>(switches.length).fill(Infinity);
    const queue = [...start];
    for (const index of start) hops[index] = 0;
    for (const index of queue) {
      for (const other of next[index]) {
        if (hops[other] !== Infinity) continue;
        hops[other] = hops[index] + 1;
        queue.push(other);
      }
    }
    return members.map((ends) => Math.min(...ends.map((index) => hops[index])));
  });
}

/** The lines of the file, each with a name of its own. */
class Lines {
  readonly all: SlurmSwitch[] = [];
  readonly #taken = new Set<string>();

  add(
    base: string,
    members: readonly FabricNode[],
    nodes: readonly string[],
    below: readonly SlurmSwitch[],
  ): SlurmSwitch {
    let name = base;
    for (let use = 2; this.#taken.has(name); use++) name = `${base}_${use}`;
    this.#taken.add(name);
    const switches = sortedByName(below.map((line) => line.name), String);
    this.all.push({ name, members, nodes: sortedByName(nodes, String), switches });
    return this.all.at(-1)!;
  }
}

/** Level by level. Each real switch of a tier lends its name to the branch that has the most of its cables. */
function addBranches(
  lines: Lines,
  root: Branch,
  tiers: ReadonlyMap<FabricNode, number>,
  names: NameMap,
): void {
  const branches = [root];
  for (const { children } of branches) branches.push(...children);
  const lineOf = new Map(
    branches.filter(({ children }) => children.length === 0).map((leaf) => [leaf, lines.all[leaf.things[0]]]),
  );
  const inner = branches.filter(({ children }) => children.length > 0)
    .sort((a, b) => a.level - b.level || a.things[0] - b.things[0]);
  for (const [level, own] of Map.groupBy(inner, (branch) => branch.level)) {
    const cabled = new Map<FabricNode, Branch[]>();
    for (const branch of own) {
      const below = branch.children.flatMap((child) => lineOf.get(child)!.members);
      for (const node of [...below, ...below.flatMap(neighbours)]) {
        if (tiers.get(node) === level) append(cabled, node, branch);
      }
    }
    const membersOf = Map.groupBy(
      sortedNodes([...cabled.keys()], names),
      (node) => commonest(cabled.get(node)!)!.value,
    );
    for (const branch of own) {
      const members = membersOf.get(branch) ?? [];
      const fallback = branch === root ? "fabric" : "group";
      const below = branch.children.map((child) => lineOf.get(child)!);
      lineOf.set(
        branch,
        lines.add(members.length > 0 ? slurmName(members[0], names) : fallback, members, [], below),
      );
    }
  }
}

export type HostFilter = (host: string, adapter: FabricNode) => boolean;

export function slurmTree(topology: Topology, names: NameMap, isWanted?: HostFilter): SlurmTree {
  const nodes = sortedNodes(topology.nodes, names);
  const switches = nodes.filter((node) => node.isSwitch);
  const named = hostNames(nodes, names);
  const hostOf = new Map<FabricNode, string>();
  const unnamed: FabricNode[] = [];
  for (const node of nodes.filter(isHost)) {
    const name = named.get(node) ?? "";
    if (!/^\w[\w.-]*$/.test(name)) unnamed.push(node);
    else if (isWanted?.(name, node) !== false) hostOf.set(node, name);
  }
  const tiers = new Cabling(topology, names).chipTiers();
  const lines = new Lines();
  const hostsOf = (node: FabricNode): Set<string> =>
    new Set(neighbours(node).flatMap((host) => hostOf.get(host) ?? []));
  const leaves = families(new Map(switches.map((node) => [node, hostsOf(node)]))).map((
    { members, children },
  ) =>
    lines.add(slurmName(members[0], names) + (tiers.get(members[0]) ? "-hosts" : ""), members, children, [])
  );
  if (leaves.length === 0) return { switches: [], unnamed };

  const uplinks = leaves.map(({ members }) => members.flatMap(neighbours).filter(({ isSwitch }) => isSwitch));
  const sharedUplinks = (a: number, b: number): number =>
    uplinks[a].filter((node) => uplinks[b].includes(node)).length;
  const { root, wrong, worst } = groupByDistance(
    hopsBetween(leaves.map(({ members }) => members), switches),
    sharedUplinks,
  );
  addBranches(lines, root, tiers, names);
  const distortion = worst && {
    wrongPairs: wrong,
    pairs: leaves.length * (leaves.length - 1) / 2,
    worst: {
      leaves: worst.things.map((index) => leaves[index].name),
      inFile: worst.inTree,
      inFabric: Number.isFinite(worst.real) ? worst.real : undefined,
    },
  };
  return { switches: lines.all, unnamed, distortion };
}

/** For a warning, and for a comment in the file. */
export function distortionText(
  { wrongPairs, pairs, worst: { leaves, inFile, inFabric } }: Distortion,
): string {
  return `no tree can give the distances of this fabric: ${wrongPairs} of ${
    counted(pairs, "pair")
  } of leaves ` +
    `${wrongPairs > 1 ? "differ" : "differs"}, such as ${
      leaves.join(" and ")
    }, which are ${inFile} hops apart in the file and ` +
    `${inFabric ?? "not joined"} in the fabric`;
}

export function slurmText({ switches, distortion }: SlurmTree, names: NameMap): string {
  const lines = switches.flatMap(({ name, members, nodes, switches }) => [
    ...members.length > 1
      ? [`# ${hostlist(sortedByName(members.map((node) => slurmName(node, names)), String))}`]
      : [],
    `SwitchName=${name} ${nodes.length ? `Nodes=${hostlist(nodes)}` : `Switches=${hostlist(switches)}`}`,
  ]);
  return [
    "# Made by `ibtool export slurm`, for TopologyPlugin=topology/tree.",
    "# Where one line stands for several switches, the comment above it lists them.",
    ...distortion ? [`# Note that ${distortionText(distortion)}.`] : [],
    ...lines,
  ].join("\n") + "\n";
}
