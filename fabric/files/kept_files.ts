/** The files that hold what cannot be made again, and which other files may replace them. */
import { InputError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { statOf } from "../../base/paths.ts";
import { isReplaceable } from "../../base/writing.ts";
import { isKeyText } from "../naming/anonymous_key.ts";
import { formOfStart, savedFormOf } from "./fabric_file.ts";
import { gunzipStart } from "./packing.ts";
import { isGzip } from "./snapshot/format.ts";

export const KEY_FILE = "key to an anonymized snapshot";
const SNAPSHOT = "snapshot";
const ANONYMIZED_SNAPSHOT = "anonymized snapshot";

/** Empty for a file that this user may write but not read. */
function startOf(path: string): Uint8Array {
  const start = new Uint8Array(MIB);
  try {
    using file = Deno.openSync(path);
    return start.subarray(0, file.readSync(start) ?? 0);
  } catch {
    return new Uint8Array();
  }
}

async function firstLineOf(path: string): Promise<string> {
  let start = startOf(path);
  // A snapshot may have been compressed a second time.
  for (let layer = 0; layer < 2 && isGzip(start); layer++) start = (await gunzipStart(start, MIB)).bytes;
  return new TextDecoder().decode(start).split("\n", 1)[0];
}

/** The kind of kept file that writing to this path would replace: a key, or a form of saved fabric. */
export async function keptKindAt(path: string): Promise<string | undefined> {
  if (!isReplaceable(path) || !statOf(path)?.size) return undefined;
  const firstLine = await firstLineOf(path);
  if (isKeyText(firstLine)) return KEY_FILE;
  const form = await savedFormOf(path);
  return form === SNAPSHOT && /"anonymized": *true/.test(firstLine) ? ANONYMIZED_SNAPSHOT : form;
}

/** A Tcl command cannot wait for gzip to be unpacked, so any compressed file counts as kept. */
function keptKindOf(start: Uint8Array): string | undefined {
  if (isGzip(start)) return `${SNAPSHOT} or another compressed file`;
  return isKeyText(new TextDecoder().decode(start)) ? KEY_FILE : formOfStart(start);
}

/** Throws if a log or a packet capture would spoil a kept file. */
export function refuseLogOver(path: string): void {
  if (!isReplaceable(path) || !statOf(path)?.size) return;
  const loss = lossOf(path, keptKindOf(startOf(path)), {});
  if (loss) throw new InputError(`${loss}; write to another file`);
}

/** What is to be written. */
export interface NewFile {
  /** The form of saved fabric, as `savedFormOf` names it, if it is one. */
  readonly form?: string;
  readonly isAnonymized?: boolean;
  /** A C tool has this output, and scripts rely on what that lets them overwrite. */
  readonly isClassic?: boolean;
}

/** Why a kept file must stay, if it must. Nothing replaces a key: its snapshot may have left the site. */
export function lossOf(
  path: string,
  kept: string | undefined,
  { form, isAnonymized, isClassic }: NewFile,
): string | undefined {
  if (kept === undefined || kept === (isAnonymized ? ANONYMIZED_SNAPSHOT : form)) return undefined;
  if (isClassic && ![KEY_FILE, SNAPSHOT, ANONYMIZED_SNAPSHOT].includes(kept)) return undefined;
  if (kept === SNAPSHOT && isAnonymized) {
    return `${path} is a snapshot with the real names, and would be lost`;
  }
  return `${path} is ${kept === ANONYMIZED_SNAPSHOT ? "an" : "a"} ${kept}, and would be lost`;
}
