/** Gives stamps that have no year or zone their place in time. They are in the zone of this process. */

export const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
/** A stamp that goes back by more than half a year is in the next year. A smaller step is a clock that was set. */
const NEW_YEAR_DAYS = 183;
/** One that goes forward by eleven months is a straggler from the year before. */
const OLD_YEAR_DAYS = 334;
/** A log from another zone can be this far ahead of the time at which it was saved. */
const WIDEST_ZONE_GAP_MS = 26 * HOUR_MS;

/** Both times that a local minute can mean. They differ in the hour that repeats when the clocks go back. */
function meanings(year: number, month: number, day: number, minuteOfDay: number): [number, number] {
  const first = new Date(year, month, day, 0, minuteOfDay);
  const setBack = new Date(first.getTime() + 3 * HOUR_MS).getTimezoneOffset() - first.getTimezoneOffset();
  const second = new Date(first.getTime() + setBack * MINUTE_MS);
  const repeats = second.getHours() === first.getHours() && second.getMinutes() === first.getMinutes();
  return [first.getTime(), (repeats && setBack > 0 ? second : first).getTime()];
}

/** How much later the clock shows the same again: 0, except in the first of an hour that comes twice. */
export function repeatAfterMs(time: number): number {
  const date = new Date(time);
  const minuteOfDay = 60 * date.getHours() + date.getMinutes();
  const [first, second] = meanings(date.getFullYear(), date.getMonth(), date.getDate(), minuteOfDay);
  return time < second ? second - first : 0;
}

/** Reads the stamps of one file, in their order. */
export class LogClock {
  /** Whether a stamp lay in an hour that came twice. */
  hasMetRepeatedHour = false;
  /** The latest stamp, or 0. */
  latest = 0;
  #year: number;
  #dayOfYear: number | undefined;
  #minute = -1;
  #meanings: [number, number] = [0, 0];
  #previous = -Infinity;

  /** `firstYear` is that of the first stamp. */
  constructor(readonly firstYear: number) {
    this.#year = firstYear;
  }

  /** `month` counts from 0. */
  timeOf(month: number, day: number, minuteOfDay: number, milliseconds: number): number {
    const dayOfYear = 31 * month + day;
    if (1440 * dayOfYear + minuteOfDay !== this.#minute) {
      const step = dayOfYear - (this.#dayOfYear ?? dayOfYear);
      this.#year += Number(step < -NEW_YEAR_DAYS) - Number(step > OLD_YEAR_DAYS);
      this.#dayOfYear = dayOfYear;
      this.#minute = 1440 * dayOfYear + minuteOfDay;
      this.#meanings = meanings(this.#year, month, day, minuteOfDay);
      this.hasMetRepeatedHour ||= this.#meanings[0] !== this.#meanings[1];
    }
    const hasGoneBack = this.#meanings[0] + milliseconds < this.#previous - MINUTE_MS;
    this.#previous = this.#meanings[Number(hasGoneBack)] + milliseconds;
    this.latest = Math.max(this.latest, this.#previous);
    return this.#previous;
  }

  /** The year in which the stamps so far begin, if they end in `lastYear`, or else as late as `savedAt` allows. */
  yearOfStart(savedAt: number, lastYear?: number): number {
    const latest = new Date(this.latest);
    const span = latest.getFullYear() - this.firstYear;
    if (lastYear !== undefined) return lastYear - span;
    const limit = savedAt + WIDEST_ZONE_GAP_MS;
    for (let year = new Date(limit).getFullYear();; year--) {
      const moved = new Date(new Date(latest).setFullYear(year));
      if (moved.getTime() <= limit && moved.getMonth() === latest.getMonth()) return year - span;
    }
  }
}
