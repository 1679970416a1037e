/** Cabling plans for the lab's fabrics, and what `check` makes of them. */
import type { FindingJson } from "../../fabric/check/finding.ts";
import type { DiagnosisJson } from "../../fabric/check/json.ts";
import { forEachDelimitedRow } from "../../fabric/files/delimited.ts";
import { assert } from "./assert.ts";
import type { FabricBuilder } from "./fabrics.ts";
import { ibtool, Scratch } from "./process.ts";

type Sketch = FabricBuilder["nodes"][number];

export const HEADER = "#StartDevice,StartPort,EndDevice,EndPort\n";

/** Each cable once, in UFM's form. */
export function planOf(fabric: FabricBuilder, isWanted = (_a: Sketch, _b: Sketch) => true): string {
  const rows = fabric.nodes.flatMap((node, index) =>
    [...node.cables].filter(([number, { peer, port }]) =>
      (peer === node ? number < port : index < fabric.nodes.indexOf(peer)) && isWanted(node, peer)
    ).map(([number, { peer, port }]) => `${node.name},Port ${number},${peer.name},Port ${port}\n`)
  );
  return HEADER + rows.join("");
}

/** By its description, or the first word of that. */
export function sketchOf({ nodes }: FabricBuilder, name: string): Sketch {
  return nodes.find((node) => node.name === name) ?? nodes.find((node) => node.name.split(" ")[0] === name)!;
}

/** Pulls a cable, and gives its far end. */
export function pull(fabric: FabricBuilder, name: string, number: number): [Sketch, number] {
  const node = sketchOf(fabric, name), { peer, port } = node.cables.get(number)!;
  node.cables.delete(number);
  peer.cables.delete(port);
  return [peer, port];
}

/** Moves a plug to a free port. */
export function move(fabric: FabricBuilder, name: string, number: number, toName: string, to: number): void {
  fabric.cable(...pull(fabric, name, number), sketchOf(fabric, toName), to);
}

export function swap(fabric: FabricBuilder, a: string, aPort: number, b: string, bPort: number): void {
  const far = pull(fabric, a, aPort);
  move(fabric, b, bPort, a, aPort);
  fabric.cable(...far, sketchOf(fabric, b), bPort);
}

/** Takes a node away, with all that is then cabled to nothing. */
export function switchOff(fabric: FabricBuilder, name: string): void {
  const node = sketchOf(fabric, name);
  for (const number of [...node.cables.keys()]) pull(fabric, node.name, number);
  fabric.nodes.splice(0, Infinity, ...fabric.nodes.filter(({ cables }) => cables.size));
}

export interface Outcome extends DiagnosisJson {
  /** Of the plan check only. */
  readonly kinds: string[];
  readonly own: FindingJson[];
  readonly worklist: Record<string, string>[];
}

export async function checkPlans(
  fabric: unknown,
  plans: string | readonly string[],
  ...more: string[]
): Promise<Outcome> {
  using scratch = new Scratch();
  const worklist = scratch.write("work.csv", "");
  const { stdout, stderr } = await ibtool([
    ...["check", scratch.write("fabric", String(fabric)), "--json", "--worklist", worklist, ...more],
    ...[plans].flat().flatMap((plan, index) => ["--plan", scratch.write(`plan${index || ""}.csv`, plan)]),
  ]);
  assert.ok(stdout, stderr);
  const diagnosis: DiagnosisJson = JSON.parse(stdout);
  const own = diagnosis.findings.filter(({ check }) => check === "plan");
  const table: string[][] = [];
  forEachDelimitedRow(Deno.readTextFileSync(worklist).trimEnd(), ",", (cells) => table.push(cells));
  const [headings, ...rows] = table;
  return {
    ...diagnosis,
    own,
    kinds: own.map(({ kind }) => kind),
    worklist: rows.map((cells) => Object.fromEntries(cells.map((cell, index) => [headings[index], cell]))),
  };
}

/** `leaf0/1 - host0-0 mlx5_0/1` for each link of a finding. */
export function linksOf({ links }: FindingJson): string[] {
  return links.map(({ from, to }) =>
    [from, to!].map(({ name, port }) => `${name}/${port ?? ""}`).join(" - ")
  );
}
