/** A netlink socket, through libmnl. */
import { statOf } from "../base/paths.ts";
import { lazy } from "../base/lazy.ts";
import { checked, type Reasons, sleepUntilReadable, SystemError } from "./descriptors.ts";
import { errnoCell, firstReadable } from "./libc.ts";
import { openLibrary } from "./library.ts";

const SYMBOLS = {
  // (int protocol)
  mnl_socket_open: { parameters: ["i32"], result: "pointer" },
  // (struct mnl_socket *, unsigned groups, pid_t pid)
  mnl_socket_bind: { parameters: ["pointer", "u32", "i32"], result: "i32" },
  mnl_socket_get_fd: { parameters: ["pointer"], result: "i32" },
  // (const struct mnl_socket *, void *bytes, size_t count)
  mnl_socket_sendto: { parameters: ["pointer", "buffer", "usize"], result: "isize" },
  mnl_socket_recvfrom: { parameters: ["pointer", "buffer", "usize"], result: "isize" },
  mnl_socket_close: { parameters: ["pointer"], result: "i32" },
} as const;

/** The kernel fills at most 32 KiB of a dump at a time. */
const DATAGRAM_BYTES = 1 << 16;

const libmnl = lazy(() => openLibrary("libmnl.so.0", "libmnl0", SYMBOLS).symbols);

/** Carries datagrams to and from the kernel. Tests give one that replays captured bytes. */
export interface NetlinkSocket extends Disposable {
  /** It is in a network namespace other than the host's own. */
  readonly isInOtherNamespace?: boolean;
  send(datagram: Uint8Array<ArrayBuffer>): void;
  /** The bytes are valid until the next call. Throws a `SystemError` with ENOBUFS once after an overflow. */
  receive(timeoutMs: number): Uint8Array | undefined;
  /** Lets the event loop run until there may be something to receive. */
  sleep(timeoutMs: number, signal: AbortSignal): Promise<void>;
}

export class MnlSocket implements NetlinkSocket {
  readonly #mnl = libmnl();
  readonly #buffer = new Uint8Array(DATAGRAM_BYTES);
  readonly #socket: Deno.PointerObject;
  readonly #descriptor: number;

  /** `groups` is a mask of the multicast groups to join. */
  constructor(protocol: number, groups: number, reasons: Reasons) {
    const errno = errnoCell();
    const socket = this.#mnl.mnl_socket_open(protocol);
    const code = errno[0];
    if (!socket) throw new SystemError("open a netlink socket", code, reasons);
    this.#socket = socket;
    this.#descriptor = this.#mnl.mnl_socket_get_fd(socket);
    try {
      checked("bind a netlink socket", () => this.#mnl.mnl_socket_bind(socket, groups, 0));
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
  }

  /** The kernel shows this setting only in the first namespace. */
  get isInOtherNamespace(): boolean {
    return !statOf("/proc/sys/net/core/netdev_max_backlog");
  }

  send(datagram: Uint8Array<ArrayBuffer>): void {
    const size = BigInt(datagram.length);
    checked("send to the kernel", () => this.#mnl.mnl_socket_sendto(this.#socket, datagram, size));
  }

  receive(timeoutMs: number): Uint8Array | undefined {
    if (firstReadable([this.#descriptor], timeoutMs) < 0) return undefined;
    const length = checked(
      "receive from the kernel",
      () => this.#mnl.mnl_socket_recvfrom(this.#socket, this.#buffer, BigInt(DATAGRAM_BYTES)),
    );
    return this.#buffer.subarray(0, length);
  }

  sleep(timeoutMs: number, signal: AbortSignal): Promise<void> {
    return sleepUntilReadable([this.#descriptor], timeoutMs, signal);
  }

  [Symbol.dispose](): void {
    this.#mnl.mnl_socket_close(this.#socket);
  }
}
