/** Finds in the fabric what a plan calls an end. */
import { append, distinct } from "../../base/collections.ts";
import { quoted } from "../naming/typed.ts";
import { foldName, hostName, isFactoryName, parseDescription, switchName } from "../topology/description.ts";
import { NameIndex } from "../topology/name_index.ts";
import { isAggregationNode, terminalPorts } from "../topology/roles.ts";
import type { NameMap } from "../naming/name_map.ts";
import { barePortText, isSplitReadyQuantum, portNumberOf } from "../naming/port_labels.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Cabling } from "../cabling/cabling.ts";
import type { PlannedEnd } from "./plan.ts";

/** What an end of a plan stands for. */
export type Spot =
  | { readonly kind: "exact"; readonly socket: FabricPort }
  /** Any of several sockets. `isOneDevice` says that they are of one host or one switch. */
  | {
    readonly kind: "loose";
    readonly sockets: ReadonlySet<FabricPort>;
    readonly isOneDevice: boolean;
    readonly reason: string;
  }
  /** `device` is the switch, board, host or adapter that the fabric lacks. */
  | { readonly kind: "absent"; readonly device: string; readonly port: string; readonly isAdapter?: boolean }
  /** The device is there, and has no such port. */
  | { readonly kind: "invalid"; readonly reason: string };

/** `Blade 6_Port 2/20` is port 20 of the second chip in slot 6, and so is `L06/U2/P20`. */
const BLADE_PORT = /^(?:blade[\s_]*|l)(\d+)[\s_/,-]+(?:port[\s_]*|u(?=\d+\/))?(?:(\d+)\/)?p?(\d+)$/i;
/** ibdiagnet calls a system that has no name `S` and its GUID. */
const GUID_AS_NAME = /^(?:0x|[SN])([\da-f]{16})$/i;
/** Only the switch can say which port a label of an XDR switch is. */
const XDR_LABEL = /^sw\d+p\d/;
/** A workbook holds a date as a number of days. */
const DATE = /^\d{5}$|^\d{4}-\d\d-\d\d|^\d\d?[/.]\d\d?[/.]20\d\d$|^\d\d?[-. ][a-z]{3}\b|^[a-z]{3}-\d\d$/i;
/** `mlx5_0/1`, `mlx5_0:1` and `mlx5_0 port 1`. */
const ADAPTER_AND_PORT = /^(.+?)\s*(?:[/:]\s*(?:port\s*|p)?|\sport\s*)(\d+)$/i;
/** `leaf-1/3`, `leaf-1:1/2/1`, `leaf-1[3]` and `leaf-1 port 3`. */
const DEVICE_AND_PORT = /^(.+?)\s*(?:[/:[]|\s(?=port))\s*((?:port\s*|p)?\d[\d/]*)\]?$/i;

/** `mlx_` for `mlx5_3`: the adapters of one host are named alike. */
function shapeOf(adapter: string): string {
  return adapter.replace(/\d+/g, "");
}

/** The name of a board, as `switchName` gives it. */
function boardName(chassis: string, slot: string, chip = "1"): string {
  const board = `${chassis}/L${String(Number(slot)).padStart(2, "0")}`;
  return Number(chip) === 1 ? board : `${board}/U${Number(chip)}`;
}

export class SpotFinder {
  readonly #index: NameIndex;
  /** By node GUID and by system GUID. */
  readonly #byGuid = new Map<bigint, FabricNode[]>();
  readonly #spots = new Map<string, Spot>();
  /** The switches whose ports the plan counts by their cages. */
  readonly #countedByCage = new Set<string>();
  readonly #standIns = new Map<string, FabricNode>();
  /** What a factory name stands for: the host may have taken its own name since. */
  readonly anyAdapter: Spot;

