/** The `cr` and `vs` commands. */
import { InputError } from "../../base/errors.ts";
import { hex, printable } from "../../base/text.ts";
import type { VendorCall } from "../../mad/vendor/call.ts";
import {
  FlashRead,
  GeneralInfo,
  type PrivateLftMap,
  VENDOR_SPECIFIC,
} from "../../mad/vendor/mellanox/attributes.ts";
import * as calls from "../../mad/vendor/mellanox/calls.ts";
import { CONFIG_SPACE, crRead, crWrite } from "../../mad/vendor/mellanox/config_space.ts";
import { bytesOf, wordsOf } from "../../mad/vendor/words.ts";
import { MadStatusError, type Outcome } from "../../mad/wire/errors.ts";
import { allSucceed, keyPair, pair, sendCall, series } from "./results.ts";
import type { Shell } from "./shell.ts";
import { type Arguments, MULTI_MAX } from "./values.ts";

type Build<T> = (args: Arguments) => VendorCall<T>;

/** How a command spells one target's result. */
interface Style<T> {
  text(call: VendorCall<T>, reply: Uint8Array): string;
  /** What it says when nothing answers. */
  readonly silence: string;
  /** The word that marks a failure. */
  readonly marker: string;
}

const targetsOf = (args: Arguments): number[] =>
  args.names.includes("lid") ? [args.number("lid", 16)] : args.lids();
const address = (args: Arguments): number => args.number("address", 32);
const size = (args: Arguments): number => args.number("size", 16);

/** The first `size` bytes of the words given. */
function data(args: Arguments): Uint8Array {
  return bytesOf(args.numbers("data", 32, "c", Math.ceil(size(args) / 4))).subarray(0, size(args));
}

function cpu(args: Arguments): calls.CpuLocation {
  return { address: address(args), targetSize: args.number("cpu_traget_size", 4) };
}

function i2c(args: Arguments): calls.I2cLocation {
  return { port: args.number("port_num", 8), device: args.number("device_id", 8), address: address(args) };
}

function crStyle(marker: string): Style<number> {
  return {
    marker,
    silence: "Fail to obtain CR mad response",
    text: (call, reply) => `${keyPair("vendor_key", reply, CONFIG_SPACE)} ${pair("data", call.read(reply))}`,
  };
}

function vsStyle<T>(bytes: (call: VendorCall<T>, reply: Uint8Array) => Uint8Array): Style<T> {
  return {
    marker: "TARGET_ERROR",
    silence: "Failed to obtain VS mad response",
    text: (call, reply) =>
      `${keyPair("vendor_key", reply, VENDOR_SPECIFIC)} ${series("data", wordsOf(bytes(call, reply)))}`,
  };
}

const DATA = vsStyle<Uint8Array>((call, reply) => call.read(reply));
const PAYLOAD = vsStyle<unknown>((_, reply) => reply.subarray(VENDOR_SPECIFIC.dataOffset));
/** The flash commands that fetch nothing still show four words of data. */
const FLASH_STATUS = vsStyle<unknown>((_, reply) =>
  FlashRead.fields.data.get(reply, VENDOR_SPECIFIC.dataOffset).subarray(0, 16)
);

function resultText<T>(
  { text, marker, silence }: Style<T>,
  call: VendorCall<T>,
  outcome: Outcome<Uint8Array>,
): string {
  if (outcome.ok) return text(call, outcome.value);
  const { error } = outcome;
  const reason = error instanceof MadStatusError ? `Got remote error:0x${hex(error.status)}` : silence;
  return `${marker} : ${reason}`;
}

function generalInfoText(info: GeneralInfo, reply: Uint8Array): string {
  // ibis reads the software version from its usual place, even on the oldest devices.
  const raw = GeneralInfo.decode(reply, VENDOR_SPECIFIC.dataOffset);
  return Object.entries({
    hw_rev: info.hardwareRevision,
    hw_devid: info.deviceId,
    hw_uptime: info.uptime,
    fw_major: info.firmwareMajor,
    fw_minor: info.firmwareMinor,
    fw_sub_minor: info.firmwareSubMinor,
    fw_build_id: info.firmwareBuild,
    fw_month: info.firmwareMonth,
    fw_day: info.firmwareDay,
    fw_year: info.firmwareYear,
    fw_hour: info.firmwareHour,
    fw_psid: info.psid,
    fw_ini_ver: info.iniVersion,
    sw_major: raw.softwareMajor,
    sw_minor: raw.softwareMinor,
    sw_sub_minor: raw.softwareSubMinor,
  }).map(([name, value]) =>
    typeof value === "number"
      ? pair(name, value)
      : `{${name} "${printable(value).replace(/[\\{}"$[\]]/g, "\\$&")}"}`
  ).join(" ");
}

/** ibis shows the reserved byte of two entries, and scripts count on the positions. */
function lftMapText({ ports, sharedWith, reserved, sizes }: PrivateLftMap): string {
  const pairs: string[] = [];
  for (const [index, port] of ports.entries()) {
    pairs.push(pair(`ib_port${index}`, port), pair(`shared_plft_port${index}`, sharedWith[index]));
    if (index === 7 || index === 9) pairs.push(pair(`reserved${index}`, reserved[index]));
    pairs.push(pair(`size${index}`, sizes[index]));
  }
  return pairs.join(" ");
}

