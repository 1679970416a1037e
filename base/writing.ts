/** Writing to streams and to files in place. `ffi/replace_file.ts` replaces a whole file. */
import { IbtoolError } from "./errors.ts";
import { descriptorOf, statOf } from "./paths.ts";

export interface Sink {
  writeSync(bytes: Uint8Array): number;
}

export function writeAll(file: Sink, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
}

/** Who may read a file. By default, those whom the umask or the old file allows. */
export interface Access {
  /** For a file that holds keys. */
  readonly isOwnerOnly?: boolean;
}

const ANY_WRITER = 0o222;

export function modeFor({ isOwnerOnly }: Access): number {
  return isOwnerOnly ? 0o600 : 0o666;
}

/** Whether the path is a plain file, or would become one, so that writing never waits for a reader. */
export function isReplaceable(path: string): boolean {
  return descriptorOf(path) === undefined && (statOf(path)?.isFile ?? true);
}

/** The kernel lets root write such a file, and lets the folder's owner rename another over it. */
export function isReadOnly(path: string): boolean {
  const mode = isReplaceable(path) ? statOf(path)?.mode : undefined;
  return typeof mode === "number" && (mode & ANY_WRITER) === 0;
}

export function refuseReadOnly(path: string): void {
  if (isReadOnly(path)) throw new IbtoolError("it is read-only");
}

/** Opens a file to be written in place. It is emptied, unless `append` is set or it is a descriptor, which may lead to a log. */
export function openInPlace(path: string, options: Access & { readonly append?: boolean } = {}): Deno.FsFile {
  if (descriptorOf(path) !== undefined) return Deno.openSync(path, { append: true });
  refuseReadOnly(path);
  const { append = false, isOwnerOnly } = options;
  const mode = modeFor(options);
  // This also masks every entry of its ACL.
  if (isOwnerOnly && statOf(path)?.isFile) Deno.chmodSync(path, mode);
  return Deno.openSync(path, { write: true, create: true, append, truncate: !append, mode });
}
