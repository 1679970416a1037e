/** Prometheus's text format. A large fabric has a million samples, so they go straight into bytes. */
import { printable } from "../../../base/text.ts";

export const EXPOSITION_TYPE = "text/plain; version=0.0.4; charset=utf-8";

const encoder = new TextEncoder();
const COMMA = encoder.encode(",");
const CLOSING_BRACE = encoder.encode("}");
const SPACE = 0x20;
const NEWLINE = 0x0a;
const ZERO = 0x30;
/** Room for any value, with the space before it and the newline after. */
const VALUE_BYTES = 32;

/** A set of labels, ready to be used in many samples. */
export interface LabelSet {
  readonly bytes: Uint8Array;
  /** Equal for the sets that Prometheus takes as equal: it ignores their order, and a label that is empty. */
  readonly identity: string;
}

export function labels(values: Readonly<Record<string, string | number>>): LabelSet {
  const pairs = Object.entries(values).map(([name, value]) =>
    `${name}="${typeof value === "number" ? value : printable(value).replace(/["\\]/g, "\\$&")}"`
  );
  return {
    bytes: encoder.encode(pairs.length ? `{${pairs.join(",")}}` : ""),
    identity: pairs.filter((pair) => !/^\w+=""$/.test(pair)).sort().join(),
  };
}

export const NO_LABELS: LabelSet = labels({});

export interface ExpositionOptions {
  /** On every sample. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Whether a metric of this name is wanted. All are by default. */
  wants?(name: string): boolean;
  /** Leave out the samples of counters that are zero. */
  readonly skipsZeros?: boolean;
}

/** No series is written twice: node_exporter would refuse it, and Prometheus would drop it or fail a rule. */
export class Exposition {
  /** The labels of every sample, less the closing brace. */
  readonly #common: Uint8Array;
  readonly #metricNames = new Set<string>();
  /** The labels that the current metric has had. */
  #written = new Set<string>();
  #isWanted = true;
  #skipsZeros = false;
  #bytes: Uint8Array<ArrayBuffer>;
  #length = 0;
  #name = new Uint8Array(0);
  #heading = "";

  constructor(expectedBytes: number, readonly options: ExpositionOptions = {}) {
    this.#common = labels(options.labels ?? {}).bytes.subarray(0, -1);
    this.#bytes = new Uint8Array(expectedBytes);
  }

  get bytes(): Uint8Array<ArrayBuffer> {
    return this.#bytes.subarray(0, this.#length);
  }

  /** Begins a metric, which is a counter if its name ends in `_total`. One with no samples leaves no trace. */
  metric(name: string, help: string): this {
    if (this.#metricNames.has(name)) throw new Error(`the metric ${name} was begun twice`);
    this.#metricNames.add(name);
    this.#written = new Set();
    this.#name = encoder.encode(name);
    this.#isWanted = this.options.wants?.(name) ?? true;
    this.#skipsZeros = this.options.skipsZeros === true && name.endsWith("_total");
    this.#heading = `# HELP ${name} ${help}\n# TYPE ${name} ${
      name.endsWith("_total") ? "counter" : "gauge"
    }\n`;
    return this;
  }

  /** An undefined value is no sample. Of samples with the same labels, the first counts. */
  sample({ bytes: labels, identity }: LabelSet, value: number | bigint | undefined): void {
    if (value === undefined || !this.#isWanted || (this.#skipsZeros && !value)) return;
    if (this.#written.has(identity)) return;
    this.#written.add(identity);
    if (this.#heading) this.#append(encoder.encode(this.#heading));
    this.#heading = "";
    this.#append(this.#name);
    if (this.#common.length === 0) this.#append(labels);
    else {
      this.#append(this.#common);
      this.#append(labels.length ? COMMA : CLOSING_BRACE);
      this.#append(labels.subarray(1));
    }
    const bytes = this.#bytes;
    bytes[this.#length++] = SPACE;
    if (value === 0) bytes[this.#length++] = ZERO;
    else {
      const text = String(value);
      for (let index = 0; index < text.length; index++) bytes[this.#length++] = text.charCodeAt(index);
    }
    bytes[this.#length++] = NEWLINE;
  }

  #append(part: Uint8Array): void {
    const needed = this.#length + part.length + VALUE_BYTES;
    if (needed > this.#bytes.length) {
      const larger = new Uint8Array(2 * needed);
      larger.set(this.bytes);
      this.#bytes = larger;
    }
    this.#bytes.set(part, this.#length);
    this.#length += part.length;
  }
}
