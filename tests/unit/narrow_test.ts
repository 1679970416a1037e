import { incompleteChecks } from "../../fabric/check/diagnose.ts";
import { CHECKS } from "../../fabric/check/list.ts";
import { assert } from "../lab/assert.ts";
import {
  answersOf,
  FAULTS,
  podFabric,
  portsInQuestion,
  QUESTIONS,
  sweep,
  withHardware,
} from "../lab/questions.ts";
import { Random } from "../lab/random.ts";
import { shuffled } from "../lab/sites.ts";

const FAULT_NAMES = Object.keys(FAULTS);
const FIRST_SEED = Number(Deno.env.get("NARROW_FIRST_SEED") ?? 0);
const SEEDS = Number(Deno.env.get("NARROW_SEEDS") ?? 2 * FAULT_NAMES.length);

Deno.test("a narrow sweep finds on its targets and links what a whole check finds there", async () => {
  const differences = [];
  let faulty = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    const random = new Random(seed);
    const site = podFabric(random.pick([1, 2]));
    const fabric = withHardware(site.number(random).text(random)), { capture } = fabric;
    const asked = random.pick(["job", "job", "path", ...Object.keys(QUESTIONS)]);
    const settings = QUESTIONS[asked](shuffled(site.hosts, random).map(({ name }) => name));
    const ports = portsInQuestion(capture, settings);
    const planted = [
      FAULT_NAMES[seed % FAULT_NAMES.length],
      random.pick(FAULT_NAMES),
      random.pick(FAULT_NAMES),
    ];
    // The first fault lies on the question's links, the second next to them, and the third anywhere.
    const near = [...ports].flatMap(({ node }) => node.externalPorts);
    const places = [[...ports], near, capture.topology.links.flatMap(({ ends }) => ends)];
    for (const [index, name] of planted.entries()) {
      const { suits = () => true, plant } = FAULTS[name];
      const link = random.pick(places[index].filter((port) => port.peer && suits(port)));
      if (link) plant({ capture, fabric, ports, random }, link);
    }
    const whole = (await sweep(capture, settings)).diagnosis;
    const narrow = (await sweep(capture, { ...settings, mayNarrow: true })).diagnosis;
    const [ours, theirs] = [narrow, {
      ...whole,
      findings: whole.findings.filter(({ check }) => !CHECKS.named(check).ofWholeFabric),
    }].map(answersOf);
    const story = {
      seed,
      asked,
      planted,
      missed: theirs.filter((line) => !ours.includes(line)),
      extra: ours.filter((line) => !theirs.includes(line)),
      gaps: incompleteChecks(narrow).filter((check) => !incompleteChecks(whole).includes(check)),
    };
    if (story.missed.length + story.extra.length + story.gaps.length) differences.push(story);
    assert.equal(narrow.whyInconclusive, whole.whyInconclusive, `seed ${seed}`);
    if (theirs.length && narrow.evidence.capture.extent) faulty++;
  }
  assert.deepEqual(differences, []);
  assert.ok(faulty > SEEDS / 2, `only ${faulty} narrow sweeps had anything to find`);
});
