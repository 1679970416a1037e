/** The width and speed of a link: what it runs at, and the best that both ends support. */
import { extendedSpeed2Text, extendedSpeedText, speedText } from "../../mad/attributes/formats.ts";
import {
  Capability,
  Capability2,
  MlnxExtPortInfo,
  PortInfo,
  PortState,
} from "../../mad/attributes/port_info.ts";
import { type FabricPort, UNREAD } from "./topology.ts";

const port = PortInfo.fields;
const mlnx = MlnxExtPortInfo.fields;

/** The bytes of PortInfo that hold the states, and the active and supported widths and speeds. */
const LINK_BYTES = [
  ...new Set(
    [
      port.widthSupported,
      port.widthActive,
      port.state,
      port.physicalState,
      port.speedActive,
      port.extendedSpeed2Active,
      port.extendedSpeedActive,
    ].map(({ at }) => at >> 3),
  ),
];

export interface Width {
  readonly code: number;
  /** 0 for an unknown code. */
  readonly lanes: number;
}

/** The field that states a speed. Each later one overrides those before it. */
export type SpeedField = "base" | "fdr10" | "extended" | "extended2";

export interface Speed {
  readonly field: SpeedField;
  readonly code: number;
  /** Undefined for an unknown code. */
  readonly name?: string;
  /** The nominal Gb/s of one lane, from which products are named: 4X HDR is 200. */
  readonly laneGbps: number;
  /** Where they differ from the nominal rate: see {@link byteRates}. */
  readonly signalledMbps?: number;
  readonly dataMbps?: number;
}

/** Narrowest first, which is not the order of the codes. */
export const WIDTHS: readonly Width[] = [
  { code: 1, lanes: 1 },
  { code: 16, lanes: 2 },
  { code: 2, lanes: 4 },
  { code: 4, lanes: 8 },
  { code: 8, lanes: 12 },
];

const QDR: Speed = { field: "base", code: 4, name: "QDR", laneGbps: 10, dataMbps: 8000 };
export const FDR10: Speed = { field: "fdr10", code: 1, name: "FDR10", laneGbps: 10, signalledMbps: 10312.5 };

/** Slowest first. */
export const SPEEDS: readonly Speed[] = [
  { field: "base", code: 1, name: "SDR", laneGbps: 2.5, dataMbps: 2000 },
  { field: "base", code: 2, name: "DDR", laneGbps: 5, dataMbps: 4000 },
  QDR,
  FDR10,
  { field: "extended", code: 1, name: "FDR", laneGbps: 14, signalledMbps: 14062.5, dataMbps: 13640 },
  { field: "extended", code: 2, name: "EDR", laneGbps: 25, signalledMbps: 25781.25 },
  { field: "extended", code: 4, name: "HDR", laneGbps: 50 },
  { field: "extended", code: 8, name: "NDR", laneGbps: 100 },
  { field: "extended2", code: 1, name: "XDR", laneGbps: 200 },
];

function speedOf(field: SpeedField, code: number): Speed {
  for (const speed of SPEEDS) if (speed.code === code && speed.field === field) return speed;
  return { field, code, laneGbps: 0 };
}

/** How many of the two extensions of the speed fields are valid, given the PortInfo with the capabilities. */
function extensions(endPortInfo: Uint8Array): number {
  const mask = port.capabilityMask.get(endPortInfo);
  if (!(mask & Capability.ExtendedSpeeds)) return 0;
  const mask2 = mask & Capability.Mask2 ? port.capabilityMask2.get(endPortInfo) : 0;
  return mask2 & Capability2.ExtendedSpeeds2 ? 2 : 1;
}

type PortBytes = Pick<FabricPort, "info" | "endPortInfo" | "mlnxInfo">;

export function activeWidth({ info }: Pick<FabricPort, "info">): Width {
  const code = port.widthActive.get(info);
  for (const width of WIDTHS) if (width.code === code) return width;
  return { code, lanes: 0 };
}

