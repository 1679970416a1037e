/** A cabling plan: which port is meant to be cabled to which, in the words of whoever wrote it. */

export interface PlannedEnd {
  readonly device: string;
  /** Empty where the plan does not say. */
  readonly port: string;
  readonly rack?: string;
  readonly unit?: string;
  readonly location?: string;
  /** From a fabric file. It only finds the node's name in a name map: ends never match by GUID. */
  readonly guid?: bigint;
}

export interface PlannedCable {
  readonly ends: readonly [PlannedEnd, PlannedEnd];
  /** Where the plan has it, such as `plan.xlsx, sheet "Pod 1", row 17`. */
  readonly row: string;
  /** What the plan says of the cable itself, such as its length or label, by the heading of the column. */
  readonly details?: ReadonlyMap<string, string>;
}

export interface Plan {
  readonly path: string;
  readonly cables: readonly PlannedCable[];
  /** The ports that it lists with nothing at the far end. */
  readonly freePorts: readonly PlannedEnd[];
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
  /** The sheets of a workbook to read. By default, all that have a table of cables. */
  readonly sheets?: readonly string[];
}
