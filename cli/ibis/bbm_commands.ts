/** The `bbm` commands: vital product data. */
import { hex } from "../../base/text.ts";
import * as board from "../../mad/vendor/baseboard.ts";
import type { VendorCall } from "../../mad/vendor/call.ts";
import { allSucceed, keyPair, pair, sendCall, series } from "./results.ts";
import type { Shell } from "./shell.ts";
import type { Arguments } from "./values.ts";

/** What the result of every read starts with. `gap` is the space that some commands put before each closing brace. */
function header(reply: Uint8Array, gap: string, more: Record<string, number> = {}): string {
  const { sequence, selector, size, offset } = board.ReadVpd.decode(reply, board.BASEBOARD.dataOffset);
  const values = Object.entries({
    bm_sequence: sequence,
    device_sel: selector,
    bytes_num: size,
    offset,
    ...more,
  });
  return [
    keyPair("b_key", reply, board.BASEBOARD),
    ...values.map(([name, value]) => `{${name} 0x${hex(value)}${gap}}`),
  ].join(" ");
}

function sensorsText(sensors: Omit<board.ModuleSensors, "checksum">, reply: Uint8Array): string {
  return header(reply, " ", { temp_sensor_count: sensors.temperatureCount }) +
    series("temp", sensors.temperatures, 1) +
    ` ${pair("power_sup_count", sensors.supplyCount)} ` + series("power", sensors.supplies, 1);
}

function location(args: Arguments): board.VpdLocation {
  return { selector: args.number("vpd_device_selector", 8), offset: args.number("offset", 16) };
}

export function defineBaseboardCommands(shell: Shell): void {
  const define = <T>(
    usage: string,
    failure: string,
    build: (args: Arguments) => VendorCall<T>,
    text: (value: T, reply: Uint8Array) => string,
  ): void =>
    shell.define(usage, (args) => {
      const call = build(args);
      const [reply] = allSucceed(sendCall(shell, call, [args.number("lid", 16)]), `-E- Failed to ${failure}`);
      return text(call.read(reply), reply);
    });
  const place = "lid vpd_device_selector bytes_num offset";

  define(
    `bbmVpdRead ${place}`,
    "read VPD",
    (args) => board.vpdRead(location(args), args.number("bytes_num", 16)),
    (bytes, reply) => header(reply, " ") + series("data", bytes),
  );
  define(
    `bbmVpdWrite ${place} p_data`,
    "write VPD",
    (args) =>
      board.vpdWrite(
        location(args),
        Uint8Array.from(args.numbers("p_data", 8, "c", args.number("bytes_num", 16))),
      ),
    () => "0",
  );
  define(
    "bbmVSDRead lid",
    "read VSD VPD",
    board.vendorData,
    (bytes, reply) => header(reply, "") + series("vsd", bytes),
  );
  define(
    "bbmBSNRead lid",
    "read BSN",
    board.serialNumber,
    (bytes, reply) => header(reply, "") + series("bsn", bytes),
  );
  define("bbmModRead lid", "read Module VPD", board.moduleSensors, sensorsText);
  define(
    "bbmChaRead lid",
    "read Chassis VPD",
    board.chassisSensors,
    (sensors, reply) =>
      [sensorsText(sensors, reply), pair("fan_count", sensors.fanCount), series("fan", sensors.fans, 1)].join(
        " ",
      ),
  );
  define(
    "bbmFWVerRead lid",
    "read FW Version.",
    board.firmwareVersion,
    ({ major, minor, subMinor }, reply) =>
      header(reply, "", { maj_fw_ver: major, min_fw_ver: minor, sub_min_fw_ver: subMinor }),
  );
}
