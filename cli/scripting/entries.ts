import type { Entry } from "../core/command.ts";

export const ENTRIES: readonly Entry[] = [
  {
    name: "run",
    group: "Script",
    summary: "Run a TypeScript or JavaScript program that uses the library",
    load: () => import("./run.ts"),
  },
  {
    name: "shell",
    group: "Script",
    summary: "Use the library at a TypeScript prompt",
    load: () => import("./shell.ts"),
  },
  {
    name: "mad",
    group: "Script",
    summary: "Get or set any attribute or record by name",
    load: () => import("./mad.ts"),
  },
  {
    name: "decode-mad",
    group: "Script",
    summary: "Decode a MAD from hex digits",
    load: () => import("./decode_mad.ts"),
  },
];
