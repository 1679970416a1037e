/** Gives a made-up fabric the registers of healthy HDR hardware: cables, optics, error rates and switch sensors. */
import {
  AdaptiveRoutingInfo,
  CAPABILITY_BLOCK,
  GeneralInfo,
  SmpCapability,
  SmpGeneralInfo,
  VendorCapability,
} from "../../../mad/vendor/mellanox/attributes.ts";
import type { Register } from "../../../mad/vendor/mellanox/register.ts";
import * as registers from "../../../mad/vendor/mellanox/registers.ts";
import type { Fields, Values } from "../../../mad/wire/layout.ts";
import type { Capture } from "../../capture/capture.ts";
import { storeRegister } from "../../physical/stored_registers.ts";
import { hasVendorClass } from "../../physical/vendor_class.ts";
import { SOURCES } from "../../sources/table.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";

const UPTIME_SECONDS = 41 * 86_400;
const BITS_PER_SECOND = 200_000_000_000n;
const FANS = 12;
const LANES = [0, 1, 2, 3];
const HDR = 0x40;
const RS_271_WITH_PLR = 13;
const CHIP_16_NM = 3;
const UNPLUGGED = 4;
const NO_ERRORS = 0xff0f;

const encoder = new TextEncoder();

/** A rate as PPCNT holds it: `coefficient` × 10^-`exponent`. */
export function berField(coefficient: number, exponent: number): number {
  return exponent << 8 | coefficient;
}

/** As on real switches, local ports are not in the order of the InfiniBand ports. */
function localPortOf({ node, number }: FabricPort): number {
  return node.isSwitch ? node.portCount + 1 - number : number;
}

export function setPortRegister<F extends Fields>(
  capture: Capture,
  port: FabricPort,
  register: Register<F>,
  values: Partial<Values<F>>,
): void {
  storeRegister(capture.attributes, port.node, register, values, localPortOf(port));
}

/** From 0 to below `range`, and always the same for one port. */
function spread({ lid, number }: FabricPort, salt: number, range: number): number {
  return (Math.imul(lid * 256 + number + 7919 * salt, 0x9e3779b1) >>> 16) % range;
}

function serialOf({ lid, number }: FabricPort): string {
  return `SMP${String(lid).padStart(4, "0")}X${String(number).padStart(3, "0")}`;
}

/** Switches are joined by transceivers, the first two ports have copper, and the other hosts active optical cables. */
function moduleAt(port: FabricPort): Partial<registers.ModulePage> {
  const switchEnd = port.ends.find(({ node }) => node.isSwitch) ?? port;
  const isTrunk = port.ends.every(({ node }) => node.isSwitch);
  const identity = {
    vendor: "Sample",
    revision: encoder.encode("\0\0A1"),
    serial: serialOf(isTrunk ? port : switchEnd),
  };
  if (!isTrunk && switchEnd.number <= 2) {
    return { ...identity, type: 3, technology: 0xa0, part: "DAC-HDR-2M", length: 2 };
  }
  return {
    ...identity,
    ...isTrunk ? { type: 2, part: "SR4-HDR" } : { type: 1, part: "AOC-HDR-10M", length: 10 },
    wavelength: 850,
    monitors: 0x1f,
    temperature: 256 * (42 + spread(port, 0, 12)),
    voltage: 32_500 + spread(port, 1, 700),
    txPower: LANES.map((lane) => 1100 + spread(port, 2 + lane, 300)),
    rxPower: LANES.map((lane) => 800 + spread(port, 6 + lane, 280)),
    txBias: LANES.map((lane) => 3600 + spread(port, 10 + lane, 300)),
    temperatureLimits: [80 * 256, -10 * 256 & 0xffff],
    voltageLimits: [36_300, 29_700],
    rxPowerLimits: [3467, 91],
    txPowerLimits: [3467, 141],
    txBiasLimits: [5000, 2000],
  };
}

