/** iproute2's output: one row is a line of text, or an object in a JSON array. */
import { hex, printable } from "../../base/text.ts";
import type { Device } from "../../rdma/devices.ts";
import type { NetlinkAttribute } from "../../rdma/messages.ts";
import type { Namer } from "../../rdma/names.ts";
import { jsonText, type Output } from "../core/output.ts";

type Scalar = string | number | bigint | boolean;
export type Value = Scalar | readonly Scalar[];

/** `text` is its part of a line, spaces included. `key` and `value` are its member of a JSON object. */
export interface RowField {
  readonly key: string;
  readonly value: Value;
  readonly text: string;
}

/** A field is undefined, and is not printed, if the kernel did not report it. */
export type PrintedRow = readonly (RowField | undefined)[];

export const CONTINUATION = "\n    ";

/** By default the text is `key value `. */
export function field(
  key: string,
  value: Scalar | undefined,
  format = (shown: string): string => `${printable(key)} ${shown} `,
): RowField | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "boolean") return { key, value, text: format(value ? "on" : "off") };
  return { key, value, text: format(printable(String(value))) };
}

export function jsonOnly(key: string, value: Scalar | undefined): RowField | undefined {
  return field(key, value, () => "");
}

export function namedField(
  key: string,
  code: NetlinkAttribute | undefined,
  name: Namer,
): RowField | undefined {
  return field(key, code && name(code.number));
}

export function hexField(key: string, value: NetlinkAttribute | undefined): RowField | undefined {
  return field(key, value && hex(value.big), (digits) => `${key} 0x${digits} `);
}

export function guidField(key: string, guid: NetlinkAttribute | undefined): RowField | undefined {
  return field(key, guid && hex(guid.big, 16).replace(/.{4}(?!$)/g, "$&:"));
}

export function moderationField(setting: NetlinkAttribute | undefined): RowField | undefined {
  return setting && setting.number <= 1 ? field("adaptive-moderation", setting.number === 1) : undefined;
}

export function capabilitiesField(mask: NetlinkAttribute | undefined, name: Namer): RowField | undefined {
  if (!mask) return undefined;
  const value = [...mask.big.toString(2)].reverse().flatMap((bit, index) => bit === "1" ? name(index) : []);
  return { key: "caps", value, text: `${CONTINUATION}caps: <${value.join(", ")}>` };
}

/** `0: mlx5_0: `. */
export function deviceHeading({ index, name }: Device): PrintedRow {
  return [field("ifindex", index, (shown) => `${shown}: `), field("ifname", name, (shown) => `${shown}: `)];
}

/** `link mlx5_0/1 `, or `link mlx5_0/- ` for an object that has no port yet. */
export function linkHeading(name: string, port: number | undefined): PrintedRow {
  return [field("ifname", name, (shown) => `link ${shown}/${port ?? "-"} `), jsonOnly("port", port)];
}

/** As {@link linkHeading}, and JSON also gets the device's index. */
export function indexedLinkHeading({ index, name }: Device, port: number | undefined): PrintedRow {
  return [jsonOnly("ifindex", index), ...linkHeading(name, port)];
}

export function rowText(row: PrintedRow): string {
  return row.map((field) => field?.text ?? "").join("");
}

/** Writes rows as they come. The JSON has iproute2's spacing, and its 64-bit numbers are exact. */
export class RowWriter implements Disposable {
  #hasRows = false;

  constructor(readonly out: Output, readonly style: { readonly json: boolean; readonly pretty: boolean }) {
    if (style.json) out.write(style.pretty ? "[ " : "[");
  }

  write(row: PrintedRow): void {
    if (!this.style.json) return this.out.line(rowText(row));
    const [indent, space, end] = this.style.pretty ? ["\n        ", " ", "\n    "] : ["", "", ""];
    const members = row.flatMap((field) =>
      field ? `${indent}${jsonText(field.key)}:${space}${valueJson(field.value, space)}` : []
    );
    this.out.write(`${this.#hasRows ? "," : ""}{${members.join(",")}${end}}`);
    this.#hasRows = true;
  }

  [Symbol.dispose](): void {
    if (this.style.json) this.out.line(this.style.pretty && this.#hasRows ? " ]" : "]");
  }
}

function valueJson(value: Value, space: string): string {
  if (typeof value !== "object") return typeof value === "string" ? jsonText(value) : String(value);
  return `[${space}${value.map((item) => valueJson(item, space)).join(",")}${value.length ? space : ""}]`;
}
