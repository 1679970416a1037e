import { IbtoolError, reasonOf } from "../base/errors.ts";
import { memoryFile } from "./libc.ts";

/** A shared library that the system lacks. */
export class MissingLibraryError extends IbtoolError {}

/** What the compiled binary holds besides our code. From source, there is nothing. */
export interface Cargo {
  /** In base64, by soname. */
  readonly libraries: Readonly<Record<string, string>>;
  /** Licence texts, by the name of the work. */
  readonly licenses: Readonly<Record<string, string>>;
}

export let cargo: Cargo = { libraries: {}, licenses: {} };

/** Called by the compiled binary's entry point. */
export function carry(carried: Cargo): void {
  cargo = carried;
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
    if (!(soname in cargo.libraries)) throw error;
    const bytes = Uint8Array.from(atob(cargo.libraries[soname]), (byte) => byte.charCodeAt(0));
    return open(memoryFile(soname, bytes));
  }
}
