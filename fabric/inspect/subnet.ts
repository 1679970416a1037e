/** What the subnet manager has set, for the whole subnet or for a partition or some hosts. */
import { InputError } from "../../base/errors.ts";
import { BYTES_BY_MTU_CODE, GBPS_BY_RATE_CODE } from "../../mad/attributes/sa_codes.ts";
import type { McMemberRecord } from "../../mad/attributes/service_records.ts";
import { hex } from "../../base/text.ts";
import { type Capture, has } from "../capture/capture.ts";
import type { Source } from "../capture/source.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../counters/membership.ts";
import { type EndJson, endJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import { PortLists } from "../naming/port_lists.ts";
import { TargetResolver } from "../naming/targets.ts";
import { endPortsOf } from "../routing/rails.ts";
import { groups, hasAllGroups, isBroadcastGroup, storedGroups } from "../sources/groups.ts";
import { managerPorts, managers, storedManager } from "../sources/managers.ts";
import { firstPKey, localPartitions, partitions } from "../sources/partitions.ts";
import { qos } from "../sources/qos.ts";
import { serviceLevels } from "../sources/service_levels.ts";
import { shortfallsOf } from "../subnet/joins.ts";
import { managersOf, managerStateText } from "../subnet/managers.ts";
import {
  activeTerminals,
  canTalk,
  keyHolders,
  membershipsOf,
  membersOf,
  type Partition,
  partitionsOf,
  usableMemberships,
} from "../subnet/membership.ts";
import { qosOfPorts, qosProfiles, type QosTable } from "../subnet/qos.ts";
import { PathResolver } from "../subnet/resolver.ts";
import { pkeysText, pkeyText } from "../subnet/wording.ts";
import type { FabricPort } from "../topology/topology.ts";

export const SUBNET_SOURCES: readonly Source[] = [managers, partitions, groups, serviceLevels, qos];

/** Some ports: as a host list, in which a host stands for all its ports, and one by one. */
export type PortListJson = { list: string; count: number; ports: EndJson[] };

export type MembershipJson = { pkey: string; membership: "full" | "limited"; isAtIndex0?: boolean };

export type SubnetJson = {
  managers?: (EndJson & { state: string; priority?: number })[];
  partitions: { pkey: string; sl?: number; full: PortListJson; limited: PortListJson }[];
  groups: {
    mgid: string;
    mlid: string;
    pkey: string;
    isBroadcast: boolean;
    mtu?: number;
    rateGbps?: number;
    sl: number;
    cannotJoin: PortListJson;
  }[];
  /** One entry for each content of a table among the ports of one role. `ports` is there for the odd ones. */
  qos: { table: QosTable; role: string; vls: number; value: string; count: number; odd?: PortListJson }[];
  /** Only for a partition or hosts: whom their ports can talk to, for each set that has the same partitions. */
  reach?: {
    from: PortListJson;
    partitions: MembershipJson[];
    canTalkTo: PortListJson;
    cannotTalkTo: PortListJson;
  }[];
  /** What is not shown, and why. */
  unknown: string[];
};

/** A port's partitions. Undefined unless its table was read. */
export function membershipsJson(
  capture: Capture,
  port: FabricPort,
  keys: readonly number[] | undefined = membershipsOf(capture, port),
): MembershipJson[] | undefined {
  const first = firstPKey(capture, port);
  return keys?.map((key) => ({
    pkey: pkeyText(key & PARTITION_BITS),
    membership: key & FULL_MEMBER ? "full" : "limited",
    isAtIndex0: first === undefined ? undefined : (first & PARTITION_BITS) === (key & PARTITION_BITS),
  }));
}

/** `0x0010 (full), 0x7fff (limited, index 0)`. */
export function partitionsText(memberships: readonly MembershipJson[]): string {
  const textOf = ({ pkey, membership, isAtIndex0 }: MembershipJson): string =>
    `${pkey} (${membership}${isAtIndex0 ? ", index 0" : ""})`;
  return memberships.map(textOf).join(", ") || "no partition";
}

/** The part of the subnet that was asked about. */
interface Selection {
  readonly partitions: readonly Partition[];
  /** Undefined for the whole subnet. */
  readonly ports?: readonly FabricPort[];
}

/** A GUID has more digits, and a LID is written `lid:16`. */
const PKEY_WORD = /^0x[0-9a-f]{1,4}$/i;

function select(capture: Capture, names: NameMap, words: readonly string[]): Selection {
  const all = partitionsOf(capture);
  if (words.length === 0) return { partitions: all };
  const lack = partitions.whyMissing(capture);
  if (lack) throw new InputError(lack);
  const named = words.filter((word) => PKEY_WORD.test(word)).map((word) => {
    const partition = all.find(({ pkey }) => pkey === (Number(word) & PARTITION_BITS));
    if (partition) return partition;
    throw new InputError(
      `no active host is in partition ${word}; there are ${pkeysText(all.map(({ pkey }) => pkey))}`,
    );
  });
  const others = words.filter((word) => !PKEY_WORD.test(word));
  const targets = others.length ? new TargetResolver(capture.topology, names).ofWords(others) : [];
  const active = new Set(activeTerminals(capture));
  const hosts = targets.flatMap((target) => {
    const ports = endPortsOf(target, names).filter((port) => active.has(port));
    if (ports.length) return ports;
    throw new InputError(
      `${target.name} is no host with an active port; give a host, or a partition as in 0x7fff`,
    );
  });
  const ofHosts = new Set(hosts);
  return {
    partitions: all.filter((one) => named.includes(one) || membersOf(one).some((port) => ofHosts.has(port))),
    ports: [...new Set([...named.flatMap(membersOf), ...hosts])],
  };
}

class SubnetReport {
  readonly #lists: PortLists;

  constructor(readonly capture: Capture, readonly names: NameMap, readonly selection: Selection) {
    this.#lists = new PortLists(capture.topology, names);
  }

  get json(): SubnetJson {
    const { partitions, ports } = this.selection;
    const resolver = new PathResolver(this.capture);
    return {
      managers: ports ? undefined : this.#managers(),
      partitions: partitions.map(({ pkey, full, limited }) => ({
        pkey: pkeyText(pkey),
        sl: resolver.levelOf(pkey),
        full: this.#ports(full),
        limited: this.#ports(limited),
      })),
      groups: storedGroups(this.capture).flatMap((group) => this.#group(group)),
      ...this.#qosAndUnknown(),
      reach: ports && this.#reach(ports),
    };
  }

  #ports(ports: readonly FabricPort[]): PortListJson {
    const inOrder = ports.toSorted((a, b) => a.lid - b.lid || a.number - b.number);
    return {
      list: this.#lists.text(ports),
      count: ports.length,
      ports: inOrder.map((port) => endJson(port, this.names)),
    };
  }

  #managers(): SubnetJson["managers"] {
    const { capture, names } = this;
    const silent = managerPorts(capture.topology.nodes).filter((port) => !storedManager(capture, port));
    return [
      ...managersOf(capture).map(({ port, state, priority }) => ({
        ...endJson(port, names),
        state: managerStateText(state),
        priority,
      })),
      ...silent.map((port) => ({
        ...endJson(port, names),
        state: has(capture, managers) ? "no answer" : "not read",
      })),
    ];
  }

  #group(group: McMemberRecord): SubnetJson["groups"] {
    const { partitions, ports } = this.selection;
    const partition = partitions.find(({ pkey }) => pkey === (group.pkey & PARTITION_BITS));
    if (ports && !partition) return [];
    return [{
      mgid: group.mgid,
      mlid: "0x" + hex(group.mlid),
      pkey: pkeyText(group.pkey & PARTITION_BITS),
      isBroadcast: isBroadcastGroup(group),
      mtu: BYTES_BY_MTU_CODE[group.mtu] || undefined,
      rateGbps: GBPS_BY_RATE_CODE[group.rate] || undefined,
      sl: group.sl,
      cannotJoin: this.#ports(
        partition ? membersOf(partition).filter((port) => shortfallsOf(port, group).length) : [],
      ),
    }];
  }

  #qosAndUnknown(): Pick<SubnetJson, "qos" | "unknown"> {
    const { capture, selection } = this;
    const all = qosOfPorts(capture);
    const chosen = selection.ports && new Set(selection.ports.flatMap(({ ends }) => ends));
    const hidden = selection.partitions.map(({ pkey }) => pkey).filter((pkey) =>
      !localPartitions(capture).includes(pkey)
    );
    const unread = activeTerminals(capture).filter((port) => !membershipsOf(capture, port));
    const doubts = [
      ...[managers, partitions, groups, qos].map((source) => source.whyMissing(capture)),
      has(capture, partitions) && unread.length > 0 &&
      `no P_Key table came from ${this.#lists.brief(unread)}`,
      has(capture, groups) && this.#groupDoubt(),
      has(capture, groups) && hidden.length > 0 &&
      `the SA tells the groups of P_Key ${pkeysText(hidden)} only to members`,
      has(capture, qos) && !all.every(({ isWhole }) => isWhole) && "not every QoS table was read",
    ];
    return {
      qos: qosProfiles(all).flatMap(({ table, role, vls, variants }) =>
        variants.flatMap(({ text, ports, isOdd }) => {
          const own = ports.filter((port) => chosen?.has(port) ?? true);
          return own.length
            ? { table, role, vls, value: text, count: own.length, odd: isOdd ? this.#ports(own) : undefined }
            : [];
        })
      ),
      unknown: doubts.filter((doubt) => typeof doubt === "string") as string[],
    };
  }

  #groupDoubt(): string | undefined {
    const { capture } = this;
    if (hasAllGroups(capture)) return undefined;
    return storedGroups(capture).length
      ? "the SA's table of groups did not come whole, so groups were asked for one by one, and some may be missing"
      : "the SA gave no multicast groups";
  }

  #reach(ports: readonly FabricPort[]): SubnetJson["reach"] {
    const { capture } = this;
    const everyone = keyHolders(capture, activeTerminals(capture), usableMemberships);
    return keyHolders(capture, ports, usableMemberships).map(({ keys, ports: own }) => {
      const others = (isReached: boolean): FabricPort[] =>
        everyone.filter((theirs) => canTalk(keys, theirs.keys) === isReached).flatMap(({ ports }) => ports)
          .filter((port) => own.length > 1 || port !== own[0]);
      const hasOneOrder = own.every((port) => firstPKey(capture, port) === firstPKey(capture, own[0]));
      return {
        from: this.#ports(own),
        partitions: membershipsJson(capture, own[0], keys)!.map((one) =>
          hasOneOrder ? one : { ...one, isAtIndex0: undefined }
        ),
        canTalkTo: this.#ports(others(true)),
        cannotTalkTo: this.#ports(others(false)),
      };
    });
  }
}

/** `words` name partitions, as in `0x10`, and hosts. Keys, such as the SM_Key and Q_Keys, are left out. */
export function subnetJson(capture: Capture, names: NameMap, words: readonly string[] = []): SubnetJson {
  return new SubnetReport(capture, names, select(capture, names, words)).json;
}
