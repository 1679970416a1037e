// What must hold of every table under mad/, wherever it is defined.
import { Entries } from "../../mad/attributes/congestion.ts";
import { ATTRIBUTES } from "../../mad/attributes/registry.ts";
import { Attribute, Layout } from "../../mad/wire/layout.ts";
import { MAD_BYTES } from "../../mad/wire/packet.ts";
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
