/** Boards that do not run the firmware that `--firmware` states. */
import { distinct, memoized } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { hasVendorClass } from "../../physical/vendor_class.ts";
import { firmware, storedFirmware } from "../../sources/firmware.ts";
import type { FabricNode } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { byVersion } from "../hardware/versions.ts";
import { type Criterion, having, outcomeOf, type Trial } from "./criterion.ts";
import type { FirmwareExpectation } from "./expectations.ts";

const WRONG_FIRMWARE = findingKind("wrong-firmware");
const NAME = "versions";

interface BoardTrial extends Trial {
  readonly node: FabricNode;
  readonly version: string;
}

const boardsOf = memoized(({ topology, capture }: Evidence) =>
  topology.nodes.filter(hasVendorClass).map((node) => ({ node, told: storedFirmware(capture, node) }))
);

/** A node that did not answer may be such a board, unless its chip is another than theirs. */
function trialsOf(evidence: Evidence, { psid, version }: FirmwareExpectation): BoardTrial[] {
  const boards = boardsOf(evidence);
  const own = boards.filter(({ told }) => told?.psid.toUpperCase() === psid);
  const models = new Set(own.map(({ node }) => node.model));
  const unheard = boards.filter(({ node, told }) =>
    !told?.psid && (models.size === 0 || models.has(node.model))
  );
  return [
    ...own.map(({ node, told }) => ({
      outcome: outcomeOf(told!.version === version),
      places: [node],
      node,
      version: told!.version,
    })),
    ...unheard.map(({ node }) => ({ outcome: outcomeOf(undefined), places: [node], node, version: "" })),
  ];
}

export function firmwareCriteria(evidence: Evidence): Criterion[] {
  return (evidence.expectedFirmware ?? []).map((expected) => ({
    check: NAME,
    name: `Firmware of ${expected.psid}`,
    limit: expected.version,
    unit: "nodes",
    trials: trialsOf(evidence, expected),
  }));
}

function report(
  { names }: Evidence,
  findings: Findings,
  { psid, version }: FirmwareExpectation,
  wrong: readonly BoardTrial[],
): void {
  findings.report({
    kind: WRONG_FIRMWARE,
    severity: "warning",
    title: `${
      wrong.length > 1
        ? `${wrong.length} nodes of PSID ${psid} do`
        : `${names.node(wrong[0].node)} (PSID ${psid}) does`
    } not run the expected firmware, ${version}`,
    nodes: wrong.map(({ node }) => node),
    evidence: byVersion(wrong).map(([running, own]) =>
      `${running} on ${counted(own.length, "node")}: ${shortList(own.map(({ node }) => names.node(node)))}`
    ),
    action: "Install that version. A node runs it only after a restart.",
  });
}

export default check({
  name: NAME,
  kinds: [WRONG_FIRMWARE],
  uses: (_, { expectedFirmware = [] }) => expectedFirmware.length ? [firmware] : [],
  applies: ({ expectedFirmware = [] }) => expectedFirmware.length > 0,
  // A PSID that no node reports is a mistake in the expectation.
  widens: ({ evidence }) => ({ whole: evidence.expectedFirmware?.length ? [firmware] : [] }),
  run(evidence, findings): void {
    const { expectedFirmware = [] } = evidence;
    if (expectedFirmware.length === 0) return findings.cannotRun("--firmware was not given");
    const lack = firmware.whyMissing(evidence.capture);
    if (lack) return findings.cannotRun(lack);
    const psids = distinct(boardsOf(evidence).flatMap(({ told }) => told?.psid || []));
    for (const expected of expectedFirmware) {
      const trials = trialsOf(evidence, expected);
      const [wrong, unheard] = [having("fail", trials), having("not measured", trials)];
      if (wrong.length) report(evidence, findings, expected, wrong);
      if (unheard.length === trials.length) {
        findings.missed(
          `no node reports the PSID ${expected.psid}; those reported are ${
            printable(shortList(psids, 8)) || "none"
          }`,
        );
      } else if (unheard.length) {
        findings.missed(
          `${
            counted(unheard.length, "node")
          } that may have the PSID ${expected.psid} did not report a version`,
        );
      }
    }
    const stated = new Set(expectedFirmware.map(({ psid }) => psid));
    const unstated = psids.filter((psid) => !stated.has(psid.toUpperCase()));
    if (unstated.length) {
      findings.notLookedAt(`whether ${printable(shortList(unstated, 8))} should run other firmware`);
    }
  },
});
