import type { Diagnosis } from "../../fabric/check/diagnose.ts";
import type { PlanSettings } from "../../fabric/plan/plan.ts";
import type { OptionValues } from "./command.ts";
import type { Context } from "./context.ts";

export const planOptions = {};
export const worklistOption = {};

export function planSettingsOf(
  _options: OptionValues<typeof planOptions> & { readonly only: readonly string[][] },
  _context: Context,
): Promise<PlanSettings> {
  return Promise.resolve({});
}

export function saveWorklist(
  _options: OptionValues<typeof worklistOption>,
  _diagnosis: Diagnosis,
  _context: Context,
): Promise<void> {
  return Promise.resolve();
}
