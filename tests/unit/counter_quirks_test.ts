import { AttributeStore } from "../../fabric/capture/store.ts";
import { diagnoseLive } from "../../fabric/check/live.ts";
import { CounterReading } from "../../fabric/counters/reading.ts";
import { countedPorts } from "../../fabric/counters/sweep.ts";
import { RepeatedSweep } from "../../fabric/monitor/repeated_sweep.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import {
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { discover, Session, sweepCounters } from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { portOf, twoLevels } from "../lab/health.ts";
import { ModernFabric, Wide } from "../lab/modern_counters.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";

const STAYS_ZERO = `${ROOT}/fixtures/counters/wide-counter-stays-zero.db_csv`;
const NEGATIVE = `${ROOT}/fixtures/counters/wide-counter-negative.db_csv`;
const BELOW_ZERO = 2n ** 64n - 25n;
const FULL_WAIT = 2 ** 32 - 1;

const reading = ([narrow, wide]) =>
  new CounterReading(
    PerformanceClassPortInfo.encode({ capabilityMask: 0x1200, capabilityMask2: 2 }),
    PortCounters.encode({ rcvErrors: narrow }),
    PortCountersExtended.encode({ rcvErrors: wide }),
  );

Deno.test("the larger of the two counts is believed, and an absurd one is saturated", () => {
  for (
    const [counts, value, isSaturated] of [
      [[40, 0n], 40n, false],
      [[0, 40n], 40n, false],
      [[0, 65535n], 65535n, false],
      [[65535, 0n], 65535n, true],
      [[65535, 70_000n], 70_000n, false],
      [[65535, 2n ** 62n + 1n], 2n ** 62n + 1n, false],
      [[65535, BELOW_ZERO], 65535n, true],
      [[3, BELOW_ZERO], 65535n, true],
    ]
  ) {
    const now = reading(counts);
    assert.deepEqual(
      [now.value("rcvErrors"), now.isSaturated("rcvErrors")],
      [value, isSaturated],
      `${counts}`,
    );
  }
});

Deno.test("a gain comes from the attribute that counts, and never from an absurd value", () => {
  for (
    const [what, then, now, gain, whole] of [
      ["the 64-bit counter stays 0", [10, 0n], [15, 0n], 5n, 5n],
      ["and the other fills up", [65530, 0n], [65535, 0n], 5n, undefined],
      ["and the other is full", [65535, 0n], [65535, 0n], 0n, undefined],
      ["only the 64-bit one counts on", [65535, 70_000n], [65535, 70_009n], 9n, 9n],
      ["it does so after its own reset", [65535, 100n], [65535, 109n], 9n, 9n],
      ["only PortCounters was reset", [500, 500n], [0, 500n], 0n, 0n],
      ["only the 64-bit one was reset", [65535, 70_000n], [65535, 0n], 0n, undefined],
      ["the lower one counts", [3, 900n], [8, 900n], 5n, 5n],
      ["it goes below zero", [65535, 70_000n], [65535, BELOW_ZERO], 0n, undefined],
      ["it counts below zero", [65535, BELOW_ZERO], [65535, BELOW_ZERO + 9n], 0n, undefined],
      ["both were reset", [65535, BELOW_ZERO], [2, 2n], 2n, 2n],
    ]
  ) {
    const gains = ["gain", "since"].map((method) => reading(now)[method](reading(then), "rcvErrors"));
    assert.deepEqual(gains, [gain, whole], what);
  }
});

Deno.test("every command shows the errors that the 64-bit counters miss, or show as absurd", async () => {
  using scratch = new Scratch();
  const commands = ["check", "show g02", "ibqueryerrors --skip-sl", "perfquery -x g02", "top -n 1 --json"];
  for (const [file, counter] of [[STAYS_ZERO, "SymbolErrorCounter"], [NEGATIVE, "PortRcvErrors"]]) {
    const snapshot = `${scratch.path}/${counter}.snapshot`, page = `${scratch.path}/${counter}.html`;
    await ibtool(["snapshot", snapshot, "--fabric", file]);
    await ibtool(["report", page, "--fabric", file]);
    const outputs = [Deno.readTextFileSync(page), (await ibtool(["check", snapshot])).stdout];
    for (const line of commands) outputs.push((await ibtool([...line.split(" "), "--fabric", file])).stdout);
    for (const output of outputs) {
      assert.match(output, new RegExp(`${counter}\\W+(65535|saturated)`));
      assert.doesNotMatch(output, /1844674/);
    }
    using session = await Session.open({ fabric: file });
    const { readings } = await sweepCounters(session, await discover(session));
    const name = file === NEGATIVE ? "rcvErrors" : "symbolErrors";
    const saturated = [...readings].filter(([, reading]) => reading.isSaturated(name));
    assert.deepEqual(saturated.map(([{ node }]) => node.description), ["g02 mlx5_0"]);
  }
  const { status, stdout } = await ibtool(["check", STAYS_ZERO]);
  assert.equal(status, 1);
  assert.match(stdout, /"g02 mlx5_0" port 1: SymbolErrorCounter 65535 \(saturated\), LinkDownedCounter 40 /);
});

