/** Running programs, ours among them. */
import type { Environment } from "../../cli/core/context.ts";
import { dispatch } from "../../cli/dispatch.ts";

export const ROOT: string = new URL("../..", import.meta.url).pathname.replace(/\/$/, "");
export const BINARY: readonly string[] = [`${ROOT}/dist/ibtool`];
export const FROM_SOURCE: readonly string[] = [
  ...[Deno.execPath(), "run", "-A", "--no-check", "--config", `${ROOT}/deno.json`],
  `${ROOT}/cli/main.ts`,
];
/** Tests of what depends on the runtime run on both, since the binary may hold an older one. */
export const BUILDS: readonly (readonly [string, readonly string[]])[] = [["binary", BINARY], [
  "source",
  FROM_SOURCE,
]];

export interface Result {
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions {
  readonly cwd?: string;
  readonly env?: Record<string, string>;
  readonly stdin?: string;
  /** The program is killed after this long. */
  readonly timeoutMs?: number;
}

export async function run([program, ...args]: readonly string[], options: RunOptions = {}): Promise<Result> {
  const { cwd, env, stdin, timeoutMs = 90_000 } = options;
  const child = new Deno.Command(program, {
    args,
    cwd,
    env,
    stdin: stdin === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
  })
    .spawn();
  const timer = setTimeout(() => child.kill("SIGKILL"), timeoutMs);
  const fed = stdin === undefined
    ? undefined
    : new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
  const { code, stdout, stderr } = await child.output();
  await fed;
  clearTimeout(timer);
  return { status: code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

/** As {@link run}, but throws unless the program succeeds. Returns its output. */
export async function mustRun(command: readonly string[], options?: RunOptions): Promise<string> {
  const { status, stdout, stderr } = await run(command, options);
  if (status !== 0) {
    throw new Error(`${command.join(" ")} exited with ${status}:\n${stderr}${stdout.slice(-2000)}`);
  }
  return stdout;
}

/** Runs a command line inside this process: quick, and `wrapTransport` can watch or spoil its packets. */
export async function ibtool(
  args: readonly string[],
  wrapTransport?: Environment["wrapTransport"],
  openPort?: Environment["openPort"],
): Promise<Result> {
  const text = { stdout: "", stderr: "" };
  const stream = (name: keyof typeof text): Environment["stdout"] => ({
    isTerminal: () => false,
    writeSync: (bytes) => (text[name] += new TextDecoder().decode(bytes), bytes.length),
  });
  const status = await dispatch("ibtool", args, {
    stdout: stream("stdout"),
    stderr: stream("stderr"),
    wrapTransport,
    openPort,
  });
  return { status, ...text };
}

/** A folder that is removed at the end of a `using`. */
export class Scratch implements Disposable {
  readonly path: string = Deno.makeTempDirSync({ prefix: "ibtool-test-" });

  /** Writes a file, and returns its path. */
  write(name: string, content: string | Uint8Array): string {
    const path = `${this.path}/${name}`;
    Deno.mkdirSync(path.replace(/\/[^/]*$/, ""), { recursive: true });
    Deno.writeFileSync(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
    return path;
  }

  [Symbol.dispose](): void {
    Deno.removeSync(this.path, { recursive: true });
  }
}

/** Polls until `condition` holds. `what` completes "gave up waiting for". */
export async function until(
  what: string,
  condition: () => boolean | Promise<boolean>,
  timeoutMs = 60_000,
): Promise<void> {
  for (const deadline = Date.now() + timeoutMs; !await condition();) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 15));
  }
}

/** Compiles a C file of the lab into a library to preload, and returns its path. */
export async function buildShim(source: string, path: string): Promise<string> {
  await mustRun(["gcc", "-O2", "-shared", "-fPIC", "-o", path, `${ROOT}/tests/lab/${source}`, "-ldl"]);
  return path;
}
