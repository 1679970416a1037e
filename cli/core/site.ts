/** Stated expectations: those of the command line, and those that the site's configuration adds. */
import { distinct } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import type { Expectation } from "../../diagnosis/expected_ports.ts";
import {
  parseFirmware,
  parseMinRate,
  type SignoffSettings,
} from "../../fabric/check/signoff/expectations.ts";
import { requireSiteKeys, valuesOf, withSiteLines } from "../../fabric/check/signoff/site.ts";
import { DEFAULT_CONFIG_PATH, type SiteKey, type SiteLine } from "../../fabric/files/config.ts";
import { flag, type OptionValues, repeated, value } from "./command.ts";
import type { Context } from "./context.ts";
import { UsageError } from "./failures.ts";
import { demandOptions } from "./host_options.ts";
import { hostListOf } from "./hosts_option.ts";
import { planOptions } from "./plan_options.ts";
import { readConfig, siteFile, siteLines } from "./settings_file.ts";

export const expectationOptions = {
  minRate: value("--min-rate <gbps>", "demand at least so many Gb/s of every cable", parseMinRate),
  expect: {
    ...demandOptions.expect,
    help:
      "demand so many ports at so many Gb/s, or these devices, of each host of --hosts or with --local of this " +
      "machine: 8x400,2x200 or mlx5_[0-7]=400",
  },
  firmware: repeated(
    "--firmware <psid=version>",
    "demand this firmware of all boards with this PSID; may be repeated",
    parseFirmware,
  ),
  skipSite: flag(
    "--skip-site",
    "leave out the expectations, plan, baseline and accepted faults of the configuration",
  ),
};

/** The options that the configuration can stand in for, and those that decide whether it does. */
export interface SiteValues
  extends OptionValues<typeof expectationOptions>, OptionValues<typeof planOptions> {
  readonly config?: string;
  readonly baseline?: string;
  readonly nodeNameMap?: string;
  readonly hosts?: string;
  readonly job?: boolean;
  readonly fabric?: string;
  readonly allSubnets?: boolean;
}

const OF_PLAN: readonly SiteKey[] = ["plan", "plan_columns", "plan_sheet"];
const OF_ONE_SUBNET: readonly SiteKey[] = [...OF_PLAN, "baseline", "expect", "firmware"];

/** Why a line does not apply, as it completes "the site's plan". Names always do. */
function whyLeftOut(
  { key, source }: SiteLine,
  { skipSite, fabric, config, allSubnets }: SiteValues,
): string | undefined {
  if (key === "node_name_map") return undefined;
  if (skipSite) return "which --skip-site leaves out";
  // A saved fabric may be that of any site.
  if (fabric !== undefined && source === DEFAULT_CONFIG_PATH && config !== source) {
    return `which a file is held against only with -z ${DEFAULT_CONFIG_PATH}`;
  }
  return allSubnets && OF_ONE_SUBNET.includes(key!)
    ? "which --all-subnets cannot apply to each subnet"
    : undefined;
}

/** A file on the command line takes the place of the site's. */
function isOverridden({ key }: SiteLine, { plan, baseline, nodeNameMap }: SiteValues): boolean {
  if (key === "baseline") return baseline !== undefined;
  if (key === "node_name_map") return nodeNameMap !== undefined;
  return OF_PLAN.includes(key!) && plan.length > 0;
}

function expectedHosts(
  ports: readonly Expectation[] | undefined,
  options: SiteValues,
): SignoffSettings["expectedHosts"] {
  if (!ports) return [];
  const hosts = hostListOf(options);
  if (hosts === undefined) throw new UsageError("--expect needs --hosts, or --local");
  return [{ hosts, ports }];
}

/** The options with the site's files filled in, and all that is expected. */
export function applySite<Values extends SiteValues>(
  given: Values,
  context: Context,
): { options: Values; signoff: SignoffSettings } {
  const { config, skipSite, minRate, expect, firmware } = given;
  const stated = {
    minRateGbps: minRate,
    expectedHosts: expectedHosts(expect, given),
    expectedFirmware: firmware,
  };
  if (config !== undefined && !readConfig(config, context)) {
    throw new InputError(
      `there is no verdict without ${printable(config)}, which may state what is expected`,
    );
  }
  const all = siteLines(config, context).filter((line) => !isOverridden(line, given));
  const lines = all.filter((line) => !whyLeftOut(line, given));
  if (!skipSite) requireSiteKeys(lines);
  const keysOf = (some: readonly SiteLine[]): string[] => distinct(some.flatMap(({ key }) => key ?? []));
  const omitted = all.filter((line) => line.key && whyLeftOut(line, given));
  const files = (key: SiteKey): string[] =>
    lines.filter((line) => line.key === key).map((line) => siteFile(line, context));
  const options = {
    ...given,
    baseline: given.baseline ?? files("baseline").at(-1),
    plan: [...given.plan, ...files("plan")],
    planColumns: [
      ...given.planColumns,
      ...valuesOf(lines, "plan_columns", (text) => planOptions.planColumns.take(text, [])[0]),
    ],
    planSheet: [...given.planSheet, ...valuesOf(lines, "plan_sheet", String)],
  };
  const site = {
    files: distinct(lines.map(({ source }) => source)),
    applied: keysOf(lines),
    leftOut: omitted.length
      ? `the site's ${keysOf(omitted).join(", ")}, ${whyLeftOut(omitted[0], given)}`
      : undefined,
  };
  return { options, signoff: { ...withSiteLines(stated, lines), site } };
}
