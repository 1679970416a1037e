/** Finds, reads and compiles the files of a script. Nothing here runs them. */
import { InputError, reasonOf } from "../../base/errors.ts";
import { MIB, readText, statOf } from "../../base/files.ts";
import { compile } from "./compile.ts";
import { type Outline, outlineOf } from "./outline.ts";

export const LIBRARY_NAMES = ["@ibtool/ibtool", "ibtool"];
const MAX_SCRIPT_BYTES = 64 * MIB;

export interface Script {
  /** With links resolved. Its imports are relative to this. */
  readonly path: string;
  readonly source: string;
  /** What {@link compile} makes of the source. */
  readonly body: string;
  readonly outline: Outline;
  /** It was typed at the prompt, and its path names no file. */
  readonly isTyped?: boolean;
}

/** `node:url` would do, but loading it takes longer than a short script runs. */
export function urlOf(path: string): URL {
  const absolute = path.startsWith("/") ? path : `${Deno.cwd()}/${path}`;
  return new URL(`file://${absolute.split("/").map(encodeURIComponent).join("/")}`);
}

export function pathOf(url: URL): string {
  return decodeURIComponent(url.pathname);
}

/** Puts the name of the file before a syntax error. */
export function parsed<T>(path: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw new InputError(`${path}: ${reasonOf(error)}`);
  }
}

/** Throws a `SyntaxError`. */
export function scriptOf(path: string, source: string): Script {
  if (path.endsWith(".json")) {
    JSON.parse(source);
    const body = `exports.default = JSON.parse(${JSON.stringify(source)});`;
    return { path, source, body, outline: { imports: [], exports: ["default"], starExports: [] } };
  }
  const isTypeScript = !/\.[cm]?js$/.test(path);
  return { path, source, body: compile(source, isTypeScript), outline: outlineOf(source, isTypeScript) };
}

/** Reads each file once, which is all that a pipe allows. */
export class ScriptFiles {
  readonly #scripts = new Map<string, Script>();

  read(path: string): Script {
    const realPath = statOf(path)?.isFile ? Deno.realPathSync(path) : path;
    if (!this.#scripts.has(realPath)) {
      const source = readText(path, MAX_SCRIPT_BYTES);
      this.#scripts.set(realPath, parsed(path, () => scriptOf(realPath, source)));
    }
    return this.#scripts.get(realPath)!;
  }

  /** The file that an import names. Throws if it names a package. */
  imported(specifier: string, importer: Script): Script {
    if (/^(\.{0,2}\/|file:)/.test(specifier)) {
      return this.read(pathOf(new URL(specifier, urlOf(importer.path))));
    }
    throw new InputError(
      `${importer.path} imports "${specifier}", but a script can import only ` +
        `"${LIBRARY_NAMES[0]}", node: modules, and files by a path such as ./helper.ts`,
    );
  }

  /** Lets files that have since been corrected be read again. */
  forget(): void {
    this.#scripts.clear();
  }
}
