/** saquery's options, and the PathRecord and MCMemberRecord queries that they make. */
import { InputError } from "../../../base/errors.ts";
import { parseInteger, parseKey } from "../../../base/text.ts";
import { McMemberRecord, PathRecord } from "../../../mad/attributes/service_records.ts";
import { gidText, parseGid } from "../../../mad/wire/gid.ts";
import type { Match } from "../../../mad/wire/layout.ts";
import { flag, type Option, type OptionValues, value } from "../../core/command.ts";
import { connectionOptions, keyOption } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { nameMapOption } from "../../core/settings_file.ts";
import { strictOption, targetOptions } from "../common/target.ts";

const MOST_PATHS = 127;

function numeric(flags: string, help: string, bits: number): Option<number | undefined> {
  return value(flags, help, (text) => parseInteger(text, /--\w+/.exec(flags)![0], 0, 2 ** bits - 1));
}

function readGid(text: string): string {
  return gidText(parseGid(text));
}

function pair(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  if (at < 0) throw new InputError(`"${text}" must be a source and a destination, joined by "${separator}"`);
  return [text.slice(0, at), text.slice(at + 1)];
}

function narrowKey(flags: string, name: string, bits: number): Option<number | undefined> {
  const { help, take } = keyOption(flags, name);
  return value(flags, help.replace("to send", "to match"), (text) => {
    const key = take(text, undefined)!;
    if (key >> BigInt(bits)) throw new InputError(`a ${name} has at most ${bits} bits`);
    return Number(key);
  });
}

const { mKey: _mKey, smLid: _smLid, ...connection } = connectionOptions;

export const SA_OPTIONS = {
  paths: flag("-p, --p", "show path records"),
  nodes: flag("-N, --N", "show the node records of a name, or all"),
  list: flag("-D, --list", "list the adapters' LIDs and names"),
  lidsOfName: flag("-L, --L", "show the LIDs that have a name"),
  lidOfName: flag("-l, --l", "show the first LID that has a name"),
  guidsOfName: flag("-G, --G", "show the port GUIDs that have a name"),
  nameOfLid: flag("-O, --O", "show the name of a LID"),
  nameOfGuid: flag("-U, --U", "show the name of a port GUID"),
  managers: flag("-s, --s", "show the ports that run a subnet manager, and those that may not"),
  groups: flag("-g, --g", "show the multicast groups"),
  members: flag("-m, --m", "show the members of one multicast LID, or of all"),
  links: flag("-x, --x", "show link records"),
  classPortInfo: flag("-c, --c", "show what the subnet administrator can do"),
  services: flag("-S, --S", "show service records"),
  subscriptions: flag("-I, --I", "show subscriptions to events"),
  srcToDst: value(
    "--src-to-dst <src:dst>",
    "show the paths between two names or LIDs",
    (text) => pair(text, ":"),
  ),
  sgidToDgid: value(
    "--sgid-to-dgid <sgid-dgid>",
    "show the paths between two GIDs",
    (text) => pair(text, "-").map(readGid),
  ),
  smKey: keyOption("--smkey <key>", "SM_Key"),
  slid: numeric("--slid <lid>", "paths from this LID", 16),
  dlid: numeric("--dlid <lid>", "paths to this LID", 16),
  sgid: value("--sgid <gid>", "paths from this GID", readGid),
  dgid: value("--dgid <gid>", "paths to this GID", readGid),
  reversible: numeric("-r, --reversible <0|1>", "paths that must (1), or need not (0), be reversible", 1),
  numPaths: numeric("-n, --numb_path <count>", "at most this many paths for each pair of ports", 7),
  qosClass: numeric("-Q, --qos_class <class>", "paths of this QoS class", 12),
  serviceId: value("--service_id <id>", "paths for this service", (text) => parseKey(text, "--service_id")),
  mlid: numeric("--mlid <lid>", "members of this multicast LID", 16),
  mgid: value("--mgid <gid>", "members of this multicast GID", readGid),
  portGid: value("--gid <gid>", "members that have this port GID", readGid),
  qkey: narrowKey("-q, --qkey <key>", "Q_Key", 32),
  scope: numeric("--scope <scope>", "members with this scope", 4),
  joinState: numeric("-J, --join_state <state>", "members with this join state", 4),
  proxyJoin: numeric("-X, --proxy_join <0|1>", "members that were (1), or were not (0), joined by proxy", 1),
  pkey: narrowKey("--pkey <key>", "P_Key", 16),
  sl: numeric("--sl <level>", "paths or members with this SL", 4),
  mtu: numeric("-M, --mtu <code>", "likewise, the MTU's code, under a selector in the top 2 bits", 8),
  rate: numeric("-R, --rate <code>", "likewise, the rate's code and selector", 8),
  packetLife: numeric("--pkt_lifetime <code>", "likewise, the packet lifetime's code and selector", 8),
  trafficClass: numeric("-T, --tclass <class>", "likewise, the traffic class", 8),
  flowLabel: numeric("-F, --flow_label <label>", "likewise, the flow label", 20),
  hopLimit: numeric("-H, --hop_limit <hops>", "likewise, the hop limit", 8),
  ...strictOption,
  ...nameMapOption,
  ...connection,
  showKeys: targetOptions.showKeys,
};
export type SaOptions = OptionValues<typeof SA_OPTIONS>;

