/** `exporter --local`: the metrics and the findings of this machine's own ports. */
import { IbtoolError } from "../../base/errors.ts";
import { monotonicMs } from "../../base/time.ts";
import { Exposition, labels } from "../../fabric/render/prometheus/exposition.ts";
import { writeFindingMetrics } from "../../fabric/render/prometheus/findings.ts";
import { BYTES_PER_PORT } from "../../fabric/render/prometheus/metrics.ts";
import { diagnoseHost, hostEvidenceOf } from "../../rdma/check/diagnose.ts";
import type { HostDemands, HostEvidence } from "../../rdma/check/finding.ts";
import {
  countsToKeep,
  type HostState,
  hostStateText,
  linksToKeep,
  readHostState,
} from "../../rdma/check/state.ts";
import { readHostFacts } from "../../rdma/host/facts.ts";
import { hostPorts, whyNoPort } from "../../rdma/host/ports.ts";
import type { Context } from "../core/context.ts";
import type { Collector } from "./collector.ts";
import { writeLocalPorts } from "./local_metrics.ts";

/** From the first new error, errors add up for this long: so a trickle passes its limit, and someone sees the alert. */
const NEW_ERRORS_MS = 3600_000;

function nextState(evidence: HostEvidence): HostState {
  const earlier = evidence.state?.earlier;
  const now = { ...countsToKeep(evidence), links: linksToKeep(evidence, false) };
  if (!earlier || Date.parse(now.time) - Date.parse(earlier.time) >= NEW_ERRORS_MS) return now;
  const hasChanged = Object.entries(earlier.ports).some(([key, counts = {}]) =>
    Object.entries(counts).some(([file, count]) => (now.ports[key]?.[file] ?? count) !== count)
  );
  return hasChanged ? { ...now, time: earlier.time, ports: { ...now.ports, ...earlier.ports } } : now;
}

export function localCollector(
  options: HostDemands & { readonly state?: string },
  context: Context,
): Collector {
  const { device, port, expect, ignore, state } = options;
  const demands = { device, port, expect, ignore };
  const noPort = whyNoPort(options);
  if (hostPorts(options).length === 0) throw new IbtoolError(noPort);
  let earlier = state === undefined ? undefined : readHostState(state);
  /** Makes this the state that later sweeps are compared with, and gives what went wrong. */
  const remember = (next: HostState): string[] => {
    earlier = next;
    try {
      if (state !== undefined) context.save(state, hostStateText(next));
      return [];
    } catch (error) {
      if (!(error instanceof IbtoolError)) throw error;
      return [error.message];
    }
  };
  return (format) => {
    const start = monotonicMs();
    // A service's own limit on locked memory says nothing of a job's.
    const host = { ...readHostFacts({ device, port, isThorough: true }), memlock: undefined };
    const { ports } = host;
    const evidence = hostEvidenceOf(host, demands, { earlier });
    const { findings, checked, unchecked } = diagnoseHost(evidence);
    const problems = remember(nextState(evidence));
    const out = new Exposition(BYTES_PER_PORT * (ports.length + 5), format);
    writeLocalPorts(out, ports);
    writeFindingMetrics(
      out,
      findings.map((finding) => ({ ...finding, subject: "host" })),
      new Map([
        ...checked.map((check) => [check, ports.length > 0] as const),
        ...unchecked.map(({ check }) => [check, false] as const),
      ]),
    );
    out.metric("infiniband_exporter_last_execution", "The Unix time of the latest sweep.")
      .sample(labels({ collector: "local" }), Math.floor(Date.now() / 1000));
    return Promise.resolve({
      metrics: out.bytes,
      seconds: (monotonicMs() - start) / 1000,
      ports: ports.length,
      findings: findings.length,
      problems: ports.length ? problems : [noPort],
      hasFailed: ports.length === 0,
    });
  };
}
