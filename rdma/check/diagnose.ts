/** What is wrong with this machine's own ports. It needs no privileges, and sends nothing. */
import { type CheckChoice, CheckList } from "../../diagnosis/check.ts";
import { worstFirst } from "../../diagnosis/severity.ts";
import type { BaseDiagnosis } from "../../diagnosis/verdict.ts";
import type { HostFacts } from "../host/facts.ts";
import { isNamedBy, whyNoPort } from "../host/ports.ts";
import { Roles } from "../host/roles.ts";
import { bonds } from "./bonds.ts";
import { counters } from "./counters.ts";
import { errors } from "./errors.ts";
import {
  type HostCheck,
  type HostDemands,
  type HostEvidence,
  type HostFinding,
  HostFindings,
} from "./finding.ts";
import { gids } from "./gids.ts";
import { gpu } from "./gpu.ts";
import { mtu } from "./mtu.ts";
import { pcie } from "./pcie.ts";
import { ports } from "./ports.ts";
import { qos } from "./qos.ts";

export const HOST_CHECKS: CheckList<HostEvidence, HostFindings, HostCheck> = new CheckList([
  ports,
  pcie,
  errors,
  counters,
  bonds,
  gids,
  mtu,
  qos,
  gpu,
]);

export interface HostDiagnosis extends BaseDiagnosis<HostFinding> {
  readonly evidence: HostEvidence;
}

export function hostEvidenceOf(
  host: HostFacts,
  demands: HostDemands,
  state?: HostEvidence["state"],
): HostEvidence {
  const wanted = host.ports.filter(({ key }) => !isNamedBy(demands.ignore ?? [], key));
  const roles = new Roles(wanted);
  const named = demands.expect?.flatMap(({ name }) => name ?? []) ?? [];
  const ports = wanted.filter((port) =>
    roles.of(port) !== "virtual" || (isNamedBy(named, port.key) && !port.isRepresentor)
  );
  return { host, demands, roles, ports, state };
}

export function diagnoseHost(evidence: HostEvidence, choice: CheckChoice = {}): HostDiagnosis {
  const { host, demands } = evidence;
  const findings = new HostFindings();
  const attendance = HOST_CHECKS.run(choice, evidence, findings);
  const ignored = demands.ignore?.filter((name) => host.ports.some(({ key }) => isNamedBy([name], key))) ??
    [];
  if (ignored.length) findings.notLookedAt(`${ignored.join(", ")} (--ignore)`);
  const whyNoCheck = attendance.checked.length ? undefined : "no check could run";
  const whyNone = ignored.length ? "--ignore leaves no port" : whyNoPort(demands);
  return {
    ...attendance,
    evidence,
    findings: findings.all.sort(worstFirst),
    unchecked: findings.unchecked,
    blindSpots: findings.blindSpots,
    whyInconclusive: evidence.ports.length ? whyNoCheck : whyNone,
  };
}
