/** Counters into a store, and out of it. */
import {
  ALL_PORTS,
  PerformanceCapability,
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import type { AttributeStore } from "../capture/capture.ts";
import type { Recorder } from "../capture/recorder.ts";
import { DETAILS } from "../classic/error_survey.ts";
import { countedPorts, type CounterName, CounterReader, CounterReading } from "../counters/sweep.ts";
import { type FabricNode, FabricPort, type Topology } from "../topology/topology.ts";

/** A reader whose every request goes on record. */
function recordingReader(recorder: Recorder, { endPorts }: Topology): CounterReader {
  const byLid = new Map<number, FabricNode>(endPorts.map((port) => [port.lid, port.node]));
  const submit: MadClient["submit"] = (request, done) =>
    recorder.mad.submit(request, (result) => {
      const { route, data } = request;
      const port = data ? PortCounters.fields.portSelect.get(data) : 0;
      if (route.kind === "lid") recorder.record(byLid.get(route.lid)!, port, request, result);
      done(result);
    });
  return new CounterReader({ submit });
}

/** The error counters, and the traffic of the ports that have had to wait, against which waiting is judged. */
export async function gatherErrorCounters(recorder: Recorder, topology: Topology): Promise<void> {
  const reader = recordingReader(recorder, topology);
  const { readings } = await reader.sweep(countedPorts(topology), { only: "errors" });
  const waiting = [...readings].filter(([, reading]) => !reading.extended && reading.count("xmitWait"));
  await reader.sweep(waiting.map(([port]) => port), { only: "traffic" });
}

/** All that the counter commands ask for: both attributes, a switch's own port, its sums, and the causes of errors. */
export async function gatherAllCounters(recorder: Recorder, topology: Topology): Promise<void> {
  const reader = recordingReader(recorder, topology);
  const { switches } = topology;
  const ports = [...countedPorts(topology), ...switches.flatMap((node) => node.ports[0] ?? [])];
  const each = await reader.sweep(ports, { bothAttributes: true });
  const summing = switches.filter((node) => {
    const info = recorder.store.get(node, PerformanceClassPortInfo, 0, 0);
    return info &&
      PerformanceClassPortInfo.fields.capabilityMask.get(info) & PerformanceCapability.AllPortSelect;
  });
  const sums = await reader.sweep(summing.map((node) => new FabricPort(node, ALL_PORTS, node.portGuid)), {
    bothAttributes: true,
  });
  await Promise.all(
    [...each.readings, ...sums.readings].flatMap(([{ node, number, lid }, reading]) =>
      Object.entries(DETAILS).filter(([counter]) => reading.count(counter as CounterName)).map((
        [, attribute],
      ) =>
        recorder.ask(node, number, {
          attribute,
          route: lidRoute(lid),
          data: PortCounters.encode({ portSelect: number }),
        })
      )
    ),
  );
}

const NO_CAPABILITIES = new Uint8Array(PerformanceClassPortInfo.bytes);

/** The ports whose counters the store holds. */
export function storedCounters(store: AttributeStore, topology: Topology): Map<FabricPort, CounterReading> {
  const readings = new Map<FabricPort, CounterReading>();
  for (const port of countedPorts(topology)) {
    const { node, number } = port;
    const reading = new CounterReading(
      store.get(node, PerformanceClassPortInfo, 0, 0) ?? NO_CAPABILITIES,
      store.get(node, PortCounters, number, 0),
      store.get(node, PortCountersExtended, number, 0),
    );
    if (reading.count("symbolErrors") !== undefined) readings.set(port, reading);
  }
  return readings;
}
