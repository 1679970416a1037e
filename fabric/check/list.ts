/** Every check. They run in this order, causes before their effects, so that each can leave out what is explained. */
import type { Check } from "./check.ts";
import balance from "./checks/balance.ts";
import baseline from "./checks/baseline.ts";
import ber from "./checks/ber.ts";
import changes from "./checks/changes.ts";
import congestion from "./checks/congestion.ts";
import creditLoops from "./checks/credit_loops.ts";
import errors from "./checks/errors.ts";
import firmware from "./checks/firmware.ts";
import flapping from "./checks/flapping.ts";
import guids from "./checks/guids.ts";
import hardware from "./checks/hardware.ts";
import islands from "./checks/islands.ts";
import job from "./checks/job.ts";
import lids from "./checks/lids.ts";
import links from "./checks/links.ts";
import multicast from "./checks/multicast.ts";
import names from "./checks/names.ts";
import optics from "./checks/optics.ts";
import partitions from "./checks/partitions.ts";
import plan from "./checks/plan.ts";
import planes from "./checks/planes.ts";
import routes from "./checks/routes.ts";
import settings from "./checks/settings.ts";
import silent from "./checks/silent.ts";
import sm from "./checks/sm.ts";
import speed from "./checks/speed.ts";
import structure from "./checks/structure.ts";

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
