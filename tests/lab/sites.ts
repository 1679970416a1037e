/** Seeded clusters of many designs, all healthy. `miscabling.ts` plants faults in them. */
import { FabricBuilder } from "./fabrics.ts";
import { Random } from "./random.ts";

export const range = (length) => Array.from({ length }, (_, index) => index);
const padded = (number, digits = 2) => String(number).padStart(digits, "0");

export function shuffled(items, random) {
  return items.map((item) => [random.next(), item]).sort(([a], [b]) => a - b).map(([, item]) => item);
}

/** Nodes and cables that can still be changed. Each node has `cables`, from a port number to `{ node, port }`. */
export class Site {
  nodes = [];
  /** Each has `name`, and `ports`: the `{ node, port }` of its cables. */
  hosts = [];

  add(kind, name, ports, more = {}) {
    const node = { kind, name, ports, cables: new Map(), ...more };
    this.nodes.push(node);
    return node;
  }

  cable(a, aPort, b, bPort) {
    for (const [node, port] of [[a, aPort], [b, bPort]]) {
      if (node.cables.has(port) || !(port >= 1 && port <= node.ports)) {
        throw new Error(`${node.name} ${port} is not free`);
      }
    }
    a.cables.set(aPort, { node: b, port: bPort });
    b.cables.set(bPort, { node: a, port: aPort });
  }

  /** Gives the far end. */
  unplug(node, port) {
    const far = node.cables.get(port);
    node.cables.delete(port);
    far.node.cables.delete(far.port);
    return far;
  }

  remove(node) {
    for (const port of [...node.cables.keys()]) this.unplug(node, port);
  }

  /** The last, which no design needs. */
  sparePort(node) {
    return range(node.ports).map((index) => node.ports - index).find((port) => !node.cables.has(port));
  }

  switchOff(host) {
    for (const { node } of host.ports) this.remove(node);
    this.hosts = this.hosts.filter((other) => other !== host);
  }

  /** Gives each node a GUID, and may give each switch its own order of ports. */
  number(random, mixesPorts = false) {
    const guids = shuffled(range(this.nodes.length), random);
    this.nodes.forEach((node, index) => {
      node.guid = 0x0002c90300000000n + BigInt(guids[index] + 1) * 0x10n;
      const numbers = range(node.ports).map((index) => index + 1);
      node.numbers = [0, ...mixesPorts && node.kind === "Switch" ? shuffled(numbers, random) : numbers];
    });
    return this;
  }

  /** As a sweep from some host would find it. */
  text(random = new Random(1)) {
    const first =
      this.nodes.filter(({ kind }) => kind === "Switch").sort((a, b) => b.cables.size - a.cables.size)[0];
    const seen = new Set([first]);
    for (const node of seen) {
      if (node.kind === "Switch") {
        for (const far of node.cables.values()) seen.add(far.node);
      }
    }
    const nodes = shuffled([...seen], random);
    const origin = nodes.find(({ kind, deviceId }) => kind === "Ca" && !deviceId) ?? first;
    const fabric = new FabricBuilder(), sketches = new Map();
    for (const node of new Set([origin, ...nodes])) {
      const { kind, name, ports, guid, chassis = node, deviceId } = node;
      sketches.set(
        node,
        fabric.add(kind, name, ports, { guid, systemGuid: chassis.guid, ...deviceId && { deviceId } }),
      );
    }
    for (const [node, sketch] of sketches) {
      for (const [port, far] of node.cables) {
        if (!seen.has(far.node)) continue;
        fabric.cable(sketch, node.numbers[port], sketches.get(far.node), far.node.numbers[far.port]);
      }
    }
    return fabric.toString();
  }
}

