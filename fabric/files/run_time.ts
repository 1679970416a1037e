/** When ibdiagnet ran, which each of its files says. */
const STAMP = /(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) \S{0,8} ?([+-]\d\d):?(\d\d)/;
const HEADING = /^\s*# Running timestamp\s*:(.*)|^\s*START_RUN_INFO\b.*\s+.*\s+(.*)/m;
/** It stands in the first lines, which a terminal's log may have pushed down a little. */
const HEAD_CHARACTERS = 8192;

/** In ISO 8601. */
export function runTimeOf(text: string): string | undefined {
  const [, comment, row] = HEADING.exec(text.slice(0, HEAD_CHARACTERS)) ?? [];
  const [, day, time, hours, minutes] = STAMP.exec(comment ?? row ?? "") ?? [];
  const milliseconds = Date.parse(`${day}T${time}${hours}:${minutes}`);
  return Number.isNaN(milliseconds) ? undefined : new Date(milliseconds).toISOString();
}
