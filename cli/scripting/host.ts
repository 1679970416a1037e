/** What `run` and `shell` share: the library, with the command line as the defaults of its sessions. */
import { IbtoolError } from "../../base/errors.ts";
import { openModel, type Wire } from "../../fabric/library/connection.ts";
import { Session, type SessionOptions } from "../../fabric/library/session.ts";
import * as library from "../../mod.ts";
import { flag, type OptionValues } from "../core/command.ts";
import { configOf, connectionOptions, keyOption, openLocalPort, wireWrapper } from "../core/connection.ts";
import type { Context } from "../core/context.ts";

export const hostOptions = {
  ...connectionOptions,
  smKey: keyOption("--smkey <key>", "SM_Key"),
  vendorKey: keyOption("--vendor-key <key>", "vendor key"),
  write: flag("--write", "allow what changes a device or the subnet manager's records"),
};

export async function hostedLibrary(
  options: OptionValues<typeof hostOptions>,
  context: Context,
): Promise<Omit<typeof library, "Session"> & { Session: Pick<typeof Session, "open"> }> {
  const { device, port, timeoutMs, mKey, saKey } = configOf(options, context);
  const { fabric, write, smKey, vendorKey, pkeyIndex, smLid, showKeys } = options;
  const defaults = { timeoutMs, mKey, saKey, write, smKey, vendorKey, pkeyIndex, smLid, showKeys };
  const wrap = await wireWrapper(options, context);

  class HostedSession extends Session {
    static override async open(asked: SessionOptions = {}): Promise<Session> {
      if (asked.write && !write) throw new IbtoolError("the script asks to write, which needs --write");
      const given = Object.fromEntries(Object.entries(asked).filter(([, value]) => value !== undefined));
      const choosesPort = "device" in given || "portGuid" in given;
      // --fabric holds even for a script that names a port: a rehearsal must never reach the live fabric.
      const merged = { ...defaults, ...choosesPort ? {} : { device, port }, fabric, ...given };
      const { transport, capture }: Wire = merged.fabric === undefined
        ? { transport: openLocalPort(merged, context) }
        : await openModel(merged.fabric);
      return context.own(new HostedSession({ transport: wrap(transport), capture }, merged));
    }
  }
  Object.defineProperty(HostedSession, "name", { value: "Session" });
  return { ...library, Session: HostedSession };
}

/** What a script threw, with the innermost place in the given files that it passed through. */
export function failureText(error: unknown, paths: readonly string[] = []): string {
  if (!(error instanceof Error)) return `uncaught ${Deno.inspect(error)}`;
  const frames = [...(error.stack ?? "").matchAll(/file:\/\/(\/\S*?)(?:, <anonymous>)?:(\d+):\d+/g)];
  const [, path, line] = frames.find(([, path]) => paths.includes(decodeURIComponent(path))) ?? [];
  return (path ? `${decodeURIComponent(path)}:${line}: ` : "") +
    (error instanceof IbtoolError ? error.message : `${error.name}: ${error.message}`);
}
