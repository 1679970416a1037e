import { InputError } from "../../base/errors.ts";
import type { Connection } from "./connection.ts";

/** Throws if the fabric is a file that lacks a source, which would otherwise seem to be empty or clean. */
export async function requireCaptured({ capture }: Connection, sourceName: string): Promise<void> {
  if (!capture || capture.parts?.includes(sourceName)) return;
  const { SOURCES } = await import("../../fabric/sources/table.ts");
  const { title } = SOURCES.find(({ name }) => name === sourceName)!;
  throw new InputError(`${title} are not captured in the fabric file; \`ibtool snapshot\` saves them`);
}
