/** libtcl8.6, run as its own shell with commands written in TypeScript. */
import { IbtoolError, reasonOf } from "../base/errors.ts";
import { toCString } from "./libc.ts";
import { openLibrary } from "./library.ts";

// A ClientData is a pointer that Tcl only hands back, so ours is a plain number.
const SYMBOLS = {
  Tcl_FindExecutable: { parameters: ["buffer"], result: "void" },
  Tcl_CreateInterp: { parameters: [], result: "pointer" },
  Tcl_Init: { parameters: ["pointer"], result: "i32" },
  // (int argc, char **argv, Tcl_AppInitProc *init, Tcl_Interp *interp)
  Tcl_MainEx: { parameters: ["i32", "buffer", "function", "pointer"], result: "void" },
  // (Tcl_ExitProc *proc, ClientData data)
  Tcl_CreateExitHandler: { parameters: ["function", "u32"], result: "void" },
  // (interp, const char *name, Tcl_ObjCmdProc *proc, ClientData data, Tcl_CmdDeleteProc *deleted)
  Tcl_CreateObjCommand: {
    parameters: ["pointer", "buffer", "function", "u32", "function"],
    result: "pointer",
  },
  // (interp, const char *name, Tcl_Namespace *context, int flags)
  Tcl_FindCommand: { parameters: ["pointer", "buffer", "pointer", "i32"], result: "pointer" },
  // (interp, const char *script, int length, int flags)
  Tcl_EvalEx: { parameters: ["pointer", "buffer", "i32", "i32"], result: "i32" },
  // (interp, const char *name, char *address, int type)
  Tcl_LinkVar: { parameters: ["pointer", "buffer", "buffer", "i32"], result: "i32" },
  Tcl_GetString: { parameters: ["pointer"], result: "pointer" },
  Tcl_GetStringResult: { parameters: ["pointer"], result: "pointer" },
  Tcl_NewStringObj: { parameters: ["buffer", "i32"], result: "pointer" },
  Tcl_SetObjResult: { parameters: ["pointer", "pointer"], result: "void" },
} as const;

const OK = 0;
const ERROR = 1;
const LINK_STRING = 4;
const LINK_WIDE_INT = 5;
const LINK_READ_ONLY = 0x80;
/** The offset of `typePtr` in a Tcl_Obj. It points to a Tcl_ObjType, whose first member is its name. */
const TYPE_OFFSET = 24;

/** The words after a command's name. */
export interface TclWords {
  readonly texts: readonly string[];
  /** Whether Tcl holds a word as an integer, as it does the result of `expr`. Valid only during the call. */
  isInteger(index: number): boolean;
}

/** Returns the command's result. What it throws becomes a Tcl error. */
export type TclCommand = (words: TclWords) => string;

export interface ShellHooks {
  /** Defines commands, once `argv` is set and before the script runs. */
  start(): void;
  /** Called just before the process ends. */
  finish(): void;
}

/** Throws a `MissingLibraryError` that names the package. */
export class Interpreter {
  readonly #tcl = openLibrary("libtcl8.6.so", "libtcl8.6 (tcl on Red Hat and SUSE)", SYMBOLS).symbols;
  readonly #interp: Deno.PointerValue;
  readonly #commands = new Map<number, TclCommand>();
  /** Memory that Tcl points into. */
  readonly #pinned: unknown[] = [];
  #nextId = 0;

