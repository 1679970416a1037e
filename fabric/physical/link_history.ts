/** What a port's firmware says of its link: what is wrong now, and why it last went down. */
import { LinkDownPage, TroubleshootingPage } from "../../mad/vendor/mellanox/registers.ts";
import type { AttributeStore } from "../capture/store.ts";
import type { FabricNode } from "../topology/topology.ts";
import { storedRegister } from "./stored_registers.ts";

/** The firmware's own code and words. */
export type Troubleshooting = { readonly code: number; readonly message: string };

export type LastDown = {
  /** At this end, and as the far end gave it. */
  readonly reason?: string;
  readonly remoteReason?: string;
  /** Whose receiver caused it. */
  readonly blame?: "local" | "remote";
  readonly wasIntended?: boolean;
};

const NO_ISSUE = 0;
const NO_INFORMATION = 1023;
const UNPLUGGED = 1024;

/** A stuck bus, a bad EEPROM, a refused part, heat, a short, the power budget, or a fault of its own. */
const MODULE_FAULTS = [
  1025,
  1026,
  1027,
  1028,
  1029,
  1030,
  1031,
  1032,
  1035,
  1040,
  1042,
  1047,
  1048,
  1050,
  1051,
  1052,
  1053,
];

const DOWN_REASONS: Readonly<Record<number, string>> = {
  1: "an unknown reason",
  2: "a high bit error rate",
  3: "loss of block lock",
  4: "loss of alignment",
  5: "loss of FEC sync",
  6: "loss of PLL lock",
  7: "a FIFO overflow",
  8: "a false SKIP",
  9: "too many minor errors",
  10: "a retransmission timeout",
  11: "heartbeat errors",
  12: "the credit watchdog",
  13: "too many link integrity errors",
  14: "a buffer overrun",
  15: "an out-of-band command",
  16: "an out-of-band command, with a high bit error rate",
  17: "an in-band command",
  18: "an in-band command, with a high bit error rate",
  20: "a remote fault",
  21: "the far end starting to train",
  22: "a management command",
  23: "an unplugged cable",
  24: "an unreadable cable",
  25: "an overheated cable",
  26: "the cable's current",
  27: "the power budget",
  28: "fast recovery on raw BER",
  29: "fast recovery on effective BER",
  30: "fast recovery on symbol BER",
  31: "fast recovery on the credit watchdog",
  32: "the far end going to sleep",
  33: "the far end being disabled",
  34: "the far end being disabled and locked",
  35: "the far end overheating",
  36: "the far end being forced down",
  37: "a reset of the far end",
  38: "a reset",
  43: "too many link error recoveries",
  45: "too much bandwidth lost",
  46: "a fault of the external laser",
  47: "a high symbol error rate",
  60: "a reset of the module",
};
const BLAMES = [undefined, "local", "remote"] as const;
const INTENTS = [undefined, true, false];

export function isModuleFault({ code }: Troubleshooting): boolean {
  return MODULE_FAULTS.includes(code);
}

/** Undefined unless the firmware has a complaint. An empty cage is none. */
export function storedTroubleshooting(
  store: AttributeStore,
  node: FabricNode,
  local: number,
): Troubleshooting | undefined {
  const page = storedRegister(store, node, TroubleshootingPage, local);
  if (!page || [NO_ISSUE, NO_INFORMATION, UNPLUGGED].includes(page.code)) return undefined;
  return { code: page.code, message: page.message.trim() };
}

function reasonText(code: number): string | undefined {
  return code === 0 ? undefined : DOWN_REASONS[code] ?? `reason ${code}`;
}

/** Undefined for a link that has not been down. */
export function storedLastDown(store: AttributeStore, node: FabricNode, local: number): LastDown | undefined {
  const page = storedRegister(store, node, LinkDownPage, local);
  if (!page?.localReason && !page?.remoteReason) return undefined;
  return {
    reason: reasonText(page.localReason),
    remoteReason: reasonText(page.remoteReason),
    blame: BLAMES[page.blame],
    wasIntended: INTENTS[page.intent],
  };
}
