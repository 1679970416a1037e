/** What to do about a link, and the command lines for it, which must work as they are printed. */
import { guidText, hex } from "../../base/text.ts";
import { Reset } from "../../mad/clients/performance.ts";
import type { CounterName, CounterReading } from "../counters/reading.ts";
import { TargetResolver } from "../naming/targets.ts";
import { isInChassis, isInChip } from "../topology/internal_links.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Evidence } from "./evidence.ts";

export const RESEAT = "Reseat the cable at both ends, and then replace it.";
export const RESWEEP = "Make the subnet manager sweep again (opensm does on SIGHUP)";

/** `forCable`, unless the link has no cable. */
export function linkAction(link: FabricPort, forCable: string): string {
  if (isInChip(link)) return "This link is inside the switch's chip. Look at the switch's log and firmware.";
  if (!isInChassis(link)) return forCable;
  return "This link is inside the chassis. Look at the switch's log, and have the boards at its ends serviced.";
}

/** A command of ours that leaves by the same local port as the check did. */
export function commandLine({ live }: Evidence, name: string, ...words: (string | number)[]): string {
  const local = live?.localPort;
  const choice = local?.siblings?.length ? ["-C", local.device, "-P", local.number] : [];
  return ["ibtool", name, ...choice, ...words].join(" ");
}

/** The operands that name a port: by its GUID, which stays when LIDs move. */
function operandsOf(port: FabricPort): (string | number)[] {
  return port.guid ? ["-G", guidText(port.guid), port.number] : [port.lid, port.number];
}

export function portStateCommand(
  evidence: Evidence,
  port: FabricPort,
  ...words: (string | number)[]
): string {
  return commandLine(evidence, "ibportstate", ...operandsOf(port), ...words);
}

export function undrainCommand(evidence: Evidence, ports: readonly FabricPort[]): string {
  const resolver = new TargetResolver(evidence.topology, evidence.names);
  return commandLine(evidence, "undrain", ...ports.map((port) => resolver.operand(port)), "--write");
}

/** Resets these counters of one port, and with any error counter the others. Its traffic counters stay. */
export function clearCountersCommands(
  evidence: Evidence,
  port: FabricPort,
  reading: CounterReading,
  counters: readonly CounterName[],
): string[] {
  const clear = (mask: number, ...flags: string[]): string =>
    commandLine(evidence, "perfquery", "-R", ...flags, ...operandsOf(port), "0x" + hex(mask, 4));
  const masks: Partial<Record<CounterName, number>> = {
    xmitWait: Reset.XmitWait,
    qp1Dropped: Reset.Qp1Dropped,
  };
  const basic = clear(counters.reduce((mask, name) => mask | (masks[name] ?? Reset.Errors), 0));
  // Whatever its mask, perfquery -x resets all the 64-bit error counters, and PortXmitWait.
  return reading.support.wide.symbolErrors ? [basic, clear(Reset.ExtendedErrors, "-x")] : [basic];
}
