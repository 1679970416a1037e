import type { Entry } from "../core/command.ts";

export const ENTRIES: readonly Entry[] = [
  {
    name: "report",
    group: "Find out what is wrong",
    summary: "Write the findings, a map and a table of ports as one web page",
    load: () => import("./report.ts"),
  },
  {
    name: "export",
    group: "See the fabric",
    summary: "Write the topology for Graphviz, a spreadsheet or Slurm",
    load: () => import("./export.ts"),
  },
  {
    name: "top",
    group: "Read counters",
    summary: "Watch the busiest and the most error-prone ports",
    load: () => import("./top.ts"),
  },
  {
    name: "exporter",
    group: "Read counters",
    summary: "Serve every port's counters and state to Prometheus",
    load: () => import("./exporter.ts"),
  },
];
