/** Every switch, adapter, cable and transceiver of a fabric, with what it is and where it is plugged in. */
import { distinct } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import { guidText, hex } from "../../base/text.ts";
import { NodeType } from "../../mad/attributes/node.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import type { Capture } from "../capture/capture.ts";
import type { DiscoverOptions } from "../discovery/discover.ts";
import { untilSteady } from "../discovery/steady.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portSpelling } from "../naming/targets.ts";
import { type Cable, cablesOf, loosePorts } from "../physical/cables.ts";
import { PhysicalLayer, type PortPhysical } from "../physical/layer.ts";
import type { Module } from "../physical/module.ts";
import { hasVendorClass } from "../physical/vendor_class.ts";
import { firmware, storedFirmware } from "../sources/firmware.ts";
import { modules } from "../sources/modules.ts";
import { captureOf, gather, type GatherOptions } from "../sources/sweep/gather.ts";
import { confirmLids, gatherPhysical } from "../sources/sweep/physical.ts";
import { switchHealth } from "../sources/switch_health.ts";
import { parseDescription } from "../topology/description.ts";
import { isAggregationNode } from "../topology/roles.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

/** What a device did not tell, or a file does not hold, is left out. */
export type InventoryItem = {
  type: "switch" | "adapter" | "router" | "cable" | "transceiver";
  name?: string;
  guid?: string;
  model?: string;
  deviceId?: string;
  psid?: string;
  firmware?: string;
  vendor?: string;
  part?: string;
  serial?: string;
  lengthM?: number;
  /** Ports, as the commands take them. A cable has its other end in `farEnd`. */
  pluggedInto?: string;
  farEnd?: string;
};

// deno-fmt-ignore
export const INVENTORY_COLUMNS: readonly (keyof InventoryItem)[] = [
  "type", "name", "guid", "model", "deviceId", "psid", "firmware", "vendor", "part", "serial", "lengthM",
  "pluggedInto", "farEnd",
];

/** NVIDIA's chips by their PCI device ids, for a node that does not name its product. */
const CHIPS: Readonly<Record<number, string>> = {
  0x1003: "ConnectX-3",
  0x1007: "ConnectX-3 Pro",
  0x1011: "Connect-IB",
  0x1013: "ConnectX-4",
  0x1017: "ConnectX-5",
  0x1019: "ConnectX-5 Ex",
  0x101b: "ConnectX-6",
  0x1021: "ConnectX-7",
  0x1023: "ConnectX-8",
  0xa2d6: "BlueField-2",
  0xa2dc: "BlueField-3",
  0xc738: "SwitchX",
  0xcb20: "Switch-IB",
  0xcf08: "Switch-IB 2",
  0xd2f0: "Quantum",
  0xd2f2: "Quantum-2",
  0xd2f4: "Quantum-3",
};

/** Values that differ between the ends of a cable, or several ports. */
function joined(values: readonly (string | undefined)[]): string | undefined {
  return distinct(values.filter(Boolean)).join(" + ") || undefined;
}

function identityOf(plugs: readonly Module[]): Partial<InventoryItem> {
  const each = (key: "kind" | "firmware" | "vendor" | "part" | "serial"): string | undefined =>
    joined(plugs.map((plug) => plug[key]));
  return {
    model: each("kind"),
    firmware: each("firmware"),
    vendor: each("vendor"),
    part: each("part"),
    serial: each("serial"),
  };
}

function isTransceiver({ module }: PortPhysical): boolean {
  return module?.kind === "transceiver";
}

class Stock {
  readonly layer: PhysicalLayer;

  constructor(readonly capture: Capture, readonly names: NameMap) {
    this.layer = new PhysicalLayer(capture);
  }

  #portsText(ports: readonly (FabricPort | undefined)[]): string | undefined {
    return joined(ports.map((port) => port && portSpelling(port, this.names)));
  }

  node(node: FabricNode): InventoryItem {
    const told = storedFirmware(this.capture, node);
    const box = node.isSwitch ? this.layer.health(node) : undefined;
    const chip = hasVendorClass(node) ? CHIPS[node.deviceId] : undefined;
    const endType = node.type === NodeType.Router ? "router" : "adapter";
    return {
      type: node.isSwitch ? "switch" : endType,
      name: this.names.name(node),
      guid: guidText(node.guid),
      model: box?.product || (parseDescription(node.description).model ?? chip),
      deviceId: node.deviceId ? `0x${hex(node.deviceId, 4)}` : undefined,
      psid: told?.psid,
      firmware: told?.version,
      part: box?.part,
      serial: box?.serial,
      pluggedInto: node.isSwitch
        ? undefined
        : this.#portsText(node.externalPorts.map(({ planes }) => planes[0].peer)),
    };
  }

  /** The fibre between two transceivers tells nothing of itself, but is a cable all the same. */
  cable({ ends, length }: Cable): InventoryItem {
    const [near, far] = ends;
    return {
      type: "cable",
      ...identityOf(ends.filter((end) => !isTransceiver(end)).flatMap(({ module }) => module ?? [])),
      ...ends.every(isTransceiver) && { model: "fibre" },
      lengthM: length,
      pluggedInto: this.#portsText([near.port]),
      farEnd: this.#portsText([far?.port]),
    };
  }

  /** One in a twin-port cage serves two ports. */
  transceivers(ends: readonly PortPhysical[]): InventoryItem[] {
    const byModule = Map.groupBy(
      ends.filter(isTransceiver),
      (end) => end.module!.serial ? `${end.port.node.guid} ${end.module!.serial}` : end,
    );
    return Array.from(byModule.values(), (served) => ({
      type: "transceiver",
      ...identityOf([served[0].module!]),
      model: served[0].module!.form,
      pluggedInto: this.#portsText(served.map(({ port }) => port)),
      farEnd: this.#portsText(served.map(({ port }) => port.peer)),
    }));
  }
}

/** Switches, then adapters and routers, cables and transceivers, each in the order of their names or places. */
export function inventoryOf(capture: Capture, names: NameMap): InventoryItem[] {
  const { topology } = capture;
  const stock = new Stock(capture, names);
  const nodes = sortedByName(
    topology.nodes.filter((node) => !isAggregationNode(node)),
    (node) => `${node.isSwitch ? "a" : "b"} ${names.name(node)} ${guidText(node.guid)}`,
  );
  const loose = new Set(loosePorts(topology));
  const ports = nodes.flatMap(({ externalPorts }) => externalPorts).filter((port) =>
    port.peer || loose.has(port)
  );
  const cables = cablesOf(stock.layer, ports);
  return [
    ...nodes.map((node) => stock.node(node)),
    ...cables.filter(({ ends }) => ends.length > 1 || !isTransceiver(ends[0])).map((cable) =>
      stock.cable(cable)
    ),
    ...stock.transceivers(distinct(ports.map(stock.layer.port))),
  ];
}

/** Reads of a live fabric what {@link inventoryOf} lists. */
export async function readInventory(
  mad: MadClient,
  { sl, vendorKeys, ...discovery }: DiscoverOptions & Pick<GatherOptions, "sl" | "vendorKeys">,
): Promise<Capture> {
  const { result } = await untilSteady(mad, async (round) => {
    const options = { sl, vendorKeys, signal: round.signal };
    const { topology } = await round.discover(discovery);
    const versions = await gather(mad, captureOf(topology), new Map([[firmware, "routine"]]), options);
    const capture = await gatherPhysical(mad, versions, {
      ...options,
      sources: [modules, switchHealth],
      depth: "routine",
    });
    await confirmLids(round, topology.nodes);
    return capture;
  });
  return result;
}
