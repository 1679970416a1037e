import { guidText } from "../../../base/text.ts";
import type { WalkArrival } from "../../../fabric/discovery/classic_walk.ts";
import type { Walk } from "../../../fabric/discovery/discover.ts";
import { encodeCache } from "../../../fabric/files/cache.ts";
import { TopologyWriter } from "../../../fabric/files/topology_text/writer.ts";
import { readTopology } from "../../../fabric/library/files.ts";
import { type Chassis, groupChassis } from "../../../fabric/cabling/chassis/chassis.ts";
import { type JsonObject, nodeJson } from "../../../fabric/naming/describe.ts";
import { scanJson } from "../../../fabric/naming/gaps.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricNode, Topology } from "../../../fabric/topology/topology.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { command, flag, type OptionValues, value } from "../../core/command.ts";
import { connect, connectionOptions } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { orClassicFailure } from "../../core/failures.ts";
import { jsonText } from "../../core/output.ts";
import { loadSaved } from "../../core/saved_fabric.ts";
import { reportGaps, scan, scanOptions } from "../../core/scan.ts";
import { loadNames } from "../../core/settings_file.ts";
import { changeJson, diffCheckOption } from "./classic_diff.ts";
import { arrivalLine, nodeLine, portLines } from "./node_text.ts";
import { compareTopologies, TOPOLOGY_CHECKS, topologyChangeText } from "./topology_diff.ts";

const OPTIONS = {
  full: flag("-f, --full", "add each link's raw speed, width and VL codes"),
  show: flag("-s, --show", "print each step of the walk"),
  list: flag("-l, --list", "list the nodes"),
  hosts: flag("-H, --Hca_list", "list the channel adapters"),
  switches: flag("-S, --Switch_list", "list the switches"),
  routers: flag("-R, --Router_list", "list the routers"),
  grouping: flag("-g, --grouping", "group the nodes by chassis"),
  ports: flag("-p, --ports", "list the ports, one a line"),
  maxHops: flag("-m, --max_hops", "state the greatest number of hops"),
  cache: value("--cache <file>", "also save the fabric as a binary cache"),
  loadCache: value("--load-cache <file>", "show a saved fabric"),
  diff: value("--diff <file>", "show what differs from a saved fabric"),
  diffcheck: diffCheckOption(TOPOLOGY_CHECKS, "sw,ca,router,port"),
  ...scanOptions,
  ...connectionOptions,
  smLid: { ...connectionOptions.smLid, flags: "--sm_port <lid>" },
};
type Values = OptionValues<typeof OPTIONS>;

const LISTED_TYPES = {
  list: [NodeType.Adapter, NodeType.Switch, NodeType.Router],
  hosts: [NodeType.Adapter],
  switches: [NodeType.Switch],
  routers: [NodeType.Router],
};

/** The text comes in pieces, as a large fabric gives megabytes. */
interface View {
  text(): Iterable<string>;
  json(): JsonObject;
}

export default command({
  operands: "[topology-file]",
  details: "With a file name, the output replaces that file.",
  options: OPTIONS,
  examples: ["fabric.topo", "--cache good.cache", "--diff good.cache --strict"],
  async run(options, [path], context) {
    const names = loadNames(options, context);
    const old = await loadSaved(options.diff, "diff");
    const walk = await walkOf(options, context);
    const { topology } = walk;
    reportGaps(topology, names, context);
    const view = viewOf(walk, old, names, options, context);
    const json = (): JsonObject => ({ ...view.json(), ...scanJson(topology, names) });
    // The cache is saved first, so that a reader who closes the pipe early does not lose it.
    const { cache } = options;
    if (cache !== undefined) {
      await orClassicFailure(
        "caching ibnetdiscover data failed\n",
        () => context.save(cache, encodeCache(topology)),
      );
    }
    if (path === undefined || options.ports) {
      return {
        json,
        text(out): void {
          for (const piece of view.text()) out.write(piece);
        },
      };
    }
    const content = context.json ? jsonText(json(), 2) + "\n" : [...view.text()].join("");
    await orClassicFailure(`can't open file ${path} for writing`, () => context.save(path, content));
    return 0;
  },
});

function walkOf(options: Values, context: Context): Promise<Walk> {
  const { loadCache, show } = options;
  if (loadCache !== undefined) {
    return orClassicFailure(
      "loading cached fabric failed\n",
      async () => ({ topology: await readTopology(loadCache), classicQueries: 0 }),
    );
  }
  const onArrival = show && !context.json
    ? (arrival: WalkArrival): void => context.out.write(arrivalLine(arrival))
    : undefined;
  return orClassicFailure(
    "discover failed\n",
    async () => scan(await connect(options, context), context, { onArrival }),
  );
}

function viewOf(
  { topology, classicQueries }: Walk,
  old: Topology | undefined,
  names: NameMap,
  options: Values,
  context: Context,
): View {
  const nodesJson = (nodes: readonly FabricNode[]): JsonObject => ({
    nodes: nodes.map((node) => nodeJson(node, names)),
  });
  if (options.ports) {
    return {
      text: () => topology.nodes.map((node) => portLines(node, names)),
      json: () => nodesJson(topology.nodes),
    };
  }
  const listing = context.lastOf("list", "hosts", "switches", "routers");
  if (listing) {
    const nodes = LISTED_TYPES[listing].flatMap((type) => topology.ofType(type));
    return { text: () => nodes.map((node) => nodeLine(node, names)), json: () => nodesJson(nodes) };
  }
  const { full } = options;
  if (old) {
    const changes = compareTopologies(
      old,
      topology,
      options.diffcheck ?? new Set(["sw", "ca", "router", "port"]),
    );
    const writer = new TopologyWriter({ names, full });
    if (changes.length) context.incomplete();
    return {
      text: () => changes.map((change) => topologyChangeText(change, writer)),
      json: () => ({ differences: changes.map((change) => changeJson(change, names)) }),
    };
  }
  const grouping = options.grouping ? groupChassis(topology) : undefined;
  return {
    text: () =>
      new TopologyWriter({ names, full, grouping, madCount: options.maxHops ? classicQueries : undefined })
        .file(topology),
    json: () => ({
      origin: { guid: guidText(topology.origin.guid), port: topology.originPort },
      maxHops: topology.maxHops,
      ...nodesJson(topology.nodes),
      chassis: grouping?.chassis.map(chassisJson),
    }),
  };
}

function chassisJson({ guid, spines, lines, others }: Chassis): JsonObject {
  const guids = (nodes: readonly FabricNode[]): string[] => nodes.flatMap((node) => guidText(node.guid));
  return { guid: guidText(guid), spines: guids(spines), lines: guids(lines), others: guids(others) };
}
