/** Bonds that lack a member. Their RDMA port stays active, at the same rate. */
import { counted } from "../../base/text.ts";
import { findingKind } from "../../diagnosis/kind.ts";
import type { Bond } from "../host/netdevs.ts";
import { isActive, portName } from "../host/ports.ts";
import type { HostCheck, HostDraft } from "./finding.ts";
import { mismatchSeverity, oddPorts, type RocePort, rocePorts } from "./roce_peers.ts";

const DEGRADED_BOND = findingKind("degraded-bond");

function degraded(port: RocePort, { name, mode, members }: Bond): HostDraft[] {
  const out = members.filter(({ state }) => state !== "up");
  if (out.length === 0) return [];
  const isDown = out.some(({ state }) => state === "down");
  const list = out.map(({ name, state }) =>
    `${name}, which ${state === "down" ? "is down" : "LACP has left out"}`
  );
  return [{
    kind: DEGRADED_BOND,
    severity: "warning",
    where: port.key,
    title: `${name} (${port.device.name}) lacks ${list.join(", and ")}`,
    evidence: [`It is in mode ${mode}, and ${portName(port)} stays active on the rest.`],
    measurements: [{ name: "bondMembers", value: members.length - out.length, limit: members.length }],
    action: isDown
      ? "Check that member's cable, and the switch port at its far end."
      : "See that the switch has all of the bond's cables in one link aggregation group.",
    commands: [`cat /proc/net/bonding/${name}`],
  }];
}

export const bonds: HostCheck = {
  name: "bonds",
  kinds: [DEGRADED_BOND],
  applies: (evidence) => rocePorts(evidence).some(({ netdev }) => netdev?.bond),
  run(evidence, findings): void {
    const bonded = Map.groupBy(rocePorts(evidence), ({ netdev }) => netdev?.bond?.name);
    const portsDown = evidence.ports.filter(({ key }) => findings.all.some(({ where }) => where === key))
      .filter((port) => !isActive(port)).map(({ netdev }) => netdev?.name);
    for (const [port] of bonded.values()) {
      const bond = port.netdev?.bond;
      // A member with an RDMA port of its own may have been reported as that.
      const members = bond?.members.filter(({ name }) => !portsDown.includes(name)) ?? [];
      for (const draft of bond ? degraded(port, { ...bond, members }) : []) findings.report(draft);
    }
    const sizeOf = ({ netdev }: RocePort): number | undefined => netdev?.bond?.members.length;
    for (
      const { port, value, usual, peersHave } of oddPorts(evidence, sizeOf, (sizes) => Math.max(...sizes))
    ) {
      findings.report({
        kind: DEGRADED_BOND,
        severity: mismatchSeverity(evidence, port),
        where: port.key,
        title: `${port.netdev!.bond!.name} (${port.device.name}) has ${
          counted(value, "member")
        }, where ${peersHave} ${usual}`,
        evidence: [],
        measurements: [{ name: "bondMembers", value, limit: usual }],
        action: "Add the missing interface to the bond, in the host's network configuration too.",
      });
    }
  },
};