const HOST_NAMES = [
  (number) => `gpu${padded(number, 3)}`,
  (number) => `node${number}.cluster.example.org`,
  (number, group) => `r${padded(group)}n${padded(number)}`,
  (number, group) => `${"abcd"[group % 4]}${padded(group)}-p1-dgx-c${padded(number)}`,
  (number) => `host-${(Math.imul(number, 0x9e3779b1) >>> 0).toString(16)}`,
];
const DEVICE_NAMES = [
  (rail) => ` mlx5_${rail}`,
  (rail) => ` HCA-${rail + 1}`,
  (rail) => ` mlx5_${[0, 1, 4, 5, 6, 9, 10, 11][rail]}`,
  (rail) => ` ibp${[24, 64, 79, 94, 154, 192, 206, 220][rail]}s0`,
  (rail) => `/mlx5_${rail}`,
];
const SWITCH_NAMES = [
  (role, number) => `${role}-${padded(number)}`,
  (role, number) => `MF0;ib-${role}${number}:MQM8700/U1`,
  () => "Quantum Mellanox Technologies",
];
export const FACTORY_NAME = "MT4123 ConnectX6   Mellanox Technologies";

/** What {@link tree} builds; `choices` overrule the seed. */
export function randomDesign(random, choices = {}) {
  const rails = choices.rails ?? random.pick([1, 1, 2, 4, 4, 8]);
  const pods = choices.pods ?? random.pick([1, 1, 2, 3, 4]);
  const spines = random.pick([2, 3, 4, 4, 6]);
  return {
    pods,
    rails,
    /** In a pod: the groups of hosts, each with a leaf for each rail. */
    groups: rails === 1 ? 4 + random.below(4) : Math.ceil(4 / rails) + random.below(pods > 1 ? 2 : 3),
    hosts: 6 + random.below(5),
    spines,
    /** From each leaf, in turn to each spine. */
    uplinks: spines * random.pick([1, 2, 2, 3]),
    coresPerSpine: random.pick([2, 3, 4]),
    coreCables: random.pick([1, 1, 2]),
    /** All spines are cabled to all cores, and not each to a group of its own. */
    sharesCores: random.chance(0.25),
    /** Parallel cables are in rounds, and not side by side. */
    isInRounds: random.chance(0.3),
    /** Where uplinks do not divide evenly, each leaf starts at another spine. */
    rotates: random.chance(0.7),
    isDualPort: rails === 2 && random.chance(0.5),
    hostName: random.pick(HOST_NAMES),
    deviceName: random.pick(DEVICE_NAMES),
    switchName: random.pick(SWITCH_NAMES),
    ...choices,
  };
}

export function addHost(site, name, places, { deviceName = DEVICE_NAMES[0], isDualPort = false } = {}) {
  const card = isDualPort && site.add("Ca", name + deviceName(0), 2);
  const ports = places.map(([leaf, leafPort], rail) => {
    const end = card
      ? { node: card, port: rail + 1 }
      : { node: site.add("Ca", name + deviceName(rail), 1), port: 1 };
    site.cable(end.node, end.port, leaf, leafPort ?? site.sparePort(leaf));
    return end;
  });
  return { name: name.split(".")[0], ports };
}

const SPARE_PORTS = 8;

/**
 * A fat tree of two levels, or of three if it has several pods. `lastPod` overrules the design for that one, and
 * `railPods` gives each rail of a pod spines of its own.
 */
