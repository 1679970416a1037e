import { hex } from "../../base/text.ts";
import { ClassPortInfo } from "../attributes/class_port_info.ts";
import type { UmadAddress } from "../transport/transport.ts";
import { parseGid } from "../wire/gid.ts";
import { isUnicastLid } from "../wire/route.ts";

/** Where the ClassPortInfo of a redirect sends us, or why it cannot be followed (IBA 13.5.2). */
export function redirectedAddress(
  data: Uint8Array,
  from: UmadAddress,
  pkeys: readonly number[],
): UmadAddress | string {
  if (data.length < ClassPortInfo.bytes) return "the redirect was cut short";
  const info = ClassPortInfo.decode(data);
  const partition = info.redirectPKey & 0x7fff;
  const pkeyIndex = partition ? pkeys.findIndex((pkey) => (pkey & 0x7fff) === partition) : from.pkeyIndex;
  if (pkeyIndex < 0) {
    return `redirected to partition 0x${hex(partition, 4)}, of which the local port is no member`;
  }
  if (info.redirectLid && !isUnicastLid(info.redirectLid)) {
    return `redirected to the invalid LID ${info.redirectLid}`;
  }
  return {
    lid: info.redirectLid || from.lid,
    qp: info.redirectQp || from.qp,
    qkey: info.redirectQKey || from.qkey,
    sl: info.redirectSl,
    pkeyIndex,
    global: info.redirectGid === "::" ? undefined : {
      gid: parseGid(info.redirectGid),
      gidIndex: 0,
      hopLimit: 255,
      trafficClass: info.redirectTrafficClass,
      flowLabel: info.redirectFlowLabel,
    },
  };
}
