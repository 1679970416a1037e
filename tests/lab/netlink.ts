/** `ibtool rdma` inside this process, over a function that plays the kernel. */
import { Buffer } from "node:buffer";
import { COMMANDS } from "../../cli/commands.ts";
import { runCommand } from "../../cli/core/runner.ts";
import { rdmaCommand } from "../../cli/rdma/rdma.ts";
import type { NetlinkSocket } from "../../ffi/mnl.ts";
import type { SocketOpener } from "../../rdma/netlink.ts";
import { NETLINK_LAYOUTS } from "../../rdma/protocol.ts";
import type { Result } from "./process.ts";

const HEADER = NETLINK_LAYOUTS["struct nlmsghdr"];

/** What `capture_netlink.ts` writes. Bytes are in base64. */
export interface Capture {
  readonly kernel: string;
  /** The datagrams that answered each request. Sequence numbers are 0. */
  readonly replies: Record<string, string[]>;
  /** What Debian's `rdma` printed, by its arguments. */
  readonly outputs: Record<string, string>;
  /** Multicast while a link was added and deleted. */
  readonly events: string[];
}

/** A copy of a healthy datagram, with this sequence number in each message. */
export function withSequence(datagram: Uint8Array, sequence: number): Buffer {
  const bytes = Buffer.from(datagram);
  for (let at = 0; at < bytes.length; at += (bytes.readUInt32LE(at + HEADER.nlmsg_len) + 3) & ~3) {
    bytes.writeUInt32LE(sequence, at + HEADER.nlmsg_seq);
  }
  return bytes;
}

export interface FakeKernel {
  /** The request's sequence number is 0, and the replies get the right one. */
  answer(request: Buffer): Uint8Array[];
  /** Changes each reply on its way. */
  spoil?(datagram: Uint8Array): Uint8Array;
  /** For a socket that joined a group, in turn: a datagram, an error, or `undefined` for an empty queue. */
  readonly events?: Iterator<Uint8Array | Error | undefined>;
}

export function socketsOf({ answer, spoil = (bytes) => bytes, events }: FakeKernel): SocketOpener {
  return (groups): NetlinkSocket => {
    const queue: Uint8Array[] = [];
    return {
      send(request) {
        const sequence = Buffer.from(request).readUInt32LE(HEADER.nlmsg_seq);
        queue.push(...answer(withSequence(request, 0)).map((reply) => spoil(withSequence(reply, sequence))));
      },
      receive() {
        const next = groups ? events?.next().value : queue.shift();
        if (next instanceof Error) throw next;
        return next;
      },
      sleep: () => Promise.resolve(),
      [Symbol.dispose]() {},
    };
  };
}

export async function rdmaOver(open: SocketOpener, args: string): Promise<Result> {
  const text = { stdout: "", stderr: "" };
  const stream = (name: keyof typeof text) => ({
    isTerminal: () => false,
    writeSync: (bytes: Uint8Array) => (text[name] += Buffer.from(bytes).toString(), bytes.length),
  });
  const entry = {
    ...COMMANDS.find(({ name }) => name === "rdma")!,
    load: () => Promise.resolve({ default: rdmaCommand(open) }),
  };
  const words = args.split(" ").filter(Boolean);
  const status = await runCommand(entry, "rdma", words, {
    stdout: stream("stdout"),
    stderr: stream("stderr"),
  });
  return { status, ...text };
}
