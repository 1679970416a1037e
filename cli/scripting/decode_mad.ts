import { InputError } from "../../base/errors.ts";
import { MIB, numberedLines, readText, statOf } from "../../base/files.ts";
import { DecodedMad } from "../../mad/trace/decode.ts";
import { command, type Report } from "../core/command.ts";
import { wireOptions } from "../core/connection.ts";
import { UsageError } from "../core/failures.ts";

const MAX_INPUT_BYTES = 64 * MIB;

/** Hex digits in any grouping, or the lines of xxd, `hexdump -C` or Wireshark, whose offsets and text are dropped. */
function bytesOf(text: string): Uint8Array {
  const lines = [...numberedLines(text)].map(([line, number]) => [line.trim(), number] as const)
    .filter(([line]) => line && !line.startsWith("#"));
  // A MAD never starts with a zero byte, so a first word of zeros is an offset.
  const hasOffsets = /^(0x)?0{4,8}:?\s/i.test(lines[0]?.[0] ?? "");
  let digits = "";
  let previous = "";
  let repeats = false;
  for (const [line, number] of lines) {
    if (hasOffsets && line === "*") {
      repeats = true;
      continue;
    }
    const [, offset, rest] = hasOffsets ? /^(\S+)\s*(.*)$/.exec(line)! : ["", "", line];
    const column = hasOffsets ? rest.replace(offset.endsWith(":") ? /\s{2}.*/ : /\s*\|.*|\s{3}.*/, "") : rest;
    const words = column.split(/[\s,:]+/).map((word) => word.replace(/^0x/i, ""));
    const row = words.join("");
    if (!/^[0-9a-f]*$/i.test(row) || words.some((word) => word.length % 2 && words.length > 1)) {
      throw new InputError(`line ${number} is not pairs of hex digits`);
    }
    const at = 2 * parseInt(offset, 16);
    if (repeats && at < MAX_INPUT_BYTES) digits = digits.padEnd(at, previous);
    if (hasOffsets && at !== digits.length) {
      throw new InputError(`the offset on line ${number} does not follow on`);
    }
    [digits, previous, repeats] = [digits + row, row, false];
  }
  if (digits.length % 2) throw new InputError(`there is an odd number of hex digits (${digits.length})`);
  return Uint8Array.from(digits.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

export default command({
  operands: "[hex... | file]",
  details:
    "Takes one MAD, from its common header on, as operands, a file, or standard input. The digits may be\n" +
    "grouped in any way, or be the output of xxd, hexdump -C or Wireshark's hex dump.",
  examples: ["01010101 00000000 00000000 00000001 0015 0000 00000003", "reply.hex", "--json < reply.hex"],
  options: { showKeys: wireOptions.showKeys },
  run(options, operands): Report {
    const [first = "-"] = operands;
    const typed = operands.join(" ");
    if (operands.length === 0 && Deno.stdin.isTerminal()) {
      throw new UsageError("give the hex digits, or a file");
    }
    const isFile = operands.length <= 1 && (statOf(first) || !/^[0-9a-fx\s,:]+$/i.test(first));
    const text = isFile ? readText(first === "-" ? "/dev/stdin" : first, MAX_INPUT_BYTES) : typed;
    const mad = new DecodedMad(bytesOf(text), options);
    return { json: () => mad.json(), text: (out) => out.write(`${mad.summary}\n${mad.text()}`) };
  },
});
