/** The one module that uses sucrase, which strips types and whose tokens say where code can be edited. */
import { transform } from "sucrase";
// @ts-types="sucrase/dist/types/parser/index.d.ts"
import { parse } from "sucrase/dist/parser/index.js";
// @ts-types="sucrase/dist/types/parser/tokenizer/index.d.ts"
import { IdentifierRole, isTopLevelDeclaration } from "sucrase/dist/parser/tokenizer/index.js";
// @ts-types="sucrase/dist/types/parser/tokenizer/types.d.ts"
import { formatTokenType } from "sucrase/dist/parser/tokenizer/types.js";

export interface Token {
  /** `name`, `string`, `template`, or the keyword or punctuation itself. */
  readonly kind: string;
  readonly text: string;
  readonly start: number;
  readonly end: number;
  /** How many brackets of any kind enclose it. */
  readonly depth: number;
  /** It declares or imports a value at the top level. */
  readonly declares: boolean;
  /** It is a variable whose value the code reads. */
  readonly isRead: boolean;
  /** It is part of a type, and is not in the compiled code. */
  readonly isType: boolean;
}

const OPENERS = ["{", "${", "(", "["];
const CLOSERS = ["}", ")", "]"];
const READING_ROLES: readonly unknown[] = [IdentifierRole.Access, IdentifierRole.ObjectShorthand];

/** Throws a `SyntaxError`, which has the offset as `pos`. */
export function tokensWithTypesOf(code: string, isTypeScript: boolean): Token[] {
  const tokens: Token[] = [];
  let depth = 0;
  for (const token of parse(code, false, isTypeScript, false).tokens) {
    const { start, end, isType, identifierRole } = token;
    const kind = formatTokenType(token.type);
    const declares = isTopLevelDeclaration(token) || identifierRole === IdentifierRole.ImportDeclaration;
    const isRead = !isType && READING_ROLES.includes(identifierRole);
    if (CLOSERS.includes(kind)) depth--;
    tokens.push({ kind, text: code.slice(start, end), start, end, depth, declares, isRead, isType });
    if (OPENERS.includes(kind)) depth++;
  }
  return tokens;
}

/** As {@link tokensWithTypesOf}, but only those of the code that runs. */
export function tokensOf(code: string, isTypeScript: boolean): Token[] {
  return tokensWithTypesOf(code, isTypeScript).filter(({ isType }) => !isType);
}

/** JavaScript with `require` and `exports` in place of imports and exports. Every line keeps its number. */
export function toCommonJs(code: string, isTypeScript: boolean): string {
  return transform(code, {
    transforms: isTypeScript ? ["typescript", "imports"] : ["imports"],
    disableESTransforms: true,
    preserveDynamicImport: true,
  }).code;
}
