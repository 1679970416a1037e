/** Waiting as a share of time, in the commands that show it. */
import { snapshotBytes } from "../../fabric/library/snapshot.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { ActivityTracker, busiest, fabricSamples, waitShare } from "../../fabric/monitor/activity.ts";
import { FabricMonitor } from "../../fabric/monitor/monitor.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { frameLines } from "../../cli/watch/top_view.ts";
import { PortSamplesControl } from "../../mad/attributes/optional_counters.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { assert } from "../lab/assert.ts";
import { samples } from "../lab/exporter.ts";
import { portOf, twoLevels } from "../lab/health.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { SECONDS, WaitingFabric } from "../lab/waiting.ts";

/** Two snapshots, between which host3-0 takes 30% of its rate from three senders. */
async function snapshots(scratch, options = {}) {
  const fabric = new WaitingFabric(twoLevels(), options);
  fabric.flood(["host0-1", "host1-2", "host2-3"], "host3-0", 0.3);
  const [before, after] = ["before", "after"].map((name) => `${scratch.path}/${name}`);
  Deno.writeFileSync(before, await snapshotBytes(fabric.start));
  Deno.writeFileSync(after, await snapshotBytes(fabric.capture));
  return { since: ["--fabric", after, "--baseline", before], totals: ["--fabric", after] };
}

Deno.test("show gives shares of the time since a baseline, and says what totals and bare ticks are", async () => {
  using scratch = new Scratch();
  const show = async (args) => (await ibtool(["show", "leaf3/1", ...args])).stdout;
  const { since, totals } = await snapshots(scratch);
  assert.match(await show(since), /^leaf3\/1 .* 30% +70% /m);
  const [{ utilization, waitShare }] = JSON.parse(await show([...since, "--json"])).targets[0].nodes[0].ports;
  assert.deepEqual([utilization.toFixed(3), waitShare.toFixed(3)], ["0.300", "0.700"]);
  assert.match(await show(totals), /70% of busy[^]*WAIT is a total since an unknown time/);
  assert.match(
    await show((await snapshots(scratch, { tick: null })).since),
    /21.9G ticks[^]*their length is not known/,
  );
});

Deno.test("path gives each hop its shares, and marks the root, not the hop that waits longest", async () => {
  using scratch = new Scratch();
  const { stdout } = await ibtool(["path", "host0-1", "host3-0", ...(await snapshots(scratch)).since]);
  assert.match(stdout, /^ +host0-1\/mlx5_0 .* 10% +90% +congestion$/m);
  assert.match(stdout, /^weakest +leaf3\/1 .* 30% +70% +congestion$/m);
  assert.equal(stdout.match(/^weakest/gm).length, 1);
});

