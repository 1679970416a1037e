/** The physical layer as plain data. A `SwitchHealth` is that already. */
import { endJson, type JsonObject } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { PortPhysical } from "./layer.ts";

/** Counters are decimal strings, as everywhere in JSON. */
export function portPhysicalJson(end: PortPhysical, names: NameMap): JsonObject {
  const { port, ber, histogram, ...plain } = end;
  return {
    ...endJson(port, names),
    ...plain,
    ber: ber && {
      ...ber,
      receivedBits: ber.receivedBits?.toString(),
      effectiveErrors: ber.effectiveErrors?.toString(),
      symbolErrors: ber.symbolErrors?.toString(),
      rawErrorsByLane: ber.rawErrorsByLane?.map(String),
    },
    histogram: histogram?.map((bin) => ({ ...bin, blocks: String(bin.blocks) })),
  };
}
