/**
 * ibtool as a library. This module only re-exports, and all that it exports stays supported.
 *
 * ```ts
 * import { discover, Session } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const ports = (await discover(session)).nodes.flatMap((node) => node.externalPorts);
 * const results = await session.pm.counters(ports.map(({ lid, number }) => ({ lid, port: number })));
 * results.forEach((result, index) => {
 *   const { node, number } = ports[index];
 *   if (!result.ok) console.log(node.description, number, result.error.reason);
 *   else if (result.value.symbolErrors) console.log(node.description, number, result.value.symbolErrors);
 * });
 * ```
 *
 * @module
 */
export { discover, readTopology, Session, type SessionOptions } from "./fabric/library/session.ts";
export type { FabricNode, FabricPort, Gap, Topology } from "./fabric/topology/topology.ts";
export { parseTopology } from "./fabric/files/topology_text/reader.ts";
export { guidText } from "./base/text.ts";
export { gidOf } from "./mad/wire/gid.ts";

export type { AdministrationClient } from "./mad/clients/administration.ts";
export type { ManagementClient } from "./mad/clients/management.ts";
export type { Where } from "./mad/attributes/modifier.ts";
export type { PerformanceClient, PortTarget } from "./mad/clients/performance.ts";
export type { Report, Subscription } from "./mad/clients/reports.ts";
export type { Target } from "./mad/clients/target.ts";
export { type DirectedRoute, directedRoute, type LidRoute, lidRoute, type Route } from "./mad/wire/route.ts";
export type { Address, LocalPort } from "./mad/transport/transport.ts";

export type { BaseboardClient, VpdLocation } from "./mad/vendor/baseboard.ts";
export type { ConfigSpaceClient } from "./mad/vendor/mellanox/config_space.ts";
export type { CpuLocation, GpioPayload, I2cLocation } from "./mad/vendor/mellanox/calls.ts";
export type { VendorSpecificClient } from "./mad/vendor/mellanox/client.ts";

export { ClassPortInfo } from "./mad/attributes/class_port_info.ts";
export { PortCounters, PortCountersExtended } from "./mad/attributes/counters.ts";
export { NodeDescription, NodeInfo, NodeType, SmInfo, SmState, SwitchInfo } from "./mad/attributes/node.ts";
export { genericNotice, Notice, NoticeType, ProducerType, TRAPS } from "./mad/attributes/notice.ts";
export { MlnxExtPortInfo, PhysicalState, PortInfo, PortState } from "./mad/attributes/port_info.ts";
export {
  GuidInfoRecord,
  LinearForwardingTableRecord,
  LinkRecord,
  MulticastForwardingTableRecord,
  NodeRecord,
  PKeyTableRecord,
  PortInfoRecord,
  SlToVlTableRecord,
  SmInfoRecord,
  SwitchInfoRecord,
  VlArbitrationTableRecord,
} from "./mad/attributes/records.ts";
export {
  InformInfo,
  InformInfoRecord,
  McMemberRecord,
  PathRecord,
  ServiceRecord,
} from "./mad/attributes/service_records.ts";
export {
  GuidInfo,
  LinearForwardingTable,
  MulticastForwardingTable,
  PKeyTable,
  SlToVlTable,
  VlArbitrationTable,
} from "./mad/attributes/tables.ts";

export { IbtoolError, InputError } from "./base/errors.ts";
export { SaStatus, Status } from "./mad/wire/classes.ts";
export { MadError, MadStatusError, MadTimeoutError, type Outcome } from "./mad/wire/errors.ts";
export { LocalPortError } from "./mad/transport/local_ports.ts";
export { NoSubnetManagerError, TableCutError } from "./mad/clients/sa_client.ts";

export { LogLevel } from "./mad/trace/log.ts";
export { umadAddrDump, umadDump, type UmadHeader } from "./mad/trace/umad_dump.ts";
