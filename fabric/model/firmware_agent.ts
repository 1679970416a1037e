import { VENDOR_SPECIFIC } from "../../mad/vendor/mellanox/attributes.ts";
import { Method } from "../../mad/wire/classes.ts";
import { responseTo } from "../../mad/wire/packet.ts";
import type { Answer, Delivery } from "./agent.ts";

/** Answers Mellanox's vendor class with what a snapshot holds of it: the firmware version. */
export function firmwareAgent({ model, port, mad, method, attributeId }: Delivery): Answer {
  const answer = model.capture.attributes.answer(
    port.node,
    { class: VENDOR_SPECIFIC, id: attributeId },
    0,
    0,
  );
  if (method !== Method.Get || answer === undefined) return "not-captured";
  return answer instanceof Uint8Array
    ? { mad: responseTo(mad, VENDOR_SPECIFIC.dataOffset, 0, answer) }
    : answer;
}
