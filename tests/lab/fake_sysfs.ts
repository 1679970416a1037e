/** A machine with made-up RDMA devices, for the C tools and ours alike. A function answers what they send. */
import { hex } from "../../base/text.ts";
import { compareWithOracles, type Comparison, type Oracle } from "./classic_tools.ts";
import { BINARY, mustRun, type Result, ROOT, run, type RunOptions, Scratch } from "./process.ts";

/** Files and their contents. A null leaves one out. */
type Files = Record<string, string | null>;

export interface FakeDevice {
  readonly name: string;
  readonly guid?: bigint;
  readonly files?: Files;
  /** By port number, what differs from an active InfiniBand port. One port if left out. */
  readonly ports?: Record<number, Files>;
}

/** A packet that a program sent. */
export interface Sent {
  /** As in `mlx5_0:1`. */
  readonly port: string;
  readonly lid: number;
  readonly qp: number;
  readonly sl: number;
  readonly pkeyIndex: number;
  readonly mad: Uint8Array;
}

export interface Traffic extends Result {
  readonly sent: readonly Sent[];
}

export const ETHERNET: Files = { link_layer: "Ethernet", lid: "0x0", sm_lid: "0x0" };
export const DOWN: Files = { state: "1: DOWN", phys_state: "2: Polling", lid: "0xffff", sm_lid: "0x0" };

const HEADER_BYTES = 64, MAD_HEADER_BYTES = 24, ETIMEDOUT = 110;
const DEVICES = "/sys/class/infiniband";

function colons(value: bigint): string {
  return hex(value, 16).match(/.{4}/g)!.join(":");
}

export class FakeMachine implements Disposable {
  readonly scratch: Scratch = new Scratch();
  /** Gives the whole reply, of any length; or nothing, for a timeout. */
  answer: (sent: Sent) => Uint8Array | undefined = () => undefined;
  readonly #listeners: Deno.Listener[] = [];
  #sent: Sent[] = [];

