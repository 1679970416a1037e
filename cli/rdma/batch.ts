import { InputError } from "../../base/errors.ts";
import { decodeText, MIB, numberedLines, readText } from "../../base/files.ts";

const MAX_BYTES = 16 * MIB;

/** The commands of a batch file: `#` starts a comment, `\` continues a line, and a word may be quoted. */
export function readBatch(path: string): { words: string[]; line: number }[] {
  const commands = [];
  let text = "";
  for (const [raw, line] of numberedLines(path === "-" ? readInput() : readText(path, MAX_BYTES))) {
    const part = raw.split("#", 1)[0].trimEnd();
    if (part.endsWith("\\")) {
      text += part.slice(0, -1);
      continue;
    }
    const words = Array.from((text + part).matchAll(/(["'])(.*?)\1|\S+/g), ([word, quote, quoted]) => {
      if (!quote && /^["']/.test(word)) throw new InputError(`${path}:${line}: a quote is not closed`);
      return quoted ?? word;
    });
    if (words.length) commands.push({ words, line });
    text = "";
  }
  if (text) throw new InputError(`${path} ends in the middle of a continued line`);
  return commands;
}

/** Reads standard input itself: `/dev/stdin` cannot be opened if it is a socket, or another user's pipe. */
function readInput(): string {
  const bytes = new Uint8Array(MAX_BYTES + 1);
  for (let length = 0; length < bytes.length;) {
    const count = Deno.stdin.readSync(bytes.subarray(length, length + MIB));
    if (count === null) return decodeText(bytes.subarray(0, length), "standard input");
    length += count;
  }
  throw new InputError(`standard input is larger than the limit of ${MAX_BYTES / MIB} MiB`);
}
