import { InputError } from "../../base/errors.ts";
import { inputName, readText, statOf } from "../../base/files.ts";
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
  { nodeNameMap, anonymizeKey }: Partial<OptionValues<typeof nameMapOption>>,
  context: Context,
): NameMap {
  const map = readSettings(nodeNameMap, DEFAULT_NAME_MAP_PATH, parseNameMap, context);
  const key = anonymizeKey === undefined
    ? undefined
    : parseAnonymousKey(readText(anonymizeKey, MAX_FABRIC_FILE_BYTES), inputName(anonymizeKey));
  return new NameMap(map?.names, key);
}
