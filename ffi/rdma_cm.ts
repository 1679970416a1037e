/** The kernel's connection manager, through its device file: one `write` for each command. */
import { monotonicMs } from "../base/time.ts";
import { Descriptor, DESCRIPTOR_CONSTANTS, type Reasons, SystemError } from "./descriptors.ts";
import { Errno, firstReadable } from "./libc.ts";
import { decodeSocketAddress, ipText } from "./socket_address.ts";

export const CM_CONSTANTS = {
  RDMA_USER_CM_CMD_CREATE_ID: 0,
  RDMA_USER_CM_CMD_RESOLVE_IP: 3,
  RDMA_USER_CM_CMD_RESOLVE_ROUTE: 4,
  RDMA_USER_CM_CMD_QUERY_ROUTE: 5,
  RDMA_USER_CM_CMD_GET_EVENT: 12,
  RDMA_USER_CM_CMD_SET_OPTION: 14,
  RDMA_PS_TCP: 0x106,
  RDMA_OPTION_ID: 0,
  RDMA_OPTION_ID_TOS: 0,
} as const;

export const CmEvent = { ADDR_RESOLVED: 0, ROUTE_RESOLVED: 2 } as const;

export const CM_LAYOUTS = {
  "struct rdma_ucm_cmd_hdr": { cmd: 0, in: 4, out: 6, sizeof: 8 },
  "struct rdma_ucm_create_id": { uid: 0, response: 8, ps: 16, sizeof: 24 },
  "struct rdma_ucm_create_id_resp": { id: 0, sizeof: 4 },
  "struct rdma_ucm_set_option": { optval: 0, id: 8, level: 12, optname: 16, optlen: 20, sizeof: 24 },
  "struct rdma_ucm_resolve_ip": { src_addr: 0, dst_addr: 28, id: 56, timeout_ms: 60, sizeof: 64 },
  "struct rdma_ucm_resolve_route": { id: 0, timeout_ms: 4, sizeof: 8 },
  "struct rdma_ucm_get_event": { response: 0, sizeof: 8 },
  "struct rdma_ucm_event_resp": { event: 12, status: 16, sizeof: 336 },
  "struct rdma_ucm_query": { response: 0, id: 8, sizeof: 16 },
  "struct rdma_ucm_query_route_resp": {
    node_guid: 0,
    ib_route: 8,
    src_addr: 136,
    dst_addr: 164,
    num_paths: 192,
    port_num: 196,
    ibdev_index: 200,
    sizeof: 208,
  },
  "struct ib_user_path_rec": {
    dgid: 0,
    sgid: 16,
    dlid: 32,
    slid: 34,
    flow_label: 40,
    mtu: 48,
    pkey: 52,
    hop_limit: 54,
    traffic_class: 55,
    sl: 57,
    sizeof: 64,
  },
} as const;

export interface CmPath {
  readonly sourceGid: string;
  readonly destinationGid: string;
  readonly sourceLid: number;
  readonly destinationLid: number;
  readonly trafficClass: number;
  readonly sl: number;
  readonly flowLabel: number;
  readonly hopLimit: number;
  readonly pkey: number;
  /** In bytes. */
  readonly mtu: number;
}

export interface CmRoute {
  readonly nodeGuid: bigint;
  /** Older kernels give only the GUID. */
  readonly deviceIndex?: number;
  readonly port: number;
  readonly source?: string;
  readonly destination?: string;
  /** iWARP has none. */
  readonly path?: CmPath;
}

const C = CM_CONSTANTS;
const { "struct rdma_ucm_cmd_hdr": HEADER, "struct rdma_ucm_event_resp": EVENT } = CM_LAYOUTS;
const NO_INDEX = 0xffffffff;
/** How long after its own timeout the kernel may take to report it. */
const GRACE_MS = 1000;

/** One identifier, which ends when its file is closed. It never connects, so the far end sees no request. */
export class CmId implements Disposable {
  // The kernel is given this buffer's address, for replies and the option's value, so it lasts as long as the id.
  readonly #shared = new DataView(new ArrayBuffer(EVENT.sizeof));
  readonly #address = BigInt(
    Deno.UnsafePointer.value(Deno.UnsafePointer.of(new Uint8Array(this.#shared.buffer))),
  );
  readonly #file = Descriptor.open(
    "/dev/infiniband/rdma_cm",
    DESCRIPTOR_CONSTANTS.O_RDWR | DESCRIPTOR_CONSTANTS.O_NONBLOCK,
    {
      ENOENT: "it is missing; run `modprobe rdma_ucm`, or pass it into the container",
      EACCES: "permission denied; run as root, or give the file mode 0666 as udev does",
    },
  );
  readonly #id: number;

  constructor() {
    const { "struct rdma_ucm_create_id": CREATE, "struct rdma_ucm_create_id_resp": CREATED } = CM_LAYOUTS;
    try {
      this.#command("create a connection-manager id", C.RDMA_USER_CM_CMD_CREATE_ID, CREATE, (body) => {
        // The kernel drops the events of an id whose tag is 0.
        body.setBigUint64(CREATE.uid, 1n, true);
        body.setBigUint64(CREATE.response, this.#address, true);
        body.setUint16(CREATE.ps, C.RDMA_PS_TCP, true);
      });
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
    this.#id = this.#shared.getUint32(CREATED.id, true);
  }

  setTypeOfService(value: number): void {
    const OPTION = CM_LAYOUTS["struct rdma_ucm_set_option"];
    this.#shared.setUint8(0, value);
    this.#command("set the type of service", C.RDMA_USER_CM_CMD_SET_OPTION, OPTION, (body) => {
      body.setBigUint64(OPTION.optval, this.#address, true);
      body.setUint32(OPTION.id, this.#id, true);
      body.setUint32(OPTION.level, C.RDMA_OPTION_ID, true);
      body.setUint32(OPTION.optname, C.RDMA_OPTION_ID_TOS, true);
      body.setUint32(OPTION.optlen, 1, true);
    });
  }

  /** `source` and `destination` are socket addresses. */
  resolveAddress(source: Uint8Array | undefined, destination: Uint8Array, step: ResolutionStep): void {
    const RESOLVE = CM_LAYOUTS["struct rdma_ucm_resolve_ip"];
    this.#command(step.action, C.RDMA_USER_CM_CMD_RESOLVE_IP, RESOLVE, (body) => {
      const bytes = new Uint8Array(body.buffer, body.byteOffset);
      bytes.set(source ?? [], RESOLVE.src_addr);
      bytes.set(destination, RESOLVE.dst_addr);
      body.setUint32(RESOLVE.id, this.#id, true);
      body.setUint32(RESOLVE.timeout_ms, step.timeoutMs, true);
    }, step.reasons);
    this.#expect(CmEvent.ADDR_RESOLVED, step);
  }

