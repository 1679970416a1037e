/** The forms of text that hold a fabric. Each is known by its lines, and its reader is loaded only for it. */
import { stripVTControlCharacters } from "node:util";
import type { Capture } from "../capture/capture.ts";
import { AttributeStore } from "../capture/store.ts";
import type { Topology } from "../topology/topology.ts";
import { runTimeOf } from "./run_time.ts";
import { NET_DUMP, NET_DUMP_EXT } from "./supplement_forms.ts";

export interface TextForm {
  readonly name: string;
  /** Matches a line that only this form has. */
  readonly sign: RegExp;
  read(text: string, source: string): Promise<Capture>;
}

function captureOf(topology: Topology, hasStates?: boolean): Capture {
  return { topology, attributes: new AttributeStore(), isFromText: true, hasStates };
}

const TOPOLOGY_TEXT: TextForm = {
  name: "topology file",
  sign: /^[^\S\r\n]{0,80}(Switch|Ca|Hca|Rt)[^\S\r\n]*\d+[^\S\r\n]*"/im,
  read: async (text, source) =>
    captureOf((await import("./topology_text/reader.ts")).parseTopology(text, source)),
};

/** Of the forms that one log holds, the first here is read. */
const TEXT_FORMS: readonly TextForm[] = [
  {
    name: "db_csv",
    // It is sought through the whole of each other form, which is far quicker if the word comes first.
    sign: /START_NODES\b(?<=^[^\S\r\n]{0,80}START_NODES)/m,
    read: async (text, source) => (await import("./db_csv/reader.ts")).parseDbCsv(text, source),
  },
  TOPOLOGY_TEXT,
  {
    name: ".lst file",
    sign: /^[^\S\r\n]{0,80}\{\s*[\w-]+\s+Ports:/m,
    async read(text, source): Promise<Capture> {
      const topology = (await import("./link_list/lst.ts")).parseLst(text, source);
      // It has the states of links, but not of other ports: enough to show a fault, and too little to rule one out.
      return captureOf(topology, topology.links.some((link) => link.ends.some(({ isActive }) => !isActive)));
    },
  },
  ...[NET_DUMP, NET_DUMP_EXT].map(({ name, sign }): TextForm => ({
    name,
    sign,
    read: async (text, source) => (await import("./supplements/net_dump.ts")).parseDump(text, source),
  })),
  {
    name: "iblinkinfo listing",
    sign: /\][^\S\r\n]{0,8}==\(/,
    read: async (text, source) =>
      captureOf((await import("./link_list/iblinkinfo.ts")).parseIblinkinfo(text, source), true),
  },
  {
    name: "port list",
    sign: /^[^\S\r\n]{0,80}(CA|SW|RT)\s+\d+\s+\d+\s+0x[0-9a-f]{16}\s/im,
    read: async (text, source) =>
      captureOf((await import("./link_list/ports_text.ts")).parsePortsText(text, source)),
  },
];

/** Less the colours and titles that a terminal's log has. */
export function withoutEscapes(text: string): string {
  return text.includes("\x1b") || text.includes("\x9b")
    ? text.replace(/[^\r\n]+/g, stripVTControlCharacters)
    : text;
}

export function textFormOf(text: string): TextForm | undefined {
  return TEXT_FORMS.find(({ sign }) => sign.test(text));
}

export async function readTextForm(text: string, source: string): Promise<Capture> {
  // The reader of topology files says what is wrong with a text that is of no form.
  const capture = await (textFormOf(text) ?? TOPOLOGY_TEXT).read(text, source);
  return { ...capture, takenAt: runTimeOf(text) };
}
