// The soak, on a modelled fabric whose counts change between its two readings.
import { diagnosisJson } from "../../fabric/check/json.ts";
import { diagnoseLive } from "../../fabric/check/live.ts";
import { berField, equip, setPortRegister } from "../../fabric/files/sample/equip.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { provenRate } from "../../fabric/physical/soak.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { PhysicalStatistics } from "../../mad/vendor/mellanox/registers.ts";
import { assert } from "../lab/assert.ts";
import { cableAt, ChangingFabric, going, setCounters } from "../lab/changing_fabric.ts";
import { healthyCapture, portOf, twoLevels } from "../lab/health.ts";
import { ibtool } from "../lab/process.ts";

const FABRIC = twoLevels(2, 2, 2);
const BITS_A_SECOND = 200_000_000_000n;
const DAY = 86_400;
const GET = 1;

/** Sets a port's counts to those of so many seconds, at a healthy raw rate of 4e-9. */
function count(capture, port, seconds, values = {}) {
  const receivedBits = BigInt(seconds) * BITS_A_SECOND;
  const laneRawErrors = Array(4).fill(receivedBits / 1_000_000_000n);
  const millisecondsSinceClear = BigInt(1000 * seconds);
  setPortRegister(capture, port, PhysicalStatistics, {
    millisecondsSinceClear,
    receivedBits,
    laneRawErrors,
    ...values,
  });
}

/** `change` gets the fabric before and after, each with its port 17 of leaf1. */
function soaking(seconds, change = () => {}, stages = [healthyCapture(FABRIC), healthyCapture(FABRIC)]) {
  const captures = stages.map(equip);
  for (const [stage, capture] of captures.entries()) {
    for (const end of capture.topology.links.flatMap(({ ends }) => ends)) {
      count(capture, end, 40 * DAY + stage * seconds);
    }
  }
  change(...captures.map((capture) => [capture, portOf(capture, "leaf1", 17)]));
  const fabric = new ChangingFabric(captures);
  return fabric.open((_, now) => fabric.stage = Number(now > 5000));
}

async function soak(seconds, change, stages) {
  const wire = soaking(seconds, change, stages);
  const { status, stdout } = await ibtool(
    ["check", "--json", "--physical", "--interval", `${seconds}`],
    undefined,
    () => wire,
  );
  assert(wire.sent.every(({ mad }) => mad[3] === GET || mad[1] === 3), "it clears nothing");
  const result = JSON.parse(stdout);
  const faults = result.findings.filter(({ severity }) => severity !== "advice");
  return {
    ...result,
    status,
    faults,
    kinds: faults.map(({ kind }) => kind),
    results: result.criteria.slice(0, 3).map(({ result }) => result),
  };
}

Deno.test("the proven rate is the upper Poisson bound at 95%", () => {
  // Half of the 95% quantile of chi-squared with 2k + 2 degrees of freedom.
  for (const [errors, bound] of [[0, 2.996], [1, 4.744], [2, 6.296], [10, 16.962], [100, 118.079]]) {
    assert(Math.abs(provenRate(errors, 1) / bound - 1) < 0.01, `${errors}`);
  }
});

Deno.test("a clean soak passes whatever was counted before it, and says what it proves", async () => {
  const { status, results, soak: proof } = await soak(200, (before, after) => {
    for (const [[capture, port], seconds] of [[before, 0], [after, 200]]) {
      count(capture, port, 40 * DAY + seconds, { effectiveErrors: 10n ** 9n, effectiveBer: berField(1, 9) });
      setCounters(capture, port, { symbolErrors: 4000, linkDowned: 50 });
    }
  });
  assert.deepEqual([status, results], [0, ["pass", "pass", "pass"]]);
  assert.deepEqual(proof, {
    seconds: 200,
    plannedSeconds: 200,
    interrupted: false,
    provenBer: 7.5e-14,
    confidence: 0.95,
    secondsNeeded: 150,
  });
});

Deno.test("errors that a long clean past dilutes fail the soak, however short it is", async () => {
  const { kinds, faults, results } = await soak(
    20,
    (_, after) => count(...after, 40 * DAY + 20, { effectiveErrors: 4000n, effectiveBer: berField(5, 15) }),
  );
  assert.deepEqual([kinds, results[0]], [["high-ber"], "fail"]);
  assert.equal(
    faults[0].measurements.find(({ name, value }) => name === "effectiveBer" && value).value,
    1e-9,
  );
  const raw = await soak(20, (_, after) => {
    const clean = BigInt(40 * DAY + 20) * 200n;
    count(...after, 40 * DAY + 20, { laneRawErrors: [clean, clean, clean + 10n ** 9n, clean] });
  });
  assert.match(raw.faults[0].evidence.join(), /raw BER 2.5e-4 .*mostly on lane 2/);
});

Deno.test("a soak that is too short, or that a port did not count, is no pass", async () => {
  const short = await soak(20);
  assert.deepEqual([short.kinds, short.results], [[], ["not measured", "pass", "pass"]]);
  assert.match(short.unchecked[0].reason, /the soak was too short/);
  assert.deepEqual([short.status, short.verdict], [3, "inconclusive"]);
  assert.match(short.whyInconclusive, /did not prove its limits on every port \(ber\)/);
  const stopped = await soak(200, (_, after) => count(...after, 40 * DAY));
  assert.deepEqual([stopped.results[0], stopped.criteria[0].total - stopped.criteria[0].measured], [
    "not measured",
    1,
  ]);
  const few = await soak(200, (_, after) => count(...after, 40 * DAY + 200, { effectiveErrors: 3n }));
  assert.deepEqual([few.kinds, few.results[0]], [[], "not measured"]);
  assert.deepEqual([stopped.status, few.status], [3, 3]);
});

Deno.test("a link that goes down meanwhile is a fault, whether or not it comes back", async () => {
  const back = await soak(400, (_, [capture, port]) => {
    for (const end of port.ends) count(capture, end, 200);
    setCounters(capture, port, { linkDowned: 1 });
  });
  assert.deepEqual([back.kinds, back.results], [["flapping-link"], ["pass", "pass", "fail"]]);
  for (const [cable, kind] of [[cableAt("leaf1", 18), "lost-link"], [cableAt("leaf1", 2), "lost-node"]]) {
    const [before, , settled] = going(FABRIC, cable);
    const gone = await soak(200, undefined, [before, settled]);
    assert.deepEqual([gone.status, gone.kinds, gone.results[2]], [1, [kind], "fail"]);
    assert.match(gone.faults[0].title, /since the soak began/);
  }
});

Deno.test("an interrupted soak reports on the time so far, and is no all-clear", async () => {
  const interrupted = async (change) => {
    using mad = new MadClient(soaking(30, change));
    const stop = new AbortController();
    const onSoak = (seconds) => seconds >= 30 && stop.abort();
    return diagnosisJson(
      await diagnoseLive(mad, {
        names: new NameMap(),
        physical: true,
        intervalSeconds: 3600,
        stopSoak: stop.signal,
        onSoak,
      }),
    );
  };
  const clean = await interrupted();
  assert.deepEqual([clean.verdict, clean.soak.interrupted, Math.floor(clean.soak.seconds)], [
    "inconclusive",
    true,
    30,
  ]);
  assert.equal(
    (await interrupted((_, after) => setCounters(...after, { symbolErrors: 2 }))).verdict,
    "faulty",
  );
});
