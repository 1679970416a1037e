import { hex } from "../../../base/text.ts";
import { type IdentifierFault, identifierFaults } from "../../../fabric/classic/identifiers.ts";
import { endJson, typeName } from "../../../fabric/naming/describe.ts";
import { scanJson } from "../../../fabric/naming/gaps.ts";
import { command } from "../../core/command.ts";
import { connect } from "../../core/connection.ts";
import { reportGaps, scan } from "../../core/scan.ts";
import { loadNames } from "../../core/settings_file.ts";
import { scriptOptions } from "../common/script_options.ts";

function faultText(fault: IdentifierFault): string {
  const { lid, guid, node } = fault.port;
  const nodeGuid = `NodeGUID 0x${hex(node.guid)}`;
  const portGuid = `PortGUID 0x${hex(guid)}`;
  switch (fault.kind) {
    case "zero-lid":
      return `LID 0 found for ${typeName(node)} ${nodeGuid}`;
    case "zero-node-guid":
    case "zero-port-guid":
      return `${typeName(node)} GUID 0x0 found with LID ${lid}`;
    case "duplicate-lid":
      return `LID ${Math.max(lid, fault.other.lid)} already defined for NodeGUID 0x${
        hex(fault.other.node.guid)
      }`;
    case "duplicate-node-guid":
      return `${nodeGuid} already defined for LID ${fault.other.lid}`;
    case "duplicate-port-guid":
      return `${portGuid} already defined for LID ${fault.other.lid}`;
    case "port-guid-of-other-node":
      return `${portGuid} is an invalid duplicate of a NodeGUID`;
  }
}

export default command({
  details: "It prints nothing if all is well, and exits with 1 if it finds any.",
  options: scriptOptions,
  async run(options, _operands, context) {
    const names = loadNames(options, context);
    const { topology } = await scan(await connect(options, context), context, {
      switchInfo: false,
    });
    reportGaps(topology, names, context);
    const faults = identifierFaults(topology);
    return {
      status: faults.length ? 1 : 0,
      text: (out) => faults.forEach((fault) => out.line(faultText(fault))),
      json: () => ({
        faults: faults.map((fault) => ({
          kind: fault.kind,
          ...endJson(fault.port, names),
          other: "other" in fault ? endJson(fault.other, names) : undefined,
        })),
        ...scanJson(topology, names),
      }),
    };
  },
});
