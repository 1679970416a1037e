import { InputError } from "../../../base/errors.ts";
import { hex, parseInteger, printable } from "../../../base/text.ts";
import * as mellanox from "../../../mad/vendor/mellanox/attributes.ts";
import { decodeGeneralInfo, firmwareVersionOf } from "../../../mad/vendor/mellanox/general_info.ts";
import { Method } from "../../../mad/wire/classes.ts";
import { MadError } from "../../../mad/wire/errors.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { lidRoute } from "../../../mad/wire/route.ts";
import { command, flag, repeated, value } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { ClassicFailure, orClassicFailure, UsageError } from "../../core/failures.ts";
import {
  type Addressee,
  numberOperand,
  reach,
  routeJson,
  strictOption,
  targetOptions,
} from "../common/target.ts";
import { lowerHex, range, type Say, transcribed } from "../common/transcript.ts";

type Result = Record<string, Json>;

interface ConfigWord {
  readonly address: number;
  readonly value: number;
  readonly mask: number;
}

const ALL_BITS = 0xffffffff;
const INFINISCALE_3 = 0xb924;
const XMIT_WAIT_ADDRESS = 0x10013c;

/** Reads `address[,mask]`, or with `hasValue`, `address,value[,mask]`. */
function parseWord(text: string, hasValue: boolean): ConfigWord {
  const [address, ...rest] = text.split(",").map((part) =>
    parseInteger(part.trim().replace(/^(0x)?/i, "0x"), "each part, in hex,", 0, ALL_BITS)
  );
  const [value, mask = ALL_BITS, extra] = hasValue ? rest : [0, ...rest];
  if (value !== undefined && extra === undefined) return { address, value, mask };
  throw new InputError(`"${text}" must be address${hasValue ? ",value" : ""}[,mask]`);
}

function parseGroups(text: string): number[] {
  const groups = text.split(",").map((part) => parseInteger(part, "a counter group", 0, 255));
  if (groups.length !== 2) throw new InputError(`"${text}" must be two numbers, as in 0,1`);
  return groups;
}

export default command({
  operands: "[destination] [port]",
  examples: ["-N 6", "-i 6 12", "-c 0,1 6 12", "-R f0014 6"],
  options: {
    general: flag("-N, --N", "show the hardware, firmware and software versions"),
    xmitWait: flag("-w, --w", "show an InfiniScale III's PortXmitWait counters"),
    groupInfo: flag("-i, --i", "show the port's counter groups"),
    groups: value("-c, --c <group0,group1>", "choose what the port's two counter groups count", parseGroups),
    reads: repeated(
      "-R, --Read <address,mask>",
      "read a word of configuration space",
      (text) => parseWord(text, false),
    ),
    writes: repeated(
      "-W, --Write <address,value,mask>",
      "write such a word",
      (text) => parseWord(text, true),
    ),
    ...strictOption,
    ...targetOptions,
  },
  async run(options, [destination, portText], context) {
    const { groupInfo, groups, reads, writes, general, xmitWait } = options;
    if (Math.max(reads.length, writes.length) > mellanox.MAX_CONFIG_RECORDS) {
      throw new UsageError(`-R and -W may each be given at most ${mellanox.MAX_CONFIG_RECORDS} times`);
    }
    const given = numberOperand(portText, "the port");
    const target = await reach(options, context, {
      destination,
      route: destination === undefined ? ({ mad }) => lidRoute(mad.port.lid) : undefined,
      needsLid: true,
      writes: !groupInfo && (groups !== undefined || writes.length > 0),
    });
    const port = destination === undefined ? target.mad.port.number : given;
    const work = async (say: Say): Promise<Result> => {
      if (groupInfo) return await tolerantly(context, () => showGroups(target, port, say));
      if (groups) return await tolerantly(context, () => setGroups(target, port, groups, say));
      if (reads.length || writes.length) {
        const access = (words: readonly ConfigWord[], method: number): Promise<Result> | undefined =>
          words.length ? tolerantly(context, () => showWords(target, words, method, say)) : undefined;
        return { read: await access(reads, Method.Get), written: await access(writes, Method.Set) };
      }
      if (!general && !xmitWait) throw new ClassicFailure("at least one of -N and -w must be specified");
      const { mad, route } = target;
      await orClassicFailure("classportinfo query", () => mad.get(mellanox.MellanoxClassPortInfo, route));
      const info = decodeGeneralInfo(
        await orClassicFailure(
          "generalinfo query",
          () => mad.getBytes({ attribute: mellanox.GeneralInfo, route }),
        ),
      );
      return {
        ...general ? showGeneral(info, say) : {},
        xmitWait: xmitWait ? await showXmitWait(target, info.deviceId, say) : undefined,
      };
    };
    return await transcribed(
      context,
      async (say) => ({ destination: routeJson(target.route), ...await work(say) }),
    );
  },
});

