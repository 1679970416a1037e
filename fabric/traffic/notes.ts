/** What a prediction had to assume. */
import { briefHostlist } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import { has } from "../capture/capture.ts";

import { adaptiveRouting } from "../sources/adaptive_routing.ts";
import { dataGbps } from "../topology/link.ts";
import type { JobHost } from "./job_hosts.ts";
import type { Prediction } from "./prediction.ts";

/** A longer list of hosts is cut; JSON has it whole. */
const MOST_CHARACTERS = 80;

export function jobHostsText(hosts: readonly Pick<JobHost, "name">[]): string {
  return briefHostlist(hosts.map(({ name }) => name), MOST_CHARACTERS, 2);
}

export function statesRates({ hosts }: Prediction): boolean {
  return hosts.some(({ ports }) => ports.some(dataGbps));
}

export function notesOn({ capture, settings, hosts, leftOut, shortHosts, whySpread }: Prediction): string[] {
  const unrated = capture.topology.links.filter((link) => !dataGbps(link));
  const notes = [
    leftOut.length > 0 &&
    `Left out, since they have at most half the ports of the others: ${
      jobHostsText(leftOut)
    }. --hosts can name them.`,
    shortHosts.length > 0 &&
    `Lacking a rail, and so sending its share through another port: ${jobHostsText(shortHosts)}.`,
    settings.bestOrder === true && hosts.some(({ hostName }) => hostName === undefined) &&
    "Adapters without a host name are listed by GUID, which no launcher takes; --node-name-map can name them.",
    unrated.length > 0 &&
    `No rate is known for ${counted(unrated.length, "link")}, so each counts as a usual one.`,
    !whySpread && hosts.some(({ ports }) => ports.some(({ lmc }) => lmc > 0)) &&
    "Flows go to each port's base LID. An application that uses the other LIDs of the LMC takes other routes.",
    !whySpread && !settings.routing && !has(capture, adaptiveRouting) &&
    "The file does not say whether adaptive routing is on; if it is, give --routing spread.",
  ];
  return notes.filter((note): note is string => note !== false);
}
