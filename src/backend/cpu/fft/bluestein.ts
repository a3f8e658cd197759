// Bluestein's method: with the chirp c[j] = exp(-pi i j^2 / n), the DFT of x is c times the convolution of x c with
// conj(c).
import type { Layout, Offset } from './layout.js';
import type { Bluestein } from './method.js';
import { storeRoot } from './roots.js';
import { PIECE_VALUES, type Stages } from './stages.js';
import type { Transform } from './transform.js';

interface Product {
  readonly from: Offset;
  readonly to: Offset;
  readonly table: Offset;
  /** -1 conjugates `from`. */
  readonly sign: number;
}

function storeChirp(table: Float32Array | Float64Array, n: number): void {
  // j^2 modulo 2n, built up by sums because j^2 itself can pass 2^53.
  for (let j = 0, square = 0; j < n; square = (square + 2 * j + 1) % (2 * n), j++)
    storeRoot(table, 2 * j, square, 2 * n);
}

export function layOutBluestein(
  method: Bluestein,
  padded: Transform,
  lanes: number,
  layout: Layout,
  stages: Stages,
): Transform {
  const { n } = method;
  const { n: length } = method.padded;
  const valueBytes = layout.valueBytes(lanes);
  const chirp = layout.complexTable(n);
  /** The spectrum of conj(c), conjugated and divided by its length, so that a forward transform acts as the inverse. */
  const filter = layout.complexTable(length);

  const multiply = stages.add<Product>(({ kernels }, { from, to, table, sign }, first, end) => {
    const skipped = first * valueBytes;
    kernels.multiply(from + skipped, to + skipped, lanes, end - first, table + first * layout.valueBytes(1), sign);
  });
  const clear = stages.add<Offset>(({ kernels }, start, first, end) =>
    kernels.clear(start + first * valueBytes, 0, 1, (end - first) * valueBytes),
  );

  return {
    prepare(engine, slots, pitch) {
      padded.prepare(engine, slots, pitch);
      const chirpTable = engine.reals(chirp, 2 * n);
      storeChirp(chirpTable, n);

      // The chirp is even, so its own spectrum is the conjugate of that of conj(c).
      clear(engine, slots, length, PIECE_VALUES);
      const values = engine.reals(slots, 2 * length * lanes);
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
      for (let slot = 0; slot < count; slot++) {
        const values = from + slot * pitch;
        const bins = to + slot * pitch;
        multiply(engine, { from: values, to: values, table: chirp, sign: 1 }, n, PIECE_VALUES);
        clear(engine, values + n * valueBytes, length - n, PIECE_VALUES);
        padded.run(engine, values, bins, pitch, 1);
        multiply(engine, { from: bins, to: values, table: filter, sign: -1 }, length, PIECE_VALUES);
        padded.run(engine, values, bins, pitch, 1);
        multiply(engine, { from: bins, to: bins, table: chirp, sign: -1 }, n, PIECE_VALUES);
      }
    },
  };
}
