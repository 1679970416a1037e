/** Diagnoses with made-up findings, for the page that shows them. */
import { AttributeStore } from "../../fabric/capture/store.ts";
import { diagnose, type Diagnosis } from "../../fabric/check/diagnose.ts";
import type { Finding } from "../../fabric/check/finding.ts";
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import type { FabricPort, Topology } from "../../fabric/topology/topology.ts";
import { FabricBuilder } from "./fabrics.ts";

export function diagnosisOf(fabric: { toString(): string }, baseline?: { toString(): string }): Diagnosis {
  const captureOf = (text: { toString(): string }) => ({
    topology: parseTopology(String(text), "test"),
    attributes: new AttributeStore(),
    isFromText: true,
  });
  const only = baseline ? ["baseline"] : ["names"];
  return diagnose(captureOf(fabric), {
    names: new NameMap(),
    only,
    baseline: baseline && captureOf(baseline),
  });
}

export function withFindings(diagnosis: Diagnosis, drafts: readonly Partial<Finding>[]): Diagnosis {
  const findings = drafts.map((draft, index): Finding => ({
    check: "made-up",
    kind: "made-up",
    severity: "warning",
    title: `Fault ${index + 1}`,
    links: [],
    nodes: [],
    evidence: [],
    measurements: [],
    action: "Mend it.",
    commands: [],
    subjects: [],
    traits: {},
    ...draft,
  }));
  return { ...diagnosis, findings };
}

export function portNamed(topology: Topology, name: string, number = 1): FabricPort {
  return topology.named(name)[0].ports[number]!;
}

/** Two spines, four leaves `rail-N`, and `gpu01` to `gpu06` with an adapter on each. `without` names nodes to omit. */
export function railFabric(without: readonly string[] = []): FabricBuilder {
  const fabric = new FabricBuilder();
  const spines = [1, 2].map((number) => fabric.add("Switch", `MF0;spine-${number}:MQM8700/U1`, 8));
  for (let rail = 0; rail < 4; rail++) {
    const leaf = fabric.add("Switch", `rail-${rail}`, 12);
    spines.forEach((spine, index) => fabric.cable(leaf, 9 + index, spine, rail + 1));
    for (let host = 1; host <= 6; host++) {
      fabric.cable(fabric.add("Ca", `gpu0${host} mlx5_${rail}`, 1), 1, leaf, host);
    }
  }
  const isOmitted = ({ name }: { name: string }): boolean => without.some((part) => name.includes(part));
  for (const { cables } of fabric.nodes) {
    for (const [number, { peer }] of cables) if (isOmitted(peer)) cables.delete(number);
  }
  fabric.nodes.splice(0, Infinity, ...fabric.nodes.filter((node) => !isOmitted(node)));
  return fabric;
}

/** One finding of each shape that a check of the cabling or of the optics can give. */
export function cablingDiagnosis(): Diagnosis {
  const diagnosis = diagnosisOf(railFabric(["gpu06 mlx5_3"]));
  const port = (name: string, number?: number): FabricPort =>
    portNamed(diagnosis.evidence.topology, name, number);
  const cable = (name: string, note: string) => ({ from: port(name), to: port(name).peer, note });
  return withFindings(diagnosis, [
    {
      title: "Two cables of gpu05 are swapped",
      links: [cable("gpu05 mlx5_1", "belongs on rail-2"), cable("gpu05 mlx5_2", "belongs on rail-1")],
    },
    { title: "gpu06 lacks a rail", links: [{ from: { name: "gpu06 mlx5_3" }, to: port("rail-3", 6) }] },
    { title: "A planned cable is missing", links: [{ from: port("rail-0", 11), to: port("spine-1", 5) }] },
    { title: "A cable belongs elsewhere", links: [{ from: port("rail-0", 9), to: port("spine-2", 6) }] },
    {
      title: "A planned switch is missing",
      links: [
        { from: port("rail-1", 11), to: { name: "spine-3", label: "1/2/1" } },
        { from: { name: "rail-2", port: 11 }, to: { name: "spine-3", port: 4 } },
      ],
    },
    {
      title: "A link has a high bit error rate",
      links: [cable("gpu02 mlx5_0", "lane 2")],
      evidence: ["The cable's serial number is MT2043FT01234."],
      measurements: [
        { name: "effectiveBer", value: 1.5e-9, limit: 1e-12, where: port("rail-0", 2) },
        { name: "symbolErrors", value: 18446744073709551614n, seconds: 10 },
      ],
      commands: ["ibtool cables 'rail-0/2'"],
    },
  ]);
}
