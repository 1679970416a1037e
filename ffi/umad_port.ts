import { IbtoolError } from "../base/errors.ts";
import { hex } from "../base/text.ts";
import { Errno, errnoCell, errnoText, firstReadable, toCString } from "./libc.ts";
import { libibumad, UMAD_LAYOUTS, type UmadSymbols } from "./umad_symbols.ts";

/** The global route header of a packet that has one. */
export interface GlobalRoute {
  readonly gid: Uint8Array;
  readonly gidIndex: number;
  readonly hopLimit: number;
  readonly trafficClass: number;
  readonly flowLabel: number;
}

/** The far end of one packet. */
export interface UmadAddress {
  readonly lid: number;
  readonly qp: number;
  readonly qkey: number;
  readonly sl: number;
  readonly pkeyIndex: number;
  readonly global?: GlobalRoute;
}

/** A packet as received. It is valid only until the next receive. */
export interface Incoming {
  readonly mad: Uint8Array;
  /** 0, or an errno if this is our own request coming back unanswered. */
  readonly status: number;
  readonly from: UmadAddress;
}

/** What the kernel needs to know to carry one management class. */
export interface AgentSpec {
  readonly id: number;
  readonly version: number;
  readonly rmpp?: boolean;
  readonly oui?: number;
}

/** A local port that cannot be found, opened or used. */
export class LocalPortError extends IbtoolError {}

/** The device has been removed, as a driver reload does. Its descriptor stays dead even if it returns. */
export class PortGoneError extends LocalPortError {}

export const USE_PHYSICAL_FUNCTION = "run on the physical function, or choose that with -C";
const WITHOUT_QP0 = "`check --local`, `ibstat`, `saquery` and `perfquery LID` need no QP0";
/** Subnet management, by LID and by directed route. */
const QP0_CLASSES = [0x01, 0x81];

const UMAD = UMAD_LAYOUTS.ib_user_mad_t;
const HEADER = UMAD.sizeof;
const MAD_BYTES = 256;
/** What ib_umad answers once its device is gone: EPIPE to a registration, and EIO to a read or a write. */
const GONE: readonly number[] = [Errno.EIO, Errno.EPIPE, Errno.ENODEV];

/** The kernel's header and the MAD that follows it, reused from packet to packet. */
class Packet implements Incoming {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly #view: DataView;
  #to: UmadAddress | undefined;
  mad: Uint8Array;

  constructor(readonly capacity: number) {
    this.bytes = new Uint8Array(HEADER + capacity);
    this.#view = new DataView(this.bytes.buffer);
    this.mad = this.bytes.subarray(HEADER);
  }

  get status(): number {
    return this.#view.getUint32(UMAD.status, true);
  }

  get from(): UmadAddress {
    const view = this.#view;
    const bytes = this.bytes;
    return {
      lid: view.getUint16(UMAD["addr.lid"]),
      qp: view.getUint32(UMAD["addr.qpn"]),
      qkey: view.getUint32(UMAD["addr.qkey"]),
      sl: bytes[UMAD["addr.sl"]],
      pkeyIndex: view.getUint16(UMAD["addr.pkey_index"], true),
      global: !bytes[UMAD["addr.grh_present"]] ? undefined : {
        gid: bytes.slice(UMAD["addr.gid"], UMAD["addr.flow_label"]),
        gidIndex: bytes[UMAD["addr.gid_index"]],
        hopLimit: bytes[UMAD["addr.hop_limit"]],
        trafficClass: bytes[UMAD["addr.traffic_class"]],
        flowLabel: view.getUint32(UMAD["addr.flow_label"]),
      },
    };
  }

  address(to: UmadAddress): void {
    if (to === this.#to) return;
    this.#to = to;
    const { lid, qp, qkey, sl, pkeyIndex, global } = to;
    const view = this.#view;
    const bytes = this.bytes;
    view.setUint16(UMAD["addr.lid"], lid);
    view.setUint32(UMAD["addr.qpn"], qp);
    view.setUint32(UMAD["addr.qkey"], qkey);
    view.setUint16(UMAD["addr.pkey_index"], pkeyIndex, true);
    bytes[UMAD["addr.sl"]] = sl;
    bytes[UMAD["addr.grh_present"]] = global ? 1 : 0;
    if (!global) return;
    bytes.set(global.gid, UMAD["addr.gid"]);
    bytes[UMAD["addr.gid_index"]] = global.gidIndex;
    bytes[UMAD["addr.hop_limit"]] = global.hopLimit;
    bytes[UMAD["addr.traffic_class"]] = global.trafficClass;
    view.setUint32(UMAD["addr.flow_label"], global.flowLabel);
  }
}

/** One open `/dev/infiniband/umadN`. */
export class UmadPort implements Disposable {
  readonly #umad: UmadSymbols = libibumad();
  readonly #errno = errnoCell();
  readonly #length = new Int32Array(1);
  readonly #name: string;
  #descriptor: number;
  #outgoing = new Packet(MAD_BYTES);
  #incoming = new Packet(MAD_BYTES);

