import type { Entry } from "../core/command.ts";

export const ENTRIES: readonly Entry[] = [
  {
    name: "check",
    group: "Find out what is wrong",
    summary: "Find what is wrong with the fabric, and say what to do about it",
    load: () => import("./check.ts"),
  },
  {
    name: "snapshot",
    group: "Find out what is wrong",
    summary: "Save the whole fabric in one file, to examine later or elsewhere",
    load: () => import("./snapshot.ts"),
  },
  {
    name: "diff",
    group: "Find out what is wrong",
    summary: "Show the links that were lost, added, moved or slowed",
    load: () => import("./diff.ts"),
  },
];
