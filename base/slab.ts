const SLAB_BYTES = 1 << 16;

/** Small byte arrays cut from shared storage: a buffer for each would cost more than its data. */
export class Slab {
  #bytes = new Uint8Array(0);
  #used = 0;

  /** A new array of zeros. */
  take(length: number): Uint8Array {
    if (this.#used + length > this.#bytes.length) {
      this.#bytes = new Uint8Array(Math.max(length, SLAB_BYTES));
      this.#used = 0;
    }
    const start = this.#used;
    this.#used += length;
    return this.#bytes.subarray(start, this.#used);
  }

  /** A copy of part of `source`, padded with zeros to `size`. */
  copy(source: Uint8Array, start: number, length: number, size = length): Uint8Array {
    const copy = this.take(size);
    for (let index = 0; index < length; index++) copy[index] = source[start + index];
    return copy;
  }
}
