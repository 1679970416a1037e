/**
 * Turns a module into the body of an async function. A compiled Deno loads no TypeScript and no file beside
 * it, and the runtime in the binary may not know `using`.
 */
import { toCommonJs, type Token, tokensOf } from "./tokens.ts";

/** Replaces the code from `start` to `end`. */
interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

interface Block {
  readonly start: number;
  /** The variables declared by `using`, each with the statement that disposes of it. */
  readonly resources: Map<string, string>;
}

/** The body expects `exports`, `__import(specifier, options)` and `__meta`. */
export function compile(source: string, isTypeScript: boolean): string {
  const typed = source.replace(/^#!/, "//");
  const code = toCommonJs(edited(typed, [...exportEdits(tokensOf(typed, isTypeScript))]), isTypeScript);
  const tokens = tokensOf(code, false);
  return edited(code, [...moduleEdits(tokens), ...usingEdits(code, tokens)]);
}

function edited(code: string, edits: Edit[]): string {
  edits.sort((a, b) => a.start - b.start || a.end - b.end);
  let result = "";
  let done = 0;
  for (const { start, end, text } of edits) {
    result += code.slice(done, start) + text;
    done = end;
  }
  return result + code.slice(done);
}

/** Whether a compiled body loads a module. An import whose names are all types, or unused, is dropped. */
export function loadsAtRunTime(body: string, specifier: string): boolean {
  return body.includes(`await __import('${specifier}')`);
}

/** The name in each `exports.NAME` of a compiled body. */
export function assignedExports(body: string): string[] {
  const tokens = tokensOf(body, false);
  return tokens.filter((_, index) => tokens[index - 2]?.text === "exports" && tokens[index - 1].kind === ".")
    .map(({ text }) => text);
}

/** sucrase exports only the first variable of `export const a = 1, b = 2`, so each gets a statement of its own. */
function* exportEdits(tokens: readonly Token[]): Generator<Edit> {
  let exporting: string | undefined;
  for (const [index, { kind, start, end, depth }] of tokens.entries()) {
    if (depth > 0) continue;
    const next = tokens[index + 1];
    if (["const", "let", "var", "import", ";"].includes(kind)) {
      exporting = tokens[index - 1]?.kind === "export" ? kind : undefined;
    } else if (exporting && kind === "," && (next.declares || next.kind === "{" || next.kind === "[")) {
      yield { start, end, text: `;export ${exporting} ` };
    }
  }
}

/** Static imports, which sucrase has made into `require`, are awaited, so any module may await at its top. */
function* moduleEdits(tokens: readonly Token[]): Generator<Edit> {
  let depth = 0;
  for (const [index, { kind, text, start, end }] of tokens.entries()) {
    const before = tokens[index - 1]?.kind;
    const [next, second] = tokens.slice(index + 1, index + 3);
    if (kind === "{" || kind === "${") depth++;
    else if (kind === "}") depth--;
    else if (before === "." || before === "?.") continue;
    else if (kind === "import" && next.kind === "(") yield { start, end, text: "__import" };
    else if (text === "import" && next.kind === "." && second.text === "meta") {
      yield { start, end: second.end, text: "__meta" };
    } else if (depth === 0 && kind === "name" && text === "require" && next.kind === "(") {
      yield { start, end, text: "await __import" };
    }
  }
}

/** `{ using x = f(); ... }` becomes `{ let x; try { x = f(); ... } finally { dispose of x } }`. */
function* usingEdits(code: string, tokens: readonly Token[]): Generator<Edit> {
  const blocks: Block[] = [{ start: 0, resources: new Map() }];
  function* wrap({ start, resources }: Block, end: number, lineEnd = ""): Generator<Edit> {
    if (resources.size === 0) return;
    const disposals = [...resources.values()].reverse().map((dispose) => `}finally{${dispose}}`);
    yield {
      start,
      end: start,
      text: `let ${[...resources.keys()].join(",")};${"try{".repeat(resources.size)}`,
    };
    yield { start: end, end, text: lineEnd + disposals.join("") };
  }
  for (const [index, token] of tokens.entries()) {
    const before = tokens[index - 1];
    const [name, equals] = tokens.slice(index + 1, index + 3);
    if (token.kind === "{" || token.kind === "${") blocks.push({ start: token.end, resources: new Map() });
    else if (token.kind === "}") yield* wrap(blocks.pop()!, token.start);
    if (token.text !== "using" || name.kind !== "name" || equals.kind !== "=") continue;
    if (code.slice(token.end, name.start).includes("\n")) continue;
    const isAsync = before?.text === "await";
    const x = name.text;
    const dispose = isAsync
      ? `await(${x}?.[Symbol.asyncDispose]??${x}?.[Symbol.dispose])?.call(${x})`
      : `${x}?.[Symbol.dispose]()`;
    blocks.at(-1)!.resources.set(x, dispose);
    yield { start: isAsync ? before.start : token.start, end: token.end, text: "" };
  }
  yield* wrap(blocks[0], code.length, "\n");
}
