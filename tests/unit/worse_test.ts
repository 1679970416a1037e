/** Another fault never makes a verdict kinder. `WORSE_SEEDS=40` searches further. */
import { assert } from "../lab/assert.ts";
import { Random } from "../lab/random.ts";
import { randomDesign, range, tree } from "../lab/sites.ts";
import { LINK_FAULTS, PLACES, spoiling } from "../lab/worsening.ts";

const SEEDS = range(Number(Deno.env.get("WORSE_SEEDS") ?? 1));

function siteFor({ suits = () => true }, random, mostLeaves) {
  for (;;) {
    const design = randomDesign(random);
    if (suits(design) && design.pods * design.groups * design.rails <= mostLeaves) {
      return tree(design).number(random);
    }
  }
}

for (const [name, fault] of Object.entries(LINK_FAULTS)) {
  Deno.test(`however many links of one place have it, just those are at fault: ${name}`, () => {
    for (const [where, place] of Object.entries(PLACES)) {
      for (const form of fault.forms) {
        for (const seed of SEEDS) {
          const random = new Random(seed * 137 + name.length + 7 * where.length + form.length);
          const site = siteFor(place, random, 8);
          for (const { planted, faults } of spoiling(site, place.cables(site, random), form, fault, random)) {
            const named = new Set(faults.flatMap(({ links }) => links.flatMap(({ from, to }) => [from, to])));
            const label = `${planted.length} in ${where}, from ${form}, seed ${seed}`;
            assert.ok(planted.every((link) => named.has(link)), `a link is not named: ${label}`);
            assert.equal(named.size, 2 * planted.length, `a healthy link is named: ${label}`);
          }
        }
      }
    }
  });
}
