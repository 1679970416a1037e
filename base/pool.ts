/**
 * Works on so many items at a time. Each starts from the `done` of an earlier one, and not from a promise, so that the
 * cost of starting is spread between the replies of a sweep, in time that would be spent waiting.
 */
export function pooled<T>(
  items: Iterable<T>,
  atOnce: number,
  start: (item: T, done: () => void) => void,
): Promise<void> {
  const waiting = items[Symbol.iterator]();
  return new Promise((resolve, reject) => {
    let active = 0;
    let isFilling = false;
    const done = (): void => {
      active--;
      // An item that ends at once must not deepen the stack.
      if (!isFilling) fill();
    };
    const fill = (): void => {
      isFilling = true;
      try {
        while (active < atOnce) {
          const next = waiting.next();
          if (next.done) break;
          active++;
          start(next.value, done);
        }
      } catch (error) {
        // It stays as if filling, so that nothing more starts.
        return reject(error);
      }
      isFilling = false;
      if (active === 0) resolve();
    };
    fill();
  });
}
