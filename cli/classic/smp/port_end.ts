/** One end of a link, as ibportstate reads, changes and prints it. */
import { guidText } from "../../../base/text.ts";
import { EXTENDED_SPEEDS_MODIFIER } from "../../../mad/attributes/modifier.ts";
import { NodeInfo, NodeType } from "../../../mad/attributes/node.ts";
import {
  Capability,
  hasExtendedSpeeds2,
  MlnxExtPortInfo,
  PhysicalState,
  PortInfo,
} from "../../../mad/attributes/port_info.ts";
import { hasMlnxExtPortInfo } from "../../../mad/vendor/mellanox/devices.ts";
import { Method } from "../../../mad/wire/classes.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { AttributeSpec, ShowOptions } from "../../../mad/wire/layout.ts";
import type { Request } from "../../../mad/wire/packet.ts";
import type { Route } from "../../../mad/wire/route.ts";
import { portIdText } from "../../core/destination.ts";
import { ClassicFailure, orClassicFailure } from "../../core/failures.ts";
import { type Addressee, routeJson } from "../common/target.ts";

type Keys = readonly (keyof PortInfo)[];

// deno-fmt-ignore
const ALWAYS: Keys = [
  "state", "physicalState", "lid", "smLid", "lmc", "widthSupported", "widthEnabled", "widthActive",
  "speedSupported", "speedEnabled", "speedActive",
];
const EXTENDED: Keys = ["extendedSpeedSupported", "extendedSpeedEnabled", "extendedSpeedActive"];
const EXTENDED_2: Keys = ["extendedSpeed2Supported", "extendedSpeed2Enabled", "extendedSpeed2Active"];
const PROTECTION: Keys = ["mKey", "mKeyLeasePeriod", "mKeyProtectBits"];

export const SET_FAILURE = "smp set portinfo failed";

export class PortEnd {
  /** Undecoded, so that a Set gives back unchanged the bits that we do not know. */
  info: Uint8Array = new Uint8Array(PortInfo.bytes);
  /** The PortInfo that has the capabilities and the M_Key: on a switch, that of port 0. */
  endPortInfo: Uint8Array = this.info;
  mlnxInfo: Uint8Array | undefined;

  private constructor(
    readonly target: Addressee,
    readonly route: Route,
    readonly node: NodeInfo,
    readonly port: number,
  ) {}

  /** With no `port`, the one by which the route enters the node. */
  static async find(target: Addressee, route: Route, port?: number): Promise<PortEnd> {
    const node = await orClassicFailure("smp query nodeinfo failed", () => target.mad.get(NodeInfo, route));
    return new PortEnd(target, route, node, port ?? node.localPort);
  }

  get isSwitch(): boolean {
    return this.node.nodeType === NodeType.Switch;
  }

  /** A switch keeps its LID and its M_Key on port 0. */
  get isEndPort(): boolean {
    return !this.isSwitch || this.port === 0;
  }

  /** An adapter takes port 0 to mean the port by which the request came. */
  get cabledPort(): number {
    return this.isSwitch ? this.port : this.port || this.node.localPort;
  }

  /** Port 0 of a switch has no link, whatever it reports. */
  get isLinkUp(): boolean {
    return this.cabledPort > 0 && PortInfo.fields.physicalState.get(this.info) === PhysicalState.LinkUp;
  }

  get hasExtendedSpeeds(): boolean {
    return (PortInfo.fields.capabilityMask.get(this.endPortInfo) & Capability.ExtendedSpeeds) !== 0;
  }

  get hasExtendedSpeeds2(): boolean {
    return hasExtendedSpeeds2(PortInfo.decode(this.endPortInfo));
  }

  async read(): Promise<void> {
    const management = this.isSwitch && await this.#send(PortInfo, "smp query port 0 portinfo failed", 0);
    this.info = await this.#send(PortInfo, "smp query portinfo failed", this.port);
    this.endPortInfo = management || this.info;
  }

