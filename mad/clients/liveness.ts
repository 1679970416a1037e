/** The two vendor classes by which ibping and ibsysstat ask a program on another host. */
import { cString } from "../../base/text.ts";
import type { MadClient, RequestOptions } from "../engine/client.ts";
import { type ManagementClass, Method } from "../wire/classes.ts";
import { MAD_BYTES, MadHeader } from "../wire/packet.ts";
import type { Route } from "../wire/route.ts";

const OPENIB_OUI = 0x001405;
export const SysstatAttribute = { ping: 0x10, host: 0x11, cpu: 0x12 } as const;

const DATA_OFFSET = 40;
/** As much as the C client has room for. */
const MAX_REPLY_BYTES = 65_000;
/** Version 1, type 0 (the kernel fills it in), no response time, and the flag that asks for segmentation. */
const ACTIVE_RMPP_HEADER = [1, 0, 0xf9];

export function pingClass(oui = OPENIB_OUI): ManagementClass {
  return { name: "Ping", id: 0x32, version: 1, dataOffset: DATA_OFFSET, oui };
}

export function sysstatClass(oui = OPENIB_OUI): ManagementClass {
  return { name: "Sysstat", id: 0x33, version: 1, dataOffset: DATA_OFFSET, oui, rmpp: true };
}

/** The text with which the server answers for an attribute. Rejects with a `MadError`. */
export async function askServer(
  mad: MadClient,
  managementClass: ManagementClass,
  id: number,
  route: Route,
  options?: RequestOptions,
): Promise<string> {
  const attribute = { name: managementClass.name, class: managementClass, id, bytes: 0 };
  return cString((await mad.request({ ...options, attribute, route })).subarray(DATA_OFFSET));
}

/** Answers each request with the text for its attribute, until the result is disposed of. */
export function serveText(
  mad: MadClient,
  managementClass: ManagementClass,
  textOf: (attributeId: number) => string,
  onFailure: (error: unknown) => void,
): Disposable {
  const room = (managementClass.rmpp ? MAX_REPLY_BYTES : MAD_BYTES) - DATA_OFFSET;
  return mad.listen(managementClass, [Method.Get], ({ mad: request, respond }) => {
    const text = new TextEncoder().encode(textOf(MadHeader.fields.attributeId.get(request)));
    const length = Math.min(text.length, room - 1);
    const data = new Uint8Array(Math.max(length + 1, MAD_BYTES - DATA_OFFSET));
    data.set(text.subarray(0, length));
    // The reply's headers are copied from the request.
    request.fill(0, MadHeader.bytes, DATA_OFFSET - 4);
    if (DATA_OFFSET + data.length > MAD_BYTES) request.set(ACTIVE_RMPP_HEADER, MadHeader.bytes);
    try {
      respond(data);
    } catch (error) {
      onFailure(error);
    }
  });
}
