import { InputError } from "../../../base/errors.ts";
import { guidText, hex, parseGuid } from "../../../base/text.ts";
import { type GuidEdit, withGuids } from "../../../fabric/classic/guid_edit.ts";
import { encodeCache } from "../../../fabric/files/cache.ts";
import { readTopology } from "../../../fabric/library/files.ts";
import type { JsonObject } from "../../../fabric/naming/describe.ts";
import type { FabricNode } from "../../../fabric/topology/topology.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { command, type Option, value } from "../../core/command.ts";
import { connectionOptions } from "../../core/connection.ts";
import { ClassicFailure, orClassicFailure } from "../../core/failures.ts";
import { loadNames, nameMapOption } from "../../core/settings_file.ts";

function guidsOption(name: string, form: string, help: string): Option<bigint[] | undefined> {
  return value(`--${name} <${form}>`, help, (text) => {
    const guids = text.split(":");
    if (guids.length !== form.split(":").length) {
      throw new InputError(`--${name} takes ${form}, not "${text}"`);
    }
    return guids.map(parseGuid);
  });
}

function notFound(what: string, guid: bigint): ClassicFailure {
  return new ClassicFailure(`${what} = ${hex(guid)} not found`);
}

export default command({
  operands: "<old cache> <new cache>",
  details: "After a part is replaced, this keeps a saved fabric fit for --diff.",
  options: {
    switchguid: guidsOption("switchguid", "old:new", "change the GUID of a switch and its ports"),
    caguid: guidsOption("caguid", "old:new", "change the node GUID of a channel adapter"),
    sysimgguid: guidsOption("sysimgguid", "old:new", "change a system image GUID, in every node that has it"),
    portguid: guidsOption(
      "portguid",
      "node:old:new",
      "change the GUID of a port of this node, by its new GUID if that changes too",
    ),
    fabric: value<string>("--fabric <file>", "a topology file, cache or snapshot in place of the old cache"),
    ...nameMapOption,
    config: { ...connectionOptions.config, help: "accepted, but nothing in it applies" },
  },
  examples: ["--caguid 0x0002c90300a1b2c2:0x0002c90300d4e5f6 old.cache new.cache"],
  async run(options, operands, context) {
    const [from, to] = options.fabric === undefined ? operands : [options.fabric, ...operands];
    if (from === undefined) throw new ClassicFailure("original cache file not specified");
    if (to === undefined) throw new ClassicFailure("new cache file not specified");
    const topology = await orClassicFailure(
      "loading original cached fabric failed",
      () => readTopology(from),
    );
    const edit: GuidEdit = { nodes: new Map(), systems: new Map(), ports: new Map() };
    const names = loadNames(options, context);
    const changes: JsonObject[] = [];
    const guidOf = (node: FabricNode): bigint => edit.nodes.get(node) ?? node.guid;
    const renumber = (node: FabricNode, guid: bigint): boolean => {
      edit.nodes.set(node, guid);
      for (const port of node.isSwitch ? node.ports : []) if (port) edit.ports.set(port, guid);
      return true;
    };
    /** `change` says whether it changed a node. At least one must be. */
    const apply = (
      kind: string,
      [before, after]: bigint[],
      change: (node: FabricNode, before: bigint, after: bigint) => boolean,
    ): void => {
      if (before === undefined) return;
      const changed = topology.nodes.filter((node) => change(node, before, after));
      if (changed.length === 0) throw notFound(kind, before);
      for (const node of changed) {
        changes.push({ kind, name: names.name(node), before: guidText(before), after: guidText(after) });
      }
    };
    for (const [kind, type] of [["switchguid", NodeType.Switch], ["caguid", NodeType.Adapter]] as const) {
      apply(
        kind,
        options[kind] ?? [],
        (node, before, after) => node.type === type && node.guid === before && renumber(node, after),
      );
    }
    apply(
      "sysimgguid",
      options.sysimgguid ?? [],
      (node, before, after) => node.systemGuid === before && Boolean(edit.systems.set(node, after)),
    );
    const [owner, ...portGuids] = options.portguid ?? [];
    if (owner !== undefined && !topology.nodes.some((node) => guidOf(node) === owner)) {
      throw notFound("nodeguid", owner);
    }
    apply("portguid", portGuids, (node, before, after) => {
      if (guidOf(node) !== owner) return false;
      if (node.isSwitch) return owner === before && renumber(node, after);
      const port = node.externalPorts.find(({ guid }) => guid === before);
      return Boolean(port && edit.ports.set(port, after));
    });
    await orClassicFailure(
      "caching new cache data failed",
      () => context.save(to, encodeCache(withGuids(topology, edit))),
    );
    return { text: () => {}, json: () => ({ file: to, changes }) };
  },
});
