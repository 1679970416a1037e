import { IbtoolError } from "../../base/errors.ts";
import { command } from "../core/command.ts";
import { ExitError, UsageError } from "../core/failures.ts";
import { onUncaught } from "../core/uncaught.ts";
import { failureText, hostedLibrary, hostOptions } from "./host.ts";
import { Loader } from "./loader.ts";

/** Resolves when nothing is left to happen, as a program of its own would end. */
function runToEnd(start: () => Promise<unknown>): Promise<void> {
  return new Promise((resolve, reject) => {
    let hasEnded = false;
    onUncaught(reject);
    addEventListener("beforeunload", (event) => {
      event.preventDefault();
      if (hasEnded) resolve();
      else reject(new IbtoolError("the script awaits a promise that nothing will settle"));
    }, { once: true });
    start().then(() => {
      hasEnded = true;
    }, reject);
  });
}

export default command({
  operands: "<script> [arguments...]",
  details:
    'The script imports the library as "@ibtool/ibtool", and may await at its top level. The options\n' +
    "below, which go before the script, are the defaults of its Session.open(). Types are stripped,\n" +
    "not checked. A script of - is read from standard input.",
  examples: ["errors.ts", "--fabric sample errors.ts", "--write disable.ts 12 7"],
  options: hostOptions,
  passThrough: true,
  async run(options, [script, ...args], context): Promise<number> {
    if (script === undefined) throw new UsageError("name the script to run");
    const loader = new Loader(await hostedLibrary(options, context), args);
    try {
      await runToEnd(() => loader.load(script === "-" ? "/dev/stdin" : script));
    } catch (error) {
      throw new ExitError(failureText(error, loader.paths), 1);
    }
    return (Deno as { exitCode?: number }).exitCode ?? 0;
  },
});
