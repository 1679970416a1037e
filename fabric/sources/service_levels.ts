/** Some routing engines break credit loops with service levels (SLs). If there is a loop, the SA is asked for its SLs. */
import { PathRecord } from "../../mad/attributes/service_records.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import type { Capture } from "../capture/capture.ts";
import { source } from "../capture/source.ts";
import { findCreditLoop } from "../routing/credit_loop.ts";
import type { FabricPort } from "../topology/topology.ts";
import { masterPorts } from "./managers.ts";
import { routesOf } from "./unicast.ts";

export const serviceLevels = source({
  name: "service-levels",
  title: "service levels",
  stage: "last",
  travelsByLid: true,
  isOptional: true,
  // A record is kept under the port of the loop whose route it describes, and holds only its LIDs and its SL.
  stored: [{ attribute: PathRecord, keyOf: ({ port }) => ({ port: port.number }), scrub: scrubGids }],
  async gather({ mad, capture, recorder: { store, signal } }): Promise<void> {
    const [master] = masterPorts(capture);
    if (!master?.lids.length) return;
    const route = lidRoute(master.lid, { sl: mad.port.smSl });
    await Promise.all(
      findCreditLoop(routesOf(capture)).map(async ({ port, slid, dlid }) => {
        const path = await mad.tryGet(PathRecord, route, {
          ...PathRecord.match({ slid, dlid }),
          tries: 2,
          signal,
        });
        if (!path.ok) return;
        store.set(
          port.node,
          PathRecord,
          { port: port.number },
          PathRecord.encode({ slid, dlid, sl: path.value.sl }),
        );
      }),
    );
  },
});

function scrubGids(bytes: Uint8Array): void {
  PathRecord.encode({ sgid: "::", dgid: "::" }, bytes);
}

/** The SL of the route that a credit loop takes from this port, if the SA gave it. */
export function storedServiceLevel(
  { attributes }: Capture,
  { node, number }: FabricPort,
): number | undefined {
  const record = attributes.get(node, PathRecord, { port: number });
  return record && PathRecord.fields.sl.get(record);
}
