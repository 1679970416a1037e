/** Fabrics that are odd on purpose or by mistake, each told as a design and a list of steps, and what is true of them. */
import { Cabling } from "../../fabric/cabling/cabling.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { diagnosisOf } from "./health.ts";
import { FAULTS, mismatch, textCapture } from "./miscabling.ts";
import { Random } from "./random.ts";
import { addHost, EXTRAS, OTHER_DESIGNS, randomDesign, range, shuffled, tree } from "./sites.ts";

const portsTo = (node, others) =>
  [...node.cables.keys()].filter((port) => others.includes(node.cables.get(port).node));
const join = (site, a, b) => site.cable(a, site.sparePort(a), b, site.sparePort(b));
const hostsOn = (site, leaf) => site.hosts.filter(({ group }) => group.leaves.includes(leaf));
const spinesOf = (site, { pod }) => site.spines.filter((spine) => spine.pod === pod);

function pullUplinks(site, leaf, ports) {
  return ports.flatMap((port) => [{ node: leaf, port }, site.unplug(leaf, port)]);
}

/** Leaves one cable to each spine. */
function thin(site, leaf) {
  for (const spine of site.spines) pullUplinks(site, leaf, portsTo(leaf, [spine]).slice(1));
}

/** A name without digits, and another for each number. */
const word = (number) => `n${[...String(number)].map((digit) => "klmnopqrst"[digit]).join("")}`;

function rename(host, name) {
  for (const { node } of host.ports) node.name = node.name.replace(host.name, name);
  host.name = name;
}

function addLeaf(site, name, uppers, hostNames) {
  const leaf = site.add("Switch", name, site.leaves[0].ports);
  for (const upper of uppers) join(site, leaf, upper);
  for (const host of hostNames) addHost(site, host, [[leaf]]);
  return leaf;
}

