/** What a subcommand declares. The runner owns help, `--json`, errors and the exit status. */
import type { Json } from "../../mad/wire/field.ts";
import type { Context } from "./context.ts";
import type { Output } from "./output.ts";

export interface Option<T> {
  /** As help shows them: `-n, --hops <hops>`. */
  readonly flags: string;
  readonly help: string;
  readonly initial: T;
  /** Takes one occurrence, and the value so far. Throws an `InputError` on a bad value. */
  take(text: string, previous: T): T;
}

export type Options = Readonly<Record<string, Option<unknown>>>;
export type OptionValues<O extends Options> = { readonly [K in keyof O]: O[K]["initial"] };

export function initialValues(options: Options): Record<string, unknown> {
  return Object.fromEntries(Object.entries(options).map(([key, option]) => [key, option.initial]));
}

export function flag(flags: string, help: string): Option<boolean> {
  return { flags, help, initial: false, take: () => true };
}

/** A flag that counts its occurrences. */
export function level(flags: string, help: string): Option<number> {
  return { flags, help, initial: 0, take: (_, previous) => previous + 1 };
}

/** An option with a value, of which the last counts. */
export function value<T = string>(
  flags: string,
  help: string,
  parse?: (text: string) => T,
): Option<T | undefined> {
  return { flags, help, initial: undefined, take: (text) => parse ? parse(text) : text as T };
}

/** An option that may be given many times. */
export function repeated<T = string>(
  flags: string,
  help: string,
  parse?: (text: string) => T,
): Option<readonly T[]> {
  return {
    flags,
    help,
    initial: [],
    take: (text, previous) => [...previous, parse ? parse(text) : text as T],
  };
}

/** One result, with both of its renderings. Only the one that is asked for is called. */
export interface Report {
  json(): Json;
  text(out: Output): void | Promise<void>;
  /** 0 by default. */
  readonly status?: number;
}

export interface Command<O extends Options = Options> {
  /** The operands as help shows them: `<destination> [port]`. The command checks them itself. */
  readonly operands?: string;
  /** Help beyond the table's summary. */
  readonly details?: string;
  /** Each is what follows the command's name. */
  readonly examples?: readonly string[];
  readonly options: O;
  /** Everything from the first operand on is an operand, as for a script and its own arguments. */
  readonly passThrough?: boolean;
  /** The command reads all its arguments itself, as operands. `options` then serve only completion. */
  readonly ownsArguments?: boolean;
  /** The exit status of a usage error, if the classic tool's is not 2. */
  readonly usageStatus?: number;
  /** A command that streams writes to `context.out` itself, and returns its exit status. */
  run(
    options: OptionValues<O>,
    operands: readonly string[],
    context: Context,
  ): Promise<Report | number> | Report | number;
}

export function command<O extends Options>(definition: Command<O>): Command<O> {
  return definition;
}

/** A row of the table of commands. The code is loaded only for the one that runs. */
export interface CommandEntry {
  readonly name: string;
  readonly group: string;
  readonly summary: string;
  /** It replaces a tool of this name, and gets a symlink. `diags` also prints help as infiniband-diags does. */
  readonly replaces?: "diags" | "other";
  /** Given the arguments, it may load less than the whole command, if that takes them all. */
  load(args?: readonly string[]): Promise<{ readonly default: Command }>;
}
