/** Reads back what dump_fts and ibroute print. A large fabric's dump runs to gigabytes, so it is streamed. */
import { InputError, reasonOf } from "../../base/errors.ts";
import { inputName, MIB, openInput } from "../../base/files.ts";
import { MAX_UNICAST_LID } from "../../mad/wire/route.ts";
import type { HostExits } from "./lft_balance.ts";

export interface DumpedTable {
  readonly guid: bigint;
  readonly name: string;
  readonly hosts: HostExits;
}

const MAX_LINE_LENGTH = MIB;
const HEADER = /Unicast\s+lids\s.*?\sguid\s+(0x[0-9a-f]{1,16})\s+\((.*)\)/i;
const ENTRY = /^\s*0x[0-9a-f]+\s+(\d{1,3})\s+:\s+\((?:(channel|router)|(path\s+#\d+\s+out)|(switch))/i;

function* linesOf(path: string): Generator<string> {
  const decoder = new TextDecoder();
  const chunk = new Uint8Array(MIB);
  let rest = "";
  try {
    using file = openInput(path);
    for (let count = file.readSync(chunk); count !== null; count = file.readSync(chunk)) {
      const bytes = chunk.subarray(0, count);
      if (bytes.includes(0) || rest.length > MAX_LINE_LENGTH) {
        throw new InputError("it is not lines of UTF-8 text");
      }
      const lines = (rest + decoder.decode(bytes, { stream: true })).split(/[\r\n]/);
      rest = lines.pop()!;
      yield* lines;
    }
  } catch (error) {
    throw new InputError(`cannot read ${inputName(path)}: ${reasonOf(error)}`);
  }
  yield rest;
}

/** The unicast tables of a file, one at a time. Throws an `InputError` if there are none. */
export function* readRouteDump(path: string): Generator<DumpedTable> {
  let table: DumpedTable & { hosts: number[][] } | undefined;
  let exits: number[] | undefined;
  let entries = 0;
  for (const line of linesOf(path)) {
    const [, port, isHost, isPath, isSwitch] = ENTRY.exec(line) ?? [];
    const [, guid, name] = port ? [] : HEADER.exec(line) ?? [];
    if (guid) {
      if (table) yield table;
      table = { guid: BigInt(guid), name, hosts: [] };
      exits = undefined;
      entries = 0;
    }
    if (port) entries++;
    if (entries > MAX_UNICAST_LID) {
      throw new InputError(`${inputName(path)} has a table of more than ${MAX_UNICAST_LID} entries`);
    }
    if (isHost) {
      exits = [Number(port)];
      table?.hosts.push(exits);
    } else if (isPath) exits?.push(Number(port));
    else if (isSwitch) exits = undefined;
  }
  if (!table) {
    throw new InputError(
      `${inputName(path)} holds no unicast forwarding table; \`dump_fts > FILE\` writes them`,
    );
  }
  yield table;
}
