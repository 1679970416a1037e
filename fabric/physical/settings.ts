import type { VendorKeys } from "../capture/source.ts";
import type { BerLimit } from "./ber_limits.ts";

/** What `--physical` and its fellows add to the settings of a check. */
export interface PhysicalSettings {
  /** Read the registers of every link, and not only of those that have a finding. */
  readonly physical?: boolean;
  readonly vendorKeys?: VendorKeys;
  /** These go before NVIDIA's. Of several that fit, the last counts. */
  readonly berLimits?: readonly BerLimit[];
}
