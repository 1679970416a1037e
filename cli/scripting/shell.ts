import process from "node:process";
import { createInterface } from "node:readline";
import { IbtoolError } from "../../base/errors.ts";
import { bytesToHex, guidText, printable } from "../../base/text.ts";
import { withoutDetailKey } from "../../mad/attributes/notice.ts";
import { command } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import { jsonText } from "../core/output.ts";
import { onUncaught } from "../core/uncaught.ts";
import { evaluate, isUnfinished } from "./evaluate.ts";
import { failureText, hostedLibrary, hostOptions } from "./host.ts";
import { Loader } from "./loader.ts";

const KEY_FIELD = /^(m|sm|sa|vendor|baseboard|congestion)Key$|^key$/;
const BANNER = "`session` is open, and the library's names are defined. Tab completes; Ctrl-D ends.";

/** Completes a chain of names, such as `session.sm.g`. */
function complete(line: string): [string[], string] {
  const names = /[\w$.]*$/.exec(line)![0].split(".");
  const start = names.pop()!;
  const found = new Set<string>();
  let holder = names.reduce<unknown>((value, name) => Object(value)[name], globalThis);
  for (; holder && holder !== Object.prototype; holder = Object.getPrototypeOf(holder)) {
    for (const name of Object.getOwnPropertyNames(holder)) if (name.startsWith(start)) found.add(name);
  }
  return [[...found].filter((name) => name !== "constructor").sort(), start];
}

/** A copy of plain data without its keys. */
function withoutKeys(value: unknown, depth = 0): unknown {
  if (depth > 8 || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withoutKeys(item, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const isKey = (name: string, item: unknown): boolean =>
    KEY_FIELD.test(name) && (typeof item === "bigint" || item instanceof Uint8Array);
  return Object.fromEntries(
    Object.entries(withoutDetailKey(value)).filter(([name, item]) => !isKey(name, item))
      .map(([name, item]) => [name, withoutKeys(item, depth + 1)]),
  );
}

function resultText(value: unknown, context: Context): string {
  if (!context.json) {
    const colors = context.out.isTerminal && !Deno.noColor;
    const text = Deno.inspect(value, { colors, depth: 3, strAbbreviateSize: 10_000 });
    return colors ? text : text.split("\n").map(printable).join("\n");
  }
  const plain = JSON.stringify(value, (name, item) => {
    if (typeof item === "bigint") {
      return /guids?$|Key$|Prefix$|Id$/i.test(name) ? guidText(item) : String(item);
    }
    return item instanceof Uint8Array ? bytesToHex(item) : item;
  });
  return jsonText(JSON.parse(plain ?? "null"));
}

export default command({
  details: "Reads TypeScript, with top-level await, and prints each result; a promise is awaited first.\n" +
    "`session` is an open Session, every export of the library is defined, and `_` is the last result.\n" +
    "When the input is not a terminal, the exit status is 1 if any of it failed.",
  examples: ["", "--fabric sample", "--write -C mlx5_1"],
  options: hostOptions,
  async run(options, operands, context): Promise<number> {
    if (operands.length) throw new UsageError("the shell takes no script; use `ibtool run`");
    const library = await hostedLibrary(options, context);
    const loader = new Loader(library, []);
    Object.assign(globalThis, library, { session: await library.Session.open() });
    const terminal = Deno.stdin.isTerminal() && context.out.isTerminal;
    let failed = false;
    let pending = "";
    let interrupt: (() => void) | undefined;
    const fail = (error: unknown): void => {
      failed = true;
      context.warn(failureText(error, loader.paths));
    };
    const answer = async (input: string): Promise<void> => {
      const interrupted = new Promise((_, reject) => {
        interrupt = () => reject(new IbtoolError("interrupted"));
      });
      try {
        const value = await Promise.race([evaluate(input, loader), interrupted]);
        if (value === undefined) return;
        Object.assign(globalThis, { _: value });
        context.out.line(resultText(options.showKeys ? value : withoutKeys(value), context));
      } catch (error) {
        fail(error);
      } finally {
        interrupt = undefined;
      }
    };
    onUncaught(fail);
    const output = terminal ? process.stdout : undefined;
    const lines = createInterface({ input: process.stdin, output, terminal, completer: complete });
    let isOpen = true;
    const prompt = (): void => {
      lines.setPrompt(pending ? "... " : "ibtool> ");
      if (terminal && isOpen) lines.prompt();
    };
    lines.on("close", () => {
      isOpen = false;
    });
    lines.on("SIGINT", () => {
      if (interrupt) return interrupt();
      pending = "";
      // Ctrl-E and Ctrl-U together erase the line.
      lines.write("", { ctrl: true, name: "e" });
      lines.write("", { ctrl: true, name: "u" });
      prompt();
    });
    if (terminal) context.warn(BANNER);
    prompt();
    for await (const line of lines) {
      pending += line + "\n";
      if (!isUnfinished(pending)) {
        await answer(pending);
        context.out.flush();
        pending = "";
      }
      prompt();
    }
    if (pending) await answer(pending);
    return failed && !terminal ? 1 : 0;
  },
});
