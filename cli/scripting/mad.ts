import { hex, parseInteger } from "../../base/text.ts";
import { CONGESTION_CONTROL } from "../../mad/attributes/congestion.ts";
import { modifierOf, placingOf, type Where } from "../../mad/attributes/modifier.ts";
import { genericNotice, type TrapNumber, TRAPS, withoutDetailKey } from "../../mad/attributes/notice.ts";
import { ATTRIBUTES } from "../../mad/attributes/registry.ts";
import { ManagementClient } from "../../mad/clients/management.ts";
import { TableCutError } from "../../mad/clients/sa_tables.ts";
import { isSubnetManagement, PERFORMANCE, SUBNET_ADMINISTRATION } from "../../mad/wire/classes.ts";
import type { Attribute, ShowOptions } from "../../mad/wire/layout.ts";
import { command, flag, type OptionValues, type Report } from "../core/command.ts";
import { connect, type Connection, connectionOptions, keyOption } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { addressOptions, resolveDestination } from "../core/destination.ts";
import { UsageError } from "../core/failures.ts";
import { attributeNamed, fieldsOf, takeAssignment, typedName } from "./assignments.ts";

const OPTIONS = {
  ...addressOptions,
  ...connectionOptions,
  smKey: keyOption("--smkey <key>", "SM_Key"),
  write: flag("--write", "allow set, delete and trap"),
  strict: flag("--strict", "exit with 1 if a table was cut short, or a trap not repressed"),
};

type Options = OptionValues<typeof OPTIONS>;
type Row = Record<string, unknown>;

function isOffered({ class: owner, name }: Attribute): boolean {
  return name !== "Notice" &&
    (isSubnetManagement(owner.id) || owner === SUBNET_ADMINISTRATION || owner === PERFORMANCE);
}

function listing(attributes: readonly Attribute[]): Report {
  const rows = attributes.map((attribute) => ({
    name: typedName(attribute),
    class: attribute.class.name,
    id: attribute.id,
    chosenBy: isSubnetManagement(attribute.class.id) ? Object.keys(placingOf(attribute)) : [],
    fields: Object.keys(attribute.fields),
  }));
  return {
    json: () => ({ attributes: rows }),
    text(out): void {
      for (const { name, class: owner, id, chosenBy, fields } of rows) {
        out.line(`${owner.padEnd(8)} 0x${hex(id, 4)} ${name}`);
        if (rows.length > 1) continue;
        if (chosenBy.length) out.line(`chosen by: ${chosenBy.join(" ")}`);
        out.line(`fields: ${fields.join(" ")}`);
      }
    },
  };
}

function one(attribute: Attribute, row: Row, show: ShowOptions): Report {
  const shown = show.showKeys ? row : withoutDetailKey(row);
  return {
    json: () => ({ attribute: attribute.name, fields: attribute.json(shown, show) }),
    text: (out) => out.write(attribute.dump(shown, show)),
  };
}

async function open(options: Options, context: Context): Promise<Connection> {
  const connection = await connect(options, context, { writes: options.write });
  connection.mad.settings.smKey = options.smKey;
  return connection;
}

async function askAdministrator(
  verb: string,
  record: Attribute,
  words: string[],
  options: Options,
  context: Context,
): Promise<Report> {
  const fields = fieldsOf(record, words);
  const { sa } = await open(options, context);
  if (verb === "set" || verb === "delete") return one(record, await sa[verb](record, fields), options);
  if (record.name === "ClassPortInfo") return one(record, await sa.get(record), options);
  const rows: Row[] = await sa.getTable(record, fields).catch((error) => {
    if (!(error instanceof TableCutError)) throw error;
    context.incomplete(error.message);
    return error.records;
  });
  return {
    json: () => ({
      attribute: record.name,
      complete: !context.isIncomplete,
      records: rows.map((row) => record.json(row, options)),
    }),
    text: (out) => rows.forEach((row, index) => out.write((index ? "\n" : "") + record.dump(row, options))),
  };
}

