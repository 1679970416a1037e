/** Faults to plant in the sites of `sites.ts`, and what the structure check must say of each. */
import { isFault } from "../../diagnosis/severity.ts";
import { AttributeStore } from "../../fabric/capture/store.ts";
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { diagnosisOf } from "./health.ts";
import { shuffled } from "./sites.ts";

export function textCapture(text) {
  return { topology: parseTopology(text, "test"), attributes: new AttributeStore(), isFromText: true };
}

export function structureFindings(text, options = {}) {
  return diagnosisOf(textCapture(text), { only: ["structure"], ...options }).findings;
}

export const structureFaults = (text) => structureFindings(text).filter(isFault);

const portsTo = (node, others) =>
  [...node.cables.keys()].filter((port) => others.includes(node.cables.get(port).node));
const farOf = ({ node, port }) => node.cables.get(port);

/** A cable from one of the lower switches to one of the upper ones, by its lower end. */
function pickCable(random, lowers, uppers) {
  const node = random.pick(lowers);
  return { node, port: random.pick(portsTo(node, uppers)) };
}

function exchange(site, a, b) {
  const [farA, farB] = [a, b].map(({ node, port }) => site.unplug(node, port));
  site.cable(a.node, a.port, farB.node, farB.port);
  site.cable(b.node, b.port, farA.node, farA.port);
}

function move(site, end, to) {
  site.unplug(end.node, end.port);
  site.cable(end.node, end.port, to, site.sparePort(to));
}

/** A host whose group still has a clear majority without it. */
function pickHost(site, random, fits = () => true) {
  const sizes = Map.groupBy(site.hosts, ({ group }) => group);
  return random.pick(site.hosts.filter((host) => sizes.get(host.group).length > 3 && fits(host)));
}

function pull(site, end) {
  const far = site.unplug(end.node, end.port);
  return { kind: "missing-cable", nodes: [end.node, far.node], empty: [end, far] };
}

function removeSwitch(site, node) {
  const empty = [...node.cables.values()].filter((far) =>
    [...site.leaves, ...site.spines, ...site.cores].includes(far.node)
  );
  site.remove(node);
  return { kind: "missing-switch", empty };
}

function misplace(site, end, to) {
  move(site, end, to);
  return { kind: "misplaced-cable", ends: [end] };
}

const hasPods = ({ pods }) => pods > 1;
const isEven = ({ uplinks, spines }) => uplinks % spines === 0;

/**
 * Each `plant` gives the `kind` of its finding; the `ends` and `nodes` that it must name; and the ports left `empty`,
 * which are the only empty ones that it may name. `suits` says in which designs the fault can be told.
 */
