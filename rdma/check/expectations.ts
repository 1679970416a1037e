import { InputError } from "../../base/errors.ts";

/** So many ports at so many Gb/s. */
export interface Expectation {
  readonly count: number;
  readonly gbps: number;
}

/** `8x400`, or `8x400,2x200`. */
export function parseExpectations(text: string): Expectation[] {
  return text.split(/[,+]/).map((part) => {
    const [, count, gbps] =
      /^\s*([1-9]\d*)\s*[x×*]\s*(\d+(?:\.\d+)?)\s*(?:g|gb|gbps|gb\/s)?\s*$/i.exec(part) ?? [];
    if (!Number(gbps)) {
      throw new InputError(
        `expected a count of ports and their Gb/s, as in 8x400 or 8x400,2x200, not "${text}"`,
      );
    }
    return { count: Number(count), gbps: Number(gbps) };
  });
}
