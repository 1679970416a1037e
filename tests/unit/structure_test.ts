/** What the structure check says, and how it works with the other checks. */
import { guidText } from "../../base/text.ts";
import { isFault } from "../../diagnosis/severity.ts";
import { findingJson } from "../../fabric/check/finding.ts";
import { diagnoseLive } from "../../fabric/check/live.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { affectedBy, whereOf } from "../../fabric/monitor/affected.ts";
import { anonymize, disguiseBy } from "../../fabric/sources/sweep/anonymize.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { Topology } from "../../fabric/topology/topology.ts";
import { PhysicalState, PortInfo } from "../../mad/attributes/port_info.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { assert } from "../lab/assert.ts";
import { directorFabric } from "../lab/directors.ts";
import { diagnosisOf, healthyCapture, nodeOf, portOf, unplug } from "../lab/health.ts";
import { structureFaults, structureFindings, textCapture } from "../lab/miscabling.ts";
import { ROOT } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import {
  addHost,
  directorSite,
  EXTRAS,
  FACTORY_NAME,
  inPlanes,
  OTHER_DESIGNS,
  randomDesign,
  range,
  tree,
} from "../lab/sites.ts";

const fixture = (name) => Deno.readTextFileSync(`${ROOT}/fixtures/structure/${name}.topo`);
const titles = (findings) => findings.map(({ title }) => title);
const kinds = (findings) => findings.map(({ severity, kind }) => `${severity} ${kind}`);
const textOf = (site) => site.number(new Random(1)).text();
const faultsOf = (site) => structureFaults(textOf(site));
const endText = (end) => end.node ? `${end.node.description}:${end.number}` : `(${end.name})`;
const linksOf = ({ links }) =>
  links.map(({ from, to }) => [from, to].filter(Boolean).map(endText).join(" - "));
const figuresOf = ({ measurements }) => measurements.map(({ name, value, limit }) => [name, value, limit]);

/** Leaves `leaf1`..., with hosts `gpu1`... on ports 1 to 8 and uplinks from port 9, under `spine1` to `spine4`. */
function cluster(choices = {}) {
  return tree(randomDesign(new Random(1), {
    pods: 1,
    rails: 4,
    groups: 3,
    hosts: 8,
    spines: 4,
    uplinks: 8,
    isInRounds: false,
    isDualPort: false,
    hostName: (number) => `gpu${number}`,
    deviceName: (rail) => ` mlx5_${rail}`,
    switchName: (role, number) => role + number,
    ...choices,
  }));
}

async function liveFaults(capture) {
  using mad = new MadClient(new FabricModel(capture), { readOnly: true });
  return (await diagnoseLive(mad, { names: new NameMap() })).findings.filter(isFault);
}

Deno.test("two adapters on each other's leaves are a swap", () => {
  const [finding, ...others] = structureFindings(fixture("swapped-rails"));
  assert.deepEqual(titles(others), []);
  assert.equal(finding.title, "gpu05's mlx5_1 and mlx5_2 are swapped: they are on each other's leaves");
  assert.deepEqual(linksOf(finding), ["rail-2:5 - gpu05 mlx5_1:1", "rail-1:5 - gpu05 mlx5_2:1"]);
  assert.equal(finding.links[0].note, 'it belongs on "rail-1" port 5');
  assert.equal(finding.evidence[0], '7 of the 8 hosts that share these leaves have mlx5_1 on "rail-1".');
});

Deno.test("a missing uplink and a missing adapter have their ports, their figures and their majorities", () => {
  const findings = structureFindings(fixture("missing-rail-and-uplink"));
  assert.deepEqual(titles(findings), ['"rail-3" has 7 uplinks of 8', "gpu06 has 3 adapters of 4"]);
  assert.deepEqual(findings.flatMap(linksOf), ["rail-3:27 - spine-2:15", "rail-1:6 - (gpu06 mlx5_1)"]);
  assert.deepEqual(findings.map(figuresOf), [
    [["uplinks", 7, 8], ["agreeing", 3, undefined], ["compared", 4, undefined]],
    [["adapters", 3, 4], ["agreeing", 7, undefined], ["compared", 8, undefined]],
  ]);
  assert.equal(findingJson(findings[1], new NameMap()).links[0].to.name, "gpu06 mlx5_1");
});

