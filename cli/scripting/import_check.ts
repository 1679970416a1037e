/** Finds an imported name that does not exist, before any of the script has run. Compiled, it would be `undefined`. */
import { InputError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { nearest } from "../../base/nearest.ts";
import librarySource from "../../mod.ts" with { type: "text" };
import { assignedExports, loadsAtRunTime } from "./compile.ts";
import { type Import, outlineOf } from "./outline.ts";
import { LIBRARY_NAMES, type Script, type ScriptFiles } from "./script_files.ts";

/** Only the source says which types the library exports. */
const libraryNames = lazy(() => outlineOf(librarySource, true).exports);

export class ImportChecker {
  readonly #checked = new WeakSet<Script>();

  constructor(readonly files: ScriptFiles) {}

  /** Checks a script and all that it loads. Throws an `InputError` at the first fault. */
  async check(script: Script): Promise<void> {
    if (this.#checked.has(script)) return;
    this.#checked.add(script);
    for (const statement of script.outline.imports) {
      const { specifier, names, values } = statement;
      const isLoaded = loadsAtRunTime(script.body, specifier);
      if (specifier.startsWith("node:")) {
        // Nothing lists the types of these modules.
        if (isLoaded) requireNames(script, statement, values, Object.keys(await import(specifier)));
        continue;
      }
      if (isLoaded && !LIBRARY_NAMES.includes(specifier)) {
        await this.check(this.files.imported(specifier, script));
      }
      const exported = names.length ? this.#exportsOf(specifier, script) : undefined;
      if (exported) requireNames(script, statement, names, exported);
    }
  }

  /** Undefined if they cannot be known without running the module. */
  #exportsOf(specifier: string, importer: Script, seen = new Set<Script>()): string[] | undefined {
    if (LIBRARY_NAMES.includes(specifier)) return libraryNames();
    let script: Script;
    try {
      script = this.files.imported(specifier, importer);
    } catch {
      // A module that gives only types is never loaded, so it need not be there.
      return undefined;
    }
    if (seen.has(script)) return [];
    seen.add(script);
    if (script.outline.isCommonJs) return undefined;
    const names = [...script.outline.exports, ...assignedExports(script.body)];
    for (const other of script.outline.starExports) {
      const passedOn = this.#exportsOf(other, script, seen);
      if (!passedOn) return undefined;
      names.push(...passedOn.filter((name) => name !== "default"));
    }
    return names;
  }
}

function requireNames(
  script: Script,
  { specifier, start }: Import,
  names: readonly string[],
  exported: readonly string[],
): void {
  const missing = names.find((name) => !exported.includes(name));
  if (missing === undefined) return;
  const line = script.source.slice(0, start).split("\n").length;
  const place = script.isTyped ? "" : `${script.path}:${line}: `;
  const [near] = nearest(missing, exported);
  const hint = near === undefined ? "" : `; did you mean "${near}"?`;
  throw new InputError(`${place}"${specifier}" has no export named "${missing}"${hint}`);
}
