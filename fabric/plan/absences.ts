/** Sorts the planned cables that are not there by what is missing: a cable, a switch, or only our view of them. */
import { tally } from "../../base/collections.ts";
import { foldName, parseDescription } from "../topology/description.ts";
import { barePortText } from "../naming/port_labels.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { bothWays, type Intent, type Side, socketAt, socketsOf } from "./intents.ts";

/** No host has a port of a higher number, even where its adapters are counted through. */
const MOST_HOST_PORTS = 16;
const CAGE_LABEL = /^(1\/\d+\/\d|sw\d+p\d)/;

function isSwitchName(name: string): boolean {
  const { model, slot } = parseDescription(name);
  return model !== undefined || slot !== undefined || /spine|leaf|switch/i.test(name);
}

export interface AbsentSwitch {
  readonly name: string;
  readonly intents: Intent[];
}

export interface Absences {
  readonly cables: Intent[];
  readonly switches: AbsentSwitch[];
  /** Neither end is in the fabric, nor anything that the plan cables to it. */
  readonly unknown: Intent[];
  /** They lie in, or lead to, a part that did not answer. */
  readonly unseen: Intent[];
}

function absentName({ spot }: Side): string | undefined {
  return spot.kind === "absent" ? foldName(spot.device) : undefined;
}

/** A plan does not say what a device is, but its name, its ports or its neighbours show it. */
function seemsSwitch({ spot, written }: Side, far: Side): boolean {
  if (spot.kind !== "absent" || spot.isAdapter) return false;
  const port = barePortText(spot.port);
  const facesAdapter = far.spot.kind === "absent"
    ? far.spot.isAdapter
    : socketAt(far)?.node.isSwitch === false;
  return facesAdapter || Number(port) > MOST_HOST_PORTS || CAGE_LABEL.test(port) ||
    [written.device, spot.device].some(isSwitchName);
}

function absentSwitches(intents: readonly Intent[]): Set<string> {
  const ways = intents.flatMap(bothWays);
  return new Set(ways.flatMap(([near, far]) => seemsSwitch(near, far) ? absentName(near)! : []));
}

/** The absent devices that may be behind a port at which nothing answered, or behind each other. */
function hiddenNames(
  intents: readonly Intent[],
  cabling: Cabling,
  switches: ReadonlySet<string>,
): Set<string> {
  const ways = intents.flatMap(bothWays);
  const hidden = new Set(ways.flatMap(([near, far]) => {
    const socket = socketAt(near);
    return socket && cabling.isUnseen(socket) ? absentName(far) ?? [] : [];
  }));
  const byName = Map.groupBy(ways, ([near]) => absentName(near));
  for (const name of hidden) {
    const beyond = byName.get(name)!.flatMap(([, far]) => absentName(far) ?? []);
    // A silent host hides no switch.
    for (const other of beyond) if (switches.has(name) || !switches.has(other)) hidden.add(other);
  }
  return hidden;
}

export function absencesOf(intents: readonly Intent[], cabling: Cabling): Absences {
  const switches = absentSwitches(intents);
  const hidden = hiddenNames(intents, cabling, switches);
  const ways = intents.flatMap(bothWays);
  const sizes = tally(ways.map(([near]) => absentName(near)));
  const isDeviceThere = ({ spot }: Side): boolean => spot.kind !== "absent" || spot.isAdapter === true;
  const inSight = new Set(ways.flatMap(([near, far]) => isDeviceThere(far) ? absentName(near) ?? [] : []));
  const absences: Absences = { cables: [], switches: [], unknown: [], unseen: [] };
  const bySwitch = new Map<string, AbsentSwitch>();
  for (const intent of intents) {
    const sockets = socketsOf(intent);
    const absent = intent.sides.filter(absentName).sort((a, b) =>
      sizes.get(absentName(b))! - sizes.get(absentName(a))!
    );
    const names = absent.map((side) => absentName(side)!);
    const owner = names.find((name) => switches.has(name) && inSight.has(name));
    const isUnseen = sockets.length
      ? sockets.some((socket) => cabling.isUnseen(socket))
      : names.length > 0 && hidden.has(owner ?? names[0]);
    if (isUnseen) absences.unseen.push(intent);
    else if (owner && !hidden.has(owner)) {
      const { spot } = absent[names.indexOf(owner)];
      if (!bySwitch.has(owner)) {
        bySwitch.set(owner, { name: spot.kind === "absent" ? spot.device : owner, intents: [] });
      }
      bySwitch.get(owner)!.intents.push(intent);
    } else if (names.length === 2 && !names.some((name) => inSight.has(name))) absences.unknown.push(intent);
    else absences.cables.push(intent);
  }
  return { ...absences, switches: [...bySwitch.values()] };
}
