import { IbtoolError } from "../../../base/errors.ts";
import { destinationsIn } from "../../../fabric/routing/destinations.ts";
import { streamTables } from "../../../fabric/routing/tables.ts";
import { scanJson } from "../../../fabric/naming/gaps.ts";
import { UNREAD } from "../../../fabric/topology/topology.ts";
import { pathText } from "../../../mad/wire/route.ts";
import { requireCaptured } from "../../core/captured.ts";
import { type Command, command, type OptionValues } from "../../core/command.ts";
import { connect, connectionOptions } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { ExitError, failingWith, UsageError } from "../../core/failures.ts";
import { reportGaps, scan, scanOptions } from "../../core/scan.ts";
import { loadNames } from "../../core/settings_file.ts";
import { tableMaker, tableOptions } from "./table_options.ts";
import { missingText, TablePrinter } from "./table_printer.ts";

const { smLid: _, ...portOptions } = connectionOptions;
const OPTIONS = { ...tableOptions, ...scanOptions, ...portOptions };
const SHARED = {
  operands: "[first LID [last LID]]",
  details: "With --json, each switch is one line, and the last line says what could not be seen.",
  options: OPTIONS,
};

async function dump(
  options: OptionValues<typeof OPTIONS>,
  range: readonly string[],
  context: Context,
): Promise<number> {
  const tableOf = tableMaker(range, options, context);
  const names = loadNames(options, context);
  const { out } = context;
  const { mad, topology } = await failingWith(({ message }) => new ExitError(message, 255), async () => {
    const connection = await connect(options, context);
    await requireCaptured(connection, options.multicast ? "multicast" : "routes");
    return {
      mad: connection.mad,
      topology: (await scan(connection, context)).topology,
    };
  });
  reportGaps(topology, names, context);
  const printer = new TablePrinter(
    names,
    options,
    destinationsIn(topology),
    "node info not available fabric scan",
  );
  let complete = topology.gaps.length === 0;
  // Without its SwitchInfo, which the scan has reported, the size of a switch's table is unknown.
  const switches = topology.switches.filter((node) => node.switchInfo !== UNREAD);
  for await (const [node, table] of streamTables(mad, switches, tableOf)) {
    if (context.json) out.jsonLine(printer.json(node, table));
    else out.write(printer.write(out, node, `DR path slid 0; dlid 0; ${pathText(node.route!)}`, table));
    const missing = missingText(node, table, names);
    if (missing) context.incomplete(missing);
    complete &&= !missing;
  }
  if (context.json) out.jsonLine({ kind: "summary", ...scanJson(topology, names), complete });
  return 0;
}

export default command({ ...SHARED, examples: ["> routes.txt", "-n 0x10 0x20", "-M"], run: dump });

/** One of the older names. Those are shell scripts, which end with a notice, and with 0 whatever happened. */
export function olderName({ multicast }: { multicast: boolean }): Command<typeof OPTIONS> {
  return command({
    ...SHARED,
    async run(typed, range, context) {
      const options = { ...typed, multicast: typed.multicast || multicast };
      if (context.json) return await dump(options, range, context);
      await dump(options, range, context).catch((error) => {
        if (!(error instanceof IbtoolError) || error instanceof UsageError) throw error;
        context.incomplete(error.message);
      });
      context.out.write(
        `\n*** WARNING ***: this command has been replaced by dump_fts${multicast ? " -M" : ""}\n\n\n`,
      );
      return 0;
    },
  });
}
