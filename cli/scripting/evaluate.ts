/** Runs what is typed at the prompt, so that its declarations outlast it and its last expression is its value. */
import { compile } from "./compile.ts";
import type { Loader } from "./loader.ts";
import { scriptOf } from "./script_files.ts";
import { type Token, tokensOf } from "./tokens.ts";

const NOT_EXPRESSIONS = /^\s*(async\s+function|function|class)\b/;

/** Whether more lines could complete the input. */
export function isUnfinished(input: string): boolean {
  try {
    tokensOf(input, true);
    return false;
  } catch (error) {
    const { message, pos = 0 } = error as SyntaxError & { pos?: number };
    return /^Unterminated (template|comment)/.test(message) || pos >= input.trimEnd().length;
  }
}

/** The offsets at which the last statement might start, first to last. */
function statementStarts(body: string, tokens: readonly Token[]): number[] {
  return tokens.flatMap(({ kind, start, depth }, index) => {
    const before = tokens[index - 1];
    const followsAnEnd = !before || [";", "}"].includes(before.kind) ||
      body.slice(before.end, start).includes("\n");
    return depth === 0 && followsAnEnd && kind !== "eof" ? [start] : [];
  });
}

export async function evaluate(input: string, loader: Loader): Promise<unknown> {
  const isObjectLiteral = /^\s*\{.*:.*\}\s*$/s.test(input) && !input.includes(";");
  const source = isObjectLiteral ? `(${input})` : input;
  const script = { ...scriptOf(`${Deno.cwd()}/shell`, source), isTyped: true };
  await loader.checkImports(script);
  // Each name becomes a global that reads and writes the variable itself, which closures also see.
  const kept = tokensOf(source, true).filter(({ declares }) => declares).map(({ text }) =>
    `Object.defineProperty(globalThis,"${text}",{configurable:true,get:()=>${text},set:(__v)=>{${text}=__v}});`
  );
  const body = compile(kept.join("") + source, true).replace(/[\s;]+$/, "");
  const linked = (candidate: string): ReturnType<Loader["link"]> | undefined => {
    try {
      return loader.link({ ...script, body: candidate });
    } catch {
      return undefined;
    }
  };
  for (const start of statementStarts(body, tokensOf(body, false))) {
    const last = body.slice(start);
    const run = NOT_EXPRESSIONS.test(last) ? undefined : linked(`${body.slice(0, start)};return(${last}\n)`);
    if (run) return await run({});
  }
  return await loader.link({ ...script, body })({});
}
