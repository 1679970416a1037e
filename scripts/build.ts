/**
 * Builds an executable: `build.ts OUTPUT [--target TRIPLE --libraries DIR] [--entry FILE] [--runtime VERSION]`.
 *
 * The pinned Deno compiles it if it can download its runtime. Where it cannot, Deno 1.41.0 does, the newest
 * whose own executable also serves as a runtime. `--runtime` demands one of the two. A bad runtime compiles without
 * complaint, so the result is run.
 */
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { reasonOf } from "../base/errors.ts";
import { statOf } from "../base/files.ts";
import { bundle } from "./bundle.ts";
import { readCargo } from "./cargo.ts";

const FALLBACK_VERSION = "1.41.0";
const NO_RUNTIME_MARK = ".tools/no-denort";
/** A sweep is over in half a second, so its code must be compiled early and cheaply. Tuned for V8 12.1. */
const FALLBACK_V8_FLAGS = [
  "--invocation-count-for-turbofan=1500",
  "--max-inlined-bytecode-size-cumulative=150",
  "--min-semi-space-size=16",
  // Left alone, the heap doubles before the garbage of reading a large file is collected.
  "--heap-growing-percent=50",
];
/**
 * At each start Deno 1.41.0 opens a database in ~/.cache/deno, and makes a folder in /tmp, with no setting
 * against either. They serve only npm packages, of which the bundle has none.
 */
const FALLBACK_CACHES = ["node_analysis_cache_v1", "deno-compile-"];

async function run(program: string, args: string[], env: Record<string, string> = {}): Promise<string> {
  const { success, stdout, stderr } = await new Deno.Command(program, {
    args,
    env: { NO_COLOR: "1", ...env },
  }).output();
  if (!success) throw new Error(`${program} failed:\n${new TextDecoder().decode(stderr).trim()}`);
  return new TextDecoder().decode(stdout);
}

/** An entry point that hands over the carried libraries, then runs the command line. */
function writeEntry(path: string, libraries: string): void {
  Deno.writeTextFileSync(
    path,
    `import "${Deno.cwd()}/scripts/node_globals.ts";\n` +
      `import { carry } from "${Deno.cwd()}/ffi/library.ts";\n` +
      `carry(${JSON.stringify(readCargo(libraries))});\nimport("${Deno.cwd()}/cli/main.ts");\n`,
  );
}

/** Deno 1.41.0, and a copy to serve as the runtime. */
async function fallbackCompiler(): Promise<{ deno: string; runtime: string }> {
  const prefix = `${Deno.realPathSync(".tools")}/deno-${FALLBACK_VERSION}`;
  const deno = `${prefix}/bin/deno`;
  const runtime = `${prefix}/denort`;
  if (statOf(runtime)) return { deno, runtime };
  await run("micromamba", [
    "create",
    "-y",
    "-q",
    "-p",
    prefix,
    "--override-channels",
    "-c",
    "conda-forge",
    `deno=${FALLBACK_VERSION}`,
    "patchelf",
  ])
    .catch((error) => {
      throw new Error(`Deno ${FALLBACK_VERSION} comes from conda-forge, by micromamba: ${reasonOf(error)}`);
    });
  await run("scripts/install-packages", ["binutils"]);
  await run("strip", ["-o", `${runtime}.new`, deno]);
  // conda's search path is ../lib, from which a root program copied to /tmp/x would load anyone's libraries.
  await run(`${prefix}/bin/patchelf`, ["--remove-rpath", `${runtime}.new`]);
  Deno.renameSync(`${runtime}.new`, runtime);
  return { deno, runtime };
}

/** The runtime joins each name to a folder, so an absolute path wins. It cannot make this one, and does without. */
function disableRuntimeCaches(program: string): void {
  const bytes = readFileSync(program);
  for (const name of FALLBACK_CACHES) {
    const at = bytes.indexOf(name);
    if (at < 0 || at !== bytes.lastIndexOf(name)) {
      throw new Error(`the runtime does not hold ${name} just once`);
    }
    bytes.write("/proc/self/".padEnd(name.length, "_"), at);
  }
  Deno.writeFileSync(program, bytes);
}

async function compile(
  main: string,
  output: string,
  { target, runtime: demanded }: { target?: string; runtime?: string },
): Promise<void> {
  const available = target ? [Deno.version.deno] : [Deno.version.deno, FALLBACK_VERSION];
  if (demanded && !available.includes(demanded)) {
    throw new Error(`the runtime can be Deno ${available.join(" or ")}, not ${demanded}`);
  }
  const args = [
    "compile",
    "-A",
    "--unstable-ffi",
    "--no-check",
    "--no-config",
    "--no-npm",
    "--output",
    output,
  ];
  if (target || demanded === Deno.version.deno) {
    await run(Deno.execPath(), [...args, ...target ? ["--target", target] : [], main]);
    return;
  }
  if (!demanded && !statOf(NO_RUNTIME_MARK)) {
    try {
      await run(Deno.execPath(), [...args, main]);
      return;
    } catch (error) {
      if (!/denort/.test(reasonOf(error))) throw error;
      console.error(
        `Deno ${Deno.version.deno} cannot download its runtime here, so builds use Deno ${FALLBACK_VERSION}. ` +
          `Delete ${NO_RUNTIME_MARK} to try again.`,
      );
      Deno.writeTextFileSync(NO_RUNTIME_MARK, "");
    }
  }
  const { deno, runtime } = await fallbackCompiler();
  await run(deno, [...args, "--unstable-fs", `--v8-flags=${FALLBACK_V8_FLAGS.join(",")}`, main], {
    DENORT_BIN: runtime,
    DENO_DIR: `${Deno.cwd()}/.tools/deno-${FALLBACK_VERSION}/cache`,
  });
  disableRuntimeCaches(output);
}

const { values, positionals: [output] } = parseArgs({
  args: Deno.args,
  allowPositionals: true,
  options: {
    target: { type: "string" },
    libraries: { type: "string" },
    entry: { type: "string" },
    runtime: { type: "string" },
  },
});
const work = Deno.makeTempDirSync();
try {
  if (!values.entry) writeEntry(`${work}/entry.ts`, values.libraries ?? "");
  await compile(
    await bundle(values.entry ?? `${work}/entry.ts`, `${work}/ibtool`),
    `${output}.new`,
    values,
  );
  const version = values.target || values.entry
    ? "ibtool"
    : await run(Deno.realPathSync(`${output}.new`), ["--version"]);
  if (!version.startsWith("ibtool")) {
    throw new Error(`the compiled program does not run: it printed "${version}"`);
  }
  // Deno makes it writable by all, and root will run it.
  Deno.chmodSync(`${output}.new`, 0o755);
  Deno.renameSync(`${output}.new`, output);
} catch (error) {
  console.error(`cannot build ${output}: ${reasonOf(error)}`);
  Deno.exitCode = 1;
} finally {
  Deno.removeSync(work, { recursive: true });
}
