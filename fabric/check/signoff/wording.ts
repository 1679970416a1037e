/** What a verdict says of the soak and of the site's configuration, in words and as data. */
import { distinct } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import { durationText } from "../../../base/time_text.ts";
import { CONFIDENCE_PERCENT, provenRate, secondsToProve } from "../../physical/soak.ts";
import { berText } from "../../physical/text.ts";
import { rateGbps } from "../../topology/link.ts";
import type { Diagnosis } from "../diagnose.ts";
import type { Evidence } from "../evidence.ts";
import { type FindingJson, findingJson } from "../finding.ts";
import type { AcceptedFault } from "./accepted.ts";
import type { AppliedSite } from "./expectations.ts";
import { ratedPorts } from "./link_criteria.ts";
import { type CriterionResult, recordOf } from "./record.ts";

type SoakJson = {
  seconds: number;
  plannedSeconds: number;
  interrupted: boolean;
  /** What a lack of errors proves on the port that received the fewest bits. None if no port counted them. */
  provenBer?: number;
  confidence: number;
  /** How long a soak without errors takes to prove the limit of every port. */
  secondsNeeded?: number;
};

/** To two digits, and upwards, so that no more is claimed than was proved. */
function roundedUp(value: number): number {
  const step = 10 ** (Math.floor(Math.log10(value)) - 1);
  return Number((Math.ceil(value / step) * step).toPrecision(2));
}

function soakJson(evidence: Evidence): SoakJson | undefined {
  const { soak, interval } = evidence.live ?? {};
  if (!soak) return undefined;
  let provenBer = 0;
  let secondsNeeded = 0;
  for (const { end: { ber, port }, ratings } of ratedPorts(evidence)) {
    if (!ber?.isOfSoak) continue;
    provenBer = Math.max(provenBer, provenRate(0, Number(ber.receivedBits)));
    const gbps = rateGbps(port);
    for (const { limit } of gbps ? ratings : []) {
      secondsNeeded = Math.max(secondsNeeded, secondsToProve(limit, gbps!));
    }
  }
  return {
    seconds: interval!.seconds,
    plannedSeconds: soak.plannedSeconds,
    interrupted: soak.isInterrupted,
    provenBer: provenBer ? roundedUp(provenBer) : undefined,
    confidence: CONFIDENCE_PERCENT / 100,
    secondsNeeded: secondsNeeded ? Math.ceil(secondsNeeded) : undefined,
  };
}

function timeText(seconds: number): string {
  return seconds < 1 ? `${seconds} s` : durationText(seconds);
}

export function soakText({ evidence }: Diagnosis): string | undefined {
  const soak = soakJson(evidence);
  if (!soak) return undefined;
  const { seconds, plannedSeconds, interrupted, provenBer, secondsNeeded = 0 } = soak;
  const time = `Soaked for ${timeText(seconds)}${
    interrupted ? ` of ${timeText(plannedSeconds)}, and then interrupted` : ""
  }.`;
  if (!provenBer) return `${time} No port counted its bits, so that proves no bit error rate.`;
  const proof = `On a port without errors, that proves a BER below ${
    berText(provenBer)
  } with ${CONFIDENCE_PERCENT}% confidence.`;
  const needed = secondsNeeded > seconds
    ? ` The strictest limit takes --interval ${Math.ceil(secondsNeeded / 60)}m.`
    : "";
  return `${time} ${proof}${needed}`;
}

/** `the site's /etc/infiniband-diags/ibdiag.conf: min_rate, plan`. */
export function appliedText({ files, applied }: AppliedSite): string {
  return `the site's ${printable(files.join(" and "))}: ${applied.join(", ")}`;
}

export function siteText({ evidence: { site }, idleAcceptances: idle }: Diagnosis): string | undefined {
  if (!site?.applied.length) return undefined;
  const applied = `Applied ${appliedText(site)}.`;
  if (idle.length === 0) return applied;
  const lines = shortList(idle.map(({ line }) => line));
  return `${applied} Found nothing for ${counted(idle.length, "accepted fault")} (${lines}).`;
}

/** `Accepted until 2027-01-31: the new cable is on order (site.conf line 7).` */
export function acceptanceLines({ acceptances }: AcceptedFault): string[] {
  return distinct(
    acceptances.map(({ until, reason, line }) => `Accepted until ${until}: ${reason} (${line}).`),
  );
}

export type SignoffJson = {
  criteria?: CriterionResult[];
  soak?: SoakJson;
  accepted?: (FindingJson & { acceptances: { until: string; reason: string; line: string }[] })[];
  site?: { files: readonly string[]; applied: readonly string[]; idleAcceptances: string[] };
};

export function signoffJson(diagnosis: Diagnosis): SignoffJson {
  const { evidence, accepted, idleAcceptances } = diagnosis;
  const { names, site, acceptances = [] } = evidence;
  const criteria = recordOf(diagnosis);
  const soak = soakJson(evidence);
  return {
    ...criteria.length > 0 && { criteria },
    ...soak && { soak },
    ...acceptances.length > 0 && {
      accepted: accepted.map((fault) => ({
        ...findingJson(fault.finding, names),
        acceptances: fault.acceptances.map(({ until, reason, line }) => ({ until, reason, line })),
      })),
    },
    ...site && site.applied.length > 0 &&
      {
        site: {
          files: site.files,
          applied: site.applied,
          idleAcceptances: idleAcceptances.map(({ line }) => line),
        },
      },
  };
}
