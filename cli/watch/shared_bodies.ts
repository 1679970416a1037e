/** Hands the megabytes of a scrape to any number of readers, a piece at a time and without a copy for each. */

const PIECE_BYTES = 1 << 17;
/** Prometheus gives up on a scrape after as long by default. */
const STALL_MS = 10_000;
/** The bodies of more sweeps than this are never held, however slowly their readers go. */
const MAX_BODIES = 3;

interface Reader {
  body: Uint8Array | undefined;
  drop(): void;
}

export class SharedBodies {
  readonly #readers = new Set<Reader>();

  stream(body: Uint8Array): ReadableStream<Uint8Array> {
    const held = new Set([...Array.from(this.#readers, (reader) => reader.body), body]);
    const [oldest] = held;
    for (const reader of held.size > MAX_BODIES ? this.#readers : []) {
      if (reader.body === oldest) reader.drop();
    }
    return this.#streamFor({ body, drop(): void {} });
  }

  /** Only the reader refers to the body, so that dropping it frees the memory while the connection may linger. */
  #streamFor(reader: Reader): ReadableStream<Uint8Array> {
    let at = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const release = (): void => {
      clearTimeout(timer);
      reader.body = undefined;
      this.#readers.delete(reader);
    };
    this.#readers.add(reader);
    return new ReadableStream({
      start(controller): void {
        reader.drop = () => {
          release();
          controller.error(new Error("the reader stalled"));
        };
      },
      pull(controller): void {
        const { body } = reader;
        clearTimeout(timer);
        timer = setTimeout(reader.drop, STALL_MS);
        controller.enqueue(body!.slice(at, at + PIECE_BYTES));
        at += PIECE_BYTES;
        if (at < body!.length) return;
        release();
        controller.close();
      },
      cancel: release,
    });
  }
}
