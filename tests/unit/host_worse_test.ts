/** A further fault, or a stated expectation, never makes a host's verdict kinder. SEEDS says how many hosts to try. */
import { SeededRandom } from "../../base/random.ts";
import { SEVERITIES } from "../../diagnosis/severity.ts";
import { assert } from "../lab/assert.ts";
import { card, changed, ib, LOSSLESS, MadeUpHost, roce, times, UNPLUGGED } from "../lab/hosts.ts";

const SEEDS = Number(Deno.env.get("SEEDS") ?? 16);
const RAILS = 4;
const ANY = [
  { ports: UNPLUGGED },
  { ports: { isDown: true } },
  { ports: { gbps: 200 } },
  { ports: { gbps: 100 } },
  { ports: { counters: { symbol_error: 65535 } } },
  { cards: { link: { width: 4 } } },
  { cards: { uplink: { speed: 8 } } },
  { cards: { acs: 0x1d } },
];
const ROCE = [{ address: undefined }, { mtu: 1500 }, { tos: 0 }, { pfc: [] }, { pfc: [4] }, { dscp: {} }, {
  gidIndex: 5,
}];

function designOf(isRoce) {
  const rails = times(RAILS, (index) => card("A", [isRoce ? roce(index, LOSSLESS) : ib()], { gpu: {} }));
  return { cards: [...rails, card("B", [ib(), ib(UNPLUGGED)])] };
}

/** 0 for critical, and 3 for nothing. */
const gradeOf = ({ findings }) => findings.length ? SEVERITIES.indexOf(findings[0].severity) : 3;

Deno.test("worse never reads better", () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = new SeededRandom(seed), isRoce = seed % 2 === 0;
    const faults = [...ANY, ...isRoce ? ROCE.map((ports) => ({ ports })) : []];
    let design = designOf(isRoce), worst = 1;
    const steps = [];
    // One rail stays whole: if all change alike, that is another design.
    for (let step = 0; step < 4; step++) {
      const { ports, cards } = faults[random.below(faults.length)], rail = random.below(RAILS - 1);
      design = changed(design, { ports: { [rail]: ports }, cards: { [rail]: cards } });
      steps.push([rail, ports ?? cards]);
      using host = new MadeUpHost(design);
      const plain = host.diagnose(), story = `seed ${seed}: ${Deno.inspect(steps, { depth: 5 })}`;
      assert(gradeOf(plain) <= worst, story);
      worst = gradeOf(plain);
      for (const expect of ["1x100", `${RAILS}x400`, "2x400,2x100", "mlx5_4"]) {
        const places = host.diagnose({ expect }).findings.map(({ severity, where }) =>
          `${severity} ${where}`
        );
        for (const { severity, where } of plain.findings) {
          assert(places.includes(`${severity} ${where}`), `${story} ${expect}`);
        }
      }
    }
  }
});
