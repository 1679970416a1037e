/** Tables of command lines. */
import { assert } from "./assert.ts";

/** Splits at spaces, except within single quotes. */
export function words(line: string): string[] {
  return [...line.matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word);
}

/** One command line for each of the `|`-separated arguments. */
export function linesOf(command: string, table: string): string[][] {
  return table.split("|").map((rest) => words(`${command} ${rest}`));
}

/** Checks every line, `width` at a time, and reports all that fail together. */
export async function checkAll(
  lines: readonly string[][],
  check: (args: string[]) => Promise<unknown>,
  width = 1,
): Promise<void> {
  const waiting = [...lines], failures: string[] = [];
  await Promise.all(Array.from({ length: width }, async () => {
    for (let args; (args = waiting.shift());) {
      await check(args).catch((error) => failures.push(`${args!.join(" ")}: ${error.message}`));
    }
  }));
  assert.ok(failures.length === 0, failures.join("\n"));
}
