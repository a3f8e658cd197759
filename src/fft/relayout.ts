// Passes that change how an array of shape (outer, length, inner) lies in its own block.
import type { Backend } from '../backend/backend.js';
import { itemSize, partDType, type DType } from '../core/dtype.js';
import { rewriteInPlace } from '../device/in-place.js';
import type { Pass } from '../device/operation.js';
import { operate } from '../device/terms/operate.js';
import { argumentTerm } from '../device/terms/term.js';
import { SOURCE, type MapPlan } from './map-pass.js';

/** Cuts each of `outer` slabs, or pads it with zeros, and moves it to its new place. */
export function resizeSlabs(
  backend: Backend,
  outer: number,
  fromBytes: number,
  toBytes: number,
  scratchLimit: number,
): Pass {
  const kept = Math.min(fromBytes, toBytes);
  const scratchBytes = outer > 1 ? Math.min(kept, scratchLimit) : 0;
  const rewrite = { units: kept, sourceUnit: 1, targetUnit: 1 };
  return {
    targetBytes: outer * toBytes,
    scratchBytes,
    run(address, _, scratch) {
      for (let moved = 0; moved < outer; moved++) {
        const slab = toBytes > fromBytes ? outer - 1 - moved : moved;
        const places = { source: address + slab * fromBytes, target: address + slab * toBytes, scratch };
        if (slab > 0)
          rewriteInPlace(backend, rewrite, scratchBytes, places, (from, to, { count }) =>
            backend.copy(to, from, count),
          );
        if (toBytes > kept) backend.zero(places.target + kept, toBytes - kept);
      }
    },
  };
}

/** Turns each run of `inner` complex values into its real parts followed by its imaginary parts. */
export function splitParts(runs: number, inner: number, complex: DType): MapPlan {
  const term = argumentTerm(SOURCE, { shape: [runs, 2, inner], dtype: partDType(complex) }, [2 * inner, 1, 2]);
  return { term, unit: { results: 2 * inner, sourceBytes: inner * itemSize(complex) } };
}

/** The opposite of `splitParts`. */
export function joinParts(runs: number, inner: number, complex: DType): MapPlan {
  const re = argumentTerm(SOURCE, { shape: [runs, inner], dtype: partDType(complex) }, [2 * inner, 1]);
  const term = operate('complex', [re, { ...re, offset: inner }]);
  return { term, unit: { results: inner, sourceBytes: inner * itemSize(complex) } };
}
