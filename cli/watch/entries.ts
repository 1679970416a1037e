import type { Entry } from "../core/command.ts";

export const ENTRIES: readonly Entry[] = [
  {
    name: "exporter",
    group: "Read counters",
    summary: "Serve every port's counters and state to Prometheus",
    load: () => import("./exporter.ts"),
  },
];
