/** `check` against the model of back-pressure. SEEDS says how many cases of each kind to try, from FIRST_SEED on. */
import { assert } from "../lab/assert.ts";
import { congestedCase } from "../lab/congested_fabrics.ts";
import { score } from "../lab/congestion_score.ts";

const SEEDS = Number(Deno.env.get("SEEDS") ?? 30);
const FIRST_SEED = Number(Deno.env.get("FIRST_SEED") ?? 1);

function scores(planted: number, options = {}) {
  return Array.from({ length: SEEDS }, (_, index) => {
    const seed = 4 * (FIRST_SEED + index) + planted;
    return score(congestedCase(seed, planted, options), seed);
  });
}

const sum = (results, count) => results.reduce((total, result) => total + Number(count(result)), 0);

for (
  const [what, planted, options, leastNamed] of [
    ["one bottleneck", 1, {}, 0.9],
    ["two bottlenecks at once", 2, {}, 0.9],
    ["a bottleneck that lasts a part of the time", 1, { isPhased: true }, 0.85],
  ]
) {
  Deno.test(`the root is named under background traffic, with ${what}`, () => {
    const results = scores(planted, options).filter(({ roots }) => roots.length);
    const roots = sum(results, ({ roots }) => roots.length);
    const named = roots - sum(results, ({ missed }) => missed.length);
    const faults = sum(results, ({ faults }) => faults.length),
      wrong = sum(results, ({ wrong }) => wrong.length);
    console.log(
      `${results.length} cases: the worst root named in ${sum(results, ({ hasWorst }) => hasWorst)}, ` +
        `all and no other in ${sum(results, ({ isRight }) => isRight)}; ` +
        `${named} of ${roots} roots named; ${wrong} of ${faults} faults name no root`,
    );
    assert(results.length >= 0.8 * SEEDS);
    assert(named >= leastNamed * roots);
    assert(wrong <= 0.1 * faults);
  });
}

Deno.test("a busy fabric without a bottleneck has no fault", () => {
  const results = scores(0);
  const faulty = sum(results, ({ faults }) => faults.length > 0);
  console.log(
    `${SEEDS} cases: ${faulty} with a fault, ${
      sum(results, ({ findings }) => findings.length > 0)
    } with any finding`,
  );
  assert.equal(faulty, 0);
});
