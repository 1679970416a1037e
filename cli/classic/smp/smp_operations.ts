/** What smpquery can read. */
import { asciiString, guidText } from "../../../base/text.ts";
import { EXTENDED_SPEEDS_MODIFIER } from "../../../mad/attributes/modifier.ts";
import { NodeDescription, NodeInfo, NodeType, SwitchInfo } from "../../../mad/attributes/node.ts";
import {
  Capability,
  Capability2,
  defersToPort0,
  hasExtendedSpeeds2,
  MlnxExtPortInfo,
  PortInfo,
} from "../../../mad/attributes/port_info.ts";
import { PortInfoExtended } from "../../../mad/attributes/port_info_extended.ts";
import { GuidInfo, PKeyTable, SlToVlTable, VlArbitrationTable } from "../../../mad/attributes/tables.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { Attribute, Fields } from "../../../mad/wire/layout.ts";
import { padNumber } from "../../core/output.ts";
import type { Operation, Step } from "../common/operation.ts";
import { numberOperand } from "../common/target.ts";
import { barred, lowerHex, range, rowsOf, upperHex } from "../common/transcript.ts";

type Result = Promise<Record<string, Json>>;

function portOf(step: Step): number {
  return numberOperand(step.operands[0], "the port");
}

function nodeOf(step: Step): Promise<NodeInfo> {
  return step.get(NodeInfo, "node info query failed");
}

function checkPort(step: Step, port: number, { numPorts }: NodeInfo): void {
  if (port > numPorts) throw step.failure("invalid port number", `the node's last port is ${numPorts}`);
}

/** Prints a whole attribute under `# TITLE: DESTINATION`. */
async function show<F extends Fields>(
  step: Step,
  attribute: Attribute<F>,
  { title, failure, port }: { title: string; failure: string; port?: number },
): Result {
  const value = await step.get(attribute, `${failure} query failed`, port);
  step.say(`# ${title}: ${step.label}${port === undefined ? "" : ` port ${port}`}\n`);
  step.say(attribute.dump(value, step.invocation));
  return { port, fields: attribute.json(value, step.invocation) };
}

async function nodeDescription(step: Step): Result {
  const { nodeGuid } = await nodeOf(step);
  const { names } = step.invocation.target;
  const bytes = (await step.data(NodeDescription, "node desc query failed")).subarray(
    0,
    NodeDescription.bytes,
  );
  const label = names.label({ guid: nodeGuid, asciiDescription: asciiString(bytes) });
  const dots = ".".repeat(Math.max(1, 32 - new TextEncoder().encode(label).length));
  step.say(`Node Description:${dots}${label}\n`);
  const { description } = NodeDescription.decode(bytes);
  return { nodeGuid: guidText(nodeGuid), name: names.names.get(nodeGuid) ?? description, description };
}

async function portInfo(step: Step): Result {
  const { extendedSpeeds, showKeys, target } = step.invocation;
  const port = portOf(step);
  const modifier = port + (extendedSpeeds ? EXTENDED_SPEEDS_MODIFIER : 0);
  const info = await step.get(PortInfo, "port info query failed", modifier);
  const port0 = port > 0 && defersToPort0(info) ? await target.mad.tryGet(PortInfo, target.route) : undefined;
  const optionalFields = port0?.ok ? hasExtendedSpeeds2(port0.value) : undefined;
  step.say(`# Port info: ${step.label} port ${port}\n`);
  step.say(PortInfo.dump(info, { showKeys, optionalFields }));
  return { port, fields: PortInfo.json(info, { showKeys }) };
}

async function portInfoExtended(step: Step): Result {
  const port = portOf(step);
  const bare = step.withoutPrefix();
  const isSwitch = (await nodeOf(bare)).nodeType === NodeType.Switch;
  const info = await bare.get(PortInfo, "port info query failed", isSwitch ? 0 : port);
  if (!(info.capabilityMask & Capability.Mask2 && info.capabilityMask2 & Capability2.PortInfoExtended)) {
    throw step.failure("port info extended not supported", "the port's capability masks do not offer it");
  }
  return show(step, PortInfoExtended, { title: "Port info Extended", failure: "port info extended", port });
}

/** Prints the first `capacity` entries of a table in numbered rows, which are always whole. */
async function numberedTable<T>(
  step: Step,
  table: { capacity: number; perBlock: number; perRow: number; format: (entry: T) => string },
  read: (blocks: number[]) => AsyncIterable<Uint8Array>,
  decode: (data: Uint8Array) => T[],
): Promise<T[]> {
  const { capacity, perBlock, perRow, format } = table;
  const entries: T[] = [];
  for await (const data of read(range(Math.ceil(capacity / perBlock)))) {
    for (const row of rowsOf(decode(data), perRow)) {
      if (entries.length >= capacity) break;
      step.say(`${padNumber(entries.length, 4)}: ${row.map(format).join(" ")}\n`);
      entries.push(...row);
    }
  }
  return entries.slice(0, capacity);
}

