/** Some routing engines break credit loops with service levels (SLs). If there is a loop, the SA is asked for its SLs. */
import { PathRecord } from "../../mad/attributes/service_records.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import type { Capture } from "../capture/capture.ts";
import { anonymousGid, source, type StoredRecord } from "../capture/source.ts";
import { findCreditLoop } from "../routing/credit_loop.ts";
import { masterPorts } from "./managers.ts";
import { routesOf } from "./unicast.ts";

const { sgid, dgid, mtu } = PathRecord.fields;

const STORED_PATHS: StoredRecord = {
  attribute: PathRecord,
  scrub(bytes, disguise): void {
    for (const field of [sgid, dgid]) field.set(bytes, anonymousGid(field.get(bytes), disguise));
  },
  // Snapshots of 0.1.0 hold only the LIDs and the SL.
  isWhole: (bytes) => mtu.get(bytes) !== 0,
};

export const serviceLevels = source({
  name: "service-levels",
  title: "service levels",
  stage: "last",
  travelsByLid: true,
  isOptional: true,
  stored: [],
  records: [STORED_PATHS],
  async gather({ mad, capture, recorder }): Promise<void> {
    const [master] = masterPorts(capture);
    if (!master?.lids.length) return;
    const route = lidRoute(master.lid, { sl: mad.port.smSl });
    await Promise.all(
      findCreditLoop(routesOf(capture)).map(({ slid, dlid }) =>
        recorder.askSa(PathRecord.match({ slid, dlid }), { route, tries: 2 })
      ),
    );
  },
});

/** The SL of the route between two LIDs, if the SA gave it. */
export function storedServiceLevel(
  { attributes }: Capture,
  { slid, dlid }: Pick<PathRecord, "slid" | "dlid">,
): number | undefined {
  return attributes.subnet.records(PathRecord, { slid, dlid })?.[0]?.sl;
}
