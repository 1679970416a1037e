/** Subscriptions to the model's subnet administrator, and the reports that they bring. */
import { type Notice, SaNotice } from "../../../mad/attributes/notice.ts";
import { InformInfo, InformInfoRecord } from "../../../mad/attributes/service_records.ts";
import { isSubscribedTo } from "../../../mad/attributes/subscription.ts";
import { Method, SaStatus } from "../../../mad/wire/classes.ts";
import { gidOf } from "../../../mad/wire/gid.ts";
import { addressOf, RequestPacker } from "../../../mad/wire/packet.ts";
import type { FabricModel } from "../model.ts";

const subscriptions = new WeakMap<FabricModel, Map<string, InformInfo>>();
let reportsSent = 0;

export function setInformInfo(model: FabricModel, data: Uint8Array): Uint8Array | number {
  const wanted = InformInfo.decode(data);
  const key = String(InformInfo.encode({ ...wanted, subscribe: 1 }));
  const held = subscriptions.get(model) ?? new Map<string, InformInfo>();
  if (wanted.subscribe) subscriptions.set(model, held.set(key, wanted));
  else if (!held.delete(key)) return SaStatus.Invalid;
  return InformInfo.encode(wanted);
}

/** Undefined until there has been a subscription: those of the real fabric are in no file. */
export function informRecords(model: FabricModel): Uint8Array[] | undefined {
  const held = subscriptions.get(model);
  const subscriberGid = gidOf(model.port.gidPrefix, model.port.guid);
  return held && [...held.values()].map((info) => InformInfoRecord.encode({ ...info, subscriberGid }));
}

/** Sends the notice to the local port, once for each subscription that it fits. */
export function report(model: FabricModel, fields: Partial<Notice>): void {
  const issuer = model.portAt(fields.issuerLid ?? 0);
  const data = SaNotice.encode({ ...fields, issuerGid: issuer && gidOf(model.port.gidPrefix, issuer.guid) });
  const route = { kind: "lid", lid: model.port.smLid } as const;
  const request = { attribute: SaNotice, method: Method.Report, route, data };
  for (const subscription of subscriptions.get(model)?.values() ?? []) {
    if (!isSubscribedTo(subscription, SaNotice.decode(data))) continue;
    model.deliver(new RequestPacker().pack(request, ++reportsSent, {}, route.lid), addressOf(request, 0));
  }
}
