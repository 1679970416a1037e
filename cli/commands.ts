/** The table of commands, which gives the help, the completions, the symlinks and the manual page. */
import type { CommandEntry } from "./core/command.ts";

type Row = [name: string, load: CommandEntry["load"], summary: string, replaces?: CommandEntry["replaces"]];

function group(title: string, rows: readonly Row[]): CommandEntry[] {
  return rows.map(([name, load, summary, replaces]) => ({ name, group: title, summary, replaces, load }));
}

/** A prolog runs this before every job, and should not wait for the checks of a fabric to load. */
function isNodeCheck(args: readonly string[] = []): boolean {
  const isTaken = (arg: string): boolean =>
    /^([^-]|-v$|--(local|expect|ignore|state|accept|only|skip|json)(=|$))/.test(arg);
  return args.includes("--local") && args.every(isTaken);
}

/** Grouped by what an operator wants to do, in the order of the help. */
// deno-fmt-ignore
export const COMMANDS: readonly CommandEntry[] = [
  ...group("Every day", [
    ["check", (args) => isNodeCheck(args) ? import("./health/local_check.ts") : import("./health/check.ts"), "Find what is wrong with the fabric, and say what to do about it"],
    ["show", () => import("./inspect/show.ts"), "Show everything about a host, a switch or a port"],
    ["path", () => import("./inspect/path.ts"), "Show each link between two hosts, and mark the weakest"],
    ["subnet", () => import("./inspect/subnet.ts"), "Show the subnet managers, partitions, multicast groups and QoS settings"],
    ["traffic", () => import("./inspect/traffic.ts"), "Predict what the routes do to a job's traffic, and find a better host order"],
    ["watch", () => import("./watch/watch.ts"), "Print a line for each link or node that changes, as it happens"],
    ["events", () => import("./watch/events.ts"), "Tell what happened and when, by name, from the subnet manager's log"],
    ["top", () => import("./watch/top.ts"), "Watch the busiest and the most error-prone ports"],
    ["cables", () => import("./inspect/cables.ts"), "List the cables, with their parts, optics and bit error rates"],
    ["impact", () => import("./inspect/impact.ts"), "Say what the loss of a switch or a cable would cost, or list the single points of failure"],
    ["compare-hosts", () => import("./health/compare_hosts.ts"), "Find the hosts that are set up differently, from each one's check --local --json"],
    ["drain", () => import("./inspect/drain.ts"), "Take cables, or all those of a switch, out of service"],
    ["undrain", () => import("./inspect/undrain.ts"), "Put drained cables back, and check them"],
  ]),
  ...group("Save and share", [
    ["snapshot", () => import("./health/snapshot.ts"), "Save the whole fabric in one file, to examine later or elsewhere"],
    ["diff", () => import("./health/diff.ts"), "Show what has changed in the cabling, and in what the subnet manager sets"],
    ["report", () => import("./health/report.ts"), "Write the findings, a map and a table of ports as one web page"],
    ["export", () => import("./health/export.ts"), "Write the topology for Graphviz, a spreadsheet or Slurm"],
    ["exporter", () => import("./watch/exporter.ts"), "Serve every port's counters and state to Prometheus"],
  ]),
  ...group("See the fabric", [
    ["iblinkinfo", () => import("./classic/topology/iblinkinfo.ts"), "Show every link, with its width, speed and state", "diags"],
    ["ibnetdiscover", () => import("./classic/topology/ibnetdiscover.ts"), "Print the topology, save it as a cache, or compare it with one", "diags"],
    ["ibhosts", () => import("./classic/topology/ibhosts.ts"), "List the channel adapters", "diags"],
    ["ibswitches", () => import("./classic/topology/ibswitches.ts"), "List the switches", "diags"],
    ["ibrouters", () => import("./classic/topology/ibrouters.ts"), "List the routers", "diags"],
    ["ibnodes", () => import("./classic/topology/ibnodes.ts"), "List the channel adapters and the switches", "diags"],
    ["ibidsverify", () => import("./classic/topology/ibidsverify.ts"), "Find LIDs and GUIDs that are zero or duplicated", "diags"],
  ]),
  ...group("Read counters", [
    ["ibqueryerrors", () => import("./classic/counters/ibqueryerrors.ts"), "List the ports whose error counters are beyond their thresholds", "diags"],
    ["perfquery", () => import("./classic/counters/perfquery.ts"), "Read or reset the counters of a port", "diags"],
  ]),
  ...group("Follow routes", [
    ["ibtracert", () => import("./classic/routes/ibtracert.ts"), "Trace the route from one port to another", "diags"],
    ["ibroute", () => import("./classic/routes/ibroute.ts"), "Show a switch's forwarding table (LFT)", "diags"],
    ["dump_fts", () => import("./classic/routes/dump_fts.ts"), "Show the forwarding table (LFT) of every switch", "diags"],
    ["dump_lfts", () => import("./classic/routes/dump_lfts.ts"), "Run dump_fts, under its older name", "diags"],
    ["dump_mfts", () => import("./classic/routes/dump_mfts.ts"), "Run dump_fts -M, under its older name", "diags"],
    ["ibfindnodesusing", () => import("./classic/routes/ibfindnodesusing.ts"), "List the hosts that are routed over a link", "diags"],
    ["check_lft_balance", () => import("./classic/routes/check_lft_balance.ts"), "Find switches that spread routes unevenly over their ports", "diags"],
  ]),
  ...group("Ask one node or the subnet manager", [
    ["smpquery", () => import("./classic/smp/smpquery.ts"), "Read a subnet management attribute of a node", "diags"],
    ["smpdump", () => import("./classic/smp/smpdump.ts"), "Read any subnet management attribute, as raw bytes", "diags"],
    ["sminfo", () => import("./classic/smp/sminfo.ts"), "Show, or change, a subnet manager's state", "diags"],
    ["saquery", () => import("./classic/sa/saquery.ts"), "Ask the subnet administrator for records", "diags"],
    ["ibccquery", () => import("./classic/congestion/ibccquery.ts"), "Read a node's congestion control settings and log", "diags"],
    ["vendstat", () => import("./classic/counters/vendstat.ts"), "Read a Mellanox device's firmware details and counters", "diags"],
    ["ibping", () => import("./classic/liveness/ibping.ts"), "Time round trips to a host that runs the server", "diags"],
    ["ibsysstat", () => import("./classic/liveness/ibsysstat.ts"), "Ask a host that runs the server for its name or CPUs", "diags"],
    ["vendor", () => import("./vendor/vendor.ts"), "Read or write a device's registers, buses, flash and product data"],
  ]),
  ...group("Look at this machine", [
    ["ibstat", () => import("./classic/local/ibstat.ts"), "Show the local adapters and their ports", "diags"],
    ["ibstatus", () => import("./classic/local/ibstatus.ts"), "Show the state and rate of the local ports", "diags"],
    ["ibaddr", () => import("./classic/local/ibaddr.ts"), "Show the GID and LIDs of the local port, or of another", "diags"],
    ["rdma", () => import("./rdma/rdma.ts"), "Show, change and monitor the kernel's RDMA devices, links, resources and counters", "other"],
    ["tos", () => import("./rdma/tos.ts"), "Explain a type of service, try it on a path, or set a RoCE port's default"],
  ]),
  ...group("Change things", [
    ["ibcacheedit", () => import("./classic/topology/ibcacheedit.ts"), "Change GUIDs in a saved fabric", "diags"],
    ["ibportstate", () => import("./classic/smp/ibportstate.ts"), "Show, enable, disable or configure a port", "diags"],
    ["ibccconfig", () => import("./classic/congestion/ibccconfig.ts"), "Change a node's congestion control settings", "diags"],
  ]),
  ...group("Script", [
    ["run", () => import("./scripting/run.ts"), "Run a TypeScript or JavaScript program that uses the library"],
    ["shell", () => import("./scripting/shell.ts"), "Use the library at a TypeScript prompt"],
    ["mad", () => import("./scripting/mad.ts"), "Get or set any attribute or record by name"],
    ["decode-mad", () => import("./scripting/decode_mad.ts"), "Decode a MAD from hex digits"],
    ["ibis", () => import("./ibis/ibis.ts"), "Run an ibis script, or give its Tcl prompt", "other"],
  ]),
  ...group("Set up", [
    ["install-symlinks", () => import("./setup/install_symlinks.ts"), "Make the classic names as symlinks, so that scripts run unchanged"],
    ["completions", () => import("./setup/completions.ts"), "Print the completion script for bash, zsh or fish"],
    ["licenses", () => import("./setup/licenses.ts"), "Print the licences of ibtool and of what it carries"],
  ]),
];

export const GROUPS: readonly string[] = [...new Set(COMMANDS.map((entry) => entry.group))];
