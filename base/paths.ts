/** Where a path leads: through links, to a file or to one of the process's own descriptors. */

/** On a command line, this stands for standard input or standard output. */
export const STANDARD_STREAM = "-";

const OWN_DESCRIPTORS = "/proc/self/fd";
/** Linux's limit. */
const MAX_LINKS = 40;

/** What is at a path, following links; undefined if nothing can be seen there. */
export function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch {
    return undefined;
  }
}

/** The runtime rounds inode numbers as large as Lustre's, so the size and the time must agree too. */
export function isSameFile(one: Deno.FileInfo, other: Deno.FileInfo): boolean {
  return one.dev === other.dev && one.ino === other.ino && one.size === other.size &&
    one.mtime?.getTime() === other.mtime?.getTime();
}

function linkTargetOf(path: string): string | undefined {
  try {
    return Deno.lstatSync(path).isSymlink ? Deno.readLinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** `/proc/self` is itself a link, so a resolved path holds the process id. */
function descriptorAt(resolved: string): number | undefined {
  const [, folder, number] = /^(\/proc\/\d+\/fd)\/(\d+)$/.exec(resolved) ?? [];
  return folder && folder === Deno.realPathSync(OWN_DESCRIPTORS) ? Number(number) : undefined;
}

/** Follows links as far as a file, a descriptor, or a name that does not exist yet. */
export function followLinks(path: string): string {
  let current = path;
  for (let links = 0; links < MAX_LINKS; links++) {
    const nameAt = current.lastIndexOf("/") + 1;
    const parent = current.slice(0, nameAt) || ".";
    if (!statOf(parent)) break;
    const folder = Deno.realPathSync(parent).replace(/\/?$/, "/");
    const resolved = folder + current.slice(nameAt);
    const target = descriptorAt(resolved) === undefined ? linkTargetOf(resolved) : undefined;
    if (target === undefined) return resolved;
    current = target.startsWith("/") ? target : folder + target;
  }
  return current;
}

/** The descriptor that `/dev/stdout`, `/dev/fd/3` or a link to one of them stands for. */
export function descriptorOf(path: string): number | undefined {
  return descriptorAt(followLinks(path));
}

export function isStandardInput(path: string): boolean {
  return path === STANDARD_STREAM || descriptorOf(path) === 0;
}

/** A path that leads to an open file, whatever happens to its name meanwhile. */
export function pathOfOpenFile(file: Deno.FsFile): string {
  const info = file.statSync();
  const paths = Array.from(Deno.readDirSync(OWN_DESCRIPTORS), ({ name }) => `${OWN_DESCRIPTORS}/${name}`);
  return paths.find((path) => {
    const candidate = statOf(path);
    return candidate && isSameFile(candidate, info);
  })!;
}
