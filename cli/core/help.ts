/** A command's `--help`. The one module that uses commander. */
import { Command as Parser, Option as ParserOption } from "commander";
import type { Command, Options } from "./command.ts";
import { groupOptions } from "./option_groups.ts";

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
