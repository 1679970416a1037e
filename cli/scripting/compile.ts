/**
 * Turns a module into the body of an async function. A compiled Deno loads no TypeScript and no file beside
 * it, and the runtime in the binary may not know `using`.
 */
import { toCommonJs, type Token, tokensOf } from "./tokens.ts";

type Edit = readonly [start: number, end: number, text: string];

interface Block {
  readonly start: number;
  /** The variables declared by `using`, each with the statement that disposes of it. */
  readonly resources: Map<string, string>;
}

/** The body expects `exports`, `__import(specifier, options)` and `__meta`. */
export function compile(source: string, isTypeScript: boolean): string {
  const code = toCommonJs(source.replace(/^#!/, "//"), isTypeScript);
  const tokens = tokensOf(code, false);
  const edits = [...moduleEdits(tokens), ...usingEdits(code, tokens)].sort(([a, b], [c, d]) =>
    a - c || b - d
  );
  let result = "";
  let done = 0;
  for (const [start, end, text] of edits) {
    result += code.slice(done, start) + text;
    done = end;
  }
  return result + code.slice(done);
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
    else if (kind === "import" && next.kind === "(") yield [start, end, "__import"];
    else if (text === "import" && next.kind === "." && second.text === "meta") {
      yield [start, second.end, "__meta"];
    } else if (depth === 0 && kind === "name" && text === "require" && next.kind === "(") {
      yield [start, end, "await __import"];
    }
  }
}

/** `{ using x = f(); ... }` becomes `{ let x; try { x = f(); ... } finally { dispose of x } }`. */
function* usingEdits(code: string, tokens: readonly Token[]): Generator<Edit> {
  const blocks: Block[] = [{ start: 0, resources: new Map() }];
  function* wrap({ start, resources }: Block, end: number, lineEnd = ""): Generator<Edit> {
    if (resources.size === 0) return;
    yield [start, start, `let ${[...resources.keys()]};${"try{".repeat(resources.size)}`];
    yield [end, end, lineEnd + [...resources.values()].reverse().map((end) => `}finally{${end}}`).join("")];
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
    yield [isAsync ? before.start : token.start, token.end, ""];
  }
  yield* wrap(blocks[0], code.length, "\n");
}
