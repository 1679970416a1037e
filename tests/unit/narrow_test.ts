import { verdictOf } from "../../diagnosis/verdict.ts";
import { isNarrow } from "../../fabric/capture/extent.ts";
import { incompleteChecks } from "../../fabric/check/diagnose.ts";
import { jobOf } from "../../fabric/check/job.ts";
import { CHECKS } from "../../fabric/check/list.ts";
import { notLookedAt } from "../../fabric/check/scope.ts";
import { portsOf } from "../../fabric/naming/targets.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { unicast } from "../../fabric/sources/unicast.ts";
import { PerformanceClassPortInfo } from "../../mad/attributes/counters.ts";
import { LinearForwardingTable, PKeyTable } from "../../mad/attributes/tables.ts";
import { assert } from "../lab/assert.ts";
import { fatTree } from "../lab/fabrics.ts";
import { healthyCapture, nodeOf, portOf, ring } from "../lab/health.ts";
import {
  answersOf,
  FAULTS,
  podFabric,
  portsInQuestion,
  QUESTIONS,
  routeAdaptively,
  sweep,
  withHardware,
} from "../lab/questions.ts";
import { Random } from "../lab/random.ts";
import { live } from "../lab/registers.ts";
import { shuffled } from "../lab/sites.ts";
import { SECONDS } from "../lab/waiting.ts";

const FAULT_NAMES = Object.keys(FAULTS);
const FIRST_SEED = Number(Deno.env.get("NARROW_FIRST_SEED") ?? 0);
const SEEDS = Number(Deno.env.get("NARROW_SEEDS") ?? 2 * FAULT_NAMES.length);

/** One fault lies on the question's links, one next to them, and one anywhere. */
function spoiledCase(seed) {
  const random = new Random(seed);
  const asked = random.pick(["job", "path", ...Object.keys(QUESTIONS)]);
  const site = podFabric(asked === "larger job" ? 1 : random.pick([1, 2]));
  const text = site.number(random).text(random), fabric = withHardware(text), { capture } = fabric;
  if (random.chance(0.15)) routeAdaptively(capture);
  const settings = {
    ...QUESTIONS[asked](shuffled(site.hosts, random).map(({ name }) => name)),
    ...random.chance(0.2) && { intervalSeconds: SECONDS },
    ...random.chance(0.2) && { baseline: { ...withHardware(text).capture, takenAt: undefined } },
  };
  const ports = portsInQuestion(capture, settings);
  const near = [...ports].flatMap(({ node }) => node.externalPorts);
  const places = [[...ports], near, capture.topology.links.flatMap(({ ends }) => ends)];
  const planted = [
    FAULT_NAMES[seed % FAULT_NAMES.length],
    random.pick(FAULT_NAMES),
    random.pick(FAULT_NAMES),
  ];
  for (const [index, name] of planted.entries()) {
    const { suits = () => true, plant } = FAULTS[name];
    const link = random.pick(places[index].filter((port) => port.peer && suits(port)));
    if (link) plant({ capture, fabric, ports, random }, link);
  }
  return { capture, settings, story: `seed ${seed}, ${asked}: ${planted.join(", ")}` };
}

const narrowly = (capture, settings) => sweep(capture, { ...settings, mayNarrow: true });
const without = (all, some) => all.filter((one) => !some.includes(one));

/** What takes the whole fabric, and entries that a large job does not use in the switches that it only crosses. */
function isLeftOut({ check, measurements }, { evidence }, narrow) {
  if (CHECKS.named(check).ofWholeFabric) return true;
  if (check !== "routes" || !isNarrow(narrow.evidence.capture, unicast)) return false;
  const ports = jobOf(evidence)?.hosts.flatMap(portsOf) ?? [], forwarding = new Forwarding(evidence.capture);
  const leaves = ports.map(({ peer }) => peer.node);
  return ports.length > 3 && !measurements.some(({ where }) => leaves.includes(where.node ?? where)) &&
    ports.every((from) => ports.every((to) => forwarding.path(from, to).outcome === "arrives"));
}

