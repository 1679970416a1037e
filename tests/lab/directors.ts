/** A fabric with one chassis of each kind that ibnetdiscover groups. */
import { FabricBuilder } from "./fabrics.ts";

const VOLTAIRE = 0x8f1;

/** The spine's device id, the line's, their port counts, and the backplane links as spine port and line port. */
const VOLTAIRE_KINDS: readonly [number, number, number, [number, number][]][] = [
  [0x5a0b, 0x5a09, 24, [[1, 1], [4, 2], [10, 3], [21, 1]]],
  [0x5a08, 0x5a0d, 24, [[1, 5], [2, 5], [8, 5]]],
  [0x5a37, 0x5a38, 24, [[3, 9], [6, 9]]],
  [0x5a40, 0x5a42, 24, [[7, 4], [17, 4]]],
  [0x5a5c, 0x5a5b, 36, [[1, 3], [35, 3]]],
  [0x5a5d, 0x5a5b, 36, [[2, 4], [18, 4]]],
  [0x5a5d, 0x5a5b, 36, [[5, 7]]],
  [0x5a60, 0x5a5b, 36, [[5, 8], [33, 8]]],
];

export function directorFabric(): string {
  const fabric = new FabricBuilder();
  const head = fabric.add("Ca", "head", 1), hub = fabric.add("Switch", "hub", 64);
  let hubPort = 1;
  const attach = (node: typeof hub, port: number): void => fabric.cable(hub, hubPort++, node, port, "4xQDR");
  attach(head, 1);
  for (const [spineId, lineId, ports, links] of VOLTAIRE_KINDS) {
    const spine = fabric.add("Switch", "spine", ports, { vendorId: VOLTAIRE, deviceId: spineId });
    links.forEach(([spinePort, linePort], index) => {
      const line = fabric.add("Switch", "line", ports, { vendorId: VOLTAIRE, deviceId: lineId });
      fabric.cable(spine, spinePort, line, linePort, "4xDDR");
      attach(line, ports - index);
    });
    if (spineId === 0x5a5d) attach(spine, 29);
  }
  const systemGuid = 0x2c9020040aa00n;
  for (const slot of ["S01", "L02", "L01:board", "L01", "X"]) {
    const chip = fabric.add("Switch", `MF0;core:IS5100/${slot}/U1`, 36, { deviceId: 0xbd36, systemGuid });
    attach(chip, 3);
  }
  for (const kind of ["Ca", "Rt"] as const) {
    fabric.cable(hub, hubPort++, fabric.add(kind, "inside", 1, { systemGuid }), 1, "4xSDR");
  }
  for (const slot of [1n, 2n]) {
    attach(
      fabric.add("Switch", "cisco", 8, { vendorId: 0x5ad, systemGuid: 0x5ad0100000123n | slot << 24n }),
      1,
    );
  }
  const xsigo = (guid: bigint): object => ({ vendorId: 0x1397, guid, systemGuid: guid });
  const leaf = fabric.add("Switch", "xsigo leaf", 8, xsigo(0x13970102000111n));
  attach(leaf, 1);
  fabric.cable(leaf, 2, fabric.add("Ca", "xsigo host", 1, xsigo(0x13970200000220n)), 1);
  fabric.cable(leaf, 5, fabric.add("Ca", "xsigo target", 1, xsigo(0x13970300000330n)), 1);
  return fabric.toString();
}
