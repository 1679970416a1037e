import { writeAll } from "../../base/writing.ts";

/** The one place where the library prints: for libibumad's dumps, and for a log that has no file. */
export function writeToStandardError(text: string): void {
  writeAll(Deno.stderr, new TextEncoder().encode(text));
}
