/** What a prediction had to assume. */
import { briefHostlist } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import { has } from "../capture/capture.ts";
import { railsOf } from "../routing/rails.ts";
import { adaptiveRouting } from "../sources/adaptive_routing.ts";
import { strangersAmong } from "../subnet/membership.ts";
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

/** The first hosts that partitions keep apart, as in `gpu[1-4] and gpu5`. */
function strangersText({ capture, settings, hosts }: Prediction): string | undefined {
  const ports = hosts.map((host) => host.ports);
  const talkers = settings.crossRail ? [ports.flat()] : railsOf(ports, settings.names);
  const [first] = talkers.flatMap((rail) => strangersAmong(capture, rail.flatMap((port) => port ?? [])));
  return first?.map((set) => {
    const own = new Set(set.ports);
    return jobHostsText(hosts.filter((host) => host.ports.some((port) => own.has(port))));
  }).join(" and ");
}

export function notesOn(prediction: Prediction): string[] {
  const { capture, settings, hosts, leftOut, shortHosts, whySpread } = prediction;
  const strangers = strangersText(prediction);
  const unrated = capture.topology.links.filter((link) => !dataGbps(link));
  const notes = [
    strangers !== undefined &&
    `No job can run on all these hosts, since ${strangers} share no partition with a full member. The figures are for the routes alone.`,
    leftOut.length > 0 &&
    `Left out, since they are gateways or have at most half the ports of the others: ${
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
