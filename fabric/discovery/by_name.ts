/** Finds a node by name in the subnet administrator's records, which spares a scan. */
import { InputError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { NodeDescription, NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { NodeRecord } from "../../mad/attributes/records.ts";
import { type AdministrationClient, NoSubnetManagerError } from "../../mad/clients/administration.ts";
import { TableCutError } from "../../mad/clients/sa_tables.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { MadError, MadStatusError } from "../../mad/wire/errors.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import type { NameMap } from "../naming/name_map.ts";
import { type Target, TargetResolver } from "../naming/targets.ts";
import { nodeAndPortCuts } from "../naming/typed.ts";
import { foldName, hostName, isManagedChipName, typeByName } from "../topology/description.ts";
import { FabricNode, type FabricPort, Topology } from "../topology/topology.ts";

/** A scan follows any failure, so a dead SM or node is not waited for twice. */
const ONE_TRY = { tries: 1 };
/** What drivers and distributions put after the name of a host, for its first adapters. */
const USUAL_DEVICES = ["mlx5_0", "mlx5_1", "HCA-1", "HCA-2"];

/** A target, and the one port with a LID that it stands for. */
export interface Addressed {
  readonly target: Target;
  readonly end: FabricPort;
}

/** The nodes of some records, without their links. */
function topologyOf(records: readonly NodeRecord[]): Topology {
  const nodes = Array.from(Map.groupBy(records, ({ nodeGuid }) => nodeGuid).values(), (own) => {
    const { lid: _, description, ...info } = own[0];
    const node = new FabricNode(NodeInfo.encode(info));
    node.descriptionBytes = NodeDescription.encode({ description });
    for (const { lid, localPort, portGuid } of own) {
      node.port(node.isSwitch ? 0 : localPort, portGuid).info = PortInfo.encode({ lid });
    }
    for (let number = 1; node.isSwitch && number <= node.portCount; number++) {
      node.port(number, node.portGuid);
    }
    return node;
  });
  return new Topology(nodes, nodes[0], 0);
}

function resolverOf(records: readonly NodeRecord[], names: NameMap): TargetResolver | undefined {
  return records.length ? new TargetResolver(topologyOf(records), names) : undefined;
}

function addressedBy(resolver: TargetResolver | undefined, text: string): Addressed | undefined {
  try {
    const target = resolver?.one(text);
    if (!target) return undefined;
    const named = target.port?.node.isSwitch === false ? target.port : undefined;
    const [end, other] = named ? [named] : target.nodes.flatMap((node) => node.endPorts);
    // A multi-plane port has one record, which may be of any plane.
    return other || (!named && end.number > 1) ? undefined : { target, end };
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** It names a host's device or a switch's chip, and so is not short for anything else, as `gpu001` may be. */
function isFullName(text: string): boolean {
  return isManagedChipName(text) || (typeByName(text) === "adapter" && hostName(text) !== undefined);
}

/**
 * It only ever says yes. Whatever is ambiguous, unknown or out of date is left to a scan, which also sees the nodes
 * that the SM has not configured, and can say what is wrong.
 */
export class NameLookup {
  readonly #mad: MadClient;
  readonly #sa: AdministrationClient;
  readonly #names: NameMap;
  readonly #wholeTable = lazy(async () => {
    const records = await this.#records({});
    return records && resolverOf(records, this.#names);
  });

  constructor(mad: MadClient, sa: AdministrationClient, names: NameMap) {
    this.#mad = mad;
    this.#sa = sa;
    this.#names = names;
  }

  async find(text: string): Promise<Addressed | undefined> {
    try {
      const found = (isFullName(text) ? await this.#byDescription(text) : undefined) ??
        await this.#byTable(text);
      return found && await this.#isCurrent(found.end) ? found : undefined;
    } catch (error) {
      if (error instanceof MadError || error instanceof NoSubnetManagerError) return undefined;
      throw error;
    }
  }

  async #byTable(text: string): Promise<Addressed | undefined> {
    const resolver = await this.#wholeTable();
    if (resolver) return addressedBy(resolver, text);
    return isFullName(text) ? undefined : await this.#byDescription(text);
  }

  /** The SA matches whole descriptions only, so the likely other meanings of the text are asked for one by one. */
  async #byDescription(text: string): Promise<Addressed | undefined> {
    if (this.#mayBeMapped(text)) return undefined;
    const adapters = isFullName(text) ? [] : USUAL_DEVICES.map((device) => `${text} ${device}`);
    const owners = nodeAndPortCuts(text).map(([name]) => name);
    const fitting = [text, ...adapters, ...owners].filter((description) =>
      new TextEncoder().encode(description).length <= NodeDescription.bytes
    );
    const answers = await Promise.all(fitting.map((description) => this.#records({ description })));
    if (!answers.every((records) => records !== undefined)) return undefined;
    const found = addressedBy(resolverOf(answers.flat(), this.#names), text);
    return found?.end.node.description === text ? found : undefined;
  }

  /** Whether the name map, or a key of anonymous names, may give the name to a node of another description. */
  #mayBeMapped(text: string): boolean {
    const [stem] = foldName(hostName(text) ?? text).split(/[\s/:[]/);
    const { names, key } = this.#names;
    return [...names.values(), ...key?.anonymousNames.values() ?? []].some((name) =>
      foldName(name).includes(stem)
    );
  }

  /** Undefined if the SA refuses, or if only a part of the table comes. */
  async #records(fields: Partial<NodeRecord>): Promise<NodeRecord[] | undefined> {
    try {
      return await this.#sa.getTable(NodeRecord, fields, ONE_TRY);
    } catch (error) {
      if (error instanceof TableCutError || error instanceof MadStatusError) return undefined;
      throw error;
    }
  }

  /** The SA knows what its last sweep saw, so the port at that LID is asked whether it is still the one. */
  async #isCurrent({ node, guid, lid }: FabricPort): Promise<boolean> {
    const route = lidRoute(lid);
    const [{ portGuid }, { description }, { state }] = await Promise.all([
      this.#mad.get(NodeInfo, route, ONE_TRY),
      this.#mad.get(NodeDescription, route, ONE_TRY),
      this.#mad.get(PortInfo, route, ONE_TRY),
    ]);
    return portGuid === guid && description === node.description &&
      (node.isSwitch || state === PortState.Active);
  }
}
