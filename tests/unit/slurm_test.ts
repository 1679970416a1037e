/** Slurm's tree, against the hops between every two leaves of the fabric. */
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { slurmText, slurmTree } from "../../fabric/render/slurm.ts";
import { groupByDistance } from "../../fabric/render/slurm_grouping.ts";
import { hostName, isAppliance } from "../../fabric/topology/description.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { assert } from "../lab/assert.ts";
import { fatTree, irregularFabric } from "../lab/fabrics.ts";
import { Random } from "../lab/random.ts";
import { addHost, directorSite, EXTRAS, OTHER_DESIGNS, randomDesign, range, tree } from "../lab/sites.ts";

const names = new NameMap();
const textOf = (site) => site.number(new Random(1)).text();

function hopsFrom(starts, next) {
  const hops = new Map(starts.map((start) => [start, 0]));
  for (const [at, count] of hops) {
    for (const other of next(at)) if (!hops.has(other)) hops.set(other, count + 1);
  }
  return hops;
}

/** Counts the pairs of leaves whose hops differ, and holds the warning to that count. */
function compared(text) {
  const result = slurmTree(parseTopology(String(text), "test"), names), { switches, distortion } = result;
  const leaves = switches.filter(({ nodes }) => nodes.length);
  const inFile = (line) =>
    switches.filter((other) => line.switches.includes(other.name) || other.switches.includes(line.name));
  const inFabric = (node) => node.externalPorts.flatMap(({ peer }) => peer?.node.isSwitch ? peer.node : []);
  const wrong = leaves.flatMap((leaf, index) => {
    const [file, fabric] = [hopsFrom([leaf], inFile), hopsFrom(leaf.members, inFabric)];
    assert.equal(file.size, switches.length, "one tree");
    return leaves.slice(0, index).filter((other) =>
      file.get(other) !== Math.min(...other.members.map((node) => fabric.get(node) ?? Infinity))
    );
  }).length;
  assert.equal(distortion?.wrongPairs ?? 0, wrong);
  assert.equal(slurmText(result, names).includes("no tree can"), wrong > 0);
  return { wrong, pairs: leaves.length * (leaves.length - 1) / 2, switches };
}

Deno.test("a fat tree's distances are kept, with rails, uneven uplinks, hosts that are off and half-built pods", () => {
  assert.equal(compared(fatTree(8, 4)).wrong, 0);
  for (const seed of range(25)) {
    const random = new Random(seed),
      design = randomDesign(random, { hosts: 4, lastPod: seed % 3 ? {} : { groups: 1 } });
    const site = tree({ ...design, uplinks: design.uplinks + seed % 2 });
    EXTRAS.hostsOff(site, random);
    assert.equal(compared(textOf(site)).wrong, 0, `seed ${seed}`);
  }
});

Deno.test("leaves under three directors keep their distances, if a tree can have them", () => {
  const layouts = [
    (leaf) => Math.floor(leaf / 3),
    (leaf, director) => Math.floor(leaf / 3) + director,
    (leaf, director) => Math.floor(leaf / [3, 6, 6][director]),
    (leaf, director, cable) => director ? leaf : cable,
  ];
  for (const boardOf of layouts) {
    assert.equal(compared(textOf(directorSite({ boardOf }))).wrong, 0, String(boardOf));
  }
});

Deno.test("where each director pairs the leaves otherwise, no tree can, and most distances still hold", () => {
  const boardOf = (leaf, director) => [leaf >> 1, (leaf + 1) % 24 >> 1, leaf % 12][director];
  const { wrong, pairs } = compared(textOf(directorSite({ leaves: 24, boards: 12, boardOf })));
  assert.ok(wrong > 0 && wrong < pairs / 8, `${wrong} of ${pairs}`);
});

const threeLevels = () =>
  tree(
    randomDesign(new Random(1), {
      pods: 3,
      rails: 1,
      groups: 4,
      sharesCores: false,
      switchName: (role, number) => role + number,
    }),
  );

Deno.test("a leaf that is cabled to the cores hangs below them", () => {
  const site = threeLevels(), leaf = site.add("Switch", "storage", 40);
  site.cores.forEach((core, port) => site.cable(leaf, port + 1, core, site.sparePort(core)));
  addHost(site, "nas1", [[leaf]]);
  const { wrong, switches } = compared(textOf(site));
  assert.deepEqual([wrong, switches.at(-1).name, switches.at(-1).switches.at(-1)], [0, "core1", "storage"]);
});

Deno.test("a stray cable, or a management leaf on one spine, does not upset the pods", () => {
  const site = threeLevels(), spine = site.spines.at(-1);
  site.cable(site.leaves[0], site.sparePort(site.leaves[0]), spine, site.sparePort(spine));
  for (const index of range(2)) {
    const leaf = site.add("Switch", `mgmt${index}`, 8), upper = site.spines[index];
    site.cable(leaf, 1, upper, site.sparePort(upper));
    addHost(site, `ufm${index}`, [[leaf]]);
  }
  const pods = compared(textOf(site)).switches.filter(({ switches }) => switches.length).map(({ switches }) =>
    switches
  );
  assert.deepEqual(pods.slice(0, -1).map(String), [
    "leaf1,leaf2,leaf3,leaf4,mgmt0,mgmt1",
    "leaf5,leaf6,leaf7,leaf8",
    "leaf9,leaf10,leaf11,leaf12",
  ]);
});

Deno.test("in any fabric, the warning counts the pairs that differ", () => {
  for (const seed of range(8)) {
    compared(irregularFabric(seed + 1));
    for (const build of Object.values(OTHER_DESIGNS)) compared(textOf(build(new Random(seed))));
  }
});

Deno.test("whenever a tree has the distances, it is found", () => {
  for (const seed of range(200)) {
    const random = new Random(seed),
      parents = range(3 + random.below(20)).map((index) => index ? random.below(index) : -1);
    const next = (at) =>
      range(parents.length).filter((other) => parents[other] === at || parents[at] === other);
    const ends = range(parents.length).filter((at) => next(at).length === 1);
    const distances = ends.map((from) => ends.map((to) => hopsFrom([from], next).get(to)));
    assert.equal(groupByDistance(distances, () => 0).wrong, 0, `seed ${seed}`);
  }
});

Deno.test("a gateway is no host, but a computer may be called as a maker is", () => {
  const gateways = [
    "Voltaire 4036E IO gateway-1",
    "SUN IB QDR GW switch gw01 Bridge 0",
    "MF0;gw-1:SX6036G/GW",
    "Mellanox Skyway",
  ];
  assert.deepEqual(
    gateways.map((name) => [isAppliance(name), hostName(name)]),
    gateways.map(() => [true, undefined]),
  );
  const hosts = ["sun mlx5_0", "voltaire HCA-1", "oracle", "intel ibp24s0", "nvidia01 spare card"];
  assert.deepEqual(hosts.map(hostName), ["sun", "voltaire", "oracle", "intel", "nvidia01"]);
});
