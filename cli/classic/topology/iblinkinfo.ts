import { distinct } from "../../../base/collections.ts";
import { guidOf, parseInteger } from "../../../base/text.ts";
import { readTopology } from "../../../fabric/library/files.ts";
import { nodeJson } from "../../../fabric/naming/describe.ts";
import { scanJson } from "../../../fabric/naming/gaps.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import { neighbours } from "../../../fabric/topology/walk.ts";
import type { FabricNode, FabricPort, Topology } from "../../../fabric/topology/topology.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { PortState } from "../../../mad/attributes/port_info.ts";
import { command, flag, type OptionValues, value } from "../../core/command.ts";
import { connect, connectionOptions } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { ExitError, failingWith } from "../../core/failures.ts";
import { nodesGiven, scanAround } from "../../core/partial_scan.ts";
import { loadSaved } from "../../core/saved_fabric.ts";
import { reportGaps, scanOptions } from "../../core/scan.ts";
import { loadNames } from "../../core/settings_file.ts";
import { LinkText } from "../common/link_text.ts";
import {
  changeJson,
  compareNodes,
  diffCheckOption,
  type NodeDifference,
  resizeText,
} from "./classic_diff.ts";
import { LINK_CHECKS, type LinkChecks, linksDiffer } from "./link_diff.ts";

const OPTIONS = {
  down: flag("-d, --down", "show only links that are down"),
  line: flag("-l, --line", "put all about a link on one line"),
  additional: flag("-p, --additional", "add each port's head-of-queue lifetime and stall count"),
  switchesOnly: flag("--switches-only", "show only switches"),
  casOnly: flag("--cas-only", "show only channel adapters"),
  portGuid: value(
    "-G, --port-guid <guid>",
    "show the node that has this port GUID, or the nodes of a name or host list",
  ),
  switchGuid: value("-S, --switch <guid>", "the same as -G"),
  route: value("-D, --Direct <route>", "show the node at this directed route"),
  all: flag("-a, --all", "with -G or -D, show the nodes around it too"),
  hops: value(
    "-n, --hops <hops>",
    "scan only this far (with -G or -D, default: 1)",
    (text) => parseInteger(text, "--hops"),
  ),
  loadCache: value("--load-cache <file>", "show a saved fabric"),
  diff: value("--diff <file>", "show what differs from a saved fabric"),
  diffcheck: diffCheckOption(LINK_CHECKS, "port,state"),
  filterDownPorts: value("--filterdownports <file>", "leave out ports that were down in a saved fabric too"),
  ...scanOptions,
  ...connectionOptions,
  debug: { ...connectionOptions.debug, flags: "--debug" },
};
type Values = OptionValues<typeof OPTIONS>;

export default command({
  options: OPTIONS,
  examples: ["--down", "-G 0x0002c90300a1b2c3 --all", "--diff good.cache --strict"],
  async run(options, _operands, context) {
    const names = loadNames(options, context);
    const guid = options[context.lastOf("portGuid", "switchGuid") ?? "portGuid"];
    if (options.route !== undefined && options.loadCache !== undefined) {
      throw new ExitError("Cannot specify cache and direct route path", 1);
    }
    const old = await loadSaved(options.diff, "diff");
    const wasDown = await loadSaved(options.filterDownPorts, "filterdownports");
    const topology = await topologyOf(guid, options, context);
    reportGaps(topology, names, context);

    const select = selector(topology, guid, options, names, context);
    const text = new LinkText(names, options);
    const isFiltered = (port: FabricPort): boolean =>
      wasDown?.node(port.node.guid)?.ports[port.number]?.state === PortState.Down &&
      port.state === PortState.Down;
    const listed = (node: FabricNode): FabricPort[] =>
      options.down ? node.externalPorts.filter((port) => port.state === PortState.Down) : node.externalPorts;
    const portText = (port?: FabricPort, prefix?: string): string =>
      port && !isFiltered(port) ? text.port(port, prefix) : "";
    const nodeText = (node: FabricNode, prefix?: string): string => {
      const ports = listed(node);
      return ports.length
        ? ports.reduce((lines, port) => lines + portText(port, prefix), text.header(node, prefix))
        : "";
    };

    if (!old) {
      return {
        text: (out) => select(topology).forEach((node) => out.write(nodeText(node))),
        json: () => ({
          nodes: select(topology).flatMap((node) => {
            const ports = listed(node).filter((port) => !isFiltered(port));
            return ports.length || !options.down ? nodeJson(node, names, ports) : [];
          }),
          ...scanJson(topology, names),
        }),
      };
    }
    const changes = compareLinks(old, topology, select, options.diffcheck ?? new Set(["port", "state"]));
    if (changes.length) context.incomplete();
    const changeText = (change: NodeDifference): string => {
      const { before, after, isRelabelled, ports } = change;
      if (!before || !after) return before ? nodeText(before, "< ") : nodeText(after!, "> ");
      const header = isRelabelled
        ? text.header(before, "< ") + text.header(after, "> ")
        : text.header(before);
      return header + resizeText(change) +
        ports.map((port) => portText(port.before, "< ") + portText(port.after, "> ")).join("");
    };
    return {
      text: (out) => changes.forEach((change) => out.write(changeText(change))),
      json: () => ({
        differences: changes.map((change) => changeJson(change, names)),
        ...scanJson(topology, names),
      }),
    };
  },
});

async function topologyOf(guid: string | undefined, options: Values, context: Context): Promise<Topology> {
  const { loadCache, route, hops, all, strict } = options;
  if (loadCache !== undefined) return await readTopology(loadCache);
  const connection = await connect(options, context);
  // With -a, the C tool takes a route that leads nowhere for an empty fabric.
  return await failingWith(
    (cause) =>
      route !== undefined && all && !strict && !context.json ? new ExitError(cause.message, 0) : cause,
    () => scanAround({ route, guid }, connection, context, { maxHops: hops, switchInfo: false }),
  );
}

const NOT_FOUND = "Failed to find port";

type Selector = (topology: Topology) => readonly FabricNode[];

/** Which nodes of a fabric the options ask for. */
function selector(
  current: Topology,
  guid: string | undefined,
  options: Values,
  names: NameMap,
  context: Context,
): Selector {
  const only = context.lastOf("switchesOnly", "casOnly");
  const fits = (node: FabricNode): boolean =>
    !only || node.type === (only === "casOnly" ? NodeType.Adapter : NodeType.Switch);
  const target = guid ?? options.route;
  const isName = guid !== undefined && guidOf(guid) === undefined;
  if ((options.all && !isName) || target === undefined) return (topology) => topology.nodes.filter(fits);
  const given = guid === undefined ? [current.origin] : nodesGiven(guid, current, names, context, NOT_FOUND);
  const nodes = distinct(options.all ? [...given, ...given.flatMap(neighbours)] : given).filter(fits);
  if (given.length && nodes.length === 0) context.incomplete(`${NOT_FOUND}: ${target}`);
  return (topology) => topology === current ? nodes : nodes.flatMap((node) => topology.node(node.guid) ?? []);
}

function compareLinks(
  old: Topology,
  current: Topology,
  nodes: Selector,
  checks: LinkChecks,
): NodeDifference[] {
  return compareNodes(old, current, {
    nodes,
    checksLid: checks.has("lid"),
    checksDescription: checks.has("nodedesc"),
    port: (before, after) => linksDiffer(before, after, checks) ? { before, after } : undefined,
  });
}
