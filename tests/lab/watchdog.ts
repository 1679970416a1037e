/** Ends a test run that stalls. It watches from another thread, since a busy loop stops the timers of its own. */

const WATCHER = `
  let timer;
  onmessage = ({ data: { label, seconds } }) => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const message = "no result within " + seconds + " s: " + label + "\\n";
      Deno.writeTextFileSync("/dev/stderr", message, { append: true });
      Deno.kill(Deno.pid, "SIGKILL");
    }, 1000 * seconds);
  };`;

export class Watchdog implements Disposable {
  readonly #worker = new Worker(`data:text/javascript,${encodeURIComponent(WATCHER)}`, { type: "module" });

  constructor(readonly seconds: number) {}

  /** Starts the time afresh, for the work that `label` names. */
  watch(label: string): void {
    this.#worker.postMessage({ label, seconds: this.seconds });
  }

  [Symbol.dispose](): void {
    this.#worker.terminate();
  }
}
