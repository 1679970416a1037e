/** The options that many commands share. Help and the reference show them apart from a command's own. */
import type { Option } from "./command.ts";

export const OWN_OPTIONS = "Options";

/** By their flags, since importing the options themselves would slow the start of every command. */
const SHARED_OPTIONS: Readonly<Record<string, readonly string[]>> = {
  "Destination options": ["-D, --Direct", "-L, --Lid", "-G, --Guid"],
  "Connection options": [
    "-C, --Ca <ca>",
    "-P, --Port <port>",
    "-t, --timeout <ms>",
    "-y, --m_key <key>",
    "-Y, --pkey-idx <index>",
    "-s, --sm_port <lid>",
    "-o, --outstanding_smps <count>",
    "-z, --config <file>",
    "--fabric <file>",
  ],
  "Tracing options": ["-d, --debug", "--trace", "--pcap <file>", "--show_keys"],
  "General options": [
    "--node-name-map <file>",
    "--anonymize-key <file>",
    "--strict",
    "-e, --errors",
    "-v, --verbose",
    "--json",
    "-h, --help",
    "-V, --version",
  ],
};

/** A shared option may have lost its letter to one of the command's own. */
export function headingOf({ flags }: Option<unknown>): string {
  const isListed = (heading: string): boolean =>
    SHARED_OPTIONS[heading].some((known) => known.endsWith(flags));
  return Object.keys(SHARED_OPTIONS).find(isListed) ?? OWN_OPTIONS;
}

/** The options under each heading that has any, with the command's own first. */
export function groupOptions(options: readonly Option<unknown>[]): [heading: string, Option<unknown>[]][] {
  const groups = Map.groupBy(options, headingOf);
  const headings = [OWN_OPTIONS, ...Object.keys(SHARED_OPTIONS)].filter((heading) => groups.has(heading));
  return headings.map((heading) => [heading, groups.get(heading)!]);
}
