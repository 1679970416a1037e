/** What an outage costs, and the single points of failure. */
import { dangerOf } from "../../fabric/impact/drain_plan.ts";
import { failurePointsOf } from "../../fabric/impact/failure_points.ts";
import { outageOf } from "../../fabric/impact/outage.ts";
import { WhatIf } from "../../fabric/impact/what_if.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { healthyCapture, nodeOf, portOf, ring, unplug } from "../lab/health.ts";
import { textCapture } from "../lab/miscabling.ts";
import { live, slowPaths, smallTree } from "../lab/outages.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { directorSite, EXTRAS, inPlanes, OTHER_DESIGNS, randomDesign, range, tree } from "../lab/sites.ts";

const SEEDS = Number(Deno.env.get("IMPACT_SEEDS") ?? 25);
const whatIfOf = (text) => new WhatIf(textCapture(text), new NameMap());
const hostsOf = (separated) => separated.map((sides) => sides.map(({ hosts }) => hosts.join()).sort());

async function onFile(text, line) {
  using scratch = new Scratch();
  const result = await ibtool([...line.split(" "), "--fabric", scratch.write("fabric.topo", String(text))]);
  return { ...result, ...line.includes("--json") ? JSON.parse(result.stdout) : {} };
}

/** Hosts gpu1 to gpu4 with a port on each of two rails; a rail has two leaves under both spines. */
function twoRails({ isDualPort }) {
  const fabric = new FabricBuilder();
  const hosts = [1, 2, 3, 4].map((host) => {
    const card = fabric.add("Ca", `gpu${host} mlx5_0`, isDualPort ? 2 : 1);
    return [[card, 1], isDualPort ? [card, 2] : [fabric.add("Ca", `gpu${host} mlx5_1`, 1), 1]];
  });
  const spines = [0, 1].map((spine) => fabric.add("Switch", `spine${spine}`, 8));
  for (const index of range(4)) {
    const rail = index >> 1, half = index % 2, leaf = fabric.add("Switch", `rail${rail}-${half}`, 8);
    for (const at of [0, 1]) fabric.cable(...hosts[2 * half + at][rail], leaf, at + 1);
    for (const at of [0, 1]) fabric.cable(leaf, 7 + at, spines[at], index + 1);
  }
  return healthyCapture(fabric);
}

Deno.test("a spine costs capacity, a leaf its hosts, and a host nothing; none of it sends a Set", async () => {
  const capture = healthyCapture(smallTree({ hosts: 2 }));
  const spine = await live(capture, "impact spine0-1");
  assert.deepEqual([spine.status, spine.sets], [0, []]);
  assert.match(
    spine.stdout,
    /No host is cut off[^]*leaf0-\[0-2\] each keep 1 of their 2 uplinks \(200 of 400 Gb\/s, 50%\)/,
  );
  const leaf = await live(capture, "impact leaf0-2 --json");
  assert.deepEqual([leaf.status, leaf.loseFabric.hosts, leaf.masterCutOff], [1, ["h0-2-0", "h0-2-1"], false]);
  assert.equal((await live(capture, "impact h0-2-0")).status, 0);
  assert.equal((await live(capture, "impact leaf0-2/1")).status, 1);
  const master = await live(capture, "impact h0-0-0");
  assert.deepEqual([master.status, /master SM on h0-0-0.*no other SM is left/.test(master.stdout)], [
    1,
    true,
  ]);
  assert.match((await live(capture, "impact leaf0-2/5")).stderr, /it has no link/);
});

Deno.test("leaves without a common spine cannot reach each other, though links join them", async () => {
  const capture = healthyCapture(smallTree());
  const { status, separated, loseFabric, paths } = await live(capture, "impact leaf0-1/9 leaf0-2/10 --json");
  assert.deepEqual([status, paths, hostsOf(separated), loseFabric.hosts], [1, "up-down", [[
    "h0-1-0",
    "h0-2-0",
  ]], []]);
  const jobOf = async (hosts) =>
    (await live(capture, `impact leaf0-1/9 leaf0-2/10 --hosts ${hosts} --json`)).job;
  assert.equal((await jobOf("h0-[1-2]-0")).separated.length, 1);
  const spared = await jobOf("h0-[0-1]-0");
  assert.deepEqual([spared.separated, spared.capacity.map(({ name }) => name)], [[], ["leaf0-1"]]);
});

