// The ways to transform a stored array, each as a list of sweeps. They give the same values at different costs.
import { complexDType } from '../backend/fft.js';
import type { DType } from '../core/dtype.js';
import { elementCount, type Shape } from '../core/shape.js';
import { binCount } from '../fft/steps.js';
import type { AxisTransform, Crop, Side, Sweep } from './sweep.js';

/** Swaps the middle axes of (outer, a, b, inner). */
const SWAP = [0, 2, 1, 3];
/** Factors far from the square root make short runs, so only this many of the nearest are worth costing. */
const FACTOR_CHOICES = 4;

export function afterTransforms(source: Side, transforms: readonly AxisTransform[]): Side {
  return transforms.reduce(
    ({ shape }, { axis, target }) => ({ shape: shape.with(axis, target.length), dtype: target.dtype }),
    source,
  );
}

function sweepOf(method: string, source: Side, transforms: readonly AxisTransform[], order?: number[]): Sweep {
  const { shape, dtype } = afterTransforms(source, transforms);
  order ??= [...shape.keys()];
  return { method, source, transforms, order, target: { shape: order.map((axis) => shape[axis]!), dtype } };
}

/** One sweep whose pieces hold whole lines. `reverse` also turns C order into Fortran order, or back. */
export function wholeLines(source: Side, transforms: readonly AxisTransform[], reverse: boolean): Sweep {
  const method = [transforms.length > 0 && 'whole lines', reverse && 'change of order'].filter(Boolean).join(', ');
  return sweepOf(method, source, transforms, reverse ? [...source.shape.keys()].reverse() : undefined);
}

function around(shape: Shape, axis: number): { outer: number; inner: number } {
  return { outer: elementCount(shape.slice(0, axis)), inner: elementCount(shape.slice(axis + 1)) };
}

/** For strided lines of a length that does not factor: makes them contiguous, transforms them, and puts them back. */
export function throughTransposes(source: Side, transform: AxisTransform): Sweep[] {
  const { outer, inner } = around(source.shape, transform.axis);
  const shape = [outer, source.shape[transform.axis]!, inner, 1];
  const there = sweepOf('transpose', { shape, dtype: source.dtype }, [], SWAP);
  const lines = wholeLines(there.target, [{ ...transform, axis: 2 }], false);
  return [there, lines, sweepOf('transpose back', lines.target, [], SWAP)];
}

/** The lengths of the first half of a four-step transform that are worth trying. */
export function firstFactors(n: number): number[] {
  const factors: number[] = [];
  for (let factor = Math.floor(Math.sqrt(n)); factor > 1 && factors.length < FACTOR_CHOICES; factor--) {
    if (n % factor === 0) factors.push(factor, n / factor);
  }
  return [...new Set(factors)];
}

/**
 * Splits lines of n = n1 * n2. With position j1 * n2 + j2 and bin k2 * n1 + k1, the first sweep transforms over j1,
 * applies the twiddles and stores (j2, k1); the second transforms over j2. Real lines go as complex ones.
 */
export function fourStep(source: Side, transform: AxisTransform, n1: number): Sweep[] {
  const { axis, kind, precision, n, inverse, sourceDType, target, window, measure } = transform;
  const { outer, inner } = around(source.shape, axis);
  const n2 = n / n1;
  const dtype = complexDType(precision);
  const half = (from: DType, length: number): AxisTransform => ({
    axis: 1,
    kind: 'complex',
    precision,
    n: length,
    inverse,
    sourceDType: from,
    sourceLength: length,
    target: { length, dtype },
  });
  const crop = (stored: number, used: number): Crop | undefined =>
    stored === n && used === n
      ? undefined
      : { seen: n * inner, stored: stored * inner, kept: Math.min(stored, used) * inner };

  const halfSpectrum = kind === 'toReal';
  const readCrop = crop(source.shape[axis]!, halfSpectrum ? binCount(n) : n);
  const input = { shape: [outer, n1, n2, inner], dtype: source.dtype, crop: readCrop };
  const first = sweepOf(`four-step ${n1} x ${n2}, first half`, input, [half(sourceDType, n1)], SWAP);
  const second = sweepOf(`four-step ${n1} x ${n2}, second half`, first.target, [{ ...half(dtype, n2), measure }]);
  return [
    { ...first, twiddle: { n, inverse, halfSpectrum, window } },
    { ...second, target: { shape: second.target.shape, dtype: target.dtype, crop: crop(target.length, n) } },
  ];
}
