// Fields, and what must hold of every table under mad/, wherever it is defined.
import { Entries } from "../../mad/attributes/congestion.ts";
import { PortCountersExtended } from "../../mad/attributes/counters.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { LinkRecord, NodeRecord, PortInfoRecord } from "../../mad/attributes/records.ts";
import { ATTRIBUTES } from "../../mad/attributes/registry.ts";
import { PathRecord } from "../../mad/attributes/service_records.ts";
import { uint } from "../../mad/wire/field.ts";
import { gidOf, gidText, parseGid } from "../../mad/wire/gid.ts";
import { Attribute, Layout } from "../../mad/wire/layout.ts";
import { MAD_BYTES } from "../../mad/wire/packet.ts";
import { parseDirectedRoute, pathText } from "../../mad/wire/route.ts";
import { assert } from "../lab/assert.ts";
import { ROOT } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { sourceFiles } from "../lab/source_tree.ts";

/** Attributes that share their class and id, because something else in the MAD or on the link tells them apart. */
const SHARED_IDS = [
  // The link's FEC mode.
  ["PortExtendedSpeedsCounters", "PortExtendedSpeedsCounters with RS-FEC Active"],
  // The attribute modifier.
  ["CpuAccess", "GpioAccess", "I2cAccess"],
];
/** Names that the specification gives to an attribute of several classes. */
const SHARED_NAMES = ["ClassPortInfo", "Notice"];

const SOURCES = sourceFiles(["mad"]);
const modules = await Promise.all([...SOURCES.keys()].map((path) => import(`${ROOT}/${path}`)));
const exported = modules.flatMap(Object.values).map((value) =>
  value instanceof Entries ? value.layout : value
);
const LAYOUTS = [...new Set([...ATTRIBUTES, ...exported.filter((value) => value instanceof Layout)])];

const repeats = (keyOf) => [...Map.groupBy(ATTRIBUTES, keyOf).values()].filter((group) => group.length > 1);
const isText = (field) => field.get(new Uint8Array(MAD_BYTES)) === "";

/** A mask of the bits that a field writes when it holds its largest value. */
function bitsOf({ bytes }, field) {
  const ones = new Uint8Array(bytes).fill(0xff);
  const written = new Uint8Array(bytes);
  // Bytes of all ones are no text, so a text field is found by what it clears.
  if (isText(field)) {
    field.set(ones, "");
    return ones.map((byte) => ~byte);
  }
  field.set(written, field.get(ones));
  return written;
}

Deno.test("the registry has every attribute that a module under mad/ exports", () => {
  const attributes = exported.filter((value) => value instanceof Attribute);
  assert.deepEqual(attributes.filter((value) => !ATTRIBUTES.includes(value)).map(({ name }) => name), []);
  assert.equal(new Set(attributes).size, ATTRIBUTES.length);
  assert(ATTRIBUTES.length > 80 && LAYOUTS.length > ATTRIBUTES.length + 20);
});

Deno.test("no module under mad/ keeps an attribute to itself, out of the registry's sight", () => {
  const signatures = [...SOURCES.values()].join("").matchAll(/function (\w+)[^{]*\): Attribute</g);
  const makers = ["new Attribute", ...Array.from(signatures, ([, name]) => name)];
  assert(makers.includes("attribute") && makers.includes("congestion"), makers.join());
  const unexported = new RegExp(`(?<!export )const \\w+(: .*)? =\\s+(${makers.join("|")})\\(`);
  for (const [path, text] of SOURCES) assert.doesNotMatch(text, unexported, path);
});

Deno.test("a class and an id name one attribute", () => {
  const groups = repeats((attribute) => `${attribute.class.id} ${attribute.id}`);
  assert.deepEqual(groups.map((group) => group.map(({ name }) => name).sort()), SHARED_IDS);
});

Deno.test("a name belongs to one attribute, and a class id to one class", () => {
  const groups = repeats(({ name }) => name.toLowerCase());
  assert.deepEqual(groups.map(([{ name }]) => name).sort(), SHARED_NAMES);
  assert.deepEqual(repeats((attribute) => `${attribute.class.id} ${attribute.name}`), []);
  for (const group of repeats((attribute) => attribute.class.id)) {
    const descriptions = group.map(({ class: { name, version, key } }) =>
      JSON.stringify([name, version, key])
    );
    assert.equal(new Set(descriptions).size, 1, descriptions.join());
  }
});

