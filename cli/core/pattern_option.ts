import { InputError, reasonOf } from "../../base/errors.ts";
import { type Option, value } from "./command.ts";

/** An option whose value is a regular expression. */
export function patternOption(flags: string, help: string): Option<RegExp | undefined> {
  return value(flags, help, (text) => {
    try {
      return new RegExp(text);
    } catch (error) {
      throw new InputError(`${flags.split(" ")[0]}: ${reasonOf(error)}`);
    }
  });
}
