/** The one module that uses commander. */
import { Command as Parser, CommanderError, Option as ParserOption } from "commander";
import { InputError } from "../../base/errors.ts";
import { type Command, initialValues, type Options } from "./command.ts";
import { UsageError } from "./failures.ts";
import { groupOptions } from "./option_groups.ts";

export interface ParsedArguments {
  readonly values: Record<string, unknown>;
  readonly operands: string[];
  /** The keys of the options, in the order given. */
  readonly given: string[];
}

function parserFor(options: Options, onOption: (key: string, text: string) => void): Parser {
  const parser = new Parser().helpOption(false).exitOverride().allowExcessArguments()
    .configureOutput({ writeErr: () => {} });
  for (const [key, { flags, help }] of Object.entries(options)) {
    const option = new ParserOption(flags, help);
    // `--no-x` is a flag like any other here.
    option.negate = false;
    parser.addOption(option).on(`option:${option.name()}`, (text?: string) => onOption(key, text ?? ""));
  }
  return parser;
}

/** As getopt_long does, accepts any unambiguous beginning of a long option. */
function expandPrefixes(args: readonly string[], parser: Parser): string[] {
  const longs = parser.options.flatMap((option) => option.long ?? []);
  const end = args.indexOf("--");
  return args.map((arg, index) => {
    const [, name, rest] = /^(--[^=]+)(.*)$/s.exec(arg) ?? [];
    if (!name || longs.includes(name) || (end >= 0 && index > end)) return arg;
    const matches = longs.filter((long) => long.startsWith(name));
    // Our additions must not make a prefix ambiguous that the classic tool accepts.
    const classic = matches.filter((long) =>
      !/^--(json|strict|fabric|trace|pcap|write|show_keys)$/.test(long)
    );
    const candidates = classic.length ? classic : matches;
    return candidates.length === 1 ? candidates[0] + rest : arg;
  });
}

export function parseArguments(
  options: Options,
  args: readonly string[],
  passThrough = false,
): ParsedArguments {
  const values = initialValues(options);
  const given: string[] = [];
  const parser = parserFor(options, (key, text) => {
    values[key] = options[key].take(text, values[key]);
    given.push(key);
  }).passThroughOptions(passThrough);
  try {
    parser.parse(passThrough ? args : expandPrefixes(args, parser), { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError || error instanceof InputError)) throw error;
    throw new UsageError(error.message.replace(/^error: /, "").replaceAll("\n", " "));
  }
  return { values, operands: parser.args, given };
}

export function helpText(program: string, summary: string, command: Command, options: Options): string {
  const { operands = "", details, examples = [] } = command;
  const parser = new Parser(program).helpOption(false).usage(`[options] ${operands}`.trim())
    .description(details ? `${summary}.\n\n${details}` : `${summary}.`).configureHelp({ helpWidth: 100 });
  for (const [heading, group] of groupOptions(Object.values(options))) {
    for (const { flags, help } of group) {
      parser.addOption(new ParserOption(flags, help).helpGroup(`${heading}:`));
    }
  }
  const text = parser.helpInformation();
  if (examples.length === 0) return text;
  const lines = examples.map((example) => `  ${program} ${example}`.trimEnd());
  return `${text}\nExamples:\n${lines.join("\n")}\n`;
}
