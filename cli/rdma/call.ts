import { parseInteger } from "../../base/text.ts";
import { SystemError } from "../../ffi/descriptors.ts";
import type { Netlink } from "../../rdma/netlink.ts";
import { flag, level, type OptionValues, repeated, value } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { millisecondsOption } from "../core/duration.ts";
import { type PrintedRow, RowWriter } from "./rows.ts";
import type { Words } from "./words.ts";

export const MONITOR_OPTIONS = {
  ports: flag("--ports", "monitor: also report ports that go up and down"),
  timestamp: flag("--timestamp", "monitor: begin each event with the time, in UTC"),
  devices: repeated("--device <name>", "monitor: only this device; may be repeated"),
  count: value(
    "--count <n>",
    "monitor: end after this many events",
    (text) => parseInteger(text, "--count", 1),
  ),
  timeoutMs: millisecondsOption(
    "--timeout <seconds>",
    "monitor: end after this long; with --count, exit with 1 if too few events came",
  ),
  intervalMs: millisecondsOption(
    "--interval <seconds>",
    "monitor: time between dumps, for --ports and for kernels before 6.12 (default: 1)",
  ),
};

export const OPTIONS = {
  details: level("-d, --details", "show more; twice, also what the driver adds"),
  classicJson: flag("-j", "print iproute2's JSON"),
  json: flag("--json", "the same as -j, but monitor prints one object a line, with the time"),
  pretty: flag("-p, --pretty", "indent JSON, and put each counter on its own line"),
  raw: flag("-r, --raw", "show the driver's raw bytes for a qp, cq or mr"),
  batch: value("-b, --batch <file>", "run the commands in a file, or - for standard input"),
  force: flag("-f, --force", "with -b, go on after a command fails"),
  utilityVersion: flag("-V", "show the version, in iproute2's form"),
  ...MONITOR_OPTIONS,
};

/** One command, from the command line or from a line of a batch. */
export class Call {
  constructor(
    readonly words: Words,
    readonly options: OptionValues<typeof OPTIONS>,
    readonly netlink: Netlink,
    readonly context: Context,
  ) {}

  #writer(): RowWriter {
    const { classicJson, json, pretty } = this.options;
    return new RowWriter(this.context.out, { json: classicJson || json, pretty });
  }

  /** Prints the rows of each device or port. One that cannot be read fails the command, but hides no other. */
  list<T>(select: () => readonly T[], rowsOf: (target: T) => readonly PrintedRow[]): void {
    using writer = this.#writer();
    let failure: SystemError | undefined;
    for (const target of select()) {
      try {
        for (const row of rowsOf(target)) writer.write(row);
      } catch (error) {
        if (!(error instanceof SystemError)) throw error;
        if (failure) this.context.warn(failure.message);
        failure = error;
      }
    }
    if (failure) throw failure;
  }

  /** Changes a device. As in iproute2, JSON gets an empty array. */
  change(action: () => void): void {
    using _ = this.#writer();
    action();
  }

  usage(forms: readonly string[], notes = ""): void {
    forms.forEach((form, index) => this.context.out.line(`${index ? "      " : "Usage:"} rdma ${form}`));
    if (notes) this.context.out.line(notes);
  }
}
