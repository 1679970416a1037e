/** A cabling plan: which port is meant to be cabled to which, in the words of whoever wrote it. */

export interface PlannedEnd {
  readonly device: string;
  /** Empty where the plan does not say. */
  readonly port: string;
  readonly rack?: string;
  readonly unit?: string;
  readonly location?: string;
  /** It finds the node's name in a name map, and tells apart the nodes that have that name. */
  readonly guid?: bigint;
}

export interface PlannedCable {
  readonly ends: readonly [PlannedEnd, PlannedEnd];
  /** Where the plan has it, such as `plan.xlsx, sheet "Pod 1", row 17`. */
  readonly row: string;
  /** The cells that state its rate, such as `400G`, or `4X` and `NDR`. */
  readonly rate?: string;
  /** What the plan says of the cable itself, such as its length or label, by the heading of the column. */
  readonly details?: ReadonlyMap<string, string>;
}

/** A row that gives no cable. */
export interface UnusedRow {
  readonly row: string;
  readonly reason: string;
}

/** Why a row is left out that has no device at one end or both. */
export const NOTES = "titles, totals or notes";

/** Each row of a plan is in one of these lists. */
export interface PlanContent {
  readonly cables: PlannedCable[];
  /** The ports that it lists with nothing at the far end. */
  readonly freePorts: PlannedEnd[];
  /** Rows that are meant to give a cable, and have to be corrected. */
  readonly unread: UnusedRow[];
  /** Rows that are about something else. The reason is a plural noun, such as "Ethernet cables". */
  readonly leftOut: UnusedRow[];
}

export function emptyContent(): PlanContent {
  return { cables: [], freePorts: [], unread: [], leftOut: [] };
}

export interface Plan extends PlanContent {
  readonly path: string;
  /** The sheets of a workbook that were not read, though nobody chose among them. */
  readonly skippedSheets: readonly { readonly name: string; readonly isHidden: boolean }[];
}

/** What `--plan` adds to the settings of a check. */
export interface PlanSettings {
  readonly plans?: readonly Plan[];
}

/** The first end's device and port, and the second's: each by its heading, or all by their letters. */
export type PlanColumns = readonly string[];

export interface PlanOptions {
  /** For tables whose headings are not recognized. One set for each layout. */
  readonly columns?: readonly PlanColumns[];
  /** The sheets of a workbook to read. By default, all that are visible and have a table of cables. */
  readonly sheets?: readonly string[];
}
