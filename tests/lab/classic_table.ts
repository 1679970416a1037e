/** Tables of command lines that must give the same output and status as the C tools. */
import { assert } from "./assert.ts";
import { FROM_SOURCE } from "./process.ts";
import type { Simulator } from "./simulator.ts";

type Options = NonNullable<Parameters<Simulator["assertSameAsClassic"]>[1]>;

/** Runs every line on the binary, and reports all that differ. Returns our outputs, joined. */
export async function assertAllSame(
  simulator: Simulator,
  lines: readonly string[],
  options: Options = {},
): Promise<string> {
  const failures: string[] = [];
  let output = "";
  for (const line of lines) {
    await simulator.assertSameAsClassic(line.trim().split(/ +/), options).then(
      ({ stdout }) => output += stdout,
      (error) => failures.push(error.message),
    );
  }
  assert.ok(failures.length === 0, failures.join("\n"));
  return output;
}

export function assertSameFromSource(
  simulator: Simulator,
  lines: readonly string[],
  options: Options = {},
): Promise<string> {
  return assertAllSame(simulator, lines, { ...options, build: FROM_SOURCE });
}

/** `command` followed by each of `variants`. */
export function withEach(command: string, variants: readonly string[]): string[] {
  return variants.map((variant) => `${command} ${variant}`);
}