Deno.test("a spine that loses its uplinks lies below its leaves, and joins them no more", async () => {
  const capture = healthyCapture(smallTree({ pods: 2, leaves: 3, spines: 3, cores: 1 }));
  const apart = "leaf1-0/10 leaf1-1/11";
  assert.equal((await live(capture, `impact ${apart}`)).status, 0);
  const { separated, capacity } = await live(capture, `impact ${apart} core0-0 --json`);
  assert.deepEqual(hostsOf(separated), [["h1-0-0", "h1-1-0"]]);
  const pods = capacity.filter(({ scope }) => scope === "pod");
  assert.deepEqual(pods.map(({ name, after, before }) => [name, after.links, before.links]), [
    ["leaf0-[0-2]", 2, 3],
    ["leaf1-[0-2]", 2, 3],
  ]);
});

for (const isDualPort of [false, true]) {
  Deno.test(`reach is by port, on ${isDualPort ? "dual-port adapters" : "an adapter for each rail"}`, async () => {
    const capture = twoRails({ isDualPort }), rail = isDualPort ? "mlx5_0/2" : "mlx5_1";
    const { status, stdout } = await live(capture, "impact rail1-1");
    assert.equal(status, 0);
    assert(stdout.includes(`Lose a rail: gpu[3-4] on ${rail} (2)`), stdout);
    assert(stdout.includes(`rail ${rail} keeps 2 of its 4 host links`), stdout);
    // The hosts of that leaf have another port, but forward nothing to it.
    const island = await live(capture, "impact rail1-1/7 rail1-1/8 --json");
    assert.deepEqual([island.loseRail.hosts, island.islands.length], [["gpu3", "gpu4"], 1]);
    const both = await live(capture, "impact rail1-1 rail0-1 --json");
    assert.deepEqual([both.status, both.loseFabric.hosts, both.loseRail.hosts], [1, ["gpu3", "gpu4"], []]);
  });
}

Deno.test("a link in Init or Armed is no other path", async () => {
  for (const state of [PortState.Initialize, PortState.Armed]) {
    const capture = healthyCapture(smallTree());
    for (const { info } of portOf(capture, "leaf0-2", 10).ends) PortInfo.encode({ state }, info);
    assert.deepEqual((await live(capture, "impact leaf0-2/9 --json")).loseFabric.hosts, ["h0-2-0"]);
    assert.equal((await live(capture, "impact leaf0-2/10")).status, 0);
  }
});

Deno.test("the routes that cross an outage are those that the tables lead over it", async () => {
  const capture = healthyCapture(smallTree({ pods: 2, hosts: 2 }));
  const forwarding = new Forwarding(capture);
  const ports = capture.topology.endPorts.filter(({ node }) => !node.isSwitch);
  const out = [...portOf(capture, "leaf0-1", 9).ends, ...nodeOf(capture, "core1-0").externalPorts];
  const crossing = ports.flatMap((from) => ports.map((to) => [from, to]))
    .filter(([from, to]) => forwarding.path(from, to).exits.some((exit) => out.includes(exit)));
  const named = (side) =>
    [...new Set(crossing.map((pair) => pair[side].node.description.split(" ")[0]))].sort();
  assert(crossing.length > 10);
  assert.deepEqual((await live(capture, "impact leaf0-1/9 core1-0 --json")).crossing, {
    routes: crossing.length,
    allRoutes: 132,
    exact: true,
    from: named(0),
    to: named(1),
  });
  const { crossing: spread } = await onFile(smallTree(), "impact leaf0-1/9 --json");
  assert.deepEqual([spread.exact, spread.routes], [false, 4]);
});

Deno.test("in a ring any path counts, and that is said", async () => {
  const capture = healthyCapture(ring(6));
  const one = await live(capture, "impact ring2/2");
  assert.deepEqual([one.status, /no tree, so any path counts/.test(one.stdout)], [0, true]);
  const two = await live(capture, "impact ring1/2 ring3/2");
  assert.match(two.stdout, /Lose the fabric: host\[2-3\][^]*Left as an island: host\[2-3\]/);
});

