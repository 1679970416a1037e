/** Error counters that can show nothing new: those that have stopped at their highest value, and those out of sight. */
import { findingKind } from "../../diagnosis/kind.ts";
import { isSaturated } from "../host/counters.ts";
import { hasLink, portName } from "../host/ports.ts";
import type { HostCheck } from "./finding.ts";
import { damageCounts } from "./state.ts";

const ERRORS_SATURATED = findingKind("errors-saturated");

export const counters: HostCheck = {
  name: "counters",
  kinds: [ERRORS_SATURATED],
  run({ ports }, findings): void {
    const linked = ports.filter(hasLink);
    const hidden = linked.filter(({ counts }) => !counts);
    if (hidden.length) {
      const whose = hidden.length < linked.length ? ` of ${hidden.map(({ key }) => key).join(", ")}` : "";
      findings.notLookedAt(
        `error counters${whose} (the kernel shows them only in a device's own network namespace)`,
      );
    }
    for (const port of linked) {
      const stopped = damageCounts(port).filter(([file, count]) => isSaturated(file, count));
      if (stopped.length === 0) continue;
      const list = stopped.map(([file, count]) => `${file} ${count}`).join(", ");
      findings.report({
        kind: ERRORS_SATURATED,
        severity: "warning",
        where: port.key,
        title: `${portName(port)} has saturated error counters: ${list}`,
        evidence: ["A counter stops at its highest value, so any new errors go unseen."],
        measurements: stopped.map(([name, value]) => ({ name, value })),
        action: "Clear the counters. If they rise again, reseat the cable, and then replace it.",
        commands: [`ibtool perfquery -C ${port.device.name} -P ${port.number} -R`],
      });
    }
  },
};
