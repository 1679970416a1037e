/** The `OPERATION DESTINATION ...` form of smpquery, ibccquery and ibccconfig. */
import type { RequestOptions } from "../../../mad/engine/client.ts";
import { unwrap } from "../../../mad/wire/errors.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { Attribute, AttributeSpec, Fields, Values } from "../../../mad/wire/layout.ts";
import type { Report } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { ClassicFailure, orClassicFailure } from "../../core/failures.ts";
import { type Addressee, routeJson } from "./target.ts";
import { type Say, transcribed } from "./transcript.ts";

export interface Named {
  readonly name: string;
  readonly alias: string;
  /** What it takes, for the help. */
  readonly operands?: string;
}

export interface Operation extends Named {
  run(step: Step): Promise<Record<string, Json>>;
}

export function findByAlias<T extends Named>(table: readonly T[], typed: string): T | undefined {
  return table.find(({ name, alias }) =>
    [name, alias].some((it) => it.toLowerCase() === typed.toLowerCase())
  );
}

export function namedHelp(heading: string, table: readonly Named[]): string {
  const rows = table.map(({ name, alias, operands = "" }) => `  ${name} (${alias}) ${operands}`.trimEnd());
  return [`${heading}, in any case:`, ...rows].join("\n");
}

export function findOperation(table: readonly Operation[], typed: string): Operation {
  const operation = findByAlias(table, typed);
  if (operation) return operation;
  const known = table.map(({ name }) => name).join(", ");
  throw new ClassicFailure(`operation '${typed}' not supported`, `the operations are ${known}`);
}

export interface Invocation {
  /** The operation's name as it was typed, which failures repeat. */
  readonly typed: string;
  readonly target: Addressee;
  /** Those after the destination. */
  readonly operands: readonly string[];
  readonly showKeys?: boolean;
  readonly extendedSpeeds?: boolean;
}

/** One run of an operation. Each request takes the classic message with which its failure ends the command. */
export class Step {
  constructor(
    readonly invocation: Invocation,
    readonly say: Say,
    readonly prefix: string = `operation ${invocation.typed}: `,
  ) {}

  /** For the few failures whose classic message does not name the operation. */
  withoutPrefix(): Step {
    return new Step(this.invocation, this.say, "");
  }

  get label(): string {
    return this.invocation.target.label;
  }

  get operands(): readonly string[] {
    return this.invocation.operands;
  }

  failure(message: string, cause?: unknown): ClassicFailure {
    return new ClassicFailure(this.prefix + message, cause);
  }

  async get<F extends Fields>(attribute: Attribute<F>, message: string, modifier = 0): Promise<Values<F>> {
    return attribute.decode(await this.data(attribute, message, { modifier }));
  }

  /** The undecoded data of the reply. */
  data(attribute: AttributeSpec, message: string, options?: RequestOptions): Promise<Uint8Array> {
    return this.#send(attribute, message, options)();
  }

  /** Asks for every modifier at once, and yields the replies' data in order, as far as the first failure. */
  async *blocks(attribute: AttributeSpec, message: string, modifiers: number[]): AsyncGenerator<Uint8Array> {
    for (const reply of modifiers.map((modifier) => this.#send(attribute, message, { modifier }))) {
      yield await reply();
    }
  }

  #send(attribute: AttributeSpec, message: string, options?: RequestOptions): () => Promise<Uint8Array> {
    const { mad, route } = this.invocation.target;
    const outcome = mad.attempt(
      { ...options, attribute, route },
      (mad) => mad.slice(attribute.class.dataOffset),
    );
    return () => orClassicFailure(this.prefix + message, async () => unwrap(await outcome));
  }
}

export function runOperation(
  operation: Operation,
  invocation: Invocation,
  context: Context,
): Promise<Report> {
  const { target: { port }, operands } = invocation;
  const takesNamedPort = port !== undefined && operands.length === 0 &&
    /^\[port\b/.test(operation.operands ?? "");
  const whole = takesNamedPort ? { ...invocation, operands: [String(port)] } : invocation;
  return transcribed(context, async (say) => ({
    destination: routeJson(invocation.target.route),
    attribute: operation.name,
    ...await operation.run(new Step(whole, say)),
  }));
}
