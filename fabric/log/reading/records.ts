/** The lines of a log, each with its time: OpenSM's own form, syslog's, the journal's, and saved events. */
import type { FabricEvent } from "../../history/event.ts";
import { savedEventOf } from "../../history/saved_event.ts";
import { type LogClock, MONTHS } from "./clock.ts";

export interface LogRecord {
  readonly time: number;
  readonly text: string;
  /** `detail` is what a higher log level adds. A line without a stamp has the time of the record before it. */
  readonly form: "own" | "detail" | "syslog" | "unstamped" | "saved";
  /** The machine that syslog names. */
  readonly host?: string;
  /** The way by which it came. One message may come by several. */
  readonly channel: string;
  readonly event?: FabricEvent;
}

/** OpenSM's own limit on a record. */
const MAX_TEXT_LENGTH = 4096;
/** Where the two digits of the level are, as in `02 -> `. */
const LEVEL_FROM_END = 6;

const MONTH = `(?:${MONTHS.join("|")})`;
const DAY = "(?:[ 0][1-9]|[12]\\d|3[01])";
const CLOCK = "(?:[01]\\d|2[0-3]):[0-5]\\d:[0-6]\\d";
const OWN_STAMP = `${MONTH} ${DAY} ${CLOCK} \\d{6} \\[[0-9A-F]{4,16}\\] 0x[0-9a-f]{2} -> `;
const OWN_AT = new RegExp(OWN_STAMP, "y");
const OWN_ANYWHERE = new RegExp(OWN_STAMP);
/** What comes before a node's description, which could imitate a stamp. */
const BEFORE_DESCRIPTION = /node|\(|Switch 0x/;

/** The traditional stamp, RFC 3339 and 5424, and those of `journalctl -o short-full` and `short-unix`. */
const SYSLOG_STAMP = `(?:(${MONTH}) +(\\d\\d?) (${CLOCK})(\\.\\d+)?` +
  `|(?:[A-Z][a-z]{2} )?(\\d{4}-\\d\\d-\\d\\d)[T ](${CLOCK}(?:[.,]\\d+)?)(Z|[+-]\\d\\d:?\\d\\d| [A-Z+-][A-Z\\d]+(?= \\S+ \\S+:))?` +
  "|(\\d{10}\\.\\d+))";
const SYSLOG = new RegExp(`^(?:<\\d+>(?:1 )?)?${SYSLOG_STAMP} (.*)`);
const FROM_OPENSM =
  /^(?:(\S+) )?(?:\w+\.\w+ )?(opensm[\w.-]*)(?:(?:\[\d+\])?:| \S+ \S+ (?:-|\[.*?\])) ?(.*)/i;
/** The second and third letters tell the months apart, and a number is found faster than a piece of a string. */
function monthKey(text: string, at: number): number {
  return text.charCodeAt(at + 1) + text.charCodeAt(at + 2);
}

const MONTH_NUMBERS = new Map(MONTHS.map((name, number) => [monthKey(name, 0), number]));

/** A copy of a piece of a record. The piece itself would keep all the lines around it in memory. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}

function digitsAt(text: string, at: number, count: number): number {
  let number = 0;
  // The mask makes a zero of a space.
  for (let index = at; index < at + count; index++) number = 10 * number + (text.charCodeAt(index) & 15);
  return number;
}

/** Whether the mask has error (1), information (2) or syslog (0x80). */
function isUsualLevel(text: string, at: number): boolean {
  return text[at] >= "8" || !"048c".includes(text[at + 1]);
}

function jsonOf(line: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** Reads one file, in order. */
export class RecordReader {
  /** How many lines had a time, and came from OpenSM or from `watch`. */
  stamped = 0;
  /** How many came from other programs in a system log. */
  foreign = 0;
  #time: number | undefined;
  #isInForeign = false;

  constructor(readonly clock: LogClock, readonly take: (record: LogRecord) => void) {}

  /** `text` is whole lines. */
  read(text: string): void {
    for (let start = 0; start < text.length;) {
      const end = text.indexOf("\n", start);
      OWN_AT.lastIndex = start;
      if (OWN_AT.test(text)) this.#own(text, start, OWN_AT.lastIndex, end);
      else if (end > start) this.#other(text.slice(start, end));
      start = end + 1;
    }
  }

  /** Some messages lack their line end, and so does the last one before a crash. The next record then follows at once. */
  #own(lines: string, start: number, textStart: number, end: number): void {
    const month = MONTH_NUMBERS.get(monthKey(lines, start))!;
    const minute = 60 * digitsAt(lines, start + 7, 2) + digitsAt(lines, start + 10, 2);
    const milliseconds = 1000 * digitsAt(lines, start + 13, 2) + digitsAt(lines, start + 16, 6) / 1000;
    const time = this.clock.timeOf(month, digitsAt(lines, start + 4, 2), minute, milliseconds);
    const form = isUsualLevel(lines, textStart - LEVEL_FROM_END) ? "own" : "detail";
    const text = lines.slice(textStart, Math.min(end, textStart + MAX_TEXT_LENGTH));
    const next = text.includes("[") && text.includes("] 0x") ? OWN_ANYWHERE.exec(text) : null;
    const isJoined = next !== null && !BEFORE_DESCRIPTION.test(text.slice(0, next.index));
    this.#stamped({ time, text: isJoined ? text.slice(0, next.index) : text, form, channel: "" });
    if (isJoined) this.#own(text, next.index, next.index + next[0].length, text.length);
  }

  #stamped(record: LogRecord): void {
    this.stamped++;
    this.#time = record.time;
    this.#isInForeign = false;
    this.take(record);
  }

  #other(whole: string): void {
    const json = whole[0] === "{" ? jsonOf(whole) : undefined;
    if (json) return this.#json(json);
    const line = whole.slice(0, MAX_TEXT_LENGTH);
    const isIndented = line[0] === "\t";
    const syslog = isIndented ? null : SYSLOG.exec(line);
    const sent = syslog && FROM_OPENSM.exec(syslog[9]);
    if (syslog && sent) return this.#fromSyslog(this.#syslogTime(syslog), sent[1], sent[2], sent[3]);
    // grep, a container's log or a quoted mail puts something before the stamp.
    const own = isIndented ? null : OWN_ANYWHERE.exec(line + " ");
    if (own) return this.#own(line, own.index, own.index + own[0].length, line.length);
    if (syslog) {
      // Other programs' stamps show when the year turns.
      this.#syslogTime(syslog);
      this.#isInForeign = true;
      this.foreign++;
    } else if (this.#time !== undefined && !this.#isInForeign && !line.startsWith("-- ")) {
      this.take({ time: this.#time, text: line, form: "unstamped", channel: "" });
    }
  }

  #syslogTime([, month, day, clock, fraction = "", date, time, zone = "", unix]: RegExpExecArray): number {
    if (unix) return 1000 * Number(unix);
    // The names of zones are ambiguous, and journalctl prints the zone of the machine that it runs on.
    const offset = zone.replace(/^ (UTC|GMT)$/, "Z").replace(/^ .*/, "").replace(/(\d\d)(\d\d)$/, "$1:$2");
    if (date) return Date.parse(`${date}T${time.replace(",", ".")}${offset}`);
    const minute = 60 * digitsAt(clock, 0, 2) + digitsAt(clock, 3, 2);
    return this.clock.timeOf(
      MONTH_NUMBERS.get(monthKey(month, 0))!,
      Number(day),
      minute,
      1000 * Number(clock.slice(6) + fraction),
    );
  }

  /** OpenSM sends a message to syslog as `OpenSM`, and prints it too, which systemd records as from `opensm`. */
  #fromSyslog(time: number, host: string | undefined, program: string, message: string): void {
    if (Number.isNaN(time)) return;
    OWN_AT.lastIndex = 0;
    const text = message.slice(OWN_AT.test(message) ? OWN_AT.lastIndex : 0).replace(/(#012|\s)$/, "");
    const isWholeLog = OWN_AT.lastIndex > 0;
    this.#stamped({ time, text, form: "syslog", host, channel: isWholeLog ? "" : program });
  }

  #json(json: Record<string, unknown>): void {
    const { MESSAGE: message, SYSLOG_IDENTIFIER: program, _HOSTNAME: host, __REALTIME_TIMESTAMP: micros } =
      json;
    if (typeof micros === "string" && /^\d{1,17}$/.test(micros)) {
      if (typeof program === "string" && /^opensm/i.test(program) && typeof message === "string") {
        const text = message.slice(0, MAX_TEXT_LENGTH).split("\n")[0];
        this.#fromSyslog(Number(micros) / 1000, typeof host === "string" ? host : undefined, program, text);
      } else this.foreign++;
      return;
    }
    const event = savedEventOf(json);
    if (event) this.#stamped({ time: event.time, text: event.text, form: "saved", channel: "", event });
    else if (json.event === "summary") this.stamped++;
    else if (this.#time !== undefined) {
      this.take({
        time: this.#time,
        text: "a line of JSON that is no event",
        form: "unstamped",
        channel: "",
      });
    }
  }
}
