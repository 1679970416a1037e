/** Ports that are down or slow, beside their peers or beside what the operator expects. */
import { tally } from "../../base/collections.ts";
import { counted } from "../../base/text.ts";
import { findingKind } from "../../diagnosis/kind.ts";
import { type HostPort, isActive, portName } from "../host/ports.ts";
import type { Expectation } from "./expectations.ts";
import type { HostCheck, HostDraft } from "./finding.ts";

const PORT_DOWN = findingKind("port-down");
const PORT_NOT_ACTIVE = findingKind("port-not-active");
const SLOW_PORT = findingKind("slow-port");
const MISSING_PORTS = findingKind("missing-ports");

const LINK_UP = 5;

function inactive(port: HostPort): HostDraft {
  const isUp = port.physicalState === LINK_UP;
  const waits = isUp && port.linkLayer === "InfiniBand" && port.state > 1
    ? ", and waits for a subnet manager"
    : "";
  return {
    kind: isUp ? PORT_NOT_ACTIVE : PORT_DOWN,
    severity: "critical",
    where: port.key,
    title: `${portName(port)} is ${isUp ? "not active" : "down"} (${port.statesText})${waits}`,
    evidence: [],
    action: isUp
      ? "See that a subnet manager runs, or for RoCE that the interface is up."
      : "Check the cable, and the switch port at its far end.",
  };
}

function slow(port: HostPort, gbps: number, because: string): HostDraft {
  const { key, rateGbps = 0 } = port;
  return {
    kind: SLOW_PORT,
    severity: "warning",
    where: key,
    title: `${portName(port)} runs at ${rateGbps} Gb/s, where ${because} ${gbps}`,
    evidence: [],
    action: "Reseat the cable at both ends, and replace it if the link stays slow.",
    measurements: [{ name: "rate", value: rateGbps, limit: gbps, unit: "Gb/s" }],
  };
}

/** A port is slow if at least as many of its peers are faster as share its rate; half and half is a design. */
function againstSiblings(ports: readonly HostPort[]): HostDraft[] {
  const kinds = Map.groupBy(
    ports.filter(isActive),
    ({ device, linkLayer }) => `${device.board} ${linkLayer}`,
  );
  const slowOnes = [...kinds.values()].flatMap((alike) => {
    const counts = tally(alike.map(({ rateGbps = 0 }) => rateGbps));
    const best = Math.max(...counts.keys());
    const isOdd = ({ rateGbps = 0 }: HostPort): boolean =>
      rateGbps < best && (counts.get(rateGbps)! < counts.get(best)! || alike.length === 2);
    return alike.filter(isOdd).map((port) => slow(port, best, "its peers run at"));
  });
  return [...ports.filter((port) => !isActive(port)).map(inactive), ...slowOnes];
}

/** Once the expectations are met, the ports that are left over may be as they like. */
function againstExpectations(
  ports: readonly HostPort[],
  expected: readonly Expectation[],
): { findings: HostDraft[]; used: HostPort[] } {
  const spare = new Set(ports);
  const findings: HostDraft[] = [];
  const shortfalls = expected.toSorted((a, b) => b.gbps - a.gbps).map(({ count, gbps }) => {
    const fitting = [...spare].filter((port) => isActive(port) && port.rateGbps! >= gbps).slice(0, count);
    for (const port of fitting) spare.delete(port);
    return { count, gbps, fitting };
  });
  for (const { count, gbps, fitting } of shortfalls.filter(({ count, fitting }) => fitting.length < count)) {
    const alike = [...spare].filter(({ device, linkLayer }) =>
      fitting.some((port) => port.device.board === device.board && port.linkLayer === linkLayer)
    );
    const culprits = fitting.length ? alike : [...spare];
    for (const port of culprits) {
      spare.delete(port);
      findings.push(isActive(port) ? slow(port, gbps, "--expect says") : inactive(port));
    }
    if (fitting.length + culprits.length >= count) continue;
    findings.push({
      kind: MISSING_PORTS,
      severity: "critical",
      where: "host",
      title: `${
        counted(fitting.length, "port is", "ports are")
      } active at ${gbps} Gb/s, where --expect says ${count}`,
      evidence: [],
      action: "See whether lspci lists every adapter, and what the kernel log says of its driver.",
      measurements: [{ name: "ports", value: fitting.length, limit: count }],
    });
  }
  return { findings, used: ports.filter((port) => !spare.has(port)) };
}

export function usedPorts(
  ports: readonly HostPort[],
  expected?: readonly Expectation[],
): readonly HostPort[] {
  return expected ? againstExpectations(ports, expected).used : ports;
}

export const ports: HostCheck = {
  name: "ports",
  kinds: [PORT_DOWN, PORT_NOT_ACTIVE, SLOW_PORT, MISSING_PORTS],
  run({ ports, expected }, findings): void {
    const drafts = expected ? againstExpectations(ports, expected).findings : againstSiblings(ports);
    for (const draft of drafts) findings.report(draft);
  },
};
