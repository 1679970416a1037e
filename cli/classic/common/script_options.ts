import { flag } from "../../core/command.ts";
import { connectionOptions } from "../../core/connection.ts";
import { scanOptions } from "../../core/scan.ts";

/** For the commands whose classic form is a script that keeps a scan on disk and reuses it. */
export const scriptOptions = {
  rescan: flag("-R, --rescan", "scan the fabric afresh (it always is)"),
  ...scanOptions,
  ...connectionOptions,
};