export const FAULTS = {
  swappedRails: {
    suits: ({ rails, hosts, groups }) => rails > 2 || (rails === 2 && hosts * groups >= 12),
    plant(site, random) {
      const ends = shuffled(pickHost(site, random).ports, random).slice(0, 2);
      exchange(site, ...ends);
      return { kind: "swapped-rails", ends };
    },
  },
  swappedBetweenHosts: {
    suits: ({ rails }) => rails > 2,
    plant(site, random) {
      const first = pickHost(site, random), end = random.pick(first.ports);
      const second = pickHost(site, random, (host) => host !== first);
      const ends = [end, random.pick(second.ports.filter((other) => farOf(other).node !== farOf(end).node))];
      exchange(site, ...ends);
      return { kind: "swapped-rails", ends };
    },
  },
  wrongRail: {
    suits: ({ rails }) => rails > 2,
    plant(site, random) {
      const [end, other] = shuffled(pickHost(site, random).ports, random);
      move(site, end, farOf(other).node);
      return { kind: "wrong-rail", ends: [end] };
    },
  },
  missingAdapter: {
    suits: ({ rails }) => rails > 2,
    plant(site, random) {
      const host = pickHost(site, random), { node, port } = random.pick(host.ports);
      return { kind: "missing-adapter", title: host.name, empty: [site.unplug(node, port)] };
    },
  },
  missingUplink: {
    suits: () => true,
    plant: (site, random) => pull(site, pickCable(random, site.leaves, site.spines)),
  },
  missingCoreCable: {
    suits: hasPods,
    plant: (site, random) => ({
      ...pull(site, pickCable(random, site.spines, site.cores)),
      // One other cable is no pattern.
      lacksPattern: site.design.pods === 2 && site.design.coresPerSpine === 2,
    }),
  },
  missingLeaf: {
    suits: (design) => design.rails > 2 && design.groups * design.pods > 1,
    plant: (site, random) => removeSwitch(site, random.pick(pickHost(site, random).group.leaves)),
  },
  missingSpine: {
    suits: (design) => hasPods(design) && isEven(design),
    plant: (site, random) => removeSwitch(site, random.pick(site.spines)),
  },
  missingCore: {
    suits: (design) => hasPods(design) && !design.sharesCores && design.spines > 2,
    plant: (site, random) => removeSwitch(site, random.pick(site.cores)),
  },
  leafToLeaf: {
    suits: () => true,
    plant(site, random) {
      const [a, b] = shuffled(site.leaves, random), end = { node: a, port: site.sparePort(a) };
      site.cable(a, end.port, b, site.sparePort(b));
      return { kind: "misplaced-cable", ends: [end] };
    },
  },
  uplinkToLeaf: {
    suits: () => true,
    plant(site, random) {
      const end = pickCable(random, site.leaves, site.spines);
      return misplace(site, end, random.pick(site.leaves.filter((leaf) => leaf !== end.node)));
    },
  },
  intoAnotherPod: {
    suits: (design) => hasPods(design) && design.uplinks > 2,
    plant(site, random) {
      const end = pickCable(random, site.leaves, site.spines);
      return misplace(site, end, random.pick(site.spines.filter(({ pod }) => pod !== end.node.pod)));
    },
  },
  leafToCore: {
    suits: hasPods,
    plant: (site, random) =>
      misplace(site, pickCable(random, site.leaves, site.spines), random.pick(site.cores)),
  },
  wrongSpine: {
    suits: isEven,
    plant(site, random) {
      const end = pickCable(random, site.leaves, site.spines), spine = farOf(end).node;
      return misplace(
        site,
        end,
        random.pick(site.spines.filter((other) => other !== spine && other.pod === spine.pod)),
      );
    },
  },
  swappedBetweenPods: {
    suits: (design) => hasPods(design) && isEven(design) && design.uplinks > 2,
    plant(site, random) {
      const first = pickCable(random, site.leaves, site.spines);
      const second = pickCable(random, site.leaves.filter(({ pod }) => pod !== first.node.pod), site.spines);
      exchange(site, first, second);
      return { kind: "swapped-cables", ends: [first, second] };
    },
  },
  loop: {
    suits: () => true,
    plant(site, random) {
      const node = random.pick([...site.leaves, ...site.spines]), end = { node, port: site.sparePort(node) };
      node.cables.set(end.port, undefined);
      const other = site.sparePort(node);
      node.cables.delete(end.port);
      site.cable(node, end.port, node, other);
      return { kind: "looped-cable", ends: [end] };
    },
  },
};

/** Why the findings are not the one that was planted; undefined if they are. */
export function mismatch(
  findings,
  { kind, title = "", ends = [], nodes = [], empty = [], lacksPattern },
  wantsPorts,
) {
  if (findings.length !== 1 || findings[0].kind !== kind) return `no single ${kind}`;
  const [finding] = findings,
    ports = finding.links.flatMap(({ from, to }) => [from, to]).filter((end) => end?.node);
  const isPort = (port, { node, port: number }) =>
    port.node.guid === node.guid && port.number === node.numbers[number];
  const isNamed = (end) => ports.some((port) => isPort(port, end));
  if (!finding.title.includes(title)) return `the title lacks ${title}`;
  if (!ends.every(isNamed)) return "a cable is not named";
  if (!nodes.every(({ guid }) => finding.nodes.some((node) => node.guid === guid))) {
    return "a switch is not named";
  }
  if (ports.some((port) => !port.peer && !empty.some((end) => isPort(port, end)))) {
    return "a wrong port is named";
  }
  return wantsPorts && !lacksPattern && !empty.every(isNamed) ? "a port is not named" : undefined;
}
