/** Reads several logs side by side, so that their messages come in the order of their times, and each only once. */
import { InputError } from "../../../base/errors.ts";
import { MIB } from "../../../base/files.ts";
import { DAY_MS, LogClock } from "./clock.ts";
import { LogInput } from "./input.ts";
import { rotationRank, unrotated } from "./log_paths.ts";
import type { Message } from "./message.ts";
import { messageOf } from "./message_forms.ts";
import { type LogRecord, RecordReader } from "./records.ts";

/** In the first pass any year will do that has every date. */
const LEAP_YEAR = 2000;
/** Files that were copied and numbered by hand may be out of order by days, which is no sign of another year. */
const MAX_OVERLAP_MS = 31 * DAY_MS;
/** syslog may round a stamp down to the second, and adds a little delay. */
const SAME_MESSAGE_MS = 1500;
/** OpenSM sends only a few messages to syslog, so more than this within that time are no copies. */
const MAX_REMEMBERED = 64;

/** By then, the ports that keep turning up have been met. */
const SURVEYED_IN_FULL = 4 * MIB;
/** `Dec 09 `. */
const DATE_LENGTH = 7;
const BEFORE_LID = "range [";

/** Of lines that are all of one day, the first pass needs only the first, the last, and the first for each LID. */
function skimmed(lines: string, metLids: Set<number>): string {
  const lineAt = (at: number): string =>
    lines.slice(lines.lastIndexOf("\n", at) + 1, lines.indexOf("\n", at + 1) + 1);
  const first = lines.search(/^[A-Z][a-z]{2} /m);
  const last = lines.lastIndexOf(`\n${lines.slice(first, first + DATE_LENGTH)}`);
  if (first < 0 || last < first || /\n\S/.test(lines.slice(last + 1))) return lines;
  let kept = lineAt(first);
  for (let at = lines.indexOf(BEFORE_LID); at >= 0; at = lines.indexOf(BEFORE_LID, at + 1)) {
    const lid = parseInt(lines.slice(at + BEFORE_LID.length, lines.indexOf(",", at)));
    if (!metLids.has(lid)) kept += lineAt(at);
    metLids.add(lid);
  }
  return kept + lineAt(last);
}

export class LogSource {
  /** The same for a log and its rotated files. */
  readonly family: string;
  /** The times of the first and the latest record, as far as the first pass saw them. */
  span: { readonly from: number; readonly to: number } | undefined;
  /** Why it is of no use, if so. */
  whyUseless: string | undefined;
  clock: LogClock = new LogClock(LEAP_YEAR);
  hasEnded = false;
  /** It has only what OpenSM sends to syslog. */
  hasOnlySyslog = true;
  #lines: AsyncGenerator<string, void> | undefined;
  #reader: RecordReader | undefined;
  #records: LogRecord[] = [];
  #next = 0;

  constructor(readonly input: LogInput) {
    this.family = unrotated(input.path);
  }

  /** A first pass, which finds the years. It shows each record to `foresee`. `newerEnd` is where a newer file ends. */
  async survey(
    lastYear: number | undefined,
    newerEnd: number | undefined,
    foresee: (record: LogRecord) => void,
  ): Promise<void> {
    const { input, clock } = this;
    let [from, to] = [Infinity, -Infinity];
    let isEmpty = true;
    let length = 0;
    const metLids = new Set<number>();
    const reader = new RecordReader(clock, (record) => {
      from = Math.min(from, record.time);
      to = Math.max(to, record.time);
      this.hasOnlySyslog &&= record.channel !== "" || record.form === "unstamped";
      foresee(record);
    });
    for await (const text of input.preview()) {
      isEmpty &&= text.trim() === "";
      length += text.length;
      reader.read(length > SURVEYED_IN_FULL ? skimmed(text, metLids) : text);
    }
    const firstYear = clock.latest ? this.#firstYear(lastYear, newerEnd) : new Date().getFullYear();
    // Only a stamp without a year was given one that early.
    const dated = (time: number): number =>
      time > clock.latest
        ? time
        : new Date(time).setFullYear(new Date(time).getFullYear() + firstYear - LEAP_YEAR);
    this.span = from <= to ? { from: dated(from), to: dated(to) } : undefined;
    this.clock = new LogClock(firstYear);
    if (reader.stamped || isEmpty || (reader.foreign && input.follows)) return;
    this.whyUseless = reader.foreign
      ? `${input.name} is a system log without a line from OpenSM`
      : `${input.name} is not a log of OpenSM, a system log or the output of watch --json: no line has their time stamps`;
  }