  constructor(readonly cabling: Cabling, readonly names: NameMap, ends: readonly PlannedEnd[]) {
    const cabled = cabling.topology.nodes.filter((node) => !isAggregationNode(node));
    this.#index = new NameIndex(cabled, (node) => names.allNames(node));
    for (const node of cabled) {
      for (const guid of distinct([node.guid, node.systemGuid])) append(this.#byGuid, guid, node);
    }
    const sockets = new Set(terminalPorts(cabling.topology.nodes));
    this.anyAdapter = {
      kind: "loose",
      sockets,
      isOneDevice: false,
      reason: "a factory name can be any adapter",
    };
    for (const { device, port } of ends) {
      if (/^\d+\/[12]$/.test(barePortText(port))) this.#countedByCage.add(foldName(device));
    }
  }

  /** From now on the switch is taken for the one that the plan calls `device`. */
  addStandIn(device: string, node: FabricNode): void {
    this.#standIns.set(foldName(device), node);
    this.#spots.clear();
  }

  nameOf({ device, guid }: PlannedEnd): string {
    return (guid ? this.names.names.get(guid) : undefined) ?? device;
  }

  find(end: PlannedEnd): Spot {
    const device = this.nameOf(end).trim();
    const key = `${device}\n${end.port}`;
    if (!this.#spots.has(key)) this.#spots.set(key, this.#find(device, end.port));
    const spot = this.#spots.get(key)!;
    if (spot.kind !== "loose") return spot;
    const socket = this.#socketByGuid(end);
    return socket && spot.sockets.has(socket) ? { kind: "exact", socket } : spot;
  }

  #socketByGuid({ guid, port }: PlannedEnd): FabricPort | undefined {
    const node = guid ? this.#byGuid.get(guid)?.find((node) => node.guid === guid) : undefined;
    const own = node?.ports[Number(port)];
    return own && this.cabling.socketOf(own);
  }

  #find(device: string, port: string): Spot {
    const blade = BLADE_PORT.exec(port);
    if (blade) return this.#find(boardName(switchName(device), blade[1], blade[2]), blade[3]);
    const nodes = this.#named(device);
    const switches = nodes.filter(({ isSwitch }) => isSwitch);
    if (switches.length) return this.#onSwitches(switches, device, port);
    if (isFactoryName(device) || (port.startsWith(device + " ") && isFactoryName(port))) {
      return Number(port) > 4 ? { kind: "absent", device, port } : this.anyAdapter;
    }
    if (nodes.length) return this.#onHost(nodes, device, port);
    const [, owner, own] = (port === "" && DEVICE_AND_PORT.exec(device)) || [];
    if (owner) return this.#find(owner, own);
    // `gpu-07 mlx5_3` may be an adapter that its host lacks.
    const [, host, adapter] = /^([^\s/]+)[\s/]+(\S.*)$/.exec(device) ?? [];
    const adapters = host ? this.#named(host).filter((node) => this.#isNamedLike(node, adapter)) : [];
    if (adapters.length) {
      return this.#onHost(adapters, host, port ? `${adapter}/${barePortText(port)}` : adapter);
    }
    return { kind: "absent", device: switchName(device), port };
  }

  /** The plan may have the whole of a name, such as a switch's model, of which the fabric has a part. */
  #named(device: string): FabricNode[] {
    const short = switchName(device);
    const standIn = this.#standIns.get(foldName(short));
    if (standIn) return [standIn];
    const { chassis, slot, chip } = parseDescription(device);
    const names = [device, short, ...chip === 1 && !slot ? [chassis] : []];
    const named = names.map((name) => this.#index.nodes(name)).find(({ length }) => length > 0);
    const digits = GUID_AS_NAME.exec(device)?.[1];
    return named ?? (digits ? this.#byGuid.get(BigInt("0x" + digits)) : undefined) ?? [];
  }

  #adapterName(node: FabricNode): string {
    return foldName(this.names.parts(node).device);
  }

  #isNamedLike(node: FabricNode, adapter: string): boolean {
    return !node.isSwitch && shapeOf(this.#adapterName(node)) === shapeOf(foldName(adapter));
  }

