/** Every check. They run in this order, causes before their effects, so that each can leave out what is explained. */
import type { Check } from "./check.ts";
import balance from "./routes/balance.ts";
import baseline from "./cabling/baseline.ts";
import ber from "./hardware/ber.ts";
import changes from "./cabling/changes.ts";
import congestion from "./links/congestion.ts";
import creditLoops from "./routes/credit_loops.ts";
import errors from "./links/errors.ts";
import firmware from "./hardware/firmware.ts";
import flapping from "./links/flapping.ts";
import guids from "./subnet/guids.ts";
import hardware from "./hardware/hardware.ts";
import islands from "./cabling/islands.ts";
import job from "./routes/job.ts";
import lids from "./subnet/lids.ts";
import links from "./links/links.ts";
import multicast from "./routes/multicast.ts";
import names from "./subnet/names.ts";
import optics from "./hardware/optics.ts";
import partitions from "./subnet/partitions.ts";
import plan from "./cabling/plan.ts";
import planes from "./cabling/planes.ts";
import routes from "./routes/routes.ts";
import settings from "./links/settings.ts";
import silent from "./subnet/silent.ts";
import sm from "./subnet/sm.ts";
import speed from "./links/speed.ts";
import structure from "./cabling/structure.ts";

export const CHECKS: readonly Check[] = [
  silent,
  changes,
  sm,
  guids,
  islands,
  links,
  baseline,
  plan,
  planes,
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
  firmware,
  hardware,
];

/** It belongs to every live sweep, since the other findings cannot be read without it. */
export const IMPLICIT_CHECK: Check = changes;

/** What `--only` and `--skip` take. */
export const CHECK_NAMES: readonly string[] = CHECKS.filter((check) => check !== IMPLICIT_CHECK).map((
  { name },
) => name);
