import { ClassPortInfo } from "../../mad/attributes/class_port_info.ts";
import { PortCounters, PortCountersExtended } from "../../mad/attributes/counters.ts";
import * as node from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import * as records from "../../mad/attributes/records.ts";
import * as services from "../../mad/attributes/service_records.ts";
import * as tables from "../../mad/attributes/tables.ts";
import { uint } from "../../mad/wire/field.ts";
import { gidOf, gidText, parseGid } from "../../mad/wire/gid.ts";
import { Layout } from "../../mad/wire/layout.ts";
import { parseDirectedRoute, pathText } from "../../mad/wire/route.ts";
import { assert } from "../lab/assert.ts";
import { Random } from "../lab/random.ts";

Deno.test("every layout survives a round trip, and no two of its fields overlap", () => {
  const layouts = [
    { PortInfo, ClassPortInfo, PortCounters, PortCountersExtended },
    node,
    records,
    services,
    tables,
  ]
    .flatMap(Object.values).filter((value) => value instanceof Layout);
  assert(layouts.length > 25);
  const random = new Random(2);
  for (const layout of layouts) {
    const value = layout.decode(
      random.bytes(layout.bytes).map((byte) =>
        "description" in layout.fields || "name" in layout.fields ? byte & 0x7f : byte
      ),
    );
    assert.deepEqual(layout.decode(layout.encode(value)), value, layout.name);
    const used = new Uint8Array(layout.bytes), ones = layout.decode(new Uint8Array(layout.bytes).fill(0xff));
    for (const key of Object.keys(ones).filter((key) => key !== "description" && key !== "name")) {
      layout.encode({ [key]: ones[key] }).forEach((byte, index) => {
        assert.equal(used[index] & byte, 0, `${layout.name}.${key}`);
        used[index] |= byte;
      });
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
  const { LinkRecord, PortInfoRecord, NodeRecord } = records;
  assert.equal(LinkRecord.match({ fromLid: 7, toLid: 9 }).componentMask, 0b1001n);
  assert.equal(
    PortInfoRecord.match({ state: 4, extendedSpeedEnabled: 1 }).componentMask,
    1n << 15n | 1n << 57n,
  );
  assert.equal(NodeRecord.match({ description: "x" }).componentMask, 1n << 14n);
  assert.equal(services.PathRecord.match({ serviceId: 1n, qosClass: 2 }).componentMask, 0x4003n);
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
