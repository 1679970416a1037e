/** The `NAME VALUE` pairs that narrow a listing. */
import { InputError } from "../base/errors.ts";

/** The value of an object that a filter tests. A list passes if any of its values does. */
export type Candidate = number | bigint | string | undefined | readonly number[];

/** The filters that a listing takes, in the order in which abbreviations are tried. */
export type FilterKinds = Readonly<Record<string, "number" | "word">>;

type Range = readonly [first: number, last: number];

export class Filters {
  readonly #texts = new Map<string, string>();
  readonly #ranges = new Map<string, Range[]>();

  /** Numbers may be lists and ranges, as in `1,4-7`; words may be lists, in any case. */
  constructor(words: readonly string[], kinds: FilterKinds) {
    const names = Object.keys(kinds);
    for (let index = 0; index < words.length; index += 2) {
      const [word, text] = words.slice(index);
      const name = names.find((name) => word && name.startsWith(word));
      if (!name) throw new InputError(`there is no filter "${word}" here; there are ${names.join(", ")}`);
      if (text === undefined) throw new InputError(`the filter ${name} needs a value`);
      if (this.#texts.has(name)) continue;
      this.#texts.set(name, text);
      if (kinds[name] === "number") this.#ranges.set(name, parseRanges(name, text));
    }
  }

  /** The value as it was typed. */
  text(name: string): string | undefined {
    return this.#texts.get(name);
  }

  /** Everything passes a filter that was not given, and then `read` is not called. */
  passes(name: string, read: () => Candidate): boolean {
    const text = this.#texts.get(name);
    const ranges = this.#ranges.get(name);
    if (text === undefined) return true;
    const values = [read() ?? []].flat();
    if (ranges) {
      return values.map(Number).some((value) =>
        ranges.some(([first, last]) => first <= value && value <= last)
      );
    }
    const wanted = text.toLowerCase().split(",");
    return values.some((value) => wanted.includes(String(value).toLowerCase()));
  }

  /** The parts of a range of numbers that pass, in order. */
  within(name: string, [first, last]: Range): Range[] {
    const ranges = this.#ranges.get(name)?.toSorted((a, b) => a[0] - b[0]) ?? [[first, last]];
    const parts: [number, number][] = [];
    for (const range of ranges) {
      const from = Math.max(first, range[0]);
      const to = Math.min(last, range[1]);
      const previous = parts.at(-1);
      if (from > to) continue;
      if (previous && from <= previous[1] + 1) previous[1] = Math.max(previous[1], to);
      else parts.push([from, to]);
    }
    return parts;
  }
}

function parseRanges(name: string, text: string): Range[] {
  return text.split(",").filter(Boolean).map((part) => {
    const [, first, last = first] = /^(0x[\da-f]+|\d+)(?:-(0x[\da-f]+|\d+))?$/i.exec(part) ?? [];
    if (first === undefined) {
      throw new InputError(`the filter ${name} takes numbers and ranges such as 1,4-7, not "${text}"`);
    }
    return [Number(first), Number(last)];
  });
}