Deno.test("fat trees are trees, whatever hosts they lack or have besides, and other designs are none", () => {
  for (const seed of range(3)) {
    for (const [name, extra] of Object.entries(EXTRAS)) {
      const random = new Random(seed), site = tree(randomDesign(random, { rails: 1, pods: 1 + seed }));
      extra(site, random);
      assert(whatIfOf(site.number(random).text(random)).isTree, `${name} ${seed}`);
    }
    for (const name of ["torus", "mesh", "hypercube", "dragonfly", "dragonflyPlus"]) {
      const random = new Random(seed);
      assert(!whatIfOf(OTHER_DESIGNS[name](random).number(random).text(random)).isTree, `${name} ${seed}`);
    }
  }
});

Deno.test("a director's board, and a multi-plane cable or switch, fail as one", async () => {
  const directors = directorSite({
    directors: 1,
    leaves: 6,
    boards: 3,
    cables: 2,
    boardOf: (leaf) => leaf % 3,
  });
  const text = directors.number(new Random(1)).text();
  const boards = (await onFile(text, "impact --json")).points.flatMap(({ parts }) => parts)
    .filter(({ kind }) => kind === "board").map(({ nodes: [{ name }] }) => /\/([LS])\d/.exec(name)[1]);
  assert.deepEqual(boards, ["L", "L", "L"]);
  const [{ guid }] = textCapture(text).topology.switches.filter(({ description }) =>
    /\/S\d/.test(description)
  );
  const spineBoard = await onFile(text, `impact 0x${guid.toString(16)} --json`);
  assert.deepEqual([spineBoard.status, spineBoard.capacity.length], [0, 3]);
  const random = new Random(1);
  const site = tree(
    randomDesign(random, {
      rails: 1,
      pods: 1,
      spines: 2,
      uplinks: 2,
      switchName: (role, number) => role + number,
    }),
  );
  const leaf = site.hosts.at(-1).ports[0].node.cables.get(1).node;
  const uplinks = [...leaf.cables].filter(([, far]) => far.node.kind === "Switch");
  site.unplug(leaf, uplinks[0][0]);
  const whatIf = whatIfOf(inPlanes(site.number(random), 4));
  const [{ parts }, ...others] = failurePointsOf(whatIf).filter(({ losingFabric }) => losingFabric.length);
  assert.deepEqual(others, []);
  assert.deepEqual(parts.map(({ kind, nodes, links }) => [kind, nodes.length || links.length]), [[
    "switch",
    4,
  ], ["cable", 4]]);
});

Deno.test("a file of two separate fabrics is said to be that, and each is judged by itself", async () => {
  const text = Deno.readTextFileSync(`${ROOT}/fixtures/two-islands.topo`);
  assert.match((await onFile(text, "impact")).stdout, /\nThe file holds 2 fabrics that no link joins/);
  assert.doesNotMatch((await onFile(smallTree(), "impact")).stdout, /no link joins/);
});

Deno.test("single points of failure come worst first, and those that do the same harm together", async () => {
  assert.match((await onFile(smallTree(), "impact")).stdout, /^There is no single point of failure/);
  const capture = healthyCapture(smallTree({ leaves: 4, spines: 3, hosts: 2 }));
  for (const [leaf, port] of [[1, 9], [1, 10], [2, 9]]) unplug(portOf(capture, `leaf0-${leaf}`, port));
  const { status, stdout } = await live(capture, "impact");
  assert.equal(status, 0);
  assert.match(
    stdout,
    new RegExp(
      [
        "Each of switch spine0-2, cable .*leaf0-1/11.*\n  Lose the fabric: h0-1-\\[0-1\\] \\(2\\)",
        "Each of host h0-0-0, cable .*, switch leaf0-0\n  No subnet manager is left",
        "Each of cable .*\n  No path between: h0-",
      ].join("[^]*"),
    ),
  );
});

