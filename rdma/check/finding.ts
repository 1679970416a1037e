/** What a check of this machine's own ports declares, is given and reports. */
import type { BaseCheck } from "../../diagnosis/check.ts";
import {
  type BaseDraft,
  type BaseFinding,
  type BaseFindingJson,
  baseFindingJson,
} from "../../diagnosis/finding.ts";
import { BaseFindings } from "../../diagnosis/findings.ts";
import type { HostPort } from "../host/ports.ts";
import type { Expectation } from "./expectations.ts";
import type { HostState } from "./state.ts";

export interface HostEvidence {
  /** The ports that have cables of their own. */
  readonly ports: readonly HostPort[];
  /** Those that count: all, or those that the expectations are about. */
  readonly used: readonly HostPort[];
  readonly expected?: readonly Expectation[];
  /** The counts now, and those that an earlier run left. */
  readonly states?: { readonly now: HostState; readonly earlier?: HostState };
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

export function hostFindingJson(finding: HostFinding): BaseFindingJson<string> & { where: string } {
  return baseFindingJson(finding, { where: finding.where }, (where) => where);
}
