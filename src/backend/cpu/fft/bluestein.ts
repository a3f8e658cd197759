// Bluestein's method: with the chirp c[j] = exp(-pi i j^2 / n), the DFT of x is c times the convolution of x c with
// conj(c).
import type { Layout } from './layout.js';
import type { Bluestein } from './method.js';
import { storeRoot } from './roots.js';
import type { Transform } from './transform.js';

function storeChirp(table: Float32Array | Float64Array, n: number): void {
  // j^2 modulo 2n, built up by sums because j^2 itself can pass 2^53.
  for (let j = 0, square = 0; j < n; square = (square + 2 * j + 1) % (2 * n), j++)
    storeRoot(table, 2 * j, square, 2 * n);
}

export function layOutBluestein(method: Bluestein, padded: Transform, lanes: number, layout: Layout): Transform {
  const { n } = method;
  const { n: length } = method.padded;
  const valueBytes = layout.valueBytes(lanes);
  const chirp = layout.complexTable(n);
  /** The spectrum of conj(c), conjugated and divided by its length, so that a forward transform acts as the inverse. */
  const filter = layout.complexTable(length);

  return {
    prepare(engine, slots, pitch) {
      padded.prepare(engine, slots, pitch);
      const chirpTable = engine.reals(chirp, 2 * n);
      storeChirp(chirpTable, n);

      // The chirp is even, so its own spectrum is the conjugate of that of conj(c).
      const values = engine.reals(slots, 2 * length * lanes).fill(0);
      for (let j = 0; j < n; j++) {
        const mirror = j === 0 ? 0 : length - j;
        values[2 * j * lanes] = values[2 * mirror * lanes] = chirpTable[2 * j]!;
        values[(2 * j + 1) * lanes] = values[(2 * mirror + 1) * lanes] = chirpTable[2 * j + 1]!;
      }
      padded.run(engine, slots, slots + pitch, pitch, 1);
      const bins = engine.reals(slots + pitch, 2 * length * lanes);
      const filterTable = engine.reals(filter, 2 * length);
      for (let part = 0; part < 2 * length; part++) filterTable[part] = bins[part * lanes]! / length;
    },

    run(engine, from, to, pitch, count) {
      const { kernels } = engine;
      for (let slot = 0; slot < count; slot++) {
        const values = from + slot * pitch;
        const bins = to + slot * pitch;
        kernels.multiply(values, values, lanes, n, chirp, 1);
        kernels.clear(values + n * valueBytes, pitch, 1, (length - n) * valueBytes);
        padded.run(engine, values, bins, pitch, 1);
        kernels.multiply(bins, values, lanes, length, filter, -1);
        padded.run(engine, values, bins, pitch, 1);
        kernels.multiply(bins, bins, lanes, n, chirp, -1);
      }
    },
  };
}
