import type { Entry } from "../core/command.ts";

const ASK = "Ask one node or the subnet manager", LOCAL = "Look at this machine", CHANGE = "Change things";

function classic(name: string, group: Entry["group"], summary: string, load: Entry["load"]): Entry {
  return { name, group, summary, replaces: "diags", load };
}

// deno-fmt-ignore
export const ENTRIES: readonly Entry[] = [
  classic("ibstat", LOCAL, "Show the local adapters and their ports", () => import("./ibstat.ts")),
  classic("ibstatus", LOCAL, "Show the state and rate of the local ports", () => import("./ibstatus.ts")),
  classic("ibaddr", LOCAL, "Show the GID and LIDs of the local port, or of another", () => import("./ibaddr.ts")),
  classic("smpquery", ASK, "Read a subnet management attribute of a node", () => import("./smpquery.ts")),
  classic("smpdump", ASK, "Read any subnet management attribute, as raw bytes", () => import("./smpdump.ts")),
  classic("sminfo", ASK, "Show, or change, a subnet manager's state", () => import("./sminfo.ts")),
  classic("saquery", ASK, "Ask the subnet administrator for records", () => import("./saquery.ts")),
  classic("ibccquery", ASK, "Read a node's congestion control settings and log", () => import("./ibccquery.ts")),
  classic("vendstat", ASK, "Read a Mellanox device's firmware details and counters", () => import("./vendstat.ts")),
  classic("ibping", ASK, "Time round trips to a host that runs the server", () => import("./ibping.ts")),
  classic("ibsysstat", ASK, "Ask a host that runs the server for its name or CPUs", () => import("./ibsysstat.ts")),
  classic("ibportstate", CHANGE, "Show, enable, disable or configure a port", () => import("./ibportstate.ts")),
  classic("ibccconfig", CHANGE, "Change a node's congestion control settings", () => import("./ibccconfig.ts")),
];
