/**
 * Reads a command line as the C tools' getopt_long does. Commander takes a quarter of a query's own time to load and
 * set up, and the `parseArgs` of Deno 1.41 does not keep the order of options, which the classic tools act on.
 */
import { InputError } from "../../base/errors.ts";
import { nearest } from "../../base/nearest.ts";
import { initialValues, type Option, type Options } from "./command.ts";
import { UsageError } from "./failures.ts";

export interface ParsedArguments {
  readonly values: Record<string, unknown>;
  readonly operands: string[];
  /** The keys of the options, in the order given. */
  readonly given: string[];
}

/** Our additions must not make a prefix ambiguous that the classic tool accepts. */
const ADDED_OPTIONS = ["--json", "--strict", "--fabric", "--trace", "--pcap", "--write", "--show_keys"];

/** One way to type an option. */
interface Spelling {
  readonly key: string;
  readonly takesValue: boolean;
}

/** By what is typed: `-n` and `--hops`. */
function spellingsOf(options: Options): Map<string, Spelling> {
  const spellings = new Map<string, Spelling>();
  for (const [key, { flags }] of Object.entries(options)) {
    const [names, placeholder] = flags.split(" <");
    for (const name of names.split(", ")) spellings.set(name, { key, takesValue: placeholder !== undefined });
  }
  return spellings;
}

/** Any unambiguous beginning of a long option stands for the whole. */
function spellingOf(typed: string, spellings: ReadonlyMap<string, Spelling>): Spelling {
  const exact = spellings.get(typed);
  if (exact) return exact;
  const matches = [...spellings.keys()].filter((name) => typed.length > 2 && name.startsWith(typed));
  const classic = matches.filter((name) => !ADDED_OPTIONS.includes(name));
  const names = classic.length ? classic : matches;
  if (names.length === 1) return spellings.get(names[0])!;
  if (names.length > 1) throw new UsageError(`option '${typed}' is ambiguous: ${names.join(" or ")}`);
  const [near] = typed.startsWith("--") ? nearest(typed, spellings.keys()) : [];
  throw new UsageError(`unknown option '${typed}'${near ? ` (Did you mean ${near}?)` : ""}`);
}

/** The options in one word, as in `--hops=3` or `-vn3`, each with the value that is joined to it. */
function optionsIn(word: string, spellings: ReadonlyMap<string, Spelling>): [Spelling, string?][] {
  if (word.startsWith("--")) {
    const [name, ...joined] = word.split("=");
    return [[spellingOf(name, spellings), joined.length ? joined.join("=") : undefined]];
  }
  const found: [Spelling, string?][] = [];
  const letters = [...word.slice(1)];
  for (const [index, letter] of letters.entries()) {
    const spelling = spellingOf(`-${letter}`, spellings);
    if (spelling.takesValue) return [...found, [spelling, letters.slice(index + 1).join("") || undefined]];
    found.push([spelling]);
  }
  return found;
}

function take(option: Option<unknown>, text: string, previous: unknown): unknown {
  try {
    return option.take(text, previous);
  } catch (error) {
    throw error instanceof InputError ? new UsageError(error.message.replaceAll("\n", " ")) : error;
  }
}

export function parseArguments(
  options: Options,
  args: readonly string[],
  passThrough = false,
): ParsedArguments {
  const spellings = spellingsOf(options);
  const values = initialValues(options);
  const operands: string[] = [];
  const given: string[] = [];
  const words = args.values();
  for (const word of words) {
    if (word === "--") operands.push(...words);
    else if (word === "-" || !word.startsWith("-")) operands.push(word, ...passThrough ? words : []);
    else {
      for (const [{ key, takesValue }, joined] of optionsIn(word, spellings)) {
        const { flags } = options[key];
        if (!takesValue && joined !== undefined) throw new UsageError(`option '${flags}' takes no argument`);
        const text = takesValue ? joined ?? words.next().value : "";
        if (text === undefined) throw new UsageError(`option '${flags}' argument missing`);
        values[key] = take(options[key], text, values[key]);
        given.push(key);
      }
    }
  }
  return { values, operands, given };
}
