/** Forwarding tables as text and as JSON, for ibroute and dump_fts. */
import { guidText, hex } from "../../../base/text.ts";
import type { Destinations } from "../../../fabric/routing/destinations.ts";
import {
  type ForwardingTable,
  type MissingBlock,
  type MulticastTable,
  UnicastTable,
} from "../../../fabric/routing/tables.ts";
import { endJson, type JsonObject } from "../../../fabric/naming/describe.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricNode } from "../../../fabric/topology/topology.ts";
import { SwitchInfo } from "../../../mad/attributes/node.ts";
import { NO_ROUTE } from "../../../mad/attributes/tables.ts";
import type { Output } from "../../core/output.ts";
import type { TableValues } from "./table_options.ts";
import { UnicastText } from "./unicast_text.ts";

export type PrintedTable = UnicastTable | MulticastTable;

export class TablePrinter {
  readonly #unicast: UnicastText;
  /** By LID. */
  readonly #ownerJson: (JsonObject | undefined)[] = [];

  /** `unknown` stands for the owner of a LID that is not among the `destinations`. */
  constructor(
    readonly names: NameMap,
    readonly options: TableValues,
    readonly destinations: Destinations,
    unknown: string,
  ) {
    const { all, brief } = options;
    this.#unicast = new UnicastText(names, { all, unknown, destinations: brief ? undefined : destinations });
  }

  /** Writes all but the last line, and returns that. `address` is how the switch was reached. */
  write(out: Output, node: FabricNode, address: string, table: PrintedTable): string {
    const noun = table instanceof UnicastTable ? "lids" : "mlids";
    out.line(
      `${table instanceof UnicastTable ? "Unicast" : "Multicast"} ${noun} [0x${hex(table.first)}-0x${
        hex(table.last)
      }] ` +
        `of switch ${address} guid ${guidText(node.guid)} (${this.names.label(node)}):`,
    );
    const count = table instanceof UnicastTable
      ? this.#writeUnicast(out, node, table)
      : this.#writeMulticast(out, node, table);
    return `${count} ${this.options.all ? "" : "valid "}${noun} dumped \n`;
  }

  json(node: FabricNode, table: PrintedTable): JsonObject {
    const { all, brief } = this.options;
    const entries: JsonObject[] = [];
    for (let lid = table.first || 1; lid <= table.last; lid++) {
      if (!table.has(lid)) continue;
      if (table instanceof UnicastTable) {
        const port = table.port(lid);
        const owner = brief ? undefined : this.destinations[lid];
        if (!all && port > node.portCount) continue;
        if (owner) this.#ownerJson[lid] ??= endJson(owner, this.names);
        const destination = owner && this.#ownerJson[lid];
        entries.push({ lid, port: port === NO_ROUTE ? null : port, destination });
      } else {
        const ports = table.ports(lid);
        if (all || ports.length) entries.push({ lid, ports });
      }
    }
    return {
      kind: table instanceof UnicastTable ? "unicast" : "multicast",
      name: this.names.name(node),
      guid: guidText(node.guid),
      lid: node.lid,
      portCount: node.portCount,
      firstLid: table.first,
      lastLid: table.last,
      entries,
      missing: missingJson(table),
    };
  }

  #writeUnicast(out: Output, node: FabricNode, table: UnicastTable): number {
    const { bytes, count } = this.#unicast.render(table, node.portCount);
    out.write("  Lid  Out   Destination\n       Port     Info \n");
    out.writeBytes(bytes);
    return count;
  }

  #writeMulticast(out: Output, { portCount, switchInfo }: FabricNode, table: MulticastTable): number {
    const { all, brief, verbose } = this.options;
    const columns = (cell: (port: number) => string | number): string =>
      Array.from({ length: portCount + 1 }, (_, port) => `${cell(port)} `).join("");
    if (brief) out.line(" MLid       Port Mask");
    else {
      // From port 100 on, the tens run on through the characters that follow 9.
      const tens = columns((port) => port % 10 ? " " : String.fromCharCode(0x30 + port / 10));
      out.write(
        `${portCount > 9 ? `            ${tens}\n` : ""}     Ports: ${columns((port) => port % 10)}\n MLid\n`,
      );
    }
    if (verbose) {
      const { multicastFdbCap, multicastFdbTop } = SwitchInfo.decode(switchInfo);
      out.line(`Switch multicast mlid capability is ${multicastFdbCap} top is 0x${hex(multicastFdbTop)}`);
    }
    let count = 0;
    for (let lid = table.first; lid <= table.last; lid++) {
      let isUsed = false;
      for (let group = 0; group < table.groups; group++) isUsed ||= table.mask(lid, group) !== 0;
      if (!table.has(lid) || !(all || isUsed)) continue;
      const ports = table.ports(lid);
      const row = brief
        ? Array.from({ length: table.groups }, (_, group) => hex(table.mask(lid, group), 4)).join("")
        : columns((port) => ports.includes(port) ? "x" : " ");
      out.line(`0x${hex(lid, 4)}      ${row}`);
      count++;
    }
    return count;
  }
}

/** The blocks that did not come, with neighbours joined. Each run has the error of its first. */
function missingRuns({ missing }: ForwardingTable): MissingBlock[] {
  const runs: MissingBlock[] = [];
  for (const block of missing) {
    const run = runs.at(-1);
    if (run && block.first <= run.last + 1) runs[runs.length - 1] = { ...run, last: block.last };
    else runs.push(block);
  }
  return runs;
}

function missingJson(table: ForwardingTable): JsonObject[] {
  return missingRuns(table).map(({ first, last, error: { kind, reason } }) => ({
    firstLid: first,
    lastLid: last,
    kind,
    reason,
  }));
}

/** What could not be read of a switch's table, if anything. */
export function missingText(node: FabricNode, table: ForwardingTable, names: NameMap): string | undefined {
  const runs = missingRuns(table);
  if (runs.length === 0) return undefined;
  const lids = runs.map(({ first, last }) => `0x${hex(first)}-0x${hex(last)}`).join(", ");
  return `cannot read the forwarding entries of LIDs ${lids} at ${names.place(node)}: ${
    runs[0].error.reason
  }`;
}
