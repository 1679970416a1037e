/** The ports that are to be enabled. What lies beyond a disabled port is out of sight, so some cannot be found yet. */
import { memoized } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { shortList } from "../../base/lists.ts";
import { printable } from "../../base/text.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portsOf, type Resolution, TargetResolver, UnknownTargetError } from "../naming/targets.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";

export interface WantedPort {
  readonly name: string;
  findIn(topology: Topology): FabricPort | undefined;
}

/** As `drain` prints a port. Only such a name is looked for again; any other that is unknown is a typing error. */
const BY_GUID = /^(0x[0-9a-f]{16})\/(\d+)$/i;
const MOST_HINTED = 12;

const twinsIn = memoized((topology: Topology) => topology.duplicates.flat());

/** The same port in a later scan. Of nodes that share a GUID, it is on the one with the same description and LID. */
export function portIn(topology: Topology, port: FabricPort): FabricPort | undefined {
  const { guid, description, lid } = port.node;
  const twins = twinsIn(topology).filter((node) => node.guid === guid);
  if (twins.length === 0) return topology.counterpart(port);
  return twins.find((node) => node.description === description && node.lid === lid)?.ports[port.number];
}

export function wantedAs(port: FabricPort, names: NameMap): WantedPort {
  return { name: names.port(port), findIn: (topology) => portIn(topology, port) };
}

function wantedByGuid(name: string): WantedPort {
  const [, guid, number] = BY_GUID.exec(name)!;
  return { name, findIn: (topology) => topology.node(BigInt(guid))?.ports[Number(number)] };
}

/** `the disabled ports are ...`, since those that could be meant have names that the operator may not expect. */
function hintOf(resolver: TargetResolver): string {
  const all = resolver.topology.nodes.flatMap((node) => node.externalPorts).filter(({ isDisabled }) =>
    isDisabled
  );
  if (all.length === 0) return "no port is disabled";
  return `the disabled ports are ${shortList(all.map((port) => resolver.spelling(port)), MOST_HINTED)}`;
}

function resolved(words: readonly string[], resolver: TargetResolver, hint: string): Resolution {
  try {
    const resolution = resolver.some(...words);
    const mistyped = resolution.unknown.filter((name) => !BY_GUID.test(name));
    if (mistyped.length) throw resolver.unknownError(mistyped);
    return resolution;
  } catch (error) {
    throw error instanceof UnknownTargetError ? new InputError(`${error.message}; ${hint}`) : error;
  }
}

/**
 * What the operands of `undrain` stand for: a port, or the disabled ports of a node. With a `baseline` from before
 * the drain they are names in that, and stand for both ends of their cables. One port at least must be disabled now.
 */
export function wantedPorts(
  words: readonly string[],
  topology: Topology,
  names: NameMap,
  baseline?: Topology,
): WantedPort[] {
  const resolver = new TargetResolver(topology, names);
  const hint = hintOf(resolver);
  const { found, unknown } = resolved(words, baseline ? new TargetResolver(baseline, names) : resolver, hint);
  const ports = found.flatMap((target) => {
    const own = portsOf(target);
    if (!baseline) return target.port ? own : own.filter(({ isDisabled }) => isDisabled);
    const ends = own.flatMap((port) => port.peer ? port.ends : []);
    return ends.filter((end) => end.node.isSwitch || end === baseline.localPort);
  });
  const wanted = [...new Set(ports)].map((port) => wantedAs(port, names));
  if (!wanted.flatMap(({ findIn }) => findIn(topology) ?? []).some(({ isDisabled }) => isDisabled)) {
    const which = printable(shortList(found.map(({ name }) => name)));
    throw new InputError(`${which} ${found.length > 1 ? "are" : "is"} not disabled; ${hint}`);
  }
  return [...wanted, ...unknown.map(wantedByGuid)];
}