Deno.test("a narrow sweep finds on its targets and links what a whole check finds there", async () => {
  const differences = [];
  let faulty = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    const { capture, settings, story } = spoiledCase(seed);
    const { diagnosis: whole } = await sweep(capture, settings);
    const { diagnosis: narrow } = await narrowly(capture, settings);
    const ours = answersOf(narrow);
    const theirs = answersOf({
      ...whole,
      findings: whole.findings.filter((finding) => !isLeftOut(finding, whole, narrow)),
    });
    const wrong = [
      ...without(theirs, ours).map((line) => `missed ${line}`),
      ...without(ours, theirs).map((line) => `made up ${line}`),
      ...without(incompleteChecks(narrow), incompleteChecks(whole)).map((check) => `${check} in part`),
    ];
    if (wrong.length) differences.push([story, ...wrong]);
    assert.equal(narrow.whyInconclusive, whole.whyInconclusive, story);
    if (theirs.length && narrow.evidence.capture.extent) faulty++;
  }
  assert.deepEqual(differences, []);
  assert.ok(faulty > SEEDS / 2, `only ${faulty} narrow sweeps had anything to find`);
});

Deno.test("a healthy fabric is sound to every question, which names what it left out", async () => {
  const { capture } = withHardware(podFabric().number(new Random(1)).text());
  for (const [asked, settingsOf] of Object.entries(QUESTIONS)) {
    const { diagnosis } = await narrowly(capture, settingsOf(["gpu1", "gpu30", "gpu60"]));
    assert.equal(verdictOf(diagnosis), "sound", asked);
    assert.deepEqual([diagnosis.unchecked, diagnosis.skipped], [[], []], asked);
    assert.match(
      notLookedAt(diagnosis).join(),
      /the rest of the fabric and the routes to it, credit loops and the balance of routes/,
    );
    assert.ok(!diagnosis.checked.includes("credit-loops"), asked);
  }
});

Deno.test("what does not answer on the way is a gap in the check, and what lies elsewhere is none", async () => {
  const gapsWith = async (silence) => {
    const capture = healthyCapture(fatTree(8, 4));
    silence(capture);
    const { diagnosis } = await narrowly(capture, { hosts: "h1-1-1,h2-2-2" });
    assert.deepEqual(diagnosis.findings, []);
    return incompleteChecks(diagnosis);
  };
  const silent = (name, attribute, key = {}) => (capture) =>
    capture.attributes.set(nodeOf(capture, name), attribute, key, "silent");
  const blockOf = (name) => (capture) =>
    silent(name, LinearForwardingTable, { modifier: portOf(capture, "h2-2-2").lid >> 6 })(capture);
  assert.ok((await gapsWith(silent("h2-2-2", PerformanceClassPortInfo))).includes("errors"));
  assert.deepEqual(await gapsWith(silent("h2-2-2", PKeyTable, { port: 1 })), ["partitions"]);
  assert.deepEqual(await gapsWith(blockOf("l1-1")), ["routes"]);
  assert.deepEqual(await gapsWith(silent("h3-3-3", PerformanceClassPortInfo)), []);
  assert.deepEqual(await gapsWith(blockOf("l3-3")), []);
});

Deno.test("a check that is named reads the whole fabric for it", async () => {
  const capture = healthyCapture(ring(6));
  const kindsOf = async (only) =>
    (await narrowly(capture, { hosts: "host0,host2", only })).diagnosis.findings.map(({ kind }) => kind);
  assert.deepEqual(await kindsOf(["credit-loops"]), ["credit-loop"]);
  assert.deepEqual(await kindsOf([]), []);
});

Deno.test("the commands cost little more than discovery, and most hosts no more than a whole check", async () => {
  const capture = healthyCapture(fatTree(12, 8));
  const cost = async (line) => (await live(capture, line.split(" "))).sent.length;
  const [scan, whole] = [await cost("iblinkinfo"), await cost("check")];
  for (const line of ["show h1-1-1", "show l2-2", "path h1-1-1 h5-5-5", "check --hosts h1-1-1,h5-5-5"]) {
    const beyond = await cost(line) - scan;
    assert.ok(beyond > 0 && 3 * beyond < whole - scan, `${line}: ${beyond} of ${whole - scan}`);
  }
  const { diagnosis, sent } = await narrowly(capture, { hosts: "h[0-6]-[0-5]-0" });
  assert.ok(diagnosis.checked.includes("credit-loops"));
  assert.equal(sent, (await sweep(capture, { hosts: "h[0-6]-[0-5]-0" })).sent);
});
