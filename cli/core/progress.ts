import type { MadClient } from "../../mad/engine/client.ts";
import type { Context } from "./context.ts";

/** Keeps a status line going on a terminal, until the result is disposed of. `other` may have a line of its own. */
export function showProgress(mad: MadClient, context: Context, other?: () => string | undefined): Disposable {
  const timer = setInterval(
    () => context.progress(() => other?.() ?? `reading the fabric: ${mad.statistics.sent} MADs`),
    200,
  );
  return {
    [Symbol.dispose]: () => {
      clearInterval(timer);
      context.endProgress();
    },
  };
}