/** What is done on purpose. None of it is a fault. */
export const INTENDED = {
  ...EXTRAS,
  thinLeaf: (site) => thin(site, site.leaves.at(-1)),
  twoThinLeaves: (site) => site.leaves.slice(-2).forEach((leaf) => thin(site, leaf)),
  /** Half of the hosts, and up to half of the uplinks, have yet to come. */
  halfFilledLeaves(site, random) {
    const { leaves } = site.groups.at(-1),
      kept = Math.ceil(site.design.uplinks * random.pick([0.5, 0.6, 0.75]));
    hostsOn(site, leaves[0]).slice(Math.ceil(site.design.hosts / 3)).forEach((host) => site.switchOff(host));
    for (const leaf of leaves) pullUplinks(site, leaf, portsTo(leaf, site.spines).slice(kept));
  },
  /** Of the same model as the others, and with nearly as many uplinks. */
  fullStorageLeaves(site, random) {
    const [model] = site.leaves, lacking = 1 + random.below(2);
    const uppers = portsTo(model, site.spines).map((port) => model.cables.get(port).node).slice(lacking);
    for (const index of range(2)) {
      addLeaf(site, `storage-sw-${index}`, uppers, range(4).map((host) => `oss${index}${host}`));
    }
  },
  pairedLeaves(site) {
    for (const pair of range(site.leaves.length >> 1)) join(site, ...site.leaves.slice(2 * pair));
  },
  spineRing: (site) => site.spines.forEach((spine, index) => join(site, spine, site.spines.at(index - 1))),
  /** A pair of leaves that spend an uplink each on a cable between them, under no spines of their own. */
  chainedLeaves(site, random) {
    const leaves = range(2).map((index) =>
      addLeaf(
        site,
        `annex-${index}`,
        [random.pick(site.spines)],
        range(3).map((host) => `lab${index}${host}`),
      )
    );
    join(site, ...leaves);
  },
  /** A second tree, whose only way to the first is a cable between two leaves or two spines. */
  secondTree(site, random) {
    const switchName = (role, number) => `old-${role}${number}`, hostName = (number) => `old${number}`;
    const other = tree({ ...site.design, pods: 1, switchName, hostName }),
      tier = random.pick(["leaves", "spines"]);
    site.nodes.push(...other.nodes);
    join(site, site[tier][0], other[tier][0]);
  },
  fourthTier(site) {
    const tops = range(2).map((index) => site.add("Switch", `top-${index}`, site.cores.length + 1));
    for (const top of tops) for (const core of site.cores) join(site, top, core);
  },
  /** One more host of the first group, which has a cable on the next group's leaf of that rail. */
  spillOver(site) {
    const [own, next] = site.groups, leaves = own.leaves.with(0, next.leaves[0]);
    addHost(site, site.design.hostName(900, 1), leaves.map((leaf) => [leaf]), site.design);
  },
  /** Hosts that are named as the others are, and have half of their adapters. */
  smallerHosts(site, random) {
    for (const host of shuffled(site.hosts, random).slice(0, 3 + random.below(site.hosts.length / 3))) {
      for (const { node, port } of host.ports.slice(Math.ceil(host.ports.length / 2))) {
        site.unplug(node, port);
      }
      site.hosts = site.hosts.filter((other) => other !== host);
    }
  },
  /** The last group is of an older build, with half of the rails. */
  groupWithHalfTheRails(site) {
    const group = site.groups.at(-1);
    for (const leaf of group.leaves.splice(Math.ceil(group.leaves.length / 2))) site.remove(leaf);
    site.hosts = site.hosts.filter((host) => host.group !== group);
  },
  /** The last group has other hosts, with one rail fewer and other devices. */
  storageGroup(site) {
    const group = site.groups.at(-1), hosts = hostsOn(site, group.leaves[0]);
    hosts.forEach(({ ports }, index) =>
      ports.forEach(({ node }, rail) => node.name = `oss${index} ib${rail}`)
    );
    if (group.leaves.length > 1) site.remove(group.leaves.pop());
    site.hosts = site.hosts.filter((host) => host.group !== group);
  },
  /** The last pod has other hosts, and one spine fewer. */
  storagePod(site) {
    const last = site.leaves.at(-1);
    site.hosts.filter(({ group }) => group.leaves[0].pod === last.pod).forEach(({ ports }, index) =>
      ports.forEach(({ node }, rail) => node.name = `oss${index} mlx5_${rail}`)
    );
    if (site.design.pods > 1) site.remove(spinesOf(site, last).at(-1));
  },
  /** No host has given its adapter on one leaf a name. */
  unnamedRail(site, random) {
    const leaf = random.pick(site.leaves), hosts = hostsOn(site, leaf);
    for (const { node } of hosts.flatMap(({ ports }) => ports)) {
      if (portsTo(node, [leaf]).length) node.name = "MT4123 ConnectX6   Mellanox Technologies";
    }
    site.hosts = site.hosts.filter((host) => !hosts.includes(host));
  },
  /** The last leaf got one uplink fewer, since it or that spine has no port left. */
  portsRunOut(site, random) {
    const leaf = site.leaves.at(-1), ends = pullUplinks(site, leaf, portsTo(leaf, site.spines).slice(-1));
    const { node } = random.pick(ends),
      cables = [...node.cables.keys()].map((port) => site.unplug(node, port));
    cables.forEach((far, index) => site.cable(node, index + 1, far.node, far.port));
    node.ports = cables.length;
  },
  /** A leaf with all its uplinks on one spine. */
  lopsidedLeaf(site) {
    const leaf = site.leaves.at(-1), [spine] = spinesOf(site, leaf);
    spine.ports += site.design.uplinks;
    for (const port of portsTo(leaf, site.spines)) {
      site.unplug(leaf, port);
      site.cable(leaf, port, spine, site.sparePort(spine));
    }
  },
  /** Every third host is of a build with two adapters fewer. */
  olderHosts(site) {
    const older = site.hosts.filter((_, index) => index % 3 === 0);
    for (const { node, port } of older.flatMap(({ ports }) => ports.slice(1).slice(-2))) {
      site.unplug(node, port);
    }
    site.hosts = site.hosts.filter((host) => !older.includes(host));
  },
  /** Four servers with two cables each, but for one. */
  unevenServers(site, random) {
    const pair = shuffled(site.leaves, random).slice(0, 2);
    for (const index of range(4)) {
      addHost(site, `mds${index}`, pair.slice(index ? 0 : 1).map((leaf) => [leaf]));
    }
  },
  /** An adapter that still has the name of the image from which its host was installed. */
  placeholderName(site, random) {
    const host = random.pick(site.hosts);
    random.pick(host.ports).node.name = "installer mlx5_0";
    site.hosts = site.hosts.filter((other) => other !== host);
  },
  /** Only every other place in the rows of the spines has a leaf. */
  sparseRows(site) {
    site.leaves.filter((_, index) => index % 2).forEach((leaf) => site.remove(leaf));
  },
  serversOnEverySpine(site) {
    site.spines.forEach((spine, index) => addHost(site, `admin${index}`, [[spine]]));
  },
  /** Two leaves with as many cables between them as they have uplinks. */
  trunkedLeaves(site) {
    const pair = site.leaves.slice(-2);
    for (const leaf of pair) leaf.ports += site.design.uplinks;
    for (const _ of range(site.design.uplinks)) join(site, ...pair);
  },
  /** The hosts of every two groups are named after another letter. */
  namedByRack(site) {
    site.hosts.forEach((host, index) =>
      rename(host, `${word(site.groups.indexOf(host.group) >> 1)}${index}`)
    );
  },
  namedFreely: (site) => site.hosts.forEach((host, index) => rename(host, word(index))),
  /** Two hosts were installed from one image, and have its name. */
  sharedName(site, random) {
    const twins = shuffled(site.hosts, random).slice(0, 2);
    for (const host of twins) rename(host, twins[0].name);
    site.hosts = site.hosts.filter((host) => !twins.includes(host));
  },
  /** The same ports of the spines of every pod are kept free for a leaf that is yet to come. */
  reservedPorts(site) {
    for (const leaves of Map.groupBy(site.leaves, ({ pod }) => pod).values()) site.remove(leaves[1]);
  },
};

