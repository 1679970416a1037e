/** The extended attributes of files, which include their ACLs and SELinux labels. */
import { Buffer } from "node:buffer";
import { lazy } from "../base/lazy.ts";
import { checked, SystemError } from "./descriptors.ts";
import { Errno, toCString } from "./libc.ts";

const SYMBOLS = {
  // (const char *path, char *names, size_t size)
  listxattr: { parameters: ["buffer", "buffer", "usize"], result: "isize" },
  // (const char *path, const char *name, void *value, size_t size)
  getxattr: { parameters: ["buffer", "buffer", "buffer", "usize"], result: "isize" },
  // (const char *path, const char *name, const void *value, size_t size, int flags)
  setxattr: { parameters: ["buffer", "buffer", "buffer", "usize", "i32"], result: "i32" },
  // (const char *path, const char *name)
  removexattr: { parameters: ["buffer", "buffer"], result: "i32" },
} as const;

/** Linux's limit, on a value and on the list of names. */
const MAX_BYTES = 65536;

const libc = lazy(() => Deno.dlopen("libc.so.6", SYMBOLS).symbols);

function bytesFrom(
  action: string,
  fill: (room: Uint8Array<ArrayBuffer>) => number | bigint,
): Buffer<ArrayBuffer> {
  const room = Buffer.alloc(MAX_BYTES);
  return room.subarray(0, checked(action, () => fill(room)));
}

function namesOf(path: Uint8Array<ArrayBuffer>): string[] {
  try {
    const list = bytesFrom(
      "list extended attributes",
      (room) => libc().listxattr(path, room, BigInt(MAX_BYTES)),
    );
    return list.toString().split("\0").slice(0, -1);
  } catch (error) {
    if (error instanceof SystemError && error.errno === Errno.EOPNOTSUPP) return [];
    throw error;
  }
}

function attributesOf(path: Uint8Array<ArrayBuffer>): Map<string, Buffer<ArrayBuffer>> {
  return new Map(
    namesOf(path).map((name) => [
      name,
      bytesFrom(`read ${name}`, (room) => libc().getxattr(path, toCString(name), room, BigInt(MAX_BYTES))),
    ]),
  );
}

/** Leaves `to` with just those of `from`, so that an ACL inherited from its folder goes. Throws if it cannot. */
export function copyExtendedAttributes(from: string, to: string): void {
  const target = toCString(to);
  const wanted = attributesOf(toCString(from));
  const present = attributesOf(target);
  for (const name of present.keys()) {
    if (!wanted.has(name)) checked(`remove ${name}`, () => libc().removexattr(target, toCString(name)));
  }
  for (const [name, value] of wanted) {
    if (present.get(name)?.equals(value)) continue;
    checked(`set ${name}`, () => libc().setxattr(target, toCString(name), value, BigInt(value.length), 0));
  }
}
