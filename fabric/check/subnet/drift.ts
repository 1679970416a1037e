/** What the subnet manager has set otherwise since a baseline. */
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";
import type { Severity } from "../../../diagnosis/severity.ts";
import { managers } from "../../sources/managers.ts";
import { comparableSources, driftBetween, type DriftKind } from "../../subnet/drift.ts";
import { REROUTED_SHARE } from "../../subnet/route_changes.ts";
import { check } from "../check.ts";

const OF_FABRIC = { isNamedBy: "fabric" } as const;
const OF_MANAGERS = { concernsAll: true, isLoss: true };

const LOOK_AT_PARTITIONS = "Look at who changed partitions.conf, and at whether all SMs have the same one.";
const COMPARE_SETTINGS = "Compare the settings of the present master with those of the baseline's.";

const JUDGEMENTS: Readonly<Record<DriftKind, readonly [Kind, Severity, harm: string, action: string]>> = {
  "access-widened": [
    findingKind("access-widened"),
    "critical",
    "These ports can reach more than they could.",
    LOOK_AT_PARTITIONS,
  ],
  "membership-changed": [
    findingKind("membership-changed"),
    "warning",
    "Programs that rely on the earlier P_Keys may no longer connect.",
    LOOK_AT_PARTITIONS,
  ],
  "qos-changed": [
    findingKind("qos-changed"),
    "warning",
    "Traffic shares the links in another way.",
    COMPARE_SETTINGS,
  ],
  "group-changed": [
    findingKind("group-changed", OF_FABRIC),
    "warning",
    "IPoIB takes its MTU, and its multicast rate, from that group.",
    LOOK_AT_PARTITIONS,
  ],
  "master-changed": [
    findingKind("master-changed", OF_MANAGERS),
    "warning",
    "Another master may have other settings.",
    "Look in the logs of both SMs for why one took over.",
  ],
  "standby-lost": [
    findingKind("standby-lost", OF_MANAGERS),
    "warning",
    "It will not take over if the master fails.",
    "Start it again, and look in its log for why it ended.",
  ],
  "standby-added": [
    findingKind("standby-added"),
    "advice",
    "It may take over, with its own settings.",
    "Make sure that it is meant to run, with the master's settings.",
  ],
  "priority-changed": [
    findingKind("priority-changed"),
    "advice",
    "The SM with the highest priority becomes master.",
    "Make sure that the SMs take over in the intended order.",
  ],
  "routes-changed": [
    findingKind("routes-changed", OF_FABRIC),
    "advice",
    "Some change with each link that comes or goes, and most with another engine or master.",
    "If jobs have slowed, look in the SM's log for the routing engine that it used.",
  ],
};

export default check({
  name: "drift",
  kinds: Object.values(JUDGEMENTS).map(([kind]) => kind),
  uses: (_topology, { baseline }) =>
    baseline?.parts?.length ? [managers, ...comparableSources(baseline)] : [],
  applies: ({ baseline }) => baseline !== undefined && comparableSources(baseline).length > 0,
  isCostly: true,
  widens: ({ evidence: { baseline } }) => ({ whole: baseline && comparableSources(baseline) }),
  run({ baseline, capture, names }, findings): void {
    if (!baseline) return findings.cannotRun("no baseline was given");
    const now = comparableSources(capture);
    const [common, lacking] = [true, false].map((isHeld) =>
      comparableSources(baseline).filter((source) => now.includes(source) === isHeld)
    );
    if (common.length === 0) return findings.cannotRun("the two do not both hold any of the SM's settings");
    if (lacking.length) findings.notLookedAt(`changes in ${lacking.map(({ title }) => title).join(", ")}`);
    for (const { kind: name, text, ports, share } of driftBetween(baseline, capture, names)) {
      // The check of the managers tells of none, and of several.
      if (name === "master-changed" && ports.length !== 1) continue;
      const [kind, severity, harm, action] = JUDGEMENTS[name];
      findings.report({
        kind,
        severity: share !== undefined && share >= REROUTED_SHARE ? "warning" : severity,
        title: `Since the baseline, ${text}`,
        links: ports.map((port) => ({ port })),
        evidence: [harm],
        measurements: share === undefined
          ? []
          : [{ name: "changedRoutes", value: Number(share.toFixed(4)), limit: REROUTED_SHARE }],
        action: `${action} If the change is intended, take a new baseline.`,
      });
    }
  },
});
