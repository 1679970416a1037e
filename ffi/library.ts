import { IbtoolError, reasonOf } from "../base/errors.ts";
import { memoryFile } from "./libc.ts";

/** A shared library that the system lacks. */
export class MissingLibraryError extends IbtoolError {}

let carried: Readonly<Record<string, string>> = {};

/** The compiled binary's entry point hands over its own copies here, in base64, by soname. */
export function carryLibraries(libraries: Readonly<Record<string, string>>): void {
  carried = libraries;
}

/**
 * Opens the system's copy of a library, or else the carried one. The system's must win: it knows newer
 * hardware, and a second libibumad in one process disagrees with the first about the header size.
 */
export function openLibrary<const S extends Deno.ForeignLibraryInterface>(
  soname: string,
  debianPackage: string,
  symbols: S,
): Deno.DynamicLibrary<S> {
  const open = (path: string): Deno.DynamicLibrary<S> => {
    try {
      return Deno.dlopen(path, symbols);
    } catch (error) {
      const reason = reasonOf(error).replace(/^(Could not open library: )+/, "");
      throw new MissingLibraryError(
        `cannot load ${soname}; install the package ${debianPackage} (${reason})`,
      );
    }
  };
  try {
    return open(soname);
  } catch (error) {
    if (!(soname in carried)) throw error;
    return open(memoryFile(soname, Uint8Array.from(atob(carried[soname]), (byte) => byte.charCodeAt(0))));
  }
}
