/** What a capture holds of the physical layer. This is where commands and checks read it. */
import { memoized } from "../../base/collections.ts";
import { PerformanceCapability, PerformanceClassPortInfo } from "../../mad/attributes/counters.ts";
import { AccessRegister, GeneralInfo } from "../../mad/vendor/mellanox/attributes.ts";
import type { Register } from "../../mad/vendor/mellanox/register.ts";
import {
  ChipInfo,
  LaneMapping,
  ModulePage,
  NO_SUCH_REGISTER,
  PhysicalStatistics,
  PortMapping,
  SystemInfo,
} from "../../mad/vendor/mellanox/registers.ts";
import { Status } from "../../mad/wire/classes.ts";
import type { Capture } from "../capture/capture.ts";
import { type Answer, codeOf } from "../capture/store.ts";
import { isInChip } from "../topology/internal_links.ts";
import { activeWidth } from "../topology/link.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import {
  type LastDown,
  storedLastDown,
  storedTroubleshooting,
  type Troubleshooting,
} from "./link_history.ts";
import { type FecCounters, type LinkQuality, storedFecCounters, storedQuality } from "./link_quality.ts";
import { isListed, listedModule, listedQuality } from "./listed.ts";
import { type Module, moduleOf } from "./module.ts";
import { duringSoak } from "./soak.ts";
import {
  lacksCapabilityMask,
  lastLocalPort,
  offersRegisters,
  registerAnswer,
  storedLocalPorts,
  storedRegister,
} from "./stored_registers.ts";
import { OVERVIEW_REGISTERS, sensorRegisters, storedHealth, type SwitchHealth } from "./switch_health.ts";
import { hasVendorClass } from "./vendor_class.ts";

/** Why something is missing. A node is `not read` also where others of its model gave no answer. */
export type Lack = "not supported" | "no answer" | "not read";

/** One end of a link. */
export interface PortPhysical extends LinkQuality {
  readonly port: FabricPort;
  /** With neither this nor `moduleLack`, the cage is empty. */
  readonly module?: Module;
  readonly moduleLack?: Lack;
  /** Why a port that has a link has no `ber`. */
  readonly berLack?: Lack;
  readonly fecCounters?: FecCounters;
  readonly troubleshooting?: Troubleshooting;
  readonly lastDown?: LastDown;
}

/** An answer that came, and held nothing of use, is as good as a refusal. */
function lackFrom(answer: Answer | undefined): Lack {
  if (answer === undefined) return "not read";
  const wasBusy = typeof answer === "number" && (answer & Status.Busy) !== 0;
  return answer === "silent" || wasBusy ? "no answer" : "not supported";
}