export function tree(design) {
  const { pods, rails, groups, hosts, spines, uplinks, coresPerSpine, coreCables, sharesCores, railPods } =
    design;
  const site = Object.assign(new Site(), { design, leaves: [], spines: [], cores: [], groups: [] });
  const addSwitch = (role, list, ports, more) => {
    const node = site.add("Switch", design.switchName(role, list.length + 1), ports + SPARE_PORTS, more);
    list.push(node);
    return node;
  };
  const sets = railPods ? rails : 1, downPorts = groups * rails * Math.ceil(uplinks / spines);
  const coreGroups = pods * sets === 1
    ? []
    : range(sharesCores ? 1 : spines).map(() =>
      range(coresPerSpine).map(() =>
        addSwitch("core", site.cores, pods * sets * coreCables * (sharesCores ? spines : 1))
      )
    );
  const nextPort = (node) => node.next = (node.next ?? 0) + 1;
  for (const pod of range(pods)) {
    const own = { ...design, ...pod === pods - 1 && design.lastPod };
    const spineSets = range(sets).map((set) =>
      range(own.spines).map((column) => {
        const spine = addSwitch("spine", site.spines, downPorts + coresPerSpine * coreCables, {
          pod: pod * sets + set,
        });
        coreGroups[sharesCores ? 0 : column]?.forEach((core, index) => {
          for (const cable of range(coreCables)) {
            site.cable(spine, downPorts + index * coreCables + cable + 1, core, nextPort(core));
          }
        });
        return spine;
      })
    );
    for (const _ of range(own.groups)) {
      const leaves = range(rails).map((rail) => {
        const turn = design.rotates ? site.leaves.length * own.uplinks : 0;
        const leaf = addSwitch("leaf", site.leaves, hosts + uplinks, { pod: pod * sets + rail % sets });
        const columns = range(own.uplinks).map((uplink) => (turn + uplink) % own.spines).sort((a, b) =>
          a - b
        );
        const inRounds = range(own.uplinks).map((uplink) => (turn + uplink) % own.spines);
        (design.isInRounds ? inRounds : columns).forEach((column, index) => {
          const spine = spineSets[rail % sets][column];
          site.cable(leaf, hosts + index + 1, spine, nextPort(spine));
        });
        return leaf;
      });
      const group = { leaves };
      site.groups.push(group);
      for (const index of range(own.hosts)) {
        const name = design.hostName((site.groups.length - 1) * hosts + index + 1, site.groups.length);
        site.hosts.push({ ...addHost(site, name, leaves.map((leaf) => [leaf, index + 1]), design), group });
      }
    }
  }
  return site;
}

/** What real clusters have besides their compute nodes. None of it is a fault. */
export const EXTRAS = {
  hostsOff(site, random) {
    for (const host of site.hosts.filter(() => random.chance(0.12))) site.switchOff(host);
  },
  rackOff(site, random) {
    const group = random.pick(site.groups);
    if (site.groups.length > 1) {
      site.hosts.filter((host) => host.group === group).forEach((host) => site.switchOff(host));
    }
  },
  podOff(site) {
    const { pod } = site.leaves.at(-1);
    if (site.design.pods > 1) {
      site.hosts.filter(({ group }) => group.leaves.at(-1).pod === pod).forEach((host) =>
        site.switchOff(host)
      );
    }
  },
  mostOff(site, random) {
    for (const host of site.hosts.slice(1).filter(() => random.chance(0.9))) site.switchOff(host);
  },
  factoryNames(site, random) {
    for (const host of site.hosts.filter(() => random.chance(0.1))) {
      const unnamed = random.chance(0.7) ? host.ports : [random.pick(host.ports)];
      for (const { node } of unnamed) node.name = FACTORY_NAME;
      site.hosts = site.hosts.filter((other) => other !== host);
    }
  },
  aggregationNodes(site) {
    for (const node of site.nodes.filter(({ kind }) => kind === "Switch")) {
      node.ports++;
      site.cable(
        site.add("Ca", "Mellanox Technologies Aggregation Node", 1, { deviceId: 0xcf09 }),
        1,
        node,
        node.ports,
      );
    }
  },
  managementNodes(site, random) {
    for (const name of ["ufm01", "ufm02", "login1"]) {
      const leaves = shuffled(random.pick(site.groups).leaves, random).slice(0, 1 + random.below(2));
      addHost(site, name, leaves.map((leaf) => [leaf]));
    }
  },
  hostsOnTop(site, random) {
    for (const name of ["admin1", "admin2"]) {
      addHost(site, name, [[random.pick([...site.spines, ...site.cores])]]);
    }
  },
  storageNodes(site, random) {
    const leaves = shuffled(site.leaves, random);
    for (const index of range(4)) {
      addHost(
        site,
        `oss${padded(index + 1)}`,
        range(2).map((rail) => [leaves[(2 * index + rail) % leaves.length]]),
      );
    }
  },
  storageLeaves(site, random) {
    const pod = site.spines.filter(({ pod }) => pod === 0);
    const choices = [pod.slice(0, 1), pod.slice(0, Math.ceil(pod.length / 2)), pod, site.spines, site.cores];
    const uppers = random.pick(choices.filter(({ length }) => length > 0));
    const leaves = range(1 + random.below(2)).map((index) => {
      const leaf = site.add("Switch", `storage-sw-${index + 1}`, uppers.length + SPARE_PORTS);
      uppers.forEach((upper, port) => site.cable(leaf, port + 1, upper, site.sparePort(upper)));
      return leaf;
    });
    for (const index of range(2 + random.below(5))) {
      addHost(site, `nas-${index + 1}`, leaves.map((leaf) => [leaf]));
    }
  },
  edgeSwitch(site, random) {
    const leaf = random.pick(site.leaves), edge = site.add("Switch", "lab-switch", 12);
    site.cable(edge, 1, leaf, site.sparePort(leaf));
    for (const index of range(random.below(4))) addHost(site, `desk${index}`, [[edge]]);
  },
};

