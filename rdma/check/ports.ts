/** Ports that are down, slow or gone: beside their peers, their own past, and what the operator expects. */
import { counted } from "../../base/text.ts";
import { findingKind } from "../../diagnosis/kind.ts";
import type { Severity } from "../../diagnosis/severity.ts";
import type { PortFacts } from "../host/facts.ts";
import { hasLink, isActive, isEthernet, portName } from "../host/ports.ts";
import { portSetKey, type Roles } from "../host/roles.ts";
import { assign, type Assignment, meets } from "./expectations.ts";
import type { HostCheck, HostDraft, HostEvidence } from "./finding.ts";
import { type KnownLink, knownLinks } from "./state.ts";

export const PORT_DOWN = findingKind("port-down");
export const PORT_NOT_ACTIVE = findingKind("port-not-active");
export const SLOW_PORT = findingKind("slow-port");
const MISSING_PORTS = findingKind("missing-ports");

/** 4X SDR is what an InfiniBand link falls back to when it cannot train. No fabric in use runs so slowly by design. */
const FALLBACK_GBPS = 10;
const FIND_ADAPTER = "See whether lspci lists every adapter, and what the kernel log says of its driver.";
const ACCEPT = "If that is meant, run the check once with --accept.";

/** One reason why a port should be active, at this rate or more. */
interface Demand {
  readonly port: PortFacts;
  readonly gbps: number;
  /** Completes "runs at 200 Gb/s, where". */
  readonly because: string;
  readonly severity?: Severity;
  /** How to withdraw it. */
  readonly hint?: string;
}

/** Of InfiniBand ports, the second ones of several cards are a set of their own if they all agree, as split cables do. */
function peerDemands(roles: Roles): Demand[] {
  const active = roles.physical.filter((port) => isActive(port) && !port.device.isSoftware);
  const bestOf = (ports: readonly PortFacts[]): number =>
    Math.max(...ports.map(({ rateGbps = 0 }) => rateGbps));
  return roles.peerGroups(active).flatMap((peers) => {
    const [first] = peers;
    const isOwnSet = isEthernet(first) || (peers.length > 1 && roles.position(first) > 0);
    const gbps = bestOf(isOwnSet ? peers : active.filter((port) => portSetKey(port) === portSetKey(first)));
    return peers.map((port): Demand => ({
      port,
      gbps,
      because: `its peers run at ${gbps}`,
      severity: isEthernet(port) && roles.of(port) !== "rail" ? "advice" : "warning",
    }));
  });
}

/** These hold however many ports are alike. 2X is no fallback, since split cables run so. */
function fallbackDemands({ physical }: Roles): Demand[] {
  const ports = physical.filter((port) =>
    isActive(port) && port.linkLayer === "InfiniBand" && port.device.board
  );
  return ports.flatMap((port) => {
    const { rateGbps = Infinity, rateText } = port;
    if (rateGbps <= FALLBACK_GBPS) {
      return { port, gbps: 2 * FALLBACK_GBPS, because: "any link that has trained is faster" };
    }
    return rateText.includes("(1X")
      ? { port, gbps: 2 * rateGbps, because: "the link has only one lane (1X)" }
      : [];
  });
}

function inactive({ port, hint }: Demand, roles: Roles): HostDraft {
  const isUp = hasLink(port);
  const waits = isUp && port.linkLayer === "InfiniBand" && port.state > 1
    ? ", and waits for a subnet manager"
    : "";
  const action = isUp
    ? "See that a subnet manager runs, or for RoCE that the interface is up."
    : "Check the cable, and the switch port at its far end.";
  return {
    kind: isUp ? PORT_NOT_ACTIVE : PORT_DOWN,
    severity: "critical",
    where: port.key,
    title: `${portName(port)} is ${isUp ? "not active" : "down"} (${port.statesText})${waits}`,
    evidence: roles.of(port) === "rail"
      ? ["It is a rail: one of this host's largest set of like ports."]
      : [],
    action: `${action} ${hint ?? `If it needs no link, give --ignore ${port.key}.`}`,
  };
}

