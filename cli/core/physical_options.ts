import type { PhysicalSettings } from "../../fabric/physical/settings.ts";
import type { OptionValues } from "./command.ts";
import type { Context } from "./context.ts";

export const physicalOptions = {};

export function physicalSettingsOf(
  _options: OptionValues<typeof physicalOptions>,
  _context: Context,
): PhysicalSettings {
  return {};
}
