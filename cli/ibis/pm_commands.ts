/** The `pm` commands: port counters. */
import { PortCounters, PortCountersExtended } from "../../mad/attributes/counters.ts";
import { Method, PERFORMANCE } from "../../mad/wire/classes.ts";
import type { Outcome } from "../../mad/wire/errors.ts";
import type { Field } from "../../mad/wire/field.ts";
import { allSucceed } from "./results.ts";
import { type Shell, toLid } from "./shell.ts";
import { type Arguments, MULTI_MAX } from "./values.ts";

type LidAndPort = readonly [lid: number, port: number];
type Counters = typeof PortCounters | typeof PortCountersExtended;

const basic = PortCounters.fields;
const extended = PortCountersExtended.fields;

/** One port's element of the result. The two lists space their entries differently, and scripts match on it. */
function formatter(
  fields: Record<string, Field<number> | Field<bigint>>,
  afterValue: string,
  afterLast: string,
): (outcome: Outcome<Uint8Array>) => string {
  const columns = Object.entries(fields).map(([name, field], index) => ({
    start: `${index ? " " : "{"}{${name} `,
    field,
  }));
  return (outcome) => {
    if (!outcome.ok) return "{TARGET_ERROR : Fail to obtain port counters} ";
    let text = "";
    for (const { start, field } of columns) {
      text += `${start}${field.get(outcome.value, PERFORMANCE.dataOffset)}${afterValue}}`;
    }
    return `${text}${afterLast}} `;
  };
}

const basicText = formatter(
  {
    port_select: basic.portSelect,
    counter_select: basic.counterSelect,
    symbol_error_counter: basic.symbolErrors,
    link_error_recovery_counter: basic.linkErrorRecoveries,
    link_down_counter: basic.linkDowned,
    port_rcv_errors: basic.rcvErrors,
    port_rcv_remote_physical_errors: basic.rcvRemotePhysicalErrors,
    port_rcv_switch_relay_errors: basic.rcvSwitchRelayErrors,
    port_xmit_discard: basic.xmitDiscards,
    port_xmit_constraint_errors: basic.xmitConstraintErrors,
    port_rcv_constraint_errors: basic.rcvConstraintErrors,
    local_link_integrity_errors: basic.localLinkIntegrityErrors,
    excesive_buffer_errors: basic.excessiveBufferOverruns,
    vl15_dropped: basic.vl15Dropped,
    port_xmit_data: basic.xmitData,
    port_rcv_data: basic.rcvData,
    port_xmit_pkts: basic.xmitPackets,
    port_rcv_pkts: basic.rcvPackets,
  },
  " ",
  "",
);

const extendedText = formatter(
  {
    port_select: extended.portSelect,
    counter_select: extended.counterSelect,
    port_xmit_data: extended.xmitData,
    port_rcv_data: extended.rcvData,
    port_xmit_pkts: extended.xmitPackets,
    port_rcv_pkts: extended.rcvPackets,
    port_ucast_xmit_pkts: extended.unicastXmitPackets,
    port_ucast_rcv_pkts: extended.unicastRcvPackets,
    port_mcast_xmit_pkts: extended.multicastXmitPackets,
    port_mcast_rcv_pkts: extended.multicastRcvPackets,
  },
  "",
  " ",
);

function one(args: Arguments): LidAndPort[] {
  return [[args.number("lid", 16), args.number("port_select", 8)]];
}

function many(args: Arguments): LidAndPort[] {
  const lids = args.lids();
  const ports = args.numbers("port_select_list", 8, "decimal", lids.length);
  return lids.map((lid, index) => [lid, ports[index]]);
}

export function definePerformanceCommands(shell: Shell): void {
  const send = (attribute: Counters, method: number, targets: LidAndPort[]): Outcome<Uint8Array>[] =>
    shell.exchange(targets.map(([lid, portSelect]) => ({
      attribute,
      method,
      route: toLid(lid),
      // Both attributes start with these two fields.
      data: PortCounters.encode({ portSelect, counterSelect: 0xffff }),
    })));
  const read = (attribute: Counters, targets: LidAndPort[]): string => {
    const text = attribute === PortCounters ? basicText : extendedText;
    return send(attribute, Method.Get, targets).map(text).join("");
  };
  const clear = (targets: LidAndPort[], failure: string): number => {
    allSucceed(send(PortCounters, Method.Set, targets), failure);
    return 0;
  };
  const lists = "num lid_list port_select_list";

  shell.define("pmMultiMaxGet", () => MULTI_MAX);
  shell.define("pmGetPortCounters lid port_select", (args) => read(PortCounters, one(args)));
  shell.define(`pmGetPortCountersMulti ${lists}`, (args) => read(PortCounters, many(args)));
  shell.define(`pmGetExtPortCountersMulti ${lists}`, (args) => read(PortCountersExtended, many(args)));
  shell.define(
    "pmClrAllCounters lid port_select",
    (args) => clear(one(args), "ERROR : Fail to clear port counters"),
  );
  shell.define(
    `pmClrAllCountersMulti ${lists}`,
    (args) => clear(many(args), "ERROR : Fail to clear multiple port counters"),
  );
}
