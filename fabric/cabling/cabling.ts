/**
 * The fabric as a technician sees it: boxes in racks, the sockets on their fronts, and the cables in those. A socket
 * is known by one port, which stands for all the planes that its cable carries.
 */
import { append } from "../../base/collections.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { Description } from "../topology/description.ts";
import { isInternal } from "../topology/internal_links.ts";
import { isHost } from "../topology/roles.ts";
import { type FabricNode, type FabricPort, linksAmong, type Topology, UNREAD } from "../topology/topology.ts";
import { type Box, emptyBoxes } from "./boxes.ts";
import { tiersOf } from "./tiers.ts";

export class Cabling {
  /** In the order of their names, so that nothing depends on the order of discovery. */
  readonly boxes: readonly Box[];
  /** Each cable once, by one socket: a switch's, if it has one. */
  readonly cables: FabricPort[] = [];
  readonly #boxes: ReadonlyMap<FabricNode, Box>;
  /** The chips of the multi-plane switches. */
  readonly #planeChips: ReadonlySet<FabricNode>;
  /** Only of the cables that may carry planes. Any other cable is just its link. */
  readonly #farEnds = new Map<FabricPort, FabricPort>();
  readonly #gaps: ReadonlySet<FabricPort | undefined>;

  constructor(readonly topology: Topology, readonly names: NameMap) {
    this.boxes = emptyBoxes(topology.switches, names);
    this.#boxes = new Map(this.boxes.flatMap((box) => box.chips.map((chip) => [chip, box])));
    this.#planeChips = new Set(this.boxes.flatMap(({ isMultiPlane, chips }) => isMultiPlane ? chips : []));
    this.#gaps = new Set(topology.gaps.map(({ node, port }) => node.ports[port ?? -1]));
    for (const box of this.boxes) this.#addCables(box);
    const isBackToBack = ({ peer }: FabricPort): boolean => peer !== undefined && !peer.node.isSwitch;
    const switchless = topology.nodes.filter((node) =>
      !node.isSwitch && node.externalPorts.some(isBackToBack)
    );
    for (const link of linksAmong(switchless)) {
      if (this.#mayCarryPlanes(link)) this.#joinPlanes(link);
      else this.cables.push(link);
    }
    for (const [box, tier] of tiersOf(this.boxes)) box.tier = tier;
  }

  #mayCarryPlanes(link: FabricPort): boolean {
    if (link.hasOtherPlanes || link.peer?.hasOtherPlanes) return true;
    return this.#planeChips.size > 0 && link.ends.some(({ node }) => this.#planeChips.has(node));
  }

  /** Notes the cable of a link, and gives its socket at this end. Undefined if the link is no cable of its own. */
  #joinPlanes(link: FabricPort): FabricPort | undefined {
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
      const { peer } = port;
      if (!peer) continue;
      const other = peer.node.isSwitch ? this.#boxes.get(peer.node) : undefined;
      if (this.#mayCarryPlanes(port)) {
        const socket = this.#joinPlanes(port);
        if (!socket || added.has(socket)) continue;
        added.add(socket).add(this.#farEnds.get(socket)!);
      } else {
        if (isInternal(port) || (other === box && box.loops.includes(peer))) continue;
        if (!other || other.index >= box.index) this.cables.push(port);
      }
      if (other === box) box.loops.push(port);
      else if (other) append(box.cables, other, port);
      else if (isHost(peer.node)) box.hostPorts.push(port);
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
    if (this.#mayCarryPlanes(socket)) return this.#farEnds.get(socket);
    return isInternal(socket) ? undefined : socket.peer;
  }

  /** Whether there is no telling what is plugged in there. */
  isUnseen(socket: FabricPort): boolean {
    const far = this.farEnd(socket);
    if (far) return far.node.descriptionBytes === UNREAD;
    return !isInternal(socket) && (this.#gaps.has(socket) || !socket.isRead || socket.isLinkUp);
  }

  /** Undefined unless a computer with a name is cabled to this port of a switch. */
  hostAt({ peer }: FabricPort): (Description & { host: string }) | undefined {
    if (!peer || !isHost(peer.node)) return undefined;
    const parts = this.names.parts(peer.node);
    return parts.host === undefined ? undefined : parts as Description & { host: string };
  }

  /** The tier of each chip: that of its box, but one higher for a director's spine boards, as routes climb to them. */
  chipTiers(): Map<FabricNode, number> {
    const cabled = new Set(this.cables.flatMap((cable) => [cable.node, this.farEnd(cable)!.node]));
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
