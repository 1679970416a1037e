import { Method, Status } from "../../mad/wire/classes.ts";
import { byEntryPort } from "../capture/source.ts";
import { storedAs } from "../sources/table.ts";
import type { AgentAnswer, Delivery } from "./agent.ts";

/** Answers a Get of any class with what was captured for it, and fails where the fabric did. */
export function replayAgent(delivery: Delivery): AgentAnswer {
  const { model, port: { node }, managementClass, method, attributeId } = delivery;
  const { attributes } = model.capture;
  const attribute = { class: managementClass, id: attributeId };
  const stored = storedAs(attribute);
  if (method !== Method.Get) return stored ? Status.BadMethod : "not-captured";
  // What no source keeps may still be a table that a script has set in the model.
  const key = (stored?.keyOf ?? byEntryPort)(delivery);
  return attributes.answer(node, attribute, key) ?? stored?.failureIfAbsent?.(attributes, node, key) ??
    "not-captured";
}
