import { UsageError } from "../core/failures.ts";

/** The words of one `rdma` command, read from the left. A keyword may be cut short; the first that fits wins. */
export class Words {
  readonly #left: string[];

  constructor(words: readonly string[]) {
    this.#left = [...words];
  }

  get left(): readonly string[] {
    return this.#left;
  }

  /** Takes the next word if it is this keyword. */
  accept(keyword: string): boolean {
    const fits = Boolean(this.#left[0]) && keyword.startsWith(this.#left[0]);
    if (fits) this.#left.shift();
    return fits;
  }

  /** Takes one of the keywords; `otherwise` stands for it if no word is left. */
  keyword<K extends string>(keywords: readonly K[], otherwise?: K): K {
    const [word] = this.#left;
    const found = word === undefined ? otherwise : keywords.find((keyword) => this.accept(keyword));
    if (found !== undefined) return found;
    const expected = keywords.length === 1 ? keywords[0] : `one of ${keywords.join(", ")}`;
    throw new UsageError(`expected ${expected}${word === undefined ? " at the end" : `, not "${word}"`}`);
  }

  /** Runs the branch that the next keyword names. */
  choose<K extends string, T>(branches: Readonly<Record<K, () => T>>, otherwise?: NoInfer<K>): T {
    return branches[this.keyword(Object.keys(branches) as K[], otherwise)]();
  }

  optional(): string | undefined {
    return this.#left.shift();
  }

  /** Takes the next word. If there is none, the error says "expected WHAT". */
  value(what: string): string {
    const word = this.#left.shift();
    if (word === undefined) throw new UsageError(`expected ${what} at the end`);
    return word;
  }

  /** Throws if any word is left. */
  end(): void {
    if (this.#left.length) throw new UsageError(`unexpected "${this.#left[0]}"`);
  }

  /** Returns the value just read, or throws if any word follows it. */
  ending<T>(value: T): T {
    this.end();
    return value;
  }
}
