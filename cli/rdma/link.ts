import { addLink, deleteLink, findDevice, type RdmaLink, readLink, selectLinks } from "../../rdma/devices.ts";
import type { Attributes } from "../../rdma/messages.ts";
import { physicalStateName, portCapabilityName, portStateName } from "../../rdma/names.ts";
import { Attr } from "../../rdma/protocol.ts";
import type { Call } from "./call.ts";
import {
  capabilitiesField,
  field,
  guidField,
  indexedLinkHeading,
  jsonOnly,
  namedField,
  type PrintedRow,
} from "./rows.ts";

const USAGE = [
  "link show [DEV[/PORT]]",
  "link add NAME type { rxe | siw } netdev INTERFACE",
  "link delete NAME",
];

export function link(call: Call): void {
  const { words, netlink, options } = call;
  const show = (): void =>
    call.list(
      () => selectLinks(netlink, words.ending(words.optional())),
      (link) => [row(link, readLink(netlink, link), options.details)],
    );
  words.choose({
    add() {
      const name = words.value("a name for the link");
      words.keyword(["type"]);
      const type = words.value("a type, such as rxe");
      words.keyword(["netdev"]);
      addLink(netlink, name, type, words.ending(words.value("a network interface")));
    },
    delete: () =>
      call.change(() => deleteLink(netlink, findDevice(netlink, words.ending(words.value("a link"))))),
    show,
    list: show,
    help: () => call.usage(USAGE),
  }, "show");
}

function row({ device, port }: RdmaLink, attributes: Attributes, details: number): PrintedRow {
  const netdevIndex = attributes.get(Attr.NDEV_INDEX)?.number;
  return [
    ...indexedLinkHeading(device, port),
    guidField("subnet_prefix", attributes.get(Attr.SUBNET_PREFIX)),
    field("lid", attributes.get(Attr.LID)?.number),
    field("sm_lid", attributes.get(Attr.SM_LID)?.number),
    field("lmc", attributes.get(Attr.LMC)?.number),
    namedField("state", attributes.get(Attr.PORT_STATE), portStateName),
    namedField("physical_state", attributes.get(Attr.PORT_PHYS_STATE), physicalStateName),
    field("netdev", attributes.get(Attr.NDEV_NAME)?.text),
    details ? field("netdev_index", netdevIndex) : jsonOnly("netdev_index", netdevIndex),
    details ? capabilitiesField(attributes.get(Attr.CAP_FLAGS), portCapabilityName) : undefined,
  ];
}
