/** `check --local`: this machine's own ports, for a Slurm prolog or a node health check. */
import { tally } from "../../base/collections.ts";
import { IbtoolError } from "../../base/errors.ts";
import { MIB, readText, statOf } from "../../base/files.ts";
import { counted, printable } from "../../base/text.ts";
import { SYSFS_DEVICES } from "../../ffi/sysfs.ts";
import { checkHost, type Expectation, type HostFinding, physicalPorts } from "../../rdma/host_check.ts";
import { hostStateText, parseHostState, readHostState, risenErrors } from "../../rdma/host_errors.ts";
import { type HostChoice, type HostPort, hostPorts } from "../../rdma/host_ports.ts";
import { colorsFor } from "../core/colors.ts";
import type { Report } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { INCONCLUSIVE } from "../core/examine.ts";
import { severityText } from "../core/finding_text.ts";

export interface LocalValues extends HostChoice {
  readonly expect?: readonly Expectation[];
  readonly state?: string;
}

/** A state file that cannot be used hides no other fault. */
function checkErrors(
  ports: readonly HostPort[],
  path: string,
  context: Context,
): { risen: HostFinding[]; failure?: string } {
  let risen: HostFinding[] = [];
  try {
    const earlier = statOf(path)?.size ? parseHostState(readText(path, MIB), path) : undefined;
    const now = readHostState(ports);
    if (earlier) risen = risenErrors(ports, now, earlier);
    context.save(path, hostStateText(now, earlier));
    return { risen };
  } catch (error) {
    if (!(error instanceof IbtoolError)) throw error;
    return { risen, failure: error.message };
  }
}

/** It holds no name, GUID or time, so that sound hosts of one kind all print the same. */
function soundLine(ports: readonly HostPort[]): string {
  const rates = [...tally(ports.map(({ rateGbps = 0 }) => rateGbps))].sort(([a], [b]) => b - a);
  const parts = rates.map(([gbps, count]) =>
    `${counted(count, "port")} active${gbps ? ` at ${gbps} Gb/s` : ""}`
  );
  return `No faults: ${parts.join(", ")}.`;
}

function portJson({ device, number, linkLayer, statesText, rateGbps }: HostPort): ReturnType<Report["json"]> {
  const { current } = device.pcie;
  return {
    device: device.name,
    port: number,
    linkLayer,
    state: statesText,
    rateGbps,
    pcie: current && { ...current },
  };
}

export function checkLocal(options: LocalValues, context: Context): Report {
  const ports = physicalPorts(hostPorts(options));
  const { findings, used } = checkHost(ports, options.expect);
  const { risen = [], failure } = options.state === undefined
    ? {}
    : checkErrors(used, options.state, context);
  findings.push(...risen);
  if (failure && findings.length) context.warn(failure);
  const noPort = ports.length
    ? undefined
    : `${SYSFS_DEVICES} has no port${options.device ? ` of ${options.device}` : ""}`;
  const whyInconclusive = findings.length ? undefined : noPort ?? failure;
  const verdict = findings.length ? "faulty" : "sound";
  return {
    status: whyInconclusive ? INCONCLUSIVE : Number(findings.length > 0),
    text(out): void {
      const colors = colorsFor(out);
      for (const { severity, title } of findings) {
        out.line(`${severityText(severity, colors)} ${printable(title)}`);
      }
      if (findings.length === 0) {
        out.line(whyInconclusive ? `No verdict: ${printable(whyInconclusive)}.` : soundLine(used));
      }
    },
    json: () => ({
      findings: findings.map((finding) => ({ check: "local", ...finding })),
      sound: !whyInconclusive && verdict === "sound",
      verdict: whyInconclusive ? "inconclusive" : verdict,
      whyInconclusive,
      ports: ports.map(portJson),
    }),
  };
}
