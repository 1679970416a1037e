/** Reads and resets one performance attribute of one port. */
import { PortCounters, PortCountersExtended } from "../attributes/counters.ts";
import { PortExtendedSpeedsCounters } from "../attributes/optional_counters.ts";
import type { MadClient } from "../engine/client.ts";
import { Method, PERFORMANCE } from "../wire/classes.ts";
import type { Outcome } from "../wire/errors.ts";
import type { AttributeSpec } from "../wire/layout.ts";
import type { LidRoute } from "../wire/route.ts";

/** The bits of a reset mask. Those from 16 up go in the attribute's second selector. */
export const Reset = {
  Errors: 0x0fff,
  Traffic: 0xf000,
  XmitWait: 1 << 16,
  Qp1Dropped: 1 << 17,
  ExtendedTotals: 0x0f,
  ExtendedByCast: 0xf0,
  ExtendedErrors: 0x0fff0000,
  ExtendedXmitWait: 1 << 28,
  ExtendedQp1Dropped: 1 << 29,
} as const;

/** The reply's data, with whatever follows the attribute. */
export function readCounters(
  mad: MadClient,
  attribute: AttributeSpec,
  route: LidRoute,
  port: number,
): Promise<Outcome<Uint8Array>> {
  const { dataOffset } = PERFORMANCE;
  return mad.attempt(
    { attribute, route, data: Uint8Array.of(0, port) },
    (reply) => reply.slice(dataOffset),
  );
}

function selection({ id }: AttributeSpec, portSelect: number, mask: bigint): Uint8Array {
  if (id === PortExtendedSpeedsCounters.id) {
    return PortExtendedSpeedsCounters.encode({ portSelect, counterSelect: mask });
  }
  const counterSelect = Number(mask & 0xffffn);
  const upper = Number(mask >> 16n & 0xffffn);
  return id === PortCountersExtended.id
    ? PortCountersExtended.encode({ portSelect, counterSelect, counterSelect2: upper })
    : PortCounters.encode({ portSelect, counterSelect, counterSelect2: upper & 0xff });
}

/** Zeroes the counters that `mask` selects. */
export function resetCounters(
  mad: MadClient,
  attribute: AttributeSpec,
  route: LidRoute,
  port: number,
  mask: bigint,
): Promise<Outcome<void>> {
  return mad.attempt(
    { attribute, route, method: Method.Set, data: selection(attribute, port, mask) },
    () => {},
  );
}
