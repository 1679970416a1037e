/** One of Debian's kernels under QEMU, with no network. It sees this machine's files, and cannot change them. */
import { Buffer } from "node:buffer";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { mustRun, type Result, ROOT, Scratch } from "./process.ts";

const PACKAGES = { "6.12": "linux-image-6.12-amd64", "6.1": "linux-image-amd64" } as const;
const CACHE = `${Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/.cache`}/ibtool-lab`;
const PATIENCE_MS = 600_000;

/** Where the guest finds the checkout. */
export const GUEST_ROOT = "/run/checkout";

/** Further arguments for QEMU, and further parameters for the kernel. */
interface Hardware {
  readonly devices?: readonly string[];
  readonly parameters?: string;
}

export class Guest implements AsyncDisposable {
  /** The guest reads these files at the same paths, but remembers them: write each name once. */
  readonly scratch: Scratch;
  readonly #qemu: Deno.ChildProcess;
  readonly #requests: WritableStreamDefaultWriter<Uint8Array>;
  readonly #replies: AsyncIterator<string>;

  /** No RDMA module is loaded yet. `ibtool` is the binary, and `/run/work` the working folder. */
  static async boot(version: keyof typeof PACKAGES, hardware: Hardware = {}): Promise<Guest> {
    const kernel = `${CACHE}/linux-${version}`;
    await mustRun([`${ROOT}/tests/lab/kernel-fetch`, PACKAGES[version], kernel], { timeoutMs: 900_000 });
    const scratch = new Scratch();
    await mustRun([`${ROOT}/tests/lab/kernel-initrd`, kernel, scratch.path]);
    const guest = new Guest(kernel, scratch, hardware);
    await guest.#reply();
    await guest.must(`cp ${GUEST_ROOT}/dist/ibtool /run/bin/`);
    return guest;
  }

  private constructor(
    readonly kernel: string,
    scratch: Scratch,
    { devices = [], parameters = "" }: Hardware,
  ) {
    this.scratch = scratch;
    const shares = Object.entries({ host: "/", checkout: ROOT, kernel }).flatMap(([tag, path]) => [
      "-virtfs",
      `local,path=${
        path.replaceAll(",", ",,")
      },mount_tag=${tag},security_model=none,readonly=on,multidevs=remap`,
    ]);
    this.#qemu = new Deno.Command("qemu-system-x86_64", {
      args: [
        ..."-accel tcg -cpu max -m 2048 -smp 2 -nodefaults -display none -no-reboot -nic none".split(" "),
        ...devices,
        ..."-device virtio-serial -chardev stdio,id=jobs -device virtserialport,chardev=jobs".split(" "),
        ...["-serial", `file:${this.scratch.path}/console`, ...shares],
        ...["-kernel", `${kernel}/vmlinuz`, "-initrd", `${scratch.path}/initrd`],
        ...["-append", `console=ttyS0 quiet panic=-1 mitigations=off no_timer_check ${parameters}`],
      ],
      stdin: "piped",
      stdout: "piped",
    }).spawn();
    this.#requests = this.#qemu.stdin.getWriter();
    this.#replies = createInterface(Readable.from(this.#qemu.stdout))[Symbol.asyncIterator]();
  }

  /** Runs a bash script as root, under `set -e`. `await COMMAND` repeats a command until it succeeds. */
  async run(script: string): Promise<Result> {
    await this.#requests.write(Buffer.from(Buffer.from(script).toString("base64") + "\n"));
    const [status, ...streams] = (await this.#reply()).split(" ");
    const [stdout, stderr] = streams.map((text) => Buffer.from(text, "base64").toString());
    return { status: Number(status), stdout, stderr };
  }

  /** Builds a C file of the lab as a module of this kernel, and loads it. */
  async load(source: string): Promise<void> {
    const script = `${ROOT}/tests/lab/kernel-module`;
    await mustRun([script, this.kernel, `${ROOT}/tests/lab/${source}`, this.scratch.path], {
      timeoutMs: 900_000,
    });
    await this.must(`insmod ${this.scratch.path}/module/${source.replace(/c$/, "ko")}`);
  }

  /** As {@link run}, but throws unless the script succeeds. Returns its output. */
  async must(script: string): Promise<string> {
    const { status, stdout, stderr } = await this.run(script);
    if (status !== 0) throw new Error(`${script}\nexited with ${status}:\n${stderr}${stdout.slice(-2000)}`);
    return stdout;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#requests.close().catch(() => {});
    await this.#qemu[Symbol.asyncDispose]();
    await this.#replies.return?.();
    this.scratch[Symbol.dispose]();
  }

  async #reply(): Promise<string> {
    const timer = setTimeout(() => this.#qemu.kill("SIGKILL"), PATIENCE_MS);
    const { done, value } = await this.#replies.next();
    clearTimeout(timer);
    if (done) throw new Error(`the guest stopped:\n${Deno.readTextFileSync(`${this.scratch.path}/console`)}`);
    return value;
  }
}
