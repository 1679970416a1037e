import { InputError } from "../../base/errors.ts";
import { LinearForwardingTable } from "../../mad/attributes/tables.ts";
import type { Connection } from "../core/connection.ts";

/** Throws if the fabric is a file that holds no forwarding tables, whose switches would otherwise seem empty. */
export function requireTables({ capture }: Connection): void {
  const switches = capture?.topology.switches ?? [];
  if (
    switches.length && !switches.some((node) => capture!.attributes.get(node, LinearForwardingTable, 0, 0))
  ) {
    throw new InputError(
      "forwarding tables are not captured in the fabric file; `ibtool snapshot` saves them",
    );
  }
}
