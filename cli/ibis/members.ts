/** The members of ibis's objects: views of the bytes, placed by the fields of our attribute tables. */
import { InputError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { guidText, hex } from "../../base/text.ts";
import { type Field, text, uint, uint64 } from "../../mad/wire/field.ts";
import { parseUnsigned, splitRows, splitWords } from "./values.ts";

export interface Member {
  read(bytes: Uint8Array): string;
  /** Leaves the bytes as they were if the text is bad. `name` is for the error. */
  write(bytes: Uint8Array, text: string, name: string): void;
  /** Whether JSON shows it as a number. */
  readonly isNumber?: boolean;
  readonly secret?: boolean;
}

/** Where a value sits, in bits. Any field of a table serves as a span. */
export interface BitSpan {
  readonly at: number;
  readonly bits: number;
  readonly secret?: boolean;
}

function bytesAt(offset: number, count = 1): BitSpan {
  return { at: 8 * offset, bits: 8 * count };
}

/** The bytes just before a field. */
export function before({ at }: BitSpan, count: number): BitSpan {
  return bytesAt((at >> 3) - count, count);
}

/** The bytes just after a field. */
export function after({ at, bits }: BitSpan, count: number): BitSpan {
  return bytesAt((at + bits + 7) >> 3, count);
}

/** The whole bytes that hold the fields from `first` to `last`. */
export function wholeBytes(first: BitSpan, last: BitSpan): BitSpan {
  const start = Math.floor(first.at / 8);
  const end = Math.ceil((last.at + last.bits) / 8);
  return { ...bytesAt(start, end - start), secret: first.secret };
}

/** Exactly these bits: in decimal, or in hex if there are 64. */
export function exact({ at, bits, secret }: BitSpan): Member {
  if (bits === 64) {
    const field = uint64({ at });
    return {
      secret,
      read: (bytes) => guidText(field.get(bytes)),
      write: (bytes, typed, name) => field.set(bytes, parseUnsigned(typed, name, 64, "hex")),
    };
  }
  const field = uint({ at, bits });
  return {
    isNumber: true,
    read: (bytes) => String(field.get(bytes)),
    write: (bytes, typed, name) => field.set(bytes, Number(parseUnsigned(typed, name, bits))),
  };
}

/** The whole bytes from one field to another, as one number: ibis leaves the unpacking to scripts. */
export function packed(first: BitSpan, last = first): Member {
  return exact(wholeBytes(first, last));
}

/** The top byte of a field. */
export function high({ at }: BitSpan): Member {
  return exact({ at, bits: 8 });
}

/** The lower two bytes of a 24-bit field. */
export function low({ at }: BitSpan): Member {
  return exact({ at: at + 8, bits: 16 });
}

/** `0xPREFIX:0xGUID`. */
export function gid({ at }: BitSpan): Member {
  const halves = [uint64({ at }), uint64({ at: at + 64 })];
  return {
    read: (bytes) => halves.map((half) => guidText(half.get(bytes))).join(":"),
    write(bytes, typed, name): void {
      const parts = typed.split(":");
      if (parts.length !== 2) {
        throw new InputError(`${name} must be written as 0xPREFIX:0xGUID, not "${typed}"`);
      }
      parts.map((part) => parseUnsigned(part, `each half of ${name}`, 64, "hex"))
        .forEach((value, index) => halves[index].set(bytes, value));
    },
  };
}

export function string({ at, bits }: BitSpan): Member {
  return {
    read: text({ at, bytes: bits / 8 }).get,
    write: (bytes, typed, label) => text({ at, bytes: bits / 8, label }).set(bytes, typed),
  };
}

export function boolean(span: BitSpan): Member {
  const field = uint(span);
  return {
    read: (bytes) => field.get(bytes) ? "TRUE" : "FALSE",
    write: (bytes, typed) => field.set(bytes, Number(typed === "TRUE")),
  };
}

/** A table of `count` rows, each `stride` bits long, whose columns are given for the first row. */
export interface MemberTable {
  readonly count: number;
  readonly stride: number;
  readonly columns: readonly BitSpan[];
  /** One row's text, given its cells as hex digits. */
  row(cells: string[], index: number): string;
  readonly head?: string;
  readonly tail?: string;
}

/** Written as a list of rows; a row with one word too many starts with its index. Rows left out become zeros. */
export function table(
  { count, stride, columns, row, head = "", tail = "" }: MemberTable,
  split = splitRows,
): Member {
  const cell = ({ at, bits }: BitSpan, index: number): Field<number | bigint> =>
    bits === 64 ? uint64({ at: at + index * stride }) : uint({ at: at + index * stride, bits });
  const cells = lazy(() =>
    Array.from({ length: count }, (_, index) => columns.map((column) => cell(column, index)))
  );
  return {
    secret: columns[0].secret,
    read(bytes): string {
      const digits = cells().map((fields) => fields.map((field) => hex(field.get(bytes), field.bits / 4)));
      return head + digits.map(row).join("") + tail;
    },
    write(bytes, typed, name): void {
      const values = cells().map((fields) => fields.map(() => 0n));
      split(typed).forEach((words, position) => {
        const index = words.length === columns.length + 1
          ? Number(parseUnsigned(words.shift()!, "an index", 16))
          : position;
        if (index >= count) throw new InputError(`${name} holds only ${count} entries`);
        if (words.length !== columns.length) {
          throw new InputError(`each entry of ${name} must have ${columns.length} numbers`);
        }
        values[index] = words.map((word, column) =>
          parseUnsigned(word, `each entry of ${name}`, columns[column].bits)
        );
      });
      for (const [index, fields] of cells().entries()) {
        for (const [column, field] of fields.entries()) {
          const value = values[index][column];
          field.set(bytes, field.bits === 64 ? value : Number(value));
        }
      }
    },
  };
}

/** A run of numbers of `bits` each, in padded hex. */
export function array(span: BitSpan, bits = 8): Member {
  return table(
    {
      count: span.bits / bits,
      stride: bits,
      columns: [{ at: span.at, bits, secret: span.secret }],
      row: ([cell]) => `0x${cell} `,
    },
    (typed) => splitWords(typed).map((word) => [word]),
  );
}
