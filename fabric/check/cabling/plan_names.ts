/** The names of a plan that do not fit the fabric. */
import { counted, printable } from "../../../base/text.ts";
import type { Comparison } from "../../plan/compare.ts";
import type { StandIn } from "../../plan/intents.ts";
import type { Stranger } from "../../plan/matching.ts";
import { isUnnamedAdapter, sideText } from "../../plan/wording.ts";
import type { NameMap } from "../../naming/name_map.ts";
import type { Link } from "../finding.ts";
import type { Findings } from "../findings.ts";
import { fewOrAll } from "../grouping.ts";
import { FACTORY_NAME, FOREIGN_PLAN, UNKNOWN_NAME } from "./kinds.ts";
import { namedBy, plannedLink } from "./plan_cables.ts";
import { severityOfUnconfirmed } from "./plan_rows.ts";

function reportStrangers(comparison: Comparison, names: NameMap, findings: Findings): void {
  const { strangers, cabling } = comparison;
  const linkOf = ({ socket, planned, intent }: Stranger): Link => ({
    from: socket,
    to: cabling.farEnd(socket),
    note: `the plan has ${sideText(planned, names)} there (${intent.cable.row})`,
  });
  const fresh = strangers.filter(({ socket }) => !namedBy(findings, socket));
  const byKind = Map.groupBy(fresh, (stranger) => isUnnamedAdapter(stranger, cabling, names));
  const unnamed = byKind.get(true);
  if (unnamed) {
    findings.report({
      kind: FACTORY_NAME,
      severity: severityOfUnconfirmed(comparison, names),
      title: `${
        counted(unnamed.length, "adapter on a planned port has", "adapters on planned ports have")
      } a factory name`,
      links: unnamed.map(linkOf),
      evidence: ["There is a cable, but nothing shows whether it leads to the planned host."],
      measurements: [{ name: "cables", value: unnamed.length }],
      action: "Start rdma-ndd on the host, which gives the adapter the host's name, and check again.",
    });
  }
  for (const group of fewOrAll(byKind.get(false) ?? [])) {
    const [{ socket, planned }] = group;
    findings.report({
      kind: UNKNOWN_NAME,
      severity: "warning",
      title: group.length > 1
        ? `${group.length} ports lead to other devices than the plan names`
        : `${names.port(socket)} leads to another device than ${sideText(planned, names)}`,
      links: group.map(linkOf),
      evidence: ["Nothing in the fabric has the planned name."],
      measurements: [{ name: "cables", value: group.length }],
      action: "If it is the right device, correct its name or the plan. Otherwise move the cable.",
    });
  }
}

function reportStandIns({ standIns }: Comparison, names: NameMap, findings: Findings): void {
  const linkOf = ({ node, planned, row }: StandIn): Link => ({
    from: { name: planned },
    note: `${row}; ${names.place(node)} is cabled in its place`,
  });
  for (const [isUnnamed, group] of Map.groupBy(standIns, ({ node }) => names.hasFactoryName(node))) {
    const subject = counted(group.length, "planned switch has", "planned switches have");
    findings.report({
      kind: isUnnamed ? FACTORY_NAME : UNKNOWN_NAME,
      severity: isUnnamed ? "advice" : "warning",
      title: `${subject} ${isUnnamed ? "a factory name" : "another name in the fabric"}`,
      nodes: group.map(({ node }) => node),
      links: group.map(linkOf),
      evidence: ["Each was checked as the planned switch that is cabled the same way."],
      action: isUnnamed
        ? "Give each its planned name in the node name map."
        : "Correct the name of the switch, or the plan.",
    });
  }
}

export function reportNames(comparison: Comparison, names: NameMap, findings: Findings): void {
  const { foreign, absences: { unknown } } = comparison;
  for (const { path, cables } of foreign) {
    const examples = cables[0].ends.map(({ device }) => `"${printable(device)}"`);
    findings.report({
      kind: FOREIGN_PLAN,
      severity: "warning",
      title: `The plan ${printable(path)} has no name in common with this fabric`,
      evidence: [
        `None of its ${counted(cables.length, "cable")} was compared. The first joins ${
          examples.join(" and ")
        }.`,
      ],
      action: "Give a plan of this fabric, or give the nodes the plan's names with --node-name-map.",
    });
  }
  reportStandIns(comparison, names, findings);
  reportStrangers(comparison, names, findings);
  if (unknown.length === 0) return;
  findings.report({
    kind: UNKNOWN_NAME,
    severity: "warning",
    title: `${counted(unknown.length, "planned cable has", "planned cables have")} neither end in the fabric`,
    links: unknown.map((intent) => plannedLink(intent, [])),
    evidence: ["Nothing in the fabric has these names, nor those of their neighbours in the plan."],
    measurements: [{ name: "cables", value: unknown.length }],
    action: "If that part is built, check its power and its uplinks, and the names in the plan.",
  });
}
