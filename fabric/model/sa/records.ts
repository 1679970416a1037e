/** The records that follow from a capture. One that the file does not hold is `undefined`. */
import { NodeInfo, SmInfo, SwitchInfo } from "../../../mad/attributes/node.ts";
import { Capability, PortInfo } from "../../../mad/attributes/port_info.ts";
import * as records from "../../../mad/attributes/records.ts";
import * as tables from "../../../mad/attributes/tables.ts";
import type { Attribute, Fields, Values } from "../../../mad/wire/layout.ts";
import { isUnicastLid } from "../../../mad/wire/route.ts";
import type { AttributeKind } from "../../capture/store.ts";
import { multicastTableOf, PORTS_PER_MASK, unicastRange } from "../../routing/tables.ts";
import { ATTRIBUTE_BYTES, type FabricPort } from "../../topology/topology.ts";
import type { FabricModel } from "../model.ts";

/** A record's identifying fields, and the attribute bytes that follow them. */
type Row<F extends Fields> = [identity: Partial<Values<F>>, body: Uint8Array | undefined];

/** Reads what was saved for the end port, by attribute and modifier. */
type Saved = (attribute: AttributeKind, modifier: number) => Uint8Array | undefined;

export interface RecordSource {
  readonly attribute: Attribute;
  /** The field that holds the end port's LID. */
  readonly lidKey: string;
  /** The byte at which the body starts. */
  readonly bodyAt: number;
  rows(end: FabricPort, saved: Saved): Row<Fields>[];
}

function source<F extends Fields>(
  attribute: Attribute<F>,
  lidKey: keyof F & string,
  bodyAt: number,
  rows: (end: FabricPort, saved: Saved) => Row<F>[],
): [number, RecordSource] {
  return [attribute.id, { attribute, lidKey, bodyAt, rows }];
}

function upTo(count: number): number[] {
  return Array.from({ length: Math.ceil(count) }, (_, index) => index);
}

/** The ports that share an end port's LID. */
function portsOf(end: FabricPort): number[] {
  return end.node.isSwitch ? upTo(end.node.portCount + 1) : [end.number];
}

const NO_BODY = new Uint8Array(0);

export const RECORD_SOURCES: ReadonlyMap<number, RecordSource> = new Map([
  source(records.NodeRecord, "lid", 4, ({ node, number, guid }) => {
    const body = new Uint8Array(NodeInfo.bytes + ATTRIBUTE_BYTES);
    body.set(node.info.subarray(0, NodeInfo.bytes));
    body.set(node.descriptionBytes, NodeInfo.bytes);
    return [[{ portGuid: guid, localPort: node.isSwitch ? undefined : number }, body]];
  }),
  source(records.PortInfoRecord, "endPortLid", 4, (end) =>
    portsOf(end).map((number) => {
      const port = end.node.ports[number];
      return [{ port: number, mKey: 0n }, port?.isRead ? port.info : undefined];
    })),
  source(records.SwitchInfoRecord, "lid", 4, ({ node }) => node.isSwitch ? [[{}, node.switchInfo]] : []),
  source(records.LinkRecord, "fromLid", 0, (end) =>
    portsOf(end).flatMap((fromPort) => {
      const peer = end.node.ports[fromPort]?.peer;
      return peer ? [[{ fromPort, toPort: peer.number, toLid: peer.lid }, NO_BODY]] : [];
    })),
  source(records.SmInfoRecord, "lid", 4, (end, saved) => {
    const info = saved(SmInfo, 0);
    const isSm = PortInfo.fields.capabilityMask.get(end.info) & Capability.Sm;
    return info || isSm ? [[{ smKey: 0n }, info]] : [];
  }),
  source(
    records.LinearForwardingTableRecord,
    "lid",
    8,
    ({ node }, saved) =>
      upTo(node.isSwitch ? (unicastRange(node.switchInfo).last + 1) / tables.LIDS_PER_LINEAR_BLOCK : 0)
        .map((block) => [{ block }, saved(tables.LinearForwardingTable, block)]),
  ),
  source(records.MulticastForwardingTableRecord, "lid", 8, ({ node }, saved) => {
    if (!node.isSwitch) return [];
    // A topology file does not even say how large the table is.
    if (SwitchInfo.fields.linearFdbCap.get(node.switchInfo) === 0) return [[{}, undefined]];
    const { first, last, lidsPerBlock } = multicastTableOf(node);
    return upTo((last - first + 1) / lidsPerBlock).flatMap((block) =>
      upTo((node.portCount + 1) / PORTS_PER_MASK).map((position): Row<Fields> => [
        { block, position },
        saved(tables.MulticastForwardingTable, (position << 28 | block) >>> 0),
      ])
    );
  }),
  source(
    records.GuidInfoRecord,
    "lid",
    8,
    (end, saved) =>
      upTo(PortInfo.fields.guidCap.get(end.info) / 8 || 1)
        .map((block) => [{ block }, saved(tables.GuidInfo, block)]),
  ),
  source(records.PKeyTableRecord, "lid", 8, (end, saved) => {
    const { node } = end;
    const enforced = SwitchInfo.fields.partitionEnforcementCap.get(node.switchInfo);
    return portsOf(end).flatMap((port) =>
      upTo((port === end.number ? NodeInfo.fields.partitionCap.get(node.info) || 1 : enforced) / 32)
        .map((block): Row<Fields> => [
          { port, block },
          saved(tables.PKeyTable, node.isSwitch ? port << 16 | block : block),
        ])
    );
  }),
  source(records.SlToVlTableRecord, "lid", 8, (end, saved) => {
    if (!end.node.isSwitch) return [[{ inputPort: 0, outputPort: end.number }, saved(tables.SlToVlTable, 0)]];
    return portsOf(end).slice(1).flatMap((outputPort) =>
      portsOf(end).map((inputPort): Row<Fields> => [
        { inputPort, outputPort },
        saved(tables.SlToVlTable, inputPort << 8 | outputPort),
      ])
    );
  }),
  source(
    records.VlArbitrationTableRecord,
    "lid",
    8,
    (end, saved) =>
      portsOf(end).filter(Boolean).flatMap((port) => {
        const { vlArbLowCap, vlArbHighCap } = PortInfo.decode(end.node.ports[port]?.info ?? end.info);
        return [1, ...vlArbLowCap > 32 ? [2] : [], 3, ...vlArbHighCap > 32 ? [4] : []]
          .map((block): Row<Fields> => [
            { port, block },
            saved(tables.VlArbitrationTable, block << 16 | (end.node.isSwitch ? port : 0)),
          ]);
      }),
  ),
]);

/** The end ports that have a LID, in its order; or only the one that answers to `lid`. */
export function portsByLid(model: FabricModel, lid: number | undefined): FabricPort[] {
  if (lid !== undefined) return [model.portAt(lid) ?? []].flat();
  return model.capture.topology.endPorts.filter((port) => isUnicastLid(port.lid)).sort((a, b) =>
    a.lid - b.lid
  );
}
