/** Links whose ends disagree on the MTU or on the virtual lanes (VLs), or that have less of either than their peers. */
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";
import { PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import type { Field } from "../../../mad/wire/field.ts";
import { PORT_INFO } from "../../capture/capture.ts";
import { isInChip } from "../../topology/internal_links.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { fewOrAll, linkKind } from "../grouping.ts";
import { RESWEEP } from "../remedies.ts";

const MTU_MISMATCH = findingKind("mtu-mismatch");
const VLS_MISMATCH = findingKind("vls-mismatch");
const LOW_MTU = findingKind("low-mtu");
const LOW_VLS = findingKind("low-vls");

interface Setting {
  /** In kinds and measurements. */
  readonly key: string;
  readonly mismatchKind: Kind;
  readonly lowKind: Kind;
  readonly title: string;
  readonly inUse: Field<number>;
  readonly capability: Field<number>;
  /** What each code stands for. */
  readonly amounts: readonly number[];
  readonly unit: string;
  readonly harm: string;
}

const SETTINGS: readonly Setting[] = [{
  key: "mtu",
  mismatchKind: MTU_MISMATCH,
  lowKind: LOW_MTU,
  title: "MTU",
  inUse: PortInfo.fields.neighborMtu,
  capability: PortInfo.fields.mtuCap,
  amounts: [0, 256, 512, 1024, 2048, 4096],
  unit: "bytes",
  harm: "Packets that are longer than the smaller MTU are dropped.",
}, {
  key: "vls",
  mismatchKind: VLS_MISMATCH,
  lowKind: LOW_VLS,
  title: "number of VLs",
  inUse: PortInfo.fields.operationalVls,
  capability: PortInfo.fields.vlCap,
  amounts: [0, 1, 2, 4, 8, 15],
  unit: "VLs",
  harm: "Packets on a VL that one end lacks are dropped.",
}];

/** 0 for a code that is not defined. */
function amountOf({ amounts }: Setting, field: Field<number>, port: FabricPort): number {
  return amounts[field.get(port.info)] ?? 0;
}

function inUseAt(setting: Setting, link: FabricPort): number[] {
  return link.ends.map((end) => amountOf(setting, setting.inUse, end));
}

function reportMismatches(
  { names }: Evidence,
  findings: Findings,
  setting: Setting,
  links: readonly FabricPort[],
): void {
  const { key, title, unit, harm } = setting;
  for (const group of fewOrAll(links)) {
    const which = group.length > 1 ? `${group.length} links` : `the link ${names.between(group[0])}`;
    findings.report({
      kind: setting.mismatchKind,
      severity: "warning",
      title: `The ends of ${which} disagree on the ${title}`,
      links: group.map((port) => ({ port, note: `${inUseAt(setting, port).join(" and ")} ${unit}` })),
      evidence: [harm],
      measurements: group.flatMap((link) =>
        link.ends.map((end) => ({
          name: key,
          value: amountOf(setting, setting.inUse, end),
          unit,
          where: end,
        }))
      ),
      action: `${RESWEEP}, which sets both ends alike, and look for whatever changed the port.`,
    });
  }
}

function reportLow(
  { names }: Evidence,
  findings: Findings,
  setting: Setting,
  alike: readonly FabricPort[],
): void {
  const { key, title, unit } = setting;
  const inUse = (link: FabricPort): number => inUseAt(setting, link)[0];
  const highest = alike.reduce((most, link) => Math.max(most, inUse(link)), 0);
  const agreeing = alike.filter((link) => inUse(link) === highest).length;
  const canDo = (link: FabricPort): number =>
    Math.min(...link.ends.map((end) => amountOf(setting, setting.capability, end)));
  const low = alike.filter((link) => inUse(link) < Math.min(highest, canDo(link)));
  for (const group of fewOrAll(low)) {
    const subject = group.length > 1
      ? `${group.length} links have`
      : `The link ${names.between(group[0])} has`;
    findings.report({
      kind: setting.lowKind,
      severity: "warning",
      title: `${subject} a lower ${title} than both ends can do`,
      links: group.map((port) => ({ port, note: `${inUse(port)} ${unit}; both ends can do ${canDo(port)}` })),
      evidence: [
        `${agreeing} of the ${alike.length} links between these models have ${highest} ${unit}.`,
      ],
      measurements: group.map((port) => ({
        name: key,
        value: inUse(port),
        limit: highest,
        unit,
        where: port,
      })),
      action: `${RESWEEP}. If the link stays so, look in the SM's settings for an exception.`,
    });
  }
}

export default check({
  name: "settings",
  kinds: [MTU_MISMATCH, VLS_MISMATCH, LOW_MTU, LOW_VLS],
  needs: [PORT_INFO],
  run(evidence, findings): void {
    // The subnet manager sets both when it makes a link active.
    const active = evidence.links.filter((link) =>
      link.ends.every(({ state }) => state === PortState.Active) && !isInChip(link)
    );
    for (const setting of SETTINGS) {
      const agreeing: FabricPort[] = [];
      const disagreeing: FabricPort[] = [];
      for (const link of active) {
        const ours = amountOf(setting, setting.inUse, link);
        const theirs = amountOf(setting, setting.inUse, link.peer!);
        if (ours && theirs) (ours === theirs ? agreeing : disagreeing).push(link);
      }
      reportMismatches(evidence, findings, setting, disagreeing);
      if (new Set(agreeing.map((link) => amountOf(setting, setting.inUse, link))).size < 2) continue;
      for (const alike of Map.groupBy(agreeing, linkKind).values()) {
        reportLow(evidence, findings, setting, alike);
      }
    }
  },
});
