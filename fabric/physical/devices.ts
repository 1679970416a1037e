/** Reads the registers of the nodes that offer them, one at a time for each node. */
import { memoized } from "../../base/collections.ts";
import { lazy } from "../../base/lazy.ts";
import { AccessRegister } from "../../mad/vendor/mellanox/attributes.ts";
import type { Register } from "../../mad/vendor/mellanox/register.ts";
import { ChipInfo, NO_SUCH_REGISTER, PortMapping } from "../../mad/vendor/mellanox/registers.ts";
import type { Capture } from "../capture/capture.ts";
import { askIfScoutsAnswer, briefly, type Patience } from "../capture/scouts.ts";
import { type Gathering, type ReadBy, type Source, source } from "../capture/source.ts";
import type { Answer } from "../capture/store.ts";
import { isInChip } from "../topology/internal_links.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { STORED_LISTED } from "./listed.ts";
import {
  lastLocalPort,
  offersRegisters,
  registerAnswer,
  STORED_REGISTERS,
  storedLocalPorts,
  storedRegister,
} from "./stored_registers.ts";
import { askVendor, learnGeneralInfo, vendorPorts } from "./vendor_class.ts";

/** One register may wait on a stuck module. A node that ignores this many in a row is asked no more. */
const MAX_SILENCES = 2;

/** The ports that have a physical layer of their own. A multi-plane port counts once, as its first plane. */
export function physicalPorts(node: FabricNode, chosen?: ReadonlySet<FabricPort>): FabricPort[] {
  const isChosen = ({ planes }: FabricPort): boolean => !chosen || planes.some((plane) => chosen.has(plane));
  return node.externalPorts.filter((port) => port.isFirstPlane && !isInChip(port) && isChosen(port));
}

export class RegisterDevice {
  readonly node: FabricNode;
  /** Each port that is to be read, with its local port. */
  readonly localPorts: () => Promise<[FabricPort, number][]> = lazy(() => this.#mapPorts());
  #latest: Promise<unknown> = Promise.resolve();
  #silences = 0;

  /** `address` is the end port to which requests go. */
  constructor(readonly gathering: Gathering, readonly address: FabricPort) {
    this.node = address.node;
  }

  /** Waits for the node's earlier registers, whichever source asked for them. The answer is in the store too. */
  read(register: Register, index = 0, patience?: Patience): Promise<Answer | undefined> {
    const answer = this.#latest.then(() => this.#ask(register, index, patience));
    this.#latest = answer;
    return answer;
  }

  async #ask(register: Register, index: number, patience?: Patience): Promise<Answer | undefined> {
    const { recorder: { store, signal } } = this.gathering;
    if (this.#silences >= MAX_SILENCES || signal?.aborted) return undefined;
    const request = {
      attribute: AccessRegister,
      modifier: register.id,
      data: register.request(index),
    };
    const answer = await askVendor(this.gathering, this.address, request, patience) ??
      registerAnswer(store, this.node, register, index);
    this.#silences = answer === "silent" ? this.#silences + 1 : 0;
    return answer;
  }

  /** PLIB answers only by local port, so those are tried in turn until every port that is wanted has come up. */
  async #mapPorts(): Promise<[FabricPort, number][]> {
    const { node, gathering: { recorder: { store }, ports: chosen } } = this;
    const ports = physicalPorts(node, chosen);
    const unmapped = new Set(node.isSwitch ? ports.map(({ number }) => number) : []);
    for (let local = 1; unmapped.size && local <= lastLocalPort(node); local++) {
      const known = registerAnswer(store, node, PortMapping, local);
      const answer = known === undefined || known === "silent" ? await this.read(PortMapping, local) : known;
      if (answer === NO_SUCH_REGISTER) break;
      unmapped.delete(storedRegister(store, node, PortMapping, local)?.ibPort ?? 0);
    }
    return [...storedLocalPorts(store, node)].filter(([port]) => ports.includes(port));
  }
}

/** Every device has MGIR, so that is what the scouts of each model are asked. */
async function findDevices(gathering: Gathering): Promise<RegisterDevice[]> {
  const { mad, nodes, recorder: { store } } = gathering;
  await learnGeneralInfo(gathering);
  const offering = vendorPorts(nodes).filter(({ node }) => offersRegisters(store, node));
  const devices: RegisterDevice[] = [];
  const isHeard = async (address: FabricPort): Promise<boolean> => {
    const device = new RegisterDevice(gathering, address);
    if (await device.read(ChipInfo, 0, briefly(mad, 4)) === "silent") return false;
    devices.push(device);
    return true;
  };
  const models = Map.groupBy(offering, ({ node }) => node.model).values();
  await Promise.all(Array.from(models, (alike) => askIfScoutsAnswer(alike, isHeard)));
  return devices;
}

/** The sources of one sweep are given one capture, and by that they share their devices. */
const sharedBy = memoized((_: Capture): { devices?: Promise<RegisterDevice[]> } => ({}));

/** A source of registers. `read` runs for all devices at once. */
export function registerSource(
  name: string,
  title: string,
  readBy: ReadBy,
  read: (device: RegisterDevice) => Promise<void>,
): Source {
  return source({
    name,
    title,
    travelsByLid: true,
    isOptional: true,
    isOnDemand: true,
    readBy,
    stored: [...STORED_REGISTERS, ...STORED_LISTED],
    async gather(gathering): Promise<void> {
      const shared = sharedBy(gathering.capture);
      shared.devices ??= findDevices(gathering);
      await Promise.all((await shared.devices).map(read));
    },
  });
}
