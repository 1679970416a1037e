/** Requests to the kernel's RDMA subsystem, or to another family of netlink, over one socket. */
import { IbtoolError } from "../base/errors.ts";
import { type Reasons, SystemError } from "../ffi/descriptors.ts";
import { MnlSocket, type NetlinkSocket } from "../ffi/mnl.ts";
import { Attributes, type Encoded, encodeMessage, errnoOf, messagesOf, messageType } from "./messages.ts";
import { NETLINK_CONSTANTS as C } from "./protocol.ts";

/** The kernel answers within the call that asks, so this only bounds a reply that was lost. */
const REPLY_TIMEOUT_MS = 5000;

const COMMON_REASONS: Reasons = {
  EPERM: "permission denied; run as root (it needs CAP_NET_ADMIN)",
  EOPNOTSUPP: "the kernel or the device's driver does not support it",
};

/** Opens a socket that has joined the multicast groups in a mask. */
export type SocketOpener = (groups: number) => NetlinkSocket;

export const openRdmaSocket: SocketOpener = (groups) =>
  new MnlSocket(C.NETLINK_RDMA, groups, {
    EPROTONOSUPPORT:
      "this kernel has no RDMA support loaded; run `modprobe ib_core`, or load the adapter's driver",
  });

/** How a family of netlink words a command: as a message type, and as a header before the attributes. */
export type Framing = (command: number) => { readonly type: number; readonly header: Encoded };

const RDMA_FRAMING: Framing = (command) => ({ type: messageType(command), header: [] });

export interface NetlinkRequest {
  /** For the error if the kernel refuses: "cannot ACTION". */
  readonly action: string;
  readonly command: number;
  readonly attributes?: readonly Encoded[];
  readonly reasons?: Reasons;
}

export class Netlink implements Disposable {
  #socket?: NetlinkSocket;
  #sequence = 0;

  /** The socket is opened by the first request, so that help needs no RDMA support. */
  constructor(readonly open: SocketOpener = openRdmaSocket, readonly framing: Framing = RDMA_FRAMING) {}

  /** Asks for one object. */
  get(request: NetlinkRequest): Attributes {
    const [reply] = this.#exchange(request, 0);
    if (!reply) throw new IbtoolError(`cannot ${request.action}: the kernel's reply is empty`);
    return reply;
  }

  /** Asks for all objects of a kind. */
  dump(request: NetlinkRequest): Attributes[] {
    return this.#exchange(request, C.NLM_F_DUMP);
  }

  change(request: NetlinkRequest): void {
    this.#exchange(request, 0);
  }

  [Symbol.dispose](): void {
    this.#socket?.[Symbol.dispose]();
    this.#socket = undefined;
  }

  #exchange({ action, command, attributes = [], reasons }: NetlinkRequest, flags: number): Attributes[] {
    this.#socket ??= this.open(0);
    this.#sequence++;
    const socket = this.#socket;
    const sequence = this.#sequence;
    const { type, header } = this.framing(command);
    socket.send(
      encodeMessage(type, C.NLM_F_REQUEST | C.NLM_F_ACK | flags, sequence, [header, ...attributes]),
    );
    const replies: Attributes[] = [];
    for (;;) {
      const datagram = socket.receive(REPLY_TIMEOUT_MS);
      if (!datagram) throw new IbtoolError(`cannot ${action}: the kernel did not finish its reply`);
      for (const message of messagesOf(datagram.slice())) {
        if (message.sequence !== sequence) continue;
        if (message.type === C.NLMSG_ERROR || message.type === C.NLMSG_DONE) {
          const errno = errnoOf(message);
          if (errno) throw new SystemError(action, errno, { ...COMMON_REASONS, ...reasons });
          return replies;
        }
        if (message.type < C.NLMSG_MIN_TYPE) continue;
        replies.push(new Attributes(message.payload.subarray(header.length)));
      }
    }
  }
}
