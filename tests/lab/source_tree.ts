import { ROOT } from "./process.ts";

/** The text of each file with this ending under the given files and folders, by its path from the root. */
export function sourceFiles(roots: readonly string[], ending = ".ts"): Map<string, string> {
  const walk = (path: string): [string, string][] =>
    Deno.statSync(`${ROOT}/${path}`).isDirectory
      ? [...Deno.readDirSync(`${ROOT}/${path}`)].flatMap(({ name }) => walk(`${path}/${name}`))
      : path.endsWith(ending)
      ? [[path, Deno.readTextFileSync(`${ROOT}/${path}`)]]
      : [];
  return new Map(roots.flatMap(walk));
}
