/** The structure check on generated fabrics: each planted fault is the one finding, and healthy fabrics have none. */
import { findingJson } from "../../fabric/check/finding.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { assert } from "../lab/assert.ts";
import { FAULTS, mismatch, structureFaults, structureFindings } from "../lab/miscabling.ts";
import { Random } from "../lab/random.ts";
import { EXTRAS, OTHER_DESIGNS, randomDesign, range, tree } from "../lab/sites.ts";

const SEEDS = range(6);
const titles = (findings) => findings.map(({ title }) => title);

function designFor(random, suits, choices = () => ({})) {
  for (;;) {
    const design = randomDesign(random);
    Object.assign(design, choices(design));
    if (suits(design) && design.pods * design.groups * design.rails <= 24) return design;
  }
}

function assertQuiet(site, random, label) {
  assert.deepEqual(titles(structureFaults(site.number(random, random.chance(0.3)).text(random))), [], label);
}

for (const [name, { suits, plant }] of Object.entries(FAULTS)) {
  Deno.test(`a planted fault is the one finding: ${name}`, () => {
    for (const seed of SEEDS) {
      const random = new Random(seed * 101 + name.length), site = tree(designFor(random, suits));
      // Half of the fabrics are plain, and there the ports must be named too.
      const isPlain = seed % 2 === 0;
      for (const extra of isPlain ? [] : ["hostsOff", "aggregationNodes", "managementNodes"]) {
        EXTRAS[extra](site, random);
      }
      const planted = plant(site, random);
      const findings = structureFaults(site.number(random, !isPlain).text(random));
      assert.equal(mismatch(findings, planted, isPlain), undefined, `seed ${seed}: ${titles(findings)}`);
    }
  });
}

for (const [name, add] of Object.entries(EXTRAS)) {
  Deno.test(`no fault in a fat tree with ${name}`, () => {
    for (const seed of SEEDS) {
      const random = new Random(seed * 103 + name.length), site = tree(designFor(random, () => true));
      add(site, random);
      random.pick([EXTRAS.hostsOff, EXTRAS.aggregationNodes, EXTRAS.factoryNames, EXTRAS.rackOff])(
        site,
        random,
      );
      assertQuiet(site, random, `seed ${seed}`);
    }
  });
}

const VARIANTS = {
  "uplinks that do not divide evenly": ({ uplinks }) => ({ uplinks: uplinks + 1 }),
  "fewer uplinks than spines": () => ({ spines: 6, uplinks: 4, rotates: true }),
  "a pod with half of its leaves": ({ groups }) => ({
    pods: 3,
    lastPod: { groups: Math.ceil(groups / 2), hosts: 3 },
  }),
  "a pod with half of its leaves and spines": () => ({
    pods: 3,
    rails: 2,
    groups: 4,
    spines: 4,
    uplinks: 8,
    lastPod: { groups: 2, spines: 2, uplinks: 4 },
  }),
  "spines for each rail": () => ({ rails: 4, groups: 3, railPods: true, isDualPort: false }),
  "bare host names": () => ({ deviceName: () => "" }),
};

for (const [name, choices] of Object.entries(VARIANTS)) {
  Deno.test(`no fault in a fat tree with ${name}`, () => {
    for (const seed of SEEDS) {
      const random = new Random(seed * 107 + name.length),
        site = tree(designFor(random, () => true, choices));
      EXTRAS.hostsOff(site, random);
      assertQuiet(site, random, `seed ${seed}`);
    }
  });
}

for (const [name, build] of Object.entries(OTHER_DESIGNS)) {
  Deno.test(`no fault in another design: ${name}`, () => {
    for (const seed of range(3 * SEEDS.length)) {
      const random = new Random(seed * 109 + name.length), site = build(random);
      if (seed % 2) EXTRAS.hostsOff(site, random);
      assertQuiet(site, random, `seed ${seed}`);
    }
  });
}

Deno.test("where uplinks do not divide evenly, the leaf that lacks one is named, and no wrong spine", () => {
  for (const seed of range(2 * SEEDS.length)) {
    const random = new Random(seed * 113);
    const site = tree(designFor(random, () => true, ({ uplinks }) => ({ uplinks: uplinks + 1 })));
    const planted = FAULTS.missingUplink.plant(site, random);
    assert.equal(
      mismatch(structureFaults(site.number(random).text(random)), planted, false),
      undefined,
      `seed ${seed}`,
    );
  }
});

Deno.test("many faults at once are each named, alike in whatever order the fabric was found", () => {
  const kinds = [
    "swappedRails",
    "missingAdapter",
    "missingUplink",
    "missingCoreCable",
    "leafToLeaf",
    "loop",
    "intoAnotherPod",
  ];
  for (const seed of SEEDS) {
    const random = new Random(seed * 127);
    const site = tree(
      randomDesign(random, { pods: 3, rails: 4, groups: 2, spines: 4, uplinks: 8, coresPerSpine: 4 }),
    );
    const planted = kinds.map((kind) => FAULTS[kind].plant(site, random));
    site.number(random);
    const [first, second] = range(2).map(() => structureFindings(site.text(random)));
    for (const fault of planted) {
      assert.ok(first.some((finding) => !mismatch([finding], fault, false)), `seed ${seed}: ${fault.kind}`);
    }
    assert.equal(first.filter(({ severity }) => severity !== "advice").length, kinds.length, `seed ${seed}`);
    // LIDs follow the order of the file.
    const json = (findings) =>
      JSON.stringify(
        findings.map((finding) => findingJson(finding, new NameMap())),
        (key, value) => key === "lid" ? 0 : value,
      );
    assert.equal(json(second), json(first));
  }
});
