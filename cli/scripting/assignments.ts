/** Attributes and their fields, as they are typed on a command line. */
import { ATTRIBUTES } from "../../mad/attributes/registry.ts";
import type { Attribute, Layout } from "../../mad/wire/layout.ts";
import { UsageError } from "../core/failures.ts";

/** Ignores case and punctuation, so that `SMInfo` and `port_info` are accepted. */
function folded(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, "");
}

/** Every class has a ClassPortInfo, so that one goes by its class's name too. */
export function typedName({ name, class: owner }: Attribute): string {
  return name === "ClassPortInfo" ? owner.name + name : name;
}

export function attributeNamed(name: string): Attribute {
  const found = ATTRIBUTES.find((attribute) => folded(typedName(attribute)) === folded(name));
  if (found) return found;
  const near = ATTRIBUTES.map(typedName).filter((known) => folded(known).includes(folded(name)));
  const hint = near.length ? `try ${near.join(", ")}` : "`ibtool mad list` names them";
  throw new UsageError(`there is no attribute "${name}"; ${hint}`);
}

/** Takes the `name=value` word with this name out of the list, and returns its value. */
export function takeAssignment(words: string[], name: string): string | undefined {
  const index = words.findIndex((word) => folded(word).startsWith(`${folded(name)}=`));
  return index < 0 ? undefined : words.splice(index, 1)[0].replace(/^[^=]*=/, "");
}

/** Reads `field=value` and `field[index]=value`. A field goes by its name in JSON, or by its label. */
export function fieldsOf(layout: Layout, words: readonly string[]): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  const keys = Object.keys(layout.fields);
  for (const word of words) {
    const [, name, index, text] = /^([\w-]+)(?:\[(\d{1,4})\])?=(.*)$/s.exec(word) ?? [];
    if (!name) throw new UsageError(`"${word}" is not of the form field=value`);
    const key = keys.find((key) => folded(key) === folded(name)) ??
      keys.find((key) => folded(layout.fields[key].label ?? "") === folded(name)) ?? name;
    const value = layout.field(key).parse(text);
    if (index === undefined) {
      values[key] = value;
      continue;
    }
    if (!Array.isArray(value)) throw new UsageError(`${key} is not a list`);
    const list = (values[key] ?? []) as unknown[];
    for (const [offset, item] of value.entries()) list[Number(index) + offset] = item;
    values[key] = list;
  }
  return values;
}
