/** The options of the commands that read the physical layer. */
import { readText } from "../../base/files.ts";
import type { VendorKeys } from "../../fabric/capture/source.ts";
import { DEFAULT_BER_LIMITS_PATH, parseBerLimits } from "../../fabric/physical/ber_limits.ts";
import type { PhysicalSettings } from "../../fabric/physical/settings.ts";
import { parseVendorKeys, vendorKeysOf } from "../../fabric/physical/vendor_keys.ts";
import { MAX_SETTINGS_FILE_BYTES } from "../../fabric/topology/limits.ts";
import { flag, type OptionValues, value } from "./command.ts";
import { keyOption } from "./connection.ts";
import type { Context } from "./context.ts";
import { readSettings } from "./settings_file.ts";

export const vendorKeyOptions = {
  vendorKey: keyOption("--vendor-key <key>", "vendor key"),
  vendorKeyFile: value("--vendor-key-file <file>", "a vendor key for each port GUID, as in guid2vs_key"),
};

export const physicalOptions = {
  physical: flag("--physical", "read the bit error rates, optics and switch hardware of the whole fabric"),
  berLimits: value(
    "--ber-limits <file>",
    `limits for the bit error rates (default: ${DEFAULT_BER_LIMITS_PATH})`,
  ),
  ...vendorKeyOptions,
};

/** A key file that cannot be read is an error: going on would send every node a wrong key, and raise its traps. */
export function loadVendorKeys(
  { vendorKey, vendorKeyFile: path }: OptionValues<typeof vendorKeyOptions>,
): VendorKeys {
  const byGuid = path === undefined
    ? undefined
    : parseVendorKeys(readText(path, MAX_SETTINGS_FILE_BYTES), path);
  return vendorKeysOf(byGuid, vendorKey);
}

export function physicalSettingsOf(
  options: OptionValues<typeof physicalOptions>,
  context: Context,
): PhysicalSettings {
  return {
    physical: options.physical,
    vendorKeys: loadVendorKeys(options),
    berLimits: readSettings(options.berLimits, DEFAULT_BER_LIMITS_PATH, parseBerLimits, context),
  };
}
