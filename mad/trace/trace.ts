/** What a trace says of each packet. */
import { Echo } from "../transport/transport.ts";
import { DIRECTED_SUBNET_MANAGEMENT } from "../wire/classes.ts";
import type { Json } from "../wire/field.ts";
import type { ShowOptions } from "../wire/layout.ts";
import { classIdOf, MAD_BYTES, MadHeader, Offset } from "../wire/packet.ts";
import { MAX_HOPS, PERMISSIVE_LID, routeText } from "../wire/route.ts";
import { DecodedMad } from "./decode.ts";
import type { WireEvent } from "./tap.ts";

function farEnd({ mad, address: { lid } }: WireEvent): string | undefined {
  if (classIdOf(mad) !== DIRECTED_SUBNET_MANAGEMENT.id) return routeText({ kind: "lid", lid });
  // A request that comes back is only a header, without its path.
  if (mad.length < MAD_BYTES) return undefined;
  const hops = Math.min(MadHeader.fields.hopCount.get(mad), MAX_HOPS);
  const path = [...mad.subarray(Offset.path + 1, Offset.path + 1 + hops)];
  return routeText({ kind: "directed", path, viaLid: lid && lid !== PERMISSIVE_LID ? lid : undefined });
}

function outcomeOf({ kind, status }: WireEvent): string {
  if (kind !== "unanswered") return kind;
  return status === Echo.NotCaptured ? "not-captured" : "timeout";
}

/** One line, without its end. */
export function traceLine(event: WireEvent): string {
  const { kind, mad, atMs, transaction, retry, roundTripMs } = event;
  const end = farEnd(event);
  let line = `${atMs.toFixed(3).padStart(10)} ms`;
  if (transaction) line += ` #${transaction}`;
  line += ` ${outcomeOf(event)}`;
  if (end) line += kind === "received" ? ` from ${end}` : ` to ${end}`;
  if (retry) line += `, retry ${retry}`;
  if (roundTripMs !== undefined) line += `, after ${roundTripMs.toFixed(3)} ms`;
  return `${line}: ${new DecodedMad(mad).summary}`;
}

/** The line, then every field of the packet, indented. */
export function traceText(event: WireEvent, options: ShowOptions): string {
  const fields = event.kind === "unanswered" ? "" : new DecodedMad(event.mad, options).text();
  return `${traceLine(event)}\n${fields.replace(/^(?=.)/gm, "    ")}`;
}

export function traceJson(event: WireEvent, options: ShowOptions): Json {
  const { mad, atMs, transaction, retry, roundTripMs, address: { lid, qp, sl, pkeyIndex } } = event;
  const rounded = (milliseconds: number): number => Number(milliseconds.toFixed(3));
  return {
    event: outcomeOf(event),
    atMs: rounded(atMs),
    transaction,
    retry,
    roundTripMs: roundTripMs && rounded(roundTripMs),
    address: { lid, qp, sl, pkeyIndex },
    mad: new DecodedMad(mad, options).json(),
  };
}
