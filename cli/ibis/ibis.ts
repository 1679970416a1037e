import { MIB, readBytes, statOf } from "../../base/files.ts";
import { parseInteger } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { Interpreter } from "../../ffi/tcl.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import { COMMANDS } from "../commands.ts";
import { parseArguments } from "../core/arguments.ts";
import { type Command, command, flag, type Options, type OptionValues, value } from "../core/command.ts";
import { configOf, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { namedFiles } from "../core/file_roles.ts";
import { helpText } from "../core/help.ts";
import { optionsOf } from "../core/runner.ts";
import { defineInterface } from "./interface.ts";
import { ShellOptions } from "./options.ts";
import { openablePorts } from "./ports.ts";
import { portText } from "./session_commands.ts";
import { Shell } from "./shell.ts";

/** Short options belong to the script: ibdiagnet, for one, runs `ibis -v -P all=1 ...` with its script on standard input. */
function longOnly<O extends Options>(all: O): O {
  return Object.fromEntries(
    Object.entries(all).map((
      [key, option],
    ) => [key, { ...option, flags: option.flags.replace(/^-\w, /, "") }]),
  ) as O;
}

const { port: _port, showErrors: _showErrors, verbose: _verbose, ...connection } = connectionOptions;

const options = {
  portNumber: value(
    "--port_num <n>",
    "start on the nth local port; also spelt -port_num",
    (text) => parseInteger(text, "-port_num", 1, 255),
  ),
  readOnly: flag("--read-only", "make every command that would change a device an error"),
  legacyGpio: flag("--legacy-gpio", "let vsGpioWrite send what ibis sends, which lacks gpio_data"),
  json: flag("--json", "make each object's dump a JSON object"),
  ...longOnly(connection),
  device: value("--Ca <ca>", "list and use only this device's ports"),
};

/** Our options come first. From the first word that is not one of them, all is for Tcl. */
function splitArguments(args: readonly string[], known: Options): { ours: string[]; rest: string[] } {
  const ours: string[] = [];
  const rest = [...args];
  while (rest.length) {
    const isHelpOrVersion = args.length === 1 && /^-[hV]$/.test(rest[0]);
    const long = rest[0].replace(/^-port_num$/, "--port_num");
    const word = isHelpOrVersion ? long : long.replace(/^-\w.*/s, "");
    const option = Object.values(known).find(({ flags }) => flags.split(/,? /).includes(word.split("=")[0]));
    if (!option) break;
    ours.push(word, ...rest.splice(0, option.flags.includes("<") && !word.includes("=") ? 2 : 1).slice(1));
  }
  return { ours, rest };
}

/** Tcl takes a byte-order mark for a command unless it knows the encoding. */
function startsWithMark(script: string | undefined): boolean {
  return Boolean(script && statOf(script)?.isFile) &&
    readBytes(script!, 256 * MIB).subarray(0, 3).join() === "239,187,191";
}

/** Returns whether the port could be used. */
function startOnPort(shell: Shell, number: number, { out }: Context): boolean {
  shell.initialize();
  const port = shell.ports.list()[number - 1];
  const isActive = port?.state === PortState.Active;
  if (isActive) shell.usePort(port);
  out.line(
    isActive
      ? `Port set to:${portText(port).split(" ")[0]}`
      : `Port ${number} is not ACTIVE: ${port ? portText(port) : ""}`,
  );
  out.flush();
  return isActive;
}

const LINE_EDITING = `if {$tcl_interactive && ![catch {package require tclreadline}]} {
  proc ::tclreadline::prompt1 {} {return "ibis >"}
  ::tclreadline::Loop
}`;

async function runShell(
  values: OptionValues<typeof options>,
  args: readonly string[],
  context: Context,
): Promise<number> {
  await context.files.admit(namedFiles("ibis", options, values, args), context.out.isTerminal);
  const tcl = new Interpreter();
  const config = configOf(values, context);
  const shell = new Shell(tcl, context, await openablePorts(values, context));
  ShellOptions.encode({ mKey: config.mKey, smKey: config.saKey }, shell.options);
  if (values.portNumber !== undefined && !startOnPort(shell, values.portNumber, context)) return 1;
  const isMarked = startsWithMark(args[0]);
  return tcl.runShell(["ibis", ...isMarked ? ["-encoding", "utf-8"] : [], ...args], {
    start(): void {
      defineInterface(shell, values);
      if (isMarked) tcl.evaluate("encoding system utf-8; fconfigure stdout -encoding utf-8");
      tcl.evaluate(LINE_EDITING);
    },
    finish(): void {
      context[Symbol.dispose]();
      context.err.flush();
    },
  });
}

const ibis: Command<typeof options> = command({
  operands: "[script.tcl [arguments]]",
  details:
    "Tcl 8.6 with the commands, objects and constants of ibis. With no script, commands are read from standard " +
    "input. Options go before the script, and are long only: all other words reach the script as $argv. Scripts may " +
    "change devices, as under ibis, unless --read-only is given.",
  examples: ["", "-port_num 1 counters.tcl", "--fabric sample --read-only audit.tcl"],
  options,
  ownsArguments: true,
  run(_, args, context): Promise<number> | number {
    const known = optionsOf(ibis);
    const { ours, rest } = splitArguments(args, known);
    const { values } = parseArguments(known, ours);
    const { summary } = COMMANDS.find(({ name }) => name === "ibis")!;
    if (values.help) context.out.write(helpText("ibtool ibis", summary, ibis, known));
    else if (values.version) context.out.line(`ibtool ${VERSION}`);
    if (values.help || values.version) return 0;
    context.json = values.json === true;
    return runShell(values as OptionValues<typeof options>, rest, context);
  },
});

export default ibis;
