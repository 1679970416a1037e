import { listDevices, selectDevices } from "../../rdma/devices.ts";
import { countResources } from "../../rdma/resources.ts";
import type { Call } from "./call.ts";
import { LISTINGS, showListing } from "./listings.ts";
import { deviceHeading, field } from "./rows.ts";

const KINDS = Object.keys(LISTINGS) as (keyof typeof LISTINGS)[];

export function resource(call: Call): void {
  const help = (): void =>
    call.usage(
      ["resource show [DEV]", `resource show { ${KINDS.join(" | ")} } [FILTER VALUE]...`],
      [
        "A value may be a list, and numbers may be ranges: type rc,ud lqpn 1,4-7. The filters are:",
        ...KINDS.map((kind) => `  ${kind.padEnd(6)} ${Object.keys(LISTINGS[kind].filters).join(" ")}`),
      ].join("\n"),
    );
  call.words.choose({ show: () => show(call), list: () => show(call), help }, "show");
}

function show(call: Call): void {
  const { words, netlink } = call;
  const [first, second] = words.left;
  // A lone word is a device, unless it abbreviates a kind and no device has that name.
  const namesDevice = (): boolean =>
    !KINDS.some((kind) => kind.startsWith(first)) || listDevices(netlink).some(({ name }) => name === first);
  if (second !== undefined || (first !== undefined && !namesDevice())) {
    return showListing(call, LISTINGS[words.keyword(KINDS)]);
  }
  call.list(() => selectDevices(netlink, first), (device) => [[
    ...deviceHeading(device),
    ...countResources(netlink, device).map(([kind, count]) => field(kind, count)),
  ]]);
}
