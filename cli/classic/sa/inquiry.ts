import { InputError } from "../../../base/errors.ts";
import { unsignedOf } from "../../../base/text.ts";
import { Errno } from "../../../ffi/libc.ts";
import { NodeRecord } from "../../../mad/attributes/records.ts";
import { SaClassPortInfo } from "../../../mad/attributes/service_records.ts";
import { cutTableText, isCutTable, recordsOf } from "../../../mad/clients/sa_tables.ts";
import { Method, SUBNET_ADMINISTRATION } from "../../../mad/wire/classes.ts";
import { MadError } from "../../../mad/wire/errors.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { Match } from "../../../mad/wire/layout.ts";
import type { Connection } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { ExitError } from "../../core/failures.ts";
import type { Say } from "../common/transcript.ts";
import type { SaOptions } from "./options.ts";
import { asciiDescription, nodeName, type Style, type View } from "./text.ts";

/** saquery exits with an errno. */
const SaExit = { Refused: 5, BadOperand: 22, NoSuchName: 64, Timeout: Errno.ETIMEDOUT } as const;

/** One run of saquery: its requests, and the printing of what they return. */
export class Inquiry {
  #nodes: Promise<Uint8Array[]> | undefined;

  constructor(
    readonly connection: Connection,
    readonly options: SaOptions,
    readonly context: Context,
    readonly style: Style,
    readonly say: Say,
  ) {}

  /** The records that match, still packed. */
  async table(match: Match, modifier = 0): Promise<Uint8Array[]> {
    const reply = await this.#request(Method.GetTable, match, modifier);
    const records = recordsOf(reply);
    const { name, bytes } = match.attribute;
    if (isCutTable(reply)) this.context.incomplete(cutTableText(name, records.length));
    if (records.every(({ length }) => length >= bytes)) return records;
    throw new ExitError(
      `the subnet manager sent ${name}s of ${records[0].length} bytes, not ${bytes}`,
      SaExit.Refused,
    );
  }

  async classPortInfo(): Promise<Uint8Array> {
    return (await this.#request(Method.Get, SaClassPortInfo.match())).subarray(
      SUBNET_ADMINISTRATION.dataOffset,
    );
  }

  /** Every node record. */
  nodes(): Promise<Uint8Array[]> {
    this.#nodes ??= this.table(NodeRecord.match());
    return this.#nodes;
  }

  /** The node records with a description, as it is or as it prints, or with a name from the map. */
  async named(name: string): Promise<Uint8Array[]> {
    return (await this.nodes()).filter((node) =>
      [NodeRecord.fields.description.get(node), asciiDescription(node), nodeName(node, this.style.names)]
        .includes(name)
    );
  }

  /** Reads a LID, or looks a name up. */
  async lidOf(text: string): Promise<number> {
    const lid = Number(unsignedOf(text));
    if (lid > 0 && lid <= 0xffff) return lid;
    const [node] = text && Number.isNaN(lid) ? await this.named(text) : [];
    if (node) return NodeRecord.fields.lid.get(node);
    if (/^[a-z]/i.test(text)) throw new ExitError(`no node is named "${text}"`, SaExit.NoSuchName);
    throw new ExitError(`"${text}" is not a LID from 1 to 65535`, SaExit.BadOperand);
  }

  /** Prints records, or under --json returns them. `text` replaces the view's own. */
  show(
    view: View,
    records: readonly Uint8Array[],
    text: View["text"] = view.text,
    style: Style = this.style,
  ): Json[] {
    if (this.context.json) return records.map((record) => view.json(record, style));
    for (const record of records) this.say(text(record, style));
    return [];
  }

  async #request(method: number, match: Match, modifier?: number): Promise<Uint8Array> {
    const { mad, sa } = this.connection;
    try {
      return await mad.request({ ...match, method, modifier, route: sa.route });
    } catch (error) {
      if (!(error instanceof MadError) || error.kind === "not-captured") throw error;
      throw new ExitError(error.message, error.kind === "timeout" ? SaExit.Timeout : SaExit.Refused);
    }
  }
}

/** Runs `parse`, and gives a bad operand saquery's status for one. */
export function operand<T>(parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw error instanceof InputError ? new ExitError(error.message, SaExit.BadOperand) : error;
  }
}
