import { MIB, readText } from "../../base/files.ts";
import { type Option, value } from "./command.ts";

/** PBS gives a line to each process of a job. */
const MAX_HOST_FILE_BYTES = 64 * MIB;

/** `--hosts`: a host list or, as in Slurm, the path of a host file. A file's list may be too long for an argument. */
export function hostsOption(help: string): Option<string | undefined> {
  return value(
    "--hosts <list>",
    `${help}; a list such as gpu[001-016], or a host file such as ./hosts`,
    (text) => /^\.{0,2}\//.test(text) ? readText(text, MAX_HOST_FILE_BYTES) : text,
  );
}
