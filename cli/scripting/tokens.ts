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
  /** It declares or imports a value at the top level. */
  readonly declares: boolean;
}

/** Throws a `SyntaxError`, which has the offset as `pos`. */
export function tokensOf(code: string, isTypeScript: boolean): Token[] {
  return parse(code, false, isTypeScript, false).tokens.filter(({ isType }) => !isType).map((token) => ({
    kind: formatTokenType(token.type),
    text: code.slice(token.start, token.end),
    start: token.start,
    end: token.end,
    declares: isTopLevelDeclaration(token) || token.identifierRole === IdentifierRole.ImportDeclaration,
  }));
}

/** JavaScript with `require` and `exports` in place of imports and exports. Every line keeps its number. */
export function toCommonJs(code: string, isTypeScript: boolean): string {
  return transform(code, {
    transforms: isTypeScript ? ["typescript", "imports"] : ["imports"],
    disableESTransforms: true,
    preserveDynamicImport: true,
  }).code;
}
