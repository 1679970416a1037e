/** The whole terminal, for as long as a command wants it. */
import type { Output } from "../core/output.ts";

/** The alternate screen, with no cursor and no wrapping of long lines. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";
const HOME = "\x1b[H";
const CLEAR_LINE = "\x1b[2K";
const CLEAR_BELOW = "\x1b[J";
const INTERRUPT = "\x03";
const QUIT = "\x1c";
const SUSPEND = "\x1a";
const ENDING_SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGTERM: 15 } as const;

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

/** It gives the terminal back as it was, however the program ends or is stopped. */
export class Screen implements Disposable {
  readonly #listeners: [Deno.Signal, () => void][];
  #isOpen = false;

  /** Standard input and `out` must be terminals. */
  constructor(
    readonly out: Output,
    readonly render: (size: Size) => readonly string[],
    readonly onKey: (key: string) => void,
  ) {
    this.#listeners = [
      ["SIGWINCH", () => this.draw()],
      ["SIGTSTP", () => this.#suspend()],
      ...Object.entries(ENDING_SIGNALS).map(([name, number]): [Deno.Signal, () => void] => [
        name as Deno.Signal,
        () => this.exit(128 + number),
      ]),
    ];
    for (const [signal, listener] of this.#listeners) Deno.addSignalListener(signal, listener);
    this.#enter();
    this.#readKeys().catch(() => {}).then(() => this.exit(128 + ENDING_SIGNALS.SIGHUP));
  }

  draw(): void {
    if (!this.#isOpen) return;
    // A serial console reports no size.
    const { columns, rows } = Deno.consoleSize();
    const size = { columns: columns || 80, rows: rows || 24 };
    const lines = this.render(size).slice(0, size.rows);
    const rest = lines.length < size.rows ? "\r\n" + CLEAR_BELOW : "";
    this.out.write(HOME + lines.map((line) => CLEAR_LINE + line).join("\r\n") + rest);
    this.out.flush();
  }

  /** Ends the program at once, without waiting for a sweep. */
  exit(status: number): never {
    try {
      this.#leave();
    } catch {
      // The terminal has hung up.
    }
    Deno.exit(status);
  }

  [Symbol.dispose](): void {
    for (const [signal, listener] of this.#listeners) Deno.removeSignalListener(signal, listener);
    this.#leave();
  }

  #enter(): void {
    Deno.stdin.setRaw(true);
    this.#isOpen = true;
    this.out.write(ENTER);
    this.draw();
  }

  #leave(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.out.write(LEAVE);
    this.out.flush();
    Deno.stdin.setRaw(false);
  }

  #suspend(): void {
    this.#leave();
    Deno.kill(Deno.pid, "SIGSTOP");
    this.#enter();
  }

  async #readKeys(): Promise<void> {
    for await (const keys of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
      for (const key of keys) {
        if (key === INTERRUPT || key === QUIT) this.exit(128 + ENDING_SIGNALS.SIGINT);
        else if (key === SUSPEND) this.#suspend();
        else this.onKey(key);
      }
    }
  }
}