/** For the actions after whose failure the C tool still exits with 0. */
async function tolerantly(context: Context, action: () => Promise<Result>): Promise<Result> {
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof MadError) || error.kind === "not-captured") throw error;
    context.incomplete(error.message);
    return { error: error.reason };
  }
}

async function showGroups({ mad, route }: Addressee, port: number, say: Say): Promise<Result> {
  const info = await mad.get(mellanox.CounterGroupInfo, route, { modifier: port });
  const masks = info.masks.slice(0, info.groupCount);
  say(`counter_group_info:\n${info.groupCount} counter groups\n`);
  masks.forEach((mask, group) => say(`group${group} mask ${mask ? lowerHex(mask) : 0}\n`));
  return { port, groupMasks: masks };
}

async function setGroups(
  { mad, route }: Addressee,
  port: number,
  selects: number[],
  say: Say,
): Promise<Result> {
  say(`counter_groups_config: configuring group0 ${selects[0]} group1 ${selects[1]}\n`);
  await mad.set(mellanox.ConfigCounterGroup, route, { selects }, { modifier: port });
  return { port, groups: (await mad.get(mellanox.ConfigCounterGroup, route, { modifier: port })).selects };
}

async function accessWords(
  { mad, route }: Addressee,
  words: readonly ConfigWord[],
  method: number,
): Promise<ConfigWord[]> {
  const column = (key: keyof ConfigWord): number[] => words.map((word) => word[key]);
  const { addresses, values, masks } = await mad.get(mellanox.ConfigSpaceRecords, route, {
    method,
    modifier: mellanox.configSpaceModifier(words.length),
    select: { addresses: column("address"), values: column("value"), masks: column("mask") },
  });
  return words.map((_, index) => ({ address: addresses[index], value: values[index], mask: masks[index] }));
}

async function showWords(
  target: Addressee,
  wanted: readonly ConfigWord[],
  method: number,
  say: Say,
): Promise<Result> {
  const words = (await accessWords(target, wanted, method))
    .map(({ address, value, mask }) => ({ address, value: (value & mask) >>> 0 }));
  for (const { address, value } of words) {
    say(`Config space record at ${lowerHex(address)}: ${lowerHex(value)}\n`);
  }
  return { words };
}

function showGeneral(info: mellanox.GeneralInfo, say: Say): Result {
  const { hardwareRevision, deviceId, uptime, firmwareBuild: buildId, psid, iniVersion } = info;
  const firmware = firmwareVersionOf(info);
  const software = [info.softwareMajor, info.softwareMinor, info.softwareSubMinor];
  const padded = (version: number[]): string =>
    version.map((part) => String(part | 0).padStart(2, "0")).join(".");
  const [month, day, year] = [
    hex(info.firmwareMonth, 2),
    hex(info.firmwareDay, 2),
    hex(info.firmwareYear, 4),
  ];
  const lines = {
    hw_dev_rev: lowerHex(hardwareRevision, 4),
    hw_dev_id: lowerHex(deviceId, 4),
    hw_uptime: lowerHex(uptime, 8),
    fw_version: padded(firmware),
    fw_build_id: lowerHex(buildId, 4),
    fw_date: `${month}/${day}/${year}`,
    fw_psid: `'${printable(psid)}'`,
    fw_ini_ver: iniVersion | 0,
    sw_version: padded(software),
  };
  for (const [label, text] of Object.entries(lines)) say(`${(label + ":").padEnd(13)}${text}\n`);
  return {
    ...{ hardwareRevision, deviceId, uptime, buildId, psid, iniVersion },
    firmwareVersion: firmware.join("."),
    firmwareDate: `${year}-${month}-${day}`,
    softwareVersion: software.join("."),
  };
}

async function showXmitWait(target: Addressee, deviceId: number, say: Say): Promise<Json> {
  if (deviceId !== INFINISCALE_3) {
    throw new ClassicFailure(`Unsupported device ID ${lowerHex(deviceId)}`, "-w needs an InfiniScale III");
  }
  // The chip's 24 counters, in the order of their addresses, under the port numbers that the C tool gives them.
  const ports = [...range(16).map((index) => index + 4), 21, 22, 23, 24, 1, 2, 3, 4];
  const counters: Json[] = [];
  for (const slots of [range(16), range(24).slice(16)]) {
    const wanted = slots.map((slot) => ({
      address: XMIT_WAIT_ADDRESS + (slot + 1 << 12),
      value: 0,
      mask: 0,
    }));
    const words = await orClassicFailure("vendstat", () => accessWords(target, wanted, Method.Get));
    words.forEach(({ value }, index) => {
      const port = ports[slots[index]];
      if (value) say(`Port ${port}: PortXmitWait ${lowerHex(value)}\n`);
      counters.push({ port, value });
    });
  }
  return counters;
}