/** Switches with some hosts each, and a cable for each pair of their indexes. */
function direct(count, pairs, hostsOn) {
  const site = new Site();
  const switches = range(count).map((index) => site.add("Switch", `sw${index}`, 48));
  for (const [a, b] of pairs) {
    site.cable(switches[a], site.sparePort(switches[a]), switches[b], site.sparePort(switches[b]));
  }
  switches.forEach((node, index) => {
    const group = { leaves: [node] };
    for (const port of range(hostsOn(index))) {
      site.hosts.push({ ...addHost(site, `n${index}-${port}`, [[node, port + 1]]), group });
    }
  });
  return site;
}

function grid(sides, wraps, parallel, hosts) {
  const count = sides.reduce((a, b) => a * b);
  const pairs = range(count).flatMap((index) => {
    let stride = 1;
    return sides.flatMap((side) => {
      const step = stride, at = Math.floor(index / step) % side;
      stride *= side;
      if (at === side - 1 && (!wraps || side === 2)) return [];
      return range(parallel).map(() => [index, index + ((at + 1) % side - at) * step]);
    });
  });
  return direct(count, pairs, () => hosts);
}

const allPairs = (count) => range(count).flatMap((b) => range(b).map((a) => [a, b]));

/** Designs that are no fat trees. */
export const OTHER_DESIGNS = {
  torus: (random) =>
    grid(
      range(1 + random.below(3)).map(() => 3 + random.below(3)),
      true,
      1 + random.below(3),
      1 + random.below(8),
    ),
  mesh: (random) =>
    grid(range(2).map(() => 2 + random.below(4)), false, 1 + random.below(2), 1 + random.below(8)),
  hypercube: (random) =>
    grid(range(2 + random.below(4)).map(() => 2), false, 1 + random.below(2), 1 + random.below(8)),
  dragonfly(random) {
    const groups = 2 + random.below(6),
      size = 3 + random.below(4),
      hosts = 1 + random.below(6),
      turns = range(groups).map(() => 0);
    const gate = (group) => group * size + turns[group]++ % size;
    return direct(groups * size, [
      ...range(groups).flatMap((group) =>
        allPairs(size).map((pair) => pair.map((index) => group * size + index))
      ),
      ...range(1 + random.below(2)).flatMap(() => allPairs(groups).map((pair) => pair.map(gate))),
    ], () => hosts);
  },
  dragonflyPlus(random) {
    const groups = 2 + random.below(4),
      leaves = 3 + random.below(4),
      spines = 2 + random.below(4),
      size = leaves + spines;
    const turns = range(groups).map(() => 0),
      gate = (group) => group * size + leaves + turns[group]++ % spines;
    return direct(groups * size, [
      ...range(groups * leaves * spines).map((index) => {
        const base = Math.floor(index / leaves / spines) * size;
        return [base + index % leaves, base + leaves + Math.floor(index / leaves) % spines];
      }),
      ...allPairs(groups).flatMap((pair) =>
        range(1 + (groups * leaves) % (2 * spines)).map(() => pair.map(gate))
      ),
    ], (index) => index % size < leaves ? 6 : 0);
  },
  irregular(random) {
    const count = 2 + random.below(8);
    const pairs = [
      ...range(count).slice(1).map((index) => [index, random.below(index)]),
      ...range(random.below(count + 1)).map(() => [random.below(count), random.below(count)]),
    ];
    return direct(count, pairs.filter(([a, b]) => a !== b), (index) => index ? random.below(7) : 2);
  },
  /** Hosts with several adapters, plugged in wherever there was room. */
  anyhow(random) {
    const site = tree(randomDesign(random, { rails: 1, pods: 1, hosts: 0, groups: 2 + random.below(6) }));
    const adapters = random.pick([2, 2, 4]), way = random.below(3), count = 16 + random.below(20);
    for (const leaf of site.leaves) leaf.ports = 160;
    for (const index of range(count)) {
      const leafOf = (rail) =>
        [
          random.pick(site.leaves),
          site.leaves[Math.floor((index * adapters + rail) / 13) % site.leaves.length],
          site.leaves[(Math.floor(index / 6) + rail) % site.leaves.length],
        ][way];
      site.hosts.push(addHost(site, `node${index}`, range(adapters).map((rail) => [leafOf(rail)])));
    }
    return site;
  },
};

