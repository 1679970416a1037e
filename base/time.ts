/** Deno 1.41 walks the stack on each access to the global `performance`, which cost a sweep a tenth of its CPU. */
const clock = performance;

/** Milliseconds on a clock that never goes back. */
export function monotonicMs(): number {
  return clock.now();
}

/** Blocks the thread. */
export function sleepSync(milliseconds: number): void {
  if (milliseconds > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Ends early if `signal` aborts. */
export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : Math.ceil(milliseconds));
    signal?.addEventListener("abort", wake);
  });
}

/** Lets timers, signals and sockets run. A zero timeout would cost a millisecond or two. */
export function nextTurn(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      port2.close();
      resolve();
    };
    port2.postMessage(0);
  });
}
