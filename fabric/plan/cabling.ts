/** The fabric as a technician sees it: sockets, and the cables in them. */
import { switchName } from "../topology/description.ts";
import { isInternal } from "../topology/internal_links.ts";
import { isPlane } from "../topology/planes.ts";
import { type FabricNode, type FabricPort, type Topology, UNREAD } from "../topology/topology.ts";

/** The chips of a multi-plane switch differ only in this. */
const CHIP = /\/U\d+$/;

/** A socket is known by one port, which stands for all the planes that its cable carries. */
export class Cabling {
  readonly #firstChips = new Map<FabricNode, FabricNode>();
  readonly #farEnds = new Map<FabricPort, FabricPort>();
  readonly #unseen = new Set<FabricPort | undefined>();
  /** Each cable once, by one socket: a switch's, if it has one. */
  readonly cables: FabricPort[] = [];

  constructor(readonly topology: Topology) {
    const chips = topology.switches.filter((node) => CHIP.test(node.description.trim()));
    for (const alike of Map.groupBy(chips, (node) => node.description.trim().replace(CHIP, "")).values()) {
      if (alike.length > 1) this.#joinChips(alike);
    }
    for (const link of topology.cables) {
      const [near, far] = link.ends.map((end) => this.socketOf(end));
      const joinsChips = link.node !== link.peer!.node && near.node === far.node;
      if (joinsChips || this.#farEnds.has(near) || this.#farEnds.has(far)) continue;
      this.#farEnds.set(near, far).set(far, near);
      this.cables.push(near);
    }
    for (const { node, port } of topology.gaps) this.#unseen.add(node.ports[port ?? -1]);
  }

  #joinChips(chips: readonly FabricNode[]): void {
    const areDifferent = new Set(chips.map(({ description }) => description)).size === chips.length;
    if (
      !areDifferent || !chips.some((chip) => chip.externalPorts.some((port) => port.peer && isPlane(port)))
    ) return;
    const [first] = chips.toSorted((a, b) => switchName(a.description) < switchName(b.description) ? -1 : 1);
    for (const chip of chips) this.#firstChips.set(chip, first);
  }

  /** The chip that stands for a multi-plane switch, and any other node itself. */
  boxOf(node: FabricNode): FabricNode {
    return this.#firstChips.get(node) ?? node;
  }

  socketOf(port: FabricPort): FabricPort {
    if (!port.node.isSwitch) return port.planes[0];
    // The planes of one cable may also be neighbours on one chip.
    const sibling = port.peer?.planes.find(({ peer }) => peer?.node === port.node)?.peer ?? port;
    return this.boxOf(port.node).ports[sibling.number] ?? sibling;
  }

  /** The socket at the other end of the cable. */
  farEnd(socket: FabricPort): FabricPort | undefined {
    return this.#farEnds.get(socket);
  }

  /** Whether there is no telling what is plugged in there. */
  isUnseen(socket: FabricPort): boolean {
    const far = this.farEnd(socket);
    if (far) return far.node.descriptionBytes === UNREAD;
    return !isInternal(socket) && (this.#unseen.has(socket) || !socket.isRead || socket.isLinkUp);
  }
}
