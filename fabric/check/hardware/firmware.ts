/** Boards of one model that run different firmware. */
import { shortList } from "../../../base/lists.ts";
import { counted, hex, printable } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import type { Capture } from "../../capture/capture.ts";
import { isDueAt, isNarrow } from "../../capture/extent.ts";
import { hasVendorClass } from "../../physical/vendor_class.ts";
import { type Firmware, firmware, storedFirmware } from "../../sources/firmware.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { check, type Widening } from "../check.ts";
import type { Diagnosis } from "../diagnose.ts";
import { byVersion } from "./versions.ts";

const MIXED_FIRMWARE = findingKind("mixed-firmware");

type Board = Firmware & { readonly node: FabricNode };

/** So many boards of a sample that all agree speak for their kind. */
const QUORUM = 4;

function askableNodes(capture: Capture): FabricNode[] {
  const isDue = (node: FabricNode): boolean =>
    !isNarrow(capture, firmware) || node.externalPorts.some((port) => isDueAt(capture, firmware, port));
  return capture.topology.nodes.filter((node) =>
    hasVendorClass(node) && (isDue(node) || storedFirmware(capture, node))
  );
}

/** Those that told their firmware, by model and PSID. */
function boardsByKind(capture: Capture): Board[][] {
  const known = askableNodes(capture).flatMap((node) => {
    const found = storedFirmware(capture, node);
    return found ? { node, ...found } : [];
  });
  return [...Map.groupBy(known, ({ node, psid }) => `${node.model} ${psid}`).values()];
}

function widenFirmware({ evidence: { capture } }: Diagnosis, focus: ReadonlySet<FabricPort>): Widening {
  const asked = new Set(askableNodes(capture));
  const inFocus = new Set(Array.from(focus, ({ node }) => node));
  const unasked = new Set(
    capture.topology.nodes.filter((node) => !asked.has(node)).map(({ model }) => model),
  );
  const isInDoubt = (boards: readonly Board[]): boolean =>
    boards.some(({ node }) => inFocus.has(node) && unasked.has(node.model)) &&
    (byVersion(boards).length > 1 || boards.filter(({ node }) => !inFocus.has(node)).length < QUORUM);
  return { whole: boardsByKind(capture).some(isInDoubt) ? [firmware] : [] };
}

export default check({
  name: "firmware",
  kinds: [MIXED_FIRMWARE],
  needs: [firmware],
  widens: widenFirmware,
  run({ capture, names }, findings): void {
    const askable = askableNodes(capture);
    const kinds = boardsByKind(capture);
    const known = kinds.flat();
    if (known.length === 0) return findings.cannotRun("no node reports its firmware version");
    if (known.length < askable.length) {
      findings.missed(`${counted(askable.length - known.length, "node")} did not report a firmware version`);
    }
    for (const boards of kinds) {
      const versions = byVersion(boards);
      if (versions.length < 2) continue;
      const [{ node, psid }] = boards;
      const model = `device 0x${hex(node.deviceId, 4)}, PSID "${printable(psid)}"`;
      findings.report({
        kind: MIXED_FIRMWARE,
        severity: "advice",
        title: `${
          node.isSwitch ? "Switches" : "Adapters"
        } of one model (${model}) run ${versions.length} firmware versions`,
        nodes: versions.slice(1).flatMap(([, own]) => own.map(({ node }) => node)),
        evidence: versions.map(([version, own]) =>
          `${version} on ${counted(own.length, "node")}: ${
            shortList(own.map(({ node }) => names.node(node)))
          }`
        ),
        measurements: [{ name: "firmwareVersions", value: versions.length, limit: 1 }],
        action: "Bring them to one version at the next maintenance.",
      });
    }
  },
});