/** Stale on a port that is down. */
export function activeSpeed({ info, endPortInfo, mlnxInfo }: PortBytes): Speed {
  const valid = extensions(endPortInfo);
  const extended2 = valid > 1 && port.extendedSpeed2Active.get(info);
  if (extended2) return speedOf("extended2", extended2);
  const extended = valid > 0 && port.extendedSpeedActive.get(info);
  if (extended) return speedOf("extended", extended);
  return mlnx.speedActive.get(mlnxInfo) & FDR10.code ? FDR10 : speedOf("base", port.speedActive.get(info));
}

export function widthName({ lanes, code }: Width): string {
  return lanes ? `${lanes}X` : `undefined (${code})`;
}

export function speedName(speed: Speed): string {
  return speed.name ?? signallingText(speed);
}

/** The width and the speed of a link. */
export interface Mode {
  readonly width: Width;
  readonly speed: Speed;
}

function tellsMode({ isRead, state }: FabricPort): boolean {
  return isRead && state !== PortState.Down;
}

/** What a link runs at, by whichever end was read. Undefined if it is down, or its file gives no rate. */
export function activeMode(link: FabricPort): Mode | undefined {
  const end = tellsMode(link) ? link : link.peer;
  if (!end || !tellsMode(end)) return undefined;
  const mode = { width: activeWidth(end), speed: activeSpeed(end) };
  return mode.width.code || mode.speed.code ? mode : undefined;
}

/** `4X HDR`. */
export function modeText({ width, speed }: Mode): string {
  return `${widthName(width)} ${speedName(speed)}`;
}

/** The nominal Gb/s; 0 if a code is unknown. */
export function modeGbps({ width, speed }: Mode): number {
  return width.lanes * speed.laneGbps;
}

/** The nominal Gb/s of what a link runs at. Undefined as for {@link activeMode}. */
export function activeGbps(link: FabricPort): number | undefined {
  const mode = activeMode(link);
  return mode && modeGbps(mode);
}

/** Whether only MlnxExtPortInfo can tell this port's speed: FDR10 shows as QDR in PortInfo. */
export function looksLikeQdr({ info, endPortInfo }: PortBytes): boolean {
  return port.speedActive.get(info) === QDR.code &&
    activeSpeed({ info, endPortInfo, mlnxInfo: UNREAD }) === QDR;
}

/** The nominal rate of a link in Gb/s, or undefined if a code is unknown. */
export function rateGbps(end: PortBytes): number | undefined {
  return activeWidth(end).lanes * activeSpeed(end).laneGbps || undefined;
}

/** The widest that both ends support. Every port can do 1X. */
export function bestWidth(a: PortBytes, b: PortBytes): Width {
  const common = port.widthSupported.get(a.info) & port.widthSupported.get(b.info);
  return WIDTHS.findLast((width) => common & width.code) ?? WIDTHS[0];
}

function highestBit(mask: number): number {
  return 1 << (31 - Math.clz32(mask || 1));
}

/** The fastest that both ends support. Every port can do SDR. */
export function bestSpeed(a: PortBytes, b: PortBytes): Speed {
  const valid = Math.min(extensions(a.endPortInfo), extensions(b.endPortInfo));
  const extended2 = valid > 1 &&
    port.extendedSpeed2Supported.get(a.info) & port.extendedSpeed2Supported.get(b.info);
  if (extended2) return speedOf("extended2", highestBit(extended2));
  const ours = port.extendedSpeedSupported.get(a.info);
  const theirs = port.extendedSpeedSupported.get(b.info);
  if (valid > 0 && ours && theirs) return speedOf("extended", highestBit(ours & theirs));
  if (mlnx.speedSupported.get(a.mlnxInfo) & mlnx.speedSupported.get(b.mlnxInfo) & FDR10.code) return FDR10;
  return speedOf("base", highestBit(port.speedSupported.get(a.info) & port.speedSupported.get(b.info)));
}

/** Whether a port's own field for `speed` shows it as active. */
export function runsAt({ info, mlnxInfo }: PortBytes, speed: Speed): boolean {
  const active = speed.field === "fdr10" ? mlnx.speedActive.get(mlnxInfo) : {
    base: port.speedActive,
    extended: port.extendedSpeedActive,
    extended2: port.extendedSpeed2Active,
  }[speed.field].get(info);
  return (active & speed.code) !== 0;
}

