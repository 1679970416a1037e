/** The table of commands, which gives the help, the completions, the symlinks and the manual page. */
import type { Entry } from "./core/command.ts";
import { ENTRIES as HEALTH } from "./health/entries.ts";
import { ENTRIES as WATCH } from "./watch/entries.ts";
import { ENTRIES as ROUTES } from "./routes/entries.ts";
import { ENTRIES as QUERY } from "./query/entries.ts";
import { ENTRIES as RDMA } from "./rdma/entries.ts";
import { ENTRIES as SCRIPTING } from "./scripting/entries.ts";
import { ENTRIES as IBIS } from "./ibis/entries.ts";

export const COMMANDS: readonly Entry[] = [
  {
    name: "iblinkinfo",
    group: "See the fabric",
    summary: "Show every link, with its width, speed and state",
    replaces: "diags",
    load: () => import("./topology/iblinkinfo.ts"),
  },
  {
    name: "ibnetdiscover",
    group: "See the fabric",
    summary: "Print the topology, save it as a cache, or compare it with one",
    replaces: "diags",
    load: () => import("./topology/ibnetdiscover.ts"),
  },
  {
    name: "ibhosts",
    group: "See the fabric",
    summary: "List the channel adapters",
    replaces: "diags",
    load: () => import("./topology/ibhosts.ts"),
  },
  {
    name: "ibswitches",
    group: "See the fabric",
    summary: "List the switches",
    replaces: "diags",
    load: () => import("./topology/ibswitches.ts"),
  },
  {
    name: "ibrouters",
    group: "See the fabric",
    summary: "List the routers",
    replaces: "diags",
    load: () => import("./topology/ibrouters.ts"),
  },
  {
    name: "ibnodes",
    group: "See the fabric",
    summary: "List the channel adapters and the switches",
    replaces: "diags",
    load: () => import("./topology/ibnodes.ts"),
  },
  ...HEALTH,
  ...WATCH,
  ...ROUTES,
  ...QUERY,
  ...RDMA,
  ...SCRIPTING,
  ...IBIS,
  {
    name: "licenses",
    group: "Set up",
    summary: "Print the licences of ibtool and of what it carries",
    load: () => import("./setup/licenses.ts"),
  },
];