/** Leaves under director chassis. `boardOf` gives the line board that a leaf's cable to a director goes to. */
export function directorSite({ directors = 3, leaves = 12, boards = 4, cables = 2, boardOf }) {
  const site = Object.assign(new Site(), { leaves: [], directors: [] });
  for (const director of range(directors)) {
    const board = (slot, number, ports) =>
      site.add("Switch", `MF0;core-${"ABC"[director]}:MCS8500/${slot}${padded(number + 1)}/U1`, ports);
    const lines = range(boards).map((number) => board("L", number, 2 * leaves * cables + 8));
    const backs = range(2).map((number) => board("S", number, 40));
    for (const node of [...lines, ...backs]) node.chassis = backs[0];
    lines.forEach((line, row) =>
      backs.forEach((back) => site.cable(line, site.sparePort(line), back, row + 1))
    );
    site.directors.push(lines);
  }
  for (const index of range(leaves)) {
    const leaf = site.add("Switch", `leaf-${padded(index + 1)}`, 24);
    site.leaves.push(leaf);
    for (const port of range(4)) {
      site.hosts.push(addHost(site, `n${padded(4 * index + port, 3)}`, [[leaf, port + 1]]));
    }
    site.directors.forEach((lines, director) => {
      for (const cable of range(cables)) {
        const line = lines[boardOf(index, director, cable) % boards];
        line.next = (line.next ?? 0) + 1;
        site.cable(leaf, 9 + director * cables + cable, line, line.next);
      }
    });
  }
  return site;
}

/** The site as an XDR fabric: each switch has a chip for each plane, and each adapter a port. */
export function inPlanes(site, planes) {
  const fabric = new FabricBuilder(), parts = new Map();
  const nodes = site.nodes.filter(({ cables }) => cables.size).sort((a, b) => a.kind.localeCompare(b.kind));
  for (const node of nodes) {
    const { kind, name, ports } = node, systemGuid = 0x1000n + BigInt(parts.size);
    const chip = (plane) => fabric.add(kind, name.replace("/U1", `/U${plane + 1}`), ports, { systemGuid });
    parts.set(node, kind === "Ca" ? [fabric.add(kind, name, planes)] : range(planes).map(chip));
  }
  const endOf = (node, port, plane) =>
    node.kind === "Ca" ? [parts.get(node)[0], plane + 1] : [parts.get(node)[plane], port];
  for (const node of nodes) {
    for (const [port, far] of node.cables) {
      for (const plane of range(planes)) {
        fabric.cable(...endOf(node, port, plane), ...endOf(far.node, far.port, plane), "1xXDR");
      }
    }
  }
  // The planes of a port share its GUID, and have no LID until a subnet manager runs.
  return fabric.toString().replace(/(\]\([0-9a-f]+)[1-4]\)/g, "$11)").replace(/lid \d+/g, "lid 0");
}