Deno.test("every attribute fits in a MAD", () => {
  for (const { name, bytes, class: { dataOffset } } of ATTRIBUTES) {
    assert(dataOffset + bytes <= MAD_BYTES, name);
  }
});

Deno.test("no two fields of a table overlap", () => {
  for (const layout of LAYOUTS) {
    const used = new Uint8Array(layout.bytes);
    for (const [key, field] of Object.entries(layout.fields)) {
      const mask = bitsOf(layout, field);
      assert(mask.some(Boolean), `${layout.name}.${key} writes nothing`);
      mask.forEach((byte, index) => {
        assert.equal(used[index] & byte, 0, `${layout.name}.${key} overlaps another field in byte ${index}`);
        used[index] |= byte;
      });
    }
  }
});

Deno.test("decoding and encoding a table keeps every bit of its fields, and sets no other", () => {
  const random = new Random(2);
  for (const layout of LAYOUTS) {
    const fields = Object.values(layout.fields);
    const masks = fields.map((field) => bitsOf(layout, field));
    const covered = (byte, index) => masks.reduce((kept, mask) => kept | byte & mask[index], 0);
    for (let round = 0; round < 10; round++) {
      const bytes = random.bytes(layout.bytes).map(covered);
      for (const field of fields.filter(isText)) {
        field.set(bytes, "x".repeat(random.below(field.bits / 8 + 1)));
      }
      assert.deepEqual(layout.encode(layout.decode(bytes)), bytes, layout.name);
    }
  }
});

Deno.test("a field of any width and offset writes its own bits and no others", () => {
  const random = new Random(3), asNumber = (bytes) => new DataView(bytes.buffer).getBigUint64(0);
  for (let at = 0; at < 24; at++) {
    for (let bits = 1; bits <= 32; bits++) {
      const field = uint({ at, bits }),
        bytes = random.bytes(8),
        value = random.below(2 ** bits),
        shift = BigInt(64 - at - bits);
      const expected = asNumber(bytes) & ~((1n << BigInt(bits)) - 1n << shift) | BigInt(value) << shift;
      field.set(bytes, value);
      assert.deepEqual([asNumber(bytes), field.get(bytes)], [expected, value]);
    }
  }
});

Deno.test("masks come from the fields given, and bad values are refused by name", () => {
  assert.equal(LinkRecord.match({ fromLid: 7, toLid: 9 }).componentMask, 0b1001n);
  assert.equal(
    PortInfoRecord.match({ state: 4, extendedSpeedEnabled: 1 }).componentMask,
    1n << 15n | 1n << 57n,
  );
  assert.equal(NodeRecord.match({ description: "x" }).componentMask, 1n << 14n);
  assert.equal(PathRecord.match({ serviceId: 1n, qosClass: 2 }).componentMask, 0x4003n);
  assert.throws(() => LinkRecord.encode({ fromPort: 256 }), /FromPort holds 8 bits/);
  assert.throws(() => LinkRecord.encode({ fromlid: 1 }), /no field "fromlid"/);
  assert.throws(() => PortInfo.decode(new Uint8Array(63)), /64 bytes/);
});

Deno.test("JSON has hex GUIDs and decimal counters, and no keys unless asked", () => {
  assert.deepEqual(PortCountersExtended.json({ xmitData: 2n ** 64n - 1n }), {
    xmitData: "18446744073709551615",
  });
  const info = { mKey: 5n, gidPrefix: 0xfe80n << 48n };
  assert.deepEqual(PortInfo.json(info), { gidPrefix: "0xfe80000000000000" });
  assert.equal(PortInfo.json(info, { showKeys: true }).mKey, "0x0000000000000005");
  assert.match(PortInfo.dump(info), /^Mkey:\.+<not displayed>$/m);
});

Deno.test("routes and GIDs print as they parse", () => {
  for (const text of ["0,1,4", " 0, 1, 4 ", "0,1,4,", "0,01,04"]) {
    assert.equal(pathText(parseDirectedRoute(text)), "0,1,4");
  }
  for (const text of ["", "0,256", "0,x", "0" + ",1".repeat(64)]) {
    assert.throws(() => parseDirectedRoute(text), /port|hops/);
  }
  for (const gid of ["::", "::1", "ff12:401b:ffff::ffff:ffff", "fe80::"]) {
    assert.equal(gidText(parseGid(gid)), gid);
  }
  assert.equal(gidOf(0xfe80n << 48n, 0x2c90300a1b2c3n), "fe80::2:c903:a1:b2c3");
  assert.throws(() => parseGid("fe80::1::2"), /not a GID/);
});
