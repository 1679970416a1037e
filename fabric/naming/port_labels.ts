/** What is printed beside a port's cage. */
import { MELLANOX } from "../../mad/vendor/mellanox/devices.ts";
import { parseDescription } from "../topology/description.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

interface Model {
  readonly deviceId: number;
  /** The ports on the front. One more leads to the aggregation node. */
  readonly frontPorts: number;
}

const QUANTUM: Model = { deviceId: 0xd2f0, frontPorts: 40 };
const QUANTUM_2: Model = { deviceId: 0xd2f2, frontPorts: 64 };
/** A managed switch names its model, which is all that some files tell of it. */
const QUANTUM_2_MODEL = /^MQM97\d\d\b/;

/** A switch that is set up to split its ports has two numbers for each. */
function hasPortsOf({ portCount }: FabricNode, { frontPorts }: Model, split: 1 | 2): boolean {
  return portCount === split * frontPorts || portCount === split * frontPorts + 1;
}

/** Whether the file or the fabric leaves open that the switch is of that model. */
function mayBe(node: FabricNode, model: Model, split: 1 | 2): boolean {
  return node.isSwitch && hasPortsOf(node, model, split) && [model.deviceId, 0].includes(node.deviceId);
}

/** Other makers build on the chip, with cages of their own. */
function isPlainQuantum2(node: FabricNode): boolean {
  if (!mayBe(node, QUANTUM_2, 1)) return false;
  // The labels of a director's board count the slots of the chassis.
  const { board, model = "" } = parseDescription(node.description);
  return node.deviceId ? node.vendorId === MELLANOX && !board : QUANTUM_2_MODEL.test(model);
}

/** From a file or a plan, or by the one rule that is certain. Undefined where it is not known. */
export function labelOf({ node, number, label }: FabricPort): string | undefined {
  if (label !== undefined || number < 1 || number > QUANTUM_2.frontPorts || !isPlainQuantum2(node)) {
    return label;
  }
  return `1/${Math.ceil(number / 2)}/${2 - number % 2}`;
}

/** The number of the `half`, 1 or 2, of the `whole` of that number. */
function halfOf(whole: number, half: number): number | undefined {
  return whole >= 1 && (half === 1 || half === 2) ? 2 * (whole - 1) + half : undefined;
}

/** The number of a Quantum-2's `1/cage/port`, if the switch is not set up to split its ports. */
export function cagePortNumber(label: string): number | undefined {
  const [, cage, port] = /^1\/(\d+)\/(\d)$/.exec(label) ?? [];
  return halfOf(Number(cage), Number(port));
}

/** `1/cage/port[/split]`, `cage/port`, or `sw<cage>p<port>[s<split>]`. */
function quantum2Number(text: string, isSplitReady: boolean): number | undefined {
  const [, cage, port, split] = /^1\/(\d+)\/(\d)(?:\/(\d))?$/.exec(text) ?? /^(\d+)\/(\d)$/.exec(text) ??
    /^sw(\d+)p(\d)(?:s(\d))?$/.exec(text) ?? [];
  const whole = halfOf(Number(cage), Number(port));
  if (!whole || whole > QUANTUM_2.frontPorts) return undefined;
  if (isSplitReady) return halfOf(whole, Number(split ?? 1));
  return split === undefined ? whole : undefined;
}

export function isSplitReadyQuantum(node: FabricNode): boolean {
  return mayBe(node, QUANTUM, 2);
}

/** What a label means on this model. The one who wrote it has seen the switch, so it need not be certain. */
function numberByRule(node: FabricNode, text: string): number | undefined {
  if (!node.isSwitch) return undefined;
  if (mayBe(node, QUANTUM_2, 1) || mayBe(node, QUANTUM_2, 2)) {
    return quantum2Number(text, mayBe(node, QUANTUM_2, 2));
  }
  if (isSplitReadyQuantum(node)) {
    const [, port, split] = /^(?:1\/)?(\d+)\/([12])$/.exec(text) ?? /^1\/(\d+)$/.exec(text) ?? [];
    return Number(port) <= QUANTUM.frontPorts ? halfOf(Number(port), Number(split ?? 1)) : undefined;
  }
  // The console of a managed switch puts the one slot first.
  const number = Number(/^1\/(\d+)$/.exec(text)?.[1]);
  const isPlain = node.portCount <= QUANTUM.frontPorts + 1 && !parseDescription(node.description).board;
  return isPlain && number >= 1 && number <= node.portCount ? number : undefined;
}

/** In lower case, and without what people put before a number or a label: `Port 21`, `IB1/21`, `U1/P21`, `#21`. */
export function barePortText(written: string): string {
  return written.trim().toLowerCase().replace(/^(?:ib)?[\s_-]*(?:port|(?:u1\/)?p)?[\s_#-]*(?=\d|sw\d)/, "")
    .replace(/^port\s+/, "").replace(/^(\d+)[.,]0+$/, "$1");
}

/** The number of the port that someone wrote as `21`, `Port 21` or a label. Undefined if the node has none such. */
export function portNumberOf(node: FabricNode, written: string): number | undefined {
  const text = barePortText(written);
  if (/^\d+$/.test(text)) return Number(text) <= node.portCount ? Number(text) : undefined;
  // The label of a cable stands for its plane on this chip.
  const isMeant = ({ label }: FabricPort): boolean =>
    label !== undefined && [barePortText(label), barePortText(label).replace(/pl\d+$/, "")].includes(text);
  return node.externalPorts.find(isMeant)?.number ?? numberByRule(node, text);
}
