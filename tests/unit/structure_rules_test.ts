/**
 * The fabric that each threshold and exception of the tiers and of the structure check protects. Most are lines of
 * `fixtures/structure/rules.jsonl`: a fabric as `siteOf` builds it, and how it is misjudged without what it `protects`.
 */
import { Cabling } from "../../fabric/cabling/cabling.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { levelsOf } from "../../fabric/structure/blocks.ts";
import { findShortHosts } from "../../fabric/structure/missing_adapters.ts";
import { findMissingCables } from "../../fabric/structure/missing_cables.ts";
import { groupHosts, hostsOf } from "../../fabric/structure/rails.ts";
import { structureOf } from "../../fabric/structure/structure.ts";
import { findStrays } from "../../fabric/structure/strays.ts";
import { rolesOf, shortfallsIn } from "../../fabric/structure/uplinks.ts";
import { vacanciesIn } from "../../fabric/structure/vacancies.ts";
import { assert } from "../lab/assert.ts";
import { JUDGEMENTS, siteOf } from "../lab/irregular_sites.ts";
import { textCapture } from "../lab/miscabling.ts";
import { ROOT } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { addHost, randomDesign, range, tree } from "../lab/sites.ts";
import { sourceFiles } from "../lab/source_tree.ts";

const FIXTURES = Deno.readTextFileSync(`${ROOT}/fixtures/structure/rules.jsonl`).trim().split("\n")
  .map((line) => JSON.parse(line));

for (const [rule, fixtures] of Map.groupBy(FIXTURES, ({ protects }) => protects[0])) {
  Deno.test(`the fabrics that need ${rule}`, () => {
    for (const fixture of fixtures) {
      assert.equal(JUDGEMENTS[fixture.judge](siteOf(fixture)), undefined, JSON.stringify(fixture));
    }
  });
}

const handMade = [];

/** One pod of `leaf1`..., with 8 hosts each from port 1 and their uplinks after those, under `spine1`... */
function protects(rule, story, choices, test) {
  handMade.push(rule);
  Deno.test(`${rule}: ${story}`, () => {
    const site = tree(randomDesign(new Random(1), {
      ...{
        pods: 1,
        rails: 1,
        groups: 6,
        hosts: 8,
        spines: 4,
        uplinks: 8,
        isInRounds: false,
        isDualPort: false,
      },
      hostName: (number) => `gpu${number}`,
      switchName: (role, number) => role + number,
      ...choices,
    }));
    test(site, () => stagesOf(site));
  });
}

function stagesOf(site) {
  const cabling = new Cabling(textCapture(site.number(new Random(1)).text()).topology, new NameMap());
  const [level] = levelsOf(cabling.boxes), roles = rolesOf(level.lowers, cabling);
  return {
    cabling,
    level,
    roles,
    shortfalls: shortfallsIn(level, roles),
    groups: groupHosts(hostsOf(cabling)),
  };
}

const shortLeaves = ({ shortfalls }) => shortfalls.map(({ lower, count }) => `${lower.name} ${count}`);
const shortHosts = ({ groups, cabling }) =>
  findShortHosts(groups, new Set(groups), cabling).map(({ host }) => host.name);

function unplug(site, node, ports) {
  for (const port of ports) site.unplug(node, port);
}

protects("SLIGHT", "a leaf with few hosts still needs its 16 uplinks", { uplinks: 16 }, (site, stages) => {
  unplug(site, site.leaves[1], [1, 2, 3, 4, 9, 13]);
  assert.deepEqual(shortLeaves(stages()), ["leaf2 14"]);
});

protects(
  "LOAD_TOLERANCE",
  "two thinned leaves are twins, if about as busy",
  { spines: 2 },
  (site, stages) => {
    for (const leaf of site.leaves.slice(0, 2)) unplug(site, leaf, [9, 13]);
    unplug(site, site.leaves[0], [1]);
    assert.deepEqual(shortLeaves(stages()), []);
    unplug(site, site.leaves[0], [2, 3, 4]);
    assert.deepEqual(shortLeaves(stages()), ["leaf2 6"]);
  },
);

protects(
  "isUsual",
  "most leaves may have a cable fewer to one spine",
  { groups: 3, uplinks: 16 },
  (site, stages) => {
    for (const leaf of site.leaves.slice(1)) unplug(site, leaf, [24]);
    assert.deepEqual(shortLeaves(stages()), []);
  },
);

protects("deadEnds", "a switch without hosts that hangs on a leaf is no spine", {}, (site, stages) => {
  site.cable(site.add("Switch", "spare", 8), 1, site.leaves[0], 20);
  assert.equal(stages().cabling.boxes.find(({ name }) => name === "spare").tier, 0);
});