Deno.test("an absent leaf is one finding, with the hosts that lack its rail and the ports that lack its cables", () => {
  const site = cluster();
  site.remove(site.leaves[5]);
  const [finding, ...others] = faultsOf(site);
  assert.deepEqual(titles(others), []);
  assert.equal(finding.title, 'A leaf, probably "leaf6", is missing, so that 8 hosts lack mlx5_1');
  assert.equal(finding.evidence[0], "8 hosts lack mlx5_1: gpu[9-16].");
  assert.deepEqual(
    linksOf(finding),
    range(8).map((cable) => `spine${1 + (cable >> 1)}:${11 + cable % 2} - (leaf6)`),
  );
});

Deno.test("a leaf that is there, but lacks its hosts' cables, is not missing", () => {
  for (
    const [lost, title] of [[8, '8 hosts lack their adapter on "leaf6"'], [
      6,
      '6 hosts lack their adapter on "leaf6"',
    ]]
  ) {
    const site = cluster();
    for (const port of range(lost)) site.unplug(site.leaves[5], port + 1);
    assert.deepEqual(titles(faultsOf(site)), [title]);
  }
});

Deno.test("a gap in a row of ports is a missing switch if the names agree, advice if they say nothing", () => {
  const without = (list, index, switchName) => {
    const site = cluster({ rails: 1, groups: 6, ...switchName && { switchName } });
    site.remove(site[list][index]);
    return structureFindings(textOf(site)).filter(({ kind }) => kind !== "factory-name");
  };
  assert.deepEqual(titles(without("spines", 2)), [
    'A spine, probably "spine3", is missing between "spine2" and "spine4"',
  ]);
  assert.deepEqual(titles(without("spines", 0)), ['A spine, probably "spine1", is missing before "spine2"']);
  assert.deepEqual(kinds(without("leaves", 3)), ["warning missing-switch"]);
  assert.deepEqual(kinds(without("leaves", 3, () => "Quantum Mellanox Technologies")), [
    "advice missing-switch",
  ]);
  assert.deepEqual(
    titles(without("leaves", 3, (role, number) => role + (number > 4 ? number - 1 : number))),
    [],
  );
  assert.deepEqual(titles(without("leaves", 5)), [], "the last may never have been there");
});

Deno.test("a spine that lacks many cables is one finding", () => {
  const site = cluster({ uplinks: 4 });
  for (const port of range(4)) site.unplug(site.spines[1], 2 * port + 1);
  assert.deepEqual(titles(faultsOf(site)), ['"spine2" lacks 4 cables to 4 leaves']);
});

Deno.test("a misplaced cable and the place that it left are one finding", () => {
  const site = cluster();
  site.unplug(site.leaves[1], 11);
  site.cable(site.leaves[1], 11, site.leaves[6], 20);
  const [finding, ...others] = faultsOf(site);
  assert.deepEqual(titles(others), []);
  assert.equal(finding.title, 'The cable between "leaf2" port 11 and "leaf7" port 20 joins a leaf to a leaf');
  assert.deepEqual(finding.evidence, [
    "10 of the 12 leaves have no cable to another.",
    'A cable belongs between "leaf2" port 11 and "spine2" port 3.',
  ]);
});

Deno.test("leaves that are all paired, and two spines that are joined, are so by design", () => {
  const site = cluster({ spines: 2 });
  for (const pair of range(6)) site.cable(site.leaves[2 * pair], 20, site.leaves[2 * pair + 1], 20);
  site.cable(site.spines[0], site.sparePort(site.spines[0]), site.spines[1], site.sparePort(site.spines[1]));
  assert.deepEqual(titles(faultsOf(site)), []);
});

Deno.test("a dead card is one missing adapter, though the driver renumbers the others", () => {
  const site = cluster(), { ports } = site.hosts[2];
  site.remove(ports[1].node);
  for (const rail of [2, 3]) ports[rail].node.name = `gpu3 mlx5_${rail - 1}`;
  const findings = faultsOf(site);
  assert.deepEqual([titles(findings), findings.flatMap(linksOf)], [["gpu3 has 3 adapters of 4"], [
    "leaf2:3 - (gpu3)",
  ]]);
});

Deno.test("a host may call its devices otherwise, or not at all", () => {
  const site = cluster();
  site.hosts[2].ports.forEach(({ node }, rail) => node.name = `gpu3 HCA-${4 - rail}`);
  site.hosts[3].ports[1].node.name = FACTORY_NAME;
  assert.deepEqual(kinds(structureFindings(textOf(site))), ["advice factory-name"]);
  const bare = cluster({ deviceName: () => "" });
  bare.remove(bare.hosts[4].ports[2].node);
  assert.deepEqual(faultsOf(bare).flatMap(linksOf), ["leaf3:5 - (gpu5)"]);
});

