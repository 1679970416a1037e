import { printable } from "../../base/text.ts";
import {
  partitionsText,
  type PortListJson,
  type SubnetJson,
  subnetJson,
} from "../../fabric/inspect/subnet.ts";
import { captureSettings } from "../../fabric/library/subnet.ts";
import { scanJson } from "../../fabric/naming/gaps.ts";
import { colorsFor } from "../core/colors.ts";
import { command } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import type { Output } from "../core/output.ts";
import { reportGaps, scanOptions, topologyOver } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { tableLines } from "../core/table.ts";

/** Each host with IPv6 makes a group of its own. Beyond so many, groups with the same settings share a row. */
const FEW_GROUPS = 8;
/** The rest of a longer host list is left to `-v` and `--json`. */
const MAX_LIST_LENGTH = 400;

function listText({ list, count }: PortListJson, isVerbose: boolean): string {
  if (isVerbose || list.length <= MAX_LIST_LENGTH) return list;
  return `${list.slice(0, list.lastIndexOf(",", MAX_LIST_LENGTH))},... (${count} ports; -v lists all)`;
}

function groupRows({ groups }: SubnetJson, isVerbose: boolean): string[][] {
  const isShownAlone = isVerbose || groups.length <= FEW_GROUPS;
  const alike = Map.groupBy(
    groups,
    ({ mgid, isBroadcast, pkey, mtu, rateGbps, sl }) =>
      isShownAlone || isBroadcast ? mgid : [pkey, mtu, rateGbps, sl].join(),
  );
  return Array.from(alike.values(), ([group, ...more]) => [
    more.length ? `${more.length + 1} groups (-v lists them)` : group.mgid,
    more.length ? "" : group.mlid,
    group.pkey,
    String(group.mtu ?? ""),
    group.rateGbps ? `${group.rateGbps} Gb/s` : "",
    String(group.sl),
    group.isBroadcast ? "IPoIB broadcast" : "",
    listText(group.cannotJoin, isVerbose),
  ]);
}

function writeSubnet(out: Output, subnet: SubnetJson, isVerbose: boolean): void {
  const colors = colorsFor(out);
  const listOf = (ports: PortListJson): string => listText(ports, isVerbose);
  const writeTable = (headings: string[], rows: string[][]): void => {
    const [first, ...lines] = tableLines([headings, ...rows]);
    if (rows.length) out.line([colors.bold(first), ...lines, ""].join("\n"));
  };
  writeTable(
    ["MANAGER", "STATE", "PRIORITY", "LID", "PORT GUID"],
    subnet.managers?.map((
      { name, state, priority, lid, portGuid },
    ) => [name, state, String(priority ?? ""), String(lid), portGuid!]) ?? [],
  );
  writeTable(
    ["PARTITION", "SL", "MEMBERSHIP", "PORTS", "MEMBERS"],
    subnet.partitions.flatMap((partition) =>
      (["full", "limited"] as const).filter((kind) => partition[kind].count > 0).map((kind) => [
        partition.pkey,
        String(partition.sl ?? ""),
        kind,
        String(partition[kind].count),
        listOf(partition[kind]),
      ])
    ),
  );
  writeTable(
    ["GROUP", "MLID", "P_KEY", "MTU", "RATE", "SL", "USE", "CANNOT JOIN"],
    groupRows(subnet, isVerbose),
  );
  writeTable(
    ["QOS TABLE", "OF", "VLS", "PORTS", "VALUE", "ODD PORTS OUT"],
    subnet.qos.map((
      { table, role, vls, count, value, odd },
    ) => [table, role, String(vls), String(count), value, odd ? listOf(odd) : ""]),
  );
  for (const { from, partitions, canTalkTo, cannotTalkTo } of subnet.reach ?? []) {
    out.line(
      colors.bold(
        printable(`${listOf(from)}, in ${partitionsText(partitions)}`),
      ),
    );
    out.line(printable(`  can talk to     ${listOf(canTalkTo) || "no other host"}`));
    if (cannotTalkTo.count) out.line(printable(`  cannot talk to  ${listOf(cannotTalkTo)}`));
    out.line();
  }
  if (subnet.unknown.length) out.line(printable(`Note that ${subnet.unknown.join("; ")}.`));
}

export default command({
  operands: "[partition|host...]",
  options: { ...scanOptions, ...connectionOptions },
  details:
    "A partition is given by its P_Key, as in 0x10. With a partition or hosts, it shows those alone, and whom " +
    "they can talk to. It judges nothing: `ibtool check` does.",
  examples: ["", "0x7fff", "gpu-01 --fabric sample"],
  async run(options, operands, context) {
    const names = loadNames(options, context);
    const connection = await connect(options, context);
    const topology = await topologyOver(connection, context);
    reportGaps(topology, names, context);
    const subnet = subnetJson(await captureSettings(connection, topology), names, operands);
    return {
      text: (out) => writeSubnet(out, subnet, options.verbose > 0),
      json: () => ({ ...subnet, ...scanJson(topology, names) }),
    };
  },
});
