/** ibhosts, ibswitches, ibrouters and ibnodes, which differ only in the types of node that they list. */
import { guidText } from "../../../base/text.ts";
import { switchComment, typeWord } from "../../../fabric/files/topology_text/writer.ts";
import { readTopology } from "../../../fabric/library/files.ts";
import { nodeJson } from "../../../fabric/naming/describe.ts";
import { scanJson } from "../../../fabric/naming/gaps.ts";
import type { FabricNode } from "../../../fabric/topology/topology.ts";
import { type Command, command } from "../../core/command.ts";
import { connect, connectionOptions } from "../../core/connection.ts";
import { orClassicFailure, UsageError } from "../../core/failures.ts";
import { reportGaps, scan, scanOptions } from "../../core/scan.ts";
import { loadNames } from "../../core/settings_file.ts";

export function nodeListCommand(...types: number[]): Command {
  return command({
    operands: "[topology-file]",
    options: { ...scanOptions, ...connectionOptions },
    usageStatus: 255,
    async run(options, [path, extra], context) {
      if (extra !== undefined) throw new UsageError("give at most one topology file");
      const names = loadNames(options, context);
      const topology = path !== undefined
        ? await readTopology(path)
        : await orClassicFailure("discover failed", async () =>
          (await scan(await connect(options, context), context)).topology);
      reportGaps(topology, names, context);
      const nodes = types.flatMap((type) => topology.ofType(type));
      // The classic scripts apply the default name map only to switches, and only on a live fabric.
      const label = (node: FabricNode): string =>
        options.nodeNameMap !== undefined || (node.isSwitch && path === undefined)
          ? names.label(node)
          : node.asciiDescription;
      const comment = (node: FabricNode): string =>
        node.isSwitch ? switchComment(node, label(node)) : `"${label(node)}"`;
      return {
        text: (out) =>
          nodes.forEach((node) =>
            out.line(`${typeWord(node)}\t: ${guidText(node.guid)} ports ${node.portCount} ${comment(node)}`)
          ),
        json: () => ({ nodes: nodes.map((node) => nodeJson(node, names)), ...scanJson(topology, names) }),
      };
    },
  });
}
