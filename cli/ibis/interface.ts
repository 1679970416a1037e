import { defineBaseboardCommands } from "./bbm_commands.ts";
import { CC_CLASSES, CC_ENTRY_CLASSES } from "./cc_classes.ts";
import { MASKS, printsInDecimal } from "./masks.ts";
import { NOTICE_CLASS } from "./notice_class.ts";
import { definePerformanceCommands } from "./pm_commands.ts";
import { SA_CLASSES } from "./sa_classes.ts";
import { defineSessionCommands } from "./session_commands.ts";
import type { Shell } from "./shell.ts";
import { SM_CLASSES } from "./sm_classes.ts";
import { defineVendorCommands } from "./vendor_commands.ts";

/** Defines every command, object and constant of ibis. */
export function defineInterface(shell: Shell, { legacyGpio }: { legacyGpio: boolean }): void {
  defineSessionCommands(shell);
  definePerformanceCommands(shell);
  defineVendorCommands(shell, legacyGpio);
  defineBaseboardCommands(shell);
  for (const type of [...SA_CLASSES, ...SM_CLASSES, NOTICE_CLASS, ...CC_CLASSES]) {
    shell.objects.defineGlobal(type);
  }
  for (const type of CC_ENTRY_CLASSES) shell.objects.defineClass(type);
  for (const [name, mask] of MASKS) {
    shell.tcl.defineConstant(name, printsInDecimal(name, mask) ? mask : `0x${mask.toString(16)}`);
  }
}
