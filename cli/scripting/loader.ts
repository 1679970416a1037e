/** Loads a script and what it imports: the library, files beside it, JSON, and the runtime's `node:` modules. */
import { InputError, reasonOf } from "../../base/errors.ts";
import { MIB, readText, statOf } from "../../base/files.ts";
import { compile } from "./compile.ts";

const LIBRARY_NAMES = ["@ibtool/ibtool", "ibtool"];
const MAX_SCRIPT_BYTES = 64 * MIB;

type Exports = Record<string, unknown>;

/** The mark by which compiled imports tell a module from a lone default export. */
function asModule(exports: object): Exports {
  return Object.defineProperty({ ...exports }, "__esModule", { value: true });
}

/** `node:url` would do, but loading it takes longer than a short script runs. */
function urlOf(path: string): URL {
  const absolute = path.startsWith("/") ? path : `${Deno.cwd()}/${path}`;
  return new URL(`file://${absolute.split("/").map(encodeURIComponent).join("/")}`);
}

function pathOf(url: URL): string {
  return decodeURIComponent(url.pathname);
}

export class Loader {
  readonly #library: Exports;
  readonly #deno: typeof Deno;
  readonly #modules = new Map<string, { exports: Exports; loaded?: Promise<unknown> }>();

  /** `args` become the script's `Deno.args`. */
  constructor(library: object, args: readonly string[]) {
    this.#library = asModule(library);
    this.#deno = Object.create(Deno, { args: { value: [...args] } });
  }

  /** The files that have been loaded. */
  get paths(): string[] {
    return [...this.#modules.keys()];
  }

  /** Runs a file once. `importers` are the modules that are waiting for it; the main script has none. */
  async load(path: string, importers: readonly string[] = []): Promise<Exports> {
    const id = statOf(path)?.isFile ? Deno.realPathSync(path) : path;
    let module = this.#modules.get(id);
    if (!module) {
      const text = readText(path, MAX_SCRIPT_BYTES);
      const exports = asModule({});
      this.#modules.set(id, module = { exports });
      module.loaded = (async () => {
        if (id.endsWith(".json")) return exports.default = parsed(path, () => JSON.parse(text));
        const body = parsed(path, () => compile(text, !/\.[cm]?js$/.test(id)));
        return await parsed(path, () => this.link(body, id, importers))(exports);
      })();
    }
    // In a cycle, the importer gets the exports that there are so far.
    if (!importers.includes(id)) await module.loaded;
    return module.exports;
  }

  /** Makes a function of a compiled body. Throws a `SyntaxError` if it is no valid body. */
  link(
    body: string,
    path: string,
    importers: readonly string[] = [],
  ): (exports: Exports) => Promise<unknown> {
    const url = urlOf(path);
    const filename = pathOf(url);
    const dirname = filename.replace(/\/[^/]*$/, "") || "/";
    const meta = { url: url.href, filename, dirname, main: importers.length === 0 };
    const run = (0, eval)(
      `(async function(exports,__import,__meta,Deno){"use strict";${body}\n})\n//# sourceURL=${url.href}`,
    );
    const load = (specifier: unknown): Promise<Exports> =>
      this.#import(String(specifier), url, [...importers, path]);
    return (exports) => run(exports, load, meta, this.#deno);
  }

  async #import(specifier: string, base: URL, importers: readonly string[]): Promise<Exports> {
    if (LIBRARY_NAMES.includes(specifier)) return this.#library;
    if (specifier.startsWith("node:")) return asModule(await import(specifier));
    if (/^(\.{0,2}\/|file:)/.test(specifier)) {
      return await this.load(pathOf(new URL(specifier, base)), importers);
    }
    throw new InputError(
      `${importers.at(-1)} imports "${specifier}", but a script can import only ` +
        `"${LIBRARY_NAMES[0]}", node: modules, and files by a path such as ./helper.ts`,
    );
  }
}

function parsed<T>(path: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw new InputError(`${path}: ${reasonOf(error)}`);
  }
}
