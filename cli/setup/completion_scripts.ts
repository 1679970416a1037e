/** The completion script of each shell. They name every option, so completing never starts the program. */

export interface OptionWords {
  /** As in `-n` and `--hops`. */
  readonly names: readonly string[];
  readonly help: string;
  /** The name of its value, if it takes one. */
  readonly value?: string;
}

export interface CommandWords {
  readonly name: string;
  readonly summary: string;
  /** Whether its own name is completed too, for a symlink. */
  readonly standsAlone: boolean;
  readonly options: readonly OptionWords[];
  /** The fixed words that its operands may be. Without any, files are offered. */
  readonly words: readonly string[];
}

type Script = (commands: readonly CommandWords[]) => string;

const takesFile = ({ value }: OptionWords): boolean => /file|dir|folder|path/.test(value ?? "");
const programs = (commands: readonly CommandWords[]): string =>
  ["ibtool", ...commands.filter(({ standsAlone }) => standsAlone).map(({ name }) => name)].join(" ");
const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

const bash: Script = (commands) => {
  const names = (options: readonly OptionWords[]): string =>
    quoted(options.flatMap(({ names }) => names).join(" "));
  const cases = commands.map(({ name, options, words }) =>
    `    ${name}) options=${names(options)} files=${names(options.filter(takesFile))} ` +
    `values=${names(options.filter(({ value }) => value))} words=${quoted(words.join(" "))} ;;`
  );
  const first = quoted([...commands.map(({ name }) => name), "--help", "--version"].join(" "));
  return `# bash completion for ibtool
_ibtool() {
  local command=\${1##*/} options= files= values= words=
  if [[ $command == ibtool ]]; then
    command=\${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
      mapfile -t COMPREPLY < <(compgen -W ${first} -- "$2")
      return
    fi
  fi
  case $command in
${cases.join("\n")}
  esac
  COMPREPLY=()
  if [[ " $files " == *" $3 "* ]]; then
    return
  elif [[ " $values " == *" $3 "* ]]; then
    compopt +o default 2>/dev/null
  elif [[ $2 == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$2")
  else
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
  fi
}
complete -o default -F _ibtool ${programs(commands)}
`;
};

const zsh: Script = (commands) => {
  const escaped = (text: string): string => text.replace(/[\\[\]:]/g, "\\$&");
  const specs = (option: OptionWords): string[] => {
    const { names, value } = option;
    const help = `[${escaped(option.help)}]`;
    if (!value) return names.map((name) => `*${name}${help}`);
    const argument = `:${escaped(value)}:${takesFile(option) ? "_files" : " "}`;
    return names.map((name) => `*${name}${name.startsWith("--") ? "=" : "+"}${help}${argument}`);
  };
  const cases = commands.map(({ name, options, words }) => {
    const all = [...options.flatMap(specs), `*:operand:${words.length ? `(${words.join(" ")})` : "_files"}`];
    return `    ${name}) _arguments -s : \\\n      ${all.map(quoted).join(" \\\n      ")} ;;`;
  });
  const names = programs(commands);
  return `#compdef ${names}
_ibtool() {
  if [[ \${words[1]:t} == ibtool ]]; then
    if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
      local -a subcommands=(
        ${commands.map(({ name, summary }) => quoted(`${name}:${summary}`)).join("\n        ")}
      )
      _describe command subcommands
      return
    fi
    shift words
    ((CURRENT--))
  fi
  case \${words[1]:t} in
${cases.join("\n")}
  esac
}
# From a folder of $fpath this file is the function's body; sourced, it registers the function.
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _ibtool "$@"; else compdef _ibtool ${names}; fi
`;
};

const fish: Script = (commands) => {
  const quoted = (text: string): string => `'${text.replace(/[\\']/g, "\\$&")}'`;
  const nameSpec = (word: string): string => {
    if (word.startsWith("--")) return `-l ${word.slice(2)}`;
    return `${word.length > 2 ? "-o" : "-s"} ${quoted(word.slice(1))}`;
  };
  const optionSpec = (option: OptionWords): string => {
    const parts = option.names.map(nameSpec);
    if (option.value) parts.push(takesFile(option) ? "-r" : "-x");
    return `${parts.join(" ")} -d ${quoted(option.help)}`;
  };
  const lines = commands.flatMap(({ name, summary, standsAlone, options, words }) => {
    const specs = options.map(optionSpec);
    if (words.length) specs.push(`-f -a ${quoted(words.join(" "))}`);
    const callers = [`ibtool -n '__ibtool_runs ${name}'`];
    if (standsAlone) callers.push(name);
    return [
      `complete -c ibtool -n '__ibtool_runs "" help' -f -a ${name} -d ${quoted(summary)}`,
      ...callers.flatMap((caller) => specs.map((spec) => `complete -c ${caller} ${spec}`)),
    ];
  });
  return `# fish completion for ibtool
function __ibtool_runs
  set -l words (commandline -opc)
  contains -- "$words[2]" $argv
end
${lines.join("\n")}
`;
};

export const SCRIPTS: ReadonlyMap<string, Script> = new Map([["bash", bash], ["zsh", zsh], ["fish", fish]]);
