/** Whether RoCE traffic lands in a priority that has PFC. Lossy RoCE is a design, so only a mismatch is a fault. */
import { commonest, distinct } from "../../base/collections.ts";
import { hostlist } from "../../base/lists.ts";
import { findingKind } from "../../diagnosis/kind.ts";
import { isFault, type Severity } from "../../diagnosis/severity.ts";
import type { FlowControl } from "../host/roce.ts";
import { portName } from "../host/ports.ts";
import { pauseText, pfcText, scheduleText } from "../host/wording.ts";
import { explainTos } from "../tos.ts";
import type { HostCheck, HostDraft, HostEvidence, HostFindings } from "./finding.ts";
import {
  hasRoce,
  interfaceName,
  mismatchSeverity,
  oddPorts,
  type RocePort,
  rocePorts,
} from "./roce_peers.ts";

export const ODD_TOS = findingKind("odd-tos");
const ODD_QOS = findingKind("odd-qos");
const LOSSY_PRIORITY = findingKind("lossy-priority");

interface Setting {
  readonly name: string;
  readonly textOf: (cable: FlowControl) => string | undefined;
  /** What an adapter has until someone sets it up. */
  readonly unset?: string;
}

/** Causes before effects: a port is reported for the first of these in which it differs. */
const SETTINGS: readonly Setting[] = [
  { name: "PFC", textOf: ({ pfc }) => pfc && pfcText(pfc), unset: "off" },
  { name: "trust", textOf: ({ trust }) => trust, unset: "pcp" },
  { name: "RoCE priority", textOf: ({ priority }) => priority?.toString(), unset: "0" },
  { name: "the DSCP map", textOf: ({ dscpMap }) => dscpMap },
  { name: "global pause", textOf: ({ pause }) => pause && pauseText(pause) },
  { name: "RoCE scheduling", textOf: ({ ets }) => ets && scheduleText(ets) },
];

/** Settings get lost, as at a reload of the driver. So ports that have one are right, however few they are. */
function commonestSet<T>(unset: T | undefined): (values: T[]) => T {
  return (values) => commonest(values.filter((value) => value !== unset))?.value ?? values[0];
}

function showCommands({ roce }: RocePort): string[] {
  return roce.cables.flatMap(({ netdev }) => [`dcb pfc show dev ${netdev}`, `dcb app show dev ${netdev}`]);
}

function oddTos(evidence: HostEvidence): HostDraft[] {
  return oddPorts(evidence, ({ roce }) => roce.tos, commonestSet(0)).map((
    { port, value, usual, peersHave },
  ) => ({
    kind: ODD_TOS,
    severity: mismatchSeverity(evidence, port),
    where: port.key,
    title: `${portName(port)} has a default ToS of ${value}, where ${peersHave} ${usual}`,
    evidence: [`Its RoCE traffic has DSCP ${explainTos(value).dscp}, and theirs ${explainTos(usual).dscp}.`],
    measurements: [{ name: "tos", value, limit: usual }],
    action: "Set it as its peers have it, and again at each boot.",
    commands: [`ibtool tos default ${port.key} ${usual} --write`],
  }));
}

function oddQos(port: RocePort, severity: Severity, title: string): HostDraft {
  return {
    kind: ODD_QOS,
    severity,
    where: port.key,
    title,
    evidence: [],
    action: "Set them alike, and as the switches have it. See that nothing undoes it at boot, as LLDP may.",
    commands: showCommands(port),
  };
}

function oddSetting(
  evidence: HostEvidence,
  { name, textOf, unset }: Setting,
  earlier: readonly HostDraft[],
): HostDraft[] {
  const valuesOf = ({ key, roce }: RocePort): string[] =>
    earlier.some(({ where }) => where === key)
      ? []
      : distinct(roce.cables.flatMap((cable) => textOf(cable) ?? []));
  const isSplit = (port: RocePort): boolean => valuesOf(port).length > 1;
  const inBonds = rocePorts(evidence).filter(isSplit).map((port) => {
    const list = port.roce.cables.map((cable) => `${cable.netdev} has ${textOf(cable)}`).join(", ");
    return oddQos(port, "warning", `The members of ${interfaceName(port)} differ in ${name}: ${list}`);
  });
  const odd = oddPorts(
    evidence,
    (port) => isSplit(port) ? undefined : valuesOf(port)[0],
    commonestSet(unset),
  );
  const amongPeers = odd.map(({ port, value, usual, peersHave }) =>
    oddQos(
      port,
      mismatchSeverity(evidence, port),
      `${interfaceName(port)} has ${name} ${value}, where ${peersHave} ${usual}`,
    )
  );
  return [...inBonds, ...amongPeers];
}

