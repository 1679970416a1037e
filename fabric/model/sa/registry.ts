/** The multicast groups and services that have been registered with the model. A snapshot holds groups, but not their members. */
import { genericNotice, ProducerType } from "../../../mad/attributes/notice.ts";
import { Selector } from "../../../mad/attributes/sa_codes.ts";
import { McMemberRecord, ServiceRecord } from "../../../mad/attributes/service_records.ts";
import { FIRST_MULTICAST_LID } from "../../../mad/attributes/tables.ts";
import { SaStatus } from "../../../mad/wire/classes.ts";
import { gidOf, guidOfGid } from "../../../mad/wire/gid.ts";
import { MAX_MULTICAST_LID } from "../../routing/tables.ts";
import { storedGroups } from "../../sources/groups.ts";
import { shortfallsOf } from "../../subnet/joins.ts";
import type { FabricModel } from "../model.ts";
import type { SaQuery } from "./query.ts";
import { report } from "./reports.ts";

type MemberQuery = SaQuery<typeof McMemberRecord.fields>;
type ServiceQuery = SaQuery<typeof ServiceRecord.fields>;

interface Group {
  readonly record: McMemberRecord;
  /** The join state of each member, by its GID. */
  readonly members: Map<string, number>;
}

const FULL_MEMBER = 1;
const SEND_ONLY_FULL_MEMBER = 8;
/** What the first member must say of a new group (IBA 15.2.5.17.2). */
const NEEDED_TO_CREATE = ["qkey", "pkey", "sl", "flowLabel", "trafficClass"] as const;
const GROUP_CREATED = 66;
const GROUP_DELETED = 67;
const NO_EXPIRY = 0xffffffff;

const groups = new WeakMap<FabricModel, Map<string, Group>>();
const services = new WeakMap<FabricModel, Map<string, ServiceRecord>>();

/** Undefined until a group has been joined. A saved group that nobody has joined since has one record. */
export function memberRecords(model: FabricModel): Uint8Array[] | undefined {
  const held = groups.get(model);
  if (!held) return undefined;
  const joined = [...held.values()].flatMap(({ record, members }) =>
    [...members].map(([portGid, joinState]) => ({ ...record, portGid, joinState }))
  );
  const unjoined = storedGroups(model.capture).filter(({ mgid }) => !held.has(mgid));
  return [...unjoined, ...joined].map((record) => McMemberRecord.encode(record));
}

export function join(model: FabricModel, query: MemberQuery): Uint8Array | number {
  const { mgid = "::", portGid, joinState } = query.given;
  if (!portGid || joinState === undefined) return SaStatus.InsufficientComponents;
  if (!joinState || (mgid !== "::" && !/^ff..:/.test(mgid))) return SaStatus.Invalid;
  const saved = storedGroups(model.capture).find((group) => group.mgid === mgid);
  const port = model.capture.topology.endPorts.find(({ guid }) => guid === guidOfGid(portGid));
  if (saved && port && shortfallsOf(port, saved).length) return SaStatus.Invalid;
  const existing = groups.get(model)?.get(mgid) ?? (saved && { record: saved, members: new Map() });
  if (existing && !query.matches(McMemberRecord.encode(existing.record), ["portGid", "joinState"])) {
    return SaStatus.Invalid;
  }
  const group = existing ?? createGroup(model, query.given);
  if (typeof group === "number") return group;
  const joined = joinState | (group.members.get(portGid) ?? 0);
  group.members.set(portGid, joined);
  groups.set(model, (groups.get(model) ?? new Map()).set(group.record.mgid, group));
  return McMemberRecord.encode({ ...group.record, portGid, joinState: joined });
}

function createGroup(model: FabricModel, given: Partial<McMemberRecord>): Group | number {
  if (NEEDED_TO_CREATE.some((key) => given[key] === undefined)) return SaStatus.InsufficientComponents;
  if (!(given.joinState! & (FULL_MEMBER | SEND_ONLY_FULL_MEMBER))) return SaStatus.Invalid;
  const made = Array.from(groups.get(model)?.values() ?? [], ({ record }) => record);
  const taken = new Set([...storedGroups(model.capture), ...made].map(({ mlid }) => mlid));
  let mlid = FIRST_MULTICAST_LID;
  while (taken.has(mlid)) mlid++;
  if (mlid > MAX_MULTICAST_LID) return SaStatus.NoResources;
  const mgid = given.mgid && given.mgid !== "::" ? given.mgid : gidOf(0xff12a01bn << 32n, BigInt(mlid));
  const selectors = { mtuSelector: Selector.Exactly, rateSelector: Selector.Exactly };
  const record = McMemberRecord.decode(McMemberRecord.encode({ ...given, ...selectors, mgid, mlid }));
  announce(model, GROUP_CREATED, mgid);
  return { record, members: new Map() };
}

export function leave(model: FabricModel, { given }: MemberQuery): Uint8Array | number {
  const { mgid, portGid, joinState } = given;
  if (!mgid || !portGid || joinState === undefined) return SaStatus.InsufficientComponents;
  const group = groups.get(model)?.get(mgid);
  const joined = group?.members.get(portGid) ?? 0;
  if (!group || !(joined & joinState)) return SaStatus.Invalid;
  if (joined & ~joinState) group.members.set(portGid, joined & ~joinState);
  else group.members.delete(portGid);
  if (group.members.size === 0) {
    groups.get(model)!.delete(mgid);
    if (!storedGroups(model.capture).some((saved) => saved.mgid === mgid)) {
      announce(model, GROUP_DELETED, mgid);
    }
  }
  return McMemberRecord.encode({ ...group.record, portGid, joinState });
}

function announce(model: FabricModel, trap: typeof GROUP_CREATED | typeof GROUP_DELETED, gid: string): void {
  const issuer = { producerType: ProducerType.ClassManager, issuerLid: model.port.smLid };
  report(model, { ...genericNotice(trap, { gid }), ...issuer });
}

/** Undefined until a service has been registered. Keys are not given out. */
export function serviceRecords(model: FabricModel): Uint8Array[] | undefined {
  const held = services.get(model);
  return held && [...held.values()].map((record) => ServiceRecord.encode({ ...record, key: undefined }));
}

function identityOf({ serviceId, gid, pkey }: Partial<ServiceRecord>): string {
  return `${serviceId}/${gid}/${pkey ?? 0}`;
}

export function registerService(model: FabricModel, { given }: ServiceQuery): Uint8Array | number {
  if (given.serviceId === undefined || !given.gid) return SaStatus.InsufficientComponents;
  const record = ServiceRecord.encode({ lease: NO_EXPIRY, ...given });
  services.set(
    model,
    (services.get(model) ?? new Map()).set(identityOf(given), ServiceRecord.decode(record)),
  );
  return record;
}

export function deleteService(model: FabricModel, { given }: ServiceQuery): Uint8Array | number {
  const record = services.get(model)?.get(identityOf(given));
  if (!record) return SaStatus.NoRecords;
  services.get(model)!.delete(identityOf(given));
  return ServiceRecord.encode(record);
}
