/** A fabric changes while it is being read. This tells how a port now differs from what a sweep saw. */
import { physicalStateText, stateText } from "../../mad/attributes/formats.ts";
import { Capability, PhysicalState, PortInfo } from "../../mad/attributes/port_info.ts";
import type { MadClient, RequestOptions } from "../../mad/engine/client.ts";
import { MadError } from "../../mad/wire/errors.ts";
import type { DirectedRoute } from "../../mad/wire/route.ts";
import { activeSpeed, activeWidth, modeText } from "../topology/link.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricPort } from "../topology/topology.ts";

export interface Change {
  readonly kind: "down" | "up" | "state" | "rate" | "lid" | "manager" | "silent" | "heard" | "tables";
  /** As the sweep saw it. For a change in a whole node, its first end port. */
  readonly port: FabricPort;
  /** What happened, as in `went down`. */
  readonly text: string;
}

const { state, physicalState, lid, lmc, smLid, capabilityMask } = PortInfo.fields;

function rateText(port: FabricPort, info: Uint8Array): string {
  const { mlnxInfo } = port;
  const endPortInfo = port.node.isSwitch ? port.endPortInfo : info;
  return modeText({ width: activeWidth({ info }), speed: activeSpeed({ info, endPortInfo, mlnxInfo }) });
}

/** How a port's PortInfo now differs from the one that it holds. A link that keeps training has not changed. */
export function changeIn(port: FabricPort, now: Uint8Array): Change | undefined {
  const differs = (field: typeof state): boolean => field.get(now) !== field.get(port.info);
  const isUp = physicalState.get(now) === PhysicalState.LinkUp;
  if (port.number > 0 && isUp !== port.isLinkUp) {
    return isUp ? { kind: "up", port, text: "came up" } : { kind: "down", port, text: "went down" };
  }
  const isEndPort = port.number === 0 || !port.node.isSwitch;
  if (isEndPort && (differs(lid) || differs(lmc))) {
    return { kind: "lid", port, text: `changed its LID from ${port.lid} to ${lid.get(now)}` };
  }
  if (isEndPort && differs(smLid) && !differs(state)) {
    return { kind: "manager", port, text: `changed its subnet manager to LID ${smLid.get(now)}` };
  }
  if (isEndPort && (capabilityMask.get(now) ^ capabilityMask.get(port.info)) & Capability.Sm) {
    const verb = capabilityMask.get(now) & Capability.Sm ? "started" : "stopped";
    return { kind: "manager", port, text: `${verb} running a subnet manager` };
  }
  if (differs(state)) {
    return {
      kind: "state",
      port,
      text: `went from ${stateText(port.state)} to ${stateText(state.get(now))}`,
    };
  }
  if (
    differs(physicalState) &&
    [now, port.info].some((info) => physicalState.get(info) === PhysicalState.Disabled)
  ) {
    return { kind: "state", port, text: `is now ${physicalStateText(physicalState.get(now))}` };
  }
  if (!isUp || !RATE_FIELDS.some(differs)) return undefined;
  return { kind: "rate", port, text: `went from ${rateText(port, port.info)} to ${rateText(port, now)}` };
}

const RATE_FIELDS = [
  PortInfo.fields.widthActive,
  PortInfo.fields.speedActive,
  PortInfo.fields.extendedSpeedActive,
  PortInfo.fields.extendedSpeed2Active,
];

/** Reads a port again that answered before, and says how it has changed, if it has. */
export function reread(
  mad: MadClient,
  port: FabricPort,
  route: DirectedRoute,
  options: RequestOptions,
  done: (change: Change | undefined) => void,
): void {
  const request = { ...options, attribute: PortInfo, route, modifier: port.number, node: port.node };
  mad.submit(request, (reply) => {
    if (!(reply instanceof MadError)) done(changeIn(port, reply.subarray(PortInfo.class.dataOffset)));
    else done(reply.kind === "timeout" ? { kind: "silent", port, text: "stopped answering" } : undefined);
  });
}

/** {@link reread} for many ports at once. `onChange` hears of each change as soon as it is seen. */
export function rereadAll(
  mad: MadClient,
  ports: Iterable<FabricPort>,
  options: RequestOptions,
  onChange: (change: Change) => void,
): Promise<void> {
  const known = [...ports].filter((port) => port.isRead && port.route);
  let left = known.length;
  return new Promise((resolve) => {
    if (left === 0) resolve();
    const take = (change: Change | undefined): void => {
      if (change) onChange(change);
      left--;
      if (left === 0) resolve();
    };
    for (const port of known) reread(mad, port, port.route!, options, take);
  });
}

/** `the link between A and B went down`, or `"leaf-1" stopped answering`. */
export function changeText({ kind, port, text }: Change, names: NameMap): string {
  if (kind === "silent" || kind === "tables" || port.number === 0) return `${names.node(port.node)} ${text}`;
  return kind === "lid" || kind === "manager"
    ? `${names.port(port)} ${text}`
    : `the link ${names.between(port)} ${text}`;
}