function equipPort(capture: Capture, port: FabricPort): void {
  const set = <F extends Fields>(register: Register<F>, values: Partial<Values<F>>): void =>
    setPortRegister(capture, port, register, values);
  if (port.node.isSwitch) set(registers.PortMapping, { ibPort: port.number });
  set(registers.LaneMapping, { width: LANES.length, txLanes: LANES });
  set(registers.ModulePage, port.peer ? moduleAt(port) : { type: UNPLUGGED });
  set(registers.TroubleshootingPage, port.peer ? {} : { code: 1024, message: "Cable is unplugged" });
  set(registers.LinkDownPage, {});
  if (!port.peer) return;
  const rawBer = berField(1 + spread(port, 14, 9), 8 + spread(port, 15, 2));
  const bins = [0, 1, 2, 3, 4, 5, 6, 7];
  set(registers.OperationPage, { speed: HDR, fec: RS_271_WITH_PLR });
  set(registers.PhysicalStatistics, {
    millisecondsSinceClear: BigInt(1000 * UPTIME_SECONDS),
    receivedBits: BigInt(UPTIME_SECONDS) * BITS_PER_SECOND,
    rawBer,
    laneRawBer: LANES.map(() => rawBer),
    effectiveBer: NO_ERRORS,
    symbolBer: NO_ERRORS,
  });
  set(registers.HistogramBins, { count: bins.length, least: bins, most: bins });
  set(registers.FecHistogram, { blocks: [261_400_000_000_000n, 6_900_000_000n, 93_000n, 4n] });
}

function equipSwitch(capture: Capture, node: FabricNode): void {
  const own = node.ports[0]!;
  const degrees = 55 + spread(own, 0, 9);
  const serial = serialOf(own);
  storeRegister(capture.attributes, node, registers.SystemInfo, {
    serial,
    part: "SAMPLE-HDR",
    revision: "A1",
    product: "Sample switch",
  });
  storeRegister(capture.attributes, node, registers.Sensors, { present: 1n });
  storeRegister(capture.attributes, node, registers.Temperature, {
    name: "asic",
    now: 8 * degrees,
    peak: 8 * (degrees + 4),
    limit: 8 * 105,
  });
  storeRegister(capture.attributes, node, registers.Fans, { present: 2 ** (FANS + 1) - 2 });
  storeRegister(capture.attributes, node, registers.FanAlarms, {});
  for (let fan = 1; fan <= FANS; fan++) {
    storeRegister(capture.attributes, node, registers.FanSpeed, { rpm: 5400 + spread(own, fan, 900) }, fan);
  }
  storeRegister(capture.attributes, node, registers.PowerSupplies, {
    presence: [5, 5],
    output: [1, 1],
    hasWatts: [1, 1],
    watts: [120 + spread(own, 1, 20), 120 + spread(own, 2, 20)],
    serials: ["A", "B"].map((supply) => encoder.encode(serial + supply)),
  });
  const capabilities = SmpGeneralInfo.encode({ capabilityMask: [SmpCapability.AdaptiveRouting] });
  capture.attributes.set(node, SmpGeneralInfo, { modifier: CAPABILITY_BLOCK }, capabilities);
  capture.attributes.set(node, AdaptiveRoutingInfo, {}, AdaptiveRoutingInfo.encode({ groupCap: 2048 }));
}

/** Every port must have its LID. The result shares the store of the capture that is given. */
export function equip(capture: Capture): Capture {
  const { topology, attributes } = capture;
  for (const node of topology.nodes.filter(hasVendorClass)) {
    const capabilityMask = [VendorCapability.AccessRegister];
    attributes.set(
      node,
      GeneralInfo,
      {},
      GeneralInfo.encode({ capabilityMask }, attributes.get(node, GeneralInfo)),
    );
    storeRegister(capture.attributes, node, registers.ChipInfo, {
      technology: CHIP_16_NM,
      uptimeSeconds: UPTIME_SECONDS,
    });
    for (const port of node.externalPorts) equipPort(capture, port);
    if (node.isSwitch) equipSwitch(capture, node);
  }
  return { ...capture, parts: SOURCES.map(({ name }) => name) };
}