/** For most components, as in the C tool, zero asks for any value. */
function nonZero<T extends number | bigint | string>(value: T | undefined): T | undefined {
  return value && value !== "::" ? value : undefined;
}

function sharedComponents(options: SaOptions): Partial<PathRecord & McMemberRecord> {
  const selected = (name: "mtu" | "rate" | "packetLife"): Record<string, number> => {
    const code = options[name];
    return code ? { [name]: code & 0x3f, [`${name}Selector`]: code >> 6 } : {};
  };
  return {
    ...{ ...selected("mtu"), ...selected("rate"), ...selected("packetLife") },
    pkey: nonZero(options.pkey),
    trafficClass: nonZero(options.trafficClass),
    flowLabel: nonZero(options.flowLabel),
    sl: options.sl,
    hopLimit: options.hopLimit,
  };
}

/** `ends` are the LIDs that `--src-to-dst` names. */
export function pathMatch(
  options: SaOptions,
  context: Context,
  ends: readonly (number | undefined)[],
): Match {
  const gid = (key: "sgid" | "dgid", index: number): string | undefined =>
    nonZero(context.lastOf(key, "sgidToDgid") === key ? options[key] : options.sgidToDgid?.[index]);
  const countFrom = context.lastOf("numPaths", "srcToDst", "sgidToDgid") ?? "numPaths";
  return PathRecord.match({
    ...sharedComponents(options),
    serviceId: nonZero(options.serviceId),
    sgid: gid("sgid", 0),
    dgid: gid("dgid", 1),
    slid: nonZero(ends[0] ?? options.slid),
    dlid: nonZero(ends[1] ?? options.dlid),
    reversible: options.reversible,
    numPaths: countFrom === "numPaths" ? options.numPaths : MOST_PATHS,
    qosClass: options.qosClass,
  });
}

/** OpenSM keeps ProxyJoin in the lowest bit of this byte, where the specification has it in the highest. */
export const PROXY_JOIN_BYTE = McMemberRecord.fields.proxyJoin.at >> 3;

export function memberMatch(options: SaOptions): Match {
  const match = McMemberRecord.match({
    ...sharedComponents(options),
    mgid: nonZero(options.mgid),
    portGid: nonZero(options.portGid),
    mlid: nonZero(options.mlid),
    qkey: nonZero(options.qkey),
    scope: nonZero(options.scope),
    joinState: nonZero(options.joinState),
    proxyJoin: options.proxyJoin,
  });
  match.data[PROXY_JOIN_BYTE] |= options.proxyJoin ?? 0;
  return match;
}
