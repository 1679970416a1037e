/** Waiting as a share of time, and trees of it followed to their roots. */
import { sleep } from "../../base/time.ts";
import { usageAt } from "../../fabric/check/congestion/spans.ts";
import { diagnoseLive } from "../../fabric/check/live.ts";
import { findingJson } from "../../fabric/check/finding.ts";
import { Focus } from "../../fabric/check/focus.ts";
import { parseThresholds } from "../../fabric/counters/thresholds.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { affectedBy, whereOf } from "../../fabric/monitor/affected.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { PortSamplesControl } from "../../mad/attributes/optional_counters.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { assert } from "../lab/assert.ts";
import { FaultInjector } from "../lab/faults.ts";
import { diagnosisOf, portOf, ring, twoLevels } from "../lab/health.ts";
import { SECONDS, WaitingFabric } from "../lab/waiting.ts";

const SENDERS = ["host0-1", "host1-2", "host2-3"];
const names = new NameMap();
const titles = ({ findings }) => findings.map(({ severity, title }) => `${severity}: ${title}`);
const totals = ({ capture }, settings = {}) => diagnosisOf(capture, { only: ["congestion"], ...settings });
const SLOW_HOST = 'because "host3-0 mlx5_0" receives slowly';

function slowReceiver(options = {}) {
  const fabric = new WaitingFabric(twoLevels(), options);
  return { fabric, ports: fabric.flood(SENDERS, "host3-0", 0.3) };
}

Deno.test("a host that receives slowly is the cause, though its senders wait longer", () => {
  const { fabric, ports } = slowReceiver();
  const { findings: [finding, ...others] } = fabric.overInterval();
  assert.deepEqual([finding.title, others], [`Congestion ${SLOW_HOST}`, []]);
  assert.equal(finding.links[0].note, "sent 30% and waited 70% of the time");
  assert.equal(finding.links.at(-1).note, "sent 10% and waited 90% of the time");
  assert.deepEqual(new Set(finding.links.map(({ from }) => from)), new Set(ports));
  assert.equal(whereOf(affectedBy(finding), names), "host3-0/mlx5_0 - leaf3/1");

  const [{ cause, feeders, bystanders, branches }] = findingJson(finding, names).trees;
  assert.deepEqual([cause, feeders], ["slow-receiver", SENDERS]);
  assert(
    bystanders.includes("host0-0") && !bystanders.includes("host3-0") && !bystanders.includes("host0-1"),
  );
  for (const { parent, to } of branches.slice(1)) assert.equal(to.name, branches[parent].from.name);
});

Deno.test("a waiting host whose route to the root avoids the tree is a bystander", () => {
  const fabric = new WaitingFabric(twoLevels());
  const [root, downlink] = fabric.flood(["host0-1"], "host3-0", 0.3).toReversed();
  const forwarding = new Forwarding(fabric.capture), source = portOf(fabric.capture, "host1-0");
  const victim = fabric.capture.topology.nodes.filter(({ description }) => description.startsWith("host3-"))
    .map((node) => forwarding.path(source, node.ports[1]).exits)
    .find((exits) => exits.includes(downlink) && !exits.includes(root));
  const toRoot = forwarding.path(source, root.peer).exits;
  fabric.route("leaf1", "host3-0", toRoot[1].number < 19 ? 19 : 17);
  for (const port of victim.slice(0, 2)) fabric.spend(port, 0.3, 0.7);
  const [{ trees: [{ feeders, bystanders }] }] = fabric.overInterval().findings;
  assert.deepEqual([feeders, bystanders.includes("host1-0")], [["host0-1"], true]);
});

Deno.test("many senders to one host, and an oversubscribed uplink beside them", () => {
  const fabric = new WaitingFabric(twoLevels());
  fabric.flood(["host1-2", "host3-3"], "host3-0", 1);
  fabric.spend(portOf(fabric.capture, "leaf0", 18), 0.99, 0);
  for (const host of ["host0-4", "host0-5"]) fabric.spend(portOf(fabric.capture, host), 0.5, 0.5);
  assert.deepEqual(titles(fabric.overInterval()), [
    'warning: Congestion, likely from many senders to "host3-0 mlx5_0"',
    'warning: Congestion, likely from the oversubscribed uplink of "leaf0" port 18 to "spine0"',
  ]);
});

