/** What is wrong with this machine's own ports. It needs no privileges, and sends nothing. */
import { distinct, tally } from "../base/collections.ts";
import { InputError } from "../base/errors.ts";
import { counted } from "../base/text.ts";
import type { HostDevice, HostPort, PcieLink } from "./host_ports.ts";

const ACTIVE = 4;
const LINK_UP = 5;

/** So many ports at so many Gb/s. */
export interface Expectation {
  readonly count: number;
  readonly gbps: number;
}

export interface HostFinding {
  readonly kind:
    | "port-down"
    | "port-not-active"
    | "slow-port"
    | "missing-ports"
    | "slow-pcie"
    | "errors-rising";
  readonly severity: "critical" | "warning";
  /** `mlx5_0/1`, a device, or `host`. */
  readonly where: string;
  readonly title: string;
  readonly measurements: readonly {
    name: string;
    value: number | string;
    limit?: number | string;
    unit?: string;
  }[];
}

/** `8x400`, or `8x400,2x200`. */
export function parseExpectations(text: string): Expectation[] {
  return text.split(/[,+]/).map((part) => {
    const [, count, gbps] =
      /^\s*([1-9]\d*)\s*[x×*]\s*(\d+(?:\.\d+)?)\s*(?:g|gb|gbps|gb\/s)?\s*$/i.exec(part) ?? [];
    if (!Number(gbps)) {
      throw new InputError(
        `expected a count of ports and their Gb/s, as in 8x400 or 8x400,2x200, not "${text}"`,
      );
    }
    return { count: Number(count), gbps: Number(gbps) };
  });
}

export function portName({ device, number }: HostPort): string {
  return `${device.name} port ${number}`;
}

export function isActive({ state }: HostPort): boolean {
  return state === ACTIVE;
}

/**
 * The ports that have cables of their own. Virtual functions share their card's, and so do the planes that a
 * multi-plane adapter shows again as a device for subnet management.
 */
export function physicalPorts(ports: readonly HostPort[]): HostPort[] {
  const real = ports.filter(({ device }) => !device.isVirtualFunction && !/^smi\d+$/.test(device.name));
  return real.length ? real : [...ports];
}

function inactive(port: HostPort): HostFinding {
  const isUp = port.physicalState === LINK_UP;
  const waits = isUp && port.linkLayer === "InfiniBand" && port.state > 1
    ? ", and waits for a subnet manager"
    : "";
  return {
    kind: isUp ? "port-not-active" : "port-down",
    severity: "critical",
    where: port.key,
    title: `${portName(port)} is ${isUp ? "not active" : "down"} (${port.statesText})${waits}`,
    measurements: [],
  };
}

function slow(port: HostPort, gbps: number, because: string): HostFinding {
  const { key, rateGbps = 0 } = port;
  return {
    kind: "slow-port",
    severity: "warning",
    where: key,
    title: `${portName(port)} runs at ${rateGbps} Gb/s, where ${because} ${gbps}`,
    measurements: [{ name: "rate", value: rateGbps, limit: gbps, unit: "Gb/s" }],
  };
}

/** A port is slow if at least as many of its like are faster as share its rate; half and half is a design. */
function againstSiblings(ports: readonly HostPort[]): HostFinding[] {
  const kinds = Map.groupBy(
    ports.filter(isActive),
    ({ device, linkLayer }) => `${device.board} ${linkLayer}`,
  );
  const slowOnes = [...kinds.values()].flatMap((alike) => {
    const counts = tally(alike.map(({ rateGbps = 0 }) => rateGbps));
    const best = Math.max(...counts.keys());
    const isOdd = ({ rateGbps = 0 }: HostPort): boolean =>
      rateGbps < best && (counts.get(rateGbps)! < counts.get(best)! || alike.length === 2);
    return alike.filter(isOdd).map((port) => slow(port, best, "its like run at"));
  });
  return [...ports.filter((port) => !isActive(port)).map(inactive), ...slowOnes];
}

/** Once the expectations are met, the ports that are left over may be as they like. */
function againstExpectations(
  ports: readonly HostPort[],
  expected: readonly Expectation[],
): { findings: HostFinding[]; used: HostPort[] } {
  const spare = new Set(ports);
  const findings: HostFinding[] = [];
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
      kind: "missing-ports",
      severity: "critical",
      where: "host",
      title: `${
        counted(fitting.length, "port is", "ports are")
      } active at ${gbps} Gb/s, where --expect says ${count}`,
      measurements: [{ name: "ports", value: fitting.length, limit: count }],
    });
  }
  return { findings, used: ports.filter((port) => !spare.has(port)) };
}

function pcieText({ speed, width }: PcieLink): string {
  return `${speed} GT/s x${width}`;
}

/** A card may sit in a lesser slot by design, which shows only if its like have better ones. */
function pcieFinding(device: HostDevice, all: readonly HostDevice[]): HostFinding[] {
  const { current, card, slot = card } = device.pcie;
  if (!current || !card || !slot) return [];
  const isBelow = ({ speed, width }: PcieLink): boolean => current.speed < speed || current.width < width;
  const possible = { speed: Math.min(card.speed, slot.speed), width: Math.min(card.width, slot.width) };
  const alike = all.flatMap(({ board, pcie }) => board === device.board && pcie.current ? pcie.current : []);
  const better = alike.filter(isBelow);
  const usual = 2 * better.length > alike.length ? better[0] : undefined;
  const due = isBelow(possible) ? possible : usual;
  if (!due) return [];
  return [{
    kind: "slow-pcie",
    severity: "warning",
    where: device.name,
    title: `${device.name} has a PCIe link of ${pcieText(current)}, where ${
      due === usual ? "its like have" : "it could have"
    } ${pcieText(due)}`,
    measurements: [
      { name: "pcieSpeed", value: current.speed, limit: due.speed, unit: "GT/s" },
      { name: "pcieWidth", value: current.width, limit: due.width },
    ],
  }];
}

/** `used` are the ports that count: all, or those that the expectations are about. */
export function checkHost(
  ports: readonly HostPort[],
  expected?: readonly Expectation[],
): { findings: HostFinding[]; used: HostPort[] } {
  const { findings, used } = expected
    ? againstExpectations(ports, expected)
    : { findings: againstSiblings(ports), used: [...ports] };
  const devices = distinct(used.map(({ device }) => device));
  return { findings: [...findings, ...devices.flatMap((device) => pcieFinding(device, devices))], used };
}