Deno.test("two hosts that each have one adapter with a factory name lack nothing, in any order of ports", () => {
  const site = cluster({ rails: 2 });
  for (const index of range(2)) site.hosts[index].ports[index].node.name = FACTORY_NAME;
  assert.deepEqual(titles(structureFaults(site.number(new Random(1), true).text())), []);
});

Deno.test("the ports of a dual-port adapter are rails, and one that is down is missing", () => {
  const site = cluster({ rails: 2, isDualPort: true }),
    [card, other] = [1, 12].map((index) => site.hosts[index].ports[0].node);
  const [first, second] = [1, 2].map((port) => site.unplug(card, port));
  site.cable(card, 1, second.node, second.port);
  site.cable(card, 2, first.node, first.port);
  site.unplug(other, 2);
  assert.deepEqual(titles(faultsOf(site)), [
    "gpu2's mlx5_0 port 1 and mlx5_0 port 2 are swapped: they are on each other's leaves",
    "gpu13 has 1 adapter of 2",
  ]);
});

Deno.test("without rails, a host still has as many adapters as its peers", () => {
  const site = cluster({ rails: 1, groups: 4, hosts: 0 });
  for (const index of range(8)) {
    addHost(site, `node${index}`, range(index === 5 ? 3 : 4).map(() => [site.leaves[index >> 1]]));
  }
  assert.deepEqual(titles(faultsOf(site)), ["node5 has 3 adapters of 4"]);
});

Deno.test("a handful of storage servers may be cabled either way round, or with one cable", () => {
  const site = cluster(), pair = site.leaves.slice(0, 2);
  [pair, pair, pair, pair, pair.toReversed(), pair.slice(1)].forEach((leaves, index) =>
    addHost(site, `oss${index}`, leaves.map((leaf) => [leaf]))
  );
  assert.deepEqual(titles(faultsOf(site)), []);
});

Deno.test("an anonymized fabric keeps its faults, and its management nodes are none", () => {
  const site = cluster();
  EXTRAS.managementNodes(site, new Random(2));
  site.remove(site.hosts[4].ports[2].node);
  const capture = anonymize(textCapture(textOf(site)), disguiseBy(new Uint8Array([1])));
  assert.deepEqual(kinds(diagnosisOf(capture, { only: ["structure"] }).findings), [
    "warning missing-adapter",
  ]);
});

Deno.test("factory names are advice, until a name map gives others", () => {
  const site = cluster(), { node } = site.hosts[0].ports[0];
  EXTRAS.aggregationNodes(site);
  node.name = FACTORY_NAME;
  const text = textOf(site);
  assert.deepEqual(titles(structureFindings(text)), ["1 adapter has a factory name"]);
  assert.deepEqual(
    titles(structureFindings(text, { names: new NameMap(new Map([[node.guid, "gpu1 mlx5_0"]])) })),
    [],
  );
});

Deno.test("one leaf with half the uplinks, evenly spread, is a fault, and two are advice; hosts that are off give none", () => {
  const site = cluster();
  EXTRAS.hostsOff(site, new Random(3));
  assert.deepEqual(titles(structureFindings(textOf(site))), []);
  const thinned = cluster();
  for (const spine of range(4)) thinned.unplug(thinned.leaves[11], 10 + 2 * spine);
  assert.deepEqual(titles(faultsOf(thinned)), [`"${thinned.leaves[11].name}" has 4 uplinks of 8`]);
  for (const spine of range(4)) thinned.unplug(thinned.leaves[10], 10 + 2 * spine);
  const findings = structureFindings(textOf(thinned));
  assert.deepEqual(kinds(findings), ["advice uneven-oversubscription"]);
  assert.deepEqual(figuresOf(findings[0])[0], ["oversubscription", 2, 1]);
});

Deno.test("a director is one switch, whichever boards its cables go to and whatever is missing inside it", () => {
  assert.deepEqual(titles(structureFaults(directorFabric())), []);
  for (const seed of range(6)) {
    const random = new Random(seed), isTidy = seed % 2 === 0;
    const site = directorSite({
      directors: 1 + seed % 3,
      cables: 4,
      boardOf: (leaf, _, cable) => isTidy ? leaf + cable : random.below(4),
    });
    const [board] = site.directors[0];
    site.unplug(board, board.ports);
    assert.deepEqual(titles(faultsOf(site)), [], `seed ${seed}`);
    const far = site.unplug(site.leaves[4], 10);
    const [finding, ...others] = faultsOf(site), due = 4 * site.directors.length;
    assert.deepEqual([finding.title, titles(others)], [`"leaf-05" has ${due - 1} uplinks of ${due}`, []]);
    const farEnd = isTidy && site.directors.length > 1 ? `${far.node.name}:${far.port}` : "(core-A)";
    assert.deepEqual(linksOf(finding), [`leaf-05:10 - ${farEnd}`]);
  }
});

