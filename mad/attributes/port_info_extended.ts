import { SUBNET_MANAGEMENT } from "../wire/classes.ts";
import { uint } from "../wire/field.ts";
import { attribute, type ValueOf } from "../wire/layout.ts";

/** The bit of its `capabilityMask` that makes the FEC fields valid. */
export const HAS_FEC_MODES = 0x1;

/** A port's forward error correction. The modifier is the port number. */
export const PortInfoExtended = attribute({
  name: "PortInfoExtended",
  class: SUBNET_MANAGEMENT,
  id: 0x33,
  bytes: 64,
}, {
  capabilityMask: uint({ at: 0, bits: 32, label: "CapMask", format: "hex" }),
  fecModeActive: uint({ at: 32, bits: 16, label: "FECModeActive" }),
  fdrFecSupported: uint({ at: 48, bits: 16, label: "FDRFECModeSupported", format: "hex" }),
  fdrFecEnabled: uint({ at: 64, bits: 16, label: "FDRFECModeEnabled", format: "hex" }),
  edrFecSupported: uint({ at: 80, bits: 16, label: "EDRFECModeSupported", format: "hex" }),
  edrFecEnabled: uint({ at: 96, bits: 16, label: "EDRFECModeEnabled", format: "hex" }),
  // libibmad reads each of these four from the other half of its 32-bit word. OpenSM has them as here.
  hdrFecSupported: uint({ at: 112, bits: 16, label: "HDRFECModeSupported", format: "hex" }),
  hdrFecEnabled: uint({ at: 128, bits: 16, label: "HDRFECModeEnabled", format: "hex" }),
  ndrFecSupported: uint({ at: 144, bits: 16, label: "NDRFECModeSupported", format: "hex" }),
  ndrFecEnabled: uint({ at: 160, bits: 16, label: "NDRFECModeEnabled", format: "hex" }),
});
export type PortInfoExtended = ValueOf<typeof PortInfoExtended>;
