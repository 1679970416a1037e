import { append } from "../../../base/collections.ts";
import { guidOf, guidText, printable } from "../../../base/text.ts";
import { type Destinations, destinationsIn } from "../../../fabric/routing/destinations.ts";
import { readTables, type UnicastTable, unicastTableOf } from "../../../fabric/routing/tables.ts";
import { endJson, type JsonObject } from "../../../fabric/naming/describe.ts";
import { scanJson } from "../../../fabric/naming/gaps.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricNode, FabricPort, Topology } from "../../../fabric/topology/topology.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { requireCaptured } from "../../core/captured.ts";
import { command } from "../../core/command.ts";
import { connect } from "../../core/connection.ts";
import { ExitError, UsageError } from "../../core/failures.ts";
import { reportGaps, scan } from "../../core/scan.ts";
import { loadNames } from "../../core/settings_file.ts";
import { scriptOptions } from "../common/script_options.ts";
import { hostRanges } from "./host_ranges.ts";
import { missingText } from "./table_printer.ts";

export default command({
  operands: "<switch GUID or name> <port>",
  options: scriptOptions,
  examples: ["0x0002c90300a1b2c3 17", "leaf-1 17"],
  async run(options, [target, portText], context) {
    if (!/^\d+$/.test(portText ?? "")) {
      throw new UsageError("name a switch and the number of one of its ports");
    }
    const names = loadNames(options, context);
    const connection = await connect(options, context);
    await requireCaptured(connection, "routes");
    const { topology } = await scan(connection, context, { mlnxExtPortInfo: false });
    reportGaps(topology, names, context);
    const node = findSwitch(topology, target, names);
    const number = Number(portText);
    if (!node) {
      const padded = "0x" +
        target.replace(/[A-F]/g, (digit) => digit.toLowerCase()).replace(/^.*?0x/, "").padStart(16, "0");
      if (!context.json) {
        context.out.write(
          `Switch "${printable(padded)}" not found\n   Try running with the "-R" or "-P" option.\n`,
        );
      }
      throw new ExitError(`no switch has the GUID or name "${target}"`, 1);
    }
    const peer = node.ports[number]?.peer;
    if (!peer) context.incomplete(`nothing is cabled to ${names.place(node, number)}`);
    const tables = await readTables(
      connection.mad,
      peer?.node.isSwitch ? [node, peer.node] : [node],
      unicastTableOf,
    );
    const problems = [...tables].flatMap(([end, table]) => missingText(end, table, names) ?? []);
    for (const problem of problems) context.incomplete(problem);

    const destinations = destinationsIn(topology);
    const outbound = adaptersVia(tables.get(node), number, destinations);
    const inbound = adaptersVia(peer && tables.get(peer.node), peer?.number, destinations);
    const near = `${guidText(node.guid)} ${portText} ("${names.label(node)}" ${
      node.hasEnhancedPort0 ? "enhanced" : "base"
    })`;
    const far = peer ? `${guidText(peer.node.guid)} ${peer.number} (${names.label(peer.node)})` : "  ()";
    const hostsText = (adapters: Adapters): string => {
      const listed = [...adapters].filter(([port, lids]) => lids[0] === port.lid).map(([{ node }]) =>
        names.label(node)
      );
      // The classic list starts with an empty name, and has no commas.
      return hostRanges(["", ...listed]).join(",").replace(/,+$/, "").replaceAll(",", " ");
    };
    const hostsJson = (adapters: Adapters): JsonObject[] =>
      [...adapters].map(([port, lids]) => ({ ...endJson(port, names), lids }));
    return {
      text: (out) =>
        out.write(
          `${near}  ==>>  ${far}\n${hostsText(outbound)}\n\n${near}  <<==  ${far}\n${hostsText(inbound)}\n`,
        ),
      json: () => ({
        name: names.name(node),
        guid: guidText(node.guid),
        port: number,
        peer: peer && endJson(peer, names),
        outbound: hostsJson(outbound),
        inbound: hostsJson(inbound),
        ...scanJson(topology, names),
        complete: topology.gaps.length + problems.length === 0,
      }),
    };
  },
});

/** Ports of channel adapters, each with those of its LIDs that take the link. */
type Adapters = Map<FabricPort, number[]>;

function adaptersVia(
  table: UnicastTable | undefined,
  exit: number | undefined,
  destinations: Destinations,
): Adapters {
  const adapters: Adapters = new Map();
  for (let lid = 1; table && lid <= table.last; lid++) {
    const port = destinations[lid];
    if (port?.node.type !== NodeType.Adapter || !table.has(lid) || table.port(lid) !== exit) continue;
    append(adapters, port, lid);
  }
  return adapters;
}

/** A GUID is hex here even without its `0x`. A name may be any part that fits only one switch. */
function findSwitch(topology: Topology, target: string, names: NameMap): FabricNode | undefined {
  const { switches } = topology;
  const named = topology.named(target);
  const guid = guidOf(/^[0-9a-f]+$/i.test(target) ? "0x" + target : target);
  const tests: ((node: FabricNode) => boolean)[] = [
    (node) => node.guid === guid,
    (node) => names.name(node) === target || node.description === target,
    (node) => named.includes(node),
    (node) => target !== "" && names.name(node).includes(target),
  ];
  const found = tests.map((test) => switches.filter(test)).find(({ length }) => length > 0) ?? [];
  if (found.length < 2) return found[0];
  const some = found.slice(0, 3).map((node) => names.place(node)).join(", ");
  throw new ExitError(`"${target}" fits ${found.length} switches, such as ${some}`, 1);
}