  constructor(device: string, port: number) {
    this.#name = `${device} port ${port}`;
    this.#descriptor = this.#umad.umad_open_port(toCString(device), port);
    if (this.#descriptor < 0) {
      throw this.#failure("open", whyNotOpen(device, -this.#descriptor, this.#errno[0]));
    }
    // The size is 56 until the first open, and stays so on kernels with no P_Key index (before 2.6.24).
    if (Number(this.#umad.umad_size()) !== HEADER) {
      this[Symbol.dispose]();
      throw this.#failure("open", "the kernel's umad interface has no P_Key index");
    }
  }

  /** Waits on several ports at once, and returns one that has a packet. */
  static firstReady(ports: readonly UmadPort[], timeoutMs: number): UmadPort | undefined {
    return ports[firstReadable(ports.map((port) => port.#descriptor), timeoutMs)];
  }

  /** Returns an agent id. `methods` are the requests from others that the agent receives. */
  register({ id, version, rmpp, oui }: AgentSpec, methods: readonly number[] = []): number {
    const mask = new Uint8Array(16);
    for (const method of methods) mask[method >> 3] |= 1 << (method & 7);
    const rmppVersion = rmpp ? 1 : 0;
    const ouiBytes = oui === undefined ? undefined : Uint8Array.of(oui >> 16, oui >> 8, oui);
    const agent = ouiBytes
      ? this.#umad.umad_register_oui(this.#descriptor, id, rmppVersion, ouiBytes, mask)
      : this.#umad.umad_register(this.#descriptor, id, version, rmppVersion, mask);
    if (agent >= 0) return agent;
    const errno = this.#errno[0];
    // A plain client's request is always valid, so EINVAL too can only be about the QP.
    const isClientOfQp0 = QP0_CLASSES.includes(id) && methods.length === 0;
    if (errno === Errno.EPROTONOSUPPORT || (isClientOfQp0 && errno === Errno.EINVAL)) {
      const reason = `it has no QP0, as on a virtual function; ${USE_PHYSICAL_FUNCTION}. ${WITHOUT_QP0}`;
      throw this.#failure("send subnet management packets from", reason);
    }
    const hint = methods.length ? "; another program may be serving it" : "";
    throw this.#refusal(`register management class 0x${hex(id, 2)} on`, errno, hint);
  }

  /** Sends once. A `timeoutMs` of 0 tells the kernel to expect no reply. */
  send(agent: number, mad: Uint8Array, to: UmadAddress, timeoutMs: number): void {
    if (mad.length > this.#outgoing.capacity) this.#outgoing = new Packet(mad.length);
    const packet = this.#outgoing;
    packet.address(to);
    packet.mad.set(mad);
    while (this.#umad.umad_send(this.#descriptor, agent, packet.bytes, mad.length, timeoutMs, 0) < 0) {
      const errno = this.#errno[0];
      if (errno === Errno.EINTR) continue;
      // The kernel refuses to make an address handle without a GRH where the port needs one.
      const needsGrh = errno === Errno.EINVAL && to.qp !== 0 && to.global === undefined;
      const hint =
        `; the port may need a GRH on every packet, as a virtual function does; ${USE_PHYSICAL_FUNCTION}`;
      throw this.#refusal("send on", errno, needsGrh ? hint : "");
    }
  }

  /** Returns undefined if nothing came in time, or a signal cut the wait short. */
  receive(timeoutMs: number): Incoming | undefined {
    if (this.#umad.umad_poll(this.#descriptor, timeoutMs) < 0) return undefined;
    for (;;) {
      const packet = this.#incoming;
      this.#length[0] = packet.capacity;
      const result = this.#umad.umad_recv(this.#descriptor, packet.bytes, this.#length, 0);
      const length = this.#length[0];
      if (result >= 0) {
        if (length !== packet.mad.length) packet.mad = packet.bytes.subarray(HEADER, HEADER + length);
        return packet;
      }
      if (result === -Errno.EAGAIN || result === -Errno.EINTR) return undefined;
      // A reassembled reply that does not fit stays queued, and its length is reported.
      if (result !== -Errno.ENOSPC || length <= packet.capacity) {
        throw this.#refusal("receive on", -result);
      }
      this.#incoming = new Packet(length);
    }
  }

  [Symbol.dispose](): void {
    if (this.#descriptor >= 0) this.#umad.umad_close_port(this.#descriptor);
    this.#descriptor = -1;
  }

  #refusal(action: string, errno: number, hint = ""): LocalPortError {
    const reason = errnoText(errno);
    if (!GONE.includes(errno)) return this.#failure(action, reason + hint);
    return new PortGoneError(
      `cannot ${action} ${this.#name}: the device has gone, as when its driver is reloaded (${reason})`,
    );
  }

  #failure(action: string, reason: string): LocalPortError {
    return new LocalPortError(`cannot ${action} ${this.#name}: ${reason}`);
  }
}

/** UMAD_CA_NAME_LEN, less the NUL. */
const LONGEST_NAME = 19;

function whyNotOpen(device: string, result: number, errno: number): string {
  if (device.length > LONGEST_NAME) {
    return `libibumad takes names of at most ${LONGEST_NAME} characters; rename it with \`ibtool rdma dev set\``;
  }
  if (result === Errno.EOPNOTSUPP) return "the ib_umad kernel module is not loaded; run `modprobe ib_umad`";
  if (result === Errno.EINVAL) {
    return "it has no umad device; run `modprobe ib_umad`, or choose another port with -C and -P";
  }
  if (result === Errno.ENODEV) return "the device has gone, or the port is disabled";
  if (errno === Errno.EACCES || errno === Errno.EPERM) {
    return "permission denied; run as root, or grant access to /dev/infiniband/umad*";
  }
  if (errno === Errno.ENOENT) {
    return "its device file is missing from /dev/infiniband; run `modprobe ib_umad`, or pass it into the container";
  }
  return errnoText(errno || result);
}
