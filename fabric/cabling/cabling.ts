/**
 * The fabric as a technician sees it: boxes in racks, the sockets on their fronts, and the cables in those. A socket
 * is known by one port, which stands for all the planes that its cable carries.
 */
import { append } from "../../base/collections.ts";
import type { NameMap } from "../naming/name_map.ts";
import { isInternal } from "../topology/internal_links.ts";
import { isHost } from "../topology/roles.ts";
import { type FabricNode, type FabricPort, type Topology, UNREAD } from "../topology/topology.ts";
import { type Box, emptyBoxes } from "./boxes.ts";
import { tiersOf } from "./tiers.ts";

export class Cabling {
  /** In the order of their names, so that nothing depends on the order of discovery. */
  readonly boxes: readonly Box[];
  /** Each cable once, by one socket: a switch's, if it has one. */
  readonly cables: FabricPort[] = [];
  readonly #boxes: ReadonlyMap<FabricNode, Box>;
  readonly #farEnds = new Map<FabricPort, FabricPort>();
  readonly #gaps: ReadonlySet<FabricPort | undefined>;

  constructor(readonly topology: Topology, readonly names: NameMap) {
    this.boxes = emptyBoxes(topology.switches, names);
    this.#boxes = new Map(this.boxes.flatMap((box) => box.chips.map((chip) => [chip, box])));
    this.#gaps = new Set(topology.gaps.map(({ node, port }) => node.ports[port ?? -1]));
    for (const box of this.boxes) this.#addCables(box);
    for (const node of topology.nodes.filter(({ isSwitch }) => !isSwitch)) {
      for (const port of node.externalPorts) if (port.peer && !port.peer.node.isSwitch) this.#join(port);
    }
    for (const [box, tier] of tiersOf(this.boxes)) box.tier = tier;
  }

  /** Notes the cable of a link, and gives its socket at this end. Undefined if the link is no cable of its own. */
  #join(link: FabricPort): FabricPort | undefined {
    if (this.#farEnds.get(link) === link.peer) return link;
    if (isInternal(link)) return undefined;
    const near = this.socketOf(link);
    const far = this.socketOf(link.peer!);
    const joinsPlanes = link.node !== link.peer!.node && near.node === far.node;
    if (joinsPlanes) return undefined;
    const known = this.#farEnds.get(near);
    if (known || this.#farEnds.has(far)) return known === far ? near : undefined;
    this.#farEnds.set(near, far).set(far, near);
    this.cables.push(near);
    return near;
  }

  #addCables(box: Box): void {
    const added = new Set<FabricPort>();
    for (const port of box.ports) {
      const socket = port.peer && this.#join(port);
      if (!socket || added.has(socket)) continue;
      added.add(socket).add(this.farEnd(socket)!);
      const other = this.#boxes.get(port.peer!.node);
      if (other === box) box.loops.push(port);
      else if (other) append(box.cables, other, port);
      else if (isHost(port.peer!.node)) box.hostPorts.push(port);
    }
  }

  /** For a switch's chip, or a port of one. */
  boxOf(part: FabricNode | FabricPort): Box {
    return this.#boxes.get("node" in part ? part.node : part)!;
  }

  /** The chip whose ports stand for the sockets of a multi-plane switch. Any other node stands for itself. */
  frontOf(node: FabricNode): FabricNode {
    const box = this.#boxes.get(node);
    return box?.isMultiPlane ? box.chips[0] : node;
  }

  socketOf(port: FabricPort): FabricPort {
    if (!port.node.isSwitch) return port.planes[0];
    // The planes of one cable may also be neighbours on one chip.
    const sibling = port.peer?.planes.find(({ peer }) => peer?.node === port.node)?.peer ?? port;
    return this.frontOf(port.node).ports[sibling.number] ?? sibling;
  }

  /** The socket at the other end of the cable. */
  farEnd(socket: FabricPort): FabricPort | undefined {
    return this.#farEnds.get(socket);
  }

  /** Whether there is no telling what is plugged in there. */
  isUnseen(socket: FabricPort): boolean {
    const far = this.farEnd(socket);
    if (far) return far.node.descriptionBytes === UNREAD;
    return !isInternal(socket) && (this.#gaps.has(socket) || !socket.isRead || socket.isLinkUp);
  }

  /** Undefined unless a computer with a name is cabled to this port of a switch. */
  hostAt({ peer }: FabricPort): { host: string; device: string } | undefined {
    if (!peer || !isHost(peer.node)) return undefined;
    const { host, device } = this.names.parts(peer.node);
    return host === undefined ? undefined : { host, device };
  }

  /** The tier of each chip: that of its box, but one higher for a director's spine boards, as routes climb to them. */
  chipTiers(): Map<FabricNode, number> {
    const cabled = new Set([...this.#farEnds.keys()].map(({ node }) => node));
    const isSpineBoard = (chip: FabricNode): boolean => {
      const { board } = chip.parts;
      if (board) return board === "spine";
      return !cabled.has(chip) && chip.externalPorts.some(({ peer }) => peer && cabled.has(peer.node));
    };
    return new Map(
      Array.from(
        this.#boxes,
        ([chip, box]) => [chip, box.tier + Number(box.isDirector && isSpineBoard(chip))],
      ),
    );
  }
}
