import type { MadClient } from "../../mad/engine/client.ts";
import type { Context } from "./context.ts";

/** Keeps a status line going on a terminal, until the result is disposed of. */
export function showProgress(mad: MadClient, context: Context): Disposable {
  const timer = setInterval(
    () => context.progress(() => `reading the fabric: ${mad.statistics.sent} MADs`),
    200,
  );
  return {
    [Symbol.dispose]: () => {
      clearInterval(timer);
      context.endProgress();
    },
  };
}
