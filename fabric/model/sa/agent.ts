import { PortInfoRecord, SmInfoRecord } from "../../../mad/attributes/records.ts";
import {
  InformInfo,
  InformInfoRecord,
  McMemberRecord,
  PathRecord,
  ServiceRecord,
} from "../../../mad/attributes/service_records.ts";
import { Method, SaStatus, Status, SUBNET_ADMINISTRATION } from "../../../mad/wire/classes.ts";
import type { Attribute } from "../../../mad/wire/layout.ts";
import { Offset, responseTo } from "../../../mad/wire/packet.ts";
import { RmppFlag, RmppHeader } from "../../../mad/wire/rmpp.ts";
import { isRecords, type SaAnswer } from "../../capture/subnet_store.ts";
import { recordStoredAs } from "../../sources/table.ts";
import type { AgentAnswer, Delivery } from "../agent.ts";
import { pathRecords } from "./paths.ts";
import { SaQuery } from "./query.ts";
import { portsByLid, RECORD_SOURCES, type RecordSource } from "./records.ts";
import { deleteService, join, leave, memberRecords, registerService, serviceRecords } from "./registry.ts";
import { informRecords, setInformInfo } from "./reports.ts";

type Found = SaAnswer | "not-captured";

/** The subnet administrator: it answers from the capture, and from what has been registered since. */
export function saAgent(delivery: Delivery): AgentAnswer {
  const { method, mad } = delivery;
  if (method === Method.Set || method === Method.Delete) return change(delivery);
  if (method !== Method.Get && method !== Method.GetTable) return Status.BadMethod;
  const found = savedAnswer(delivery) ?? find(delivery);
  if (typeof found !== "object") return found;
  if (method === Method.GetTable) return { mad: tableReply(mad, found) };
  return found.length > 1 ? SaStatus.TooManyRecords : found[0] ?? SaStatus.NoRecords;
}

function change(delivery: Delivery): AgentAnswer {
  const { model, attributeId, data } = delivery;
  const isSet = delivery.method === Method.Set;
  if (attributeId === McMemberRecord.id) {
    return (isSet ? join : leave)(model, new SaQuery(McMemberRecord, delivery));
  }
  if (attributeId === ServiceRecord.id) {
    return (isSet ? registerService : deleteService)(model, new SaQuery(ServiceRecord, delivery));
  }
  return attributeId === InformInfo.id && isSet ? setInformInfo(model, data) : Status.BadAttribute;
}

/** What the real SA answered to this query, or what matches it in a whole table that it gave. */
function savedAnswer(delivery: Delivery): SaAnswer | undefined {
  const stored = recordStoredAs({ class: delivery.managementClass, id: delivery.attributeId });
  const isOutdated = delivery.attributeId === McMemberRecord.id && memberRecords(delivery.model);
  if (!stored || isOutdated) return undefined;
  const { attribute, isWhole = () => true } = stored;
  const { subnet } = delivery.model.capture.attributes;
  const query = new SaQuery(attribute, delivery);
  const answer = subnet.answer(attribute.match(query.given));
  if (answer !== undefined) return !isRecords(answer) || answer.every(isWhole) ? answer : undefined;
  const table = subnet.answer(attribute.match());
  return isRecords(table) ? table.filter((record) => query.matches(record)) : undefined;
}

function find(delivery: Delivery): Found {
  const { model, attributeId } = delivery;
  const matching = (attribute: Attribute, records: Uint8Array[] | undefined): Found => {
    const query = new SaQuery(attribute, delivery);
    return records?.filter((record) => query.matches(record)) ?? "not-captured";
  };
  switch (attributeId) {
    case PathRecord.id:
      return pathRecords(model, new SaQuery(PathRecord, delivery));
    case McMemberRecord.id:
      return matching(McMemberRecord, memberRecords(model));
    case ServiceRecord.id:
      return matching(ServiceRecord, serviceRecords(model));
    case InformInfoRecord.id:
      return matching(InformInfoRecord, informRecords(model));
    default: {
      const source = RECORD_SOURCES.get(attributeId);
      return source ? capturedRecords(delivery, source) : "not-captured";
    }
  }
}

/** The records that match; or "not-captured" if one that the file lacks might have matched too. */
function capturedRecords(delivery: Delivery, { attribute, lidKey, bodyAt, rows }: RecordSource): Found {
  const { model, modifier } = delivery;
  const query = new SaQuery(attribute, delivery);
  const { given } = query;
  // The top bit of the modifier asks for ports that have at least these capabilities.
  const capabilities = attribute === PortInfoRecord && modifier >>> 31
    ? Number(given.capabilityMask ?? 0)
    : 0;
  const judged = capabilities ? [lidKey, "capabilityMask"] : [lidKey];
  const found: Uint8Array[] = [];
  let rowCount = 0;
  for (const end of portsByLid(model, given[lidKey] as number | undefined)) {
    const { node, number } = end;
    const port = node.isSwitch ? 0 : number;
    for (
      const [identity, body] of rows(
        end,
        (kind, at) => model.capture.attributes.get(node, kind, { port, modifier: at }),
      )
    ) {
      rowCount++;
      if (
        Object.keys(identity).some((key) => (given[key] ?? identity[key]) !== (identity[key] ?? given[key]))
      ) {
        continue;
      }
      if (!body) return "not-captured";
      const record = new Uint8Array(attribute.bytes);
      record.set(body.subarray(0, attribute.bytes - bodyAt), bodyAt);
      attribute.encode({ ...identity, [lidKey]: end.lid }, record);
      if (capabilities && capabilities & ~PortInfoRecord.fields.capabilityMask.get(record)) continue;
      if (query.matches(record, judged)) found.push(record);
    }
  }
  // A fabric with LIDs had a subnet manager, though a topology file does not say where.
  return attribute === SmInfoRecord && rowCount === 0 && given.lid === undefined ? "not-captured" : found;
}

/** A reply of any length, as the kernel hands it over once it has joined the segments. */
function tableReply(request: Uint8Array, records: readonly Uint8Array[]): Uint8Array {
  const { dataOffset } = SUBNET_ADMINISTRATION;
  const stride = 8 * Math.ceil((records[0]?.length ?? 0) / 8);
  const reply = new Uint8Array(dataOffset + stride * records.length);
  reply.set(responseTo(request, dataOffset, 0).subarray(0, dataOffset));
  records.forEach((record, index) => reply.set(record, dataOffset + index * stride));
  new DataView(reply.buffer).setUint16(Offset.recordStride, stride / 8);
  const flags = RmppFlag.Active | RmppFlag.First | (reply.length > request.length ? 0 : RmppFlag.Last);
  return RmppHeader.encode({ rmppVersion: 1, rmppType: 1, rmppFlags: flags, segment: 1 }, reply);
}
