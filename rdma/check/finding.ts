/** What a check of this machine's own ports declares, is given and reports. */
import type { BaseCheck } from "../../diagnosis/check.ts";
import {
  type BaseDraft,
  type BaseFinding,
  type BaseFindingJson,
  baseFindingJson,
} from "../../diagnosis/finding.ts";
import { BaseFindings } from "../../diagnosis/findings.ts";
import type { HostFacts, PortFacts } from "../host/facts.ts";
import type { HostChoice } from "../host/ports.ts";
import type { Roles } from "../host/roles.ts";
import type { Expectation } from "../../diagnosis/expected_ports.ts";
import type { HostState } from "./state.ts";

/** What the operator asks of the host. */
export interface HostDemands extends HostChoice {
  readonly expect?: readonly Expectation[];
  /** Devices and ports to leave out, such as `mlx5_2` and `mlx5_2/1`. */
  readonly ignore?: readonly string[];
  /** The gain that is tolerated of a counter, by its file, where that is not the usual one. */
  readonly limits?: Readonly<Record<string, bigint>>;
}

export interface HostEvidence {
  readonly host: HostFacts;
  readonly demands: HostDemands;
  readonly roles: Roles;
  /** The ports that are examined: those with cables of their own, and any other that is expected by name. */
  readonly ports: readonly PortFacts[];
  /** Whether runs keep a state, and what the last one left. */
  readonly state?: { readonly earlier?: HostState };
}

/** A place is `mlx5_0/1`, a device, or `host`. */
export interface HostFinding extends BaseFinding<string> {
  readonly where: string;
}

export interface HostDraft extends BaseDraft<string> {
  readonly where: string;
}

export class HostFindings extends BaseFindings<HostFinding> {
  report(draft: HostDraft): void {
    this.all.push({ ...this.fromDraft(draft), where: draft.where });
  }
}

export type HostCheck = BaseCheck<HostEvidence, HostFindings>;

export type HostFindingJson = BaseFindingJson<string> & { where: string };

export function hostFindingJson(finding: HostFinding): HostFindingJson {
  return baseFindingJson(finding, { where: finding.where }, (where) => where);
}
