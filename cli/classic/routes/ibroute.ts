import { counted } from "../../../base/text.ts";
import { askDestinations, readEndPort } from "../../../fabric/routing/destinations.ts";
import { UnicastTable } from "../../../fabric/routing/tables.ts";
import { SwitchInfo } from "../../../mad/attributes/node.ts";
import { requireCaptured } from "../../core/captured.ts";
import { command } from "../../core/command.ts";
import { connectionOptions } from "../../core/connection.ts";
import { addressOptions, connectClassic, portIdText, resolveDestination } from "../../core/destination.ts";
import { ClassicFailure, orClassicFailure, UsageError } from "../../core/failures.ts";
import { scanOptions } from "../../core/scan.ts";
import { loadNames } from "../../core/settings_file.ts";
import { tableMaker, tableOptions } from "./table_options.ts";
import { missingText, TablePrinter } from "./table_printer.ts";

/** Tables keep the LIDs of hosts that are switched off, and those should not be waited for long. */
const OWNER_TIMEOUT_MS = 250;
const MAX_LISTED_LIDS = 20;

export default command({
  operands: "<switch> [first LID [last LID]]",
  options: { ...tableOptions, ...scanOptions, ...addressOptions, ...connectionOptions },
  examples: ["4", "-n 4 0x10 0x20", "-M -D 0,1", "-G 0x0002c90300a1b2c3"],
  async run(options, [target, ...range], context) {
    if (target === undefined) throw new UsageError("name a switch");
    const tableOf = tableMaker(range, options, context);
    const names = loadNames(options, context);
    const connection = await connectClassic(options, context);
    const { mad, config } = connection;
    const route = await orClassicFailure(
      `can't resolve destination port ${target}`,
      () => resolveDestination(target, connection, context, names),
    );
    const { node } = await orClassicFailure(
      "dump tables: node info failed: valid addr?",
      () => readEndPort(mad, route),
    );
    if (!node.isSwitch) {
      throw new ClassicFailure("dump tables: not a switch", `${names.place(node)} is not a switch`);
    }
    await requireCaptured(connection, options.multicast ? "multicast" : "routes");
    node.switchInfo = await orClassicFailure(
      "dump tables: switch info failed: is a switch node?",
      () => mad.getBytes({ attribute: SwitchInfo, route }),
    );
    const table = await tableOf(node).read(mad, route);
    const missing = missingText(node, table, names);
    if (missing) context.incomplete(missing);
    const { destinations, failures } = await askDestinations(
      mad,
      (lid) => !options.brief && table instanceof UnicastTable && table.port(lid) <= node.portCount,
      { timeoutMs: config.timeoutMs ?? OWNER_TIMEOUT_MS },
    );
    if (failures.length) {
      const lids = failures.slice(0, MAX_LISTED_LIDS).map(([lid]) => lid).join(", ");
      context.incomplete(
        `cannot learn who owns ${counted(failures.length, "LID")} (${lids}${
          failures.length > MAX_LISTED_LIDS ? ", ..." : ""
        }): ${failures[0][1].reason}`,
      );
    }
    const printer = new TablePrinter(names, options, destinations, "unknown node and type");
    return {
      text(out): void {
        const total = printer.write(out, node, portIdText(route), table);
        if (!missing) out.write(total);
      },
      json: () => ({
        ...printer.json(node, table),
        complete: !missing && failures.length === 0,
        unreachable: failures.map(([lid, { kind, reason }]) => ({ lid, kind, reason })),
      }),
    };
  },
});
