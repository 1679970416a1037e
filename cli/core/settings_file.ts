import { distinct, memoized } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { inputName, readText, statOf } from "../../base/files.ts";
import {
  type Config,
  DEFAULT_CONFIG_PATH,
  parseConfig,
  pathIn,
  type SiteLine,
} from "../../fabric/files/config.ts";
import { parseAnonymousKey } from "../../fabric/naming/anonymous_key.ts";
import { MAX_FABRIC_FILE_BYTES, MAX_NODES, MAX_SETTINGS_FILE_BYTES } from "../../fabric/topology/limits.ts";
import { DEFAULT_NAME_MAP_PATH, NameMap, parseNameMap } from "../../fabric/naming/name_map.ts";
import { type OptionValues, value } from "./command.ts";
import type { Context } from "./context.ts";

/** A file that is wrong throughout should not bury the output. */
const MAX_WARNINGS = 10;
/** A file with more bad lines than a subnet has nodes is some other file. */
const MAX_BAD_LINES = MAX_NODES;

/**
 * Reads the file that was named, or else the default one if it exists. As with the C tools, a file that
 * cannot be read does not stop the command; it does get a warning.
 */
export function readSettings<T>(
  path: string | undefined,
  defaultPath: string,
  parse: (text: string, source: string, warn: (message: string) => void) => T,
  context: Context,
): T | undefined {
  if (path === undefined && !statOf(defaultPath)) return undefined;
  const source = path ?? defaultPath;
  if (path === undefined) context.files.admitInput(defaultPath);
  let warnings = 0;
  try {
    const result = parse(readText(source, MAX_SETTINGS_FILE_BYTES), inputName(source), (message) => {
      if (++warnings <= MAX_WARNINGS) context.warn(message);
      if (warnings > MAX_BAD_LINES) {
        throw new InputError(`${inputName(source)} has more than ${MAX_BAD_LINES} lines that make no sense`);
      }
    });
    if (warnings > MAX_WARNINGS) {
      context.warn(`${inputName(source)} has ${warnings - MAX_WARNINGS} more lines that are ignored`);
    }
    return result;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    context.incomplete(`${error.message}; going on without it`);
    return undefined;
  }
}

/** By the run, since a pipe can be read only once. Undefined stands for a file that is absent or cannot be read. */
const configsRead = memoized((_: Context) => new Map<string | undefined, Config | undefined>());

/** The configuration file that is named, or else the default one. */
export function readConfig(path: string | undefined, context: Context): Config | undefined {
  const known = configsRead(context);
  if (!known.has(path)) known.set(path, readSettings(path, DEFAULT_CONFIG_PATH, parseConfig, context));
  return known.get(path);
}

/** The site's lines of the default file, and then those of the one that `--config` names. */
export function siteLines(config: string | undefined, context: Context): SiteLine[] {
  const paths = config === DEFAULT_CONFIG_PATH ? [undefined] : distinct([undefined, config]);
  return paths.flatMap((path) => readConfig(path, context)?.site ?? []);
}

/** The file that a line names. It is refused as an output of the run. */
export function siteFile(line: SiteLine, context: Context): string {
  const path = pathIn(line);
  context.files.admitInput(path);
  return path;
}

export const nameMapOption = {
  nodeNameMap: value<string>(
    "--node-name-map <file>",
    `names for node GUIDs (default: ${DEFAULT_NAME_MAP_PATH})`,
  ),
  anonymizeKey: value<string>(
    "--anonymize-key <file>",
    "also take the names and GUIDs of the anonymized snapshot that has this key",
  ),
};

export function loadNames(
  { nodeNameMap, anonymizeKey, config }: Partial<OptionValues<typeof nameMapOption>> & {
    readonly config?: string;
  },
  context: Context,
): NameMap {
  const stated = siteLines(config, context).findLast(({ key }) => key === "node_name_map");
  const path = nodeNameMap ?? (stated && siteFile(stated, context));
  const map = readSettings(path, DEFAULT_NAME_MAP_PATH, parseNameMap, context);
  const key = anonymizeKey === undefined
    ? undefined
    : parseAnonymousKey(readText(anonymizeKey, MAX_FABRIC_FILE_BYTES), inputName(anonymizeKey));
  return new NameMap(map?.names, key);
}
