/** `check --local`: this machine's own ports, for a Slurm prolog or a node health check. */
import { tally } from "../../base/collections.ts";
import { IbtoolError } from "../../base/errors.ts";
import { MIB, readText, statOf } from "../../base/files.ts";
import { counted, printable } from "../../base/text.ts";
import { isFault } from "../../diagnosis/severity.ts";
import { verdictJson, verdictOf } from "../../diagnosis/verdict.ts";
import { diagnoseHost, HOST_CHECKS, type HostDiagnosis, hostEvidenceOf } from "../../rdma/check/diagnose.ts";
import { errors } from "../../rdma/check/errors.ts";
import type { Expectation } from "../../rdma/check/expectations.ts";
import { type HostEvidence, hostFindingJson } from "../../rdma/check/finding.ts";
import { hostStateText, parseHostState, readHostState } from "../../rdma/check/state.ts";
import { type HostChoice, type HostPort, hostPorts } from "../../rdma/host/ports.ts";
import { colorsFor } from "../core/colors.ts";
import type { OptionValues, Report } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { omissionLines, severityText, writeFinding } from "../core/diagnosis_text.ts";
import type { Output } from "../core/output.ts";
import { checkChoiceOf, type checkChoiceOptions, STATUS_OF } from "../core/verdicts.ts";

export interface LocalValues extends HostChoice, OptionValues<typeof checkChoiceOptions> {
  readonly expect?: readonly Expectation[];
  readonly state?: string;
  readonly verbose: number;
}

/** Reads the state file and replaces it. One that cannot be used hides no other fault. */
function exchangeState(
  ports: readonly HostPort[],
  path: string,
  context: Context,
): Pick<HostEvidence, "states"> & { failure?: string } {
  let states: HostEvidence["states"];
  try {
    const earlier = statOf(path)?.size ? parseHostState(readText(path, MIB), path) : undefined;
    states = { now: readHostState(ports), earlier };
    context.save(path, hostStateText(states.now, earlier));
    return { states };
  } catch (error) {
    if (!(error instanceof IbtoolError)) throw error;
    return { states, failure: error.message };
  }
}

/** It holds no name, GUID or time, so that healthy hosts of one kind all print the same. */
function healthyLine(ports: readonly HostPort[]): string {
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

/** One line for each finding, which a prolog can give as its reason; `-v` adds the evidence and the remedy. */
function writeHostDiagnosis(out: Output, diagnosis: HostDiagnosis, isVerbose: boolean): void {
  const { findings, unchecked, blindSpots, whyInconclusive, evidence } = diagnosis;
  for (const finding of findings) {
    if (isVerbose) writeFinding(out, finding);
    else out.line(`${severityText(finding.severity, colorsFor(out))} ${printable(finding.title)}`);
  }
  for (const line of omissionLines(unchecked, blindSpots)) out.line(line);
  if (findings.some(isFault)) return;
  out.line(whyInconclusive ? `No verdict: ${printable(whyInconclusive)}.` : healthyLine(evidence.used));
}

export function checkLocal(options: LocalValues, context: Context): Report {
  const choice = checkChoiceOf(options, HOST_CHECKS);
  const evidence = hostEvidenceOf(hostPorts(options), options.expect);
  // A run that does not judge the counts must not use up their rise.
  const judgesCounts = HOST_CHECKS.chosen(choice).includes(errors);
  const { states, failure } = options.state !== undefined && judgesCounts
    ? exchangeState(evidence.used, options.state, context)
    : {};
  const judged = diagnoseHost({ ...evidence, states }, { ...options, ...choice });
  const diagnosis = { ...judged, whyInconclusive: judged.whyInconclusive ?? failure };
  const verdict = verdictOf(diagnosis);
  if (failure && verdict === "faulty") context.warn(failure);
  return {
    status: STATUS_OF[verdict],
    text: (out) => writeHostDiagnosis(out, diagnosis, options.verbose > 0),
    json: () => ({
      findings: diagnosis.findings.map(hostFindingJson),
      ...verdictJson(diagnosis),
      ports: evidence.ports.map(portJson),
    }),
  };
}
