/** How the sources ask the subnet administrator (SA). */
import { Method } from "../../mad/wire/classes.ts";
import type { Match } from "../../mad/wire/layout.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import type { Gathering } from "../capture/source.ts";
import { masterPorts } from "./managers.ts";

/** Every host's connections wait for the same SA, so it is given only so many of our queries at once. */
const QUERIES_IN_FLIGHT = 8;

export type SaGathering = Pick<Gathering, "mad" | "capture" | "recorder">;

/** Asks what has not been asked yet. It stops at the first query that the SA leaves unanswered. */
export async function askSaEach(
  { mad, capture, recorder }: SaGathering,
  queries: readonly Match[],
  method: number = Method.Get,
): Promise<void> {
  const [master] = masterPorts(capture);
  const { subnet } = capture.attributes;
  if (!master?.lids.length) return;
  const route = lidRoute(master.lid, { sl: mad.port.smSl });
  const waiting = queries.values();
  const askInTurn = async (): Promise<void> => {
    for (const query of waiting) {
      if (subnet.hasMetSilence || recorder.signal?.aborted) return;
      if (subnet.answer(query) === undefined) await recorder.askSa(query, { route, method });
    }
  };
  await Promise.all(Array.from({ length: QUERIES_IN_FLIGHT }, askInTurn));
}
