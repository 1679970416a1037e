import { IbtoolError } from "../../../base/errors.ts";
import { counted, guidText, printable } from "../../../base/text.ts";
import { type Balance, balanceOf, hostExitsOf } from "../../../fabric/classic/lft_balance.ts";
import { type DumpedTable, readRouteDump } from "../../../fabric/classic/route_dump.ts";
import { readTopology } from "../../../fabric/library/files.ts";
import { destinationsIn } from "../../../fabric/routing/destinations.ts";
import { streamTables, unicastTableOf } from "../../../fabric/routing/tables.ts";
import { scanJson } from "../../../fabric/naming/gaps.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import { type Topology, UNREAD } from "../../../fabric/topology/topology.ts";
import type { MadClient } from "../../../mad/engine/client.ts";
import { requireCaptured } from "../../core/captured.ts";
import { command, flag, value } from "../../core/command.ts";
import { connect, connectionOptions } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { UsageError } from "../../core/failures.ts";
import { reportGaps, scan, scanOptions } from "../../core/scan.ts";
import { loadNames } from "../../core/settings_file.ts";
import { missingText } from "./table_printer.ts";

export default command({
  details:
    "A switch is unbalanced if, of its ports that do not lead straight to a host, one carries at least " +
    "two more host LIDs than another.",
  options: {
    dump: value<string>("-l, --lfts <file>", "the output of dump_fts"),
    cache: value<string>("-i, --load-cache <file>", "the cache or other fabric file that goes with it"),
    rescan: flag("-R, --rescan", "read what -l and -i do not give from the fabric"),
    heuristics: flag("-e, --heuristics", "accept line boards and partly cabled switches"),
    allPorts: flag("--all-ports", "look beyond port 36, which is the default"),
    ...scanOptions,
    ...connectionOptions,
    showErrors: { ...connectionOptions.showErrors, flags: "--errors" },
    verbose: { ...connectionOptions.verbose, help: "show balanced switches too" },
  },
  examples: ["-l routes.txt -i fabric.cache", "-R -e"],
  async run(options, _operands, context) {
    const { dump, cache, heuristics } = options;
    const isSaved = dump !== undefined && cache !== undefined;
    if (!isSaved && !options.rescan && options.fabric === undefined) {
      throw new UsageError("give both -l and -i, or -R to read the fabric itself");
    }
    const names = loadNames(options, context);
    const connection = isSaved ? undefined : await connect(options, context);
    if (connection && dump === undefined) await requireCaptured(connection, "routes");
    const live = connection && (await scan(connection, context)).topology;
    if (live) reportGaps(live, names, context);
    // The classic script goes on without a file that it cannot read.
    const goOn = (error: unknown): undefined => {
      if (!(error instanceof IbtoolError)) throw error;
      context.incomplete(error.message);
    };
    const topology = cache === undefined ? live : await readTopology(cache).catch(goOn);
    const results: (Balance & { guid: bigint; name: string })[] = [];
    let unknown = 0;
    try {
      const tables = dump === undefined
        ? liveTables(connection!.mad, live!, names, context)
        : readRouteDump(dump);
      for await (const { guid, name, hosts } of tables) {
        const node = topology?.node(guid);
        if (!node) unknown++;
        results.push({
          guid,
          name: names.names.get(guid) ?? name,
          ...balanceOf(hosts, node, { heuristics }),
        });
      }
    } catch (error) {
      goOn(error);
    }
    if (topology && unknown) {
      context.incomplete(`the fabric lacks ${counted(unknown, "switch", "switches")} of the dump`);
    }
    const complete = !context.isIncomplete;
    const shown = results.filter(({ isBalanced }) => options.verbose || !isBalanced);
    if (results.some(({ isBalanced }) => !isBalanced)) context.incomplete();
    return {
      text(out): void {
        for (const { guid, name, isBalanced, loads } of shown) {
          out.line(
            `${isBalanced ? "" : "Unbalanced "}Switch Port Usage: ${printable(name)}, ${guidText(guid)}`,
          );
          for (const [port, load] of loads) out.line(`Port ${String(port).padStart(3, "0")}: ${load}`);
        }
      },
      json: () => ({
        switchesChecked: results.length,
        switches: shown.map(({ guid, name, isBalanced, loads }) => ({
          name,
          guid: guidText(guid),
          balanced: isBalanced,
          ports: [...loads].map(([port, lids]) => ({ port, lids })),
        })),
        ...live && scanJson(live, names),
        complete,
      }),
    };
  },
});

/** A table with holes would look unbalanced, so it is reported and left out. */
async function* liveTables(
  mad: MadClient,
  topology: Topology,
  names: NameMap,
  context: Context,
): AsyncGenerator<DumpedTable> {
  const destinations = destinationsIn(topology);
  const switches = topology.switches.filter((node) => node.switchInfo !== UNREAD);
  for await (const [node, table] of streamTables(mad, switches, unicastTableOf)) {
    const missing = missingText(node, table, names);
    const name = context.json ? names.name(node) : names.label(node);
    if (missing) context.incomplete(missing);
    else yield { guid: node.guid, name, hosts: hostExitsOf(table, node.portCount, destinations) };
  }
}
