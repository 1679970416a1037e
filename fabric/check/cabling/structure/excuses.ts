/** Whether a cable only seems to be missing: an earlier check has named it, or the sweep could not see it. */
import type { Box } from "../../../cabling/boxes.ts";
import type { ExpectedEnd } from "../../../structure/missing_cables.ts";
import type { Neighbour } from "../../../structure/vacancies.ts";
import type { FabricPort } from "../../../topology/topology.ts";
import type { Findings } from "../../findings.ts";

/** The empty ports that an absent cable may belong in: the likely ones with all their planes, or else all. */
export function candidatePorts({ box, ports }: Neighbour): FabricPort[] {
  if (ports.length === 0) return box.emptyPorts;
  if (!box.isMultiPlane) return ports.filter(({ peer }) => !peer);
  return box.emptyPorts.filter(({ number }) => ports.some((port) => port.number === number));
}

export function emptyPortsFor({ box, port }: ExpectedEnd): FabricPort[] {
  return candidatePorts({ box, ports: port ? [port] : [] });
}

/** It is up, or was not read, so a cable may well be in it. */
export function mayHoldCable(port: FabricPort): boolean {
  return !port.isRead || port.isLinkUp;
}

export function isExcused(port: FabricPort, findings: Findings): boolean {
  return mayHoldCable(port) || findings.causeAt(port) !== undefined;
}

/** For what is missing from nobody knows where. */
export function isAnyExcused(boxes: readonly Box[], findings: Findings): boolean {
  return boxes.some(({ emptyPorts }) => emptyPorts.some((port) => isExcused(port, findings)));
}
