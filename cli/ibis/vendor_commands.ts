/** The `cr` and `vs` commands. */
import { InputError } from "../../base/errors.ts";
import { hex, printable } from "../../base/text.ts";
import type { VendorCall } from "../../mad/vendor/call.ts";
import {
  FlashRead,
  type GeneralInfo,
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

/** How a reading command spells one target's result. */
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
  return `${marker} : ${
    error instanceof MadStatusError ? `Got remote error:0x${hex(error.status)}` : silence
  }`;
}

function generalInfoText(info: GeneralInfo): string {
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
    sw_major: info.softwareMajor,
    sw_minor: info.softwareMinor,
    sw_sub_minor: info.softwareSubMinor,
  }).map(([name, value]) =>
    typeof value === "number"
      ? pair(name, value)
      : `{${name} "${printable(value).replace(/[\\{}"$[\]]/g, "\\$&")}"}`
  ).join(" ");
}

/** ibis shows the reserved byte of two entries, and scripts count on the positions. */
function lftMapText({ ports, sharedWith, reserved, sizes }: PrivateLftMap): string {
  return ports.flatMap((port, index) => [
    pair(`ib_port${index}`, port),
    pair(`shared_plft_port${index}`, sharedWith[index]),
    ...index === 7 || index === 9 ? [pair(`reserved${index}`, reserved[index])] : [],
    pair(`size${index}`, sizes[index]),
  ]).join(" ");
}

/** `legacyGpio` lets `vsGpioWrite` send what ibis sends. */
export function defineVendorCommands(shell: Shell, legacyGpio: boolean): void {
  /** A failure is part of the result. `listed` makes each target's result a list element. */
  const reading = <T>(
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
  /** A failure of any target is an error. */
  const demanding = <T>(
    usage: string,
    failure: string,
    build: Build<T>,
    text: (value: T) => string = () => "0",
  ): void =>
    shell.define(usage, (args) => {
      const call = build(args);
      return text(
        call.read(allSucceed(sendCall(shell, call, targetsOf(args)), `ERROR : Fail to ${failure}`)[0]),
      );
    });
  const many = "num lid_list";
  const bus = "port_num device_id size address";

  shell.define("crDestroy", () => 0);
  shell.define("crMultiMaxGet", () => MULTI_MAX);
  const readWord: Build<number> = (args) => crRead(address(args));
  const writeWord: Build<void> = (args) => crWrite(address(args), args.number("data", 32));
  reading("crRead lid address", crStyle("ERROR"), readWord);
  reading(`crReadMulti ${many} address`, crStyle("TARGET_ERROR"), readWord);
  demanding("crWrite lid data address", "write CR space", writeWord);
  demanding(`crWriteMulti ${many} data address`, "write all targets CR space", writeWord);

  shell.define("vsMultiMaxGet", () => MULTI_MAX);
  reading("vsCpuRead lid size cpu_traget_size address", DATA, (args) => calls.cpuRead(cpu(args), size(args)));
  demanding(
    "vsCpuWrite lid size cpu_traget_size data address",
    "write cpu",
    (args) => calls.cpuWrite(cpu(args), data(args)),
  );
  reading(`vsI2cRead lid ${bus}`, DATA, (args) => calls.i2cRead(i2c(args), size(args)));
  reading(`vsI2cReadMulti ${many} ${bus}`, DATA, (args) => calls.i2cRead(i2c(args), size(args)));
  demanding(`vsI2cWrite lid ${bus} data`, "write i2c", (args) => calls.i2cWrite(i2c(args), data(args)));
  shell.define(`vsI2cWriteMulti ${many} ${bus} data`, (args) => {
    const call = calls.i2cWrite(i2c(args), data(args));
    return sendCall(shell, call, args.lids()).map((outcome) =>
      outcome.ok ? "ACK " : `{${resultText(PAYLOAD, call, outcome)}} `
    ).join("");
  });

  reading("vsGpioRead lid", PAYLOAD, calls.gpioRead, true);
  demanding(
    "vsGpioWriteRaw lid words",
    "write gpio",
    (args) => calls.gpioWrite({ rawWords: args.numbers("words", 32, "c") }),
  );
  demanding("vsGpioWrite lid gpio_mask gpio_data", "write gpio", (args) => {
    if (!legacyGpio) {
      throw new InputError(
        "vsGpioWrite: where a device expects gpio_data is not known, and ibis never sent it. " +
          "Give the whole payload with `vsGpioWriteRaw lid words`, or run with --legacy-gpio to send what ibis sends",
      );
    }
    shell.warn("vsGpioWrite sends only the low half of gpio_mask, and not gpio_data");
    return calls.gpioWrite({ rawWords: [Number(args.wide("gpio_mask") & 0xffffffffn)] });
  });
  demanding(`vsSWReset ${many}`, "reset", calls.softwareReset);

  reading(
    `vsFlashStartMulti ${many} last size address data`,
    FLASH_STATUS,
    (args) => calls.flashStart({ last: args.number("last", 32), address: address(args), data: data(args) }),
  );
  reading(
    `vsFlashStopMulti ${many} force`,
    FLASH_STATUS,
    (args) => calls.flashStop(args.number("force", 32)),
  );
  reading(`vsFlashSetBankMulti ${many} address`, FLASH_STATUS, (args) => calls.flashSetBank(address(args)));
  reading(`vsFlashEraseSectorMulti ${many} address`, FLASH_STATUS, (args) => calls.flashErase(address(args)));
  reading(
    `vsFlashReadSectorMulti ${many} size address`,
    DATA,
    (args) => calls.flashRead(address(args), size(args)),
  );
  demanding(
    `vsFlashWriteSectorMulti ${many} size address data`,
    "write flash",
    (args) => calls.flashWrite(address(args), data(args)),
  );

  reading("vsMirrorRead lid", PAYLOAD, calls.mirrorRead);
  demanding(
    "vsMirrorWrite lid rx_mirror tx_mirror",
    "write mirror",
    (args) => calls.mirrorWrite({ rx: args.number("rx_mirror", 32), tx: args.number("tx_mirror", 32) }),
  );
  demanding("vsGetGeneralInfo lid", "get general info", calls.generalInfo, generalInfoText);
  demanding(
    "vsGetPrivateLFTMap lid upper_ports",
    "get private LFT map",
    (args) => calls.privateLftMap(args.number("upper_ports", 8) !== 0),
    lftMapText,
  );
}
