/** The `ibis_` commands: setting up, the log, and the choice of port. */
import { IbtoolError, InputError } from "../../base/errors.ts";
import { guidText, hex } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import type { LocalPort } from "../../mad/transport/transport.ts";
import { within } from "../../mad/vendor/call.ts";
import { IbisLogLevel } from "./log.ts";
import { OPTIONS_CLASS, ShellOptions } from "./options.ts";
import type { Shell } from "./shell.ts";
import type { Arguments } from "./values.ts";

/** The release of ibis whose interface this is. */
const PACKAGE_VERSION = "1.5.7";
const PORT_STATES = ["No State Change (NOP)", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTDEFER"];

export function portText({ guid, lid, state, number }: LocalPort): string {
  return `${guidText(guid)} 0x${hex(lid, 4).toUpperCase()} ${PORT_STATES[state] ?? "UNKNOWN"} ${number}`;
}

export function defineSessionCommands(shell: Shell): void {
  const { tcl } = shell;
  const define = (usage: string, run: (args: Arguments) => string | void): void =>
    shell.defineOffline(usage, (args) => run(args) ?? 0);
  tcl.evaluate(`package provide ibis ${PACKAGE_VERSION}`);
  tcl.defineConstant("ibisSourceVersion", `ibtool ${VERSION}`);
  for (const [name, level] of Object.entries(IbisLogLevel)) {
    tcl.defineConstant(`IBIS_LOG_${name}`, BigInt(level));
  }
  shell.objects.defineGlobal(OPTIONS_CLASS, shell.options);

  define("ibis_init", () => shell.initialize());
  define("ibis_exit", () => shell.close());
  define("ibis_get_port", () => guidText(shell.portGuid));
  define(
    "ibis_set_verbosity level",
    (args) => ShellOptions.fields.logFlags.set(shell.options, args.number("level", 32) & 0xff),
  );
  define("ibis_set_transaction_timeout timeout_ms", (args) => {
    shell.timeoutMs = within(args.number("timeout_ms", 32), "timeout_ms", 1, 0x7fffffff);
  });
  define("ibis_get_local_ports_info", () => {
    if (!shell.isInitialized) {
      throw new IbtoolError("ibis was not yet initialized. please use ibis_init before.");
    }
    return shell.ports.list().map((port) => `{${portText(port)}}`).join(" ");
  });
  define("ibis_set_port guid", (args) => {
    if (!shell.isInitialized) {
      throw new IbtoolError("ibis was not initialized! Please use ibis_init before any call to ibis_*");
    }
    const guid = args.wide("guid");
    const ports = shell.ports.list();
    const port = ports.find((each) => each.guid === guid);
    if (port) return shell.usePort(port);
    const known = ports.map((each) => guidText(each.guid)).join(", ");
    throw new InputError(`no local port has the GUID ${guidText(guid)}; there are ${known}`);
  });
  define("ibis_puts verbosity msg", (args) => shell.log(args.number("verbosity", 8), args.text("msg")));
}
