import type { ClassPortInfo } from "../attributes/class_port_info.ts";
import { PerformanceClassPortInfo, PortCounters, PortCountersExtended } from "../attributes/counters.ts";
import { PortExtendedSpeedsCounters } from "../attributes/optional_counters.ts";
import type { MadClient } from "../engine/client.ts";
import { Method, PERFORMANCE } from "../wire/classes.ts";
import { MadError, type Outcome, unwrap } from "../wire/errors.ts";
import type { Attribute, AttributeSpec, Fields, Values } from "../wire/layout.ts";
import type { Request } from "../wire/packet.ts";
import { type LidRoute, lidRoute } from "../wire/route.ts";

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

const ALL_BASIC = Reset.Errors | Reset.Traffic | Reset.XmitWait | Reset.Qp1Dropped;
const ALL_EXTENDED = Reset.ExtendedTotals | Reset.ExtendedByCast | Reset.ExtendedErrors |
  Reset.ExtendedXmitWait | Reset.ExtendedQp1Dropped;

function selectors(mask: number): { counterSelect: number; counterSelect2: number } {
  return { counterSelect: mask & 0xffff, counterSelect2: mask >>> 16 };
}

const PORT_SELECTIONS = Array.from({ length: 256 }, (_, port) => Uint8Array.of(0, port));

/** The start of a request for one port, which is the same in every attribute of the class. */
export function selectPort(port: number): Uint8Array {
  return PORT_SELECTIONS[port];
}

function selection({ id }: AttributeSpec, portSelect: number, mask: bigint): Uint8Array {
  if (id === PortExtendedSpeedsCounters.id) {
    return PortExtendedSpeedsCounters.encode({ portSelect, counterSelect: mask });
  }
  if (id === PortCountersExtended.id) {
    return PortCountersExtended.encode({ portSelect, ...selectors(Number(mask & 0xffffffffn)) });
  }
  return PortCounters.encode({ portSelect, ...selectors(Number(mask & 0xffffffn)) });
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

/** One port of the node at a LID. Port 255 is the sum of a switch's ports, where it supports that. */
export interface PortTarget {
  readonly lid: number;
  readonly port: number;
  readonly sl?: number;
}

export type PortTargets = PortTarget | readonly PortTarget[];

/** A value from one port, or from a list of ports an outcome for each, in their order. */
export type PortResult<To, T> = Promise<To extends readonly PortTarget[] ? Outcome<T>[] : T>;

/** Performance management. Each call takes one port, or a list of any length, which the engine paces. */
export class PerformanceClient {
  readonly #mad: MadClient;

  constructor(mad: MadClient) {
    this.#mad = mad;
  }

  /** Its capability masks say which counters the node has. */
  async classPortInfo(lid: number): Promise<ClassPortInfo> {
    return await this.#mad.get(PerformanceClassPortInfo, lidRoute(lid));
  }

  counters<To extends PortTargets>(to: To): PortResult<To, PortCounters> {
    return this.#send(PortCounters, to, Method.Get, {});
  }

  extendedCounters<To extends PortTargets>(to: To): PortResult<To, PortCountersExtended> {
    return this.#send(PortCountersExtended, to, Method.Get, {});
  }

  /** Zeroes PortCounters: all of them, or those of the masks given. */
  clear<To extends PortTargets>(
    to: To,
    select: Partial<Pick<PortCounters, "counterSelect" | "counterSelect2">> = selectors(ALL_BASIC),
  ): PortResult<To, PortCounters> {
    return this.#send(PortCounters, to, Method.Set, select);
  }

  /** Zeroes PortCountersExtended: all of them, or those of the masks given. */
  clearExtended<To extends PortTargets>(
    to: To,
    select: Partial<Pick<PortCountersExtended, "counterSelect" | "counterSelect2">> = selectors(ALL_EXTENDED),
  ): PortResult<To, PortCountersExtended> {
    return this.#send(PortCountersExtended, to, Method.Set, select);
  }

  async #send<F extends Fields, To extends PortTargets>(
    attribute: Attribute<F>,
    to: To,
    method: number,
    select: Partial<Values<F>>,
  ): PortResult<To, Values<F>> {
    const byPort: Uint8Array[] = [];
    // A bad target stops them all before anything is sent.
    const requests = [to as PortTargets].flat().map(({ lid, port, sl }): Request => {
      byPort[port] ??= attribute.encode({ ...select, portSelect: port ?? NaN });
      return { attribute, method, route: lidRoute(lid, { sl }), data: byPort[port] };
    });
    const outcomes = await this.#readAll(attribute, requests);
    return (Array.isArray(to) ? outcomes : unwrap(outcomes[0])) as Awaited<PortResult<To, Values<F>>>;
  }

  /** One promise for them all, and results of one shape: a sweep has tens of thousands. */
  #readAll<F extends Fields>(
    attribute: Attribute<F>,
    requests: readonly Request[],
  ): Promise<Outcome<Values<F>>[]> {
    const keys = Object.keys(attribute.fields);
    const fields = Object.values(attribute.fields);
    const blank: Record<string, unknown> = Object.fromEntries(keys.map((key) => [key, 0]));
    const read = (mad: Uint8Array): Values<F> => {
      const value = { ...blank };
      for (let at = 0; at < keys.length; at++) value[keys[at]] = fields[at].get(mad, PERFORMANCE.dataOffset);
      return value as Values<F>;
    };
    return new Promise((resolve) => {
      const outcomes = new Array<Outcome<Values<F>>>(requests.length);
      let left = requests.length;
      if (left === 0) resolve(outcomes);
      requests.forEach((request, index) =>
        this.#mad.submit(request, (result) => {
          outcomes[index] = result instanceof MadError
            ? { ok: false, error: result }
            : { ok: true, value: read(result) };
          left--;
          if (left === 0) resolve(outcomes);
        })
      );
    });
  }
}
