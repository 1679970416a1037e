/** ibis's object system: classes, handles, `cget`, `configure` and `dump`, and a command for every member and method. */
import { InputError } from "../../base/errors.ts";
import { hex } from "../../base/text.ts";
import type { TclCommand, TclWords } from "../../ffi/tcl.ts";
import type { Json } from "../../mad/wire/field.ts";
import { jsonText } from "../core/output.ts";
import type { Member } from "./members.ts";
import type { Shell } from "./shell.ts";
import { Arguments } from "./values.ts";

export interface Method {
  /** The names of its arguments, with spaces between. */
  readonly usage: string;
  run(self: Instance, args: Arguments, shell: Shell): string | number | void;
}

/** A structure within another, at a byte offset. Its value is a handle. */
export interface NestedObject {
  readonly type: ObjectType;
  readonly offset: number;
}

export interface ObjectType {
  readonly name: string;
  readonly bytes: number;
  /** Handles are `PREFIX:N`. Without one they look like C pointers. */
  readonly prefix?: string;
  /** The object that always exists. */
  readonly global?: string;
  readonly members: Readonly<Record<string, Member | NestedObject>>;
  /** Members that can be read and written, but that `dump` and the lists leave out, as scripts parse those. */
  readonly extras?: Readonly<Record<string, Member>>;
  readonly methods?: Readonly<Record<string, Method>>;
  /** It works before a port is chosen. */
  readonly offline?: boolean;
}

export interface Instance {
  readonly type: ObjectType;
  readonly bytes: Uint8Array;
  readonly parts: ReadonlyMap<string, Instance>;
  handle: string;
  /** It belongs to the script, which may delete it. */
  isResult?: boolean;
}

/** A C union, or one arm of it. It starts where its parent does, so that its fields keep the parent's offsets. */
export function unionPart(
  name: string,
  bytes: number,
  members: ObjectType["members"],
  extras?: ObjectType["extras"],
): NestedObject {
  return { type: { name, bytes, members, extras }, offset: 0 };
}

function isPart(member: Member | NestedObject): member is NestedObject {
  return "type" in member;
}

/** The arms of a union, which have no numbered handle, are changed only through their own members. */
function isWritable(member: Member | NestedObject): boolean {
  return !isPart(member) || member.type.prefix !== undefined;
}

function memberOf({ members, extras = {} }: ObjectType, option: string): Member | NestedObject | undefined {
  if (!option.startsWith("-")) return undefined;
  const name = option.slice(1);
  return [members, extras].find((table) => Object.hasOwn(table, name))?.[name];
}

function braced(words: string): string {
  return `{ ${words}  }`;
}

export class Objects {
  readonly #byHandle = new Map<string, Instance>();
  readonly #defined = new Set<ObjectType>();
  #numberedHandles = 0;
  #pointerHandles = 0;

  constructor(readonly shell: Shell) {}

  /** Defines the class's commands, and those of its parts. */
  defineClass(type: ObjectType): void {
    if (this.#defined.has(type)) return;
    this.#defined.add(type);
    this.shell.tcl.define(type.name, ({ texts }) => this.#construct(type, texts));
    for (const [name, member] of Object.entries({ ...type.members, ...type.extras })) {
      if (isPart(member)) this.defineClass(member.type);
      this.#defineFlat(type, `${name}_get`, { usage: "", run: (self) => this.#read(self, name, member) });
      if (!isWritable(member)) continue;
      this.#defineFlat(type, `${name}_set`, {
        usage: "value",
        run: (self, args) => this.#write(self, name, member, args.text("value")),
      });
    }
    for (const [name, method] of Object.entries(type.methods ?? {})) this.#defineFlat(type, name, method);
  }

  /** Defines a class and its global object. Handles are numbered in the order of these calls. */
  defineGlobal(type: ObjectType, bytes: Uint8Array = new Uint8Array(type.bytes)): void {
    this.defineClass(type);
    const instance = this.#instantiate(type, bytes);
    instance.parts.forEach((part) => this.#registerWithParts(part));
    this.#register(instance);
    this.shell.tcl.define(type.global!, this.#objectCommand(instance));
  }

  /** Keeps a copy of a record that a query found, and returns its handle. */
  adopt(type: ObjectType, record: Uint8Array): string {
    const bytes = new Uint8Array(type.bytes);
    bytes.set(record.subarray(0, type.bytes));
    const instance = this.#instantiate(type, bytes);
    instance.isResult = true;
    this.#registerWithParts(instance);
    return instance.handle;
  }

  release(instance: Instance): void {
    if (!instance.isResult) {
      throw new InputError(`${instance.handle} is not the result of a query, and cannot be deleted`);
    }
    const forget = ({ handle, parts }: Instance): void => {
      this.#byHandle.delete(handle);
      parts.forEach(forget);
    };
    forget(instance);
  }

  #instantiate(type: ObjectType, bytes: Uint8Array): Instance {
    const parts = new Map<string, Instance>();
    for (const name in type.members) {
      const member = type.members[name];
      if (!isPart(member)) continue;
      const partBytes = bytes.subarray(member.offset, member.offset + member.type.bytes);
      parts.set(name, this.#instantiate(member.type, partBytes));
    }
    return { type, bytes, parts, handle: "" };
  }

  #register(instance: Instance): void {
    const { prefix, name } = instance.type;
    if (prefix) {
      this.#numberedHandles++;
      instance.handle = `${prefix}:${this.#numberedHandles}`;
    } else {
      this.#pointerHandles++;
      instance.handle = `_${hex(this.#pointerHandles << 8)}_${name}_p`;
    }
    this.#byHandle.set(instance.handle, instance);
  }

  #registerWithParts(instance: Instance): void {
    this.#register(instance);
    instance.parts.forEach((part) => this.#registerWithParts(part));
  }

  /** Scripts pass a query's result of one record as a handle, with its trailing space. */
  #find(type: ObjectType, handle: string): Instance | undefined {
    const instance = this.#byHandle.get(handle.trim());
    return instance?.type === type ? instance : undefined;
  }

