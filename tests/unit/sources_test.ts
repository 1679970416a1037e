/** Walks the table of sources, so that a new one cannot be forgotten by the snapshot, the model or the anonymizer. */
import { bytesToHex } from "../../base/text.ts";
import { AttributeStore, codeOf } from "../../fabric/capture/store.ts";
import { discover } from "../../fabric/discovery/discover.ts";
import { sampleCapture } from "../../fabric/files/sample/sample.ts";
import { decodeSnapshot } from "../../fabric/files/snapshot/reader.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { SOURCES } from "../../fabric/sources/table.ts";
import { anonymize, disguiseBy } from "../../fabric/sources/sweep/anonymize.ts";
import { captureOf, gather } from "../../fabric/sources/sweep/gather.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { assert } from "../lab/assert.ts";
import { FaultInjector } from "../lab/faults.ts";
import { healthyCapture } from "../lab/health.ts";
import { Random } from "../lab/random.ts";

const ATTRIBUTES = [...new Set(SOURCES.flatMap(({ stored }) => stored))].map(({ attribute }) => attribute);
const KEY = { port: 1, modifier: 0x12345, page: 0 };

/** A capture whose first node holds noise in every attribute that is stored. */
function noisyCapture(key = KEY) {
  const capture = { ...healthyCapture(), attributes: new AttributeStore() }, random = new Random(1);
  for (const attribute of ATTRIBUTES) {
    capture.attributes.set(capture.topology.nodes[0], attribute, key, random.bytes(attribute.bytes));
  }
  return capture;
}

const bytesIn = ({ topology, attributes }, attribute, key = KEY) =>
  attributes.get(topology.nodes[0], attribute, key);
const roundTrip = async (capture) => await decodeSnapshot(await encodeSnapshot(capture), "test");

Deno.test("each source has a name of its own, and each attribute is stored in one way", () => {
  assert.equal(new Set(SOURCES.map(({ name }) => name)).size, SOURCES.length);
  assert.equal(new Set(ATTRIBUTES.map(codeOf)).size, ATTRIBUTES.length);
});

Deno.test("a snapshot keeps every stored attribute under its whole key, less the fields that are secret", async () => {
  const key = { ...KEY, page: 0x500807 }, capture = noisyCapture(key), saved = await roundTrip(capture);
  for (const attribute of ATTRIBUTES) {
    const expected = bytesIn(capture, attribute, key).slice();
    for (const field of Object.values(attribute.fields).filter(({ secret }) => secret)) {
      field.set(expected, 0n);
    }
    assert.equal(bytesToHex(bytesIn(saved, attribute, key)), bytesToHex(expected), attribute.name);
  }
});

Deno.test("the anonymizer changes every stored field that holds a GUID, a GID or a serial number", () => {
  const capture = noisyCapture(), hidden = anonymize(capture, disguiseBy(Uint8Array.of(1)));
  let checked = 0;
  for (const attribute of ATTRIBUTES) {
    for (
      const [name, field] of Object.entries(attribute.fields).filter(([name]) =>
        /guid|gid$|serial|description/i.test(name)
      )
    ) {
      assert.notDeepEqual(
        field.get(bytesIn(hidden, attribute)),
        field.get(bytesIn(capture, attribute)),
        `${attribute.name}.${name}`,
      );
      checked++;
    }
  }
  assert(checked >= 5);
});

Deno.test("all that the sources gather from the sample is replayed by the model from a snapshot", async () => {
  const gathered = async (capture) => {
    using mad = new MadClient(new FaultInjector(new FabricModel(capture)), { readOnly: true });
    return await gather(
      mad,
      captureOf(await discover(mad)),
      new Map(SOURCES.map((source) => [source, "snapshot"])),
    );
  };
  const answersIn = ({ topology, attributes }) =>
    topology.nodes.flatMap((node) =>
      attributes.answersOf(node).filter(({ answer }) => answer instanceof Uint8Array)
        .map(({ attribute, key, answer }) =>
          `${node.guid} ${codeOf(attribute)} ${Object.values(key)} ${bytesToHex(answer)}`
        )
    );
  const first = await gathered(sampleCapture());
  assert(answersIn(first).length > 200);
  assert.deepEqual(answersIn(await gathered(await roundTrip(first))), answersIn(first));
});
