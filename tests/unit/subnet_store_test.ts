/** What the subnet administrator answered, on its way through snapshots, the anonymizer and the model. */
import { Recorder } from "../../fabric/capture/recorder.ts";
import { AttributeStore } from "../../fabric/capture/store.ts";
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { decodeSnapshot } from "../../fabric/files/snapshot/reader.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { serviceLevels } from "../../fabric/sources/service_levels.ts";
import { storedPath } from "../../fabric/sources/stored_paths.ts";
import { anonymize, disguiseBy } from "../../fabric/sources/sweep/anonymize.ts";
import { SOURCES } from "../../fabric/sources/table.ts";
import { PathRecord } from "../../mad/attributes/service_records.ts";
import { AdministrationClient } from "../../mad/clients/administration.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { Method, SaStatus } from "../../mad/wire/classes.ts";
import { gidOf } from "../../mad/wire/gid.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import { assert } from "../lab/assert.ts";
import { healthyCapture } from "../lab/health.ts";
import { ROOT } from "../lab/process.ts";
import { Random } from "../lab/random.ts";

const roundTrip = async (capture) => await decodeSnapshot(await encodeSnapshot(capture), "test");
const disguise = disguiseBy(Uint8Array.of(1));

Deno.test("a snapshot keeps records, the lack of records, failures, and a table too long for one line", async () => {
  const capture = healthyCapture(), { subnet } = capture.attributes;
  const table = Array.from({ length: 40_000 }, (_, dlid) => PathRecord.encode({ slid: 1, dlid, mtu: 5 }));
  subnet.set(PathRecord.match({ slid: 1 }), table);
  subnet.set(PathRecord.match({ slid: 2, dlid: 3 }), []);
  subnet.set(PathRecord.match({ slid: 2, dlid: 4 }), "silent");
  subnet.set(PathRecord.match({ slid: 2, dlid: 5 }), SaStatus.NoResources);
  const saved = (await roundTrip(capture)).attributes.subnet;
  assert.deepEqual([3, 4, 5].map((dlid) => saved.answer(PathRecord.match({ slid: 2, dlid }))), [
    [],
    "silent",
    SaStatus.NoResources,
  ]);
  const dlids = saved.answer(PathRecord.match({ slid: 1 })).map((record) =>
    PathRecord.fields.dlid.get(record)
  );
  assert.equal(dlids.join(), table.map((_, dlid) => dlid).join());
});

Deno.test("the anonymizer changes every GID and GUID of every kind of record, and of its query", () => {
  const random = new Random(1), capture = { ...healthyCapture(), attributes: new AttributeStore() };
  const kinds = SOURCES.flatMap(({ records = [] }) => records).map(({ attribute }) => attribute);
  for (const attribute of kinds) {
    const data = random.bytes(attribute.bytes);
    capture.attributes.subnet.set({ attribute, componentMask: 1n, data }, [data]);
  }
  const real = capture.attributes.subnet.entries();
  const hidden = anonymize(capture, disguise).attributes.subnet.entries();
  const changes = real.flatMap(({ query: { attribute, data } }, index) =>
    Object.entries(attribute.fields).filter(([name]) => /guid|gid$|name/i.test(name)).flatMap(([, field]) =>
      [hidden[index].query.data, hidden[index].answer[0]].map((bytes) => field.get(bytes) !== field.get(data))
    )
  );
  assert(changes.length >= 4 && changes.every(Boolean));
});

Deno.test("the model gives what the SA gave, also by a GID that has been anonymized", async () => {
  const capture = healthyCapture(), [from, to] = capture.topology.endPorts;
  const ends = ([a, b], prefix) => ({ sgid: gidOf(prefix, a.guid), dgid: gidOf(prefix, b.guid) });
  const real = ends([from, to], 0xfec0n << 48n);
  capture.attributes.subnet.set(PathRecord.match(real), [PathRecord.encode({ ...real, sl: 7, mtu: 3 })]);
  capture.attributes.subnet.set(PathRecord.match({ slid: from.lid, dlid: to.lid }), []);
  const hidden = await roundTrip(anonymize(capture, disguise));
  using mad = new MadClient(new FabricModel(hidden));
  const sa = new AdministrationClient(mad);
  assert.equal((await sa.get(PathRecord, ends(hidden.topology.endPorts, 0xfe80n << 48n))).sl, 7);
  assert.deepEqual(await sa.getTable(PathRecord, { slid: from.lid, dlid: to.lid }), []);
});

Deno.test("the recorder keeps a table and the lack of a record, and not the refusal of too many", async () => {
  const capture = healthyCapture(), store = new AttributeStore();
  using mad = new MadClient(new FabricModel(capture));
  const recorder = new Recorder(mad, store, [], undefined, serviceLevels.records),
    route = lidRoute(mad.port.smLid);
  await recorder.askSa(PathRecord.match({ slid: 1 }), { route });
  assert.deepEqual(store.subnet.entries(), []);
  await recorder.askSa(PathRecord.match({ slid: 1 }), { route, method: Method.GetTable });
  await recorder.askSa(PathRecord.match({ slid: 1, dlid: 999 }), { route });
  assert.equal(store.subnet.records(PathRecord, { slid: 1 }).length, capture.topology.endPorts.length);
  assert.deepEqual(store.subnet.records(PathRecord, { slid: 1, dlid: 999 }), []);
});

Deno.test("the SLs that 0.1.0 saved of a credit loop under lash are read, and survive a new snapshot", async () => {
  const released = await readCapture(`${ROOT}/fixtures/ring-lash-v1.snapshot`);
  for (const capture of [released, await roundTrip(released)]) {
    const routes = [[13, 5], [15, 9], [5, 11], [9, 13], [11, 15]];
    assert.deepEqual(
      routes.map(([slid, dlid]) => storedPath(capture, { slid, dlid }).sl),
      [
        1,
        0,
        1,
        1,
        1,
      ],
    );
    using mad = new MadClient(new FabricModel(capture));
    const path = await new AdministrationClient(mad).get(PathRecord, { slid: 13, dlid: 5 });
    assert(path.mtu > 0 && path.sgid !== "::");
  }
});
