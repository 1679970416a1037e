/** Prints the command reference from the table of commands: `reference.ts markdown|man`. */
import { VERSION } from "../base/version.ts";
import { COMMANDS, GROUPS } from "../cli/commands.ts";
import { type Command, type Entry, type Option } from "../cli/core/command.ts";
import { connectionOptions } from "../cli/core/connection.ts";
import { optionsOf } from "../cli/core/runner.ts";

interface Page extends Entry {
  readonly command: Command;
  /** Those that are not among the common ones. */
  readonly options: Option<unknown>[];
  readonly connects: boolean;
}

const COMMON: Option<unknown>[] = Object.values(connectionOptions);
const UNIVERSAL = ["json", "help", "version"];
const INTRODUCTION =
  "Every command takes --json, --help and --version. A symlink with a classic tool's name runs that command.";
const COMMON_NOTE = "It also takes the connection options.";
const COMMON_INTRODUCTION =
  "Where a command lists one of these letters with another meaning, only the long form applies.";

const pages: Page[] = await Promise.all(
  GROUPS.flatMap((group) => COMMANDS.filter((entry) => entry.group === group)).map(async (entry) => {
    const command = (await entry.load()).default;
    const all = Object.entries(optionsOf(command));
    const isCommon = (option: Option<unknown>): boolean => COMMON.some(({ help }) => help === option.help);
    const connects = all.filter(([, option]) => isCommon(option)).length > COMMON.length / 2;
    const options = all.filter(([key, option]) => !UNIVERSAL.includes(key) && !(connects && isCommon(option)))
      .map(([, option]) => option);
    return { ...entry, command, options, connects };
  }),
);

const usage = ({ name, command }: Page): string =>
  `ibtool ${name} [options] ${command.operands ?? ""}`.trim();
const examples = ({ name, command }: Page): string[] =>
  (command.examples ?? []).map((example) => `ibtool ${name} ${example}`.trim());

function markdown(): string {
  const table = (options: Option<unknown>[]): string =>
    [
      "| Option | Meaning |",
      "| --- | --- |",
      ...options.map(({ flags, help }) =>
        `| \`${flags}\` | ${help.replaceAll("<", "\\<")} |`.replace(/(?<=\S)\|(?=\S)/g, "\\|")
      ),
    ]
      .join("\n");
  const block = (lines: string): string => "```text\n" + lines + "\n```";
  return [
    "# Command reference",
    `${INTRODUCTION} \`make docs\` writes this page from the table of commands.`,
    GROUPS.map((group) =>
      `- ${group}: ${
        pages.filter((page) => page.group === group).map(({ name }) => `[${name}](#${name})`).join(", ")
      }`
    )
      .join("\n"),
    "## Connection options",
    COMMON_INTRODUCTION,
    table(COMMON),
    ...pages.flatMap((page) => [
      `## ${page.name}`,
      `${page.summary}.${page.connects ? " " + COMMON_NOTE : ""}`,
      block([usage(page), page.command.details, examples(page).join("\n")].filter(Boolean).join("\n\n")),
      ...page.options.length ? [table(page.options)] : [],
    ]),
  ].join("\n\n");
}

function manPage(): string {
  const roff = (text: string): string =>
    text.replaceAll("\\", "\\e").replaceAll("-", "\\-").replace(/^(?=[.'])/gm, "\\&");
  const list = (options: Option<unknown>[]): string[] =>
    options.flatMap(({ flags, help }) => [".TP", `\\fB${roff(flags)}\\fR`, roff(help)]);
  // An indented line is laid out already, and any other is filled.
  const paragraphs = (text = ""): string[] =>
    text.split("\n\n").filter(Boolean).flatMap((paragraph) => [".PP", roff(paragraph)]);
  return [
    `.TH IBTOOL 8 "" "ibtool ${VERSION}"`,
    ...[
      ".ad l",
      ".nh",
      ".SH NAME",
      "ibtool \\- diagnose InfiniBand and RoCE fabrics",
      ".SH SYNOPSIS",
      "\\fBibtool\\fR COMMAND [options]",
    ],
    ...[
      ".SH DESCRIPTION",
      roff(INTRODUCTION),
      ".SH CONNECTION OPTIONS",
      roff(COMMON_INTRODUCTION),
      ...list(COMMON),
      ".SH COMMANDS",
    ],
    ...pages.flatMap((page) => [
      `.SS "${roff(usage(page))}"`,
      roff(`${page.summary}.${page.connects ? " " + COMMON_NOTE : ""}`),
      ...paragraphs(page.command.details),
      ...list(page.options),
      ...paragraphs(examples(page).map((example) => "  " + example).join("\n")),
    ]),
  ].join("\n");
}

console.log(Deno.args[0] === "man" ? manPage() : markdown());
