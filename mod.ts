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
export { Session, type SessionOptions } from "./fabric/library/session.ts";
export type { Settings } from "./mad/engine/engine.ts";
export type { Keys } from "./mad/wire/classes.ts";
export { discover } from "./fabric/library/scan.ts";
export { readNameMap, readTopology } from "./fabric/library/files.ts";
export { NameMap } from "./fabric/naming/name_map.ts";
export {
  type EndJson as End,
  type RateJson as LinkRate,
  rateJson as linkRate,
} from "./fabric/naming/describe.ts";

export { check, type CheckOptions } from "./fabric/library/check.ts";
export type { DiagnosisJson as Diagnosis } from "./fabric/check/json.ts";
export type {
  FindingJson as Finding,
  MeasurementJson as Measurement,
  Severity,
} from "./fabric/check/finding.ts";
export { diff, readSnapshot, saveSnapshot, type Snapshot, takeSnapshot } from "./fabric/library/snapshot.ts";
export type { DiffJson as Diff } from "./fabric/topology/diff.ts";
export { type Hop, sweepCounters, traceRoute } from "./fabric/library/sweeps.ts";
export type { CounterName, CounterReading } from "./fabric/counters/reading.ts";
export type { CounterSweep } from "./fabric/counters/sweep.ts";
export { type Loss as RdmaEventLoss, monitorRdma } from "./rdma/monitor.ts";
export type { DeviceEvent as RdmaEvent } from "./rdma/events.ts";

export type { FabricNode, FabricPort, Gap, Topology } from "./fabric/topology/topology.ts";
export { parseTopology } from "./fabric/files/topology_text/reader.ts";
export type { Plan, PlanOptions } from "./fabric/plan/plan.ts";
export { readPlan } from "./fabric/library/files.ts";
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

export type { Attribute } from "./mad/wire/layout.ts";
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
export {
  MadError,
  type MadErrorKind,
  MadStatusError,
  MadTimeoutError,
  type Outcome,
} from "./mad/wire/errors.ts";
export { LocalPortError } from "./mad/transport/local_ports.ts";
export { NoSubnetManagerError } from "./mad/clients/administration.ts";
export { TableCutError } from "./mad/clients/sa_tables.ts";

export { type Log, LogLevel } from "./mad/trace/log.ts";
export { umadAddrDump, umadDump, type UmadHeader } from "./mad/trace/umad_dump.ts";
