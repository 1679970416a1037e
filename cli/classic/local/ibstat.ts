import { guidText, printable, unsignedOf } from "../../../base/text.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import { readSysfs } from "../../../ffi/sysfs.ts";
import { physicalStateText, stateText } from "../../../mad/attributes/formats.ts";
import { listLocalDevices, type LocalDevices, otherKindsText } from "../../../mad/transport/local_ports.ts";
import type { LocalDevice, LocalPort } from "../../../mad/transport/transport.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { command, flag } from "../../core/command.ts";
import { connectionOptions } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { ExitError } from "../../core/failures.ts";
import { loadNames, nameMapOption } from "../../core/settings_file.ts";
import { strictOption } from "../common/target.ts";
import { lowerHex } from "../common/transcript.ts";

const KINDS = ["???", "CA", "Switch", "Router", "iWARP RNIC"];
const STATES = ["???", "Down", "Initializing", "Armed", "Active"];
const FAILED = 255;
const { config, verbose, debug, fabric } = connectionOptions;

interface Machine extends LocalDevices {
  /** As sysfs spells it: `40 Gb/sec (4X FDR10)`. */
  rateOf(port: LocalPort): string | undefined;
}

export default command({
  operands: "[device [port]]",
  examples: ["", "mlx5_0 1", "--list_of_cas"],
  options: {
    list: flag("-l, --list_of_cas", "list only the devices' names"),
    short: flag("-s, --short", "leave out the ports"),
    portList: flag("-p, --port_list", "list only the ports' GUIDs"),
    ...strictOption,
    ...nameMapOption,
    ...{ config, verbose, debug, fabric },
  },
  async run(options, [name, portText], context) {
    const machine = await machineOf(options.fabric, context);
    const names = loadNames(options, context);
    const onlyNames = options.list && !options.portList;
    const { devices, unreadable } = select(machine, name, onlyNames, context);
    const onePort = portText !== undefined && !options.short && !options.list && !options.portList;
    const shown = onePort ? [withPort(devices[0], portText)] : devices;
    const isFdr10 = (port: LocalPort): boolean => /fdr10\)/i.test(machine.rateOf(port) ?? "");
    const lines = (): string[] => {
      if (options.portList) {
        return shown.flatMap(({ ports }) => ports).flatMap(({ guid }) => guid ? guidText(guid) : []);
      }
      if (options.list) return [...shown, ...unreadable].map(({ name }) => printable(name)).sort();
      return shown.flatMap((device) => {
        const ports = options.short ? [] : device.ports.map((port) => portLines(port, isFdr10(port)));
        if (onePort) return [`${kindOf(device)}: '${printable(device.name)}'`, ...ports[0]];
        return [
          ...deviceLines(device),
          ...ports.flatMap(([heading, ...rest]) => ["\t" + heading, ...rest.map((line) => "\t\t" + line)]),
        ];
      });
    };
    return {
      text: (out) => lines().forEach((line) => out.line(line)),
      json: () => ({ devices: shown.map((device) => deviceJson(device, names, isFdr10)), unreadable }),
    };
  },
});

async function machineOf(fabric: string | undefined, context: Context): Promise<Machine> {
  if (fabric === undefined) {
    return {
      ...listLocalDevices(),
      rateOf: ({ device, number }) => readSysfs(`${device}/ports/${number}/rate`),
    };
  }
  const { device, rate } = await (await import("./saved_device.ts")).savedDevice(fabric, context);
  return { devices: [device], unreadable: [], rateOf: () => rate };
}

