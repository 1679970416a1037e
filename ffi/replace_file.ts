/** Replaces a file so that only its content changes. It lies in ffi/ since ACLs take calls that the runtime lacks. */
import { IbtoolError, reasonOf } from "../base/errors.ts";
import { followLinks, pathOfOpenFile } from "../base/paths.ts";
import {
  type Access,
  isReplaceable,
  modeFor,
  openInPlace,
  refuseReadOnly,
  writeAll,
} from "../base/writing.ts";
import { copyExtendedAttributes } from "./extended_attributes.ts";

const PERMISSIONS = 0o777;

/** Throws for a link that loops, or that the kernel refuses to follow, as it does for another user's in /tmp. */
function existingAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/** Whether `file` could be given the owner, group, ACL, extended attributes and mode of the file at `path`. */
function inherit(file: Deno.FsFile, path: string, { uid, gid, mode }: Deno.FileInfo): boolean {
  // Not by its name, which the folder's owner could turn into a link to any file meanwhile.
  const heir = pathOfOpenFile(file);
  try {
    Deno.chownSync(heir, uid, gid);
    copyExtendedAttributes(path, heir);
    // An ACL has set the mode already, and on NFS a chmod would rewrite that ACL.
    if (file.statSync().mode !== mode) Deno.chmodSync(heir, mode! & PERMISSIONS);
    return true;
  } catch {
    return false;
  }
}

/** Renames a new file over `path`. Returns false, with nothing changed, if that file could not stand for `old`. */
function renameOver(path: string, bytes: Uint8Array, access: Access, old?: Deno.FileInfo): boolean {
  const sibling = path.replace(/[^/]*$/, `.ibtool-${crypto.randomUUID()}`);
  const mode = modeFor(old ? { isOwnerOnly: true } : access);
  using file = Deno.openSync(sibling, { write: true, createNew: true, mode });
  let isRenamed = false;
  try {
    if (old && !inherit(file, path, old)) return false;
    writeAll(file, bytes);
    file.syncSync();
    Deno.renameSync(sibling, path);
    isRenamed = true;
    return true;
  } finally {
    if (!isRenamed) Deno.removeSync(sibling);
  }
}

/** What lies past the old end is written first, so that a full disk leaves the old content. */
function overwrite(path: string, bytes: Uint8Array): void {
  using file = Deno.openSync(path, { write: true });
  const oldLength = file.seekSync(0, Deno.SeekMode.End);
  try {
    writeAll(file, bytes.subarray(oldLength));
    file.syncSync();
  } catch (error) {
    file.truncateSync(oldLength);
    throw error;
  }
  file.seekSync(0, Deno.SeekMode.Start);
  writeAll(file, bytes.subarray(0, oldLength));
  file.truncateSync(bytes.length);
  file.syncSync();
}

/**
 * Replaces a file atomically. One with other hard links, or whose owner or ACL this user cannot give to a new file,
 * is overwritten instead, and so is a device, a pipe or a descriptor. An owner-only file inherits nothing.
 */
export function replaceFile(path: string, content: string | Uint8Array, access: Access = {}): void {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  try {
    if (!isReplaceable(path)) {
      using stream = openInPlace(path);
      return writeAll(stream, bytes);
    }
    const existing = existingAt(path);
    refuseReadOnly(path);
    const old = access.isOwnerOnly ? undefined : existing;
    const hasOtherNames = old !== undefined && old.nlink! > 1;
    if (hasOtherNames || !renameOver(followLinks(path), bytes, access, old)) overwrite(path, bytes);
  } catch (error) {
    throw new IbtoolError(`cannot write ${path}: ${reasonOf(error)}`);
  }
}
