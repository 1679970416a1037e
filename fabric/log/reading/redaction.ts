/** Makes a line that is not understood fit to be shown. Any number in it may be a key, so few are left. */

const HIDDEN = "<hidden>";
const SPEAKS_OF_SECRET = /key|secret|passw|token/i;
const ERROR_CODE = /^(?:[\w.-]+: )*ERR [0-9A-Z]{4,5}\b/;
/** A word with a digit in it, or hex that happens to have none. */
const ANY_NUMBER = /\w*\d\w*|\b[a-f]{6,}\b|\b[a-f]{2,}(?:[: -][a-f]{2,}\b)+/gi;
const ASSIGNED_SECRET = /((?:key|secret|passw|token)\w*\s*[=:]\s*)\S+/gi;
/** Hex with its prefix, a long run of digits, or groups of them as in a dump or a GID. */
const KEY_SHAPED = /0x[0-9a-f]+|[0-9a-f]{8,}|\b[0-9a-f]{2,4}(?:[: -]{1,2}[0-9a-f]{2,4}\b){3,}/gi;
const AFTER_GUID = /GUID:? ?$/i;

/** `isFragment` is for a line that may have lost the words that say what its numbers are. */
export function redacted(text: string, isFragment: boolean): string {
  if (isFragment || SPEAKS_OF_SECRET.test(text)) {
    const [code = ""] = ERROR_CODE.exec(text) ?? [];
    return code + text.slice(code.length).replace(ANY_NUMBER, HIDDEN).replace(ASSIGNED_SECRET, `$1${HIDDEN}`);
  }
  return text.replace(
    KEY_SHAPED,
    (number, at) => AFTER_GUID.test(text.slice(Math.max(0, at - 6), at)) ? number : HIDDEN,
  );
}
