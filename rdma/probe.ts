/** Asks the connection manager what path a connection would take with a type of service. */
import { IbtoolError } from "../base/errors.ts";
import { CmId, type CmPath } from "../ffi/rdma_cm.ts";
import { encodeSocketAddress } from "../ffi/socket_address.ts";
import { listDevices, type RdmaLink } from "./devices.ts";
import type { Netlink } from "./netlink.ts";
import { Attr } from "./protocol.ts";
import { type RdmaTransport, transportOf } from "./tos.ts";

export interface ProbeRequest {
  readonly address: string;
  readonly source?: string;
  /** Left out, the port's default applies. */
  readonly tos?: number;
  /** How long the address, and then the path, may take to resolve. */
  readonly timeoutMs: number;
}

export interface Probe {
  readonly link: RdmaLink;
  readonly transport: RdmaTransport;
  readonly source?: string;
  readonly destination: string;
  readonly path?: CmPath;
}

export function probe(netlink: Netlink, { address, source, tos, timeoutMs }: ProbeRequest): Probe {
  const to = encodeSocketAddress(address);
  const from = source === undefined ? undefined : encodeSocketAddress(source);
  using id = new CmId();
  if (tos !== undefined) id.setTypeOfService(tos);
  const noDevice = "no RDMA device serves the interface that leads to it; see `ibtool rdma link`";
  id.resolveAddress(from, to, {
    action: `resolve ${address}`,
    timeoutMs,
    reasons: {
      ETIMEDOUT: `it did not answer within ${timeoutMs / 1000} s`,
      ENETUNREACH: "there is no route to it",
      ENODEV: noDevice,
      EADDRNOTAVAIL: source ? `${source} is not an address of an RDMA interface here` : noDevice,
      EINVAL: "a link-local address needs its %INTERFACE, and --source must be of the same family",
    },
  });
  id.resolveRoute({
    action: `find a path to ${address}`,
    timeoutMs,
    reasons: { ETIMEDOUT: `the subnet manager did not answer within ${timeoutMs / 1000} s` },
  });
  const route = id.route();
  const device = listDevices(netlink).find(({ index, attributes }) =>
    route.deviceIndex === undefined
      ? attributes.get(Attr.NODE_GUID)?.big === route.nodeGuid
      : index === route.deviceIndex
  );
  if (!device) throw new IbtoolError(`the device that leads to ${address} has gone`);
  const link = { device, port: route.port };
  const destination = route.destination ?? address;
  return { link, transport: transportOf(link), source: route.source, destination, path: route.path };
}

/** Where the value did not, or may not, take effect. */
export function probeWarnings(
  { transport, destination, path }: Pick<Probe, "transport" | "destination" | "path">,
  tos: number | undefined,
): string[] {
  if (tos === undefined) return [];
  if (transport === "iWARP") return ["iWARP has no path to inspect; the driver may or may not use the value"];
  if (transport === "InfiniBand" && destination.includes(":")) {
    return ["on InfiniBand the kernel ignores the type of service for IPv6 addresses; use an IPv4 address"];
  }
  if (transport === "InfiniBand" || path?.trafficClass === tos) return [];
  return [
    `the kernel ignored the type of service: the path has traffic class ${path?.trafficClass}, not ${tos}`,
  ];
}
