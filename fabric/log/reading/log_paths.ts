/** Where OpenSM's logs are. */
import { distinct } from "../../../base/collections.ts";
import { InputError, reasonOf } from "../../../base/errors.ts";
import { MIB, readText } from "../../../base/files.ts";
import { shortList } from "../../../base/lists.ts";
import { statOf } from "../../../base/paths.ts";

const CONFIGURATIONS = ["/etc/opensm/opensm.conf", "/etc/rdma/opensm.conf"];
/** The second is UFM's. */
const USUAL_FOLDERS = ["/var/log", "/opt/ufm/files/log"];
/** Debian puts the port's GUID in the name, and UFM's own logs lie beside OpenSM's. */
const LOG_NAME = /^opensm([._-].+)?\.log$/;
/** What `logrotate` adds to a name. */
const ROTATION_SUFFIX = /([.-]\d[\d-]*)?(\.gz|\.xz|\.bz2|\.zst)?$/;

/** The same for a log and its rotated files. */
export function unrotated(path: string): string {
  return path.replace(ROTATION_SUFFIX, "");
}

/** Lower for the newer of a log's files: the log itself, then `.1`, `.2` and so on, or dates from the latest back. */
export function rotationRank(path: string): number {
  const digits = ROTATION_SUFFIX.exec(path)![1]?.replace(/\D/g, "");
  if (!digits) return Number.MIN_SAFE_INTEGER;
  return digits.length >= "YYYYMMDD".length
    ? -Number(digits.padEnd("YYYYMMDDhhmmss".length, "0"))
    : Number(digits);
}

function logsIn(folder: string, isLog: (name: string) => boolean = (name) => LOG_NAME.test(name)): string[] {
  try {
    const names = Array.from(Deno.readDirSync(folder), ({ name }) => name).filter((name) =>
      isLog(unrotated(name))
    );
    return names.sort().map((name) => `${folder.replace(/\/$/, "")}/${name}`);
  } catch (error) {
    throw new InputError(`cannot read ${folder}: ${reasonOf(error)}`);
  }
}

/** Several logs in one folder are those of several subnets, whose LIDs must not be mixed. */
function ofOneSubnet(paths: readonly string[]): readonly string[] {
  const logs = distinct(paths.filter((path) => statOf(path)?.size).map(unrotated));
  if (logs.length <= 1) return paths;
  throw new InputError(`there are logs of several subnet managers; name one of ${shortList(logs, 8)}`);
}

function configuredLogs(configuration: string): string[] {
  if (!statOf(configuration)?.isFile) return [];
  const [, folder, own] = /^log_file\s+(\/.*\/)(\S+)/m.exec(readText(configuration, MIB)) ?? [];
  return folder && statOf(folder) ? logsIn(folder, (name) => name === own) : [];
}

function usualLogs(): readonly string[] {
  const configured = CONFIGURATIONS.map(configuredLogs).find(({ length }) => length);
  const found = configured ??
    USUAL_FOLDERS.filter(statOf).map((folder) => logsIn(folder)).find(({ length }) => length);
  if (found) return ofOneSubnet(found);
  throw new InputError(
    `there is no opensm.log in ${
      USUAL_FOLDERS.join(" or ")
    }; run this where the SM runs, or name a copy of its log`,
  );
}

/** Each file once. A folder stands for the log in it, and no path for the usual one; both with their rotated files. */
export function logPaths(given: readonly string[]): readonly string[] {
  if (given.length === 0) return usualLogs();
  return distinct(given.flatMap((path) => {
    if (!statOf(path)?.isDirectory) return path;
    const logs = ofOneSubnet(logsIn(path));
    if (logs.length === 0) throw new InputError(`the folder ${path} has no opensm.log`);
    return logs;
  }));
}