/** Whether two ports have the same states, widths and speeds, so that text about those can be reused. */
export function haveSameLink(a: PortBytes, b: PortBytes): boolean {
  for (let index = 0; index < LINK_BYTES.length; index++) {
    if (a.info[LINK_BYTES[index]] !== b.info[LINK_BYTES[index]]) return false;
  }
  const ours = a.endPortInfo;
  const theirs = b.endPortInfo;
  return a.mlnxInfo === b.mlnxInfo && (ours === theirs || extensions(ours) === extensions(theirs));
}

/** The signalling rate of one lane, as iblinkinfo prints it. An unknown code shows its raw value. */
export function signallingText({ field, code }: Speed): string {
  if (field === "fdr10") return "10.0 Gbps (FDR10)";
  return { base: speedText, extended: extendedSpeedText, extended2: extendedSpeed2Text }[field](code);
}

/** What a link carries, in bytes a second. */
export interface ByteRates {
  readonly signalled: number;
  /** What the encoding leaves for data: 32 of the 40 Gb/s of 4X QDR. */
  readonly data: number;
}

/** Of a link that is down. */
export const NO_RATES: ByteRates = { signalled: 0, data: 0 };

const BYTES_PER_MEGABIT = 125_000;

/** Undefined for a speed with no name. */
export function byteRates({ width: { lanes }, speed }: Mode): ByteRates | undefined {
  if (speed.name === undefined) return undefined;
  const rate = (laneMbps = 1000 * speed.laneGbps): number => lanes * laneMbps * BYTES_PER_MEGABIT;
  return { signalled: rate(speed.signalledMbps), data: rate(speed.dataMbps) };
}

/** The Gb/s of data that a link carries. Undefined if it is down, or its rate is not known. */
export function dataGbps(link: FabricPort): number | undefined {
  const mode = activeMode(link);
  const bytes = mode && byteRates(mode)?.data;
  return bytes ? bytes / nominalByteRate(1) : undefined;
}

/** The mode in a text such as `40 Gb/sec (4X QDR)`, from sysfs. Older kernels leave out the name of SDR. */
export function modeInText(text: string): Mode | undefined {
  const [, lanes, name = "SDR"] = /\b(\d+)X(?: (\w+))?/.exec(text) ?? [];
  const width = WIDTHS.find((width) => width.lanes === Number(lanes));
  const speed = SPEEDS.find((speed) => speed.name === name);
  return width && speed && { width, speed };
}

/** Bytes a second at a nominal rate. That of Ethernet is its data rate. */
export function nominalByteRate(gbps: number): number {
  return 1000 * gbps * BYTES_PER_MEGABIT;
}

/** Makes a port's bytes state a width and speed, and no support for better. For files that hold only those. */
export function stateLink({ info, endPortInfo, mlnxInfo }: PortBytes, width: Width, speed: Speed): void {
  const upTo = (code: number): number => 2 * code - 1;
  const widths = width.code | 1;
  const base = speed.field === "base" ? speed.code : QDR.code;
  port.widthActive.set(info, width.code);
  port.widthSupported.set(info, widths);
  port.widthEnabled.set(info, widths);
  port.speedActive.set(info, base);
  port.speedSupported.set(info, base && upTo(base));
  port.speedEnabled.set(info, base && upTo(base));
  if (speed.field === "base") return;
  if (speed.field === "fdr10") {
    MlnxExtPortInfo.encode({ speedActive: 1, speedSupported: 1, speedEnabled: 1 }, mlnxInfo);
    return;
  }
  const isSecond = speed.field === "extended2";
  const code = isSecond ? 8 : speed.code;
  port.extendedSpeedActive.set(info, code);
  port.extendedSpeedSupported.set(info, upTo(code));
  port.extendedSpeedEnabled.set(info, upTo(code));
  const capabilities = Capability.ExtendedSpeeds | (isSecond ? Capability.Mask2 : 0);
  port.capabilityMask.set(endPortInfo, port.capabilityMask.get(endPortInfo) | capabilities);
  if (!isSecond) return;
  PortInfo.encode({ extendedSpeed2Active: 1, extendedSpeed2Supported: 1, extendedSpeed2Enabled: 1 }, info);
  port.capabilityMask2.set(endPortInfo, Capability2.ExtendedSpeeds2);
}
