/** The ticks that turn PortXmitWait into time. A fabric in which no port has waited is not asked. */
import { PortSamplesControl } from "../../mad/attributes/optional_counters.ts";
import { Recorder } from "../capture/recorder.ts";
import { scoutsOf } from "../capture/scouts.ts";
import { type Gathering, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import { askTicks } from "../counters/ticks.ts";
import { adaptiveRouting } from "./adaptive_routing.ts";
import { readCounters } from "./port_counters.ts";

/** Waiting is followed along other paths under adaptive routing, and a few switches tell whether that is on. */
function scoutRouting(gathering: Gathering): Promise<void> {
  const { mad, nodes, recorder: { store, signal } } = gathering;
  return adaptiveRouting.gather({
    ...gathering,
    nodes: scoutsOf(nodes.filter(({ isSwitch }) => isSwitch)),
    recorder: new Recorder(mad, store, adaptiveRouting.stored, signal),
  });
}

export const ticks = source({
  name: "ticks",
  title: "the ticks of PortXmitWait",
  stage: "tables",
  travelsByLid: true,
  isOptional: true,
  stored: [{
    attribute: PortSamplesControl,
    keyOf: ({ data }) => ({ port: PortSamplesControl.fields.portSelect.get(data!) }),
    scrub: NOTHING_TO_SCRUB,
  }],
  async gather(gathering): Promise<void> {
    const { recorder, capture, nodes, sl, depth } = gathering;
    const readings = readCounters(capture, nodes);
    const isWaiting = [...readings.values()].some((reading) => reading.count("xmitWait"));
    await Promise.all([
      askTicks(recorder, readings, sl),
      isWaiting && depth !== "snapshot" && scoutRouting(gathering),
    ]);
  },
});
