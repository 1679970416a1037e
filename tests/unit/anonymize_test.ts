/** What an anonymized snapshot holds. It walks the table of sources, so that a new one is held to the same. */
import { bytesToHex } from "../../base/text.ts";
import { AttributeStore } from "../../fabric/capture/store.ts";
import { decodeSnapshot } from "../../fabric/files/snapshot/reader.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { registerKey } from "../../fabric/physical/stored_registers.ts";
import { anonymize, anonymousName, disguiseBy } from "../../fabric/sources/sweep/anonymize.ts";
import { DISCOVERED, SOURCES } from "../../fabric/sources/table.ts";
import { NodeDescription, NodeInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { MlnxExtPortInfo, PortInfo } from "../../mad/attributes/port_info.ts";
import { AccessRegister } from "../../mad/vendor/mellanox/attributes.ts";
import { REGISTER_OFFSET } from "../../mad/vendor/mellanox/register.ts";
import { REGISTERS } from "../../mad/vendor/mellanox/registers.ts";
import { assert } from "../lab/assert.ts";
import { healthyCapture } from "../lab/health.ts";
import { ibtool, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";

const DISGUISE = disguiseBy(Uint8Array.of(1));
const STORED = [...new Set(SOURCES.flatMap(({ stored }) => stored))].map(({ attribute }) => attribute);
const RECORDS = SOURCES.flatMap(({ records = [] }) => records).map(({ attribute }) => attribute);
/** What a reply has room for. */
const roomFor = (attribute) => 256 - attribute.class.dataOffset;

const saved = async (capture) =>
  await decodeSnapshot(await encodeSnapshot(anonymize(capture, DISGUISE)), "test");
const random = new Random(1);
/** Letters, with a NUL here and there, so that each text ends early and has more letters behind it. */
const noise = (length) => random.bytes(length).map((byte, index) => index % 7 === 6 ? 0 : 0x61 + byte % 26);

/** Floats are rounded when they are decoded, so the bytes cannot simply be rebuilt from the values. */
function assertOnlyFields(layout, bytes) {
  const values = layout.decode(bytes);
  const [onZeros, onOnes] = [0, 0xff].map((fill) =>
    layout.encode(values, new Uint8Array(bytes.length).fill(fill))
  );
  assert(
    !bytes.some((byte, at) => byte & (onZeros[at] ^ onOnes[at])),
    `${layout.name} has a bit outside its fields`,
  );
  const texts = Object.entries(values).filter(([, value]) => typeof value === "string");
  const retyped = layout.encode(Object.fromEntries(texts), bytes.slice());
  assert.equal(bytesToHex(bytes), bytesToHex(retyped), `${layout.name} has bytes behind a text`);
}

Deno.test("no byte outside a field survives, in any source, register or record", async () => {
  const capture = { ...healthyCapture(), attributes: new AttributeStore() }, store = capture.attributes;
  const [node] = capture.topology.nodes;
  for (const attribute of STORED) store.set(node, attribute, {}, noise(roomFor(attribute)));
  for (const register of REGISTERS) {
    store.set(node, AccessRegister, registerKey(register), noise(AccessRegister.bytes));
  }
  for (const record of RECORDS) store.subnet.set(record.match(), [noise(record.bytes)]);

  const { topology: { nodes: [copy] }, attributes } = await saved(capture);
  for (const attribute of STORED) assertOnlyFields(attribute, attributes.get(copy, attribute));
  for (const register of REGISTERS) {
    const bytes = attributes.get(copy, AccessRegister, registerKey(register));
    assert(!bytes.subarray(0, REGISTER_OFFSET).some(Boolean), register.name);
    assertOnlyFields(register, bytes.subarray(REGISTER_OFFSET));
  }
  for (const record of RECORDS) assertOnlyFields(record, attributes.subnet.answer(record.match())[0]);
});

Deno.test("no byte outside a field survives in the topology's own attributes, wherever they are kept", async () => {
  const capture = healthyCapture(), node = capture.topology.switches[0];
  const placesOf = ({ info, descriptionBytes, switchInfo, ports }) => [
    [NodeInfo, info],
    [NodeDescription, descriptionBytes],
    [SwitchInfo, switchInfo],
    [PortInfo, ports[1].info],
    [MlnxExtPortInfo, ports[1].mlnxInfo],
  ];
  node.ports[1].mlnxInfo = new Uint8Array(64);
  for (const [layout, bytes] of placesOf(node)) {
    bytes.set(layout.encode(layout.decode(bytes), new Uint8Array(64).fill(0xff)));
  }
  for (const { attribute } of DISCOVERED) capture.attributes.set(node, attribute, {}, noise(64));
  const unknown = { class: { id: 1 }, id: 0xff77 };
  capture.attributes.setTable(node, unknown, noise(64));

  const { topology, attributes } = await saved(capture), [copy] = topology.switches;
  for (const [layout, bytes] of placesOf(copy)) assertOnlyFields(layout, bytes);
  for (const { attribute } of DISCOVERED) {
    assert(placesOf(copy).some(([layout]) => layout === attribute), attribute.name);
    assert.equal(attributes.get(copy, attribute), undefined);
  }
  assert.equal(attributes.table(copy, unknown), undefined);
});

Deno.test("a port's label stays only if it is a number", async () => {
  const capture = healthyCapture(), labels = ["1/17/2", "sw17p2pl4", "ib0", "to gpu-07", "hall2/1"];
  labels.forEach((label, index) => capture.topology.switches[0].ports[index + 1].label = label);
  const { ports } = (await saved(capture)).topology.switches[0];
  assert.deepEqual(ports.slice(1, 6).map(({ label }) => label), [
    ...labels.slice(0, 3),
    undefined,
    undefined,
  ]);
});

Deno.test("a host's adapters keep a common name, however the host and the device are joined", () => {
  const names = ["gpu-07 mlx5_0", "gpu-07/mlx5_1", "gpu-07-mlx5_2"]
    .map((description) => anonymousName({ description }, DISGUISE));
  assert.deepEqual(names, [0, 1, 2].map((device) => `host-${DISGUISE.word("gpu-07")} mlx5_${device}`));
});

Deno.test("two runs share no replacement, unless they are given one secret", async () => {
  using scratch = new Scratch();
  const guidsOf = async (...flags) => {
    const path = `${scratch.path}/saved`;
    await ibtool(["snapshot", "--fabric", "sample", "--anonymize", ...flags, path]);
    return (await decodeSnapshot(Deno.readFileSync(path), path)).topology.nodes.map(({ guid }) => guid);
  };
  const first = await guidsOf(), secret = ["--secret-file", scratch.write("secret", "words")];
  assert.deepEqual((await guidsOf()).filter((guid) => first.includes(guid)), []);
  assert.deepEqual(await guidsOf(...secret), await guidsOf(...secret));
});

Deno.test("a key file of version 1 names its nodes", async () => {
  using scratch = new Scratch();
  const key = scratch.write(
    "site.key",
    "# ibtool anonymization key 1: anonymous GUID, real GUID, anonymous name, real name\n" +
      '0x02aabbccddeeff00\t0x0002c90300c000b0\t"host-3fa9c2d1e0 mlx5_0"\t"gpu-07 mlx5_0"\n',
  );
  for (const target of ["host-3fa9c2d1e0", "0x02aabbccddeeff00"]) {
    assert.match(
      (await ibtool(["show", target, "--fabric", "sample", "--anonymize-key", key])).stdout,
      /gpu-07/,
    );
  }
});
