import { InputError } from "../../base/errors.ts";
import { MIB, numberedLines, readText, statOf } from "../../base/files.ts";
import { hexToBytes } from "../../base/text.ts";
import { DecodedMad } from "../../mad/trace/decode.ts";
import { command, type Report } from "../core/command.ts";
import { wireOptions } from "../core/connection.ts";
import { UsageError } from "../core/failures.ts";

const MAX_INPUT_BYTES = 64 * MIB;

/** A line of a hex dump, less the text that follows its bytes. */
function splitDumpLine(line: string): { offset: number; column: string } {
  const [, offset, rest] = /^(\S+)\s*(.*)$/.exec(line)!;
  // xxd puts two spaces before the text, hexdump a bar, and Wireshark three spaces.
  const text = offset.endsWith(":") ? /\s{2}.*/ : /\s*\|.*|\s{3}.*/;
  return { offset: parseInt(offset, 16), column: rest.replace(text, "") };
}

/** Hex digits in any grouping, or the lines of xxd, `hexdump -C` or Wireshark, whose offsets and text are dropped. */
function bytesOf(text: string): Uint8Array {
  const lines = [...numberedLines(text)].map(([line, number]) => [line.trim(), number] as const)
    .filter(([line]) => line && !line.startsWith("#"));
  // A MAD never starts with a zero byte, so a first word of zeros is an offset.
  const hasOffsets = /^(0x)?0{4,8}:?\s/i.test(lines[0]?.[0] ?? "");
  let digits = "";
  let previous = "";
  // hexdump writes `*` for lines that equal the one before.
  let repeats = false;
  for (const [line, number] of lines) {
    if (hasOffsets && line === "*") {
      repeats = true;
      continue;
    }
    const { offset, column } = hasOffsets ? splitDumpLine(line) : { offset: 0, column: line };
    const words = column.split(/[\s,:]+/).map((word) => word.replace(/^0x/i, ""));
    const row = words.join("");
    if (!/^[0-9a-f]*$/i.test(row) || words.some((word) => word.length % 2 && words.length > 1)) {
      throw new InputError(`line ${number} is not pairs of hex digits`);
    }
    const at = 2 * offset;
    if (repeats && at < MAX_INPUT_BYTES) digits = digits.padEnd(at, previous);
    if (hasOffsets && at !== digits.length) {
      throw new InputError(`the offset on line ${number} does not follow on`);
    }
    digits += row;
    previous = row;
    repeats = false;
  }
  if (digits.length % 2) throw new InputError(`there is an odd number of hex digits (${digits.length})`);
  return hexToBytes(digits)!;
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
    if (operands.length === 0 && Deno.stdin.isTerminal()) {
      throw new UsageError("give the hex digits, or a file");
    }
    const isFile = operands.length <= 1 && (statOf(first) || !/^[0-9a-fx\s,:]+$/i.test(first));
    const text = isFile ? readText(first, MAX_INPUT_BYTES) : operands.join(" ");
    const mad = new DecodedMad(bytesOf(text), options);
    return { json: () => mad.json(), text: (out) => out.write(`${mad.summary}\n${mad.text()}`) };
  },
});
