import { unsignedOf } from "../../../base/text.ts";
import * as cc from "../../../mad/attributes/congestion.ts";
import { Method } from "../../../mad/wire/classes.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { Attribute, Fields, Layout, Values } from "../../../mad/wire/layout.ts";
import { command } from "../../core/command.ts";
import { namedHelp, type Operation, type Step } from "../common/operation.ts";
import { range } from "../common/transcript.ts";
import { checkSwitchPort, CONGESTION_OPTIONS, runCongestionOperation, switchPorts } from "./congestion.ts";

type Result = Promise<Record<string, Json>>;

/** Takes an operation's operands in turn. A value too large for its field is refused, never cut down. */
class Operands {
  readonly #left: string[];

  constructor(readonly step: Step, name: string, least: number, most = least) {
    this.#left = [...step.operands];
    if (this.count < least || this.count > most) {
      const wanted = least === most ? least : `${least} to ${most}`;
      throw step.failure(
        `invalid number of parameters for ${name}`,
        `it takes ${wanted} after the destination`,
      );
    }
  }

  get count(): number {
    return this.#left.length;
  }

  wide(bits: number, tooLarge = "value out of range", text = this.#left.shift()!): bigint {
    const value = unsignedOf(text);
    if (value === undefined) throw this.step.failure("invalid integer input");
    if (value >> BigInt(bits)) throw this.step.failure(tooLarge, `the field holds ${bits} bits`);
    return value;
  }

  number(bits: number, tooLarge?: string, text?: string): number {
    return Number(this.wide(bits, tooLarge, text));
  }

  /** A value for each field of a layout whose fields are all numbers. */
  fields<F extends Fields>({ fields }: Layout<F>): Values<F> {
    return Object.fromEntries(
      Object.entries(fields).map(([key, { bits }]) => [key, this.number(bits)]),
    ) as Values<F>;
  }

  /** A mask of 256 ports, in hex. */
  portMask(): Uint8Array {
    const digits = this.#left.shift()!.replace(/^0x/i, "");
    if (/[^0-9a-f]/i.test(digits)) throw this.step.failure("invalid hex digit read");
    if (digits.length > 64) throw this.step.failure("hex code too long");
    return cc.SwitchCongestionSetting.fields.victimMask.parse(digits.padStart(64, "0"));
  }

