import type { Entry } from "../core/command.ts";

export const ENTRIES: readonly Entry[] = [
  {
    name: "ibis",
    group: "Script",
    summary: "Run an ibis script, or give its Tcl prompt",
    replaces: "other",
    load: () => import("./ibis.ts"),
  },
  {
    name: "vendor",
    group: "Ask one node or the subnet manager",
    summary: "Read or write a device's registers, buses, flash and product data",
    load: () => import("./vendor.ts"),
  },
];
