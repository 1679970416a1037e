/** Another fault never makes a verdict kinder. `WORSE_SEEDS=40` searches further. */
import { assert } from "../lab/assert.ts";
import { Random } from "../lab/random.ts";
import { randomDesign, range, tree } from "../lab/sites.ts";
import { LINK_FAULTS, PLACES, pulling, spoiling } from "../lab/worsening.ts";

const SEEDS = range(Number(Deno.env.get("WORSE_SEEDS") ?? 1));

function siteFor({ suits = () => true }, random, mostLeaves, choices) {
  for (;;) {
    const design = randomDesign(random, choices);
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

const isSwitch = ({ kind }) => kind === "Switch";

/**
 * Nothing tells these from fabrics that were built so: all the leaves that can be reached have as many uplinks, or all
 * those of a pod with fewer spines have half or more.
 */
function looksDesigned({ leaves, design }) {
  const spinesOf = ({ cables }) => [...cables.values()].map(({ node }) => node).filter(isSwitch);
  const reached = leaves.filter((leaf) => spinesOf(leaf).length > 0);
  const areAlike = (some) => new Set(some.map((leaf) => spinesOf(leaf).length)).size === 1;
  const isHalfBuilt = (pod) =>
    areAlike(pod) && new Set(pod.flatMap(spinesOf)).size < design.spines &&
    2 * spinesOf(pod[0]).length >= design.uplinks;
  return areAlike(reached) || [...Map.groupBy(reached, ({ pod }) => pod).values()].some(isHalfBuilt);
}

for (const [where, place] of Object.entries(PLACES)) {
  Deno.test(`however many of its cables are missing, there is a fault: ${where}`, () => {
    for (const form of ["topology text", "a port list", "a snapshot"]) {
      for (const seed of SEEDS) {
        const random = new Random(seed * 151 + where.length + form.length);
        // Only its name tells a host with few adapters from a login node, and a spine with one leaf from a spare switch.
        const names = {
          hostName: (number) => `gpu${number}`,
          switchName: (role, number) => `${role}-${number}`,
        };
        const site = siteFor(place, random, 12, names);
        const all = place.cables(site, random);
        // A host that has lost its only cable is switched off, as far as anyone can tell.
        const cables = site.design.rails > 1 && where !== "a pod"
          ? all
          : all.filter(({ node, port }) => isSwitch(node.cables.get(port).node));
        const lacksUplinks = cables.some(({ node, port }) =>
          isSwitch(node) && isSwitch(node.cables.get(port).node)
        );
        for (const { count, faults } of pulling(site, cables, form, random)) {
          // With its last cable, a thing is gone without a trace.
          if (count === cables.length || (lacksUplinks && looksDesigned(site))) continue;
          assert.ok(faults.length > 0, `${count} of ${cables.length}, from ${form}, seed ${seed}`);
        }
      }
    }
  });
}