  resolveRoute(step: ResolutionStep): void {
    const RESOLVE = CM_LAYOUTS["struct rdma_ucm_resolve_route"];
    this.#command(step.action, C.RDMA_USER_CM_CMD_RESOLVE_ROUTE, RESOLVE, (body) => {
      body.setUint32(RESOLVE.id, this.#id, true);
      body.setUint32(RESOLVE.timeout_ms, step.timeoutMs, true);
    }, step.reasons);
    this.#expect(CmEvent.ROUTE_RESOLVED, step);
  }

  route(): CmRoute {
    const { "struct rdma_ucm_query": QUERY, "struct rdma_ucm_query_route_resp": ROUTE } = CM_LAYOUTS;
    const reply = this.#shared;
    const bytes = new Uint8Array(reply.buffer);
    reply.setUint32(ROUTE.ibdev_index, NO_INDEX);
    this.#command("read the route", C.RDMA_USER_CM_CMD_QUERY_ROUTE, QUERY, (body) => {
      body.setBigUint64(QUERY.response, this.#address, true);
      body.setUint32(QUERY.id, this.#id, true);
    });
    const deviceIndex = reply.getUint32(ROUTE.ibdev_index, true);
    return {
      nodeGuid: reply.getBigUint64(ROUTE.node_guid),
      deviceIndex: deviceIndex === NO_INDEX ? undefined : deviceIndex,
      port: bytes[ROUTE.port_num],
      source: decodeSocketAddress(bytes.subarray(ROUTE.src_addr))?.address,
      destination: decodeSocketAddress(bytes.subarray(ROUTE.dst_addr))?.address,
      path: reply.getUint32(ROUTE.num_paths, true) ? decodePath(bytes.slice(ROUTE.ib_route)) : undefined,
    };
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
  }

  #command(
    action: string,
    command: number,
    { sizeof }: { sizeof: number },
    fill: (body: DataView) => void,
    reasons?: Reasons,
  ): void {
    const buffer = new ArrayBuffer(HEADER.sizeof + sizeof);
    const header = new DataView(buffer);
    header.setUint32(HEADER.cmd, command, true);
    header.setUint16(HEADER.in, sizeof, true);
    header.setUint16(HEADER.out, this.#shared.byteLength, true);
    fill(new DataView(buffer, HEADER.sizeof));
    this.#file.write(new Uint8Array(buffer), action, reasons);
  }

  #expect(event: number, { action, timeoutMs, reasons }: ResolutionStep): void {
    const GET = CM_LAYOUTS["struct rdma_ucm_get_event"];
    const deadline = monotonicMs() + timeoutMs + GRACE_MS;
    while (firstReadable([this.#file.number], Math.max(0, Math.ceil(deadline - monotonicMs()))) < 0) {
      if (monotonicMs() >= deadline) throw new SystemError(action, Errno.ETIMEDOUT, reasons);
    }
    this.#command(action, C.RDMA_USER_CM_CMD_GET_EVENT, GET, (body) => {
      body.setBigUint64(GET.response, this.#address, true);
    });
    if (this.#shared.getUint32(EVENT.event, true) === event) return;
    // Every other event carries an error number, but for the removal of the device.
    const errno = Math.abs(this.#shared.getInt32(EVENT.status, true)) || Errno.ENODEV;
    throw new SystemError(action, errno, reasons);
  }
}

/** A resolution: how long it may take, and how to word its failure. */
export interface ResolutionStep {
  readonly action: string;
  readonly timeoutMs: number;
  readonly reasons: Reasons;
}

function decodePath(bytes: Uint8Array): CmPath {
  const PATH = CM_LAYOUTS["struct ib_user_path_rec"];
  const view = new DataView(bytes.buffer);
  return {
    sourceGid: ipText(bytes.subarray(PATH.sgid, PATH.sgid + 16)),
    destinationGid: ipText(bytes.subarray(PATH.dgid, PATH.dgid + 16)),
    sourceLid: view.getUint16(PATH.slid),
    destinationLid: view.getUint16(PATH.dlid),
    trafficClass: bytes[PATH.traffic_class],
    sl: bytes[PATH.sl],
    flowLabel: view.getUint32(PATH.flow_label),
    hopLimit: bytes[PATH.hop_limit],
    pkey: view.getUint16(PATH.pkey),
    mtu: 128 << view.getUint32(PATH.mtu, true),
  };
}
