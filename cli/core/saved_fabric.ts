import { readTopology } from "../../fabric/library/files.ts";
import type { Topology } from "../../fabric/topology/topology.ts";
import { orClassicFailure } from "./failures.ts";

/** The fabric to compare with, if one is named. `use` is the option's name, for the classic message. */
export async function loadSaved(path: string | undefined, use: string): Promise<Topology | undefined> {
  if (path === undefined) return undefined;
  return await orClassicFailure(`loading cached fabric for ${use} failed\n`, () => readTopology(path));
}
