/** How the check and the worklist speak of the ends and rows of a plan. */
import { distinct } from "../../base/collections.ts";
import { printable } from "../../base/text.ts";
import { isFactoryName } from "../topology/description.ts";
import type { NameMap } from "../naming/name_map.ts";
import { barePortText } from "../naming/port_labels.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { type Intent, type Side, socketAt, socketsOf } from "./intents.ts";
import type { Move, Stranger } from "./matching.ts";

/** `mlx5_0` or `HCA-1`, and no label. */
const ADAPTER = /^(?!sw\d|blade|l\d)[a-z][\w-]*$/;

/** An end that is not one socket of the fabric, as the plan names it. */
export function writtenEnd({ spot, written }: Side): { name: string; port?: number; label?: string } {
  const { device, port } = spot.kind === "absent" ? spot : written;
  const bare = barePortText(port);
  if (/^\d{1,3}$/.test(bare)) return { name: device, port: Number(bare) };
  // The port's column may hold the adapter's whole description.
  if (bare.startsWith(device.toLowerCase() + " ")) return { name: port };
  if (ADAPTER.test(bare)) return { name: `${device} ${port}` };
  return { name: device, label: port.replace(/^port\s*/i, "") || undefined };
}

/** `"leaf-1" port 3`. */
export function sideText(side: Side, names: NameMap): string {
  const socket = socketAt(side);
  if (socket) return names.port(socket);
  const { name, port, label } = writtenEnd(side);
  const which = label ?? port;
  return printable(which === undefined ? `"${name}"` : `"${name}" port ${which}`);
}

/** `taken by the cable from "gpu-05 mlx5_0" port 1`, if the port to which a plug has to move holds another cable. */
export function takenBy({ to }: Move, cabling: Cabling, names: NameMap): string | undefined {
  const target = socketAt(to);
  const far = target && cabling.farEnd(target);
  return far && `taken by the cable from ${names.port(far)}`;
}

/** What the fabric has in place of a missing cable, as clauses. */
export function insteadOf(intent: Intent, cabling: Cabling, names: NameMap): string[] {
  const absent = intent.sides.flatMap((side) => {
    if (side.spot.kind !== "absent") return [];
    return side.spot.isAdapter
      ? `${sideText(side, names)} has no link`
      : `"${printable(writtenEnd(side).name)}" is not in the fabric`;
  });
  const used = socketsOf(intent).flatMap((socket) => {
    const far = cabling.farEnd(socket);
    return far ? `${names.port(socket)} leads to ${names.port(far)}` : [];
  });
  return distinct([...absent, ...used]);
}

/** Whether all that is wrong is that an adapter has not been given its host's name. */
export function isUnnamedAdapter({ socket }: Stranger, cabling: Cabling, names: NameMap): boolean {
  const { node } = cabling.farEnd(socket)!;
  return !node.isSwitch && isFactoryName(names.name(node));
}
