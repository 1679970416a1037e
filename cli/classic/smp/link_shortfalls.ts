/** The ways in which a link runs below what both of its ends have enabled. */
import {
  activeSpeed,
  activeWidth,
  FDR10,
  signallingText,
  type Speed,
  SPEEDS,
  WIDTHS,
} from "../../../fabric/topology/link.ts";
import { widthText } from "../../../mad/attributes/formats.ts";
import { MlnxExtPortInfo, PortInfo } from "../../../mad/attributes/port_info.ts";
import type { PortEnd } from "./port_end.ts";

/** The codes that enable whatever is supported. */
const ALL = { width: 255, speed: 15, extendedSpeed: 31, extendedSpeed2: 7 } as const;
const EXTENDED_SPEEDS_DISABLED = 30;

function enabled(end: PortEnd, quality: keyof typeof ALL): number {
  const code = PortInfo.fields[`${quality}Enabled`].get(end.info);
  return code === ALL[quality] ? PortInfo.fields[`${quality}Supported`].get(end.info) : code;
}

/** The mask of the speeds that a port may use, among those that this field states. */
function enabledSpeeds(end: PortEnd, field: Speed["field"]): number {
  switch (field) {
    case "base":
      return enabled(end, "speed");
    case "fdr10":
      return end.mlnxInfo ? MlnxExtPortInfo.fields.speedEnabled.get(end.mlnxInfo) : 0;
    case "extended": {
      const mask = end.hasExtendedSpeeds ? enabled(end, "extendedSpeed") : 0;
      return mask === EXTENDED_SPEEDS_DISABLED ? 0 : mask;
    }
    case "extended2":
      return end.hasExtendedSpeeds2 ? enabled(end, "extendedSpeed2") : 0;
  }
}

function speedText(speed: Speed): string {
  return speed === FDR10 ? "FDR10" : signallingText(speed);
}

/** A link runs above what is enabled when a setting has changed, and waits for a reset. */
function shortfall(active: string, best: string, isAbove: boolean): string {
  return `the link runs at ${active}, though both ends allow ${isAbove ? "only " : ""}${best}`;
}

export function linkShortfalls(near: PortEnd, far: PortEnd): string[] {
  const found: string[] = [];
  const width = activeWidth(near);
  const bestWidth = WIDTHS.findLast(({ code }) => enabled(near, "width") & enabled(far, "width") & code);
  if (bestWidth && bestWidth !== width) {
    found.push(shortfall(widthText(width.code), widthText(bestWidth.code), width.lanes > bestWidth.lanes));
  }
  const { info, endPortInfo, mlnxInfo = new Uint8Array(MlnxExtPortInfo.bytes) } = near;
  const speed = activeSpeed({ info, endPortInfo, mlnxInfo });
  const bestSpeed = SPEEDS.findLast(({ field, code }) =>
    enabledSpeeds(near, field) & enabledSpeeds(far, field) & code
  );
  if (bestSpeed && bestSpeed !== speed) {
    const isAbove = SPEEDS.indexOf(speed) > SPEEDS.indexOf(bestSpeed);
    found.push(shortfall(speedText(speed), speedText(bestSpeed), isAbove));
  }
  return found;
}
