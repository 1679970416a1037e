/** A source is one kind of data beyond the topology: what is asked, and how it is stored, replayed and scrubbed. */
import { ClassPortInfo } from "../../mad/attributes/class_port_info.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { DEFAULT_SUBNET_PREFIX, gidOf, guidOfGid } from "../../mad/wire/gid.ts";
import type { Attribute } from "../../mad/wire/layout.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Capture, Need } from "./capture.ts";
import type { Recorder } from "./recorder.ts";
import type { AttributeStore, Failure, Key } from "./store.ts";

/** A request as it arrives at a node, whether we send it or the model receives it. */
export interface Arrival {
  /** The end port that it is addressed to, or by which a directed route enters an adapter. */
  readonly port: FabricPort;
  readonly modifier: number;
  readonly data: Uint8Array | undefined;
}

/** Stand-ins for what identifies a site. The same original always gets the same one. */
export interface Disguise {
  guid(real: bigint): bigint;
  /** Ten hex digits, for a name or a serial number. */
  word(real: string): string;
}

/** Changes, in place, whatever in an attribute's bytes could identify the site. */
export type Scrub = (bytes: Uint8Array, disguise: Disguise, key: Required<Key>) => void;

/** One attribute that a source keeps. Fields that are marked `secret` never reach a file. */
export interface Stored {
  readonly attribute: Attribute;
  /** Where the answer to a request is kept. Recording and replaying both use it, so they cannot disagree. */
  keyOf(arrival: Arrival): Key;
  readonly scrub: Scrub;
  /** For an attribute that varies on a steady fabric: whether two readings still say the same. */
  saysTheSame?(before: Uint8Array, after: Uint8Array): boolean;
  /** How the node would fail a request for which nothing is stored, where what is stored shows that. */
  failureIfAbsent?(store: AttributeStore, node: FabricNode, key: Key): Failure | undefined;
}

/** One kind of SA record that a source keeps. Fields that are marked `secret` never reach a file. */
export interface StoredRecord {
  readonly attribute: Attribute;
  /** It is given each query too, and must leave a field that is zero as it is. */
  scrub(bytes: Uint8Array, disguise: Disguise): void;
  /** False for a record that was saved in part, which the model must not give as the SA's answer. */
  isWhole?(bytes: Uint8Array): boolean;
}

/** The GID that a port has once its GUID and the subnet prefix are replaced. */
export function anonymousGid(gid: string, disguise: Disguise): string {
  return gid === "::" ? gid : gidOf(DEFAULT_SUBNET_PREFIX, disguise.guid(guidOfGid(gid)));
}

/** The scrubbing of an attribute that holds no name, GUID, GID or serial number. */
export const NOTHING_TO_SCRUB: Scrub = () => {};

/** The ClassPortInfo of every class may hold two GIDs. */
export const scrubClassPortInfo: Scrub = (bytes) => {
  ClassPortInfo.encode({ redirectGid: "::", trapGid: "::" }, bytes);
};

export function byModifier({ modifier }: Arrival): Key {
  return { modifier };
}

/** An adapter has most subnet attributes once for each port, and answers for the port that the SMP came in by. */
export function byEntryPort({ port, modifier }: Arrival): Key {
  return { port: port.node.isSwitch ? 0 : port.number, modifier };
}

/**
 * How much to read: what a routine check looks at; all that a check which was asked for by name can use; or all
 * that any command could want of a snapshot.
 */
export type Depth = "routine" | "thorough" | "snapshot";

/** The key of the vendor class for an end port. Where there is none, the session's own is sent. */
export type VendorKeys = (port: FabricPort) => bigint | undefined;

/** What a source has to work with. */
export interface Gathering {
  readonly mad: MadClient;
  /** What earlier stages have gathered. Answers go in through the recorder. */
  readonly capture: Capture;
  readonly recorder: Recorder;
  /** The nodes to ask: the whole fabric, or the few that a finding rests on. */
  readonly nodes: readonly FabricNode[];
  /** For a source that is read port by port: the only ports of those nodes to ask about. All by default. */
  readonly ports?: ReadonlySet<FabricPort>;
  readonly depth: Depth;
  readonly vendorKeys?: VendorKeys;
  /** The service level for requests that travel by LID. */
  readonly sl?: number;
  /** Says why a part of the fabric was not asked. */
  reportObstacle(reason: string): void;
}

/**
 * Sources of one stage are gathered together. What is read by LID goes first, so that the forwarding tables can
 * then show that no LID moved meanwhile.
 */
export const STAGES = ["first", "tables", "last"] as const;
export type SweepStage = typeof STAGES[number];

interface Definition {
  /** Its name in a snapshot's `parts`. */
  readonly name: string;
  /** In the plural, as in "counters are not captured in the file". */
  readonly title: string;
  readonly stored: readonly Stored[];
  /** What it asks of the subnet administrator. */
  readonly records?: readonly StoredRecord[];
  /** `first` by default. */
  readonly stage?: SweepStage;
  /** Its requests need an active local port, and would otherwise time out, node after node. */
  readonly travelsByLid?: boolean;
  /** Healthy nodes may ignore it, so silence is not worth a word. */
  readonly isOptional?: boolean;
  /** It stays the same on a steady fabric, so that it can be read again to confirm a finding. */
  readonly isSteady?: boolean;
  /** What need not wait for its stage. It is read with the first, so that both windows are kept full. */
  headStart?(gathering: Gathering): Promise<void>;
  gather(gathering: Gathering): Promise<void>;
  /** More to do in the last stage, once the forwarding tables are known. */
  followUp?(gathering: Gathering): Promise<void>;
}

/** What a source can be read for alone, as when a finding makes a link or a switch suspect. */
export type ReadBy = "link" | "switch";

/**
 * A source that is on demand takes several MADs for each port. It is read for the whole fabric only under
 * `--physical`, and only then counts among a capture's `parts`. Any capture may hold it for a few ports.
 */
type Scope =
  | { readonly isOnDemand: true; readonly readBy: ReadBy }
  | { readonly isOnDemand?: false; readonly readBy?: ReadBy };

export type Source = Definition & Scope & Need;

export function source(definition: Definition & Scope): Source {
  const { name, title } = definition;
  return {
    ...definition,
    whyMissing: ({ parts }) => parts?.includes(name) ? undefined : `${title} are not captured in the file`,
  };
}

export function isSource(need: Need): need is Source {
  return "gather" in need;
}
