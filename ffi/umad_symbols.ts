import { lazy } from "../base/lazy.ts";
import { openLibrary } from "./library.ts";

const SYMBOLS = {
  umad_get_ca_device_list: { parameters: [], result: "pointer" },
  umad_free_ca_device_list: { parameters: ["pointer"], result: "void" },
  // (const char *ca_name, int portnum)
  umad_open_port: { parameters: ["buffer", "i32"], result: "i32" },
  umad_close_port: { parameters: ["i32"], result: "i32" },
  umad_size: { parameters: [], result: "usize" },
  // (int fd, int mgmt_class, int mgmt_version, uint8_t rmpp_version, long method_mask[])
  umad_register: { parameters: ["i32", "i32", "i32", "u8", "buffer"], result: "i32" },
  // (int fd, int mgmt_class, uint8_t rmpp_version, uint8_t oui[3], long method_mask[])
  umad_register_oui: { parameters: ["i32", "i32", "u8", "buffer", "buffer"], result: "i32" },
  // (int fd, int agent, void *umad, int length, int timeout_ms, int retries)
  umad_send: { parameters: ["i32", "i32", "buffer", "i32", "i32", "i32"], result: "i32" },
  // (int fd, void *umad, int *length, int timeout_ms)
  umad_recv: { parameters: ["i32", "buffer", "buffer", "i32"], result: "i32" },
  // (int fd, int timeout_ms)
  umad_poll: { parameters: ["i32", "i32"], result: "i32" },
} as const;

export type UmadSymbols = Deno.DynamicLibrary<typeof SYMBOLS>["symbols"];

const library = lazy(() => openLibrary("libibumad.so.3", "libibumad3", SYMBOLS));

/** libibumad, loaded on first use. */
export function libibumad(): UmadSymbols {
  return library().symbols;
}

/** Offsets and sizes on 64-bit Linux, by C type and member. A test compares them with the headers. */
export const UMAD_LAYOUTS = {
  "struct umad_device_node": { next: 0, ca_name: 8, sizeof: 16 },
  "ib_user_mad_t": {
    "agent_id": 0,
    "status": 4,
    "addr.qpn": 20,
    "addr.qkey": 24,
    "addr.lid": 28,
    "addr.sl": 30,
    "addr.path_bits": 31,
    "addr.grh_present": 32,
    "addr.gid_index": 33,
    "addr.hop_limit": 34,
    "addr.traffic_class": 35,
    "addr.gid": 36,
    "addr.flow_label": 52,
    "addr.pkey_index": 56,
    "sizeof": 64,
  },
} as const;
