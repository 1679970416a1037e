import { COMMANDS } from "../commands.ts";
import { type Command, command, type CommandEntry } from "../core/command.ts";
import { UsageError } from "../core/failures.ts";
import { optionsOf } from "../core/runner.ts";
import { type CommandWords, SCRIPTS } from "./completion_scripts.ts";

/** Operands that start with a choice of fixed words, such as `bash|zsh` or `<get|set> ...`. */
const FIXED_WORDS = /^[<[]?([\w-]+(?:\|[\w-]+)+)(?:[>\]\s]|$)/;

async function wordsOf({ name, summary, replaces, load }: CommandEntry): Promise<CommandWords> {
  const { default: definition } = await load();
  return {
    name,
    summary,
    // Other packages bring their own completions for the tools that are not of infiniband-diags.
    standsAlone: replaces === "diags",
    options: Object.values(optionsOf(definition)).map(({ flags, help }) => ({
      names: flags.replace(/[<[].*/, "").split(/[\s,|]+/).filter(Boolean),
      help,
      value: /[<[](.*)[>\]]/.exec(flags)?.[1],
    })),
    words: FIXED_WORDS.exec(definition.operands ?? "")?.[1].split("|") ?? [],
  };
}

const completions: Command = command({
  operands: [...SCRIPTS.keys()].join("|"),
  details: "The script completes commands and their options, after ibtool and after the classic names.",
  options: {},
  examples: [
    "bash > /etc/bash_completion.d/ibtool",
    "zsh > /usr/local/share/zsh/site-functions/_ibtool",
    "fish > /etc/fish/conf.d/ibtool.fish",
  ],
  async run(_options, [shell, extra]) {
    const write = SCRIPTS.get(shell);
    if (!write || extra !== undefined) {
      throw new UsageError(`name one shell of ${[...SCRIPTS.keys()].join(", ")}`);
    }
    const script = write(await Promise.all(COMMANDS.map(wordsOf)));
    return { text: (out) => out.write(script), json: () => ({ shell, script }) };
  },
});
export default completions;
