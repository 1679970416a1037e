/** `ibis_opts`. */
import { text, uint, uint64 } from "../../mad/wire/field.ts";
import { Layout } from "../../mad/wire/layout.ts";
import { boolean, packed, string } from "./members.ts";
import type { ObjectType } from "./objects.ts";

export const ShellOptions = new Layout("ibis_opts", 1056, {
  singleThread: uint({ at: 0, bits: 8 }),
  forceLogFlush: uint({ at: 8, bits: 8 }),
  logFlags: uint({ at: 16, bits: 8 }),
  smKey: uint64({ at: 64, secret: true }),
  mKey: uint64({ at: 128, secret: true }),
  vendorKey: uint64({ at: 192, secret: true }),
  logFile: text({ at: 256, bytes: 1024 }),
});

const { fields } = ShellOptions;

export const OPTIONS_CLASS: ObjectType = {
  name: "ibis_opt_t",
  global: "ibis_opts",
  bytes: ShellOptions.bytes,
  offline: true,
  members: {
    single_thread: boolean(fields.singleThread),
    force_log_flush: boolean(fields.forceLogFlush),
    log_flags: packed(fields.logFlags),
    log_file: string(fields.logFile),
    sm_key: packed(fields.smKey),
    m_key: packed(fields.mKey),
    v_key: packed(fields.vendorKey),
  },
};