function removeSwitch(site, node) {
  const empty = [...node.cables.values()].filter((far) => far.node.kind === "Switch");
  site.remove(node);
  return { kind: "missing-switch", empty };
}

/** Each gives what {@link mismatch} holds the findings against. */
export const MISTAKES = {
  ...Object.fromEntries(Object.entries(FAULTS).map(([name, { plant }]) => [name, plant])),
  twoUplinksOfALeaf(site, random) {
    const leaf = random.pick(site.leaves), ports = shuffled(portsTo(leaf, site.spines), random);
    return { kind: "missing-cable", nodes: [leaf], empty: pullUplinks(site, leaf, ports.slice(0, 2)) };
  },
  secondLeaf: (site) => removeSwitch(site, site.leaves[1]),
  firstSpine: (site) => removeSwitch(site, site.spines[0]),
  allHostCablesOfALeaf(site, random) {
    const leaf = random.pick(site.leaves),
      ports = portsTo(leaf, site.nodes.filter(({ kind }) => kind === "Ca"));
    for (const port of ports) site.unplug(leaf, port);
    return { kind: "missing-adapter", empty: ports.map((port) => ({ node: leaf, port })) };
  },
  wrongLeafOfTheRail(site) {
    const [end] = site.hosts[0].ports, [leaf] = site.groups[1].leaves;
    site.unplug(end.node, end.port);
    site.cable(end.node, end.port, leaf, site.sparePort(leaf));
    return { kind: "wrong-rail", ends: [end] };
  },
  /** Two leaves' uplinks are plugged into each other. */
  uplinkToUplink(site, random) {
    const ends = shuffled(site.leaves, random).slice(0, 2).map((leaf) =>
      pullUplinks(site, leaf, [random.pick(portsTo(leaf, site.spines))])[0]
    );
    site.cable(ends[0].node, ends[0].port, ends[1].node, ends[1].port);
    return { kind: "misplaced-cable", ends };
  },
  twoCablesBetweenLeaves(site, random) {
    const [a, b] = shuffled(site.leaves, random), end = { node: a, port: site.sparePort(a) };
    for (const _ of range(2)) join(site, a, b);
    return { kind: "misplaced-cable", ends: [end] };
  },
  twoLeavesOfAGroup(site) {
    const [first, second] = [0, 2].map((rail) => removeSwitch(site, site.groups.at(-1).leaves[rail]));
    return { ...first, empty: [...first.empty, ...second.empty] };
  },
  /** The driver gives the number of a dead card to the next. */
  deadCard(site, random) {
    const { name, ports } = random.pick(site.hosts), names = ports.map(({ node }) => node.name);
    const empty = [site.unplug(ports[0].node, ports[0].port)];
    ports.slice(1).forEach(({ node }, index) => node.name = names[index]);
    return { kind: "missing-adapter", title: name, empty };
  },
  /** Two uplinks are crossed so that they join the leaves, and the spines. */
  crossedUplinks(site, random) {
    const [[leaf, spine], [otherLeaf, otherSpine]] = site.leaves.slice(0, 2).map((leaf) =>
      pullUplinks(site, leaf, [random.pick(portsTo(leaf, site.spines))])
    );
    site.cable(leaf.node, leaf.port, otherLeaf.node, otherLeaf.port);
    site.cable(spine.node, spine.port, otherSpine.node, otherSpine.port);
    return { kind: "swapped-cables", ends: [leaf, spine] };
  },
  twoAdaptersOfAHost(site, random) {
    const { name, ports } = random.pick(site.hosts);
    const empty = ports.slice(-2).map(({ node, port }) => site.unplug(node, port));
    return { kind: "missing-adapter", title: name, empty };
  },
  /** Ten storage servers have two cables each, and one has lost one. */
  storageServerCable(site) {
    const pair = site.leaves.slice(0, 2);
    for (const leaf of pair) leaf.ports += 10;
    const [{ name, ports: [end] }] = range(10).map((index) =>
      addHost(site, `ost${index}`, pair.map((leaf) => [leaf]))
    );
    return { kind: "missing-adapter", title: name, empty: [site.unplug(end.node, end.port)] };
  },
  spineToSpine(site, random) {
    const [a, b] = shuffled(site.spines, random), end = { node: a, port: site.sparePort(a) };
    join(site, a, b);
    return { kind: "misplaced-cable", ends: [end] };
  },
};

