import type { Layout } from './layout.js';
import type { MixedRadix } from './method.js';
import { storeRoot, storeRoots } from './roots.js';
import type { Transform } from './transform.js';

/** The size of `pass` in `kernels/wasm/fft/mixed-radix.h`. */
const PASS_WORDS = 5;

/** Where the results of each butterfly of the first pass go: its number with the digits reversed. */
function storePlaces(places: Uint32Array, { n, radices }: MixedRadix): void {
  let known = 1;
  let span = n;
  places[0] = 0;
  for (const radix of radices.slice(1).reverse()) {
    span /= radix;
    for (let index = known; index < known * radix; index++) places[index] = places[index - known]! + span;
    known *= radix;
  }
}

function storeTwiddles(table: Float32Array | Float64Array, radix: number, span: number): void {
  let at = 0;
  for (let position = 0; position < span; position++) {
    for (let leg = 1; leg < radix; leg++, at += 2) storeRoot(table, at, position * leg, radix * span);
  }
}

export function layOutMixedRadix(method: MixedRadix, layout: Layout): Transform {
  let joined = 1;
  const passes = method.radices.map((radix) => {
    const span = joined;
    joined *= radix;
    const blocks = method.n / joined;
    const table = span === 1 ? layout.table(4 * blocks) : layout.complexTable((radix - 1) * span);
    return { radix, span, blocks, roots: layout.complexTable(radix), table };
  });
  const list = layout.table(4 * PASS_WORDS * passes.length);

  return {
    prepare(engine) {
      const words = engine.words(list, PASS_WORDS * passes.length);
      passes.forEach(({ radix, span, blocks, roots, table }, index) => {
        words.set([radix, span, blocks, roots, table], PASS_WORDS * index);
        storeRoots(engine.reals(roots, 2 * radix), radix);
        if (span === 1) storePlaces(engine.words(table, blocks), method);
        else storeTwiddles(engine.reals(table, 2 * (radix - 1) * span), radix, span);
      });
    },
    run: (engine, from, to, pitch, count) => engine.kernels.transform(from, to, pitch, count, list, passes.length),
  };
}
