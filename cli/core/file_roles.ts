/** Which words of a command line name files, and what is written to each. */
import type { NewFile } from "../../fabric/files/kept_files.ts";
import type { Options } from "./command.ts";

/** What a command writes to one of its files. */
export interface Writing extends NewFile {
  /** It would garble a terminal. */
  readonly isBinary?: boolean;
}

export interface NamedFile {
  readonly path: string;
  /** An input has none. */
  readonly writing?: Writing;
}

const TEXT: Writing = {};
const SNAPSHOT: Writing = { form: "snapshot", isBinary: true };
const ANONYMIZED_SNAPSHOT: Writing = { ...SNAPSHOT, isAnonymized: true };
const CACHE: Writing = { form: "cache", isBinary: true, isClassic: true };

/** By the option, or by a command and its option. Any other option that takes a `<file>` is an input. */
const OUTPUT_OPTIONS: Readonly<Record<string, Writing>> = {
  "--cache": CACHE,
  "--pcap": { isBinary: true },
  "--state": TEXT,
  "--textfile": TEXT,
  "--worklist": TEXT,
  "exporter --state": SNAPSHOT,
  "snapshot --anonymize-key": TEXT,
};

/** The leading operands of the commands that take files there. */
const OPERANDS: Readonly<Record<string, readonly (Writing | "input" | "word")[]>> = {
  check: ["input"],
  diff: ["input", "input"],
  events: ["input"],
  export: ["word", TEXT],
  ibcacheedit: ["input", CACHE],
  ibhosts: ["input"],
  ibis: ["input"],
  ibnetdiscover: [{ isClassic: true }],
  ibnodes: ["input"],
  ibrouters: ["input"],
  ibswitches: ["input"],
  report: [TEXT],
  run: ["input"],
  snapshot: [SNAPSHOT],
};

function optionFiles(
  command: string,
  options: Options,
  values: Readonly<Record<string, unknown>>,
): NamedFile[] {
  return Object.entries(options).flatMap(([key, { flags }]) => {
    const [, name] = /(--\S+) <file/.exec(flags) ?? [];
    const paths = name ? [values[key]].flat().filter((path) => typeof path === "string") : [];
    return paths.map((path) => ({
      path,
      writing: OUTPUT_OPTIONS[`${command} ${name}`] ?? OUTPUT_OPTIONS[name],
    }));
  });
}

export function namedFiles(
  command: string,
  options: Options,
  values: Readonly<Record<string, unknown>>,
  operands: readonly string[],
): NamedFile[] {
  // There, --fabric takes the place of the first operand.
  const firstRole = command === "ibcacheedit" && values.fabric !== undefined ? 1 : 0;
  const operandFiles = operands.flatMap((path, index) => {
    const role = OPERANDS[command]?.[firstRole + index] ?? "word";
    if (role === "word") return [];
    if (role === "input") return { path };
    return { path, writing: role === SNAPSHOT && values.anonymize ? ANONYMIZED_SNAPSHOT : role };
  });
  return [...operandFiles, ...optionFiles(command, options, values)];
}
