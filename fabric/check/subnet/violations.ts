/** Packets that a port drops for their P_Key or Q_Key. PortInfo counts them, and only a count that rises is a fault. */
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { has, PORT_INFO } from "../../capture/capture.ts";
import { keyCheckingPorts } from "../../sources/sweep/violations.ts";
import type { Topology } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";

const PKEY_VIOLATIONS = findingKind("pkey-violations");
const QKEY_VIOLATIONS = findingKind("qkey-violations");

const VIOLATIONS = [{
  kind: PKEY_VIOLATIONS,
  key: "P_Key",
  name: "pKeyViolations",
  cause: "A sender uses a partition that the receiver is not in, or both are limited members.",
  action: "Find the sender in the SM's log (traps 257 and 259), and compare the two with `ibtool path`.",
}, {
  kind: QKEY_VIOLATIONS,
  key: "Q_Key",
  name: "qKeyViolations",
  cause:
    "A sender's datagrams carry another Q_Key than the receiving queue pair has, as after a group was changed.",
  action: "Find the sender in the SM's log (trap 258), and restart its program or its IPoIB interface.",
}] as const;

const SATURATED = 0xffff;

function earlierView({ live, baseline }: Evidence): { topology: Topology; since: string } | undefined {
  const interval = live?.interval;
  if (interval) {
    return { topology: interval.ports ?? interval.start.topology, since: `in ${interval.seconds} s` };
  }
  return baseline && has(baseline, PORT_INFO)
    ? { topology: baseline.topology, since: "since the baseline" }
    : undefined;
}

export default check({
  name: "violations",
  kinds: [PKEY_VIOLATIONS, QKEY_VIOLATIONS],
  needs: [PORT_INFO],
  needsInterval: true,
  run(evidence, findings): void {
    const earlier = earlierView(evidence);
    const ports = keyCheckingPorts(evidence.topology);
    for (const { kind, key, name, cause, action } of VIOLATIONS) {
      const field = PortInfo.fields[name];
      const counting = ports.filter(({ info }) => field.get(info) > 0);
      const rises = counting.flatMap((port) => {
        const then = earlier?.topology.counterpart(port);
        const count = field.get(port.info);
        const before = then?.isRead ? field.get(then.info) : count;
        // A count that is lower than before has been reset, and has gained all that it holds.
        return count === before ? [] : { port, gain: count > before ? count - before : count };
      }).sort((a, b) => b.gain - a.gain);
      const unknown = earlier ? counting.filter(({ info }) => field.get(info) === SATURATED) : counting;
      if (unknown.length) {
        const why = earlier ? "since they are saturated" : "which --interval would show";
        findings.notLookedAt(
          `whether the ${key} violations of ${counted(unknown.length, "port")} still rise, ${why}`,
        );
      }
      if (rises.length === 0) continue;
      const where = rises.length > 1 ? `${rises.length} ports` : evidence.names.port(rises[0].port);
      findings.report({
        kind,
        severity: "warning",
        title: `${key} violations are rising at ${where}`,
        links: rises.map(({ port, gain }) => ({
          port,
          note: `${counted(gain, "packet")} dropped ${earlier!.since}`,
        })),
        evidence: [cause],
        measurements: rises.map(({ port, gain }) => ({ name, value: gain, limit: 0, where: port })),
        action,
      });
    }
  },
});
