/** What a module imports and exports, read from its tokens without running it. */
import { type Token, tokensWithTypesOf } from "./tokens.ts";

/** One name in an import or export clause. */
interface Binding {
  /** Before any `as`. */
  readonly name: string;
  /** After it, or the name again. */
  readonly alias: string;
  readonly isMarkedAsType: boolean;
}

/** An `import`, or an `export ... from`. */
export interface Import {
  readonly specifier: string;
  /** Its offset in the source. */
  readonly start: number;
  /** The names that it asks for, but for those marked `type`. */
  readonly names: readonly string[];
  /** Those of them that the code reads as values. */
  readonly values: readonly string[];
}

export interface Outline {
  readonly imports: Import[];
  /** Types as well as values. Of `export const a = 1, b = 2` and of a pattern, only a leading name is found. */
  readonly exports: string[];
  /** The specifier of each `export * from`. */
  readonly starExports: string[];
  /** It uses CommonJS's `exports` itself, and so may export anything. */
  readonly isCommonJs?: boolean;
}

/** What may stand between `export` and the name that it declares. */
const KEYWORDS =
  /^(declare|abstract|async|const|let|var|function|\*|class|enum|interface|type|namespace|module)$/;

/** The tokens after each `import` or `export` that starts a statement of the module, up to the next. */
function statementsOf(tokens: readonly Token[]): { keyword: Token; rest: Token[] }[] {
  const statements: { keyword: Token; rest: Token[] }[] = [];
  for (const [index, token] of tokens.entries()) {
    const isProperty = [".", "?."].includes(tokens[index - 1]?.kind);
    const isExpression = ["(", "."].includes(tokens[index + 1]?.kind);
    const isKeyword = token.kind === "import" || token.kind === "export";
    if (isKeyword && token.depth === 0 && !isProperty && !isExpression) {
      statements.push({ keyword: token, rest: [] });
    } else {
      statements.at(-1)?.rest.push(token);
    }
  }
  return statements;
}

/** The words of a clause such as `a, { b as c }` or `* as d`, and the module that follows its `from`. */
function clauseOf(tokens: readonly Token[]): { words: string[]; specifier?: string } {
  const words: string[] = [];
  for (const [index, { kind, text }] of tokens.entries()) {
    const isSpecifier = kind === "string" && (index === 0 || words.at(-1) === "from");
    if (isSpecifier) return { words: words.slice(0, -1), specifier: text.slice(1, -1) };
    if (kind === "=" || (words.at(-1) === "}" && text !== "from")) break;
    words.push(text);
  }
  return { words };
}

/** The entries between the braces of a clause. */
function bindingsOf(words: readonly string[]): Binding[] {
  if (!words.includes("{")) return [];
  const entries = words.slice(words.indexOf("{") + 1, -1).join(" ").split(",");
  return entries.map((entry) => entry.trim()).filter(Boolean).map((entry) => {
    const [, marker, name, alias = name] = /^(type )?(\S+)(?: as (\S+))?$/.exec(entry) ?? [];
    return { name, alias, isMarkedAsType: marker !== undefined };
  });
}

/** Throws a `SyntaxError`. */
export function outlineOf(source: string, isTypeScript: boolean): Outline {
  const tokens = tokensWithTypesOf(source, isTypeScript);
  const read = new Set(tokens.filter(({ isRead }) => isRead).map(({ text }) => text));
  const outline: Outline = { imports: [], exports: [], starExports: [], isCommonJs: read.has("exports") };
  for (const { keyword, rest } of statementsOf(tokens)) {
    // In `import type from "x"`, the word is a name.
    const isTypeOnly = rest[0].text === "type" && !["from", ","].includes(rest[1].text);
    const body = isTypeOnly ? rest.slice(1) : rest;
    const isExport = keyword.text === "export";
    if (isExport && !["{", "*"].includes(body[0].text)) {
      outline.exports.push(rest.find(({ text }) => !KEYWORDS.test(text))!.text);
      continue;
    }
    const { words, specifier } = clauseOf(body);
    const bindings = bindingsOf(words);
    const [first] = words;
    if (isExport) outline.exports.push(...bindings.map(({ alias }) => alias));
    if (specifier === undefined) continue;
    if (isExport && first === "*") {
      if (words.length === 1) outline.starExports.push(specifier);
      else outline.exports.push(words.at(-1)!);
    }
    if (isTypeOnly) continue;
    const hasDefault = first !== undefined && first !== "{" && first !== "*";
    if (hasDefault) bindings.push({ name: "default", alias: first, isMarkedAsType: false });
    const asked = bindings.filter(({ isMarkedAsType }) => !isMarkedAsType);
    outline.imports.push({
      specifier,
      start: keyword.start,
      names: asked.map(({ name }) => name),
      values: asked.filter(({ alias }) => read.has(alias)).map(({ name }) => name),
    });
  }
  return outline;
}
