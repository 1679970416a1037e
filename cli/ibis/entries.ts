import type { Entry } from "../core/command.ts";

export const ENTRIES: readonly Entry[] = [];