  #among(ports: readonly FabricPort[], isOneDevice: boolean, reason: string): Spot {
    const sockets = new Set(ports.map((port) => this.cabling.socketOf(port)));
    return sockets.size === 1
      ? { kind: "exact", socket: [...sockets][0] }
      : { kind: "loose", sockets, isOneDevice, reason };
  }

  #numberOn(node: FabricNode, device: string, port: string): number | undefined {
    const bare = barePortText(port);
    const isCage = /^\d+$/.test(bare) && isSplitReadyQuantum(node) &&
      this.#countedByCage.has(foldName(device));
    if (isCage) return Number(bare) < node.portCount / 2 ? 2 * Number(bare) - 1 : undefined;
    return portNumberOf(node, port) || undefined;
  }

  #onSwitches(nodes: readonly FabricNode[], device: string, port: string): Spot {
    const boxes = distinct(nodes.map((node) => this.cabling.frontOf(node)));
    const isOne = boxes.length === 1;
    const ports = nodes.flatMap((node) => node.ports[this.#numberOn(node, device, port) ?? -1] ?? []);
    if (ports.length) {
      return this.#among(ports, isOne, `${quoted(device)} is the name of ${boxes.length} switches or boards`);
    }
    const all = nodes.flatMap((node) => node.externalPorts);
    if (port === "") return this.#among(all, isOne, `no port of ${quoted(device)} is given`);
    if (XDR_LABEL.test(barePortText(port)) && all.every(({ label }) => label === undefined)) {
      return this.#among(all, isOne, `the port labels of ${quoted(device)} are not known`);
    }
    const hint = DATE.test(port) ? ", which a spreadsheet has made a date of: format the column as text" : "";
    return { kind: "invalid", reason: `${quoted(device)} has no port ${quoted(port)}${hint}` };
  }

  /** `nodes` are one adapter, or those of a host. `port` may be a number, a label, or the name of an adapter. */
  #onHost(nodes: readonly FabricNode[], host: string, port: string): Spot {
    const all = nodes.flatMap((node) => node.externalPorts);
    const bare = barePortText(port);
    const labelled = all.filter(({ label }) => label?.toLowerCase() === bare);
    if (port === "" || /^\d+$/.test(bare)) return this.#onAdapters(nodes, host, bare);
    if (labelled.length) {
      return this.#among(labelled, true, `several ports of ${quoted(host)} have that label`);
    }
    const own = (name: string): FabricNode[] =>
      [name, `${host} ${name}`].flatMap((alias) => this.#index.nodes(alias))
        .filter((node) => nodes.includes(node));
    const [, adapter = port, number = ""] = (own(port).length === 0 && ADAPTER_AND_PORT.exec(port)) || [];
    const adapters = distinct(own(adapter));
    // The host may be named in the port's column too.
    const name = foldName(adapter).startsWith(foldName(host) + " ")
      ? adapter.slice(host.length).trim()
      : adapter;
    const whole = `${host} ${name}`;
    if (adapters.length) return this.#onAdapters(adapters, whole, number);
    if (nodes.some((node) => this.#isNamedLike(node, name))) {
      const found = this.#named(hostName(host) ?? host).filter((node) =>
        this.#adapterName(node) === foldName(name)
      );
      return found.length
        ? this.#onAdapters(found, whole, number)
        : { kind: "absent", device: whole, port: number, isAdapter: true };
    }
    const reason = `${quoted(port)} does not say which adapter of ${quoted(host)} it is`;
    return {
      kind: "loose",
      sockets: new Set(all.map((end) => this.cabling.socketOf(end))),
      isOneDevice: true,
      reason,
    };
  }

  #onAdapters(nodes: readonly FabricNode[], name: string, number: string): Spot {
    const all = nodes.flatMap((node) => node.externalPorts);
    const isWholeName = nodes.every((node) => foldName(this.names.name(node)) === foldName(name));
    const isOneAdapter = nodes.length === 1 &&
      (isWholeName || /[\s/]/.test(name) || Number(number) <= nodes[0].portCount);
    if (number === "" || !isOneAdapter) {
      // After a host's name, a number may count its adapters, in an order that nothing shows.
      const reason = nodes.length > 1
        ? `${quoted(name)} is the name of ${nodes.length} adapters`
        : `the row does not say which port of ${quoted(name)} it means`;
      const sockets = new Set(all.map((port) => this.cabling.socketOf(port)));
      return number === ""
        ? this.#among(all, true, reason)
        : { kind: "loose", sockets, isOneDevice: true, reason };
    }
    const [node] = nodes;
    const port = node.ports[Number(number)];
    if (port) return { kind: "exact", socket: this.cabling.socketOf(port) };
    // A scan sees only the ports that have a link, and a file without device ids does not count the others.
    const isPossible = Number(number) >= 1 && (Number(number) <= node.portCount || node.deviceId === 0);
    if (isPossible) return { kind: "absent", device: name, port: number, isAdapter: true };
    return { kind: "invalid", reason: `${quoted(name)} has no port ${quoted(number)}` };
  }
}
