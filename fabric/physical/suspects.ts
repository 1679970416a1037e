/** Which part of a link to suspect, and what to do about it. */
import type { NameMap } from "../naming/name_map.ts";
import type { PortPhysical } from "./layer.ts";
import { isModuleFault } from "./link_history.ts";
import type { Excursion } from "./optical_faults.ts";

export interface Suspicion {
  /** What completes "Suspect", such as `the fibre`. */
  readonly suspect: string;
  readonly action: string;
}

function isSeparable(ends: readonly PortPhysical[]): boolean {
  return ends.some(({ module }) => module?.kind === "transceiver");
}

/** Whether the firmware, or the module itself, says that the module has failed. */
export function hasFailedModule({ module, troubleshooting }: PortPhysical): boolean {
  return module?.state === "fault" || (troubleshooting !== undefined && isModuleFault(troubleshooting));
}

function ofModule(end: PortPhysical, names: NameMap, first = "Reseat it"): Suspicion {
  const [what, replacement] = isSeparable([end]) ? ["transceiver", "it"] : ["cable's end", "the cable"];
  return {
    suspect: `the ${what} in ${names.port(end.port)}`,
    action: `${first}. If that does not help, replace ${replacement}.`,
  };
}

function ofReceivedLight(
  { end, isHigh, sent }: Excursion,
  ends: readonly PortPhysical[],
  names: NameMap,
): Suspicion {
  if (!isSeparable(ends)) {
    return {
      suspect: "the cable",
      action: "Its fibres cannot be cleaned: look for a sharp bend, and replace it.",
    };
  }
  if (isHigh) {
    return {
      suspect: `the choice of transceivers, since too much light reaches ${names.port(end.port)}`,
      action: "Make sure that both are of the same type, and rated for such a short fibre.",
    };
  }
  const clean =
    "Inspect and clean the connectors at both ends, and at any patch panel. Then replace the fibre";
  return sent ? { suspect: "the fibre, and not the transceivers", action: `${clean}.` } : {
    suspect: "the fibre, or else the far transceiver, which does not report its transmit power",
    action: `${clean}, and last the far transceiver.`,
  };
}

/** A fault in a module explains whatever the far end receives, so it goes first. Undefined if the optics are healthy. */
export function opticalSuspicion(
  ends: readonly PortPhysical[],
  excursions: readonly Excursion[],
  names: NameMap,
): Suspicion | undefined {
  const hot = excursions.find(({ quantity }) => quantity === "temperature");
  if (hot) return ofModule(hot.end, names, "Check the airflow around it");
  const failed = ends.find(hasFailedModule) ?? excursions.find(({ quantity }) => quantity !== "rxPower")?.end;
  if (failed) return ofModule(failed, names);
  return excursions.length ? ofReceivedLight(excursions[0], ends, names) : undefined;
}

/** For errors that the optics do not explain. A port counts those that it receives. */
export function errorSuspicion(
  ends: readonly PortPhysical[],
  receivers: readonly PortPhysical[],
  names: NameMap,
): Suspicion {
  const [receiver] = receivers;
  const medium = isSeparable(ends) ? "the fibre" : "the cable";
  const first = isSeparable(ends) ? "Clean and reseat" : "Reseat";
  if (receivers.length > 1) {
    return {
      suspect: `${medium}, since both directions have errors`,
      action: `${first} it at both ends. If the rates stay high once cleared, replace it.`,
    };
  }
  const sender = receiver.port.peer ? names.port(receiver.port.peer) : "the far end";
  return {
    suspect: `the path into ${names.port(receiver.port)}, since only that end receives errors`,
    action:
      `${first} ${medium} there, and then at ${sender}. If the rate stays high once cleared, swap its ends: ` +
      "if the errors move, replace it, and if they stay, suspect a module or the port.",
  };
}
