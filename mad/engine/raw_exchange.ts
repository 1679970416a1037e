import { Echo } from "../transport/transport.ts";
import { MadError, MadTimeoutError } from "../wire/errors.ts";
import { addressOf, isResponse, type Request, RequestPacker, tidOf, wireClass } from "../wire/packet.ts";
import type { MadClient } from "./client.ts";

const TRIES = 3;
/** For the kernel's word that a try has timed out. */
const GRACE_MS = 50;

/**
 * Sends a Get past the engine, and returns the reply whatever its status, which the engine would turn into an
 * error. Nothing else may be in flight.
 */
export function getRaw(
  { transport, settings, port }: MadClient,
  request: Pick<Request, "attribute" | "route" | "modifier">,
): Uint8Array | MadError {
  const firstTid = 0x40000000 + Math.floor(Math.random() * 0x10000000);
  for (let tid = firstTid; tid < firstTid + TRIES; tid++) {
    const packet = new RequestPacker().pack(request, tid, settings, port.lid);
    transport.send(wireClass(request), packet, addressOf(request, settings.pkeyIndex), settings.timeoutMs);
    const deadline = transport.now() + settings.timeoutMs + GRACE_MS;
    for (let left; (left = deadline - transport.now()) > 0;) {
      const reply = transport.receive(left);
      if (!reply || tidOf(reply.mad) !== tid) continue;
      if (reply.status === Echo.NotCaptured) {
        return new MadError("not-captured", request, "not captured in the fabric file");
      }
      if (reply.status) break;
      if (isResponse(reply.mad) && reply.mad.length >= packet.length) return reply.mad.slice();
    }
  }
  return new MadTimeoutError(request, TRIES, Boolean(settings.mKey));
}
