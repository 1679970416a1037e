/** Bundles the program in chunks, so that a run parses only the code of its own command. */
import { relative } from "node:path";
import { build, type BuildOptions, type Metafile, type Plugin, stop } from "esbuild";
import { bundledPageScript } from "../fabric/render/html/page_bundle.ts";

/** With what they import, the code that nearly every command runs. */
const COMMON_ROOTS = ["cli/core/runner.ts", "cli/classic/common/operation.ts"];
/** It answers `--version` and `--help`, and so loads nothing more. */
const DISPATCHER = "cli/main.ts";

function importedBy(roots: readonly string[], { inputs }: Metafile): Set<string> {
  const files = new Set(roots);
  for (const file of files) {
    for (const { path, kind } of inputs[file]?.imports ?? []) {
      if (kind === "import-statement") files.add(path);
    }
  }
  return files;
}

/**
 * esbuild makes a chunk for each set of entry points that shares code, which would cut the common code into fifty,
 * and each chunk costs a quarter of a millisecond to load. If every entry point imports all of it, it stays whole.
 */
function commonChunk(metafile: Metafile): Plugin {
  const common = importedBy(COMMON_ROOTS, metafile);
  const loadedLater = Object.values(metafile.inputs).flatMap(({ imports }) => imports)
    .filter(({ kind }) => kind === "dynamic-import").map(({ path }) => path);
  const entries = new Set(loadedLater.filter((path) => path !== DISPATCHER && !common.has(path)));
  const imports = COMMON_ROOTS.map((root) => `import "${Deno.cwd()}/${root}";`).join("");
  return {
    name: "common-chunk",
    setup: (bundler) =>
      bundler.onLoad(
        { filter: /\.ts$/ },
        ({ path }) =>
          entries.has(relative(Deno.cwd(), path))
            ? { contents: imports + Deno.readTextFileSync(path), loader: "ts" }
            : undefined,
      ),
  };
}

/** Returns the path of the first chunk. */
export async function bundle(entry: string, folder: string): Promise<string> {
  const options: BuildOptions = {
    entryPoints: { main: entry },
    outdir: folder,
    define: { BUILT_PAGE_SCRIPT: JSON.stringify(bundledPageScript()) },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "es2022",
    minifyWhitespace: true,
    minifySyntax: true,
    logLevel: "silent",
  };
  try {
    const { metafile } = await build({ ...options, metafile: true, write: false });
    await build({ ...options, plugins: [commonChunk(metafile)] });
  } finally {
    await stop();
  }
  return `${folder}/main.js`;
}
