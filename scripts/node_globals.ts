/**
 * What the bundled CommonJS packages expect to find. `createRequire` would do, but it starts the whole
 * Node layer, which costs more than the rest of a short command.
 */
import childProcess from "node:child_process";
import events from "node:events";
import fs from "node:fs";
import path from "node:path";
import process from "node:process";

const MODULES: Readonly<Record<string, unknown>> = { child_process: childProcess, events, fs, path, process };

Object.assign(globalThis, {
  process,
  require: (name: string): unknown => MODULES[name.replace("node:", "")],
});
