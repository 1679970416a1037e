/** Picks the command. It loads little, so that `--version` and `--help` are quick. */
import { writeAll } from "../base/writing.ts";
import { printable } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import { COMMANDS, GROUPS } from "./commands.ts";
import type { Environment } from "./core/context.ts";
import type { Stream } from "./core/output.ts";

function overview(): string {
  const width = Math.max(...COMMANDS.map(({ name }) => name.length)) + 2;
  const groups = GROUPS.flatMap((group) => {
    const rows = COMMANDS.filter((entry) => entry.group === group);
    return rows.length
      ? `${group}:\n${rows.map(({ name, summary }) => `  ${name.padEnd(width)}${summary}\n`).join("")}`
      : [];
  });
  return [
    "Usage: ibtool COMMAND [options]\n\nDiagnoses InfiniBand and RoCE fabrics.\n",
    ...groups,
    "`ibtool COMMAND --help` lists a command's options. Every command has --json, and\n" +
    "--fabric FILE reads a saved fabric in place of the live one.\n",
  ].join("\n");
}

function say(stream: Stream, text: string, status: number): number {
  try {
    writeAll(stream, new TextEncoder().encode(text));
    return status;
  } catch {
    return status || 1;
  }
}

/** Runs a command line, and returns the exit status. `calledAs` is `argv[0]`, which a symlink sets. */
export async function dispatch(
  calledAs: string,
  args: readonly string[],
  environment: Environment,
): Promise<number> {
  const { stdout, stderr } = environment;
  const linked = COMMANDS.find(({ name, replaces }) => replaces && name === calledAs.split("/").at(-1));
  const [first, ...rest] = !linked && args[0] === "help" && args[1] ? [args[1], "--help"] : args;
  const entry = linked ?? COMMANDS.find(({ name }) => name === first);
  if (entry) {
    const { runCommand } = await import("./core/runner.ts");
    return await runCommand(entry, linked ? calledAs : entry.name, linked ? args : rest, environment);
  }
  if (first === "--version" || first === "-V") {
    return say(stdout, `ibtool ${VERSION}\nruntime: Deno ${Deno.version.deno}\n`, 0);
  }
  if (first === "--help" || first === "-h" || first === "help") return say(stdout, overview(), 0);
  if (first === undefined) return say(stderr, overview(), 2);
  const hint = first.startsWith("-") ? "options go after the command" : "see `ibtool --help`";
  return say(stderr, `ibtool: there is no command "${printable(first)}"; ${hint}\n`, 2);
}
