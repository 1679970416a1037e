import { PerformanceClassPortInfo, PortCounters } from "../../mad/attributes/counters.ts";
import { Method, PERFORMANCE, Status } from "../../mad/classes.ts";
import type { Answer, Delivery } from "./agent.ts";

/** Answers with the counters that were captured. */
export function performanceAgent({ model, port, method, attributeId, data }: Delivery): Answer {
  if (method !== Method.Get) return Status.BadMethod;
  const selected = attributeId === PerformanceClassPortInfo.id ? 0 : PortCounters.fields.portSelect.get(data);
  return model.capture.attributes.get(port.node, { class: PERFORMANCE, id: attributeId }, selected, 0) ??
    "not-captured";
}
