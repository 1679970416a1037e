/**
 * Path records, as `ibtool path` works them out. The addresses come from any file; the MTU and rate only from one with
 * forwarding tables; the P_Key and the SL only from one with partitions. What the file does not hold is left at 0.
 */
import { BYTES_BY_MTU_CODE, GBPS_BY_RATE_CODE, Selector } from "../../../mad/attributes/sa_codes.ts";
import { PathRecord } from "../../../mad/attributes/service_records.ts";
import { SaStatus } from "../../../mad/wire/classes.ts";
import { gidOf, guidOfGid } from "../../../mad/wire/gid.ts";
import { isVisibleToSa } from "../../sources/partitions.ts";
import { isSeenBySa, PathResolver, type ResolvedPath } from "../../subnet/resolver.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { FabricModel } from "../model.ts";
import type { SaQuery } from "./query.ts";
import { portsByLid } from "./records.ts";

/** A table of every pair grows with the square of the fabric. */
const MAX_PATHS = 1 << 17;
/** These come back as they were asked for, or only steer the query. */
const UNMATCHED = ["dgid", "sgid", "numPaths", "reversible", "qosClass", "pkey"];

export function pathRecords(
  model: FabricModel,
  query: SaQuery<typeof PathRecord.fields>,
): Uint8Array[] | number | "not-captured" {
  const { given } = query;
  if (given.packetLife !== undefined) return "not-captured";
  const resolver = new PathResolver(model.capture);
  const ends = (lid: number | undefined, gid: string | undefined): FabricPort[] => {
    const guid = gid === undefined ? undefined : guidOfGid(gid);
    return portsByLid(model, lid).filter((port) => guid === undefined || port.guid === guid)
      .filter((port) => isVisibleToSa(model.capture, port));
  };
  const sources = ends(given.slid, given.sgid);
  const targets = ends(given.dlid, given.dgid);
  if (sources.length * targets.length > MAX_PATHS) return SaStatus.NoResources;
  const { serviceId, trafficClass, flowLabel, hopLimit } = given;
  const found: Uint8Array[] = [];
  for (const source of sources) {
    for (const target of targets) {
      const dlid = given.dlid ?? target.lid;
      const path = resolver.resolve(source, target, { dlid, pkey: given.pkey });
      if (path.obstacles.some(isSeenBySa)) continue;
      if (lacksWhatIsAsked(path, given)) return "not-captured";
      const record = PathRecord.encode({
        serviceId,
        trafficClass,
        flowLabel,
        hopLimit,
        dlid,
        slid: given.slid ?? source.lid,
        sgid: gidOf(model.port.gidPrefix, source.guid),
        dgid: gidOf(model.port.gidPrefix, target.guid),
        pkey: given.pkey ?? path.pkey,
        sl: path.sl,
        ...limitsOf(path),
      });
      if (query.matches(record, UNMATCHED)) found.push(record);
    }
  }
  return found;
}

/** The SA gives any SL that is asked for, if the SM's policy allows it; and that is in no file. */
function lacksWhatIsAsked(path: ResolvedPath, { pkey, sl, mtu, rate }: Partial<PathRecord>): boolean {
  return (pkey !== undefined && path.pkey === undefined) ||
    (sl !== undefined && (path.slOrigin === "default" || sl !== path.sl)) ||
    ((mtu ?? rate) !== undefined && !path.mtu);
}

function limitsOf({ mtu, gbps = 0 }: ResolvedPath): Partial<PathRecord> | undefined {
  if (!mtu) return undefined;
  return {
    mtu: BYTES_BY_MTU_CODE.indexOf(mtu),
    rate: Math.max(0, GBPS_BY_RATE_CODE.indexOf(gbps)),
    mtuSelector: Selector.Exactly,
    rateSelector: Selector.Exactly,
  };
}
