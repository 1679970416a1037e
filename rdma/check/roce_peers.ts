/** What the checks of RoCE share: the ports that they look at, and the odd one among peers. */
import { commonest } from "../../base/collections.ts";
import type { Severity } from "../../diagnosis/severity.ts";
import type { PortFacts } from "../host/facts.ts";
import { isActive } from "../host/ports.ts";
import type { Roce } from "../host/roce.ts";
import type { HostEvidence } from "./finding.ts";

export type RocePort = PortFacts & { readonly roce: Roce };

export function rocePorts({ ports }: HostEvidence): RocePort[] {
  return ports.filter((port): port is RocePort => isActive(port) && port.roce !== undefined);
}

export function hasRoce(evidence: HostEvidence): boolean {
  return rocePorts(evidence).length > 0;
}

/** Like ports that are no rails may well serve different networks. */
export function mismatchSeverity({ roles }: HostEvidence, port: PortFacts): Severity {
  return roles.of(port) === "rail" ? "warning" : "advice";
}

/** `eth2 (mlx5_2)`. */
export function interfaceName({ device, netdev, roce }: RocePort): string {
  const name = roce.gid?.netdev ?? netdev?.name;
  return name ? `${name} (${device.name})` : device.name;
}

export interface OddPort<T> {
  readonly port: RocePort;
  readonly value: T;
  readonly usual: T;
  /** `7 peers have`. */
  readonly peersHave: string;
}

/** The ports that differ from their peers in something that is known of them. By default, most peers are right. */
export function oddPorts<T>(
  evidence: HostEvidence,
  valueOf: (port: RocePort) => T | undefined,
  usualOf: (values: T[]) => T = (values) => commonest(values)!.value,
): OddPort<T>[] {
  const known = rocePorts(evidence).filter((port) => valueOf(port) !== undefined);
  return evidence.roles.peerGroups(known).flatMap((peers) => {
    const usual = usualOf(peers.map((port) => valueOf(port)!));
    const odd = peers.filter((port) => valueOf(port) !== usual);
    const count = peers.length - odd.length;
    const peersHave = count > 1 ? `${count} peers have` : "1 peer has";
    return odd.map((port) => ({ port, value: valueOf(port)!, usual, peersHave }));
  });
}