  #argument(type: ObjectType, handle: string, position: number, command: string): Instance {
    const instance = this.#find(type, handle);
    if (instance) return instance;
    const received = handle.replace(/^_[0-9a-f]+/, "");
    throw new InputError(
      `Type error in argument ${position} of ${command}. Expected _${type.name}_p, received ${received}`,
    );
  }

  #read(self: Instance, name: string, member: Member | NestedObject): string {
    return isPart(member) ? self.parts.get(name)!.handle : member.read(self.bytes);
  }

  #write(self: Instance, name: string, member: Member | NestedObject, text: string): string {
    if (isPart(member)) {
      const source = this.#argument(member.type, text, 2, `${self.type.name}_${name}_set`);
      self.bytes.set(source.bytes, member.offset);
    } else {
      member.write(self.bytes, text, name);
    }
    return this.#read(self, name, member);
  }

  /** `CLASS_NAME HANDLE ...` */
  #defineFlat(type: ObjectType, name: string, method: Method): void {
    const command = `${type.name}_${name}`;
    this.shell.tcl.define(
      command,
      (words) =>
        this.#call(type, command, method, words, () => this.#argument(type, words.texts[0], 1, command)),
    );
  }

  /** The first word is the handle or the method's name. */
  #call(type: ObjectType, command: string, method: Method, words: TclWords, self: () => Instance): string {
    const args = Arguments.checked(`${command} { ${type.name} * }`, method.usage, words, 1);
    const instance = self();
    if (!type.offline) this.shell.requirePort();
    return String(method.run(instance, args, this.shell) ?? "");
  }

  /** `CLASS ?NAME? -this HANDLE` makes a command for an existing object. */
  #construct(type: ObjectType, words: readonly string[]): string {
    const at = words.indexOf("-this");
    if (at !== 0 && at !== 1) throw new InputError("No constructor available.");
    if (words.length < at + 2) throw new InputError("wrong # args.");
    const instance = this.#find(type, words[at + 1]);
    // Without a name, the command is called after the handle.
    const name = at === 0 ? words[1] : words[0];
    if (!instance) throw new InputError(`Type error. not a ${type.name} object.`);
    if (this.shell.tcl.hasCommand(name)) throw new InputError("Object name already exists!");
    this.shell.tcl.define(name, this.#objectCommand(instance));
    return name;
  }

  #objectCommand(self: Instance): TclCommand {
    const { type } = self;
    const { methods = {} } = type;
    return (words) => {
      const [verb, ...rest] = words.texts;
      const listed = (): string => `dump cget configure ${Object.keys(methods).join(" ")}`.trim();
      if (verb === undefined) throw new InputError(`${type.name} methods : ${braced(listed())}`);
      if (Object.hasOwn(methods, verb)) {
        return this.#call(type, `${type.name}_${verb}`, methods[verb], words, () => self);
      }
      const builtIn = verb.length > 1 && ["cget", "configure", "dump"].find((name) => name.startsWith(verb));
      if (!builtIn) throw new InputError(`Invalid Method. Must be { ${listed()} }`);
      if (!type.offline) this.shell.requirePort();
      if (builtIn === "dump") return this.#dump(self, rest);
      return builtIn === "cget" ? this.#cget(self, rest) : this.#configure(self, rest);
    };
  }

  #cget(self: Instance, words: readonly string[]): string {
    const [option] = words;
    const member = words.length === 1 && memberOf(self.type, option);
    if (member) return this.#read(self, option.slice(1), member);
    const options = `-this ${optionsOf(self.type)}`;
    if (words.length !== 1) throw new InputError(braced(options));
    if (option === "-this") return self.handle;
    throw new InputError(`Invalid cget option. Must be ${braced(options)}`);
  }

  #configure(self: Instance, words: readonly string[]): string {
    const options = (): string => braced(optionsOf(self.type, isWritable));
    let result = "";
    for (let index = 0; index + 1 < words.length; index += 2) {
      const member = memberOf(self.type, words[index]);
      if (!member || !isWritable(member)) {
        throw new InputError(`Invalid configure option. Must be ${options()}`);
      }
      result = this.#write(self, words[index].slice(1), member, words[index + 1]);
    }
    if (words.length === 0 || words.length % 2) throw new InputError(options());
    return result;
  }

  #dump(self: Instance, words: readonly string[]): string {
    if (words.length) throw new InputError("no parameters are allowed for dump");
    if (this.shell.context.json) return jsonText(jsonOf(self));
    return Object.entries(self.type.members).map(([name, member]) =>
      `-${name} ${this.#read(self, name, member)} `
    ).join("");
  }
}

function optionsOf(
  { members }: ObjectType,
  wanted: (member: Member | NestedObject) => boolean = () => true,
): string {
  return Object.keys(members).filter((name) => wanted(members[name])).map((name) => `-${name}`).join(" ");
}

function jsonOf({ type, bytes, parts }: Instance): Json {
  const json: Record<string, Json> = {};
  for (const [name, member] of Object.entries({ ...type.members, ...type.extras })) {
    if (isPart(member)) json[name] = jsonOf(parts.get(name)!);
    else if (!member.secret) json[name] = member.isNumber ? Number(member.read(bytes)) : member.read(bytes);
  }
  return json;
}
