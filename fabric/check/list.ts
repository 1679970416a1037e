/** Every check of a fabric. */
import { CheckList } from "../../diagnosis/check.ts";
import type { Check } from "./check.ts";
import type { Evidence } from "./evidence.ts";
import type { Findings } from "./findings.ts";
import backplane from "./links/backplane.ts";
import balance from "./routes/balance.ts";
import baseline from "./cabling/baseline.ts";
import ber from "./hardware/ber.ts";
import changes from "./cabling/changes.ts";
import congestion from "./links/congestion.ts";
import creditLoops from "./routes/credit_loops.ts";
import drift from "./subnet/drift.ts";
import errors from "./links/errors.ts";
import firmware from "./hardware/firmware.ts";
import flapping from "./links/flapping.ts";
import guids from "./subnet/guids.ts";
import hardware from "./hardware/hardware.ts";
import ipoib from "./subnet/ipoib.ts";
import islands from "./cabling/islands.ts";
import job from "./routes/job.ts";
import lids from "./subnet/lids.ts";
import links from "./links/links.ts";
import multicast from "./routes/multicast.ts";
import names from "./subnet/names.ts";
import optics from "./hardware/optics.ts";
import partitions from "./subnet/partitions.ts";
import paths from "./subnet/paths.ts";
import plan from "./cabling/plan.ts";
import planes from "./cabling/planes.ts";
import qos from "./subnet/qos.ts";
import routes from "./routes/routes.ts";
import settings from "./links/settings.ts";
import silent from "./subnet/silent.ts";
import sm from "./subnet/sm.ts";
import smLog from "./log/sm_log.ts";
import speed from "./links/speed.ts";
import structure from "./cabling/structure.ts";
import hostPorts from "./signoff/host_ports.ts";
import rates from "./signoff/rates.ts";
import versions from "./signoff/firmware_versions.ts";
import violations from "./subnet/violations.ts";

function whyUnable({ needs = [] }: Check, { capture }: Evidence): string | undefined {
  return needs.map((need) => need.whyMissing(capture)).find(Boolean);
}

export const CHECKS: CheckList<Evidence, Findings, Check> = new CheckList([
  silent,
  changes,
  sm,
  guids,
  islands,
  links,
  baseline,
  plan,
  planes,
  backplane,
  structure,
  lids,
  names,
  speed,
  settings,
  flapping,
  errors,
  ber,
  optics,
  congestion,
  routes,
  creditLoops,
  balance,
  job,
  multicast,
  partitions,
  qos,
  paths,
  ipoib,
  violations,
  drift,
  firmware,
  hardware,
  // These come last and explain nothing, so that an expectation cannot take a finding away.
  rates,
  hostPorts,
  versions,
  smLog,
], whyUnable);
