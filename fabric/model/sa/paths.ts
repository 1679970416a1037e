/**
 * Path records. The addresses come from any file; the MTU and rate only from one with forwarding tables.
 * What the subnet manager's policy decides (SL, P_Key, packet lifetime) is in no file, and is left at 0.
 */
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { PathRecord } from "../../../mad/attributes/service_records.ts";
import { SaStatus } from "../../../mad/wire/classes.ts";
import { gidOf, guidOfGid } from "../../../mad/wire/gid.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import { rateGbps } from "../../topology/link.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { FabricModel } from "../model.ts";
import { RATES, type SaQuery, Selector } from "./query.ts";
import { endPortsOf } from "./records.ts";

/** A table of every pair grows with the square of the fabric. */
const MAX_PATHS = 1 << 17;
const POLICY_FIELDS = ["pkey", "sl", "packetLife"] as const;
/** These come back as they were asked for, or only steer the query. */
const UNMATCHED = ["dgid", "sgid", "numPaths", "reversible", "qosClass"];

export function pathRecords(
  model: FabricModel,
  query: SaQuery<typeof PathRecord.fields>,
): Uint8Array[] | number | "not-captured" {
  const { given } = query;
  if (POLICY_FIELDS.some((key) => given[key] !== undefined)) return "not-captured";
  const ends = (lid: number | undefined, gid: string | undefined): FabricPort[] => {
    const guid = gid === undefined ? undefined : guidOfGid(gid);
    return endPortsOf(model, lid).filter((port) => guid === undefined || port.guid === guid);
  };
  const sources = ends(given.slid, given.sgid);
  const targets = ends(given.dlid, given.dgid);
  if (sources.length * targets.length > MAX_PATHS) return SaStatus.NoResources;
  const { serviceId, trafficClass, flowLabel, hopLimit } = given;
  const found: Uint8Array[] = [];
  for (const source of sources) {
    for (const target of targets) {
      const dlid = given.dlid ?? target.lid;
      const limits = limitsOf(model, source, target, dlid);
      if (!limits && (given.mtu !== undefined || given.rate !== undefined)) return "not-captured";
      const record = PathRecord.encode({
        serviceId,
        trafficClass,
        flowLabel,
        hopLimit,
        dlid,
        slid: given.slid ?? source.lid,
        sgid: gidOf(model.port.gidPrefix, source.guid),
        dgid: gidOf(model.port.gidPrefix, target.guid),
        ...limits,
      });
      if (query.matches(record, UNMATCHED)) found.push(record);
    }
  }
  return found;
}

/** The least MTU and rate along the route, if the saved forwarding tables lead to the target. */
function limitsOf(
  { capture }: FabricModel,
  source: FabricPort,
  target: FabricPort,
  lid: number,
): Partial<PathRecord> | undefined {
  const { exits, outcome } = new Forwarding(capture).path(source, target, lid);
  if (outcome !== "arrives") return undefined;
  const ports = [...exits.flatMap((exit) => exit.ends), target];
  const mtu = Math.min(...ports.map(({ info }) => PortInfo.fields.mtuCap.get(info)));
  const gbps = Math.min(...[...exits, target].map((port) => rateGbps(port) ?? Infinity));
  const rate = Math.max(0, RATES.indexOf(gbps));
  return mtu ? { mtu, rate, mtuSelector: Selector.Exactly, rateSelector: Selector.Exactly } : undefined;
}
