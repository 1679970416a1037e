/** The one module that uses node:assert. */
import assert from "node:assert/strict";

export { assert };

/** For long outputs: names the first line that differs, where a full diff would take minutes. */
export function assertSameText(actual: string, expected: string, label = ""): void {
  if (actual === expected) return;
  const ours = actual.split("\n"), theirs = expected.split("\n");
  const index = Math.max(0, [...ours, undefined].findIndex((line, at) => line !== theirs[at]));
  assert.fail(
    `${label} differs at line ${index + 1} (${ours.length} lines, expected ${theirs.length})\n` +
      `  actual:   ${JSON.stringify(ours[index])}\n  expected: ${JSON.stringify(theirs[index])}`,
  );
}
