/** The library does what the commands do. */
import * as ib from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { ibtool, Scratch } from "../lab/process.ts";

const printed = async (line) => JSON.parse((await ibtool([...line.split(" "), "--json"])).stdout);
const plain = (value) => JSON.parse(JSON.stringify(value));

Deno.test("check gives what check --json prints", async () => {
  using session = await ib.Session.open({ fabric: "sample" });
  for (
    const [options, flags] of [
      [{}, "--fabric sample"],
      [{ hosts: "gpu-[01-08]", skip: ["firmware"] }, "--fabric sample --hosts gpu-[01-08] --skip firmware"],
      [{ baseline: "sample", only: ["baseline"] }, "--fabric sample --baseline sample --only baseline"],
    ]
  ) assert.deepEqual(plain(await ib.check(session, options)), await printed(`check ${flags}`));
  const tolerant = { only: ["errors"], thresholds: { symbolErrors: 5000, rcvErrors: 400n } };
  assert.deepEqual(
    (await ib.check(session, tolerant)).findings.filter(({ kind }) => kind === "link-errors"),
    [],
  );
  await assert.rejects(ib.check(session, { only: ["nothing"] }), ib.InputError);
  await assert.rejects(ib.check(session, { thresholds: { nothing: 1 } }), ib.InputError);
});

Deno.test("a snapshot is saved, read again and compared as by the commands", async () => {
  using scratch = new Scratch();
  using session = await ib.Session.open({ fabric: "sample", write: true });
  const [path, hidden] = [`${scratch.path}/saved`, `${scratch.path}/hidden`];
  const snapshot = await ib.takeSnapshot(session);
  await ib.saveSnapshot(snapshot, path);
  await ib.saveSnapshot(snapshot, hidden, { anonymizeWith: "words" });
  assert.deepEqual((await printed(`check ${path}`)).findings, (await printed("check sample")).findings);
  assert.deepEqual((await ib.readSnapshot(hidden)).topology.named("leaf-1"), []);
  const { topology } = await ib.readSnapshot(path), [leaf] = topology.named("leaf-2");
  await session.sm.set(ib.PortInfo, leaf.lid, { physicalState: ib.PhysicalState.Disabled }, { port: 14 });
  const { lost, same } = ib.diff(topology, await ib.discover(session));
  assert.deepEqual([same, lost.map(({ from, to }) => [from.port, to.port].sort())], [false, [[14, 3]]]);
});

Deno.test("counters, routes, names and rates are those that the commands print", async () => {
  using scratch = new Scratch();
  using session = await ib.Session.open({ fabric: "sample" });
  const topology = await ib.discover(session), [leaf] = topology.named("leaf-2");
  const { readings, gaps } = await ib.sweepCounters(session, topology);
  assert.deepEqual([readings.get(leaf.ports[14]).value("symbolErrors"), gaps], [4817n, []]);

  const [from, to] = ["gpu-01", "gpu-07"].map((name) => topology.named(name)[0].ports[1]);
  const { hops } = (await printed("path gpu-01 gpu-07 --fabric sample")).rails[0].there;
  assert.deepEqual(
    (await ib.traceRoute(session, from.lid, to.lid)).map(({ node, outPort }) => [node.description, outPort]),
    [...hops.map(({ from }) => [from.name, from.port]), ["gpu-07 mlx5_0", undefined]],
  );
  assert.deepEqual(ib.linkRate(to), { width: "1X", speed: "HDR", rateGbps: 50 });

  const names = ib.readNameMap(scratch.write("map", `${ib.guidText(leaf.guid)} "rack 2"\n`));
  assert.match((await ib.check(session, { names, only: ["errors"] })).findings[0].title, /"rack 2" port 14/);
  assert.throws(() => ib.readNameMap(scratch.write("bad", "no guid\n")), ib.InputError);
});
