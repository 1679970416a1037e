/** A function that calls `make` on first use, and then returns the same value. A `make` that throws is tried again. */
export function lazy<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => {
    value ??= make();
    return value;
  };
}
