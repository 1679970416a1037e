/** The errors that this machine's ports have gained since an earlier run. */
import { growth } from "../../base/growth.ts";
import { utcText } from "../../base/time_text.ts";
import type { BaseMeasurement } from "../../diagnosis/finding.ts";
import { findingKind } from "../../diagnosis/kind.ts";
import { DOWNS_OF_A_RESTART, TOLERATED_LINK_ERRORS } from "../../diagnosis/limits.ts";
import type { PortFacts } from "../host/facts.ts";
import { portName } from "../host/ports.ts";
import type { HostCheck, HostEvidence } from "./finding.ts";
import { damageCounts, type HostState } from "./state.ts";

const ERRORS_RISING = findingKind("errors-rising");

const LINK_DOWN_FILES = ["link_downed", "carrier_down_count"];

type Gain = BaseMeasurement<string> & { readonly value: bigint };

/** Those past their limits. */
function gainsOf(port: PortFacts, earlier: HostState, { demands }: HostEvidence): Gain[] {
  return damageCounts(port).flatMap(([name, count]) => {
    const value = growth(count, BigInt(earlier.ports[port.key]?.[name] ?? count));
    const limit = demands.limits?.[name] ?? (LINK_DOWN_FILES.includes(name) ? 0n : TOLERATED_LINK_ERRORS);
    return value > limit ? { name, value, limit, since: earlier.time } : [];
  });
}

/** Each cable of a bond goes down for itself. */
function isLikeRestart({ name, value }: Gain, { roce }: PortFacts): boolean {
  return LINK_DOWN_FILES.includes(name) && value <= DOWNS_OF_A_RESTART * (roce?.cables.length || 1);
}

export const errors: HostCheck = {
  name: "errors",
  kinds: [ERRORS_RISING],
  applies: ({ state }) => state !== undefined,
  run(evidence, findings): void {
    const { ports, state } = evidence;
    if (!state) return findings.cannotRun("it needs --state");
    if (ports.length && !ports.some(({ counts }) => counts)) {
      return findings.cannotRun("no counter can be read");
    }
    const { earlier } = state;
    if (!earlier) return;
    const since = utcText(earlier.time);
    for (const port of ports) {
      const gains = gainsOf(port, earlier, evidence);
      if (gains.length === 0) continue;
      const list = gains.map(({ name, value }) => `${name} +${value}`).join(", ");
      const isRestart = gains.every((gain) => isLikeRestart(gain, port));
      findings.report({
        kind: ERRORS_RISING,
        severity: isRestart ? "advice" : "warning",
        where: port.key,
        title: `${portName(port)} has new errors since ${since}: ${list}`,
        evidence: [],
        measurements: gains,
        action: isRestart
          ? "Nothing, if this host or its switch was restarted. Otherwise, watch whether the link goes down again."
          : "Reseat the cable at both ends, and replace it if the errors go on.",
      });
    }
  },
};
