const SLAB_BYTES = 1 << 16;

/** Small byte arrays cut from shared storage: a buffer for each would cost more than its data. */
export class Slab {
  #buffer = new ArrayBuffer(0);
  #used = 0;

  /** A new array of zeros. */
  take(length: number): Uint8Array {
    if (this.#used + length > this.#buffer.byteLength) {
      this.#buffer = new ArrayBuffer(Math.max(length, SLAB_BYTES));
      this.#used = 0;
    }
    const start = this.#used;
    this.#used += length;
    return new Uint8Array(this.#buffer, start, length);
  }

  /** A copy of part of `source`, padded with zeros to `size`. */
  copy(source: Uint8Array, start: number, length: number, size = length): Uint8Array {
    const copy = this.take(size);
    for (let index = 0; index < length; index++) copy[index] = source[start + index];
    return copy;
  }
}