Deno.test("a flow at line rate through the same switch is not taken for the root", () => {
  const fabric = new WaitingFabric(twoLevels());
  fabric.flood(["host3-1", "host3-2"], "host3-0", 1);
  fabric.flood(["host0-0"], "host3-5", 1);
  assert.deepEqual(titles(fabric.overInterval()), [
    'warning: Congestion, likely from many senders to "host3-0 mlx5_0"',
  ]);
});

Deno.test("a tree behind a slow link joins that link's finding", () => {
  const fabric = new WaitingFabric(twoLevels());
  for (const end of portOf(fabric.capture, "host3-0").ends) PortInfo.encode({ widthActive: 1 }, end.info);
  fabric.flood(["host0-1"], "host3-0", 0.25);
  fabric.spend(portOf(fabric.capture, "leaf3", 1), 0.99, 0);
  assert.match(
    titles(fabric.overInterval()).join(),
    /^warning: Congestion, likely from the slow link between "leaf3" port 1 [^,]*$/,
  );

  const diagnosis = fabric.overInterval({ only: ["speed", "congestion"] });
  const [finding, ...others] = diagnosis.findings;
  assert.deepEqual([finding.kind, finding.trees[0].feeders, others], ["slow-link", ["host0-1"], []]);
  assert.match(finding.evidence.join("\n"), /Likely fed by 1 host: host0-1/);
  const sender = portOf(fabric.capture, "host0-1");
  assert.deepEqual(new Focus(diagnosis.evidence, [sender], []).narrow([finding]), [finding]);
});

Deno.test("the same count is 16 times as much waiting on Switch-IB as on Quantum", () => {
  const notes = [7, 31].map((tick) => {
    const fabric = new WaitingFabric(twoLevels(), { tick });
    fabric.spend(portOf(fabric.capture, "leaf3", 1), 0.4, 0.03);
    return fabric.overInterval().findings.map(({ severity, links }) => `${severity}: ${links[0].note}`);
  });
  assert.deepEqual(notes, [[], ["warning: sent 40% and waited 48% of the time"]]);
});

Deno.test("without ticks the root is still found, and the counts are called counts", () => {
  const { findings: [{ title, links, evidence }] } = slowReceiver({ tick: null }).fabric.overInterval();
  assert.equal(title, `Congestion ${SLOW_HOST}`);
  assert.match(links[0].note, /^sent 30% of the time; PortXmitWait \+\d+$/);
  assert.match(evidence.join(), /The tick of \d+ ports is not known/);
});

Deno.test("totals are advice, and give no share of the time; two snapshots do", () => {
  const { fabric } = slowReceiver();
  const past = 'Past congestion because "host3-0 mlx5_0" received slowly';
  const { findings: [alone] } = totals(fabric),
    { findings: [since] } = totals(fabric, { baseline: fabric.start });
  assert.deepEqual([alone.severity, alone.title, since.severity, since.title], [
    "advice",
    past,
    "warning",
    past,
  ]);
  assert.equal(alone.links[0].note, "waited 70% of the time in which it had data to send");
  assert.match(alone.evidence.join(), /totals since an unknown time/);
  assert.equal(since.links[0].note, "sent 30% and waited 70% of the time");
  assert.deepEqual(totals(fabric, { baseline: fabric.capture }).findings, []);
});

Deno.test("totals name no full link that does not stand out", () => {
  const fabric = new WaitingFabric(twoLevels());
  fabric.flood(["host3-1", "host3-2"], "host3-0", 1);
  assert.deepEqual(titles(totals(fabric)), [
    'advice: Past congestion, likely from many senders to "host3-0 mlx5_0"',
  ]);
  fabric.spend(portOf(fabric.capture, "leaf3", 17), 0.8, 0);
  assert.deepEqual(titles(totals(fabric)), ['advice: Past congestion that ends at switch "leaf3"']);
});