/** It decodes each port once, so make a new one after gathering more. */
export class PhysicalLayer {
  /** Every plane of a multi-plane port gives the same, that of the whole port. */
  readonly port: (port: FabricPort) => PortPhysical;
  readonly #localPorts = memoized((node: FabricNode) => storedLocalPorts(this.capture.attributes, node));
  readonly #wasSilent = memoized((node: FabricNode) =>
    this.capture.attributes.failuresOf(node).some(({ attribute, answer }) =>
      lackFrom(answer) === "no answer" && codeOf(attribute) === codeOf(AccessRegister)
    )
  );

  /** Given the `start` of a soak, the rates and FEC counters are those of the soak alone. */
  constructor(readonly capture: Capture, start?: { readonly capture: Capture; readonly seconds: number }) {
    const before = start && new PhysicalLayer(start.capture);
    const decoded = memoized((port: FabricPort) => {
      const now = this.#decode(port);
      if (!before) return now;
      const then = before.capture.topology.counterpart(port);
      return duringSoak(now, then && before.port(then), start.seconds);
    });
    this.port = (port) => decoded(port.planes[0]);
  }

  /** This port and, if it has one, the far end. */
  link(port: FabricPort): PortPhysical[] {
    return port.ends.map(this.port);
  }

  health(node: FabricNode): SwitchHealth | undefined {
    return storedHealth(this.capture.attributes, node);
  }

  /** Why a switch has no {@link health}, or why a part of it is missing that the switch did not refuse. */
  healthLack(node: FabricNode): Lack | undefined {
    if (!this.health(node)) return this.#lackOf(node, SystemInfo, 0);
    const lacks = [
      ...OVERVIEW_REGISTERS.map((register) => this.#lackOf(node, register, 0)),
      ...sensorRegisters(this.capture.attributes, node).map(([register, index]) =>
        this.#lackOf(node, register, index)
      ),
    ];
    return lacks.find((lack) => lack !== "not supported");
  }

  /** False if nothing of the node's ports can have been read. It costs far less than decoding them. */
  mayHaveReadings(node: FabricNode): boolean {
    if (!this.capture.attributes.hasAnswers(node)) return false;
    const info = this.capture.attributes.get(node, PerformanceClassPortInfo);
    const mask = info ? PerformanceClassPortInfo.fields.capabilityMask.get(info) : 0;
    if (this.#hasRegisters(node)) return true;
    if (node.externalPorts.some((port) => isListed(this.capture.attributes, port))) return true;
    const offersFecCounters = (mask & PerformanceCapability.RsFecCounters) !== 0;
    return offersFecCounters &&
      node.externalPorts.some((port) => storedFecCounters(this.capture.attributes, port));
  }

  /** MGIR is the first that is read of any device. */
  #hasRegisters(node: FabricNode): boolean {
    return registerAnswer(this.capture.attributes, node, ChipInfo) !== undefined;
  }

  #decode(port: FabricPort): PortPhysical {
    const { attributes: store } = this.capture;
    const { node } = port;
    if (isListed(store, port)) return this.#listed(port);
    const fecCounters = port.isLinkUp ? storedFecCounters(store, port) : undefined;
    const local = this.#hasRegisters(node) ? this.#localPorts(node).get(port) : undefined;
    if (local === undefined) {
      const lack = isInChip(port) ? "not supported" : this.#whyUnmapped(node);
      return { port, fecCounters, moduleLack: lack, berLack: port.isLinkUp ? lack : undefined };
    }
    const page = storedRegister(store, node, ModulePage, local);
    const mapping = storedRegister(store, node, LaneMapping, local);
    const quality = storedQuality(store, port, local);
    return {
      port,
      ...quality,
      module: page && moduleOf(page, mapping, port.isLinkUp ? activeWidth(port).lanes : 0),
      moduleLack: page ? undefined : this.#lackOf(node, ModulePage, local),
      berLack: port.isLinkUp && !quality?.ber ? this.#lackOf(node, PhysicalStatistics, local) : undefined,
      fecCounters,
      troubleshooting: storedTroubleshooting(store, node, local),
      lastDown: storedLastDown(store, node, local),
    };
  }

  #listed(port: FabricPort): PortPhysical {
    const module = listedModule(this.capture.attributes, port);
    const quality = listedQuality(this.capture.attributes, port);
    return {
      port,
      ...quality,
      module,
      moduleLack: module ? undefined : "not read",
      berLack: port.isLinkUp && !quality?.ber ? "not read" : undefined,
    };
  }

  /** A switch that went through all its local ports, and did not name this one, has none for it. */
  #whyUnmapped(node: FabricNode): Lack {
    const hasNoPlib = registerAnswer(this.capture.attributes, node, PortMapping, 1) === NO_SUCH_REGISTER;
    if (this.#wasSilent(node)) return "no answer";
    return hasNoPlib ? "not supported" : this.#lackOf(node, PortMapping, lastLocalPort(node));
  }

  #lackOf(node: FabricNode, register: Register, index: number): Lack {
    const { attributes: store } = this.capture;
    // A list of links may not say who made a node.
    if (!hasVendorClass(node)) {
      return this.capture.isFromText && !node.vendorId ? "not read" : "not supported";
    }
    if (lacksCapabilityMask(store, node)) return "not read";
    if (!offersRegisters(store, node)) return lackFrom(store.answer(node, GeneralInfo));
    const answer = registerAnswer(store, node, register, index);
    const wasGivenUp = answer === undefined && this.#wasSilent(node);
    return wasGivenUp ? "no answer" : lackFrom(answer);
  }
}
