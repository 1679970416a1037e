import { guidOf, guidText, unsignedOf } from "../../../base/text.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { Capability } from "../../../mad/attributes/port_info.ts";
import { NodeRecord, PortInfoRecord } from "../../../mad/attributes/records.ts";
import { McMemberRecord } from "../../../mad/attributes/service_records.ts";
import { NoSubnetManagerError } from "../../../mad/clients/administration.ts";
import { LocalPortError } from "../../../mad/transport/local_ports.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { guidOfGid } from "../../../mad/wire/gid.ts";
import { command } from "../../core/command.ts";
import { connect } from "../../core/connection.ts";
import { ExitError, failingWith, UsageError } from "../../core/failures.ts";
import { padNumber } from "../../core/output.ts";
import { loadNames } from "../../core/settings_file.ts";
import { findByAlias, namedHelp } from "../common/operation.ts";
import { warnIfFromText } from "../common/target.ts";
import { classicGid, transcribed } from "../common/transcript.ts";
import { Inquiry } from "./inquiry.ts";
import { SA_OPTIONS } from "./options.ts";
import { QUERIES } from "./queries.ts";
import * as views from "./text.ts";

type Result = Promise<Json>;

const NODE_FORMS = ["list", "lidsOfName", "lidOfName", "guidsOfName", "nameOfLid", "nameOfGuid"] as const;
type NodeForm = typeof NODE_FORMS[number] | undefined;

/** The flags that stand for a named query. */
const SHORTHANDS = {
  paths: "PR",
  srcToDst: "PR",
  sgidToDgid: "PR",
  services: "SR",
  subscriptions: "IIR",
  links: "LR",
};
/** In a PortInfoRecord query's modifier: match the capability bits that are given, and ignore the others. */
const MATCH_CAPABILITY_BITS = 0x80000000;
const NO_SUBNET_MANAGER_STATUS = 255;

export default command({
  operands: "[query] [name | lid | guid]",
  details:
    "With no query, shows node records. A name may stand for a LID, and the parts after a slash may be " +
    `left out.\n\n${namedHelp("Queries", QUERIES)}`,
  examples: ["", "PortInfoRecord 3/1", "--src-to-dst 1:7", "-m 0xc000", '-L "node7 HCA-1"'],
  options: SA_OPTIONS,
  async run(options, given, context) {
    const form = context.lastOf(...NODE_FORMS);
    const listing = context.lastOf(...NODE_FORMS, "nodes", "classPortInfo", "managers", "groups", "members");
    const shorthand = context.lastOf(...Object.keys(SHORTHANDS) as (keyof typeof SHORTHANDS)[]);
    const typed = listing || shorthand ? undefined : findByAlias(QUERIES, given[0] ?? "");
    const operands = typed ? given.slice(1) : given;
    checkOperand(form, operands[0]);
    const work = async (): ReturnType<typeof transcribed> => {
      const connection = await connect(options, context);
      if (!form) warnIfFromText(connection, context);
      connection.mad.settings.smKey = options.smKey;
      const style = { names: loadNames(options, context), showKeys: options.showKeys };
      return await transcribed(context, async (say) => {
        const inquiry = new Inquiry(connection, options, context, style, say);
        if (listing === "managers") return await managers(inquiry);
        if (listing === "groups") return await groups(inquiry);
        if (listing === "members") return await members(inquiry, operands[0]);
        if (listing && listing !== "classPortInfo") return await nodes(inquiry, form, operands[0]);
        const implied = shorthand ? SHORTHANDS[shorthand] : "NR";
        const query = typed ?? findByAlias(QUERIES, listing ? "CPI" : implied)!;
        return { attribute: query.name, records: await query.run(inquiry, operands) };
      });
    };
    return await failingWith(
      (cause) =>
        cause instanceof LocalPortError || cause instanceof NoSubnetManagerError
          ? new ExitError(cause.message, NO_SUBNET_MANAGER_STATUS)
          : cause,
      work,
    );
  },
});

