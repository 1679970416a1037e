/** `make run`: the links of the attached fabric or, with no InfiniBand port, those of the sample. */
import { statOf } from "../base/files.ts";
import { dispatch } from "../cli/dispatch.ts";
import { carry, MissingLibraryError } from "../ffi/library.ts";
import {
  choosePort,
  listLocalDevices,
  LocalPortError,
  NoInfiniBandError,
} from "../mad/transport/local_ports.ts";
import { readCargo } from "./cargo.ts";

const [architecture, libraries] = Deno.args;

function hasPort(mayFetch: boolean): boolean {
  try {
    choosePort(listLocalDevices());
  } catch (error) {
    if (error instanceof NoInfiniBandError) return false;
    // iblinkinfo will say what is wrong with a port that is there.
    if (error instanceof LocalPortError) return true;
    if (!(error instanceof MissingLibraryError)) throw error;
    if (!statOf("/sys/class/infiniband")) return false;
    const fetch = new Deno.Command("scripts/fetch-libraries", {
      args: [architecture, libraries],
      stderr: "inherit",
    });
    if (!mayFetch || !(statOf(libraries) || fetch.outputSync().success)) return true;
    carry(readCargo(libraries));
    return hasPort(false);
  }
  return true;
}

const fabric = hasPort(true) ? [] : ["--fabric", "sample"];
if (fabric.length) {
  console.log("This machine has no InfiniBand port, so these are the links of the bundled sample fabric.\n");
}
const status = await dispatch("ibtool", ["iblinkinfo", ...fabric], {
  stdout: Deno.stdout,
  stderr: Deno.stderr,
});
if (status === 0) {
  console.log(`\n${fabric.length ? "That was the sample fabric. " : ""}To learn what is wrong with it:\n`);
  console.log(`  make build && dist/ibtool ${["check", ...fabric].join(" ")}`);
}
Deno.exit(status);
