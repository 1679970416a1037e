/** Enables ports, some of which come within reach only once the links of others are up. */
import { IbtoolError } from "../../base/errors.ts";
import { nextTurn } from "../../base/time.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { awaitPort, readUnchanged, setDisabled } from "./port_state.ts";
import type { WantedPort } from "./wanted.ts";

/** An optical link can take most of a minute to train. */
export const TRAINING_SECONDS = 90;
/** A Set that fails, as when the fabric changes under it, is tried again after a new scan, so many times. */
const MOST_RETRIES = 2;

/** What `drain` and `undrain` work with. */
export interface Workbench {
  readonly mad: MadClient;
  readonly names: NameMap;
  scan(): Promise<Topology>;
  /** How long a link may take to come up. */
  readonly waitSeconds: number;
  /** Stops the work between two Sets. */
  readonly signal?: AbortSignal;
}

export interface Enabling {
  /** In the order of their Sets, each from the scan in which it was found. */
  readonly enabled: FabricPort[];
  /** Those that stayed out of reach, or did not take the Set. */
  left: WantedPort[];
  /** Why a Set failed, if one of `left` is there for that reason. */
  failure?: string;
}

/** Gives a signal its turn. */
export async function isInterrupted({ signal }: Workbench): Promise<boolean> {
  await nextTurn();
  return signal?.aborted === true;
}

/** Enables those of `work.left` that one scan shows, and gives them. */
async function enableVisible(bench: Workbench, topology: Topology, work: Enabling): Promise<FabricPort[]> {
  const { mad, names } = bench;
  const before = work.enabled.length;
  work.failure = undefined;
  for (const wanted of [...work.left]) {
    const port = wanted.findIn(topology);
    if (!port?.isRead || await isInterrupted(bench)) continue;
    try {
      // A switch that has restarted has enabled its own ports.
      if (port.isDisabled) {
        await setDisabled(mad, port, await readUnchanged(mad, port, names), false);
        work.enabled.push(port);
      }
      work.left = work.left.filter((other) => other !== wanted);
    } catch (error) {
      if (!(error instanceof IbtoolError)) throw error;
      work.failure = error.message;
    }
  }
  return work.enabled.slice(before);
}

/** `topology` is a scan that has just been made. */
export async function enablePorts(
  bench: Workbench,
  topology: Topology,
  wanted: readonly WantedPort[],
): Promise<Enabling> {
  const { mad, waitSeconds, signal } = bench;
  const work: Enabling = { enabled: [], left: [...wanted] };
  let retries = MOST_RETRIES;
  for (let seen = topology;; seen = await bench.scan()) {
    const enabled = await enableVisible(bench, seen, work);
    if (enabled.length === 0) retries = work.failure ? retries - 1 : -1;
    if (work.left.length === 0 || retries < 0 || signal?.aborted) return work;
    const isOver = (port: FabricPort): boolean => port.isLinkUp || signal?.aborted === true;
    await Promise.all(enabled.map((port) => awaitPort(mad, port, waitSeconds, isOver)));
  }
}
