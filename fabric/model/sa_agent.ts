import { PathRecord } from "../../mad/attributes/service_records.ts";
import { Method, SaStatus } from "../../mad/classes.ts";
import { guidOfGid } from "../../mad/gid.ts";
import type { Answer, Delivery } from "./agent.ts";

/** Resolves a GID to its LID. */
export function saAgent({ model, method, attributeId, data }: Delivery): Answer {
  if (method !== Method.Get || attributeId !== PathRecord.id) return "not-captured";
  const { dgid, sgid } = PathRecord.decode(data), guid = guidOfGid(dgid);
  const target = model.capture.topology.endPorts.find((port) => port.guid === guid);
  return target?.lid
    ? PathRecord.encode({ dgid, sgid, dlid: target.lid, slid: model.port.lid })
    : SaStatus.NoRecords;
}