  /** Without `umad`, the devices can be read but not opened. */
  static async create(devices: readonly FakeDevice[], { umad = true } = {}): Promise<FakeMachine> {
    const machine = new FakeMachine(), { scratch } = machine;
    scratch.write(`${DEVICES}_mad/abi_version`, "5\n");
    devices.forEach((device, index) => machine.#add(device, index, umad));
    await mustRun([
      "gcc",
      "-shared",
      "-fPIC",
      "-o",
      `${scratch.path}/fake.so`,
      `${ROOT}/tests/lab/fake_sysfs.c`,
      "-ldl",
    ]);
    return machine;
  }

  get env(): Record<string, string> {
    const { path } = this.scratch;
    return { PATH: `${Deno.env.get("PATH")}:/usr/sbin`, LD_PRELOAD: `${path}/fake.so`, FAKE_ROOT: path };
  }

  /** One at a time, or `sent` mixes their packets. */
  async run(command: readonly string[], options: RunOptions = {}): Promise<Traffic> {
    const sent = this.#sent = [];
    return { ...await run(["env", ...command], { cwd: this.scratch.path, ...options, env: this.env }), sent };
  }

  /** ibstatus is a shell script, whose `cd` no preload reaches, so it is given the folder's real path. */
  async runClassic(args: readonly string[], oracle: Oracle): Promise<Traffic> {
    if (args[0] !== "ibstatus") return await this.run(oracle.command(args));
    const script = Deno.readTextFileSync(`${oracle.sbin()}/ibstatus`).replace(
      DEVICES,
      this.scratch.path + DEVICES,
    );
    const result = await this.run(["sh", "-c", script, ...args]);
    return { ...result, stdout: result.stdout.replaceAll(this.scratch.path, "") };
  }

  /** Demands the same standard output and status of ours and of each release of the C tool. */
  assertSameAsClassic(
    args: readonly string[],
    { build = BINARY, ...comparison }: Comparison & { build?: readonly string[] } = {},
  ): Promise<{ ours: Traffic; theirs: Traffic[] }> {
    return compareWithOracles(
      args,
      comparison,
      (oracle) => this.runClassic(args, oracle),
      () => this.run([...build, ...args]),
    );
  }

  [Symbol.dispose](): void {
    for (const listener of this.#listeners) listener.close();
    this.scratch[Symbol.dispose]();
  }

  #add({ name, guid, files, ports = { 1: {} } }: FakeDevice, index: number, umad: boolean): void {
    const nodeGuid = guid ?? 0x0002c90300000000n + BigInt(index + 1) * 0x10n;
    this.#write(`${DEVICES}/${name}`, {
      node_type: "1: CA",
      fw_ver: "20.31.1014",
      hw_rev: "0x0",
      hca_type: "MT4123",
      node_guid: colons(nodeGuid),
      sys_image_guid: colons(nodeGuid),
      ...files,
    });
    for (const [number, portFiles] of Object.entries(ports)) {
      this.#write(`${DEVICES}/${name}/ports/${number}`, {
        lid: "0x7",
        lid_mask_count: "0",
        sm_lid: "0x1",
        sm_sl: "0",
        state: "4: ACTIVE",
        phys_state: "5: LinkUp",
        rate: "200 Gb/sec (4X HDR)",
        cap_mask: "0xa651e848",
        link_layer: "InfiniBand",
        "gids/0": `fe80:0000:0000:0000:${colons(nodeGuid && nodeGuid + BigInt(number))}`,
        "pkeys/0": "0xffff",
        ...portFiles,
      });
      if (!umad) continue;
      const file = `umad${this.#listeners.length}`;
      this.#write(`${DEVICES}_mad/${file}`, { ibdev: name, port: number });
      const listener = Deno.listen({ transport: "unix", path: `${this.scratch.path}/${file}` });
      this.#listeners.push(listener);
      void (async () => {
        for await (const connection of listener) void this.#serve(connection, `${name}:${number}`);
      })();
    }
  }

  #write(folder: string, files: Files): void {
    for (const [name, text] of Object.entries(files)) {
      if (text !== null) this.scratch.write(`${folder}/${name}`, text + "\n");
    }
  }

  async #serve(connection: Deno.Conn, port: string): Promise<void> {
    for (let packet; (packet = await receive(connection));) {
      const header = packet.slice(0, HEADER_BYTES), view = new DataView(header.buffer);
      const address = {
        qp: view.getUint32(20),
        lid: view.getUint16(28),
        sl: header[30],
        pkeyIndex: view.getUint16(56, true),
      };
      const sent = { port, ...address, mad: packet.slice(HEADER_BYTES) };
      this.#sent.push(sent);
      const reply = this.answer(sent), isRequest = sent.mad[3] < 0x80;
      view.setUint32(4, reply ? 0 : ETIMEDOUT, true);
      if (isRequest) await send(connection, header, reply ?? sent.mad.subarray(0, MAD_HEADER_BYTES));
    }
    connection.close();
  }
}

/** Undefined once the program has gone. */
async function readExactly(
  connection: Deno.Conn,
  length: number,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const bytes = new Uint8Array(length);
  for (let filled = 0; filled < length;) {
    const count = await connection.read(bytes.subarray(filled)).catch(() => null);
    if (count === null) return undefined;
    filled += count;
  }
  return bytes;
}

async function receive(connection: Deno.Conn): Promise<Uint8Array | undefined> {
  const length = await readExactly(connection, 4);
  return length && await readExactly(connection, new Uint32Array(length.buffer)[0]);
}

async function send(connection: Deno.Conn, header: Uint8Array, mad: Uint8Array): Promise<void> {
  const bytes = new Uint8Array(4 + header.length + mad.length);
  new DataView(bytes.buffer).setUint32(0, bytes.length - 4, true);
  bytes.set(header, 4);
  bytes.set(mad, 4 + header.length);
  // The program may end without waiting for the reply.
  for (let written = 0; written < bytes.length;) {
    written += await connection.write(bytes.subarray(written)).catch(() => Infinity);
  }
}
