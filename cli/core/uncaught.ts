import { reasonOf } from "../../base/errors.ts";

export const INTERNAL_ERROR_STATUS = 70;

/** What to say of a bug. The stack is shown only on request. */
export function internalErrorLines(error: unknown): [message: string, stack: string | undefined] {
  const stack = Deno.env.get("IBTOOL_DEBUG") && error instanceof Error ? error.stack : undefined;
  return [`internal error: ${reasonOf(error)} (IBTOOL_DEBUG=1 shows where)`, stack];
}

let handler: ((error: unknown) => void) | undefined;

function handOver(event: Event, error: unknown): void {
  event.preventDefault();
  handler!(error);
}

/** Hands over the errors that no code catches, in place of the runtime's report. The last handler given counts. */
export function onUncaught(handle: (error: unknown) => void): void {
  if (!handler) {
    addEventListener("unhandledrejection", (event) => handOver(event, event.reason));
    addEventListener("error", (event) => handOver(event, event.error));
  }
  handler = handle;
}
