/** What a verdict covers: which port and subnet were examined, and what was not looked at. */
import { shortList } from "../../base/lists.ts";
import { counted, guidText } from "../../base/text.ts";
import { PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import type { LocalPort } from "../../mad/transport/transport.ts";
import { has } from "../capture/capture.ts";
import type { LoggedRouting } from "../history/timeline.ts";
import { managers, masterPorts } from "../sources/managers.ts";
import { type EndJson, endJson } from "../naming/describe.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Diagnosis } from "./diagnose.ts";
import type { Evidence } from "./evidence.ts";
import { jobOf } from "./job.ts";

/** Undefined unless there is exactly one. Without SMInfo, it is the one that the local port knows. */
function masterOf({ capture, topology }: Evidence): FabricPort | undefined {
  const smLid = topology.localPort && PortInfo.fields.smLid.get(topology.localPort.info);
  const masters = has(capture, managers) ? masterPorts(capture) : topology.lidOwners.get(smLid ?? 0) ?? [];
  return masters.length === 1 ? masters[0] : undefined;
}

function subnetPrefixOf({ topology: { localPort } }: Evidence): string | undefined {
  const prefix = localPort && PortInfo.fields.gidPrefix.get(localPort.info);
  return prefix ? guidText(prefix) : undefined;
}

/** This machine's active InfiniBand ports that the sweep did not meet, and that are thus on other subnets. */
export function unmetLocalPorts({ live, topology }: Evidence): LocalPort[] {
  const active = live?.localPort.siblings?.filter(({ state }) => state === PortState.Active) ?? [];
  return active.filter(({ guid }) => !topology.nodeWithPort(guid));
}

/** All that was not looked at, but for the checks that could not run. Each completes "Not looked at:". */
export function notLookedAt({ evidence, skipped, blindSpots }: Diagnosis): string[] {
  const unmet = unmetLocalPorts(evidence).map(({ device, number }) => `${device} port ${number}`);
  const omissions = [...blindSpots];
  if (skipped.length) omissions.unshift(`the checks that were left out (${skipped.join(", ")})`);
  if (unmet.length) {
    omissions.unshift(`what lies beyond local ${shortList(unmet, 8)}, which --all-subnets would check`);
  }
  return omissions;
}

function routingOf({ timeline }: Evidence): LoggedRouting | undefined {
  return timeline?.isOfOtherFabric ? undefined : timeline?.routing;
}

/** `Examined from mlx5_0 port 1 ("head-01 mlx5_0"): subnet 0xfe80000000000000, master "head-01 mlx5_0" (LID 1).` */
export function scopeText({ evidence }: Diagnosis): string {
  const { topology, names, live, capture } = evidence;
  const node = names.node(topology.origin);
  const from = live
    ? `from ${live.localPort.device} port ${live.localPort.number} (${node})`
    : `a file, as seen from ${node} port ${topology.originPort}`;
  const prefix = subnetPrefixOf(evidence);
  const master = masterOf(evidence);
  const noMaster = has(capture, managers) ? "no single master" : "master not known";
  const facts = [
    prefix ? `subnet ${prefix}` : "subnet not known",
    master ? `master ${names.node(master.node)} (LID ${master.lid})` : noMaster,
  ];
  const routing = routingOf(evidence);
  if (routing?.engine) facts.push(`routing engine ${routing.engine}`);
  const notes = capture.notes ? ` Note that ${capture.notes.join("; ")}.` : "";
  return `Examined ${from}: ${facts.join(", ")}.${notes}`;
}

/** What a host list narrows the findings to. */
export function jobText({ evidence }: Diagnosis): string | undefined {
  const job = jobOf(evidence);
  if (!job) return undefined;
  const ways = job.whyAllPaths ? "every shortest path" : "the routes";
  const where = `${counted(job.hosts.length, "host")}, and the ${
    counted(job.linkCount, "link")
  } of ${ways} between them`;
  const rails = job.railCount > 1 ? `, on each of ${job.railCount} rails` : "";
  const crossing = job.crossRailLinkCount
    ? ` Only traffic between rails uses ${job.crossRailLinkCount} of those links.`
    : "";
  return `Narrowed to ${where}${rails}.${crossing}`;
}

export type ScopeJson = {
  /** `device` is there only for a live fabric. */
  localPort?: EndJson & { device?: string };
  subnetPrefix?: string;
  master?: EndJson;
  /** From the SM's log. */
  routingEngine?: string;
  unmetLocalPorts: { device: string; port: number; guid: string }[];
  job?: {
    hosts: string[];
    absent: string[];
    rails: number;
    links: number;
    crossRailLinks: number;
    allShortestPaths: boolean;
  };
  skipped: string[];
  notLookedAt: string[];
  /** What was passed over of a folder's files, or must be read with care. */
  notes?: readonly string[];
};

export function scopeJson(diagnosis: Diagnosis): ScopeJson {
  const { evidence } = diagnosis;
  const { topology: { localPort }, names, live } = evidence;
  const master = masterOf(evidence);
  const job = jobOf(evidence);
  return {
    localPort: localPort && { device: live?.localPort.device, ...endJson(localPort, names) },
    subnetPrefix: subnetPrefixOf(evidence),
    master: master && endJson(master, names),
    routingEngine: routingOf(evidence)?.engine,
    unmetLocalPorts: unmetLocalPorts(evidence).map(({ device, number, guid }) => ({
      device,
      port: number,
      guid: guidText(guid),
    })),
    job: job && {
      hosts: job.hosts.map(({ name }) => name),
      absent: [...job.absent],
      rails: job.railCount,
      links: job.linkCount,
      crossRailLinks: job.crossRailLinkCount,
      allShortestPaths: job.whyAllPaths !== undefined,
    },
    skipped: [...diagnosis.skipped],
    notLookedAt: notLookedAt(diagnosis),
    notes: evidence.capture.notes,
  };
}
