/** Topology files, which ibsim and the built-in model both read. */
import { hex } from "../../base/text.ts";
import { Random } from "./random.ts";

interface Sketch {
  readonly kind: "Switch" | "Ca" | "Rt";
  readonly name: string;
  readonly guid: bigint;
  readonly ports: number;
  readonly vendorId: number;
  readonly deviceId: number;
  readonly systemGuid: bigint;
  readonly cables: Map<number, { peer: Sketch; port: number; link: string }>;
  readonly lid: number;
}

/** Builds ibnetdiscover's text. ibsim and the model attach at the first node. */
export class FabricBuilder {
  readonly nodes: Sketch[] = [];
  #nextLid = 1;

  add(kind: Sketch["kind"], name: string, ports: number, more: Partial<Sketch> = {}): Sketch {
    const guid = more.guid ?? 0x0002c90300000000n + BigInt(this.nodes.length + 1) * 0x10n;
    const deviceId = kind === "Switch" ? 0xd2f0 : 0x101b;
    const node = {
      kind,
      name,
      guid,
      ports,
      vendorId: 0x2c9,
      deviceId,
      systemGuid: guid,
      cables: new Map(),
      lid: this.#nextLid,
      ...more,
    };
    this.#nextLid += kind === "Switch" ? 1 : ports;
    this.nodes.push(node);
    return node;
  }

  cable(a: Sketch, aPort: number, b: Sketch, bPort: number, link = "4xHDR"): void {
    a.cables.set(aPort, { peer: b, port: bPort, link });
    b.cables.set(bPort, { peer: a, port: aPort, link });
  }

  toString(): string {
    const id = (node: Sketch): string =>
      `"${{ Switch: "S", Ca: "H", Rt: "R" }[node.kind]}-${hex(node.guid, 16)}"`;
    const lidOf = (node: Sketch, port: number): number =>
      node.kind === "Switch" ? node.lid : node.lid + port - 1;
    const portGuid = (node: Sketch, port: number): string =>
      node.kind === "Switch" ? "" : `(${hex(node.guid + BigInt(port))}) `;
    return this.nodes.map((node) => {
      const isSwitch = node.kind === "Switch";
      const cables = [...node.cables].sort(([a], [b]) => a - b).map(([number, { peer, port, link }]) =>
        `[${number}]${portGuid(node, number)}\t${id(peer)}[${port}]${portGuid(peer, port)}\t\t# ` +
        `${isSwitch ? "" : `lid ${lidOf(node, number)} lmc 0 `}"${peer.name}" lid ${
          lidOf(peer, port)
        } ${link}\n`
      );
      return `vendid=0x${hex(node.vendorId)}\ndevid=0x${hex(node.deviceId)}\nsysimgguid=0x${
        hex(node.systemGuid)
      }\n` +
        `${node.kind.toLowerCase()}guid=0x${hex(node.guid)}${isSwitch ? `(${hex(node.guid)})` : ""}\n` +
        `${node.kind}\t${node.ports} ${id(node)}\t\t# "${node.name}"${
          isSwitch ? ` enhanced port 0 lid ${node.lid} lmc 0` : ""
        }\n` +
        cables.join("");
    }).join("\n");
  }
}

/**
 * A three-level fat tree in ibsim's short form, whose nodes have ids `hP-R-C`, `lP-R`, `sP-R` and `cR-C`, and no
 * LIDs until a subnet manager runs. 8 and 4 give 112 nodes; 20 and 20, 2,500; 36 and 36, 13,284.
 */
export function fatTree(radix: number, pods: number): string {
  const half = radix / 2, nodes = new Map<string, string[]>();
  const end = (name: string, port: number, peer: string, peerPort: number): void => {
    if (!nodes.has(name)) nodes.set(name, []);
    nodes.get(name)![port] = `[${port}]\t"${peer}"[${peerPort}]\n`;
  };
  const cable = (
    a: string,
    aPort: number,
    b: string,
    bPort: number,
  ): void => (end(a, aPort, b, bPort), end(b, bPort, a, aPort));
  for (let pod = 0; pod < pods; pod++) {
    for (let row = 0; row < half; row++) {
      for (let column = 0; column < half; column++) {
        cable(`h${pod}-${row}-${column}`, 1, `l${pod}-${row}`, column + 1);
        cable(`l${pod}-${row}`, half + column + 1, `s${pod}-${column}`, row + 1);
        cable(`s${pod}-${row}`, half + column + 1, `c${row}-${column}`, pod + 1);
      }
    }
  }
  return [...nodes].map(([name, ports]) =>
    `${name[0] === "h" ? "Hca\t1" : `Switch\t${radix}`} "${name}"\n${ports.join("")}\n`
  ).join("");
}

/** A connected mess: mixed speeds, parallel and looped-back cables, dual-port adapters, routers, shared names. */
export function irregularFabric(seed: number, switchCount = 9, hostCount = 25): FabricBuilder {
  const random = new Random(seed), fabric = new FabricBuilder();
  const free = (node: Sketch): number[] =>
    Array.from({ length: node.ports }, (_, index) => index + 1).filter((port) => !node.cables.has(port));
  const cable = (a: Sketch, b: Sketch): void => {
    const aPort = random.pick(free(a)),
      bPort = random.pick(free(b).filter((port) => a !== b || port !== aPort));
    const link = random.pick(["1x", "2x", "4x", "4x", "4x", "8x", "12x"]) +
      random.pick(["SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR"]);
    // ibsim reads no width from the lines of a router.
    if (aPort && bPort) fabric.cable(a, aPort, b, bPort, a.kind === "Rt" ? "4xSDR" : link);
  };
  const first = fabric.add("Ca", "head mlx5_0", 1), switches: Sketch[] = [];
  const roomy = (): Sketch => random.pick(switches.filter((node) => free(node).length));
  for (let index = 0; index < switchCount; index++) {
    const node = fabric.add("Switch", `MF0;switch-${index}:MQM8700/U1`, random.pick([12, 24, 36, 41]), {
      deviceId: random.pick([0xd2f0, 0xc738, 0xbd36]),
    });
    cable(node, index ? roomy() : first);
    switches.push(node);
  }
  for (let extra = 0; extra < switchCount; extra++) cable(roomy(), roomy());
  for (let index = 0; index < hostCount; index++) {
    const name = random.chance(0.2)
      ? "MT4123 ConnectX6 Mellanox Technologies"
      : `node${index} HCA-1${random.pick(["", " "])}`;
    const node = fabric.add(random.chance(0.1) ? "Rt" : "Ca", name, random.pick([1, 1, 2]));
    do cable(node, roomy()); while (free(node).length && random.chance(0.6));
  }
  return fabric;
}
