import { placeBoards } from "../../fabric/topology/chassis/chassis.ts";
import type { Topology } from "../../fabric/topology/topology.ts";
import { orClassicFailure } from "./failures.ts";

/** For `--load-cache`, `--diff` and the like, which here take any kind of fabric file. */
export async function loadTopology(path: string): Promise<Topology> {
  const { readCapture } = await import("../../fabric/files/fabric_file.ts");
  const { topology } = await readCapture(path);
  placeBoards(topology);
  return topology;
}

/** The fabric to compare with, if one is named. `use` is the option's name, for the classic message. */
export async function loadSaved(path: string | undefined, use: string): Promise<Topology | undefined> {
  if (path === undefined) return undefined;
  return await orClassicFailure(`loading cached fabric for ${use} failed\n`, () => loadTopology(path));
}