async function askNode(
  verb: string,
  attribute: Attribute,
  [destination, ...words]: string[],
  options: Options,
  context: Context,
): Promise<Report> {
  if (verb === "delete") throw new UsageError(`${attribute.name} is not a record, and cannot be deleted`);
  if (destination === undefined || destination.includes("=")) {
    throw new UsageError(`${attribute.name} needs a destination: a LID, or with -D a directed route`);
  }
  const where: Where = Object.fromEntries(
    Object.keys(placingOf(attribute)).flatMap((key) => {
      const text = takeAssignment(words, key);
      return text === undefined ? [] : [[key, parseInteger(text, key, 0, 0xffffffff)]];
    }),
  );
  const isSmp = isSubnetManagement(attribute.class.id);
  const modifier = modifierOf(attribute, where);
  const fields = fieldsOf(
    attribute,
    isSmp ? words : words.map((word) => word.replace(/^port=/i, "portSelect=")),
  );
  if (isSmp && verb === "get" && words.length) {
    throw new UsageError("get takes no field values; did you mean set?");
  }
  if (verb === "set" && !words.length && !modifier) {
    throw new UsageError("set needs at least one field=value");
  }
  const connection = await open(options, context);
  const { mad } = connection;
  const sm = new ManagementClient(mad);
  const route = await resolveDestination(destination, connection, context);
  const get = (): Promise<Row> =>
    isSmp ? sm.get(attribute, route, where) : mad.get(attribute, route, { modifier, select: fields });
  const set = (): Promise<Row> =>
    isSmp ? sm.set(attribute, route, fields, where) : mad.set(attribute, route, fields, { modifier });
  const row = verb === "set" ? set() : get();
  return one(attribute, await row, options);
}

async function sendTrap(text: string, words: string[], options: Options, context: Context): Promise<Report> {
  const number = parseInteger(text, "the trap number") as TrapNumber;
  if (!(number in TRAPS)) throw new UsageError(`the traps are ${Object.keys(TRAPS).join(", ")}, not ${text}`);
  const destination = words[0]?.includes("=") ? undefined : words.shift();
  const notice = genericNotice(number, fieldsOf(TRAPS[number].details, words));
  const connection = await open(options, context);
  const route = destination
    ? await resolveDestination(destination, connection, context)
    : connection.sa.route;
  const repressed = await new ManagementClient(connection.mad).trap(notice, route);
  if (!repressed) context.incomplete("no subnet manager repressed the trap, so it may not have arrived");
  return { json: () => ({ trap: number, repressed }), text: (out) => out.line(`sent trap ${number}`) };
}

export default command({
  operands: "get|set|delete|trap|list <attribute> [destination] [field=value...]",
  details:
    "`list` names the attributes, and `list ATTRIBUTE` its fields. A node's attribute takes a destination,\n" +
    "and port=, block=, inputPort=, position= or modifier= where it has many instances; `set` changes\n" +
    "only the fields given. A record of the subnet administrator takes no destination: `get` lists\n" +
    "those that match the fields. `trap NUMBER` sends a notice with these details to the subnet manager.",
  examples: [
    "get PortInfo 12 port=3",
    "get -D LinearForwardingTable 0,1 block=0",
    "get PortCountersExtended 12 port=3",
    "get PathRecord slid=1 dlid=12",
    "set --write PortInfo 12 port=3 hoqLife=18",
    "set --write LinearForwardingTable 12 block=0 'ports[7]=3'",
    "trap --write 144 lid=1 localChanges=1 changeFlags=1",
  ],
  options: OPTIONS,
  run(options, [verb, name, ...words], context): Promise<Report> | Report {
    if (verb === "list") return listing(name ? [attributeNamed(name)] : ATTRIBUTES.filter(isOffered));
    if (!["get", "set", "delete", "trap"].includes(verb) || !name) {
      throw new UsageError("give get, set or delete and an attribute, trap and its number, or list");
    }
    if (verb !== "get" && !options.write) {
      throw new UsageError(`${verb} changes the fabric, which needs --write`);
    }
    if (verb === "trap") return sendTrap(name, words, options, context);
    const attribute = attributeNamed(name);
    if (!isOffered(attribute)) {
      // Some vendors' Gets change the device, which only that command knows.
      const classOwner = attribute.class.id === CONGESTION_CONTROL.id ? "ibccquery" : "vendor";
      const other = attribute.name === "Notice" ? "mad trap" : classOwner;
      throw new UsageError(`${attribute.name} is sent by \`ibtool ${other}\``);
    }
    const ask = attribute.class === SUBNET_ADMINISTRATION ? askAdministrator : askNode;
    return ask(verb, attribute, words, options, context);
  },
});
