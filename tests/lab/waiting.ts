/** Fabrics whose ports have sent and waited for given shares of some time, and what `check` makes of them. */
import { tally } from "../../base/collections.ts";
import type { Capture } from "../../fabric/capture/capture.ts";
import { diagnose } from "../../fabric/check/diagnose.ts";
import { AT_REST } from "../../fabric/discovery/steady.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { dataGbps } from "../../fabric/topology/link.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import {
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { PortSamplesControl } from "../../mad/attributes/optional_counters.ts";
import { LinearForwardingTable } from "../../mad/attributes/tables.ts";
import { healthyCapture, nodeOf, portOf } from "./health.ts";

export const SECONDS = 10;

export class WaitingFabric {
  /** Before anything was counted, and `SECONDS` later. */
  readonly start: Capture;
  readonly capture: Capture;

  /** With a `tick` of null the ports do not tell theirs. Without `isWide`, PortXmitWait has 32 bits. */
  constructor(topology, { tick = 7, isWide = true } = {}) {
    [this.start, this.capture] = [0, SECONDS].map((seconds) => {
      const capture = healthyCapture(topology);
      for (const node of capture.topology.nodes) {
        const capabilities = capture.attributes.get(node, PerformanceClassPortInfo);
        if (isWide) PerformanceClassPortInfo.encode({ capabilityMask2: 2 }, capabilities);
        for (const { number } of tick === null ? [] : node.externalPorts) {
          capture.attributes.set(
            node,
            PortSamplesControl,
            { port: number },
            PortSamplesControl.encode({ tick }),
          );
        }
      }
      return { ...capture, takenAt: new Date(1e12 + 1000 * seconds).toISOString() };
    });
  }

  count({ node, number }: FabricPort, ticks: number, words = 0, capture = this.capture): void {
    const bytes = (attribute) =>
      capture.attributes.get(capture.topology.node(node.guid)!, attribute, { port: number });
    PortCounters.encode({ xmitWait: Math.min(ticks, 2 ** 32 - 1) }, bytes(PortCounters));
    PortCountersExtended.encode(
      { xmitWait: BigInt(ticks), xmitData: BigInt(words) },
      bytes(PortCountersExtended),
    );
  }

  spend(port: FabricPort, sent: number, waited: number, bytesPerTick = 8): void {
    const bytes = SECONDS * dataGbps(port)! * 1e9 / 8;
    this.count(port, Math.round(waited * bytes / bytesPerTick), Math.round(sent * bytes / 4));
  }

  /**
   * Hosts that send all they can to one that takes this share of its rate. Each port on the way sends its part of that,
   * and waits for the rest of the time. Returns those ports, from the first sender on.
   */
  flood(senders: readonly string[], target: string, taken: number): FabricPort[] {
    const forwarding = new Forwarding(this.capture);
    const ways = senders.map((name) =>
      forwarding.path(portOf(this.capture, name), portOf(this.capture, target)).exits
    );
    const flows = tally(ways.flat());
    for (const [port, count] of flows) {
      const sent = taken * count / senders.length;
      this.spend(port, sent, 1 - sent);
    }
    return [...flows.keys()];
  }

  route(from: string, target: string, exit: number): void {
    this.capture.attributes.table(
      nodeOf(this.capture, from),
      LinearForwardingTable,
    )![portOf(this.capture, target).lid] = exit;
  }

  /** As `check --interval` sees it. */
  overInterval(settings = {}) {
    const live = { localPort: {}, unrest: AT_REST, interval: { start: this.start, seconds: SECONDS } };
    return diagnose(this.capture, { names: new NameMap(), only: ["congestion"], ...settings }, live);
  }
}
