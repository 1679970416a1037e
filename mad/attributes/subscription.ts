import type { SaNotice } from "./notice.ts";
import type { InformInfo } from "./service_records.ts";

const ANY = 0xffff;
const ANY_PRODUCER = 0xffffff;

/** A subscription to every generic notice, of which a caller narrows what it likes. */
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

/** Whether a notice is one that the subscription asks for (IBA 13.4.11). */
export function isSubscribedTo(wanted: InformInfo, notice: SaNotice): boolean {
  const { gid, lidRangeBegin, lidRangeEnd } = wanted;
  const { issuerLid } = notice;
  const fromIssuer = gid !== "::" ? gid === notice.issuerGid : lidRangeBegin === ANY ||
    (issuerLid >= lidRangeBegin && issuerLid <= (lidRangeEnd || lidRangeBegin));
  return fromIssuer && Boolean(wanted.isGeneric) === Boolean(notice.isGeneric) &&
    [ANY, notice.type].includes(wanted.type) && [ANY, notice.trapNumber].includes(wanted.trapNumber) &&
    [ANY_PRODUCER, notice.producerType].includes(wanted.producerType);
}