Deno.test("on damaged fabrics, the cut pairs and the single points of failure are those of a slow search", () => {
  let cutting = 0, listed = 0;
  for (const seed of range(SEEDS)) {
    const random = new Random(seed);
    const design = { pods: 1 + random.below(3), leaves: 2 + random.below(3), spines: 2 + random.below(2) };
    // One fabric has more leaves than a word has bits.
    const fabric = seed % 5 === 4
      ? ring(4 + seed % 7)
      : smallTree(seed ? design : { pods: 3, leaves: 12, spines: 3 });
    const capture = textCapture(String(fabric)), { topology } = capture;
    const inner = () => topology.links.filter(({ peer }) => peer.node.isSwitch);
    for (const _ of range(random.below(inner().length / 3))) unplug(random.pick(inner()));
    const whatIf = new WhatIf(capture, new NameMap()), { hostPorts, roots } = whatIf;
    const before = new Map(hostPorts.map((port) => [port, slowPaths(roots)(port.peer.node)]));
    const cutPairs = ({ nodes, links }) => {
      const after = slowPaths(roots, new Set(links.flatMap(({ ends }) => ends)));
      const ports = hostPorts.filter(({ peer }) => !nodes.includes(peer.node));
      return ports.flatMap((from) => {
        const now = after(from.peer.node);
        const isCut = ({ peer }, how) => before.get(from)[how].has(peer.node) && !now[how].has(peer.node);
        return ports.filter((to) => isCut(to, "joined") || isCut(to, "routed")).map((to) => [from, to]);
      });
    };
    const parts = [
      ...topology.switches.map((node) => outageOf([node])),
      ...inner().map((link) => outageOf([], [link])),
    ];
    const keyOf = ({ nodes: [node], links: [link] }) =>
      node?.description ?? link.ends.map((end) => `${end.node.description}/${end.number}`).sort().join();
    const points = failurePointsOf(whatIf).flatMap((point) => point.parts).map(keyOf).sort();
    assert.deepEqual(points, parts.filter((part) => cutPairs(part).length).map(keyOf).sort(), `seed ${seed}`);
    for (const { parts, losingFabric, separations } of failurePointsOf(whatIf)) {
      const isTold = ([a, b]) =>
        [a, b].some((port) => losingFabric.includes(port)) ||
        separations.some((sides) => [a, b].every((port) => sides.flat().includes(port)));
      assert(parts.flatMap(cutPairs).every(isTold), `seed ${seed}`);
    }
    listed += points.length;
    const outage = outageOf([], range(3).map(() => random.pick(inner())));
    const { lost, separations } = whatIf.harmOf(outage);
    const told = separations.flatMap(([these, those]) =>
      these.flatMap((a) => those.flatMap((b) => [[a, b], [b, a]]))
    );
    const pairs = cutPairs(outage),
      spelled = (some) => some.map((pair) => pair.map(({ guid }) => guid).join()).sort();
    assert.deepEqual(
      spelled(told),
      spelled(pairs.filter((pair) => !pair.some((port) => lost.includes(port)))),
      `seed ${seed}`,
    );
    assert(lost.every((port) => pairs.some(([from]) => from === port)), `seed ${seed}`);
    cutting += Number(pairs.length > 0);
  }
  assert(cutting > SEEDS / 5 && listed > SEEDS, `${cutting} ${listed}`);
});

Deno.test("however many cables a tree loses, what is refused is what cuts a pair under its real roots", () => {
  let refusals = 0;
  for (const seed of range(4 * SEEDS)) {
    const random = new Random(seed);
    const fabric = smallTree({
      pods: 1 + random.below(3),
      leaves: 2 + random.below(4),
      spines: 2 + random.below(2),
      cores: 1 + random.below(2),
      hosts: 1 + 3 * random.below(2),
    });
    const capture = textCapture(String(fabric)), { topology } = capture;
    const roots = fabric.roots.map(({ guid }) => topology.node(guid));
    const leaves = topology.switches.filter(({ description }) => description.startsWith("leaf"));
    for (const step of range(14)) {
      const link = random.pick(topology.links.filter(({ peer }) => peer.node.isSwitch));
      const { cutOff, reason } = dangerOf(new WhatIf(capture, new NameMap()), outageOf([], [link]));
      if (cutOff.length) continue;
      const paths = slowPaths(roots, new Set(link.ends));
      const cuts = leaves.map(paths).some(({ routed }) => leaves.some((leaf) => !routed.has(leaf)));
      assert.equal(reason !== undefined, cuts, `seed ${seed}, step ${step}`);
      if (cuts) refusals++;
      else unplug(link);
    }
  }
  assert(refusals > SEEDS / 2);
});