Deno.test("a leaf that is absent from the rows of directors' boards is missing", () => {
  const site = directorSite({ boardOf: (_leaf, _director, cable) => cable });
  site.remove(site.leaves[4]);
  assert.deepEqual(titles(faultsOf(site)), [
    'A leaf, probably "leaf-05", is missing between "leaf-04" and "leaf-06"',
  ]);
});

/** Three directors, and unmanaged leaves whose uplinks are in no order. */
function untidySite() {
  const random = new Random(5);
  const site = directorSite({ cables: 4, boardOf: () => random.below(4) });
  for (const leaf of site.leaves) leaf.name = "Infiniscale-IV Mellanox Technologies";
  return site;
}

Deno.test("a leaf's uneven uplinks are one finding, and take no other leaf's missing cable along", () => {
  const site = untidySite();
  const [uneven, short] = site.leaves, [board] = site.directors[2];
  for (const port of [9, 13]) {
    site.unplug(uneven, port);
    site.cable(uneven, port, board, site.sparePort(board));
  }
  site.unplug(short, 17);
  site.unplug(short, 10);
  const findings = structureFaults(site.number(new Random(1), true).text());
  const named = ({ guid }) => `"Infiniscale-IV Mellanox Technologies" (${guidText(guid)})`;
  assert.deepEqual(titles(findings), [
    `2 cables of ${named(uneven)} are in the wrong place`,
    `${named(short)} has 10 uplinks of 12`,
  ]);
  assert.equal(
    findings[0].evidence[0],
    "10 of the 11 leaves with 12 uplinks have as many to one spine as to the next.",
  );
  assert.equal(new Set(linksOf(findings[0])).size, findings[0].links.length);
  assert.deepEqual(findings[1].links.map(({ to }) => to.name), ["core-A", "core-C"]);
});

Deno.test("switches with one factory name are told apart where their ports are not known", () => {
  const site = untidySite(), short = site.leaves.slice(0, 2);
  for (const leaf of short) site.unplug(leaf, 9);
  const findings = structureFaults(site.number(new Random(1), true).text());
  const guids = short.map(({ guid }) => guidText(guid)).sort(), names = new NameMap();
  const ends = findings.map((finding) => findingJson(finding, names).links[0].from);
  assert.deepEqual(ends.map(({ guid, port }) => [guid, port]).sort(), guids.map((guid) => [guid, undefined]));
  assert.deepEqual(
    findings.map((finding) => whereOf(affectedBy(finding), names)).sort(),
    guids.map((guid) => `${guid} - core-A`),
  );
});

Deno.test("the planes of a port are one cable, and a lost plane is left to the check for planes", () => {
  const site = cluster({ switchName: (role, number) => `MF0;${role}${number}:Q3400_RA/U1` });
  const findings = (change = () => {}) => {
    const capture = textCapture(inPlanes(site, 4));
    change(capture);
    return diagnosisOf(capture, { only: ["planes", "structure"] }).findings;
  };
  assert.deepEqual(titles(findings()), []);
  assert.deepEqual(kinds(findings((capture) => unplug(portOf(capture, "gpu3", 1)))), ["warning lost-plane"]);
  site.unplug(site.leaves[2], 12);
  site.remove(site.hosts[9].ports[3].node);
  assert.deepEqual(titles(findings()), ['"leaf3" has 7 uplinks of 8', "gpu10 has 3 adapters of 4"]);
});

Deno.test("a torus is said not to have been judged", () => {
  const { blindSpots } = diagnosisOf(textCapture(textOf(OTHER_DESIGNS.torus(new Random(5)))));
  assert.match(blindSpots.join(), /cables between switches, which form no fat tree/);
});

/** The fabric as it is swept once some of its ports have changed. */
async function after(change, settings = {}) {
  const text = textOf(cluster()), capture = healthyCapture(text);
  change(capture);
  using mad = new MadClient(new FabricModel(capture), { readOnly: true });
  const baseline = settings.hasBaseline ? healthyCapture(text) : undefined;
  return (await diagnoseLive(mad, { names: new NameMap(), baseline })).findings.filter(({ check }) =>
    check !== "balance"
  );
}

const cabledPorts = (capture, name) => nodeOf(capture, name).externalPorts.filter(({ peer }) => peer);

