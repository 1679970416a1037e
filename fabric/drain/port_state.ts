/** The one Set that `drain` and `undrain` send, and the Gets around it. */
import { IbtoolError } from "../../base/errors.ts";
import { EXTENDED_SPEEDS_MODIFIER } from "../../mad/attributes/modifier.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { Capability, PhysicalState, PortInfo } from "../../mad/attributes/port_info.ts";
import { classicPortSet } from "../../mad/attributes/writable.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { Method } from "../../mad/wire/classes.ts";
import type { Request } from "../../mad/wire/packet.ts";
import { changeIn, changeText } from "../discovery/changes.ts";
import type { NameMap } from "../naming/name_map.ts";
import { FabricPort } from "../topology/topology.ts";

const POLL_MS = 200;

function portInfoRequest(port: FabricPort): Request {
  return { attribute: PortInfo, route: port.route!, modifier: port.number, node: port.node };
}

/** A port's PortInfo as it is now. Rejects unless its route still leads to it, and it is as it was seen. */
export async function readUnchanged(mad: MadClient, port: FabricPort, names: NameMap): Promise<Uint8Array> {
  const request = portInfoRequest(port);
  const [{ nodeGuid }, current] = await Promise.all([
    mad.get(NodeInfo, request.route),
    mad.getBytes(request),
  ]);
  const change = changeIn(port, current);
  if (nodeGuid === port.node.guid && !change) return current;
  const what = change && nodeGuid === port.node.guid
    ? changeText(change, names)
    : `the route to ${names.node(port.node)} leads to another node`;
  throw new IbtoolError(
    `the fabric has changed since it was scanned, so ${names.port(port)} was left alone: ${what}`,
  );
}

/** Sends the Set that ibportstate sends. If only its reply is lost, the port itself shows that it has worked. */
export async function setDisabled(
  mad: MadClient,
  port: FabricPort,
  current: Uint8Array,
  disabled: boolean,
): Promise<void> {
  const hasExtendedSpeeds = PortInfo.fields.capabilityMask.get(port.endPortInfo) & Capability.ExtendedSpeeds;
  const physicalState = disabled ? PhysicalState.Disabled : PhysicalState.Polling;
  const outcome = await mad.tryGetBytes({
    ...portInfoRequest(port),
    modifier: port.number + (hasExtendedSpeeds ? EXTENDED_SPEEDS_MODIFIER : 0),
    method: Method.Set,
    data: classicPortSet(current, { physicalState }),
  });
  if (outcome.ok) return;
  const isUnanswered = outcome.error.kind === "timeout";
  if (!isUnanswered || (await awaitPort(mad, port, 0)).isDisabled !== disabled) throw outcome.error;
}

/**
 * Reads a port until it is as wanted, the time is up or it stops answering. Gives a copy with its last PortInfo, so
 * that the scan stays as it was.
 */
export async function awaitPort(
  mad: MadClient,
  port: FabricPort,
  seconds: number,
  isAsWanted: (now: FabricPort) => boolean = () => true,
): Promise<FabricPort> {
  const deadline = mad.transport.now() + 1000 * seconds;
  const now = Object.assign(new FabricPort(port.node, port.number, port.guid), port);
  for (;;) {
    const outcome = await mad.tryGetBytes(portInfoRequest(port));
    if (outcome.ok) now.info = outcome.value;
    if (!outcome.ok || isAsWanted(now) || mad.transport.now() >= deadline) return now;
    await mad.pause(POLL_MS);
  }
}
