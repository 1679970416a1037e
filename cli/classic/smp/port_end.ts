/** One end of a link, as ibportstate reads, changes and prints it. */
import { guidText } from "../../../base/text.ts";
import { NodeInfo, NodeType } from "../../../mad/attributes/node.ts";
import { Capability, MlnxExtPortInfo, PortInfo } from "../../../mad/attributes/port_info.ts";
import { hasMlnxExtPortInfo } from "../../../mad/vendor/mellanox/devices.ts";
import { Method } from "../../../mad/wire/classes.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { AttributeSpec, ShowOptions } from "../../../mad/wire/layout.ts";
import type { Route } from "../../../mad/wire/route.ts";
import { portIdText } from "../../core/destination.ts";
import { orClassicFailure } from "../../core/failures.ts";
import { routeJson, type Target } from "../common/target.ts";
import { EXTENDED_SPEEDS_MODIFIER } from "./smp_operations.ts";

type Keys = readonly (keyof PortInfo)[];

// deno-fmt-ignore
const ALWAYS: Keys = [
  "state", "physicalState", "lid", "smLid", "lmc", "widthSupported", "widthEnabled", "widthActive",
  "speedSupported", "speedEnabled", "speedActive",
];
const EXTENDED: Keys = ["extendedSpeedSupported", "extendedSpeedEnabled", "extendedSpeedActive"];
const PROTECTION: Keys = ["mKey", "mKeyLeasePeriod", "mKeyProtectBits"];

export class PortEnd {
  /** Undecoded, so that a Set gives back unchanged the bits that we do not know. */
  info: Uint8Array = new Uint8Array(PortInfo.bytes);
  mlnxInfo: Uint8Array | undefined;
  hasExtendedSpeeds = false;

  private constructor(
    readonly target: Target,
    readonly route: Route,
    readonly node: NodeInfo,
    readonly port: number,
  ) {}

  /** With no `port`, the one by which the route enters the node. */
  static async find(target: Target, route: Route, port?: number): Promise<PortEnd> {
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

  async read(): Promise<void> {
    const management = this.isSwitch && await this.#send(PortInfo, "smp query port 0 portinfo failed", 0);
    this.info = await this.#send(PortInfo, "smp query portinfo failed", this.port);
    const capabilities = PortInfo.fields.capabilityMask.get(management || this.info);
    this.hasExtendedSpeeds = (capabilities & Capability.ExtendedSpeeds) !== 0;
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
    const modifier = this.port + (this.hasExtendedSpeeds ? EXTENDED_SPEEDS_MODIFIER : 0);
    this.info = await this.#send(PortInfo, "smp set portinfo failed", modifier, info);
  }

  async setFdr10(speedEnabled: number): Promise<void> {
    const data = MlnxExtPortInfo.encode({ stateChangeEnable: 1, speedEnabled }, this.mlnxInfo?.slice());
    this.mlnxInfo = await this.#send(MlnxExtPortInfo, "smp set MLNX ext portinfo failed", this.port, data);
  }

  text(options: ShowOptions): string {
    const info = PortInfo.decode(this.info);
    const keys = [...ALWAYS, ...this.hasExtendedSpeeds ? EXTENDED : [], ...this.isEndPort ? PROTECTION : []];
    return this.#heading("Port info") +
      keys.map((key) => PortInfo.dump({ [key]: info[key] }, options)).join("");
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

  /** A Get, or with `data` a Set. */
  async #send(
    attribute: AttributeSpec,
    failure: string,
    modifier: number,
    data?: Uint8Array,
  ): Promise<Uint8Array> {
    const request = { attribute, route: this.route, modifier, data, method: data ? Method.Set : Method.Get };
    const reply = await orClassicFailure(failure, () => this.target.mad.request(request));
    return reply.subarray(attribute.class.dataOffset).slice(0, attribute.bytes);
  }
}
