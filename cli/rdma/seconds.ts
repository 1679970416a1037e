import { InputError } from "../../base/errors.ts";

const MAX_SECONDS = 2_000_000;

/** Reads a time such as `5` or `0.2`, and returns milliseconds. */
export function parseSeconds(text: string, what: string): number {
  const seconds = /^(\d+\.?\d*|\.\d+)s?$/.test(text.trim()) ? parseFloat(text) : NaN;
  if (seconds >= 0.001 && seconds <= MAX_SECONDS) return Math.round(seconds * 1000);
  throw new InputError(`${what} must be a number of seconds from 0.001 to ${MAX_SECONDS}, not "${text}"`);
}
