/** What ibping and ibsysstat share. */
import { reasonOf } from "../../../base/errors.ts";
import { parseInteger } from "../../../base/text.ts";
import { serveText } from "../../../mad/clients/liveness.ts";
import type { ManagementClass } from "../../../mad/wire/classes.ts";
import { flag, value } from "../../core/command.ts";
import type { ConnectionValues } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { connectClassic } from "../../core/destination.ts";
import { orClassicFailure, UsageError } from "../../core/failures.ts";
import { targetOptions } from "../common/target.ts";

export const livenessOptions = {
  oui: value(
    "-o, --oui <number>",
    "the vendor's OUI, the same at both ends (default: 0x001405)",
    (text) => parseInteger(text, "the OUI", 0, 0xffffff),
  ),
  server: flag("-S, --Server", "answer other hosts until stopped"),
  ...targetOptions,
};

/** The host's name, and its NIS domain, which is usually `(none)`. */
export function hostAndDomain(): string {
  return ["hostname", "domainname"].map((name) => Deno.readTextFileSync(`/proc/sys/kernel/${name}`).trim())
    .filter(Boolean).join(".");
}

/** Answers until a signal ends the program. `refused` is the classic message for a class that is taken. */
export async function serve(
  options: ConnectionValues,
  context: Context,
  managementClass: ManagementClass,
  { textOf, refused }: { textOf: (attributeId: number) => string; refused: string },
): Promise<never> {
  if (options.fabric !== undefined) throw new UsageError("a server needs a live fabric, not --fabric");
  const { mad } = await connectClassic(options, context);
  const { device, number: port, lid } = mad.port;
  const warn = (error: unknown): void => context.warn(reasonOf(error));
  context.own(await orClassicFailure(refused, () => serveText(mad, managementClass, textOf, warn)));
  if (context.json) context.out.jsonLine({ event: "listening", device, port, lid });
  return await new Promise(() => {});
}
