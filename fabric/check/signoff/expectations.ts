/** What a site has ordered. Comparison with peers cannot see a fabric that is evenly wrong; these can. */
import { InputError } from "../../../base/errors.ts";
import { expandHostlist } from "../../../base/lists.ts";
import { printable } from "../../../base/text.ts";
import { type Expectation, gbpsIn, parseExpectations } from "../../../diagnosis/expected_ports.ts";
import { MAX_GBPS } from "../../plan/stated_rate.ts";
import type { Acceptance } from "./acceptance.ts";

/** Each of these hosts has these ports. */
export interface HostExpectation {
  readonly hosts: string;
  readonly ports: readonly Expectation[];
}

export interface FirmwareExpectation {
  readonly psid: string;
  readonly version: string;
}

/** The configuration files of which something was applied. */
export interface AppliedSite {
  readonly files: readonly string[];
  /** The keys that were applied, such as `min_rate`. */
  readonly applied: readonly string[];
  /** Completes "Not looked at:". */
  readonly leftOut?: string;
}

/** What stated expectations add to the settings of a check. */
export interface SignoffSettings {
  readonly minRateGbps?: number;
  readonly expectedHosts?: readonly HostExpectation[];
  readonly expectedFirmware?: readonly FirmwareExpectation[];
  readonly acceptances?: readonly Acceptance[];
  readonly site?: AppliedSite;
}

export function parseMinRate(text: string): number {
  const gbps = gbpsIn(text);
  if (gbps && gbps <= MAX_GBPS) return gbps;
  throw new InputError(`the lowest rate is the Gb/s of a whole cable, such as 400, not "${printable(text)}"`);
}

/** `MT_0000000838=28.39.1002`. The version may be spelt as in the name of an image, `28_39_1002`. */
export function parseFirmware(text: string): FirmwareExpectation {
  const [, psid, version] = /^\s*([\w.-]+)\s*[=:\s]\s*v?(\d+[._]\d+[._]\d+)\s*$/i.exec(text) ?? [];
  if (psid) return { psid: psid.toUpperCase(), version: version.split(/[._]/).map(Number).join(".") };
  throw new InputError(
    `expected a PSID, = and a version, as in MT_0000000838=28.39.1002, not "${printable(text)}"`,
  );
}

/** `8x400 on gpu[001-128]`. */
export function parseHostExpectation(text: string): HostExpectation {
  const [, ports, hosts] = /^(.*?\S)\s+on\s+(.+)$/i.exec(text) ?? [];
  if (!hosts) {
    throw new InputError("expected the ports, the word on and the hosts, as in 8x400 on gpu[001-128]");
  }
  expandHostlist(hosts);
  return { hosts, ports: parseExpectations(ports) };
}