Deno.test("stale routes into a missing cable join its finding, which rests on its empty ports", async () => {
  const [finding, ...others] = await after((capture) => unplug(portOf(capture, "leaf2", 11)));
  assert.deepEqual([kinds([finding]), titles(others)], [["critical missing-cable"], []]);
  assert.match(finding.evidence.at(-1), /traffic is dropped/);
  assert.deepEqual(finding.subjects.filter(({ node }) => node).map(endText), ["leaf2:11", "spine2:3"]);
});

Deno.test("what a baseline has named is not named again", async () => {
  const changes = {
    "lost-link": (capture) => unplug(portOf(capture, "leaf2", 11)),
    "lost-node": (capture) => cabledPorts(capture, "leaf6").forEach(unplug),
    "moved-link": (capture) => {
      const [a, b] = ["leaf6", "leaf7"].map((name) => portOf(capture, name, 2));
      [a.peer, b.peer] = [b.peer, a.peer];
      [a.peer.peer, b.peer.peer] = [a, b];
    },
  };
  for (const [kind, change] of Object.entries(changes)) {
    const structural = (findings) =>
      findings.filter(({ check }) => ["baseline", "structure"].includes(check));
    assert.deepEqual(structural(await after(change)).map(({ check }) => check), ["structure"], kind);
    assert.deepEqual(structural(await after(change, { hasBaseline: true })).map((finding) => finding.kind), [
      kind,
    ]);
  }
});

Deno.test("a port that was disabled on purpose lacks no cable", async () => {
  for (const [name, number] of [["leaf2", 11], ["spine2", 3], ["leaf6", 2]]) {
    const findings = await after((capture) => {
      const port = portOf(capture, name, number);
      unplug(port);
      PortInfo.encode({ physicalState: PhysicalState.Disabled }, port.info);
    });
    assert.deepEqual(titles(findings.filter(({ check }) => check === "structure")), [], name);
    assert.ok(findings.some(({ kind }) => kind === "port-disabled"));
  }
});

Deno.test("a node that does not answer is not missing too", async () => {
  for (const name of ["leaf6", "spine3", "gpu12"]) {
    const capture = healthyCapture(textOf(cluster()));
    for (const port of cabledPorts(capture, name)) port.peer.peer = undefined;
    const findings = await liveFaults(capture);
    assert.deepEqual(kinds(findings), ["critical silent-node"], name);
    if (name === "leaf6") assert.match(findings[0].evidence.join(), /8 hosts lack mlx5_1/);
  }
});

Deno.test("a silent host on a leaf does not hide that leaf's missing uplink", async () => {
  const findings = await after((capture) => {
    unplug(portOf(capture, "leaf2", 11));
    portOf(capture, "leaf2", 3).peer = undefined;
  });
  assert.deepEqual(findings.filter(isFault).map(({ kind }) => kind), ["silent-node", "missing-cable"]);
});

Deno.test("a node that a file names, but leaves out, is not missing", () => {
  const blocks = textOf(cluster()).split("\n\n").filter((block) =>
    !/^(Ca|Switch).*"(gpu3 mlx5_1|leaf7)"/m.test(block)
  );
  assert.deepEqual(titles(structureFindings(blocks.join("\n\n"))), []);
});

Deno.test("a host is told of the leaf that it lacks, and a job only of the uplinks that it would use", () => {
  const capture = healthyCapture(textOf(cluster()));
  const titlesFor = (hosts) => titles(diagnosisOf(capture, { hosts, only: ["structure"] }).findings);
  const leafOf = (adapter) => capture.topology.named(adapter)[0].externalPorts[0].peer.node;
  const [short, gone] = [leafOf("gpu1 mlx5_0"), leafOf("gpu17 mlx5_2")];
  unplug(short.externalPorts.find(({ peer }) => peer?.node.isSwitch));
  // Two hosts of one leaf use its uplinks only for traffic between rails.
  const jobs = ["gpu1,gpu9", "gpu1,gpu2", "gpu1/mlx5_0,gpu2/mlx5_0", "gpu9,gpu17"];
  assert.deepEqual(jobs.map((hosts) => titlesFor(hosts).length), [1, 1, 0, 0]);

  const lost = [
    gone,
    ...gone.externalPorts.flatMap(({ peer }) => peer && !peer.node.isSwitch ? peer.node : []),
  ];
  gone.externalPorts.filter(({ peer }) => peer).forEach((port) => unplug(port));
  const { nodes, origin, originPort } = capture.topology;
  capture.topology = new Topology(nodes.filter((node) => !lost.includes(node)), origin, originPort);
  assert.match(titlesFor("gpu18").join(), /is missing, so that 8 hosts lack mlx5_2/);
  assert.deepEqual(titlesFor("gpu9,gpu10"), []);
});
