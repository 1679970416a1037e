import { PerformanceClassPortInfo, PortCounters } from "../../mad/attributes/counters.ts";
import { Method, PERFORMANCE, Status } from "../../mad/wire/classes.ts";
import type { Answer, Delivery } from "./agent.ts";

/** Answers with the counters that were captured, and fails where the fabric did. */
export function performanceAgent({ model, port, method, attributeId, data }: Delivery): Answer {
  if (method !== Method.Get) return Status.BadMethod;
  const { attributes } = model.capture;
  const { node } = port;
  const selected = attributeId === PerformanceClassPortInfo.id ? 0 : PortCounters.fields.portSelect.get(data);
  const answer = attributes.answer(node, { class: PERFORMANCE, id: attributeId }, selected, 0);
  if (answer !== undefined) return answer;
  // A node that did not say what it counts was asked no more.
  const agent = attributes.answer(node, PerformanceClassPortInfo, 0, 0);
  if (agent === "silent") return agent;
  const isNoPort = selected > node.portCount || (selected === 0 && !node.isSwitch);
  return agent !== undefined && isNoPort ? Status.BadValue : "not-captured";
}