Deno.test("a threshold for the total makes a fault of its tree, once", () => {
  const { fabric } = slowReceiver();
  const thresholds = (count) => parseThresholds(`PortXmitWait=${count}`, "test", assert.fail);
  assert.deepEqual(totals(fabric, { thresholds: thresholds(1e15) }).findings, []);
  assert.deepEqual(
    totals(fabric, { thresholds: thresholds(2.5e10) }).findings.map((
      { severity, links },
    ) => [severity, links[0].from]),
    [
      ["warning", portOf(fabric.capture, "leaf3", 1)],
    ],
  );
  assert.deepEqual(titles(fabric.overInterval({ thresholds: thresholds(5) })), [
    `warning: Congestion ${SLOW_HOST}`,
  ]);
});

Deno.test("a saturated counter in the middle of a tree does not cut it in two", () => {
  const fabric = new WaitingFabric(twoLevels(), { isWide: false });
  const [sender, uplink, downlink, root] = fabric.flood(["host0-1"], "host3-0", 0.3);
  for (const port of [sender, root]) fabric.spend(port, 0.87, 0.13);
  for (const port of [uplink, downlink]) fabric.count(port, 2 ** 32, 0, fabric.start);
  const { findings } = fabric.overInterval({ risingOnly: true });
  assert.deepEqual(findings.map(({ kind }) => kind), ["saturated-counter", "congestion"]);
  assert.deepEqual(findings[1].links.map(({ from }) => from), [root, downlink, uplink, sender]);
  assert.match(findings[1].links[1].note, /its waiting was not measured/);

  fabric.count(root, 2 ** 32, 0, fabric.start);
  fabric.count(root, 2 ** 32);
  const [, hidden] = fabric.overInterval({ risingOnly: true }).findings;
  assert.equal(hidden.title, 'Congestion that ends at switch "leaf0"');
  assert.match(hidden.evidence[0], /the waiting of 1 port could not be measured/);
});

Deno.test("ports that wait for each other in a circle are one finding", () => {
  const fabric = new WaitingFabric(ring(5));
  for (let index = 0; index < 5; index++) fabric.spend(portOf(fabric.capture, `ring${index}`, 2), 0, 1);
  fabric.spend(portOf(fabric.capture, "host0"), 0, 1);
  const { findings } = fabric.overInterval();
  assert.deepEqual(findings.map(({ trees: [{ cause, branches }] }) => [cause, branches.length]), [[
    "credit-loop",
    6,
  ]]);
});

Deno.test("a live check asks for one tick of each model and rate, and for none where no port waits", async () => {
  const ticksAsked = async ({ capture }) => {
    const wire = new FaultInjector(new FabricModel(capture), {});
    using mad = new MadClient(wire, { readOnly: true });
    const { findings } = await diagnoseLive(mad, { names, only: ["congestion"] });
    const isTick = ({ mad }) => mad[1] === PortSamplesControl.class.id && mad[17] === PortSamplesControl.id;
    return [wire.sent.filter(isTick).length, findings[0]?.links[0].note];
  };
  assert.deepEqual(await ticksAsked(new WaitingFabric(twoLevels())), [0, undefined]);
  assert.deepEqual(await ticksAsked(slowReceiver().fabric), [
    2,
    "waited 70% of the time in which it had data to send",
  ]);
});

Deno.test("an interval's shares go by when each port was read, not by the pause alone", async () => {
  const fabric = new WaitingFabric(twoLevels(2, 1, 2));
  using mad = new MadClient(new FabricModel(fabric.capture), { readOnly: true });
  mad.pause = async () => {
    fabric.spend(portOf(fabric.capture, "leaf1", 1), 0, 0.05 / SECONDS);
    await sleep(100);
  };
  const { evidence } = await diagnoseLive(mad, { names, only: ["congestion"], intervalSeconds: 0.01 });
  const { waitShare } = usageAt(evidence, portOf(evidence.capture, "leaf1", 1));
  assert(waitShare > 0 && waitShare < 0.55, `${waitShare}`);
});
