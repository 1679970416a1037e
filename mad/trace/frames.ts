/** The packets that carry a MAD on a link. The kernel shows only the MAD and its address, so the rest is rebuilt. */
import { isSubnetManagement, SUBNET_ADMINISTRATION } from "../wire/classes.ts";
import { gid, octets, uint } from "../wire/field.ts";
import { gidOf, gidText } from "../wire/gid.ts";
import { Layout } from "../wire/layout.ts";
import { classIdOf, GSI_QKEY, MAD_BYTES } from "../wire/packet.ts";
import { RmppFlag, RmppHeader } from "../wire/rmpp.ts";
import { PERMISSIVE_LID } from "../wire/route.ts";
import type { WireEvent } from "./tap.ts";

/** IBA 7.7. */
const LocalRouteHeader = new Layout("LRH", 8, {
  lane: uint({ at: 0, bits: 4 }),
  sl: uint({ at: 8, bits: 4 }),
  nextHeader: uint({ at: 14, bits: 2 }),
  dlid: uint({ at: 16, bits: 16 }),
  words: uint({ at: 37, bits: 11 }),
  slid: uint({ at: 48, bits: 16 }),
});

/** IBA 8.3. */
const GlobalRouteHeader = new Layout("GRH", 40, {
  version: uint({ at: 0, bits: 4 }),
  trafficClass: uint({ at: 4, bits: 8 }),
  flowLabel: uint({ at: 12, bits: 20 }),
  payloadBytes: uint({ at: 32, bits: 16 }),
  nextHeader: uint({ at: 48, bits: 8 }),
  hopLimit: uint({ at: 56, bits: 8 }),
  sgid: gid({ at: 64 }),
  dgid: gid({ at: 192 }),
});

/** The base and datagram transport headers (IBA 9.2, 9.3.2), the MAD, and the invariant CRC, left at zero. */
const Datagram = new Layout("datagram", 280, {
  opcode: uint({ at: 0, bits: 8 }),
  pkey: uint({ at: 16, bits: 16 }),
  destinationQp: uint({ at: 40, bits: 24 }),
  qkey: uint({ at: 96, bits: 32 }),
  sourceQp: uint({ at: 136, bits: 24 }),
  mad: octets({ at: 160, bytes: MAD_BYTES }),
});

const UNRELIABLE_SEND = 0x64;
const NEXT_IS_TRANSPORT = 2;
const NEXT_IS_GLOBAL = 3;
const GLOBAL_NEXT_IS_TRANSPORT = 0x1b;
const VARIANT_CRC_BYTES = 2;
const DEFAULT_PKEY = 0xffff;

/** Splits a reply that the kernel has reassembled into its RMPP segments again. */
function segmentsOf(message: Uint8Array): Uint8Array[] {
  if (message.length <= MAD_BYTES) return [message];
  const { dataOffset } = SUBNET_ADMINISTRATION;
  const room = MAD_BYTES - dataOffset;
  const dataBytes = message.length - dataOffset;
  const count = Math.ceil(dataBytes / room);
  // The payload of each segment counts the class's own header again.
  const overhead = dataOffset - RmppHeader.bytes;
  return Array.from({ length: count }, (_, index) => {
    const isFirst = index === 0;
    const isLast = index === count - 1;
    const segment = new Uint8Array(MAD_BYTES);
    const data = message.subarray(dataOffset + index * room, dataOffset + (index + 1) * room);
    segment.set(message.subarray(0, dataOffset));
    segment.set(data, dataOffset);
    // The first segment gives the length of the whole payload, and the last one its own.
    const ownLength = isLast ? data.length + overhead : 0;
    return RmppHeader.encode({
      rmppFlags: RmppFlag.Active | (isFirst ? RmppFlag.First : 0) | (isLast ? RmppFlag.Last : 0),
      segment: index + 1,
      payloadLength: isFirst ? dataBytes + count * overhead : ownLength,
    }, segment);
  });
}

export function framesOf({ kind, mad, address, localPort }: WireEvent): Uint8Array[] {
  const isSmp = isSubnetManagement(classIdOf(mad));
  const { global, lid } = address;
  const sourceFirst = <T>(local: T, remote: T): T[] => kind === "sent" ? [local, remote] : [remote, local];
  const [slid, dlid] = sourceFirst(lid === PERMISSIVE_LID ? lid : localPort.lid, lid);
  const [sourceQp, destinationQp] = isSmp ? [0, 0] : sourceFirst(1, address.qp);
  const start = LocalRouteHeader.bytes + (global ? GlobalRouteHeader.bytes : 0);
  const headers = new Uint8Array(start + Datagram.bytes + VARIANT_CRC_BYTES);
  LocalRouteHeader.encode({
    slid,
    dlid,
    lane: isSmp ? 15 : 0,
    sl: address.sl,
    words: (start + Datagram.bytes) / 4,
    nextHeader: global ? NEXT_IS_GLOBAL : NEXT_IS_TRANSPORT,
  }, headers);
  if (global) {
    const { trafficClass, flowLabel, hopLimit } = global;
    const [sgid, dgid] = sourceFirst(gidOf(localPort.gidPrefix, localPort.guid), gidText(global.gid));
    GlobalRouteHeader.encode({
      version: 6,
      trafficClass,
      flowLabel,
      hopLimit,
      sgid,
      dgid,
      payloadBytes: Datagram.bytes,
      nextHeader: GLOBAL_NEXT_IS_TRANSPORT,
    }, headers.subarray(LocalRouteHeader.bytes));
  }
  const pkey = localPort.pkeys[address.pkeyIndex] ?? DEFAULT_PKEY;
  const qkey = kind === "sent" ? address.qkey : GSI_QKEY;
  const keys = isSmp ? { pkey: DEFAULT_PKEY, qkey: 0 } : { pkey, qkey };
  Datagram.encode({ opcode: UNRELIABLE_SEND, sourceQp, destinationQp, ...keys }, headers.subarray(start));
  return segmentsOf(mad).map((segment) => {
    const frame = headers.slice();
    Datagram.fields.mad.set(frame, segment, start);
    return frame;
  });
}