  delay(): { shift: number; multiplier: number } {
    const [, shift, multiplier] = /^([^:]*):(.*)$/s.exec(this.#left.shift()!) ?? [];
    if (shift === undefined) throw this.step.failure("ccts are formatted shift:multiplier");
    return { shift: this.number(2, undefined, shift), multiplier: this.number(14, undefined, multiplier) };
  }
}

/** Returns the data with which the node answers. */
function set(
  step: Step,
  attribute: Attribute,
  what: string,
  data: Uint8Array,
  modifier = 0,
): Promise<Uint8Array> {
  return step.data(attribute, `${what} config failed`, { method: Method.Set, data, modifier });
}

function json(step: Step, layout: Layout, data: Uint8Array): Record<string, Json> {
  return layout.json(layout.decode(data), step.invocation);
}

async function keyInfo(step: Step): Result {
  const attribute = cc.CongestionKeyInfo;
  const operands = new Operands(step, attribute.name, 4);
  const data = attribute.encode({
    key: operands.wide(64),
    protectBit: operands.number(1, "invalid cc_keyprotectbit value"),
    leasePeriod: operands.number(16, "invalid cc_keyleaseperiod value"),
    violations: operands.number(16, "invalid cc_keyviolations value"),
  });
  return { fields: json(step, attribute, await set(step, attribute, "congestion key info", data)) };
}

async function switchSettings(step: Step): Result {
  const attribute = cc.SwitchCongestionSetting;
  const operands = new Operands(step, attribute.name, 8);
  const packed = ({ shift, multiplier }: ReturnType<Operands["delay"]>): number => shift << 14 | multiplier;
  const data = attribute.encode({
    controlMap: operands.number(32),
    victimMask: operands.portMask(),
    creditMask: operands.portMask(),
    threshold: operands.number(4),
    packetSize: operands.number(8),
    creditStarvationThreshold: operands.number(4),
    creditStarvationReturnDelay: packed(operands.delay()),
    markingRate: operands.number(16),
  });
  return { fields: json(step, attribute, await set(step, attribute, "switch congestion setting", data)) };
}

async function portSettings(step: Step): Result {
  const attribute = cc.SwitchPortCongestionSetting;
  const entries = cc.PORT_SETTINGS;
  const operands = new Operands(step, "SwitchPortCongestion", 6);
  const what = "switch port congestion setting";
  const port = operands.number(32);
  const settings = operands.fields(entries.layout);
  checkSwitchPort(step, port, await switchPorts(step, "node info config failed"));
  // The block holds other ports too, which must keep their settings.
  const modifier = Math.floor(port / entries.count);
  const index = port % entries.count;
  const data = await step.data(attribute, `${what} query failed`, { modifier });
  entries.layout.encode(settings, entries.at(data, index));
  const after = await set(step, attribute, what, data, modifier);
  return { ports: [{ port, ...json(step, entries.layout, entries.at(after, index)) }] };
}

async function adapterSettings(step: Step): Result {
  const attribute = cc.CaCongestionSetting;
  const entries = cc.SL_SETTINGS;
  const operands = new Operands(step, attribute.name, 6);
  const control = operands.fields(attribute);
  const settings = operands.fields(entries.layout);
  const data = attribute.encode(control);
  const levels = range(entries.count).filter((sl) => control.controlMap >> sl & 1);
  for (const sl of levels) entries.layout.encode(settings, entries.at(data, sl));
  const after = await set(step, attribute, "ca congestion setting", data);
  return {
    fields: json(step, attribute, after),
    serviceLevels: levels.map((sl) => ({ sl, ...json(step, entries.layout, entries.at(after, sl)) })),
  };
}

async function controlTable(step: Step): Result {
  const attribute = cc.CongestionControlTable;
  const entries = cc.TABLE_ENTRIES;
  const operands = new Operands(step, attribute.name, 2, 2 + entries.count);
  const limit = operands.number(16);
  const block = operands.number(32);
  const first = block * entries.count;
  const given = range(operands.count);
  if (limit && limit + 1 !== first + given.length) {
    const cause = "the limit must be the number of the last entry given";
    throw step.failure("invalid number of cct entries input given ccti_limit and index", cause);
  }
  const data = attribute.encode({ limit });
  for (const index of given) entries.layout.encode(operands.delay(), entries.at(data, index));
  const after = await set(step, attribute, "congestion control table", data, block);
  return {
    fields: json(step, attribute, after),
    entries: given.map((index) => ({
      entry: first + index,
      ...json(step, entries.layout, entries.at(after, index)),
    })),
  };
}

const OPERATIONS: readonly Operation[] = [
  { name: "CongestionKeyInfo", alias: "CK", operands: "key protect lease violations", run: keyInfo },
  {
    name: "SwitchCongestionSetting",
    alias: "SS",
    operands: "map victims credits threshold size cs-threshold cs-delay rate",
    run: switchSettings,
  },
  {
    name: "SwitchPortCongestionSetting",
    alias: "SP",
    operands: "port valid type threshold size rate",
    run: portSettings,
  },
  {
    name: "CACongestionSetting",
    alias: "CS",
    operands: "control sl-map timer increase trigger min",
    run: adapterSettings,
  },
  { name: "CongestionControlTable", alias: "CT", operands: "limit block delay...", run: controlTable },
];

export default command({
  operands: "<operation> <destination> <value>...",
  details: "Wrong settings can stall a fabric. Victims and credits are masks of ports, in hex. A delay is " +
    `shift:multiplier.\n\n${namedHelp("Operations and their values", OPERATIONS)}`,
  examples: [
    "SwitchCongestionSetting 2 0x1f 0x1fffffffff 0 0xf 8 0 0:0 1",
    "CACongestionSetting 1 0 0x3 150 1 0 0",
  ],
  options: CONGESTION_OPTIONS,
  run: (options, operands, context) =>
    runCongestionOperation(OPERATIONS, options, operands, context, { writes: true }),
});
