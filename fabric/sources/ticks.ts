/** The ticks that turn PortXmitWait into time. A fabric in which no port has waited is not asked. */
import { PortSamplesControl } from "../../mad/attributes/optional_counters.ts";
import { NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import { askTicks } from "../counters/ticks.ts";
import { readCounters } from "./port_counters.ts";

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
  gather: ({ recorder, capture, nodes, sl }) => askTicks(recorder, readCounters(capture, nodes), sl),
});
