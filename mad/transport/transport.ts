import type { LocalPort } from "../../ffi/umad_devices.ts";
import type { Incoming, UmadAddress } from "../../ffi/umad_port.ts";
import type { ManagementClass } from "../wire/classes.ts";

export type { GlobalRoute, Incoming, UmadAddress } from "../../ffi/umad_port.ts";
export { PortGoneError } from "../../ffi/umad_port.ts";
export type { LocalDevice, LocalPort } from "../../ffi/umad_devices.ts";

/** Values of {@link Incoming.status}, with which a request comes back in place of its reply. */
export const Echo = {
  /** ETIMEDOUT, from the kernel. */
  Timeout: 110,
  /** ENODATA, from the model: the file does not hold what was asked for. */
  NotCaptured: 61,
} as const;

/** The local port that a transport has opened. */
export interface OpenPort extends LocalPort {
  /** On a multi-plane adapter, the other device, by which SMPs leave. */
  readonly smiDevice?: string;
  /** The other InfiniBand ports of this machine. */
  readonly siblings?: readonly LocalPort[];
}

/** Carries packets, and knows nothing of transactions. */
export interface Transport extends Disposable {
  readonly port: OpenPort;
  /** Sends once; `mad` may be reused after the call. A `timeoutMs` of 0 means that no reply is expected. */
  send(managementClass: ManagementClass, mad: Uint8Array, to: UmadAddress, timeoutMs: number): void;
  /** Blocks for at most `timeoutMs`. */
  receive(timeoutMs: number): Incoming | undefined;
  /** From now on, also receive other nodes' requests with these methods. */
  listen(managementClass: ManagementClass, methods: readonly number[]): void;
  /** Milliseconds on the clock by which `receive` waits. */
  now(): number;
}
