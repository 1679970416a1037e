/**
 * Slurm's topology.conf. Slurm wants a tree, and a fabric is none: a host has a leaf on each rail, and a
 * leaf has many spines. So leaves that serve mostly the same hosts become one, and are grouped by the hops between them.
 */
import { append, commonest, tally } from "../../base/collections.ts";
import { hostlist, sortedByName, sortedHostlist } from "../../base/lists.ts";
import { counted, hex } from "../../base/text.ts";
import { switchName } from "../topology/description.ts";
import { isHost } from "../topology/roles.ts";
import { alike, holders } from "../cabling/likeness.ts";
import { hostNames } from "../naming/host_names.ts";
import type { NameMap } from "../naming/name_map.ts";
import { Cabling } from "../cabling/cabling.ts";
import { Channels } from "../routing/channels.ts";
import { neighbours } from "../topology/walk.ts";
import type { FabricNode, Topology } from "../topology/topology.ts";
import { sortedNodes } from "./order.ts";
import { groupByDistance, type SlurmBranch } from "./slurm_grouping.ts";
import type { Distances } from "./slurm_meetings.ts";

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
function hopsBetween(groups: readonly (readonly FabricNode[])[], topology: Topology): Distances {
  const channels = new Channels(topology, ({ peer }) => peer !== undefined);
  const members = groups.map((group) => group.map((node) => channels.indexOf(node)!));
  const ends = Int32Array.from(members.flat());
  const owners = Int32Array.from(members.flatMap((own, group) => own.map(() => group)));
  return members.map((starts) => {
    const distances = channels.distancesFrom(...starts);
    const hops = new Float32Array(groups.length).fill(Infinity);
    for (let index = 0; index < ends.length; index++) {
      const distance = distances[ends[index]];
      if (distance) hops[owners[index]] = Math.min(hops[owners[index]], distance - 1);
    }
    return hops;
  });
}

/** The lines of the file, each with a name of its own. */
class Lines {
  readonly all: SlurmSwitch[] = [];
  /** Each name, and the last number that was put after it to make another. */
  readonly #taken = new Map<string, number>();

  add(
    base: string,
    members: readonly FabricNode[],
    nodes: readonly string[],
    below: readonly SlurmSwitch[],
  ): SlurmSwitch {
    let name = base;
    let use = this.#taken.get(base) ?? 1;
    while (this.#taken.has(name)) name = `${base}_${++use}`;
    this.#taken.set(name, 1).set(base, use);
    const switches = sortedByName(below.map((line) => line.name), String);
    this.all.push({ name, members, nodes: sortedByName(nodes, String), switches });
    return this.all.at(-1)!;
  }
}

/** Level by level. Each real switch of a tier lends its name to the branch that has the most of its cables. */
function addBranches(
  lines: Lines,
  root: SlurmBranch,
  tiers: ReadonlyMap<FabricNode, number>,
  names: NameMap,
): void {
  const branches = [root];
  for (const { children } of branches) branches.push(...children);
  const lineOf = new Map(
    branches.filter(({ children }) => children.length === 0).map((leaf) => [leaf, lines.all[leaf.first]]),
  );
  const inner = branches.filter(({ children }) => children.length > 0)
    .sort((a, b) => a.level - b.level || a.first - b.first);
  for (const [level, own] of Map.groupBy(inner, (branch) => branch.level)) {
    const cabled = new Map<FabricNode, SlurmBranch[]>();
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
    hopsBetween(leaves.map(({ members }) => members), topology),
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
    ...members.length > 1 ? [`# ${sortedHostlist(members.map((node) => slurmName(node, names)))}`] : [],
    `SwitchName=${name} ${nodes.length ? `Nodes=${hostlist(nodes)}` : `Switches=${hostlist(switches)}`}`,
  ]);
  return [
    "# Made by `ibtool export slurm`, for TopologyPlugin=topology/tree.",
    "# Where one line stands for several switches, the comment above it lists them.",
    ...distortion ? [`# Note that ${distortionText(distortion)}.`] : [],
    ...lines,
  ].join("\n") + "\n";
}
