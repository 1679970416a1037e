/** What is wrong with this machine's own ports. It needs no privileges, and sends nothing. */
import { type CheckChoice, CheckList } from "../../diagnosis/check.ts";
import { worstFirst } from "../../diagnosis/severity.ts";
import type { BaseDiagnosis } from "../../diagnosis/verdict.ts";
import { SYSFS_DEVICES } from "../../ffi/sysfs.ts";
import { type HostChoice, type HostPort, physicalPorts } from "../host/ports.ts";
import { errors } from "./errors.ts";
import type { Expectation } from "./expectations.ts";
import { type HostCheck, type HostEvidence, type HostFinding, HostFindings } from "./finding.ts";
import { pcie } from "./pcie.ts";
import { ports, usedPorts } from "./ports.ts";

export const HOST_CHECKS: CheckList<HostEvidence, HostFindings, HostCheck> = new CheckList([
  ports,
  pcie,
  errors,
]);

export interface HostDiagnosis extends BaseDiagnosis<HostFinding> {
  readonly evidence: HostEvidence;
}

export function whyNoPort({ device }: HostChoice): string {
  return `${SYSFS_DEVICES} has no port${device ? ` of ${device}` : ""}`;
}

export function hostEvidenceOf(all: readonly HostPort[], expected?: readonly Expectation[]): HostEvidence {
  const ports = physicalPorts(all);
  return { ports, used: usedPorts(ports, expected), expected };
}

export function diagnoseHost(evidence: HostEvidence, choice: CheckChoice & HostChoice): HostDiagnosis {
  const findings = new HostFindings();
  const attendance = HOST_CHECKS.run(choice, evidence, findings);
  const whyNoCheck = attendance.checked.length ? undefined : "no check could run";
  return {
    ...attendance,
    evidence,
    findings: findings.all.sort(worstFirst),
    unchecked: findings.unchecked,
    blindSpots: findings.blindSpots,
    whyInconclusive: evidence.ports.length ? whyNoCheck : whyNoPort(choice),
  };
}
