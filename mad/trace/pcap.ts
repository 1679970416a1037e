import { IbtoolError, reasonOf } from "../../base/errors.ts";
import { openInPlace, type Sink, writeAll } from "../../base/writing.ts";
import { monotonicMs } from "../../base/time.ts";
import type { ShowOptions } from "../wire/layout.ts";
import { withoutKeys } from "./dissect.ts";
import { framesOf } from "./frames.ts";
import type { WireEvent } from "./tap.ts";

/** Wireshark reads InfiniBand only inside an ERF record, which is also what ibdump writes. */
const LINKTYPE_ERF = 197;
const ERF_INFINIBAND = 21;
const ERF_VARYING_LENGTH = 4;
const SNAP_LENGTH = 65535;
const HEADER_BYTES = 16;

function words(...values: number[]): Uint8Array {
  const view = new DataView(new ArrayBuffer(4 * values.length));
  values.forEach((value, index) => view.setUint32(4 * index, value, true));
  return new Uint8Array(view.buffer);
}

/** The headers of pcap and of ERF, then the frame. */
function recordOf(frame: Uint8Array, microseconds: number): Uint8Array {
  const seconds = Math.floor(microseconds / 1e6);
  const fraction = microseconds % 1e6;
  const length = HEADER_BYTES + frame.length;
  const record = new Uint8Array(HEADER_BYTES + length);
  record.set(words(seconds, fraction, length, length));
  // ERF has a fixed-point time, its type and flags, and then big-endian: its length, the losses, the frame's length.
  record.set(words(fraction / 1e6 * 2 ** 32, seconds), HEADER_BYTES);
  const lengths = [length >> 8, length, 0, 0, frame.length >> 8, frame.length];
  record.set([ERF_INFINIBAND, ERF_VARYING_LENGTH, ...lengths], HEADER_BYTES + 8);
  record.set(frame, 2 * HEADER_BYTES);
  return record;
}

/** A capture that is valid at every moment: each record is one write, and one that fails is taken back. */
export class PcapFile implements Disposable {
  #file: Deno.FsFile | undefined;
  #sink: Sink | undefined;
  #length = 0;

  /**
   * Throws if the file cannot be made. A later failure ends the capture, and goes to `onFailure`.
   * `stream` is what the path stands for, where the caller has that open.
   */
  constructor(
    readonly path: string,
    readonly options: ShowOptions,
    readonly onFailure: (message: string) => void,
    stream?: Sink,
  ) {
    try {
      this.#file = stream ? undefined : openInPlace(path, { isOwnerOnly: options.showKeys });
      this.#sink = stream ?? this.#file;
      this.#length = this.#file?.statSync().size ?? 0;
      // The magic number, version 2.4, no time zone, no accuracy.
      this.#append(words(0xa1b2c3d4, 0x00040002, 0, 0, SNAP_LENGTH, LINKTYPE_ERF));
    } catch (error) {
      this[Symbol.dispose]();
      throw new IbtoolError(`cannot write ${path}: ${reasonOf(error)}`);
    }
  }

  /** A request that comes back unanswered was never on the link, and is left out. */
  record(event: WireEvent): void {
    if (!this.#sink || event.kind === "unanswered") return;
    const microseconds = Math.round(1000 * (performance.timeOrigin + monotonicMs()));
    const frames = framesOf(this.options.showKeys ? event : { ...event, mad: withoutKeys(event.mad) });
    try {
      for (const frame of frames) this.#append(recordOf(frame, microseconds));
    } catch (error) {
      if (this.#file?.statSync().isFile) this.#file.truncateSync(this.#length);
      this[Symbol.dispose]();
      this.onFailure(`the capture in ${this.path} ends early: ${reasonOf(error)}`);
    }
  }

  [Symbol.dispose](): void {
    this.#file?.close();
    this.#file = undefined;
    this.#sink = undefined;
  }

  #append(bytes: Uint8Array): void {
    writeAll(this.#sink!, bytes);
    this.#length += bytes.length;
  }
}