/** `meanwhile` runs between the two readings of the interval. */
function checkLive(fabric, settings = {}, meanwhile = () => {}) {
  const mad = fabric.open();
  mad.pause = () => Promise.resolve(meanwhile());
  return diagnoseLive(mad, { names: new NameMap(), only: ["flapping", "errors", "congestion"], ...settings });
}

const kindsOf = ({ findings }) => findings.map(({ severity, kind }) => `${severity} ${kind}`);
const RISING = { intervalSeconds: 1, risingOnly: true };

Deno.test("a live check finds errors, and their rise, whatever the 64-bit counter makes of them", async () => {
  for (const wide of Object.values(Wide)) {
    const fabric = new ModernFabric(twoLevels(2, 1, 3)), host = portOf(fabric.capture, "host1-1");
    assert.deepEqual(kindsOf(await checkLive(fabric)), []);
    fabric.count(host, "symbolErrors", 65_000, wide);
    assert.deepEqual(kindsOf(await checkLive(fabric)), ["warning link-errors"]);
    const { findings } = await checkLive(
      fabric,
      RISING,
      () => fabric.count(host, "symbolErrors", 66_000, wide),
    );
    assert.match(findings[0].evidence[0], wide === Wide.counts ? /rising: \+1000 / : /rising: \+535 /);
    assert.equal(findings.length, 1);
  }
});

Deno.test("an interval says which saturated counters it could not measure, and how to clear them", async () => {
  for (
    const [name, count, mask] of [["xmitWait", FULL_WAIT, "0x10000"], ["rcvErrors", 65535, "0x0fff"], [
      "linkDowned",
      255,
      "0x0fff",
    ]]
  ) {
    const fabric = new ModernFabric(twoLevels(2, 1, 3)), port = portOf(fabric.capture, "leaf1", 17);
    fabric.count(port, name, count + 5, Wide.staysZero);
    const diagnosis = await checkLive(fabric, RISING);
    assert.deepEqual(kindsOf(diagnosis), ["advice saturated-counter"]);
    assert.match(diagnosis.findings[0].title, /could not be measured at "leaf1" port 17/);
    assert.match(diagnosis.findings[0].commands[0], new RegExp(`^ibtool perfquery -R -G 0x\\w+ 17 ${mask}$`));
    assert.deepEqual(diagnosis.unchecked.map(({ isPartial }) => isPartial), [true]);

    fabric.count(port, name, count + 5);
    const counting = await checkLive(fabric, RISING);
    assert.deepEqual([counting.findings, counting.unchecked], [[], []]);
  }
});

Deno.test("waiting that fills its counter during the interval is congestion", async () => {
  const fabric = new ModernFabric(twoLevels(2, 1, 3)), port = portOf(fabric.capture, "leaf1", 17);
  const fill = () => fabric.count(port, "xmitWait", FULL_WAIT, Wide.staysZero);
  assert.deepEqual(kindsOf(await checkLive(fabric, RISING, fill)), ["warning congestion"]);
});

Deno.test("repeated sweeps of a busy switch spare PortCounters, but not once it alone has counted", async () => {
  const fabric = new ModernFabric(twoLevels(2, 1, 3)), mad = fabric.open();
  const port = portOf(fabric.capture, "leaf1", 17), ports = countedPorts([port.node]);
  const sweeps = new RepeatedSweep(mad, ports, { store: new AttributeStore() });
  let wait = FULL_WAIT;
  const sweep = async () => {
    const [earlier, sent] = [sweeps.readings.get(port), mad.statistics.sent];
    fabric.count(port, "xmitWait", wait += 1000);
    const now = (await sweeps.next()).readings.get(port);
    const gains = earlier && ["rcvErrors", "xmitWait"].map((name) => now.gain(earlier, name));
    return { gains, sent: mad.statistics.sent - sent };
  };
  fabric.count(ports[0], "rcvErrors", 900);
  await sweep();
  await sweep();
  assert.deepEqual(await sweep(), { gains: [0n, 1000n], sent: 2 + ports.length });
  fabric.count(port, "rcvErrors", 7, Wide.staysZero);
  assert.deepEqual(await sweep(), { gains: [7n, 1000n], sent: 2 + 2 * ports.length });
});
