/** Sites with keys, partitions and service levels; and monitors that run for a long time. */
import { FabricModel } from "../../fabric/model/model.ts";
import { FabricMonitor } from "../../fabric/monitor/monitor.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { PERFORMANCE, SUBNET_ADMINISTRATION } from "../../mad/wire/classes.ts";
import { classIdOf, MadHeader, Offset } from "../../mad/wire/packet.ts";
import { assert } from "../lab/assert.ts";
import { cablesOf, ChangingFabric, returning } from "../lab/changing_fabric.ts";
import { FaultInjector } from "../lab/faults.ts";
import { healthyCapture, twoLevels } from "../lab/health.ts";
import { ibtool, Scratch } from "../lab/process.ts";

/** Runs a command on a model that plays a live fabric, and gives what it sent in one class too. */
async function live(line, { id }, faults = {}, port = {}) {
  const wire = new FaultInjector(new FabricModel(healthyCapture()), faults);
  Object.assign(wire.port, port);
  const result = await ibtool(line.split(" "), undefined, () => wire);
  return { ...result, sent: wire.sent.filter(({ mad }) => classIdOf(mad) === id) };
}

Deno.test("sa_key reaches every query of the SA", async () => {
  using scratch = new Scratch();
  const config = scratch.write("ibdiag.conf", "sa_key=0x1122334455667788\n");
  for (
    const line of [
      "ibqueryerrors",
      "saquery",
      "smpquery -G ni 0x0002c90300000020",
      "iblinkinfo -G 0x0002c90300000020",
    ]
  ) {
    const { sent } = await live(`${line} -z ${config}`, SUBNET_ADMINISTRATION);
    const keys = new Set(sent.map(({ mad }) => new DataView(mad.buffer).getBigUint64(36)));
    assert.deepEqual([...keys], [0x1122334455667788n], line);
  }
});

Deno.test("--sl reaches every counter query", async () => {
  using scratch = new Scratch();
  for (
    const line of [
      "ibqueryerrors",
      "check",
      `snapshot ${scratch.path}/s`,
      "exporter --once",
      "top -n 1 -i 0.1",
    ]
  ) {
    const { sent } = await live(`${line} --sl 3`, PERFORMANCE);
    assert.deepEqual([...new Set(sent.map(({ to }) => to.sl))], [3], line);
  }
});

Deno.test("a limited member says once why adapters cannot answer, and stops asking them", async () => {
  const { topology } = healthyCapture();
  const isOtherHost = (lid) => lid !== 1 && topology.lidOwners.get(lid)?.[0].node.isSwitch === false;
  const drop = ({ mad, to }) => classIdOf(mad) === PERFORMANCE.id && isOtherHost(to.lid);
  for (const line of ["ibqueryerrors --skip-sl", "exporter --once --skip-checks", "check --only errors"]) {
    const { stdout, stderr, sent } = await live(line, PERFORMANCE, { drop }, { pkeys: [0x7fff, 0xffff] });
    assert.equal(
      (stdout + stderr).match(/limited member of partition 0x7fff.*-Y 1 sends as a full member/g)?.length,
      1,
      line,
    );
    assert((stderr.match(/^.*"host/gm) ?? []).length <= 1, stderr);
    assert(sent.filter(drop).length <= 6, line);
  }
});

const OPTIONS = { rescanSeconds: 300 };

Deno.test("a node that answers on and off does not cause a scan at every sweep", async () => {
  let isSilent = false;
  const leadsToHost = (mad) => MadHeader.fields.hopCount.get(mad) === 2 && mad[Offset.path + 2] === 3;
  const drop = ({ mad, to }) =>
    isSilent && (classIdOf(mad) === PERFORMANCE.id ? to.lid === 7 : leadsToHost(mad));
  using monitor = new FabricMonitor(
    () => new MadClient(new FaultInjector(new FabricModel(healthyCapture()), { drop })),
    OPTIONS,
  );
  const missed = [];
  let seen;
  for (let sweep = 0; sweep < 12; sweep++) {
    isSilent = sweep % 2 === 1;
    seen = await monitor.observe();
    missed.push(
      seen.gaps.length +
        seen.capture.topology.gaps.filter(({ attribute }) => attribute === NodeInfo.name).length,
    );
  }
  assert.equal(seen.scans, 3, "one at first, one when it fell silent, and one when it answered again");
  assert(missed.every((count, sweep) => count > 0 === (sweep % 2 === 1)), String(missed));
});

Deno.test("a monitor that starts before any link is up chooses its port again, and goes on", async () => {
  const fabric = new ChangingFabric(returning(twoLevels(), cablesOf("host0-0")));
  let opened = 0;
  using monitor = new FabricMonitor(() => (opened++, new MadClient(fabric.open())), OPTIONS);
  assert.equal((await monitor.observe()).readings.size, 0);
  fabric.stage = 2;
  assert.equal((await monitor.observe()).readings.size, 6 * 24 + 32);
  await monitor.observe();
  assert.equal(opened, 2);
});