const BY_RACK = { groups: 8, hostName: (number, group) => `${"aabcdefg"[group - 1]}-rack${number}` };

protects("LEAST_SHARE_OF_A_STEM", "hosts that are named by rack have one role", BY_RACK, (_, stages) => {
  assert.equal(new Set(stages().roles.values()).size, 1);
});

protects("isFree", "the port of a missing uplink is not one that a host has taken", {}, (site, stages) => {
  site.unplug(site.leaves[1], 9);
  addHost(site, "login", [[site.leaves[1], 9]]);
  const { shortfalls, cabling } = stages(), [{ lower, uppers }] = findMissingCables(shortfalls, [], cabling);
  assert.deepEqual([lower.box.name, lower.port?.number, uppers[0].port.number], ["leaf2", undefined, 3]);
});

protects("MOST_VACANT", "a long row may have two gaps, and not three", { groups: 14 }, (site, stages) => {
  const vacant = () => vacanciesIn(stages().level).map(({ name }) => name);
  for (const index of [2, 6]) site.remove(site.leaves[index]);
  assert.deepEqual(vacant(), ["leaf3", "leaf7"]);
  site.remove(site.leaves[10]);
  assert.deepEqual(vacant(), []);
});

protects(
  "MOST_HALVED",
  "three of 64 hosts may each lose one of two adapters",
  { rails: 2, groups: 8 },
  (site, stages) => {
    for (const index of [0, 8, 16]) site.remove(site.hosts[index].ports[1].node);
    assert.deepEqual(shortHosts(stages()), ["gpu1", "gpu9", "gpu17"]);
  },
);

protects(
  "isPeer",
  "three hosts that lack one adapter stay in their group",
  { rails: 4, groups: 2 },
  (site, stages) => {
    unplug(site, site.leaves[1], [1, 2, 3]);
    assert.deepEqual(shortHosts(stages()), ["gpu1", "gpu2", "gpu3"]);
  },
);

protects("MOST_JOINED_BY_MISTAKE", "six spines in pairs are meant, though a pair lacks cables", {
  groups: 8,
  spines: 6,
  uplinks: 12,
}, (site, stages) => {
  const { spines } = site;
  for (const index of [0, 2, 4]) site.cable(spines[index], 24, spines[index + 1], 24);
  for (const index of range(2)) site.unplug(site.leaves[index], 9 + 2 * index);
  const { cabling, level, shortfalls } = stages();
  assert.equal(shortfalls.length, 2);
  assert.equal(findStrays(cabling, [level], shortfalls).length, 0);
});

const NO_SWITCH_IS_MISSING = {
  "hasHiddenCore: leaves that are chained between spines take no core away": {
    design: { pods: 3, rails: 3, groups: 1, hosts: 3, spines: 6, uplinks: 5 },
    steps: ["chainedLeaves"],
    seed: 6030,
    mixesPorts: true,
  },
  "isSameCabling: a pod with fewer spines, and more cables to each, lacks none": {
    design: {
      pods: 2,
      rails: 1,
      groups: 3,
      hosts: 2,
      spines: 4,
      uplinks: 7,
      lastPod: { groups: 3, spines: 3, uplinks: 6 },
    },
    steps: ["edgeSwitch", "twoThinLeaves"],
    seed: 6212,
  },
};

for (const [name, fixture] of Object.entries(NO_SWITCH_IS_MISSING)) {
  Deno.test(name, () => {
    assert.equal(structureOf(siteOf(fixture).capture.topology, new NameMap()).missingSwitches.length, 0);
  });
}

Deno.test("every threshold and every test of a stage has a fabric, and every fabric a rule", () => {
  const source = [...sourceFiles(["fabric"])]
    .filter(([path]) => /^fabric\/(structure\/(?!floors)|cabling\/tiers)/.test(path)).map(([, text]) => text)
    .join();
  const declared = source.matchAll(
    /^(?:export )?(?:const ([A-Z_]+) = [^/]|function (\w+)\([^)]*\): boolean)/gm,
  );
  const covered = new Set([...FIXTURES.flatMap(({ protects }) => protects), ...handMade]);
  const rules = Array.from(declared, ([, threshold, test]) => threshold ?? test);
  assert.ok(rules.length > 50);
  assert.deepEqual(rules.filter((rule) => !covered.has(rule)), []);
  assert.deepEqual([...covered].filter((rule) => !new RegExp(`\\b${rule}\\b`).test(source)), []);
});
