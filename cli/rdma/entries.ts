import type { Entry } from "../core/command.ts";

export const ENTRIES: readonly Entry[] = [
  {
    name: "rdma",
    group: "Look at this machine",
    summary: "Show, change and monitor the kernel's RDMA devices, links, resources and counters",
    replaces: "other",
    load: () => import("./rdma.ts"),
  },
  {
    name: "tos",
    group: "Look at this machine",
    summary: "Explain a type of service, try it on a path, or set a RoCE port's default",
    load: () => import("./tos.ts"),
  },
];
