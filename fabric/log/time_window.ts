/** The times that an operator asks about, as typed. They are in the zone of this process, as the log's are. */
import { InputError } from "../../base/errors.ts";
import { DAY_MS, MINUTE_MS, MONTHS, repeatAfterMs } from "./reading/clock.ts";

/** `around` takes in this much on either side. */
export const AROUND_MINUTES = 10;
const UNITS: Readonly<Record<string, number>> = { s: 1000, m: MINUTE_MS, h: 60 * MINUTE_MS, d: DAY_MS };

const AGO = /^-?(\d{1,5}(?:\.\d+)?) ?(s|m|h|d)(?:ec|in|our|ay)?(?:ond|ute)?s?(?: ago)?$/;
const DATE = "(\\d{4})-(\\d\\d)-(\\d\\d)|([a-z]{3})[a-z]* +(\\d\\d?)(?![\\d:])|(today|yesterday)";
const MOMENT = new RegExp(
  `^(?:${DATE})?[ t]*(?:(\\d\\d?):(\\d\\d)(?::(\\d\\d(?:\\.\\d+)?))? ?(z|utc|[+-]\\d\\d:?\\d\\d)?)?$`,
);

export type Moment = string | Date;

export interface TimeChoice {
  readonly since?: Moment;
  readonly until?: Moment;
  readonly around?: Moment;
}

export class TimeWindow {
  constructor(readonly since: number = -Infinity, readonly until: number = Infinity) {}

  has(time: number): boolean {
    return time >= this.since && time <= this.until;
  }
}

/** What a typed time can mean near a `reference`, in order, and the length of the minute or day that it names. */
function meaningsOf(typed: Moment, reference: number, now: number): { times: number[]; length: number } {
  if (typeof typed !== "string") return { times: [typed.getTime()], length: 0 };
  const text = typed.trim().toLowerCase();
  const ago = AGO.exec(text);
  if (ago || text === "now") return { times: [now - (ago ? Number(ago[1]) * UNITS[ago[2]] : 0)], length: 0 };
  const [whole, year, month, day, monthName, dayOfMonth, word, hour, minute = "0", second, zone] =
    MOMENT.exec(text) ?? [];
  const monthNumber = MONTHS.findIndex((name) => name.toLowerCase() === monthName);
  const base = new Date(word ? now : reference);
  const near = [base.getFullYear(), base.getMonth(), base.getDate() - Number(word === "yesterday")];
  let dates = word ? [near] : [-1, 0, 1].map((step) => [near[0], near[1], near[2] + step]);
  if (year) dates = [[Number(year), Number(month) - 1, Number(day)]];
  if (monthName) dates = [-1, 0, 1].map((step) => [near[0] + step, monthNumber, Number(dayOfMonth)]);
  if (year || monthName) dates = dates.filter(([y, m, d]) => new Date(y, m, d).getMonth() === m);
  if (!whole || dates.length === 0 || Number(hour) > 23 || Number(minute) > 59 || Number(second) > 60) {
    throw new InputError(
      `"${typed}" is no time; write 03:12, "yesterday 22:00", "Dec 9 03:12", "2026-12-09 03:12" or 8h`,
    );
  }
  const [, sign, hours = "0", minutes = "0"] = /([+-])(\d\d):?(\d\d)/.exec(zone ?? "") ?? [];
  const offset = (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes));
  const minuteOfDay = 60 * Number(hour ?? 0) + Number(minute);
  const timeOn = ([y, m, d]: number[]): number =>
    zone ? Date.UTC(y, m, d, 0, minuteOfDay - offset) : new Date(y, m, d, 0, minuteOfDay).getTime();
  const clockLength = second === undefined ? MINUTE_MS : 1000;
  const length = hour === undefined ? DAY_MS : clockLength;
  return { times: dates.map((date) => timeOn(date) + 1000 * Number(second ?? 0)), length };
}

/** Throws an `InputError` unless it is a time. */
export function requireMoment(typed: string): string {
  meaningsOf(typed, Date.now(), Date.now());
  return typed;
}

/** A time without a date is the latest such that has passed or, for a log that ended over a day ago, the log's last. */
export function windowOf(
  { since, until, around }: TimeChoice,
  logEnd: number | undefined,
  now: number,
): TimeWindow {
  const margin = AROUND_MINUTES * MINUTE_MS;
  const isRecent = logEnd === undefined || (logEnd <= now && now - logEnd < DAY_MS);
  const reference = isRecent ? now : logEnd + margin;
  const latest = (typed: Moment): [start: number, end: number] => {
    const { times, length } = meaningsOf(typed, reference, now);
    const start = times.findLast((time) => time <= reference) ?? times[0];
    return [start, start + length];
  };
  if (around !== undefined) {
    if (since !== undefined || until !== undefined) {
      throw new InputError("around does not go with since or until");
    }
    const [start, end] = latest(around);
    if (end - start >= DAY_MS) return new TimeWindow(start, end - 1);
    // A time that the clock showed twice may mean either.
    const repeat = end > start ? repeatAfterMs(start) : 0;
    return new TimeWindow(start - margin, start + repeat + margin);
  }
  const from = since === undefined ? -Infinity : latest(since)[0];
  if (until === undefined) return new TimeWindow(from);
  if (since === undefined) return new TimeWindow(from, latest(until)[1] - 1);
  const { times, length } = meaningsOf(until, from, now);
  const to = times.find((time) => time + length > from);
  if (to === undefined) throw new InputError("the time to end at is before the time to start at");
  return new TimeWindow(from, to + length - 1);
}
