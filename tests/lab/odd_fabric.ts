import { FabricBuilder } from "./fabrics.ts";

/** Names that a careless writer of DOT, CSV, HTML or metrics would take for syntax. */
export const ODD_NAMES = [
  'say "hi" \\N &amp; \\',
  "=HYPERLINK(A1),x;+1",
  "</script><img src=x onerror=alert(1)>",
  "bell\x07 esc\x1bé",
];

/** Two leaves under one spine, with hosts of those names, factory names and an aggregation node. */
export function oddFabric(): FabricBuilder {
  const fabric = new FabricBuilder(), head = fabric.add("Ca", "head mlx5_0", 1);
  const [left, right, spine] = ["leaf-1", "leaf-2", "spine"].map((name) =>
    fabric.add("Switch", `MF0;${name}:MQM8700/U1`, 8)
  );
  fabric.cable(head, 1, left, 1);
  fabric.cable(left, 8, spine, 1);
  fabric.cable(right, 8, spine, 2, "1xEDR");
  ODD_NAMES.forEach((name, index) => fabric.cable(fabric.add("Ca", name, 1), 1, left, 2 + index));
  const factory = "MT4123 ConnectX6   Mellanox Technologies";
  ["node1 HCA-1", factory, factory, "Mellanox Technologies Aggregation Node"].forEach((name, index) =>
    fabric.cable(fabric.add("Ca", name, 1), 1, right, 1 + index)
  );
  return fabric;
}
