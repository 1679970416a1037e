import type { Topology } from "../../fabric/topology.ts";

/** For `--load-cache`, `--diff` and the like, which here take any kind of fabric file. */
export async function loadTopology(path: string): Promise<Topology> {
  const { readCapture } = await import("../../fabric/formats/fabric_file.ts");
  return (await readCapture(path)).topology;
}
