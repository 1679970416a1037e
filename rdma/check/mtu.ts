/** RoCE ports that carry smaller packets than their peers. */
import { findingKind } from "../../diagnosis/kind.ts";
import { roceMtuOf } from "../host/netdevs.ts";
import type { HostCheck } from "./finding.ts";
import {
  hasRoce,
  interfaceName,
  mismatchSeverity,
  oddPorts,
  type RocePort,
  rocePorts,
} from "./roce_peers.ts";

export const ODD_MTU = findingKind("odd-mtu");

export const mtu: HostCheck = {
  name: "mtu",
  kinds: [ODD_MTU],
  applies: hasRoce,
  run(evidence, findings): void {
    // A port that has lost its address has often lost its MTU with it, and is reported for the address.
    const mtuOf = ({ roce }: RocePort): number | undefined => roce.gids && !roce.gid ? undefined : roce.mtu;
    for (const { port, value, usual, peersHave } of oddPorts(evidence, mtuOf, (mtus) => Math.max(...mtus))) {
      if (roceMtuOf(value) === roceMtuOf(usual)) continue;
      findings.report({
        kind: ODD_MTU,
        severity: mismatchSeverity(evidence, port),
        where: port.key,
        title: `${interfaceName(port)} has an MTU of ${value}, where ${peersHave} ${usual}`,
        evidence: [
          `RoCE packets hold ${roceMtuOf(value)} bytes on it, and ${roceMtuOf(usual)} on its peers.`,
        ],
        measurements: [{ name: "mtu", value, limit: usual }],
        action: "Give it its peers' MTU, in the host's network configuration too.",
      });
    }
    if (rocePorts(evidence).some(({ netdev }) => netdev?.isVisible === false)) {
      findings.notLookedAt("the MTU, bond and flow control of interfaces in another network namespace");
    }
  },
};