function checkOperand(form: NodeForm, operand: string | undefined): void {
  if (!form || form === "list") return;
  const numbers: Partial<Record<typeof form, string>> = { nameOfLid: "LID", nameOfGuid: "GUID" };
  const what = numbers[form] ?? "name";
  if (operand === undefined) throw new UsageError(`the ${what} is missing`);
  if (form === "nameOfLid" && !unsignedOf(operand)) throw new UsageError(`"${operand}" is not a LID`);
}

async function nodes(inquiry: Inquiry, form: NodeForm, operand: string | undefined): Result {
  const { lid, portGuid, nodeType } = NodeRecord.fields;
  const all = await inquiry.nodes();
  const label = (node: Uint8Array): string => views.nodeLabel(node, inquiry.style.names);
  const show = (records: Uint8Array[], line?: (node: Uint8Array) => string | number): Json => {
    if (records.length === 0 && form !== "list" && operand) {
      inquiry.context.warn(`no node matches "${operand}"`);
    }
    const text = line && ((node: Uint8Array): string => `${line(node)}\n`);
    return { attribute: NodeRecord.name, records: inquiry.show(views.NODE, records, text) };
  };
  if (form === "list") {
    inquiry.say('   LID "name"\n================\n');
    const adapters = all.filter((node) => nodeType.get(node) === NodeType.Adapter);
    return show(adapters, (node) => `${padNumber(lid.get(node), 6)}  "${label(node)}"`);
  }
  if (operand === undefined) return show(all);
  if (form === "nameOfLid" || form === "nameOfGuid") {
    const [field, wanted] = form === "nameOfLid"
      ? [lid, Number(unsignedOf(operand))]
      : [portGuid, guidOf(operand)];
    return show(all.filter((node) => field.get(node) === wanted), label);
  }
  const named = await inquiry.named(operand);
  if (form === "guidsOfName") return show(named, (node) => guidText(portGuid.get(node)));
  return show(form === "lidOfName" ? named.slice(0, 1) : named, form && ((node) => lid.get(node)));
}

async function managers(inquiry: Inquiry): Result {
  const show = async (heading: string, capabilityMask: number): Promise<Json[]> => {
    const records = await inquiry.table(PortInfoRecord.match({ capabilityMask }), MATCH_CAPABILITY_BITS);
    inquiry.say(heading);
    return inquiry.show(views.MANAGER_PORT, records);
  };
  return {
    attribute: PortInfoRecord.name,
    records: [
      ...await show("IsSM ports\n", Capability.Sm),
      ...await show("\nIsSMdisabled ports\n", Capability.SmDisabled),
    ],
  };
}

async function groups(inquiry: Inquiry): Result {
  return {
    attribute: McMemberRecord.name,
    records: inquiry.show(views.GROUP, await inquiry.table(McMemberRecord.match())),
  };
}

async function members(inquiry: Inquiry, group: string | undefined): Result {
  const { mlid, portGid } = McMemberRecord.fields;
  const { names } = inquiry.style;
  const all = await inquiry.table(McMemberRecord.match());
  const byGuid = new Map(
    (await inquiry.nodes()).toReversed().map((node) => [NodeRecord.fields.portGuid.get(node), node]),
  );
  const nameOf = (gid: string, spell: typeof views.nodeName): string | undefined => {
    const node = byGuid.get(guidOfGid(gid));
    return node && spell(node, names);
  };
  const labelOf = (gid: string): string => nameOf(gid, views.nodeLabel) ?? "<unknown>";
  const view = views.namedMember(labelOf);
  const json: views.View["json"] = (member, style) => ({
    ...view.json(member, style),
    name: nameOf(portGid.get(member), views.nodeName),
  });
  const brief = (member: Uint8Array): string =>
    `\t\tPortGid.................${classicGid(portGid.get(member))} (${labelOf(portGid.get(member))})\n`;
  const records = group === undefined ? inquiry.show({ ...view, json }, all) : inquiry.show(
    { ...view, json },
    all.filter((member) => BigInt(mlid.get(member)) === unsignedOf(group)),
    brief,
  );
  return { attribute: McMemberRecord.name, records };
}
