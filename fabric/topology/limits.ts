import { MIB } from "../../base/files.ts";

/** A topology, cache or snapshot. A full subnet of 49,151 LIDs takes under 100 MiB as text. */
export const MAX_FABRIC_FILE_BYTES = 256 * MIB;
/** A name map, threshold file or configuration. */
export const MAX_SETTINGS_FILE_BYTES = 16 * MIB;
/** Twice the nodes of a full subnet. */
export const MAX_NODES = 100_000;
/** Counting every port of every node, cabled or not. */
export const MAX_PORTS = 2_000_000;
