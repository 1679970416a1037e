import type { ExpositionOptions } from "../../fabric/render/prometheus/exposition.ts";

/** One sweep of the exporter. */
export interface Collection {
  readonly metrics: Uint8Array<ArrayBuffer>;
  readonly seconds: number;
  readonly scans?: number;
  readonly ports: number;
  readonly findings: number;
  /** One message for each thing that was missed. */
  readonly problems: readonly string[];
  /** Nothing could be read at all. */
  readonly hasFailed: boolean;
}

export type Collector = (format: ExpositionOptions) => Promise<Collection>;
