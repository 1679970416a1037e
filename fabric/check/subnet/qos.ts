/** SLs in use that a port discards or starves, and QoS tables that differ from their peers'. */
import { append, distinct } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";
import { SlToVlTable, VlArbitrationTable } from "../../../mad/attributes/tables.ts";
import { codeOf } from "../../capture/store.ts";
import { groups } from "../../sources/groups.ts";
import { managers } from "../../sources/managers.ts";
import { partitions } from "../../sources/partitions.ts";
import { dataVls, qos } from "../../sources/qos.ts";
import { serviceLevels } from "../../sources/service_levels.ts";
import { DISCARDING_VL, isDiscarding, isStarved } from "../../sources/stored_qos.ts";
import { LevelsInUse, type PortQos, qosOfPorts, qosProfiles, type QosTable } from "../../subnet/qos.ts";
import { arbitrationText, pkeysText } from "../../subnet/wording.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings, NotedLink } from "../findings.ts";
import { RESWEEP } from "../remedies.ts";

const SL_DISCARDED = findingKind("sl-discarded");
const VL_STARVED = findingKind("vl-starved");
const ODD_SL2VL = findingKind("odd-sl2vl");
const ODD_ARBITRATION = findingKind("odd-arbitration");

const ODD_KINDS: Readonly<Record<QosTable, Kind>> = { "SL2VL": ODD_SL2VL, "VL arbitration": ODD_ARBITRATION };
const TABLE_CODES = [SlToVlTable, VlArbitrationTable].map(codeOf);

interface Loss extends NotedLink {
  readonly sl: number;
  readonly vl: number;
}

function lossesAt({ port, sl2vl, arbitration }: PortQos, levels: LevelsInUse): [Kind, Loss][] {
  return levels.at(port).flatMap((sl) =>
    distinct(sl2vl.map((vls) => vls[sl])).flatMap((vl): [Kind, Loss][] => {
      if (isDiscarding(port, vl)) {
        const why = vl === DISCARDING_VL ? "which discards" : `and runs only ${counted(dataVls(port), "VL")}`;
        return [[SL_DISCARDED, { port, sl, vl, note: `maps SL ${sl} to VL${vl}, ${why}` }]];
      }
      if (!arbitration || !isStarved(arbitration, vl)) return [];
      return [[VL_STARVED, {
        port,
        sl,
        vl,
        note: `no weight for VL ${vl}: ${arbitrationText(arbitration)}`,
      }]];
    })
  );
}

function usersText(losses: readonly Loss[], levels: LevelsInUse): string[] {
  return distinct(losses.map(({ sl }) => sl)).sort((a, b) => a - b).map((sl) => {
    if (sl === 0) return "Programs use SL 0 unless they are told otherwise.";
    const users = [...levels.partitions.get(sl) ?? []];
    return `The SM gives SL ${sl} to ${
      users.length ? `the traffic of P_Key ${pkeysText(users)}` : "queries to the SA"
    }.`;
  });
}

function reportLosses(
  { names }: Evidence,
  findings: Findings,
  all: readonly PortQos[],
  levels: LevelsInUse,
): Set<FabricPort> {
  const byKind = new Map<Kind, Loss[]>();
  for (const own of all.filter(({ sl2vl }) => sl2vl.length)) {
    for (const [kind, loss] of lossesAt(own, levels)) append(byKind, kind, loss);
  }
  for (const [kind, losses] of byKind) {
    const ports = distinct(losses.map(({ port }) => port));
    const listOf = (key: "sl" | "vl"): string =>
      shortList(distinct(losses.map((loss) => loss[key])).sort((a, b) => a - b), 8);
    const where = ports.length > 1 ? `${ports.length} ports` : names.port(ports[0]);
    const isDiscard = kind === SL_DISCARDED;
    const read = all.filter((own) => isDiscard ? own.sl2vl.length : own.arbitration).length;
    const setting = isDiscard ? "qos_sl2vl" : "qos_vlarb_high and qos_vlarb_low";
    findings.report({
      kind,
      severity: "critical",
      title: isDiscard
        ? `SL ${listOf("sl")} is discarded at ${where}`
        : `VL ${listOf("vl")}, which carries SL ${listOf("sl")}, has no weight at ${where}`,
      links: losses,
      evidence: [
        ...usersText(losses, levels),
        isDiscard
          ? "No such packet leaves these ports."
          : "A port need never send from a VL that has no weight.",
        ...read < all.length
          ? [`The table was read at ${read} of ${counted(all.length, "port")}, so more may have this fault.`]
          : [],
      ],
      measurements: [{ name: "ports", value: ports.length, limit: 0 }],
      action:
        `Mend ${setting} in opensm.conf, in their qos_ca_ and qos_swe_ forms too, and set \`qos TRUE\`. ${RESWEEP}.`,
    });
  }
  return new Set([...byKind.values()].flat().map(({ port }) => port));
}

function reportOdd(
  { names }: Evidence,
  findings: Findings,
  all: readonly PortQos[],
  explained: ReadonlySet<FabricPort>,
): void {
  for (const { table, role, variants } of qosProfiles(all)) {
    const [usual] = variants;
    const links = variants.filter(({ isOdd }) => isOdd).flatMap(({ text, ports }) =>
      ports.filter((port) => !explained.has(port) && !findings.causeAt(port)).map((port) => ({
        port,
        note: text,
      }))
    );
    const ports = distinct(links.map(({ port }) => port));
    if (ports.length === 0) continue;
    const subject = ports.length > 1
      ? `${ports.length} ports differs from their`
      : `${names.port(ports[0])} differs from its`;
    findings.report({
      kind: ODD_KINDS[table],
      severity: "warning",
      title: `The ${table} table of ${subject} peers'`,
      links,
      evidence: [`${usual.ports.length} ${role} of the same model have ${usual.text}.`],
      action:
        `${RESWEEP}. It writes these tables only if QoS is on, and may write them only after the port has been reset.`,
    });
  }
}

export default check({
  name: "qos",
  kinds: [SL_DISCARDED, VL_STARVED, ODD_SL2VL, ODD_ARBITRATION],
  needs: [qos],
  uses: () => [managers, partitions, groups, serviceLevels],
  // Which of two tables is the odd one takes all the peers to tell.
  widens: ({ evidence }) => ({
    whole: qosProfiles(qosOfPorts(evidence.capture)).some(({ variants }) => variants.length > 1) ? [qos] : [],
  }),
  run(evidence, findings): void {
    const { capture, topology, names } = evidence;
    const all = qosOfPorts(capture);
    if (!all.some(({ sl2vl }) => sl2vl.length)) {
      return findings.cannotRun("no active port's SL2VL table could be read");
    }
    const failed = topology.nodes.filter((node) =>
      !findings.causeIn(node) &&
      capture.attributes.failuresOf(node).some(({ attribute }) => TABLE_CODES.includes(codeOf(attribute)))
    );
    if (failed.length) {
      findings.missed(`not all QoS tables came from ${shortList(failed.map((node) => names.node(node)))}`);
    }
    if (!all.every(({ isWhole }) => isWhole)) {
      findings.notLookedAt(
        "QoS tables beyond a sample of each node's (--only qos reads all of a live fabric's)",
      );
    }
    reportOdd(evidence, findings, all, reportLosses(evidence, findings, all, new LevelsInUse(capture)));
  },
});
