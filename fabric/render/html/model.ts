import type { Diagnosis } from "../../check/diagnose.ts";
import { Inventory } from "./inventory.ts";
import { labelsOf, type NodeLabels } from "./labels.ts";
import { Marks } from "./marks.ts";

/** What every part of the page is drawn from. */
export interface PageModel {
  readonly diagnosis: Diagnosis;
  readonly inventory: Inventory;
  readonly marks: Marks;
  /** By a node's index. */
  readonly labels: readonly NodeLabels[];
}

export function pageModelOf(diagnosis: Diagnosis): PageModel {
  const inventory = new Inventory(diagnosis);
  const marks = new Marks(inventory, diagnosis.findings);
  return { diagnosis, inventory, marks, labels: labelsOf(inventory.nodes) };
}
