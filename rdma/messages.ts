/** Netlink messages and their attributes, to and from bytes. Every length is checked before it is used. */
import { IbtoolError } from "../base/errors.ts";
import { cString } from "../base/text.ts";
import { NETLINK_CONSTANTS as C, NETLINK_LAYOUTS } from "./protocol.ts";

const { "struct nlmsghdr": HEADER, "struct nlattr": ATTRIBUTE } = NETLINK_LAYOUTS;
const TYPE_MASK = 0xffff & ~(C.NLA_F_NESTED | C.NLA_F_NET_BYTEORDER);

export class MalformedMessage extends IbtoolError {
  constructor(fault: string) {
    super(`the kernel sent a malformed netlink message: ${fault}`);
  }
}

const aligned = (length: number): number => (length + 3) & ~3;
const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** The message type of one of the device family's commands. */
export function messageType(command: number): number {
  return C.RDMA_NL_NLDEV << 10 | command;
}

export class NetlinkAttribute {
  constructor(readonly type: number, readonly bytes: Uint8Array) {}

  /** An unsigned value of any width. */
  get big(): bigint {
    return this.bytes.length === 8 ? viewOf(this.bytes).getBigUint64(0, true) : BigInt(this.number);
  }

  /** An unsigned value of at most 32 bits. */
  get number(): number {
    const { bytes } = this;
    if (bytes.length === 1) return bytes[0];
    if (bytes.length === 4) return (bytes[0] | bytes[1] << 8 | bytes[2] << 16 | bytes[3] << 24) >>> 0;
    throw new MalformedMessage(`attribute ${this.type} is a number of ${bytes.length} bytes`);
  }

  get text(): string {
    return cString(this.bytes);
  }

  get nested(): Attributes {
    return new Attributes(this.bytes);
  }
}

export class Attributes {
  readonly list: NetlinkAttribute[] = [];

  constructor(bytes: Uint8Array) {
    const uint16 = (at: number): number => bytes[at] | bytes[at + 1] << 8;
    for (let at = 0; at < bytes.length;) {
      const length = uint16(at + ATTRIBUTE.nla_len);
      if (length < ATTRIBUTE.sizeof || at + length > bytes.length) {
        throw new MalformedMessage(`an attribute claims ${length} of ${bytes.length - at} bytes`);
      }
      const type = uint16(at + ATTRIBUTE.nla_type) & TYPE_MASK;
      // Type 0 only pads what follows it.
      if (type) {
        this.list.push(new NetlinkAttribute(type, bytes.subarray(at + ATTRIBUTE.sizeof, at + length)));
      }
      at += aligned(length);
    }
  }

  get(type: number): NetlinkAttribute | undefined {
    return this.list.find((attribute) => attribute.type === type);
  }

  need(type: number): NetlinkAttribute {
    const attribute = this.get(type);
    if (!attribute) throw new MalformedMessage(`attribute ${type} is missing`);
    return attribute;
  }

  /** The rows of a nested table; none if it is absent. */
  table(type: number): Attributes[] {
    return this.get(type)?.nested.list.map((entry) => entry.nested) ?? [];
  }
}

export interface NetlinkMessage {
  readonly type: number;
  readonly sequence: number;
  readonly payload: Uint8Array;
}

export function* messagesOf(datagram: Uint8Array): Generator<NetlinkMessage> {
  const view = viewOf(datagram);
  for (let at = 0; at < datagram.length;) {
    const left = datagram.length - at;
    const length = left < HEADER.sizeof ? HEADER.sizeof : view.getUint32(at + HEADER.nlmsg_len, true);
    if (length < HEADER.sizeof || length > left) {
      throw new MalformedMessage(`it claims ${length} of ${left} bytes`);
    }
    yield {
      type: view.getUint16(at + HEADER.nlmsg_type, true),
      sequence: view.getUint32(at + HEADER.nlmsg_seq, true),
      payload: datagram.subarray(at + HEADER.sizeof, at + length),
    };
    at += aligned(length);
  }
}

/** The error number of the message that ends a reply; 0 for success. */
export function errnoOf({ payload }: NetlinkMessage): number {
  if (payload.length < 4) throw new MalformedMessage("its status is cut short");
  return Math.abs(viewOf(payload).getInt32(0, true));
}

/** An attribute on its way out, padding included. */
export type Encoded = readonly number[];

function encoded(type: number, payload: Iterable<number>): Encoded {
  const bytes = [...payload];
  const length = ATTRIBUTE.sizeof + bytes.length;
  if (length > 0xffff) throw new IbtoolError(`a value of ${bytes.length} bytes is too long for the kernel`);
  const padding = new Uint8Array(aligned(length) - length);
  return [length & 0xff, length >> 8, type & 0xff, type >> 8, ...bytes, ...padding];
}

export const put = {
  u8: (type: number, value: number): Encoded => encoded(type, [value]),
  u32: (type: number, value: number): Encoded => encoded(type, new Uint8Array(Uint32Array.of(value).buffer)),
  text: (type: number, text: string): Encoded => encoded(type, new TextEncoder().encode(text + "\0")),
  nested: (type: number, members: readonly Encoded[]): Encoded =>
    encoded(type | C.NLA_F_NESTED, members.flat()),
};

export function encodeMessage(
  type: number,
  flags: number,
  sequence: number,
  attributes: readonly Encoded[],
): Uint8Array<ArrayBuffer> {
  const bytes = Uint8Array.from([...new Uint8Array(HEADER.sizeof), ...attributes.flat()]);
  const view = viewOf(bytes);
  view.setUint32(HEADER.nlmsg_len, bytes.length, true);
  view.setUint16(HEADER.nlmsg_type, type, true);
  view.setUint16(HEADER.nlmsg_flags, flags, true);
  view.setUint32(HEADER.nlmsg_seq, sequence, true);
  return bytes;
}