/**
 * `design` is a name of {@link OTHER_DESIGNS}, or what a fat tree has for certain; the seed chooses the rest. `steps`
 * are names of {@link INTENDED} and {@link MISTAKES}.
 */
export function siteOf({ design, steps = [], seed, mixesPorts = false }) {
  const random = new Random(seed);
  const site = typeof design === "string"
    ? OTHER_DESIGNS[design](random)
    : tree(randomDesign(random, design));
  const planted = steps.flatMap((step) => {
    if (step in MISTAKES) return MISTAKES[step](site, random);
    INTENDED[step](site, random);
    return [];
  });
  return { site, planted, mixesPorts, capture: textCapture(site.number(random, mixesPorts).text(random)) };
}

/** The ways in which a fabric can be judged rightly. Each gives what is wrong, or undefined. */
export const JUDGEMENTS = {
  /** Every leaf, spine and core is in its tier. */
  tiers({ site: { leaves = [], spines = [], cores = [] }, capture: { topology } }) {
    const tiers = new Cabling(topology, new NameMap()).chipTiers();
    const isAmiss = (tier) => ({ guid }) => (tiers.get(topology.node(guid)) ?? tier) !== tier;
    return [leaves, spines, cores].flatMap((own, tier) => own.filter(isAmiss(tier)))[0]?.name;
  },
  /** Each mistake is one finding, which names no wrong port, and there is no other fault. */
  faults: (built) => wrongFindings(built, false),
  /** As `faults`, and the ports that were left empty are named too. */
  ports: (built) => wrongFindings(built, true),
  /** Nothing is said at all, apart from advice on names. */
  silence: ({ capture }) => findingsOf(capture).find(({ kind }) => kind !== "factory-name")?.title,
};

function findingsOf(capture) {
  return diagnosisOf(capture, { only: ["structure"] }).findings;
}

function wrongFindings({ planted, capture }, wantsPorts) {
  const faults = findingsOf(capture).filter(({ severity }) => severity !== "advice");
  const missed = planted.find((one) => faults.every((fault) => mismatch([fault], one, wantsPorts)));
  if (!missed && faults.length === planted.length) return undefined;
  return `planted ${planted.map(({ kind }) => kind)}; found ${faults.map(({ title }) => title).join("; ")}`;
}
