/** `sm...Mad`: the attributes of subnet management. */
import { InputError } from "../../base/errors.ts";
import { NodeDescription, NodeInfo, SmInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import {
  FIRST_MULTICAST_LID,
  GuidInfo,
  LinearForwardingTable,
  MulticastForwardingTable,
  PKeyTable,
  SlToVlTable,
  VlArbitrationTable,
} from "../../mad/attributes/tables.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { array, string } from "./members.ts";
import type { ObjectType } from "./objects.ts";
import {
  arbitration,
  GUID_INFO,
  type IbisStructure,
  NODE_INFO,
  PKEY_TABLE,
  PORT_INFO,
  SL_TO_VL,
  SM_INFO,
  SWITCH_INFO,
} from "./structures.ts";
import { type Selector, transfers } from "./transfer.ts";

function smClass(
  name: string,
  attribute: AttributeSpec,
  structure: Omit<IbisStructure, "bytes">,
  selector?: Selector,
): ObjectType {
  const methods = transfers(attribute, ["getByDr", "setByDr", "getByLid", "setByLid"], selector);
  return { ...structure, name, global: `${name}Mad`, bytes: attribute.bytes, methods };
}

const BLOCK: Selector = { usage: "blockNum", modifier: (args) => args.number("blockNum", 16) };

const MULTICAST_BLOCK: Selector = {
  usage: "startLid startPort",
  modifier(args): number {
    const lid = args.number("startLid", 16);
    const port = args.number("startPort", 8);
    if (lid < FIRST_MULTICAST_LID || lid % 32) {
      throw new InputError(`startLid must be a multiple of 32 from 0xc000, not ${lid}`);
    }
    if (port % 16) throw new InputError(`startPort must be a multiple of 16, not ${port}`);
    return (port / 16) * 2 ** 28 + (lid - FIRST_MULTICAST_LID) / 32;
  },
};

export const SM_CLASSES: readonly ObjectType[] = [
  smClass("smNodeInfo", NodeInfo, NODE_INFO),
  smClass("smPortInfo", PortInfo, PORT_INFO, {
    usage: "portNum",
    modifier: (args) => args.number("portNum", 8),
  }),
  { ...smClass("smSwInfo", SwitchInfo, SWITCH_INFO), global: "smSwitchInfoMad" },
  smClass("smLftBlock", LinearForwardingTable, {
    members: { lft: array(LinearForwardingTable.fields.ports) },
  }, BLOCK),
  smClass("smMftBlock", MulticastForwardingTable, {
    members: { mft: array(MulticastForwardingTable.fields.portMasks, 16) },
  }, MULTICAST_BLOCK),
  smClass("smGuidInfo", GuidInfo, GUID_INFO, BLOCK),
  smClass("smPkeyTable", PKeyTable, PKEY_TABLE, {
    usage: "portNum blockNum",
    modifier: (args) => args.number("portNum", 8) << 16 | args.number("blockNum", 16),
  }),
  smClass("smSlVlTable", SlToVlTable, SL_TO_VL, {
    usage: "inPortNum outPortNum",
    modifier: (args) => args.number("inPortNum", 8) << 8 | args.number("outPortNum", 8),
  }),
  smClass("smVlArbTable", VlArbitrationTable, {
    members: { vl_entry: arbitration(VlArbitrationTable.fields) },
  }, {
    usage: "portNum block",
    modifier: (args) => args.number("block", 8) << 16 | args.number("portNum", 8),
  }),
  smClass("smNodeDesc", NodeDescription, {
    members: { description: string(NodeDescription.fields.description) },
  }),
  smClass("smSMInfo", SmInfo, SM_INFO),
];