async function pkeyTable(step: Step): Result {
  const port = portOf(step);
  const node = await nodeOf(step);
  checkPort(step, port, node);
  const capacity = node.nodeType === NodeType.Switch && port
    ? (await step.get(SwitchInfo, "switch info failed")).partitionEnforcementCap
    : node.partitionCap;
  const pkeys = await numberedTable<number>(
    step,
    { capacity, perBlock: 32, perRow: 8, format: (pkey) => lowerHex(pkey, 4) },
    (blocks) => step.blocks(PKeyTable, "pkey table query failed", blocks.map((block) => port << 16 | block)),
    (data) => PKeyTable.decode(data).pkeys,
  );
  step.say(`${capacity} pkeys capacity for this port\n`);
  return { port, capacity, pkeys };
}

async function guidTable(step: Step): Result {
  const { guidCap: capacity } = await step.get(PortInfo, "port info failed");
  const guids = await numberedTable(
    step,
    { capacity, perBlock: 8, perRow: 2, format: guidText },
    (blocks) => step.blocks(GuidInfo, "guid info query failed", blocks),
    (data) => GuidInfo.decode(data).guids,
  );
  step.say(`${capacity} guids capacity for this port\n`);
  return { capacity, guids: guids.map(guidText) };
}

async function slToVlTables(step: Step): Result {
  const port = portOf(step);
  const node = await nodeOf(step);
  const isSwitch = node.nodeType === NodeType.Switch;
  checkPort(step, port, node);
  step.say(`# SL2VL table: ${step.label}\n#                 SL: |${barred(range(16))}\n`);
  const outputPort = isSwitch ? port : 0;
  const tables: Json[] = [];
  const modifiers = range(isSwitch ? node.numPorts + 1 : 1).map((input) => input << 8 | outputPort);
  for await (const data of step.blocks(SlToVlTable, "slvl query failed", modifiers)) {
    const { lanes } = SlToVlTable.decode(data);
    const inputPort = tables.length;
    step.say(`ports: in ${padNumber(inputPort, 2)}, out ${padNumber(outputPort, 2)}: |${barred(lanes)}\n`);
    tables.push({ inputPort, outputPort, lanes });
  }
  return { port, tables };
}

async function arbitrationTable(
  step: Step,
  port: number,
  priority: "Low" | "High",
  capacity: number,
): Promise<Json> {
  if (capacity === 0) return [];
  step.say(`# ${priority} priority VL Arbitration Table:`);
  const first = priority === "Low" ? 1 : 3;
  const entries: Json[] = [];
  const modifiers = range(capacity > 32 ? 2 : 1).map((index) => (first + index) << 16 | port);
  for await (const data of step.blocks(VlArbitrationTable, "vl arb query failed", modifiers)) {
    const { lanes, weights } = VlArbitrationTable.decode(data);
    const count = capacity - entries.length;
    const cells = (values: number[]): string =>
      values.slice(0, count).map((value) => upperHex(value).padEnd(4) + "|").join("");
    step.say(`\nVL    : |${cells(lanes)}\nWEIGHT: |${cells(weights)}\n`);
    entries.push(...lanes.slice(0, count).map((lane, index) => ({ lane, weight: weights[index] })));
  }
  return entries;
}

async function arbitrationTables(step: Step): Result {
  const port = portOf(step);
  if (port === 0 && (await nodeOf(step)).nodeType === NodeType.Switch) {
    if (!(await step.get(SwitchInfo, "switch info query failed")).enhancedPort0) {
      step.say(`# No VLArbitration tables (BSP0): ${step.label} port 0\n`);
      return { port, low: [], high: [] };
    }
  }
  const { vlArbLowCap, vlArbHighCap } = await step.get(PortInfo, "port info query failed", port);
  step.say(
    `# VLArbitration tables: ${step.label} port ${port} LowCap ${vlArbLowCap} HighCap ${vlArbHighCap}\n`,
  );
  return {
    port,
    low: await arbitrationTable(step, port, "Low", vlArbLowCap),
    high: await arbitrationTable(step, port, "High", vlArbHighCap),
  };
}

const operands = "[port]";

export const SMP_OPERATIONS: readonly Operation[] = [
  {
    name: "NodeInfo",
    alias: "NI",
    run: (step) => show(step, NodeInfo, { title: "Node info", failure: "node info" }),
  },
  { name: "NodeDesc", alias: "ND", run: nodeDescription },
  { name: "PortInfo", alias: "PI", operands, run: portInfo },
  { name: "PortInfoExtended", alias: "PIE", operands, run: portInfoExtended },
  {
    name: "SwitchInfo",
    alias: "SI",
    run: (step) => show(step, SwitchInfo, { title: "Switch info", failure: "switch info" }),
  },
  { name: "PKeyTable", alias: "PKeys", operands, run: pkeyTable },
  { name: "SL2VLTable", alias: "SL2VL", operands, run: slToVlTables },
  { name: "VLArbitration", alias: "VLArb", operands, run: arbitrationTables },
  { name: "GUIDInfo", alias: "GI", run: guidTable },
  {
    name: "MlnxExtPortInfo",
    alias: "MEPI",
    operands,
    run: (step) =>
      show(step, MlnxExtPortInfo, {
        title: "MLNX ext Port info",
        failure: "Mellanox ext port info",
        port: portOf(step),
      }),
  },
];
