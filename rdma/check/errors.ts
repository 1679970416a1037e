/** The errors that this machine's ports have gained since an earlier run. */
import type { BaseMeasurement } from "../../diagnosis/finding.ts";
import { findingKind } from "../../diagnosis/kind.ts";
import { type HostPort, portName } from "../host/ports.ts";
import type { HostCheck } from "./finding.ts";
import type { HostState } from "./state.ts";

const ERRORS_RISING = findingKind("errors-rising");

/** A counter that has fallen was reset, as by a restart, and counts from 0. */
function gainsOf({ key }: HostPort, now: HostState, earlier: HostState): BaseMeasurement<string>[] {
  return Object.entries(now.ports[key] ?? {}).flatMap(([name, text]) => {
    const count = BigInt(text);
    const then = BigInt(earlier.ports[key]?.[name] ?? text);
    const gain = count >= then ? count - then : count;
    return gain ? { name, value: gain, limit: 0n, since: earlier.time } : [];
  });
}

export const errors: HostCheck = {
  name: "errors",
  kinds: [ERRORS_RISING],
  applies: ({ states }) => states !== undefined,
  run({ used, states }, findings): void {
    if (!states) return findings.cannotRun("it needs --state");
    const { now, earlier } = states;
    if (!earlier) return;
    const since = earlier.time.replace(/T(\d+:\d+).*/, " $1 UTC");
    for (const port of used) {
      const gains = gainsOf(port, now, earlier);
      if (gains.length === 0) continue;
      const list = gains.map(({ name, value }) => `${name} +${value}`).join(", ");
      findings.report({
        kind: ERRORS_RISING,
        severity: "warning",
        where: port.key,
        title: `${portName(port)} has new errors since ${since}: ${list}`,
        evidence: [],
        measurements: gains,
        action: "Reseat the cable at both ends, and replace it if the errors go on.",
      });
    }
  },
};
