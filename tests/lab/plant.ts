/**
 * Spoils a table of a simulated node, which ibsim's console cannot do. Run it inside a `Simulator`:
 *
 *   plant.ts route PATH LID=PORT...    plant.ts pkeys PATH KEY...
 */
import { LIDS_PER_LINEAR_BLOCK, LinearForwardingTable, PKeyTable } from "../../mad/attributes/tables.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { UmadTransport } from "../../mad/transport/umad_transport.ts";
import { parseDirectedRoute } from "../../mad/wire/route.ts";

if (!Deno.env.get("IBSIM_SOCKNAME")) throw new Error("this changes devices, so it runs only under ibsim");
const [table, path, ...values] = Deno.args, route = parseDirectedRoute(path);
using mad = new MadClient(UmadTransport.open({}));
if (table === "pkeys") await mad.set(PKeyTable, route, { pkeys: values.map(Number) });
for (const [lid, port] of table === "route" ? values.map((entry) => entry.split("=").map(Number)) : []) {
  const modifier = Math.floor(lid / LIDS_PER_LINEAR_BLOCK);
  const { ports } = await mad.get(LinearForwardingTable, route, { modifier });
  await mad.set(LinearForwardingTable, route, { ports: ports.with(lid % LIDS_PER_LINEAR_BLOCK, port) }, {
    modifier,
  });
}
