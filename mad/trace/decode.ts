/** A MAD by field, as text and as JSON. */
import { InputError } from "../../base/errors.ts";
import { bytesToHex, hex } from "../../base/text.ts";
import { Method, RESPONSE_BIT } from "../wire/classes.ts";
import { statusText } from "../wire/errors.ts";
import type { Json } from "../wire/field.ts";
import { dumpLine, type ShowOptions } from "../wire/layout.ts";
import { classIdOf, isResponse, MadHeader, methodOf, statusOf } from "../wire/packet.ts";
import { dissect, type Dissection, type MadPart, withoutKeys } from "./dissect.ts";

function methodName(method: number): string {
  const name = Object.entries(Method).find(([, id]) => id === (method & ~RESPONSE_BIT))?.[0];
  if (!name) return `Method0x${hex(method, 2)}`;
  return method & RESPONSE_BIT ? `${name}Resp` : name;
}

export class DecodedMad {
  readonly #mad: Uint8Array;
  readonly #options: ShowOptions;
  readonly #parts: Dissection;

  /** Throws an `InputError` if there is not even a header. Fields beyond the end of a short MAD are left out. */
  constructor(mad: Uint8Array, options: ShowOptions = {}) {
    if (mad.length < MadHeader.bytes) {
      throw new InputError(`a MAD has at least ${MadHeader.bytes} bytes, but this has ${mad.length}`);
    }
    // Raw bytes, such as a notice's details, would otherwise show a key that its own field hides.
    this.#mad = options.showKeys ? mad : withoutKeys(mad);
    this.#options = options;
    this.#parts = dissect(mad);
  }

  /** As the specification writes it, `SubnGet(PortInfo)`, then any modifier and refusal. */
  get summary(): string {
    const { className, method, attribute } = this.#names;
    const mad = this.#mad;
    const modifier = MadHeader.fields.modifier.get(mad);
    const status = statusOf(mad);
    let text = `${className}${method}(${attribute})`;
    if (modifier) text += ` modifier 0x${hex(modifier)}`;
    if (status) text += `: ${statusText(status, classIdOf(mad))}`;
    return text;
  }

  /** Each part under its name, a field a line. */
  text(): string {
    const { header, body } = this.#parts;
    const raw = this.#unknownData;
    const isBlank = ({ layout, base }: MadPart): boolean =>
      !isResponse(this.#mad) && !this.#mad.subarray(base, base + layout.bytes).some(Boolean);
    // Most queries carry no data, and their zeros would only bury the replies.
    const shown = methodOf(this.#mad) === Method.Set ? body : body.filter((part) => !isBlank(part));
    const dumps = [{ layout: header, base: 0 }, ...shown].map((part) => {
      const lines = part.layout.dump(this.#values(part), this.#options);
      const note = part.base > 0 && this.#isCut(part) ? " (cut short)" : "";
      return lines ? `# ${part.layout.name}${note}\n${lines}` : "";
    });
    return dumps.join("") + (raw ? `# Unknown attribute\n${dumpLine("Data", raw)}` : "");
  }

  json(): Record<string, Json> {
    const { header, body } = this.#parts;
    const { className, method, attribute } = this.#names;
    const fieldsOf = (part: MadPart): Json => part.layout.json(this.#values(part), this.#options);
    return {
      class: className,
      method,
      attribute,
      header: fieldsOf({ layout: header, base: 0 }),
      body: body.filter(({ base }) => base < this.#mad.length).map((part) => ({
        name: part.layout.name,
        complete: !this.#isCut(part),
        fields: fieldsOf(part),
      })),
      data: this.#unknownData || undefined,
    };
  }

  get #names(): { className: string; method: string; attribute: string } {
    const { managementClass, attribute } = this.#parts;
    const mad = this.#mad;
    return {
      className: managementClass?.name ?? `Class0x${hex(classIdOf(mad), 2)}`,
      method: methodName(methodOf(mad)),
      attribute: attribute?.name ?? `0x${hex(MadHeader.fields.attributeId.get(mad), 4)}`,
    };
  }

  get #unknownData(): string {
    const { managementClass, attribute } = this.#parts;
    return attribute ? "" : bytesToHex(this.#mad.subarray(managementClass?.dataOffset ?? MadHeader.bytes));
  }

  #isCut({ layout, base }: MadPart): boolean {
    return base + layout.bytes > this.#mad.length;
  }

  #values({ layout, base }: MadPart): Record<string, unknown> {
    const whole = Object.entries(layout.fields)
      .filter(([, { at, bits }]) => at + bits <= 8 * (this.#mad.length - base));
    return Object.fromEntries(whole.map(([key, field]) => [key, field.get(this.#mad, base)]));
  }
}
