import type { UmadAddress } from "../transport/transport.ts";
import type { ManagementClass } from "../wire/classes.ts";
import { RequestPacker } from "../wire/packet.ts";

/** A packet that is ready to go. The engine reuses it after the next batch. */
class Outgoing extends RequestPacker {
  managementClass!: ManagementClass;
  to!: UmadAddress;
  timeoutMs = 0;
}

/** Packets packed ahead, so that they can be sent back to back. Work between system calls runs far slower. */
export class Outbox {
  readonly packets: Outgoing[] = [];
  length = 0;

  next(): Outgoing {
    this.packets[this.length] ??= new Outgoing();
    this.length++;
    return this.packets[this.length - 1];
  }
}
