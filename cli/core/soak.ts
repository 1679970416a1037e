/** What a terminal sees of a soak, and how it is ended early. */
import type { SoakControl } from "../../fabric/check/signoff/soak.ts";
import { interruption } from "./signals.ts";

/** `1:05:09`. */
function clockText(seconds: number): string {
  const whole = Math.floor(seconds);
  const twoDigits = (count: number): string => String(count % 60).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${twoDigits(Math.floor(whole / 60))}:${twoDigits(whole)}`;
}

/** SIGINT and SIGTERM end the wait. During the readings before and after it, they end the program. */
export class SoakWatch implements Disposable {
  readonly #stop = new AbortController();
  #interruption: Disposable | undefined;
  #seconds: number | undefined;

  readonly control: SoakControl = {
    stopSoak: this.#stop.signal,
    onSoak: (seconds) => {
      this.#seconds = seconds;
      if (seconds === undefined) this[Symbol.dispose]();
      else this.#interruption ??= this.#listen();
    },
  };

  constructor(readonly plannedSeconds: number) {}

  /** Undefined outside the wait. */
  get progress(): string | undefined {
    if (this.#seconds === undefined) return undefined;
    return `soaking: ${clockText(this.#seconds)} of ${
      clockText(this.plannedSeconds)
    }; Ctrl-C reports on the time so far`;
  }

  #listen(): Disposable {
    const listener = interruption();
    listener.signal.addEventListener("abort", () => this.#stop.abort());
    return listener;
  }

  [Symbol.dispose](): void {
    this.#interruption?.[Symbol.dispose]();
    this.#interruption = undefined;
  }
}