/** The named device, or all. A broken one is a warning, unless there is nothing else to show. */
function select(
  all: LocalDevices,
  name: string | undefined,
  onlyNames: boolean,
  context: Context,
): LocalDevices {
  const isWanted = (device: { name: string }): boolean => name === undefined || device.name === name;
  const devices = all.devices.filter(isWanted);
  const unreadable = all.unreadable.filter(isWanted);
  if (devices.length + unreadable.length === 0) {
    const others = all.otherKinds?.filter((name) => isWanted({ name })) ?? [];
    const why = others.length ? otherKindsText(others) : undefined;
    if (name !== undefined) throw new ExitError(why ?? `there is no device "${name}"; -l lists them`, FAILED);
    context.incomplete(
      `no InfiniBand or RoCE device found; ${why ?? "load the adapter's driver, such as mlx5_ib"}`,
    );
  } else if (devices.length === 0 && !onlyNames) {
    throw new ExitError(unreadable.map(({ reason }) => reason).join("; "), FAILED);
  }
  for (const { reason } of unreadable) context.incomplete(reason);
  for (const { reason } of devices.flatMap(({ unreadablePorts = [] }) => unreadablePorts)) {
    context.incomplete(reason);
  }
  for (const device of devices.filter(({ nodeGuid }) => nodeGuid === 0n)) {
    context.warn(`${device.name} has a node GUID of zero, so none has been assigned to it`);
  }
  return { devices, unreadable };
}

function withPort(device: LocalDevice, text: string): LocalDevice {
  const ports = device.ports.filter(({ number }) => BigInt(number) === unsignedOf(text));
  if (ports.length) return { ...device, ports };
  const known = portNumbers(device);
  // The cause has been given already.
  if (known.includes(Number(unsignedOf(text)))) throw new ExitError("", FAILED);
  throw new ExitError(`${device.name} has no port ${text}; it has ${known.join(", ")}`, FAILED);
}

function portNumbers({ ports, unreadablePorts = [] }: LocalDevice): number[] {
  return [...ports, ...unreadablePorts].map(({ number }) => number).sort((a, b) => a - b);
}

function kindOf({ nodeType }: LocalDevice): string {
  return KINDS[nodeType] ?? KINDS[0];
}

/** The kernel's rate is read as a whole number, which loses the half of 1X SDR. */
function rateOf({ rate }: LocalPort): number {
  return rate === 2 ? 2.5 : rate;
}

function deviceLines(device: LocalDevice): string[] {
  return [
    `${kindOf(device)} '${printable(device.name)}'`,
    `\t${kindOf(device)} type: ${printable(device.model)}`,
    `\tNumber of ports: ${portNumbers(device).at(-1) ?? 0}`,
    `\tFirmware version: ${printable(device.firmwareVersion)}`,
    `\tHardware version: ${printable(device.hardwareVersion)}`,
    `\tNode GUID: ${guidText(device.nodeGuid)}`,
    `\tSystem image GUID: ${guidText(device.systemGuid)}`,
  ];
}

function physicalText(state: number): string {
  if (state === 0) return "No state change";
  return state > 7 ? "???" : physicalStateText(state);
}

function portLines(port: LocalPort, isFdr10: boolean): string[] {
  return [
    `Port ${port.number}:`,
    `State: ${STATES[port.state] ?? "???"}`,
    `Physical state: ${physicalText(port.physicalState)}`,
    `Rate: ${rateOf(port)}${isFdr10 ? " (FDR10)" : ""}`,
    `Base lid: ${port.lid}`,
    `LMC: ${port.lmc}`,
    `SM lid: ${port.smLid}`,
    `Capability mask: ${lowerHex(port.capabilityMask, 8)}`,
    `Port GUID: ${guidText(port.guid)}`,
    `Link layer: ${printable(port.linkLayer)}`,
  ];
}

function deviceJson(device: LocalDevice, names: NameMap, isFdr10: (port: LocalPort) => boolean): Json {
  return {
    device: device.name,
    name: names.names.get(device.nodeGuid),
    type: kindOf(device),
    model: device.model,
    firmwareVersion: device.firmwareVersion,
    hardwareVersion: device.hardwareVersion,
    nodeGuid: guidText(device.nodeGuid),
    systemGuid: guidText(device.systemGuid),
    ports: device.ports.map((port) => ({
      port: port.number,
      state: stateText(port.state),
      physicalState: physicalStateText(port.physicalState),
      rateGbps: rateOf(port),
      fdr10: isFdr10(port),
      lid: port.lid,
      lmc: port.lmc,
      smLid: port.smLid,
      capabilityMask: port.capabilityMask,
      portGuid: guidText(port.guid),
      linkLayer: port.linkLayer,
    })),
    unreadablePorts: device.unreadablePorts?.map(({ number, reason }) => ({ port: number, reason })) ?? [],
  };
}
