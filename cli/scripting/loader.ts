/**
 * Runs a script and what it imports: the library, files beside it, JSON, and the runtime's `node:` modules. It exists,
 * with sucrase, only because a compiled Deno 1.41 cannot import a script.
 */
import { ImportChecker } from "./import_check.ts";
import { LIBRARY_NAMES, parsed, pathOf, type Script, ScriptFiles, urlOf } from "./script_files.ts";

type Exports = Record<string, unknown>;

/** Called by another name, `eval` runs its code in the global scope and not in this module's. */
const globalEval = eval;

/** The mark by which compiled imports tell a module from a lone default export. */
function asModule(exports: object): Exports {
  return Object.defineProperty({ ...exports }, "__esModule", { value: true });
}

export class Loader {
  readonly #library: Exports;
  readonly #deno: typeof Deno;
  readonly #files = new ScriptFiles();
  readonly #checker = new ImportChecker(this.#files);
  readonly #modules = new Map<string, { exports: Exports; finished?: Promise<unknown> }>();

  /** `args` become the script's `Deno.args`. */
  constructor(library: object, args: readonly string[]) {
    this.#library = asModule(library);
    this.#deno = Object.create(Deno, { args: { value: [...args] } });
  }

  /** The files that have been loaded. */
  get paths(): string[] {
    return [...this.#modules.keys()];
  }

  /** Runs the main script. */
  async load(path: string): Promise<void> {
    await this.#run(this.#files.read(path), []);
  }

  /** Throws unless every file and name that the script imports exists, and likewise for those files. */
  async checkImports(script: Script): Promise<void> {
    try {
      await this.#checker.check(script);
    } catch (error) {
      this.#files.forget();
      throw error;
    }
  }

  /** Makes a function of a script's body. Throws a `SyntaxError` if it is no valid body. */
  link(script: Script, importers: readonly string[] = []): (exports: Exports) => Promise<unknown> {
    const url = urlOf(script.path);
    const filename = pathOf(url);
    const dirname = filename.replace(/\/[^/]*$/, "") || "/";
    const meta = { url: url.href, filename, dirname, main: importers.length === 0 };
    const run = globalEval(
      `(async function(exports,__import,__meta,Deno){"use strict";${script.body}\n})\n//# sourceURL=${url.href}`,
    );
    const load = (specifier: unknown): Promise<Exports> =>
      this.#import(String(specifier), script, [...importers, script.path]);
    return (exports) => run(exports, load, meta, this.#deno);
  }

  /** Runs a file once. `importers` are the paths of the modules that are waiting for it. */
  async #run(script: Script, importers: readonly string[]): Promise<Exports> {
    const { path } = script;
    await this.checkImports(script);
    let module = this.#modules.get(path);
    if (!module) {
      const run = parsed(path, () => this.link(script, importers));
      module = { exports: asModule({}) };
      this.#modules.set(path, module);
      module.finished = run(module.exports);
    }
    // In a cycle, the importer gets the exports that there are so far.
    if (!importers.includes(path)) await module.finished;
    return module.exports;
  }

  async #import(specifier: string, importer: Script, importers: readonly string[]): Promise<Exports> {
    if (LIBRARY_NAMES.includes(specifier)) return this.#library;
    if (specifier.startsWith("node:")) return asModule(await import(specifier));
    return await this.#run(this.#files.imported(specifier, importer), importers);
  }
}
