import type { SaNotice } from "./notice.ts";
import type { InformInfo } from "./service_records.ts";

const ANY = 0xffff;
const ANY_PRODUCER = 0xffffff;

/** A subscription to every generic notice. A caller narrows it by replacing fields. */
export const EVERY_NOTICE: InformInfo = {
  gid: "::",
  lidRangeBegin: ANY,
  lidRangeEnd: 0,
  isGeneric: 1,
  subscribe: 1,
  type: ANY,
  trapNumber: ANY,
  qp: 1,
  responseTime: 18,
  producerType: ANY_PRODUCER,
};

/** A subscription names its issuers by a GID, or else by a range of LIDs. */
function isFromIssuer({ gid, lidRangeBegin, lidRangeEnd }: InformInfo, notice: SaNotice): boolean {
  if (gid !== "::") return gid === notice.issuerGid;
  if (lidRangeBegin === ANY) return true;
  return notice.issuerLid >= lidRangeBegin && notice.issuerLid <= (lidRangeEnd || lidRangeBegin);
}

/** Whether a notice is one that the subscription asks for (IBA 13.4.11). */
export function isSubscribedTo(wanted: InformInfo, notice: SaNotice): boolean {
  return isFromIssuer(wanted, notice) && Boolean(wanted.isGeneric) === Boolean(notice.isGeneric) &&
    [ANY, notice.type].includes(wanted.type) && [ANY, notice.trapNumber].includes(wanted.trapNumber) &&
    [ANY_PRODUCER, notice.producerType].includes(wanted.producerType);
}
