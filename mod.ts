/**
 * ibtool as a library. It exports just what the manual shows, and only what the manual shows of these names is
 * kept in later releases.
 *
 * ```ts
 * import { discover, Session, sweepCounters } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const { readings, gaps } = await sweepCounters(session, await discover(session));
 * for (const [{ node, number }, reading] of readings) {
 *   const errors = reading.value("symbolErrors");
 *   if (errors) console.log(node.description, number, errors);
 * }
 * if (gaps.length) console.log(`${gaps.length} queries got no answer`);
 * ```
 *
 * @module
 */
export { Session } from "./fabric/library/session.ts";
export { discover } from "./fabric/library/scan.ts";
export { readNameMap, readTopology } from "./fabric/library/files.ts";
export { rateJson as linkRate } from "./fabric/naming/describe.ts";

export { check } from "./fabric/library/check.ts";
export { inventory } from "./fabric/library/inventory.ts";
export { readEvents } from "./fabric/library/events.ts";
export { diff, readSnapshot, saveSnapshot, takeSnapshot } from "./fabric/library/snapshot.ts";
export { drain, undrain } from "./fabric/library/drain.ts";
export { failurePoints, impact } from "./fabric/library/impact.ts";
export { sweepCounters, traceRoute } from "./fabric/library/sweeps.ts";
export { drift, readSubnet, resolvePaths } from "./fabric/library/subnet.ts";
export { traffic } from "./fabric/library/traffic.ts";
export { checkHost, compareHosts } from "./rdma/library.ts";
export { monitorRdma } from "./rdma/monitor.ts";

export type { FabricNode, FabricPort, Topology } from "./fabric/topology/topology.ts";
export { parseTopology } from "./fabric/files/topology_text/reader.ts";
export { readPlan } from "./fabric/library/files.ts";
export { guidText } from "./base/text.ts";

export { ClassPortInfo } from "./mad/attributes/class_port_info.ts";
export { PortCounters, PortCountersExtended } from "./mad/attributes/counters.ts";
export { NodeDescription, NodeInfo, NodeType, SmInfo, SmState, SwitchInfo } from "./mad/attributes/node.ts";
export { genericNotice, Notice, TRAPS } from "./mad/attributes/notice.ts";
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

export { InputError } from "./base/errors.ts";
export { MadError, type Outcome } from "./mad/wire/errors.ts";
export { TableCutError } from "./mad/clients/sa_tables.ts";

export { LogLevel } from "./mad/trace/log.ts";
export { umadAddrDump, umadDump } from "./mad/trace/umad_dump.ts";