  async readMlnx(): Promise<void> {
    const { vendorId, deviceId } = this.node;
    if (this.target.config.mlnxExtPortInfo === false || !hasMlnxExtPortInfo(vendorId, deviceId)) return;
    // A fabric file holds this attribute only where it told FDR10 from QDR.
    if (
      this.target.capture &&
      !(await this.target.mad.tryGet(MlnxExtPortInfo, this.route, { modifier: this.port })).ok
    ) {
      return;
    }
    this.mlnxInfo = await this.#send(MlnxExtPortInfo, "smp query ext portinfo failed", this.port);
  }

  async set(info: Uint8Array): Promise<void> {
    this.info = await this.#send(PortInfo, SET_FAILURE, this.#setModifier, info);
  }

  /** As {@link set}, with no retry. Returns false if no reply came. */
  async setOnce(info: Uint8Array): Promise<boolean> {
    const request = { ...this.#request(PortInfo, this.#setModifier, info), tries: 1 };
    const outcome = await this.target.mad.attempt(request, (reply) => dataOf(PortInfo, reply));
    if (outcome.ok) this.info = outcome.value;
    else if (outcome.error.kind !== "timeout") throw new ClassicFailure(SET_FAILURE, outcome.error);
    return outcome.ok;
  }

  async setFdr10(speedEnabled: number): Promise<void> {
    const data = MlnxExtPortInfo.encode({ stateChangeEnable: 1, speedEnabled }, this.mlnxInfo?.slice());
    this.mlnxInfo = await this.#send(MlnxExtPortInfo, "smp set MLNX ext portinfo failed", this.port, data);
  }

  text(options: ShowOptions): string {
    const info = PortInfo.decode(this.info);
    const keys = [
      ...ALWAYS,
      ...this.hasExtendedSpeeds ? EXTENDED : [],
      ...this.hasExtendedSpeeds2 ? EXTENDED_2 : [],
      ...this.isEndPort ? PROTECTION : [],
    ];
    const lines = keys.map((key) =>
      PortInfo.dump({ [key]: info[key] }, { ...options, optionalFields: true })
    );
    return this.#heading("Port info") + lines.join("");
  }

  mlnxText(): string {
    if (!this.mlnxInfo) return "";
    return this.#heading("MLNX ext Port info") + MlnxExtPortInfo.dump(MlnxExtPortInfo.decode(this.mlnxInfo));
  }

  json(options: ShowOptions): Record<string, Json> {
    return {
      destination: routeJson(this.route),
      nodeGuid: guidText(this.node.nodeGuid),
      name: this.target.names.names.get(this.node.nodeGuid),
      port: this.port,
      portInfo: PortInfo.json(PortInfo.decode(this.info), options),
      mlnxExtPortInfo: this.mlnxInfo && MlnxExtPortInfo.json(MlnxExtPortInfo.decode(this.mlnxInfo)),
    };
  }

  #heading(title: string): string {
    return `# ${title}: ${portIdText(this.route, this.target.mad.port.lid)} port ${this.port}\n`;
  }

  get #setModifier(): number {
    return this.port + (this.hasExtendedSpeeds || this.hasExtendedSpeeds2 ? EXTENDED_SPEEDS_MODIFIER : 0);
  }

  /** A Get, or with `data` a Set. */
  #request(attribute: AttributeSpec, modifier: number, data?: Uint8Array): Request {
    return { attribute, route: this.route, modifier, data, method: data ? Method.Set : Method.Get };
  }

  async #send(
    attribute: AttributeSpec,
    failure: string,
    modifier: number,
    data?: Uint8Array,
  ): Promise<Uint8Array> {
    const request = this.#request(attribute, modifier, data);
    return dataOf(attribute, await orClassicFailure(failure, () => this.target.mad.request(request)));
  }
}

function dataOf(attribute: AttributeSpec, reply: Uint8Array): Uint8Array {
  return reply.subarray(attribute.class.dataOffset).slice(0, attribute.bytes);
}
