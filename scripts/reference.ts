/** Prints the command reference from the table of commands: `reference.ts markdown|man`. */
import { VERSION } from "../base/version.ts";
import { COMMANDS, GROUPS } from "../cli/commands.ts";
import type { Command, CommandEntry, Option } from "../cli/core/command.ts";
import { connectionOptions } from "../cli/core/connection.ts";
import { addressOptions } from "../cli/core/destination.ts";
import { groupOptions, headingOf, OWN_OPTIONS } from "../cli/core/option_groups.ts";
import { optionsOf } from "../cli/core/runner.ts";
import { scanOptions } from "../cli/core/scan.ts";

interface Page extends CommandEntry {
  readonly command: Command;
  /** Its own options, and the shared ones that it describes in its own words. */
  readonly ownOptions: readonly Option<unknown>[];
  /** The first spelling of each other option, but for those that every command takes. */
  readonly sharedFlags: readonly string[];
}

const INTRODUCTION =
  "Every command takes --json, --help and --version. The other options that commands share are " +
  "described once, and each command names those that it takes. A symlink with a classic tool's name runs that command.";
const UNIVERSAL = Object.values(optionsOf({ options: {}, run: () => 0 }));
const SHARED: Option<unknown>[] = Object.values({ ...addressOptions, ...connectionOptions, ...scanOptions });

function isAmong(known: readonly Option<unknown>[], option: Option<unknown>): boolean {
  return headingOf(option) !== OWN_OPTIONS && known.some(({ help }) => help === option.help);
}

async function pageOf(entry: CommandEntry): Promise<Page> {
  const { default: command } = await entry.load();
  const options = groupOptions(Object.values(optionsOf(command))).flatMap(([, group]) => group);
  return {
    ...entry,
    command,
    ownOptions: options.filter((option) => !isAmong([...SHARED, ...UNIVERSAL], option)),
    sharedFlags: options.filter((option) => isAmong(SHARED, option)).map(({ flags }) =>
      flags.split(/[, ]/)[0]
    ),
  };
}

const pages = await Promise.all(
  GROUPS.flatMap((group) => COMMANDS.filter((entry) => entry.group === group)).map(pageOf),
);

const usage = ({ name, command }: Page): string =>
  `ibtool ${name} [options] ${command.operands ?? ""}`.trim();
const examples = ({ name, command }: Page): string[] =>
  (command.examples ?? []).map((example) => `ibtool ${name} ${example}`.trim());

function markdownTable(options: readonly Option<unknown>[]): string {
  if (options.length === 0) return "";
  const rows = options.map(({ flags, help }) =>
    `| \`${flags}\` | ${help.replaceAll("<", "\\<")} |`.replace(/(?<=\S)\|(?=\S)/g, "\\|")
  );
  return ["| Option | Meaning |", "| --- | --- |", ...rows].join("\n");
}

function markdown(): string {
  const paragraphs = (texts: (string | undefined)[]): string => texts.filter(Boolean).join("\n\n");
  const contents = GROUPS.map((group) => {
    const links = pages.filter((page) => page.group === group).map(({ name }) => `[${name}](#${name})`);
    return `- ${group}: ${links.join(", ")}`;
  });
  return paragraphs([
    "# Command reference",
    `${INTRODUCTION} \`make docs\` writes this page from the table of commands.`,
    contents.join("\n"),
    ...groupOptions(SHARED).flatMap(([heading, options]) => [`## ${heading}`, markdownTable(options)]),
    ...pages.flatMap((page) => [
      `## ${page.name}`,
      `${page.summary}.`,
      "```text\n" + paragraphs([usage(page), page.command.details, examples(page).join("\n")]) + "\n```",
      markdownTable(page.ownOptions),
      page.sharedFlags.length ? `Shared options: \`${page.sharedFlags.join(" ")}\`` : "",
    ]),
  ]);
}

function manPage(): string {
  const roff = (text: string): string =>
    text.replaceAll("\\", "\\e").replaceAll("-", "\\-").replace(/^(?=[.'])/gm, "\\&");
  const list = (options: readonly Option<unknown>[]): string[] =>
    options.flatMap(({ flags, help }) => [".TP", `\\fB${roff(flags)}\\fR`, roff(help)]);
  // roff keeps the layout of an indented line, and fills the others.
  const paragraphs = (text = ""): string[] =>
    text.split("\n\n").filter(Boolean).flatMap((paragraph) => [".PP", roff(paragraph)]);
  return [
    `.TH IBTOOL 8 "" "ibtool ${VERSION}"`,
    ".ad l",
    ".nh",
    ".SH NAME",
    "ibtool \\- diagnose InfiniBand and RoCE fabrics",
    ".SH SYNOPSIS",
    "\\fBibtool\\fR COMMAND [options]",
    ".SH DESCRIPTION",
    roff(INTRODUCTION),
    ...groupOptions(SHARED).flatMap((
      [heading, options],
    ) => [`.SH ${heading.toUpperCase()}`, ...list(options)]),
    ".SH COMMANDS",
    ...pages.flatMap((page) => [
      `.SS "${roff(usage(page))}"`,
      roff(`${page.summary}.`),
      ...paragraphs(page.command.details),
      ...list(page.ownOptions),
      ...paragraphs(page.sharedFlags.length ? `Shared options: ${page.sharedFlags.join(" ")}` : ""),
      ...paragraphs(examples(page).map((example) => "  " + example).join("\n")),
    ]),
  ].join("\n");
}

console.log(Deno.args[0] === "man" ? manPage() : markdown());