  readonly #onCommand = new Deno.UnsafeCallback(
    { parameters: ["u32", "pointer", "i32", "pointer"], result: "i32" } as const,
    (id, _interp, count, objects) =>
      this.#complete(() => this.#commands.get(id)!(this.#words(count, objects!))),
  );
  readonly #onDelete = new Deno.UnsafeCallback(
    { parameters: ["u32"], result: "void" } as const,
    (id) => {
      this.#commands.delete(id);
    },
  );

  constructor() {
    this.#tcl.Tcl_FindExecutable(toCString(Deno.execPath()));
    this.#interp = this.#tcl.Tcl_CreateInterp();
  }

  define(name: string, command: TclCommand): void {
    const id = this.#nextId;
    this.#nextId++;
    this.#commands.set(id, command);
    this.#tcl.Tcl_CreateObjCommand(
      this.#interp,
      toCString(name),
      this.#onCommand.pointer,
      id,
      this.#onDelete.pointer,
    );
  }

  hasCommand(name: string): boolean {
    return this.#tcl.Tcl_FindCommand(this.#interp, toCString(name), null, 0) !== null;
  }

  /** A read-only global variable. */
  defineConstant(name: string, value: bigint | string): void {
    const isText = typeof value === "string";
    const cell = new BigUint64Array([isText ? this.#addressOf(value) : value]);
    this.#pinned.push(cell);
    this.#tcl.Tcl_LinkVar(
      this.#interp,
      toCString(name),
      immovable(cell),
      (isText ? LINK_STRING : LINK_WIDE_INT) | LINK_READ_ONLY,
    );
  }

  evaluate(script: string): void {
    const status = this.#tcl.Tcl_EvalEx(this.#interp, toCString(script), -1, 0);
    if (status !== OK) throw new IbtoolError(this.#result());
  }

  /** Does what `tclsh` does with these arguments, `argv[0]` included, and ends the process. */
  runShell(argv: readonly string[], hooks: ShellHooks): never {
    const start = new Deno.UnsafeCallback(
      { parameters: ["pointer"], result: "i32" } as const,
      () =>
        this.#complete(() => {
          // Without Tcl's script library only `package require` and the like fail, so define our commands anyway.
          const status = this.#tcl.Tcl_Init(this.#interp);
          const failure = this.#result();
          hooks.start();
          if (status !== OK) throw new IbtoolError(failure);
          return "";
        }),
    );
    const finish = new Deno.UnsafeCallback({ parameters: [], result: "void" } as const, hooks.finish);
    this.#tcl.Tcl_CreateExitHandler(finish.pointer, 0);
    const addresses = BigUint64Array.from([...argv.map((text) => this.#addressOf(text)), 0n]);
    this.#pinned.push(start, finish, addresses);
    this.#tcl.Tcl_MainEx(argv.length, immovable(addresses), start.pointer, this.#interp);
    throw new Error("Tcl_MainEx returned");
  }

  #words(count: number, objects: Deno.PointerObject): TclWords {
    const view = new Deno.UnsafePointerView(objects);
    const texts: string[] = [];
    for (let index = 1; index < count; index++) {
      texts.push(Deno.UnsafePointerView.getCString(this.#tcl.Tcl_GetString(view.getPointer(8 * index))!));
    }
    const isInteger = (index: number): boolean => {
      const type = new Deno.UnsafePointerView(view.getPointer(8 * (index + 1))!).getPointer(TYPE_OFFSET);
      return type !== null &&
        Deno.UnsafePointerView.getCString(new Deno.UnsafePointerView(type).getPointer()!) === "int";
    };
    return { texts, isInteger };
  }

  /** Gives Tcl the action's result, or its error: no exception may unwind through Tcl's frames. */
  #complete(action: () => string): number {
    let result: string;
    let status = OK;
    try {
      result = action();
    } catch (error) {
      result = reasonOf(error);
      status = ERROR;
    }
    this.#tcl.Tcl_SetObjResult(this.#interp, this.#tcl.Tcl_NewStringObj(toCString(result), -1));
    return status;
  }

  #result(): string {
    return Deno.UnsafePointerView.getCString(this.#tcl.Tcl_GetStringResult(this.#interp)!);
  }

  #addressOf(text: string): bigint {
    const bytes = immovable(toCString(text));
    this.#pinned.push(bytes);
    return BigInt(Deno.UnsafePointer.value(Deno.UnsafePointer.of(bytes)));
  }
}

/** V8 keeps a small array inside its object, where the collector moves it, until its buffer is asked for. */
function immovable({ buffer }: { buffer: ArrayBuffer }): Uint8Array<ArrayBuffer> {
  return new Uint8Array(buffer);
}