Deno.test("the report draws each port of a tree inside the one that it waits for", async () => {
  using scratch = new Scratch();
  const page = `${scratch.path}/report.html`;
  await ibtool(["report", page, ...(await snapshots(scratch)).since]);
  const [tree] = /<div class="tree">[^]*?<\/dd>/.exec(Deno.readTextFileSync(page));
  const outline = tree.replaceAll("<ul>", "[").replaceAll("</ul>", "]").replace(/<[^>]*>/g, "");
  assert.match(
    outline,
    /^\[leaf3 port 1 → host3-0 mlx5_0 port 1 root sent 30% and waited 70% of the time\[spine/,
  );
  assert.match(outline, /\[host0-1 mlx5_0 port 1 → leaf0 port 2 sent 10% and waited 90% of the time\]/);
  assert.match(tree, /class="waited" x="30" width="70"/);
});

Deno.test("the exporter gives the seconds waited, where the tick is known", async () => {
  using scratch = new Scratch();
  const waited = async (options) => {
    const { stdout } = await ibtool(["exporter", "--once", ...(await snapshots(scratch, options)).totals]);
    const all = samples(stdout, "hca_port_transmit_wait_seconds_total");
    return [all.length, all.map(({ value }) => Math.round(value)).filter(Boolean)];
  };
  assert.deepEqual(await waited({}), [32, [9, 9, 9]]);
  assert.deepEqual(await waited({ tick: null }), [29, []]);
});

Deno.test("top ranks by the share of time, not by the count, and says where it has only counts", async () => {
  const fabric = new WaitingFabric(twoLevels(2, 1, 2), { tick: null }), { capture } = fabric;
  const [quantum, older] = [portOf(capture, "leaf0", 1), portOf(capture, "host1-0")];
  const frame = async () => {
    const model = new FabricModel(capture), tracker = new ActivityTracker();
    using monitor = new FabricMonitor(() => new MadClient(model, { readOnly: true }), { rescanSeconds: 60 });
    const poll = async (at) =>
      tracker.update(
        fabricSamples(await monitor.observe(), new NameMap()).map((sample) => ({ ...sample, at })),
      );
    for (const port of [quantum, older]) fabric.spend(port, 0, 0);
    await poll(0);
    fabric.spend(quantum, 0.5, 0.25);
    fabric.spend(older, 0.5, 0.4, 128);
    const activities = await poll(1000 * SECONDS);
    const layout = {
      order: "wait",
      columns: 200,
      rows: 2,
      totalRows: 4,
      colors: new Proxy({}, { get: () => String }),
    };
    const lines = frameLines(
      { time: new Date(), source: "fabric", activities, hasRates: true, problems: [] },
      layout,
    );
    return {
      shares: busiest(activities, "wait").map((activity) => waitShare(activity)?.toFixed(2)),
      text: lines.join("\n"),
    };
  };
  assert.match((await frame()).text, /WAIT\/s counts ticks, whose length is not known[^]*WAIT\/s\n.* 781M\n/);
  for (const [{ node, number }, tick] of [[quantum, 7], [older, 31]]) {
    capture.attributes.set(node, PortSamplesControl, { port: number }, PortSamplesControl.encode({ tick }));
  }
  const { shares, text } = await frame();
  assert.deepEqual(shares, ["0.40", "0.25"]);
  assert.match(text, /WAIT\nhost1-0\/mlx5_0 .* 50% .* 40%\n/);
});

Deno.test("ibdiagnet's ticks, and the gains between its two readings, are read and saved", async () => {
  using scratch = new Scratch();
  const text = Deno.readTextFileSync(`${ROOT}/fixtures/counters/host-restarts.db_csv`);
  const [, heading, first] = /^START_PM_INFO\r?\n(.*)\r?\n(.*)/m.exec(text), cells = first.split(",");
  cells[heading.split(",").indexOf("PortXmitWait")] = "4000000000";
  cells[heading.split(",").indexOf("PortXmitDataExtended")] = "8000000000";
  const ticks = `START_PM_PORT_SAMPLES_CONTROL\nNodeGUID,PortGUID,PortNumber,Tick\n${
    cells.slice(0, 3)
  },0x07\nEND_PM_PORT_SAMPLES_CONTROL\n`;
  const file = scratch.write("run.db_csv", `${text.replace(first, cells.join())}\n${ticks}`);
  const { stdout } = await ibtool(["check", file, "--only", "congestion"]);
  assert.match(stdout, /waited 50% of the time in which it had data to send/);

  const stages = "START_STAGE_PERF_INFO\nName,Real\nPort Counters,2.0\nEND_STAGE_PERF_INFO\n";
  const gains = `START_PM_DELTA\n${heading}\n${cells}\nEND_PM_DELTA\n`;
  const twice = scratch.write("twice.db_csv", Deno.readTextFileSync(file) + stages + gains);
  const [saved, anonymous] = ["saved", "anonymous"].map((name) => `${scratch.path}/${name}`);
  await ibtool(["snapshot", "--fabric", twice, saved]);
  await ibtool(["snapshot", "--fabric", saved, "--anonymize", anonymous]);
  for (const fabric of [twice, saved, anonymous]) {
    const { findings } = JSON.parse(
      (await ibtool(["check", fabric, "--only", "congestion", "--json"])).stdout,
    );
    assert.deepEqual(findings.map(({ severity, links }) => [severity, links[0].note]), [
      ["warning", "sent 32% and waited 32% of the time"],
    ], fabric);
  }
});
