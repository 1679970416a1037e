/** The library on the model, which has what ibsim lacks: long tables, keys and reports. */
import { SaStatus } from "../../mad/wire/classes.ts";
import * as ib from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { irregularFabric } from "../lab/fabrics.ts";
import { Scratch } from "../lab/process.ts";

const sample = (options = {}) => ib.Session.open({ fabric: "sample", write: true, ...options });

Deno.test("long tables hold the whole fabric, and what a file lacks is not invented", async () => {
  using scratch = new Scratch();
  const sketch = irregularFabric(3, 30, 300), fabric = scratch.write("fabric.topo", sketch.toString());
  using session = await ib.Session.open({ fabric });
  const { sa } = session, switches = sketch.nodes.filter(({ kind }) => kind === "Switch");
  const cableEnds = sketch.nodes.reduce((sum, { cables }) => sum + cables.size, 0);
  assert.equal((await sa.getTable(ib.LinkRecord)).length, cableEnds);
  assert.deepEqual(
    (await sa.getTable(ib.NodeRecord, { nodeType: 2 })).map((
      { lid, nodeGuid, description },
    ) => [lid, nodeGuid, description]),
    switches.map(({ lid, guid, name }) => [lid, guid, name]),
  );
  const [{ lid, ports }] = switches;
  assert.equal((await sa.getTable(ib.PortInfoRecord, { endPortLid: lid })).length, ports + 1);
  assert.deepEqual(await sa.getTable(ib.NodeRecord, { description: "nobody" }), []);
  await assert.rejects(sa.get(ib.NodeRecord), { status: SaStatus.TooManyRecords });
  for (
    const record of [
      ...[
        ib.LinearForwardingTableRecord,
        ib.MulticastForwardingTableRecord,
        ib.PKeyTableRecord,
        ib.GuidInfoRecord,
      ],
      ...[
        ib.SlToVlTableRecord,
        ib.VlArbitrationTableRecord,
        ib.SmInfoRecord,
        ib.McMemberRecord,
        ib.ServiceRecord,
      ],
    ]
  ) await assert.rejects(sa.getTable(record), { kind: "not-captured" }, record.name);
  await assert.rejects(sa.get(ib.PathRecord, { slid: 1, dlid: lid, mtu: 4 }), { kind: "not-captured" });
});

Deno.test("a snapshot's records agree with its nodes", async () => {
  using session = await sample();
  const { sa, sm, port } = session, { lid } = await sm.get(ib.PortInfo, "0,1");
  assert.deepEqual(
    (await sa.get(ib.LinearForwardingTableRecord, { lid, block: 0 })).ports,
    (await sm.get(ib.LinearForwardingTable, lid)).ports,
  );
  const ends = { slid: port.lid, dlid: lid }, { mtu } = await sa.get(ib.PathRecord, ends);
  assert.equal(mtu, (await sm.get(ib.PortInfo, "0")).mtuCap);
  assert.deepEqual(await sa.getTable(ib.PathRecord, { ...ends, mtu, mtuSelector: 0 }), []);
  assert.equal((await sa.get(ib.SmInfoRecord, { state: ib.SmState.Master })).lid, port.smLid);
});

Deno.test("overlapping Sets keep each other's fields, and an M_Key then protects the node", async () => {
  using session = await sample();
  const { sm } = session, before = await sm.get(ib.PortInfo, "0,1", { port: 1 });
  await Promise.all(
    [{ hoqLife: 3 }, { vlStallCount: 2 }].map((one) => sm.set(ib.PortInfo, "0,1", one, { port: 1 })),
  );
  assert.deepEqual(await sm.get(ib.PortInfo, "0,1", { port: 1 }), { ...before, hoqLife: 3, vlStallCount: 2 });
  await sm.set(ib.PortInfo, "0,1", { mKey: 5n, mKeyProtectBits: 2 });
  await assert.rejects(sm.get(ib.NodeInfo, "0,1"), /M_Key/);
  session.settings.mKey = 5n;
  assert.equal((await sm.set(ib.PortInfo, "0,1", { subnetTimeout: 9 })).mKey, 5n);
});

Deno.test("reports reach the subscriptions that they fit, in order, until the session closes", async () => {
  const session = await sample(), { sa, sm } = session;
  const { peer } = (await ib.discover(session)).origin.externalPorts[0];
  const host = peer.node.externalPorts.find((port) => port !== peer && port.peer?.node.isSwitch === false);
  const [all, links] = [await sa.subscribe(), await sa.subscribe({ trapNumber: 128 })];
  const seen = Promise.all(
    [all, links].map((reports) => Array.fromAsync(reports, (r) => [r.trapNumber, r.decoded])),
  );
  await sm.trap(ib.genericNotice(145, { lid: 3, systemGuid: 9n }));
  await sm.set(ib.PortInfo, "0,1", { physicalState: ib.PhysicalState.Disabled }, { port: host.number });
  assert.equal((await sm.tryGet(ib.NodeInfo, `0,1,${host.number}`)).error.kind, "timeout");
  session.close();
  const down = [128, { lid: peer.lid }];
  assert.deepEqual(await seen, [[[145, { lid: 3, systemGuid: 9n }], down], [down]]);
});

Deno.test("a partial list selects only its own entries", async () => {
  using session = await sample();
  await session.sa.set(ib.ServiceRecord, { serviceId: 1n, gid: session.gid, data8: [1, 2, 3] });
  const found = (data8) => session.sa.getTable(ib.ServiceRecord, { data8 }).then(({ length }) => length);
  assert.deepEqual([await found([1, 2]), await found([1, 3])], [1, 0]);
});

Deno.test("the log file holds the levels that are on", async () => {
  using scratch = new Scratch();
  const logFile = `${scratch.path}/log`;
  {
    using session = await sample({ logFile, tries: 1 });
    await session.sm.get(ib.NodeInfo, "0");
    await session.sm.tryGet(ib.NodeInfo, 999);
    session.log.levels |= ib.LogLevel.Verbose;
    await session.sm.get(ib.NodeDescription, "0");
  }
  assert.deepEqual(
    Deno.readTextFileSync(logFile).match(/opened|closed|timeout|sent|received/g),
    ["opened", "timeout", "sent", "received", "closed"],
  );
});