/** `legacyGpio` lets `vsGpioWrite` send what ibis sends. */
export function defineVendorCommands(shell: Shell, legacyGpio: boolean): void {
  /** Defines a command that reports a failure within its result. `listed` makes each target's result a list element. */
  const defineReporting = <T>(
    usage: string,
    style: Style<T>,
    build: Build<T>,
    listed = usage.includes("lid_list"),
  ): void =>
    shell.define(usage, (args) => {
      const call = build(args);
      const results = sendCall(shell, call, targetsOf(args)).map((outcome) =>
        resultText(style, call, outcome)
      );
      return listed ? results.map((result) => `{${result}} `).join("") : results[0];
    });
  /** Defines a command that raises a Tcl error if any target fails. */
  const defineRaising = <T>(
    usage: string,
    failure: string,
    build: Build<T>,
    text: (value: T, reply: Uint8Array) => string = () => "0",
  ): void =>
    shell.define(usage, (args) => {
      const call = build(args);
      const [reply] = allSucceed(sendCall(shell, call, targetsOf(args)), `ERROR : Fail to ${failure}`);
      return text(call.read(reply), reply);
    });
  const many = "num lid_list";
  const bus = "port_num device_id size address";

  shell.define("crDestroy", () => 0);
  shell.define("crMultiMaxGet", () => MULTI_MAX);
  const readWord: Build<number> = (args) => crRead(address(args));
  const writeWord: Build<void> = (args) => crWrite(address(args), args.number("data", 32));
  defineReporting("crRead lid address", crStyle("ERROR"), readWord);
  defineReporting(`crReadMulti ${many} address`, crStyle("TARGET_ERROR"), readWord);
  defineRaising("crWrite lid data address", "write CR space", writeWord);
  defineRaising(`crWriteMulti ${many} data address`, "write all targets CR space", writeWord);

  shell.define("vsMultiMaxGet", () => MULTI_MAX);
  defineReporting(
    "vsCpuRead lid size cpu_traget_size address",
    DATA,
    (args) => calls.cpuRead(cpu(args), size(args)),
  );
  defineRaising(
    "vsCpuWrite lid size cpu_traget_size data address",
    "write cpu",
    (args) => calls.cpuWrite(cpu(args), data(args)),
  );
  defineReporting(`vsI2cRead lid ${bus}`, DATA, (args) => calls.i2cRead(i2c(args), size(args)));
  defineReporting(`vsI2cReadMulti ${many} ${bus}`, DATA, (args) => calls.i2cRead(i2c(args), size(args)));
  defineRaising(`vsI2cWrite lid ${bus} data`, "write i2c", (args) => calls.i2cWrite(i2c(args), data(args)));
  shell.define(`vsI2cWriteMulti ${many} ${bus} data`, (args) => {
    const call = calls.i2cWrite(i2c(args), data(args));
    return sendCall(shell, call, args.lids()).map((outcome) =>
      outcome.ok ? "ACK " : `{${resultText(PAYLOAD, call, outcome)}} `
    ).join("");
  });

  defineReporting("vsGpioRead lid", PAYLOAD, calls.gpioRead, true);
  defineRaising(
    "vsGpioWriteRaw lid words",
    "write gpio",
    (args) => calls.gpioWrite({ rawWords: args.numbers("words", 32, "c") }),
  );
  defineRaising("vsGpioWrite lid gpio_mask gpio_data", "write gpio", (args) => {
    if (!legacyGpio) {
      throw new InputError(
        "vsGpioWrite: where a device expects gpio_data is not known, and ibis never sent it. " +
          "Give the whole payload with `vsGpioWriteRaw lid words`, or run with --legacy-gpio to send what ibis sends",
      );
    }
    shell.warn("vsGpioWrite sends only the low half of gpio_mask, and not gpio_data");
    return calls.gpioWrite({ rawWords: [Number(args.wide("gpio_mask") & 0xffffffffn)] });
  });
  defineRaising(`vsSWReset ${many}`, "reset", calls.softwareReset);

  defineReporting(
    `vsFlashStartMulti ${many} last size address data`,
    FLASH_STATUS,
    (args) => calls.flashStart({ last: args.number("last", 32), address: address(args), data: data(args) }),
  );
  defineReporting(
    `vsFlashStopMulti ${many} force`,
    FLASH_STATUS,
    (args) => calls.flashStop(args.number("force", 32)),
  );
  defineReporting(
    `vsFlashSetBankMulti ${many} address`,
    FLASH_STATUS,
    (args) => calls.flashSetBank(address(args)),
  );
  defineReporting(
    `vsFlashEraseSectorMulti ${many} address`,
    FLASH_STATUS,
    (args) => calls.flashErase(address(args)),
  );
  defineReporting(
    `vsFlashReadSectorMulti ${many} size address`,
    DATA,
    (args) => calls.flashRead(address(args), size(args)),
  );
  defineRaising(
    `vsFlashWriteSectorMulti ${many} size address data`,
    "write flash",
    (args) => calls.flashWrite(address(args), data(args)),
  );

  defineReporting("vsMirrorRead lid", PAYLOAD, calls.mirrorRead);
  defineRaising(
    "vsMirrorWrite lid rx_mirror tx_mirror",
    "write mirror",
    (args) => calls.mirrorWrite({ rx: args.number("rx_mirror", 32), tx: args.number("tx_mirror", 32) }),
  );
  defineRaising("vsGetGeneralInfo lid", "get general info", calls.generalInfo, generalInfoText);
  defineRaising(
    "vsGetPrivateLFTMap lid upper_ports",
    "get private LFT map",
    (args) => calls.privateLftMap(args.number("upper_ports", 8) !== 0),
    lftMapText,
  );
}
