import { bytesToHex } from "../../../base/text.ts";
import * as cc from "../../../mad/attributes/congestion.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { parseGid } from "../../../mad/wire/gid.ts";
import { type Attribute, dumpLine, type Fields, type Layout } from "../../../mad/wire/layout.ts";
import { command } from "../../core/command.ts";
import { namedHelp, type Operation, type Step } from "../common/operation.ts";
import { numberOperand } from "../common/target.ts";
import { range } from "../common/transcript.ts";
import { checkSwitchPort, CONGESTION_OPTIONS, runCongestionOperation, switchPorts } from "./congestion.ts";

type Result = Promise<Record<string, Json>>;

/** Prints a structure, then `after`. Whoever asks for CongestionKeyInfo as text has asked for its key. */
function show(step: Step, layout: Layout, data: Uint8Array, after = ""): Record<string, Json> {
  const value = layout.decode(data);
  step.say(layout.dump(value, { showKeys: true }) + after);
  return layout.json(value, step.invocation);
}

function heading(step: Step, attribute: Attribute): void {
  step.say(`# ${attribute.name}: ${step.label}\n`);
}

function simple<F extends Fields>(attribute: Attribute<F>, alias: string, what: string): Operation {
  async function run(step: Step): Result {
    const data = await step.data(attribute, `${what} query failed`);
    heading(step, attribute);
    return { fields: show(step, attribute, data) };
  }
  return { name: attribute.name, alias, run };
}

async function classPortInfo(step: Step): Result {
  const attribute = cc.CongestionClassPortInfo;
  const info = await step.get(attribute, "class port info query failed");
  const digits = (gid: string): string => bytesToHex(parseGid(gid));
  heading(step, attribute);
  step.say(attribute.dump({ ...info, redirectGid: digits(info.redirectGid), trapGid: digits(info.trapGid) }));
  return { fields: attribute.json(info) };
}

async function log(step: Step): Result {
  const data = await step.data(cc.CongestionLog, "congestion log query failed");
  const { logType } = cc.CongestionLog.decode(data);
  const isSwitch = logType === cc.LogType.Switch;
  if (!isSwitch && logType !== cc.LogType.Adapter) {
    throw step.failure("unrecognized log type", `it is ${logType}`);
  }
  const events = isSwitch ? cc.SWITCH_LOG_EVENTS : cc.ADAPTER_LOG_EVENTS;
  heading(step, cc.CongestionLog);
  return {
    fields: {
      ...show(step, cc.CongestionLog, data),
      ...show(step, isSwitch ? cc.SwitchLog : cc.AdapterLog, data, "\n"),
    },
    events: events.all(data).filter((event) => event.some(Boolean)).map((event) =>
      show(step, events.layout, event, "\n")
    ),
  };
}

/** Prints the first `count` entries of a table under numbered headings, and returns them with their numbers. */
async function numbered<F extends Fields>(
  step: Step,
  entries: cc.Entries<F>,
  blocks: AsyncIterable<Uint8Array> | Uint8Array[],
  { label, count }: { label: string; count: number },
): Promise<Json[]> {
  const shown: Json[] = [];
  for await (const data of blocks) {
    for (const entry of entries.all(data).slice(0, count - shown.length)) {
      step.say(dumpLine(label, String(shown.length)));
      shown.push({ [label.toLowerCase()]: shown.length, ...show(step, entries.layout, entry, "\n") });
    }
  }
  return shown;
}

async function portSettings(step: Step): Result {
  const attribute = cc.SwitchPortCongestionSetting;
  const entries = cc.PORT_SETTINGS;
  const port = numberOperand(step.operands[0], "the port");
  const failure = "switch port congestion setting query failed";
  const lastPort = await switchPorts(step, "node info query failed");
  heading(step, attribute);
  checkSwitchPort(step, port, lastPort);
  if (port) {
    const data = await step.data(attribute, failure, { modifier: Math.floor(port / entries.count) });
    return { ports: [{ port, ...show(step, entries.layout, entries.at(data, port % entries.count)) }] };
  }
  const count = lastPort + 1;
  const blocks = step.blocks(attribute, failure, range(Math.ceil(count / entries.count)));
  return { ports: await numbered(step, entries, blocks, { label: "Port", count }) };
}

async function adapterSettings(step: Step): Result {
  const data = await step.data(cc.CaCongestionSetting, "ca congestion setting query failed");
  heading(step, cc.CaCongestionSetting);
  return {
    fields: show(step, cc.CaCongestionSetting, data, "\n"),
    serviceLevels: await numbered(step, cc.SL_SETTINGS, [data], { label: "SL", count: cc.SL_SETTINGS.count }),
  };
}

async function controlTable(step: Step): Result {
  const attribute = cc.CongestionControlTable;
  const failure = "congestion control table query failed";
  const first = await step.data(attribute, failure);
  const { limit } = attribute.decode(first);
  const count = limit && limit + 1;
  async function* blocks(): AsyncGenerator<Uint8Array> {
    yield first;
    yield* step.blocks(attribute, failure, range(Math.ceil(count / cc.TABLE_ENTRIES.count)).slice(1));
  }
  heading(step, attribute);
  return {
    fields: show(step, attribute, first, "\n"),
    entries: await numbered(step, cc.TABLE_ENTRIES, blocks(), { label: "Entry", count }),
  };
}

const OPERATIONS: readonly Operation[] = [
  { name: "ClassPortInfo", alias: "CP", run: classPortInfo },
  simple(cc.CongestionInfo, "CI", "congestion info"),
  simple(cc.CongestionKeyInfo, "CK", "congestion key info"),
  { name: "CongestionLog", alias: "CL", run: log },
  simple(cc.SwitchCongestionSetting, "SS", "switch congestion setting"),
  { name: "SwitchPortCongestionSetting", alias: "SP", operands: "[port]", run: portSettings },
  { name: "CACongestionSetting", alias: "CS", run: adapterSettings },
  { name: "CongestionControlTable", alias: "CT", run: controlTable },
  simple(cc.CongestionTimestamp, "TI", "timestamp"),
];

export default command({
  operands: "<operation> <destination> [port]",
  details: namedHelp("Operations", OPERATIONS),
  examples: ["CongestionInfo 3", "SwitchPortCongestionSetting 3 1"],
  options: CONGESTION_OPTIONS,
  run: (options, operands, context) => runCongestionOperation(OPERATIONS, options, operands, context),
});