function slow({ port, gbps, because, severity = "warning", hint = "" }: Demand): HostDraft {
  const { key, rateGbps = 0 } = port;
  return {
    kind: SLOW_PORT,
    severity,
    where: key,
    title: `${portName(port)} runs at ${rateGbps} Gb/s, where ${because}`,
    evidence: [],
    action: `Reseat the cable at both ends, and replace it if the link stays slow. ${hint}`.trim(),
    measurements: [{ name: "rate", value: rateGbps, limit: gbps, unit: "Gb/s" }],
  };
}

function lost({ key, pciAddress, gbps }: KnownLink): HostDraft {
  return {
    kind: MISSING_PORTS,
    severity: "critical",
    where: key,
    title: `${key.replace("/", " port ")}${
      pciAddress ? ` at ${pciAddress}` : ""
    } is gone; it ran at ${gbps} Gb/s`,
    evidence: ["The state file has it, and the kernel does not."],
    action: `${FIND_ADAPTER} ${ACCEPT}`,
  };
}

function unmet({ expectation, ports }: Assignment, others: number): HostDraft {
  const { count, gbps, name } = expectation;
  const fitting = ports.filter((port) => meets(port, expectation)).length;
  const alike = others ? " of one board and link layer" : "";
  const are = `${counted(fitting, "port")}${alike} ${fitting === 1 ? "is" : "are"}`;
  return {
    kind: MISSING_PORTS,
    severity: "critical",
    where: name ?? "host",
    title: name
      ? `${name} is missing, though --expect names it`
      : `${are} active at ${gbps} Gb/s, where --expect says ${count}`,
    evidence: others
      ? [
        `${
          counted(others, "port")
        } of another kind cannot stand in. Count each kind apart, or name the devices.`,
      ]
      : [],
    action: FIND_ADAPTER,
    measurements: [{ name: "ports", value: fitting, limit: count }],
  };
}

function missing(
  assignments: readonly Assignment[],
  gone: readonly KnownLink[],
  { roles }: HostEvidence,
): HostDraft[] {
  const assigned = new Set(assignments.flatMap(({ ports }) => ports));
  const isExplained = ({ expectation: { count, name }, ports }: Assignment): boolean =>
    ports.length + gone.filter(({ key }) => !name || `${key}/`.startsWith(`${name}/`)).length >= count;
  const shortfalls = assignments.filter((assignment) => !isExplained(assignment)).map((assignment) => {
    const others = roles.physical.filter((port) =>
      !assigned.has(port) && meets(port, assignment.expectation)
    );
    return unmet(assignment, assignment.expectation.name ? 0 : others.length);
  });
  return [...gone.map(lost), ...shortfalls];
}

export const ports: HostCheck = {
  name: "ports",
  kinds: [PORT_DOWN, PORT_NOT_ACTIVE, SLOW_PORT, MISSING_PORTS],
  run(evidence, findings): void {
    const { ports, roles } = evidence;
    const assignments = assign(evidence.demands.expect ?? [], ports, roles);
    const known = [...knownLinks(evidence)];
    const demands = Map.groupBy([
      ...assignments.flatMap(({ expectation: { gbps }, ports }) =>
        ports.map((port): Demand => ({ port, gbps, because: `--expect says ${gbps}`, hint: "" }))
      ),
      ...peerDemands(roles).filter(({ severity }) => severity === "warning"),
      ...known.flatMap(([{ gbps }, port]) =>
        port ? { port, gbps, because: `it used to run at ${gbps}`, hint: ACCEPT } : []
      ),
      ...fallbackDemands(roles),
      ...peerDemands(roles).filter(({ severity }) => severity === "advice"),
      ...ports.filter((port) => roles.of(port) !== "spare").map((port) => ({ port, gbps: 0, because: "" })),
    ], ({ port }) => port);
    for (const port of ports) {
      const failed = demands.get(port)?.find(({ gbps }) => !isActive(port) || (port.rateGbps ?? 0) < gbps);
      if (failed) findings.report(isActive(port) ? slow(failed) : inactive(failed, roles));
    }
    const gone = known.flatMap(([link, port]) => port ? [] : link);
    for (const draft of missing(assignments, gone, evidence)) findings.report(draft);
    const unused = ports.filter((port) => !demands.has(port)).map(({ key }) => key);
    if (unused.length) {
      findings.notLookedAt(
        `${unused.join(", ")}, which ${unused.length > 1 ? "are" : "is"} down and not in use`,
      );
    }
  },
};
