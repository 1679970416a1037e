/** Writes files so that nothing is lost, and nobody gains access. */
import { IbtoolError, reasonOf } from "./errors.ts";
import { descriptorOf, followLinks, pathOfOpenFile, statOf } from "./paths.ts";

export interface Sink {
  writeSync(bytes: Uint8Array): number;
}

export function writeAll(file: Sink, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
}

/** Opens a file to be written in place. It is emptied, unless it is a descriptor, which may lead to a log. */
export function openInPlace(path: string, mode = 0o666): Deno.FsFile {
  if (descriptorOf(path) !== undefined) return Deno.openSync(path, { append: true });
  return Deno.openSync(path, { write: true, create: true, truncate: true, mode });
}

/** Throws for a link that loops, or that the kernel refuses to follow, as it does for another user's in /tmp. */
function existingAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/** Only root may give a file away, so another user keeps what they can. */
function copyOwnerAndMode({ uid, gid, mode }: Deno.FileInfo, file: Deno.FsFile): void {
  // Not by its name, which the folder's owner could turn into a link to any file meanwhile.
  const path = pathOfOpenFile(file);
  for (const [owner, group] of [[null, gid], [uid, null]]) {
    try {
      Deno.chownSync(path, owner, group);
    } catch {
      continue;
    }
  }
  Deno.chmodSync(path, mode! & 0o777);
}

/** Whether {@link replaceFile} makes a new file here, and so never waits for a reader. */
export function isReplaceable(path: string): boolean {
  return descriptorOf(path) === undefined && (statOf(path)?.isFile ?? true);
}

/**
 * Replaces a file atomically, keeping its owner, group and mode, and any symbolic link to it.
 * A device, a pipe or a descriptor is written in place.
 */
export function replaceFile(path: string, content: string | Uint8Array, modeIfNew = 0o666): void {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  let temporary: string | undefined;
  try {
    if (!isReplaceable(path)) {
      using stream = openInPlace(path);
      return writeAll(stream, bytes);
    }
    const existing = existingAt(path);
    const target = followLinks(path);
    const sibling = target.replace(/[^/]*$/, `.ibtool-${crypto.randomUUID()}`);
    using file = Deno.openSync(sibling, { write: true, createNew: true, mode: existing ? 0o600 : modeIfNew });
    temporary = sibling;
    if (existing) copyOwnerAndMode(existing, file);
    writeAll(file, bytes);
    file.syncSync();
    Deno.renameSync(temporary, target);
  } catch (error) {
    if (temporary) Deno.removeSync(temporary);
    throw new IbtoolError(`cannot write ${path}: ${reasonOf(error)}`);
  }
}
