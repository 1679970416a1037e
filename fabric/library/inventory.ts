import { type InventoryItem, inventoryOf, readInventory } from "../inspect/inventory.ts";
import { NameMap } from "../naming/name_map.ts";
import type { Session } from "./session.ts";

/**
 * Gives the items of `ibtool export inventory --json`, with Gets only.
 *
 * ```ts
 * import { inventory, Session } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * for (const { type, serial, pluggedInto } of await inventory(session)) console.log(type, serial, pluggedInto);
 * ```
 */
export async function inventory(
  session: Session,
  { names = new NameMap(), sl }: { readonly names?: NameMap; readonly sl?: number } = {},
): Promise<InventoryItem[]> {
  const { mad, capture } = session.connection;
  return inventoryOf(capture ?? await readInventory(mad, { sl }), names);
}