function lossyCable({ roce }: RocePort): FlowControl | undefined {
  return roce.gid && roce.cables.find(({ pfc, lossless }) => pfc?.length && lossless === false);
}

/** The ports are set up alike. Sites whose jobs set their own ToS leave the default at 0, so that is no fault. */
function lossyPriority(ports: readonly RocePort[]): HostDraft {
  const [port] = ports;
  const { tos } = port.roce;
  const { pfc, priority, trust } = lossyCable(port)!;
  const marking = tos === undefined ? "RoCE traffic" : `RoCE traffic (default ToS ${tos})`;
  const names = hostlist(distinct(ports.map(({ device }) => device.name)));
  return {
    kind: LOSSY_PRIORITY,
    severity: tos ? "warning" : "advice",
    where: ports.length > 1 ? "host" : port.key,
    title: `${marking} on ${names} lands in priority ${priority}, which has no PFC; PFC is on ${
      pfcText(pfc!)
    }`,
    evidence: [
      trust === "dscp"
        ? `The adapter trusts DSCP, and gives DSCP ${explainTos(tos ?? 0).dscp} that priority.`
        : "The adapter has no DSCP map, so the priority is that of the VLAN tag, and 0 without one.",
      "A program may set a ToS of its own, as NCCL does with NCCL_IB_TC.",
    ],
    action: tos
      ? "Map that DSCP to the priority that has PFC, or set PFC or the default ToS as the switches expect it."
      : "Nothing, if every program sets its own ToS. Otherwise, set the default with `ibtool tos default`.",
    commands: showCommands(port),
  };
}

function reportUnknown(ports: readonly RocePort[], findings: HostFindings): void {
  const cables = ports.flatMap(({ roce }) => roce.cables);
  if (ports.some(({ roce }) => roce.tos === undefined)) {
    findings.notLookedAt("the default ToS (it needs /dev/infiniband/rdma_cm)");
  }
  if (cables.some(({ pfc }) => !pfc)) {
    findings.notLookedAt("PFC and DSCP trust (the driver does not report them)");
  }
  const isUnmapped = ({ pfc, priority }: FlowControl): boolean =>
    Boolean(pfc?.length) && priority === undefined;
  if (ports.some(({ roce }) => roce.tos !== undefined && roce.cables.some(isUnmapped))) {
    findings.notLookedAt("the priority of RoCE traffic (the driver does not report it for this DSCP)");
  }
}

export const qos: HostCheck = {
  name: "qos",
  kinds: [ODD_TOS, ODD_QOS, LOSSY_PRIORITY],
  applies: hasRoce,
  run(evidence, findings): void {
    const ports = rocePorts(evidence);
    const odd = oddTos(evidence);
    for (const setting of SETTINGS) odd.push(...oddSetting(evidence, setting, odd));
    for (const draft of odd) findings.report(draft);
    const isExplained = ({ key }: RocePort): boolean =>
      odd.some((draft) => draft.where === key && isFault(draft));
    const lossy = ports.filter((port) => lossyCable(port) && !isExplained(port));
    const setupOf = (port: RocePort): string => {
      const { pfc, priority, trust } = lossyCable(port)!;
      return [port.roce.tos, priority, trust, pfc].join();
    };
    for (const alike of Map.groupBy(lossy, setupOf).values()) findings.report(lossyPriority(alike));
    reportUnknown(ports.filter(({ roce, netdev }) => roce.gid && netdev?.isVisible), findings);
  },
};
