import { InputError } from "../../base/errors.ts";
import { MIB, numberedLines, readText } from "../../base/files.ts";

const MAX_BYTES = 16 * MIB;

/** The commands of a batch file: `#` starts a comment, `\` continues a line, and a word may be quoted. */
export function readBatch(path: string): { words: string[]; line: number }[] {
  const commands = [];
  let text = "";
  for (const [raw, line] of numberedLines(readText(path, MAX_BYTES))) {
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
