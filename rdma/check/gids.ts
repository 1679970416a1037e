/** RoCE ports with no address that others can reach, or with theirs at another GID index than their peers. */
import { findingKind } from "../../diagnosis/kind.ts";
import { isEthernet, portName } from "../host/ports.ts";
import type { HostCheck, HostDraft, HostEvidence } from "./finding.ts";
import { hasRoce, mismatchSeverity, oddPorts, type RocePort, rocePorts } from "./roce_peers.ts";

export const NO_ROUTABLE_GID = findingKind("no-routable-gid");
export const ODD_GID_INDEX = findingKind("odd-gid-index");

/** Otherwise a container, or a bond or bridge above it, may have the addresses. */
function mayNeedAddress({ netdev }: RocePort): boolean {
  return netdev?.isVisible !== false && !netdev?.isMember;
}

/** A container's address comes and goes with it, and so sets no example. Its interface is out of sight. */
function hasOwnAddress({ roce: { gid, mtu }, netdev }: RocePort): boolean {
  return gid !== undefined && (mtu !== undefined || gid.netdev === netdev?.name);
}

function unaddressed(port: RocePort, isRail: boolean, evidence: string): HostDraft {
  const name = port.netdev?.name;
  const why = port.roce.gids ? `${name ?? "its interface"} has no IP address` : "RoCE is off on it";
  return {
    kind: NO_ROUTABLE_GID,
    severity: isRail ? "critical" : "advice",
    where: port.key,
    title: `${portName(port)} has no routable GID: ${why}`,
    evidence: [evidence],
    action: port.roce.gids
      ? "Give its interface an address. If only containers have addresses here, or link-local ones do, give --skip gids."
      : "Set the devlink parameter enable_roce, and the mode of its embedded switch, as its peers have them.",
    commands: name ? [`ip address show dev ${name}`] : [],
  };
}

function addressFindings(evidence: HostEvidence): HostDraft[] {
  const { roles, ports } = evidence;
  const isRail = (port: RocePort): boolean => roles.of(port) === "rail";
  const all = rocePorts(evidence);
  const hasOtherWay = ports.some((port) =>
    roles.of(port) !== "spare" && (!isEthernet(port) || port.roce?.gid)
  );
  const hasAddressedRail = all.some((port) => isRail(port) && port.roce.gid);
  return roles.peerGroups(all).flatMap((peers) => {
    const addressed = peers.filter(hasOwnAddress).length;
    return peers.filter((port) => !port.roce.gid && mayNeedAddress(port)).flatMap((port) => {
      if (addressed) return unaddressed(port, isRail(port), `Of its peers, ${addressed} have one.`);
      const isCutOff = isRail(port) ? !hasAddressedRail : !hasOtherWay;
      if (!isCutOff || !port.roce.gids || port.hasVirtualFunctions) return [];
      return unaddressed(port, isRail(port), "None of its peers has one either.");
    });
  });
}

export const gids: HostCheck = {
  name: "gids",
  kinds: [NO_ROUTABLE_GID, ODD_GID_INDEX],
  applies: hasRoce,
  run(evidence, findings): void {
    for (const draft of addressFindings(evidence)) findings.report(draft);
    for (const { port, value, usual, peersHave } of oddPorts(evidence, ({ roce }) => roce.gid?.index)) {
      findings.report({
        kind: ODD_GID_INDEX,
        severity: mismatchSeverity(evidence, port),
        where: port.key,
        title: `${portName(port)} has its address at GID index ${value}, where ${peersHave} ${usual}`,
        evidence: ["A job that names one index for all ports, as NCCL_IB_GID_INDEX does, fails on this one."],
        measurements: [{ name: "gidIndex", value, limit: usual }],
        action: "An index moves when an address is set again while in use, or after another address. " +
          "With no job running, remove the interface's addresses and add them in its peers' order.",
        commands: [`ibtool show --local -v -C ${port.device.name}`],
      });
    }
  },
};
