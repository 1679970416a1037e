/** Boards of one model that run different firmware. */
import { shortList } from "../../../base/lists.ts";
import { counted, hex, printable } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { hasVendorClass } from "../../physical/vendor_class.ts";
import { firmware, storedFirmware } from "../../sources/firmware.ts";
import { check } from "../check.ts";
import { byVersion } from "./versions.ts";

const MIXED_FIRMWARE = findingKind("mixed-firmware");

export default check({
  name: "firmware",
  kinds: [MIXED_FIRMWARE],
  needs: [firmware],
  run({ capture, topology, names }, findings): void {
    const askable = topology.nodes.filter(hasVendorClass);
    const known = askable.flatMap((node) => {
      const found = storedFirmware(capture, node);
      return found ? { node, ...found } : [];
    });
    if (known.length === 0) return findings.cannotRun("no node reports its firmware version");
    if (known.length < askable.length) {
      findings.missed(`${counted(askable.length - known.length, "node")} did not report a firmware version`);
    }
    for (const boards of Map.groupBy(known, ({ node, psid }) => `${node.model} ${psid}`).values()) {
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
