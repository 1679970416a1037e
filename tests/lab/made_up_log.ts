/** Lines as OpenSM and NVIDIA's SM write them, about a fabric from `FabricBuilder`. */
import { guidText, hex } from "../../base/text.ts";
import type { FabricBuilder } from "./fabrics.ts";

const TRAP_NAMES: Record<number, string> = {
  128: "Link state change",
  129: "Local Link integrity threshold reached",
  130: "Excessive Buffer Overrun Threshold reached",
};

export class MadeUpLog {
  lines: string[] = [];
  /** The wall clock of the log, as if it were UTC. */
  #clock = Date.parse("2025-12-09T03:00:00Z");
  #transactions = 0;
  readonly #nodes: Map<string, FabricBuilder["nodes"][number]>;

  constructor(fabric: FabricBuilder) {
    this.#nodes = new Map(fabric.nodes.map((node) => [node.name, node]));
  }

  /** `03:12:00`, or `2025-12-31T23:59:00`. */
  at(time: string): this {
    this.#clock = Date.parse(
      `${time.includes("T") ? "" : new Date(this.#clock).toISOString().slice(0, 11)}${time}Z`,
    );
    return this;
  }

  wait(seconds: number): this {
    this.#clock += 1000 * seconds;
    return this;
  }

  line(text: string, level = 2): this {
    const [, day, month, , time] = new Date(++this.#clock).toUTCString().split(" ");
    const micros = String(1000 * (this.#clock % 1000)).padStart(6, "0");
    this.lines.push(`${month} ${day} ${time} ${micros} [85AE7740] 0x${hex(level, 2)} -> ${text}`);
    return this;
  }

  portGuid(name: string): string {
    const { kind, guid } = this.#nodes.get(name)!;
    return guidText(guid + BigInt(kind !== "Switch"));
  }

  start(host = "head mlx5_0"): this {
    this.line("OpenSM 3.3.23", 3).line("OpenSM 3.3.23", 0x80).line("Entering DISCOVERING state", 0x80);
    return this.line(`osm_opensm_bind: Setting IS_SM on port ${this.portGuid(host)}`);
  }

  received(number: number, lid: number, port?: number): this {
    return this.line(
      `log_trap_info: Received Generic Notice type:1 num:${number} (${
        TRAP_NAMES[number]
      }) Producer:2 (Switch) ` +
        `from LID:${lid}${port ? ` Port ${port}` : ""} TID:0x${hex(++this.#transactions, 16)}`,
      1,
    );
  }

  /** Trap 128 from each switch. */
  traps(...switches: string[]): this {
    for (const name of switches) {
      const { lid } = this.#nodes.get(name)!;
      this.received(128, lid);
      this.line(
        `log_notice: Reporting Urgent Notice "Link state change" from switch LID ${lid}, GUID ${
          this.portGuid(name)
        }`,
      );
    }
    return this;
  }

  removed(...names: string[]): this {
    for (const name of names) {
      const { lid } = this.#nodes.get(name)!;
      this.line(`log_notice: Reporting Informational Notice "GID out of service", GID:fe80::2:c903:0:${lid}`);
      this.line(
        `drop_mgr_remove_port: Removed port with GUID:${
          this.portGuid(name)
        } LID range [${lid}, ${lid}] of node:${name}`,
      );
    }
    return this;
  }

  found(...names: string[]): this {
    for (const name of names) {
      const { lid } = this.#nodes.get(name)!;
      this.line(`log_notice: Reporting Informational Notice "GID in service", GID:fe80::2:c903:0:${lid}`);
      this.line(
        `state_mgr_report_new_ports: Discovered new port with GUID:${
          this.portGuid(name)
        } LID range [${lid},${lid}] of node: ${name}`,
      );
    }
    return this;
  }

  /** NVIDIA's line, as in `state("leaf-0", 5, "ACTIVE to DOWN")`. */
  state(name: string, port: number | string, change: string): this {
    const guid = hex(this.#nodes.get(name)!.guid);
    return this.line(
      `osm_spst_rcv_process: Switch 0x${guid} ${name} port ${port} changed state from ${change}`,
    );
  }

  timeout(route: string): this {
    this.line("log_send_error: ERR 5411: DR SMP Send completed with error (IB_TIMEOUT) -- dropping", 1);
    this.lines.push("\t\t\tMethod 0x1, Attr 0x11, TID 0x2317");
    this.line(`Received SMP on a 4 hop path: Initial path = ${route}, Return path  = 0,0,0,0,0`, 1);
    this.line(
      "sm_mad_ctrl_send_err_cb: ERR 3113: MAD completed in error (IB_TIMEOUT): SubnGet(NodeInfo), attr_mod 0x0, TID 0x2317",
      1,
    );
    return this.line(
      "sm_mad_ctrl_send_err_cb: ERR 3120: Timeout while getting attribute 0x11 (NodeInfo); Possible mis-set mkey?",
      1,
    );
  }

  refusedJoin(name: string, group = "ff12:401b:ffff::ffff:ffff"): this {
    return this.line(
      "mcmr_rcv_join_mgrp: ERR 1B12: validate_more_comp_fields, validate_port_caps, or JoinState = 0 failed for " +
        `MGID: ${group} port ${this.portGuid(name)} (${name}), sending IB_SA_MAD_STATUS_REQ_INVALID`,
      1,
    );
  }

  swept(engine = "ftree"): this {
    return this.line(`osm_ucast_mgr_process: ${engine} tables configured on all switches`).line("SUBNET UP");
  }

  /** The lines so far. The next call gives those that follow. */
  take(): string {
    return this.lines.splice(0).map((line) => line + "\n").join("");
  }
}
