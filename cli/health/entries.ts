import type { Entry } from "../core/command.ts";

export const ENTRIES: readonly Entry[] = [
  {
    name: "check",
    group: "Find out what is wrong",
    summary: "Find what is wrong with the fabric, and say what to do about it",
    load: () => import("./check.ts"),
  },
];
