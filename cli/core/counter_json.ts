import type { CounterName, CounterReading } from "../../fabric/counters/reading.ts";
import type { JsonObject } from "../../fabric/naming/describe.ts";
import type { Layout } from "../../mad/wire/layout.ts";

/** Counts are decimal strings whatever their width. A counter that the port lacks is left out. */
export function readingJson(reading: CounterReading, names: readonly CounterName[]): JsonObject {
  const present = names.filter((name) => reading.value(name) !== undefined);
  const bytes = (name: "xmitData" | "rcvData"): string | undefined =>
    present.includes(name) ? String(reading.bytes(name)) : undefined;
  return {
    counters: Object.fromEntries(present.map((name) => [name, String(reading.value(name))])),
    xmitBytes: bytes("xmitData"),
    rcvBytes: bytes("rcvData"),
    saturated: present.filter((name) => reading.isSaturated(name)),
  };
}

/** The keys of an attribute's counters, which are all its fields but the selectors. */
export function counterKeys({ fields }: Layout): string[] {
  return Object.keys(fields).filter((key) => !/^(port|counter)Select/.test(key));
}

/** {@link readingJson} for an attribute whose counters all mean something. */
export function attributeJson(attribute: Layout, data: Uint8Array): JsonObject {
  const keys = counterKeys(attribute);
  const count = (key: string): bigint => BigInt(attribute.field(key).get(data) as number);
  return {
    counters: Object.fromEntries(keys.map((key) => [key, String(count(key))])),
    saturated: keys.filter((key) => count(key) === (1n << BigInt(attribute.field(key).bits)) - 1n),
  };
}
