import { IbtoolError } from "../../base/errors.ts";
import { hostlist, shortList } from "../../base/lists.ts";
import { counted, guidText, printable } from "../../base/text.ts";
import type { Capture } from "../../fabric/capture/capture.ts";
import {
  INVENTORY_COLUMNS,
  type InventoryItem,
  inventoryOf,
  readInventory,
} from "../../fabric/inspect/inventory.ts";
import { captureOf } from "../../fabric/sources/sweep/gather.ts";
import { csvOfItems, csvText } from "../../fabric/render/csv.ts";
import { dotText } from "../../fabric/render/dot.ts";
import { sortedNodes } from "../../fabric/render/order.ts";
import { distortionText, slurmText, slurmTree } from "../../fabric/render/slurm.ts";
import { endJson, type JsonObject, nodeJson, portJson } from "../../fabric/naming/describe.ts";
import { scanJson } from "../../fabric/naming/gaps.ts";
import { isAppliance } from "../../fabric/topology/description.ts";
import { TargetResolver } from "../../fabric/naming/targets.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { Cabling } from "../../fabric/cabling/cabling.ts";
import { type FabricNode, linksAmong, type Topology } from "../../fabric/topology/topology.ts";
import { command, flag, type OptionValues } from "../core/command.ts";
import { connect, type Connection, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import { hostsOption } from "../core/hosts_option.ts";
import { jsonText } from "../core/output.ts";
import { patternOption } from "../core/pattern_option.ts";
import { reportGaps, scan, scanOptions, serviceLevelOption } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { loadVendorKeys, vendorKeyOptions } from "../core/physical_options.ts";
import { showProgress } from "../core/progress.ts";

const formatOptions = {
  switchesOnly: flag("--switches-only", "dot and csv: leave out all but the switches"),
  allPorts: flag("--all-ports", "csv: a row for every port, up or down, in place of one for each cable"),
  hosts: hostsOption("slurm: only these hosts"),
  match: patternOption("--match <regex>", "slurm: only the hosts whose names match"),
  ...vendorKeyOptions,
  ...serviceLevelOption,
};
type FormatOptions = OptionValues<typeof formatOptions>;

interface Format {
  readonly takes: readonly string[];
  /** For a format that needs more of a live fabric than its topology. */
  read?(connection: Connection, options: FormatOptions, context: Context): Promise<Capture>;
  make(capture: Capture, names: NameMap, options: FormatOptions, context: Context): {
    text(): string;
    json(): JsonObject;
  };
}

function chosenNodes(topology: Topology, names: NameMap, { switchesOnly }: FormatOptions): FabricNode[] {
  return sortedNodes(switchesOnly ? topology.switches : topology.nodes, names);
}

function reportLeftOut(adapters: readonly FabricNode[], names: NameMap, context: Context): void {
  const appliances = adapters.filter((node) => isAppliance(names.name(node)));
  const unnamed = adapters.filter((node) => !appliances.includes(node));
  if (unnamed.length) {
    context.incomplete(
      `left out ${counted(unnamed.length, "adapter")} with no host name, such as ` +
        `${names.place(unnamed[0])}; --node-name-map can name them`,
    );
  }
  if (appliances.length) {
    const places = shortList(appliances.map((node) => names.place(node)));
    context.warn(
      `left out ${
        counted(appliances.length, "adapter")
      } of a gateway or the like, which is no host: ${places}`,
    );
  }
}

/** A host that is down cannot be placed, so the file lacks it. */
function listedAdapters(list: string, topology: Topology, names: NameMap, context: Context): Set<FabricNode> {
  if (/^\^|[*+?|\\]|\$$/.test(list) && !list.includes("\n")) {
    throw new UsageError("--hosts takes a host list; --match takes a regular expression");
  }
  const { found, unknown } = new TargetResolver(topology, names).hostList(list);
  if (unknown.length) {
    context.incomplete(
      `left out ${counted(unknown.length, "host")} that the fabric lacks: ${printable(hostlist(unknown))}`,
    );
  }
  return new Set(found.flatMap(({ nodes }) => nodes));
}

function reportUnidentified(items: readonly InventoryItem[], context: Context): void {
  const nodes = items.filter(({ guid, firmware }) => guid && !firmware);
  const cables = items.filter(({ type, model }) => type === "cable" && !model);
  const switches = items.filter(({ type, serial }) => type === "switch" && !serial);
  const lacks = [
    nodes.length ? `the firmware of ${counted(nodes.length, "node")}` : [],
    switches.length ? `the serial numbers of ${counted(switches.length, "switch", "switches")}` : [],
    cables.length ? `the identity of ${counted(cables.length, "cable")}` : [],
  ].flat();
  if (lacks.length) context.incomplete(`not reported by the device, or not in the file: ${lacks.join(", ")}`);
}

const FORMATS: Readonly<Record<string, Format>> = {
  dot: {
    takes: ["switchesOnly"],
    make({ topology }, names, options) {
      const nodes = chosenNodes(topology, names, options);
      const tiers = new Cabling(topology, names).chipTiers();
      return {
        text: () => dotText(nodes, tiers, names),
        json: () => ({ nodes: nodes.map((node) => ({ ...nodeJson(node, names), tier: tiers.get(node) })) }),
      };
    },
  },
  csv: {
    takes: ["switchesOnly", "allPorts"],
    make({ topology }, names, options) {
      const nodes = chosenNodes(topology, names, options);
      const ports = options.allPorts ? nodes.flatMap((node) => node.externalPorts) : linksAmong(nodes);
      return {
        text: () => csvText(ports, names),
        json: () => ({ ports: ports.map((port) => ({ ...portJson(port, names), ...endJson(port, names) })) }),
      };
    },
  },
  inventory: {
    takes: ["vendorKey", "vendorKeyFile", "sl"],
    async read({ mad, config: { mlnxExtPortInfo } }, options, context) {
      using _progress = showProgress(mad, context);
      return await readInventory(mad, {
        mlnxExtPortInfo,
        sl: options.sl,
        vendorKeys: loadVendorKeys(options),
      });
    },
    make(capture, names, _options, context) {
      const items = inventoryOf(capture, names);
      reportUnidentified(items, context);
      return { text: () => csvOfItems(INVENTORY_COLUMNS, items), json: () => ({ items }) };
    },
  },
  slurm: {
    takes: ["hosts", "match"],
    make({ topology }, names, { hosts, match }, context) {
      const listed = hosts === undefined ? undefined : listedAdapters(hosts, topology, names, context);
      const isListed = (node: FabricNode): boolean => listed?.has(node) ?? true;
      const tree = slurmTree(topology, names, (host, node) => isListed(node) && (match?.test(host) ?? true));
      const { switches, distortion } = tree;
      const unnamed = tree.unnamed.filter(isListed);
      reportLeftOut(unnamed, names, context);
      if (distortion) context.warn(distortionText(distortion));
      if (switches.length === 0) {
        throw new IbtoolError(
          `no switch has a host ${hosts || match ? "that was asked for" : "with a name"}`,
        );
      }
      const guids = (nodes: readonly FabricNode[]): string[] => nodes.map(({ guid }) => guidText(guid));
      return {
        text: () => slurmText(tree, names),
        json: () => ({
          switches: switches.map(({ members, ...line }) => ({ ...line, guids: guids(members) })),
          unnamed: guids(unnamed),
          distortion: distortion && { ...distortion, worst: { ...distortion.worst } },
        }),
      };
    },
  },
};

export default command({
  operands: "dot|csv|inventory|slurm [file]",
  details:
    "dot is a graph for Graphviz, csv a table of cables, inventory a table of all hardware with its firmware and " +
    "serial numbers, and slurm a topology.conf. " +
    "The result goes to the file, or else to standard output.",
  examples: [
    "dot --switches-only | dot -Tsvg >fabric.svg",
    "csv cables.csv",
    "inventory inventory.csv",
    "slurm --hosts 'gpu[001-128]' topology.conf",
    "slurm --match '^gpu' topology.conf",
  ],
  options: { ...formatOptions, ...scanOptions, ...connectionOptions },
  async run(options, [name = "", file, extra], context) {
    const format = Object.entries(FORMATS).find(([known]) => known === name.toLowerCase())?.[1];
    if (!format) {
      throw new UsageError(`give the format: dot, csv, inventory or slurm${name && `, not "${name}"`}`);
    }
    if (extra !== undefined) throw new UsageError(`unexpected argument "${extra}"`);
    for (const [key, { flags }] of Object.entries(formatOptions)) {
      if (context.given.includes(key) && !format.takes.includes(key)) {
        throw new UsageError(`${flags.split(" ")[0]} does not apply to ${name}`);
      }
    }
    const names = loadNames(options, context);
    const connection = await connect(options, context);
    // A file is taken whole, even where no link joins its parts.
    const capture = connection.capture ?? await format.read?.(connection, options, context) ??
      captureOf((await scan(connection, context, { switchInfo: false })).topology);
    const { topology } = capture;
    reportGaps(topology, names, context);
    const result = format.make(capture, names, options, context);
    const json = (): JsonObject => ({ ...result.json(), ...scanJson(topology, names) });
    if (file === undefined || file === "-") return { json, text: (out) => out.write(result.text()) };
    context.save(file, context.json ? jsonText(json(), 2) + "\n" : result.text());
    return 0;
  },
});
