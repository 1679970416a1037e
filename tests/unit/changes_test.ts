/** A fabric that changes during a sweep: the verdict is true of one of its states, or names the change. */
import { isFault } from "../../diagnosis/severity.ts";
import { isPort } from "../../fabric/check/finding.ts";
import { diagnoseLive } from "../../fabric/check/live.ts";
import { FabricMonitor } from "../../fabric/monitor/monitor.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { assert } from "../lab/assert.ts";
import {
  cableAt,
  cablesOf,
  ChangingFabric,
  going,
  resetting,
  returning,
  setCounters,
  swappingLids,
} from "../lab/changing_fabric.ts";
import { portOf, twoLevels } from "../lab/health.ts";
import { Random } from "../lab/random.ts";

const SEEDS = Number(Deno.env.get("CHANGE_SEEDS") ?? 96);
const fabric = twoLevels(3, 2, 3);
const names = new NameMap();

/** Each gives the stages of a change, and the names of the nodes that it touches. */
function changesBy(random) {
  const leaf = random.below(3), spine = random.below(2), uplink = 17 + 2 * spine + random.below(2);
  const host = `host${leaf}-${1 + random.below(2)}`, farLeaf = `leaf${1 + random.below(2)}`;
  const places = {
    cable: [cableAt(`leaf${leaf}`, uplink), [`leaf${leaf}`, `spine${spine}`]],
    host: [cablesOf(host), [host, `leaf${leaf}`]],
    leaf: [cablesOf(farLeaf), [farLeaf, "spine0", "spine1"]],
    spine: [cablesOf(`spine${spine}`), [`spine${spine}`, "leaf0", "leaf1", "leaf2"]],
    "the local link": [cablesOf("host0-0"), ["host0-0"]],
  };
  return Object.fromEntries([
    ...Object.entries(places).flatMap(([what, [choose, touched]]) => [
      [`${what} goes`, () => [going(fabric, choose), touched]],
      [`${what} returns`, () => [returning(fabric, choose), touched]],
    ]),
    ["LIDs move", () => [swappingLids(fabric, "host2-0", host), ["host2-0", host, "leaf2", `leaf${leaf}`]]],
    ["counters reset", () => [resetting(fabric, `leaf${leaf}`, uplink), []]],
  ]);
}

/** One host has errors throughout, so that there are counters to give to the wrong one, and a fault to miss. */
function withErrors(stages) {
  for (const capture of stages) setCounters(capture, portOf(capture, "host2-0"), { symbolErrors: 777 });
  return stages;
}

async function checkOver(wire, settings = {}) {
  using mad = new MadClient(wire, { readOnly: true });
  return await diagnoseLive(mad, { names, ...settings });
}

/** The change comes at MAD `at`, and the subnet manager answers it after so many more, or so many milliseconds. */
function changeAt(stages, at, { mads = 0, ms = 0 } = {}) {
  const changing = new ChangingFabric(stages);
  let changedAt;
  return changing.open((sent, now) => {
    if (sent < at) return;
    changedAt ??= now;
    changing.stage = sent >= at + mads || now >= changedAt + ms ? 2 : 1;
  });
}

const faultsOf = (findings) =>
  findings.filter(isFault).map(({ kind, title, links }) => ({
    kind,
    title,
    places: links.flatMap(({ from, to }) => [from, to]).filter(isPort).map((port) => names.port(port)),
  }));
const isPartOf = (fault, truth) =>
  truth.some(({ kind, places }) =>
    kind === fault.kind && fault.places.every((place) => places.includes(place))
  );
const titlesOf = (faults) => faults.map(({ title }) => title).sort().join("; ");
const tellsOfChange = ({ check, title }) => check === "changes" || /during the (check|scan)/.test(title);
const nodesOf = ({ links, nodes }) =>
  [...nodes, ...links.flatMap(({ from, to }) => [from, to]).filter(isPort).map(({ node }) => node)]
    .map(({ description }) => description.split(" ")[0]);

Deno.test("whatever changes, and whenever, the verdict is true of a state of the fabric or names the change", async () => {
  const outcomes = { named: 0, steady: 0 };
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = new Random(seed), changes = Object.entries(changesBy(random));
    const [what, make] = changes[seed % changes.length];
    const [stages, touched] = make();
    withErrors(stages);
    const wires = stages.map((capture) => new ChangingFabric([capture]).open());
    const truths = [];
    for (const wire of wires) truths.push(faultsOf((await checkOver(wire)).findings));
    const at = random.below(wires[0].sent.length);
    const lag = random.pick([{}, { mads: random.below(300), ms: 300 }, {
      mads: Infinity,
      ms: 3000 * random.next(),
    }]);
    const { findings } = await checkOver(changeAt(stages, at, lag));
    const story = `seed ${seed}: ${what} at MAD ${at}, ${JSON.stringify(lag)}\n${
      findings.map(({ severity, check, title }) => `${severity} [${check}] ${title}`).join("\n")
    }\nwhere the states give\n${truths.map((faults) => `- ${titlesOf(faults)}`).join("\n")}`;
    const told = findings.filter(tellsOfChange);
    const others = faultsOf(findings.filter((finding) => !told.includes(finding)));
    for (const finding of told) assert(nodesOf(finding).some((name) => touched.includes(name)), story);
    // A finding of the change may stand for its effects, but hides nothing that is true throughout.
    const isTrueOf = (truth) =>
      told.length ? others.every((fault) => isPartOf(fault, truth)) : titlesOf(others) === titlesOf(truth);
    assert(truths.some(isTrueOf), story);
    for (const lasting of truths[0].filter((fault) => truths.every((truth) => isPartOf(fault, truth)))) {
      assert(isPartOf(lasting, others), story);
    }
    outcomes[told.length ? "named" : "steady"]++;
  }
  assert(outcomes.named > SEEDS / 10 && outcomes.steady > SEEDS / 10, JSON.stringify(outcomes));
});

Deno.test("a monitor's counters stay with their GUID, and its topology is true by the next sweep", async () => {
  for (let seed = 1; seed <= SEEDS / 2; seed++) {
    const random = new Random(seed), changes = Object.entries(changesBy(random));
    const [what, make] = changes[seed % changes.length];
    const changing = new ChangingFabric(withErrors(make()[0]));
    const at = random.below(600);
    let sent = 0;
    const open = () =>
      new MadClient(changing.open(() => changing.stage = sent++ < at ? 0 : 2), { readOnly: true });
    using monitor = new FabricMonitor(open, { rescanSeconds: 300 });
    let seen;
    for (let sweepsAfter = 0; sweepsAfter < 2; sweepsAfter += Number(changing.stage === 2)) {
      seen = await monitor.observe();
      for (const [{ node }, reading] of seen.readings) {
        const isErring = node.description.startsWith("host2-0");
        assert.equal(reading.count("symbolErrors") === 777, isErring, `seed ${seed}: ${what} at ${at}`);
      }
    }
    using fresh = new FabricMonitor(open, { rescanSeconds: 300 });
    const summary = ({ readings }) =>
      Array.from(readings.keys(), (port) => `${names.link(port)} ${port.lid} ${port.state}`).sort();
    assert.deepEqual(summary(seen), summary(await fresh.observe()), `seed ${seed}: ${what} at ${at}`);
  }
});