  /** A rotated file ends before its successors, whatever year was given, and whenever it was copied. */
  #firstYear(lastYear: number | undefined, newerEnd: number | undefined): number {
    const byItself = this.clock.yearOfStart(this.input.modifiedAt, lastYear);
    if (newerEnd === undefined) return byItself;
    return Math.min(byItself, this.clock.yearOfStart(newerEnd + MAX_OVERLAP_MS));
  }

  /** The record that is due, unless more must be read first. */
  get head(): LogRecord | undefined {
    return this.#records[this.#next];
  }

  shift(): LogRecord {
    return this.#records[this.#next++];
  }

  /** Reads until there is a {@link head}, or nothing more for now. */
  async fill(): Promise<void> {
    this.#lines ??= this.input.lines();
    this.#reader ??= new RecordReader(this.clock, (record) => this.#records.push(record));
    while (!this.head && !this.hasEnded) {
      this.#records = [];
      this.#next = 0;
      const { done, value } = await this.#lines.next();
      this.hasEnded = done ?? false;
      if (!value) return;
      this.#reader.read(value);
    }
  }

  /** A pipe that is waiting for its writer cannot be ended, so this does not wait. */
  close(): void {
    this.#lines?.return().catch(() => {});
  }
}

/** The log's own copy of a message goes first, since it has the exact time. */
function orderOf({ form, time }: LogRecord): number {
  return form === "syslog" ? time + SAME_MESSAGE_MS : time;
}

/** Tells a message that has come before by another way: in two copies of a file, or in the log and in syslog. */
class Copies {
  #recent: { readonly record: LogRecord; readonly key: string; readonly ways: string[] }[] = [];
  #time = 0;
  #source: LogSource | undefined;

  isCopy(record: LogRecord, message: Message, source: LogSource): boolean {
    if (record.form !== "syslog" && record.form !== "saved") {
      if (record.time === this.#time && source !== this.#source) return true;
      this.#time = record.time;
      this.#source = source;
    }
    const key = keyOf(record, message);
    if (key === undefined) return false;
    const way = `${source.input.path} ${record.channel}`;
    this.#recent = this.#recent.filter((seen) => record.time - seen.record.time <= 2 * SAME_MESSAGE_MS)
      .slice(-MAX_REMEMBERED);
    const original = this.#recent.find((seen) =>
      seen.key === key && !seen.ways.includes(way) && mayBeSame(seen.record, record)
    );
    if (original) original.ways.push(way);
    else this.#recent.push({ record, key, ways: [way] });
    return original !== undefined;
  }
}

/** Two SMs can say the same within a second, so only syslog's stamps may differ. */
function mayBeSame(one: LogRecord, other: LogRecord): boolean {
  const tolerance = one.form === "syslog" || other.form === "syslog" ? SAME_MESSAGE_MS : 0;
  return Math.abs(one.time - other.time) <= tolerance &&
    (one.host ?? other.host) === (other.host ?? one.host);
}

/** Only for what can come by several ways. */
function keyOf(record: LogRecord, message: Message): string | undefined {
  if (message.type === "sm") return message.change;
  if (message.type === "error") return message.meaning;
  return message.type === "sweep-done" || message.type === "saved" ? record.text : undefined;
}

export type TakeMessage = (message: Message, record: LogRecord, source: LogSource) => void;

export class LogSources implements Disposable {
  readonly #copies = new Copies();

  private constructor(readonly all: readonly LogSource[], readonly passedOver: readonly string[]) {}

  /** Makes the first pass. `foresee` gives what is to see the records of one source. Throws if none is a log. */
  static async open(
    paths: readonly string[],
    { follows, lastYear }: { follows: boolean; lastYear?: number },
    foresee: (source: LogSource) => (record: LogRecord) => void,
  ): Promise<LogSources> {
    const sources = paths.map((path) => new LogSource(new LogInput(path, follows)));
    const endOfFamily = new Map<string, number>();
    for (
      const source of sources.toSorted((a, b) => rotationRank(a.input.path) - rotationRank(b.input.path))
    ) {
      await source.survey(lastYear, endOfFamily.get(source.family), foresee(source));
      if (source.span) endOfFamily.set(source.family, source.span.to);
    }
    const useful = sources.filter(({ whyUseless }) => !whyUseless);
    const passedOver = sources.flatMap(({ whyUseless }) => whyUseless ?? []);
    if (useful.length === 0) throw new InputError(passedOver[0]);
    return new LogSources(useful.sort((a, b) => (a.span?.from ?? 0) - (b.span?.from ?? 0)), passedOver);
  }

  get haveEnded(): boolean {
    return this.all.every(({ hasEnded }) => hasEnded);
  }

  /** Hands on all that there is for now. */
  async drain(take: TakeMessage): Promise<void> {
    for (const source of this.all) await source.fill();
    for (;;) {
      const [source, rival] = this.all.filter(({ head }) => head).sort((a, b) =>
        orderOf(a.head!) - orderOf(b.head!)
      );
      if (!source) return;
      const limit = rival ? orderOf(rival.head!) : Infinity;
      do {
        const record = source.shift();
        const message = messageOf(record);
        const mayBeCopy = this.all.length > 1 || record.form === "syslog";
        if (!mayBeCopy || !this.#copies.isCopy(record, message, source)) take(message, record, source);
        if (!source.head) await source.fill();
      } while (source.head && orderOf(source.head) <= limit);
    }
  }

  [Symbol.dispose](): void {
    for (const source of this.all) source.close();
  }
}
