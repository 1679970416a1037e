import { counted, hex, printable } from "../../../base/text.ts";
import { modelOf, storedFirmware, tellsFirmware } from "../../sources/firmware.ts";
import { some } from "../grouping.ts";
import type { Inquiry } from "../inquiry.ts";

/** Boards of one model that run different firmware. */
export function checkFirmware(inquiry: Inquiry): void {
  const askable = inquiry.topology.nodes.filter(tellsFirmware);
  const known = askable.flatMap((node) => {
    const firmware = storedFirmware(inquiry.evidence.capture.attributes, node);
    return firmware ? { node, ...firmware } : [];
  });
  if (known.length === 0) return inquiry.cannotRun("no node tells its firmware version");
  if (known.length < askable.length) {
    inquiry.missed(`${counted(askable.length - known.length, "node")} did not tell a firmware version`);
  }
  for (const boards of Map.groupBy(known, ({ node, psid }) => `${modelOf(node)} ${psid}`).values()) {
    const versions = [...Map.groupBy(boards, ({ version }) => version)]
      .sort(([a, ours], [b, theirs]) =>
        theirs.length - ours.length || b.localeCompare(a, "en", { numeric: true })
      );
    if (versions.length < 2) continue;
    const [{ node, psid }] = boards;
    inquiry.report({
      kind: "mixed-firmware",
      severity: "advice",
      title: `${node.isSwitch ? "Switches" : "Adapters"} of one model (device 0x${
        hex(node.deviceId, 4)
      }, PSID "${printable(psid)}") run ${versions.length} firmware versions`,
      nodes: versions.slice(1).flatMap(([, own]) => own.map(({ node }) => node)),
      evidence: versions.map(([version, own]) =>
        `${version} on ${counted(own.length, "node")}: ${some(own.map(({ node }) => inquiry.name(node)))}`
      ),
      action: "Bring them to one version at the next maintenance.",
    });
  }
}
