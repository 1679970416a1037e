import { InputError } from "../../base/errors.ts";
import { forEachSetting } from "../../base/files.ts";
import { nearest } from "../../base/nearest.ts";
import { parseInteger, parseKey } from "../../base/text.ts";

export const DEFAULT_CONFIG_PATH = "/etc/infiniband-diags/ibdiag.conf";

/** The defaults that `ibdiag.conf` sets for every command. */
export interface Config {
  device?: string;
  port?: number;
  timeoutMs?: number;
  mlnxExtPortInfo?: boolean;
  mKey?: bigint;
  saKey?: bigint;
  /** The lines that only ibtool knows, and that the C tools pass over. Only the commands that use them read them. */
  site?: SiteLine[];
}

export const SITE_KEYS = [
  "min_rate",
  "expect",
  "firmware",
  "plan",
  "plan_columns",
  "plan_sheet",
  "baseline",
  "node_name_map",
  "accept",
] as const;
export type SiteKey = typeof SITE_KEYS[number];

export interface SiteLine {
  /** None for a line that is meant for one of {@link SITE_KEYS}, and is misspelt or lacks its value. */
  readonly key?: SiteKey;
  readonly value: string;
  readonly source: string;
  readonly number: number;
}

/** As the flag is written too: `--min-rate`. */
function keyIn(name: string): string {
  return name.toLowerCase().replace(/^-+/, "").replace(/[\s-]+/g, "_");
}

function looksLikeSiteKey(name: string): boolean {
  const key = keyIn(name.slice(0, 64));
  return SITE_KEYS.some((known) => key.startsWith(known)) || nearest(key, SITE_KEYS).length > 0;
}

function parseSwitch(text: string): boolean {
  if (!/^(true|false|yes|no|on|off|1|0)$/i.test(text)) {
    throw new InputError(`MLX_EPI must be true or false, not "${text}"`);
  }
  return /^(true|yes|on|1)$/i.test(text);
}

const SETTINGS = new Map<string, (value: string) => Config>([
  ["ca", (value) => ({ device: value })],
  ["port", (value) => ({ port: parseInteger(value, "Port", 0, 255) })],
  ["timeout", (value) => ({ timeoutMs: parseInteger(value, "timeout") })],
  ["mlx_epi", (value) => ({ mlnxExtPortInfo: parseSwitch(value) })],
  ["m_key", (value) => ({ mKey: parseKey(value, "m_key") })],
  ["sa_key", (value) => ({ saKey: parseKey(value, "sa_key") })],
  // The C tools accept this one, and never use it.
  ["nd_format", () => ({})],
]);

export function parseConfig(text: string, source: string, warn: (message: string) => void): Config {
  const config: Config = {};
  forEachSetting(text, source, warn, (name, value, { text, number }) => {
    if (looksLikeSiteKey(name)) {
      const key = value ? SITE_KEYS.find((known) => known === keyIn(name)) : undefined;
      // The reason for an accepted fault may well cite ticket #123.
      const whole = key === "accept" ? text.slice(text.indexOf("=") + 1).trim() : value ?? "";
      config.site ??= [];
      return config.site.push({ key, value: whole, source, number });
    }
    const read = SETTINGS.get(name.toLowerCase());
    if (!read || value === undefined) {
      throw new InputError("expected CA, Port, timeout, MLX_EPI, m_key or sa_key, then = and a value");
    }
    Object.assign(config, read(value));
  });
  return config;
}

/** A file that a line names is found from the folder of the configuration, wherever the command is run. */
export function pathIn({ value, source }: SiteLine): string {
  return value.startsWith("/") || source.startsWith("/dev/") ? value : source.replace(/[^/]*$/, "") + value;
}
