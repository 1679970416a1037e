import {
  type Device,
  findDevice,
  moveDevice,
  renameDevice,
  selectDevices,
  setAdaptiveModeration,
} from "../../rdma/devices.ts";
import { deviceCapabilityName, nodeTypeName } from "../../rdma/names.ts";
import { Attr } from "../../rdma/protocol.ts";
import type { Call } from "./call.ts";
import {
  capabilitiesField,
  deviceHeading,
  field,
  guidField,
  moderationField,
  namedField,
  type PrintedRow,
} from "./rows.ts";

const USAGE = [
  "dev show [DEV]",
  "dev set DEV name NAME",
  "dev set DEV netns NAMESPACE",
  "dev set DEV adaptive-moderation { on | off }",
];

export function dev(call: Call): void {
  const { words, netlink, options } = call;
  const show = (): void =>
    call.list(
      () => selectDevices(netlink, words.ending(words.optional())),
      (device) => [row(device, options.details)],
    );
  const set = (): void =>
    call.change(() => {
      const device = findDevice(netlink, words.value("a device"));
      words.choose({
        name: () => renameDevice(netlink, device, words.ending(words.value("the new name"))),
        netns: () => moveDevice(netlink, device, words.ending(words.value("a namespace"))),
        "adaptive-moderation": () =>
          setAdaptiveModeration(netlink, device, words.ending(words.keyword(["on", "off"])) === "on"),
      });
    });
  words.choose({ show, list: show, set, help: () => call.usage(USAGE) }, "show");
}

function row(device: Device, details: number): PrintedRow {
  const { attributes } = device;
  const basic = [
    ...deviceHeading(device),
    namedField("node_type", attributes.get(Attr.DEV_NODE_TYPE), nodeTypeName),
    field("fw", attributes.get(Attr.FW_VERSION)?.text),
    guidField("node_guid", attributes.get(Attr.NODE_GUID)),
    guidField("sys_image_guid", attributes.get(Attr.SYS_IMAGE_GUID)),
  ];
  if (!details) return basic;
  return [
    ...basic,
    moderationField(attributes.get(Attr.DEV_DIM)),
    capabilitiesField(attributes.get(Attr.CAP_FLAGS), deviceCapabilityName),
  ];
}
