import { InputError } from "../../base/errors.ts";
import { forEachSetting } from "../../base/files.ts";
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
  forEachSetting(text, source, warn, (name, value) => {
    const read = SETTINGS.get(name.toLowerCase());
    if (!read || value === undefined) {
      throw new InputError("expected CA, Port, timeout, MLX_EPI, m_key or sa_key, then = and a value");
    }
    Object.assign(config, read(value));
  });
  return config;
}
