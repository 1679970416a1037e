import { uint } from "./field.ts";
import { Layout } from "./layout.ts";

export const RmppFlag = { Active: 1, First: 2, Last: 4 } as const;

/** The header of a message that may take many MADs (IBA 13.6.2.1). Offsets count from the start of the MAD. */
export const RmppHeader = new Layout("RMPP header", 36, {
  rmppVersion: uint({ at: 192, bits: 8, label: "RMPPVersion" }),
  rmppType: uint({ at: 200, bits: 8, label: "RMPPType" }),
  rmppFlags: uint({ at: 213, bits: 3, label: "RMPPFlags", format: "hex" }),
  rmppStatus: uint({ at: 216, bits: 8, label: "RMPPStatus" }),
  segment: uint({ at: 224, bits: 32, label: "SegmentNumber" }),
  payloadLength: uint({ at: 256, bits: 32, label: "PayloadLength" }),
});
