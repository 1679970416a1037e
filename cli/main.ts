import { cString, printable } from "../base/text.ts";
import { INTERNAL_ERROR_STATUS, internalErrorLines, onUncaught } from "./core/uncaught.ts";
import { dispatch } from "./dispatch.ts";

// The runtime hides argv[0], which is how a symlink names its command.
const calledAs = cString(Deno.readFileSync("/proc/self/cmdline"));

onUncaught((error) => {
  const [message, stack] = internalErrorLines(error);
  console.error("%s", `ibtool: ${printable(message)}${stack ? "\n" + stack : ""}`);
  Deno.exit(INTERNAL_ERROR_STATUS);
});

// No top-level await: `ibtool run` learns that a script has finished from the event loop running dry.
dispatch(calledAs, Deno.args, { stdout: Deno.stdout, stderr: Deno.stderr }).then(Deno.exit);
