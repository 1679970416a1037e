import { guidText } from "../../../base/text.ts";
import { NodeInfo } from "../../../mad/attributes/node.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { DEFAULT_SUBNET_PREFIX, gidOf } from "../../../mad/wire/gid.ts";
import { LOCAL_ROUTE } from "../../../mad/wire/route.ts";
import { command, flag } from "../../core/command.ts";
import { orClassicFailure } from "../../core/failures.ts";
import { numberOperand, reach, targetOptions } from "../common/target.ts";
import { classicGid, lowerHex } from "../common/transcript.ts";

const { byLid: _, ...common } = targetOptions;

export default command({
  operands: "[destination] [port]",
  examples: ["", "32", "-L -G 0x0002c90300a1b2c3"],
  options: {
    gid: flag("-g, --gid_show", "show the GID"),
    hexLids: flag("-l, --lid_show", "show the range of LIDs, in hex"),
    decimalLids: flag("-L, --Lid_show", "show the range of LIDs, in decimal"),
    ...common,
  },
  async run(options, [destination, portText], context) {
    const isLocal = destination === undefined;
    const port = numberOperand(portText, "the port");
    const { mad, route, names, capture } = await reach(options, context, {
      destination,
      route: isLocal ? () => LOCAL_ROUTE : undefined,
    });
    const [{ portGuid, nodeGuid }, { gidPrefix, lid, lmc }] = await orClassicFailure(
      "can't resolve requested address",
      () =>
        Promise.all([
          mad.get(NodeInfo, route),
          mad.get(PortInfo, route, { modifier: isLocal ? mad.port.number : port }),
        ]),
    );
    if (capture?.isFromText) {
      context.warn("the subnet prefix was not captured, so the GID has the default one");
    }
    const gid = gidOf(capture?.isFromText ? DEFAULT_SUBNET_PREFIX : gidPrefix, portGuid);
    const lastLid = lid + (1 << lmc) - 1;
    const showsAll = !options.gid && !options.hexLids && !options.decimalLids;
    const spell = options.decimalLids ? String : lowerHex;
    return {
      text(out): void {
        if (showsAll || options.gid) out.write(`GID ${classicGid(gid)} `);
        if (showsAll || options.hexLids || options.decimalLids) {
          out.write(`LID start ${spell(lid)} end ${spell(lastLid)}`);
        }
        out.line();
      },
      json: () => ({ gid, portGuid: guidText(portGuid), lid, lastLid, lmc, name: names.names.get(nodeGuid) }),
    };
  },
});
