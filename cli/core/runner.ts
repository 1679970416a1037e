/** Runs one command, and owns its help, `--json`, its errors and its exit status. */
import { IbtoolError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { parseArguments, type ParsedArguments } from "./arguments.ts";
import { type Command, type CommandEntry, flag, type Options } from "./command.ts";
import { Context, type Environment } from "./context.ts";
import { ClassicFailure, ExitError, UsageError } from "./failures.ts";
import { namedFiles } from "./file_roles.ts";
import { ClosedPipe, jsonText } from "./output.ts";
import { hearDeferredSignals } from "./signals.ts";
import { INTERNAL_ERROR_STATUS, internalErrorLines } from "./uncaught.ts";

const USAGE_STATUS = 2;
/** As a shell reports a program that SIGPIPE ended, which is how the C tools end. */
const CLOSED_PIPE_STATUS = 141;

/** The options of a command, with those that all have. A command may use `-h` or `-V` for one of its own. */
export function optionsOf({ options }: Command): Options {
  const taken = (short: string): boolean =>
    Object.values(options).some(({ flags }) => flags.startsWith(short));
  return {
    ...options,
    json: options.json ?? flag("--json", "print JSON"),
    help: flag(taken("-h") ? "--help" : "-h, --help", "show this help"),
    version: flag(taken("-V") ? "--version" : "-V, --version", "show the version"),
  };
}

/** Returns the exit status. `program` is the name in messages. */
export async function runCommand(
  entry: CommandEntry,
  program: string,
  args: readonly string[],
  environment: Environment,
): Promise<number> {
  using context = new Context(program, environment);
  const { default: command } = await entry.load(args);
  let status: number;
  try {
    status = await execute(entry, command, args, context);
  } catch (error) {
    status = reportFailure(error, command, context);
  }
  try {
    context.out.flush();
    context.err.flush();
  } catch (error) {
    return reportFailure(error, command, context);
  }
  return status;
}

function argumentsOf(command: Command, options: Options, args: readonly string[]): ParsedArguments {
  if (command.ownsArguments) return { values: {}, operands: [...args], given: [] };
  return parseArguments(options, args, command.passThrough);
}

/** The C tools pass over extra operands without a word, so that `ibqueryerrors gpu001` reports the whole fabric. */
function warnOfIgnored(
  { operands: usage = "", options }: Command,
  operands: readonly string[],
  context: Context,
): void {
  const most = usage.includes("...") ? Infinity : usage.match(/<|\[(?!<)/g)?.length ?? 0;
  const ignored = operands.slice(most);
  if (ignored.length === 0) return;
  const hint = most === 0 && "portGuid" in options ? `; to look only there, use -G ${ignored[0]}` : "";
  context.warn(`ignoring the operand${ignored.length > 1 ? "s" : ""} "${ignored.join('", "')}"${hint}`);
}

async function execute(
  entry: CommandEntry,
  command: Command,
  args: readonly string[],
  context: Context,
): Promise<number> {
  const options = optionsOf(command);
  const isDiags = entry.replaces === "diags";
  const { values, operands, given } = argumentsOf(command, options, args);
  if (values.help) {
    const { helpText } = await import("./help.ts");
    const name = context.program === entry.name ? `ibtool ${entry.name}` : context.program;
    const out = isDiags ? context.err : context.out;
    out.write(helpText(name, entry.summary, command, options));
    return isDiags ? command.usageStatus ?? USAGE_STATUS : 0;
  }
  if (values.version) {
    if (isDiags) context.err.line(`${context.program} BUILD VERSION: ibtool ${VERSION}`);
    else context.out.line(`ibtool ${VERSION}`);
    return 0;
  }
  const worker = values.job ? (await import("./slurm_task.ts")).otherWorker() : undefined;
  if (worker) {
    context.warn(`nothing is looked at here: ${worker} does it for the whole job`);
    // srun returns the highest status of its tasks, which must be that of the one that looked.
    return 0;
  }
  context.json = values.json === true;
  context.given = given;
  await context.files.admit(namedFiles(entry.name, options, values, operands), context.out.isTerminal);
  if (isDiags) warnOfIgnored(command, operands, context);
  const report = await command.run(values, operands, context);
  await hearDeferredSignals();
  context.endProgress();
  if (typeof report !== "number") {
    if (context.json) context.out.line(jsonText(report.json(), 2));
    else await report.text(context.out);
  }
  const status = typeof report === "number" ? report : report.status ?? 0;
  if (status === 0 && values.strict && context.isIncomplete) return 1;
  return status;
}

function reportFailure(error: unknown, command: Command, context: Context): number {
  if (error instanceof ClosedPipe) return CLOSED_PIPE_STATUS;
  if (error instanceof UsageError) {
    context.warn(`${error.message}; see --help`);
    return command.usageStatus ?? USAGE_STATUS;
  }
  if (error instanceof ClassicFailure) {
    const lines = error.classic.split("\n").map(printable);
    if (!context.json) context.out.line(`${context.program}: iberror: failed: ${lines.join("\n")}`);
    if (error.message || context.json) context.warn(error.message || error.classic.trim());
    return error.status;
  }
  if (error instanceof IbtoolError) {
    if (error.message) context.warn(error.message);
    return error instanceof ExitError ? error.status : 1;
  }
  const [message, stack] = internalErrorLines(error);
  context.warn(message);
  if (stack) context.err.line(stack);
  return INTERNAL_ERROR_STATUS;
}
