/** The SL2VL tables, from OpenSM's `opensm-sl2vl.dump` or from ibdiagnet's `.slvl` file. */
import { SlToVlTable } from "../../../mad/attributes/tables.ts";
import { qos, sl2vlKey } from "../../sources/qos.ts";
import { SL_COUNT } from "../../sources/stored_qos.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { atLine, damagedLine, trimmedLines } from "../assembly.ts";
import type { Supplement } from "./supplement.ts";

/** `owner` is a port of the node. The tables of ports that have no link are left out. */
function storeTable(
  supplement: Supplement,
  owner: FabricPort | undefined,
  [from, to]: number[],
  vls: number[],
): void {
  const [entry, exit] = owner?.node.isSwitch
    ? [from, to].map((number) => owner.node.ports[number])
    : [owner, owner];
  if (!entry || !exit?.peer) return;
  supplement.attributes.set(
    exit.node,
    SlToVlTable,
    sl2vlKey({ entry, exit }),
    SlToVlTable.encode({ lanes: vls }),
  );
  supplement.add(qos);
}

function ownerOf(supplement: Supplement, guid: string): FabricPort | undefined {
  const port = supplement.port(BigInt(guid));
  const ports = supplement.node(BigInt(guid))?.endPorts ?? [];
  return port ?? (ports.length === 1 ? ports[0] : undefined);
}

/** A heading names a node, and each row has the entry, the exit, a colon and 16 VLs. */
export function readSl2vlDump(text: string, source: string, supplement: Supplement): void {
  let owner: FabricPort | undefined;
  for (const [line, lineNumber] of trimmedLines(text)) {
    const [, guid] = /^[a-z ]+ (0x[0-9a-f]{1,16}), base LID/i.exec(line) ?? [];
    if (guid) owner = ownerOf(supplement, guid);
    if (!/^\d/.test(line)) continue;
    atLine(source, lineNumber, () => {
      const [from, to, ...vls] = line.split(/[\s:]+/).map(Number);
      if (vls.length !== SL_COUNT || !vls.every((vl) => vl >= 0 && vl < SL_COUNT)) {
        throw damagedLine(line, text);
      }
      storeTable(supplement, owner, [from, to], vls);
    });
  }
}

/** Each row has a GUID, the entry, the exit and eight bytes, each with the VLs of two SLs. */
export function readSlvlFile(text: string, source: string, supplement: Supplement): void {
  for (const [line, lineNumber] of trimmedLines(text)) {
    if (!/^0x/i.test(line)) continue;
    atLine(source, lineNumber, () => {
      if (!/^0x[0-9a-f]{1,16}(\s+\d+){2}(\s+0x[0-9a-f]{1,2}){8}$/i.test(line)) throw damagedLine(line, text);
      const [guid, ...numbers] = line.split(/\s+/);
      const [from, to, ...bytes] = numbers.map(Number);
      storeTable(
        supplement,
        ownerOf(supplement, guid),
        [from, to],
        bytes.flatMap((byte) => [byte >> 4, byte & 0xf]),
      );
    });
  }
}
