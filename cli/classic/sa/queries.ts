/** The queries that saquery takes by name. */
import { defersToPort0, hasExtendedSpeeds2 } from "../../../mad/attributes/port_info.ts";
import { PortInfoRecord } from "../../../mad/attributes/records.ts";
import { InformInfoRecord, SaClassPortInfo, ServiceRecord } from "../../../mad/attributes/service_records.ts";
import { MadError } from "../../../mad/wire/errors.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { Match } from "../../../mad/wire/layout.ts";
import type { Named } from "../common/operation.ts";
import { type Inquiry, operand } from "./inquiry.ts";
import { memberMatch, pathMatch } from "./options.ts";
import * as views from "./text.ts";

export interface Query extends Named {
  /** Prints the records, or under --json returns them. */
  run(inquiry: Inquiry, operands: readonly string[]): Promise<Json[]>;
}

type Matcher = (inquiry: Inquiry, operands: readonly string[]) => Match | Promise<Match>;

/** In the subnet administrator's second capability mask. */
const MULTICAST_TOP_SUPPORTED = 0x8;

function query(name: string, alias: string, view: views.View, match: Matcher, operands?: string): Query {
  const run: Query["run"] = async (inquiry, given) =>
    inquiry.show(view, await inquiry.table(await match(inquiry, given)));
  return { name, alias, operands, run };
}

/** Each operand is `lid/number/number`, whose parts fill the fields of one of `shapes`. */
function byParts(view: views.View, shapes: readonly (readonly string[])[]): Matcher {
  return async (inquiry, operands) => {
    const values: Record<string, unknown> = {};
    for (const [index, [lidKey, ...keys]] of shapes.slice(0, operands.length).entries()) {
      const [lid, ...parts] = operands[index].split("/");
      values[lidKey] = await inquiry.lidOf(lid);
      keys.forEach((key, at) => {
        if (parts[at]) values[key] = operand(() => view.attribute.field(key).parse(parts[at]));
      });
    }
    return view.attribute.match(values);
  };
}

function addressed(name: string, alias: string, view: views.View, ...shapes: string[][]): Query {
  return query(
    name,
    alias,
    view,
    byParts(view, shapes),
    shapes.map((keys) => `[${keys.join("/")}]`).join(" "),
  );
}

async function paths(inquiry: Inquiry): Promise<Match> {
  const ends: (number | undefined)[] = [];
  for (const end of inquiry.options.srcToDst ?? []) ends.push(end ? await inquiry.lidOf(end) : undefined);
  return pathMatch(inquiry.options, inquiry.context, ends);
}

async function switches(inquiry: Inquiry, operands: readonly string[]): Promise<Json[]> {
  const view = views.SWITCH_INFO;
  // A fabric file holds the switches' own attributes, and nothing on what its subnet administrator could do.
  const hasMulticastTop = inquiry.options.fabric !== undefined ||
    (SaClassPortInfo.decode(await inquiry.classPortInfo()).capabilityMask2 & MULTICAST_TOP_SUPPORTED) !== 0;
  const style = { ...inquiry.style, hasMulticastTop };
  return inquiry.show(
    view,
    await inquiry.table(await byParts(view, [["lid"]])(inquiry, operands)),
    view.text,
    style,
  );
}

async function ports(inquiry: Inquiry, operands: readonly string[]): Promise<Json[]> {
  const view = views.PORT_INFO;
  const records = await inquiry.table(
    await byParts(view, [["endPortLid", "port", "options"]])(inquiry, operands),
  );
  const known = records.map((record) => PortInfoRecord.decode(record));
  // A query for one external port of a switch does not bring port 0, which has the capabilities.
  if (known.length === 1 && known[0].port > 0 && defersToPort0(known[0]) && !inquiry.context.json) {
    known.push(...await port0Of(inquiry, known[0].endPortLid));
  }
  const extendedSpeeds2 = new Map(
    known.filter(({ port }) => port === 0).map((port0) => [port0.endPortLid, hasExtendedSpeeds2(port0)]),
  );
  return inquiry.show(view, records, view.text, { ...inquiry.style, extendedSpeeds2 });
}

/** Nothing if the query fails, since the record that was asked for can be shown without it. */
async function port0Of({ connection: { sa } }: Inquiry, endPortLid: number): Promise<PortInfoRecord[]> {
  try {
    return [await sa.get(PortInfoRecord, { endPortLid, port: 0 })];
  } catch (error) {
    if (!(error instanceof MadError)) throw error;
    return [];
  }
}

export const QUERIES: readonly Query[] = [
  {
    name: "ClassPortInfo",
    alias: "CPI",
    run: async (inquiry) => inquiry.show(views.CLASS_PORT_INFO, [await inquiry.classPortInfo()]),
  },
  addressed("NodeRecord", "NR", views.NODE, ["lid"]),
  { name: "PortInfoRecord", alias: "PIR", operands: "[endPortLid/port/options]", run: ports },
  addressed("SL2VLTableRecord", "SL2VL", views.SL_TO_VL, ["lid", "inputPort", "outputPort"]),
  addressed("PKeyTableRecord", "PKTR", views.PKEYS, ["lid", "port", "block"]),
  addressed("VLArbitrationTableRecord", "VLAR", views.ARBITRATION, ["lid", "port", "block"]),
  query(
    "InformInfoRecord",
    "IIR",
    views.SUBSCRIPTION,
    (_, [subscriberGid]) => operand(() => InformInfoRecord.match({ subscriberGid })),
    "[subscriberGid]",
  ),
  addressed("LinkRecord", "LR", views.LINK, ["fromLid", "fromPort"], ["toLid", "toPort"]),
  query("ServiceRecord", "SR", views.SERVICE, () => ServiceRecord.match()),
  query("PathRecord", "PR", views.PATH, paths),
  query("MCMemberRecord", "MCMR", views.MEMBER, ({ options }) => memberMatch(options)),
  addressed("LFTRecord", "LFTR", views.LINEAR_TABLE, ["lid", "block"]),
  addressed("MFTRecord", "MFTR", views.MULTICAST_TABLE, ["lid", "position", "block"]),
  addressed("GUIDInfoRecord", "GIR", views.GUIDS, ["lid", "block"]),
  { name: "SwitchInfoRecord", alias: "SWIR", operands: "[lid]", run: switches },
  addressed("SMInfoRecord", "SMIR", views.SM_INFO, ["lid"]),
];
