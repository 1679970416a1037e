/** The codes by which path and multicast records give a rate and an MTU. */

/** Gb/s by rate code, whose order is not that of the rates (IBA 15.2.5.16). */
// deno-fmt-ignore
export const GBPS_BY_RATE_CODE: readonly number[] = [
  0, 0, 2.5, 10, 30, 5, 20, 40, 60, 80, 120, 14, 56, 112, 168, 25, 100, 200, 300, 28, 50, 400, 600, 800, 1200,
];

/** PortInfo has the same codes. */
export const BYTES_BY_MTU_CODE: readonly number[] = [0, 256, 512, 1024, 2048, 4096];

export const Selector = { Greater: 0, Less: 1, Exactly: 2, Best: 3 } as const;
