// A signal continued past its ends by arithmetic on indices, so that the pass that reads it needs no padded copy.
import { astype } from '../array/operations.js';
import { takeWithin } from '../array/take.js';
import type { DType } from '../core/dtype.js';
import { rearranged } from '../core/strides.js';
import { compute, type Build } from '../device/compute.js';
import { arrayOf, operandOf, type DeviceArray } from '../device/device-array.js';
import { cast, operate } from '../device/terms/operate.js';
import { counter, restride, type Term } from '../device/terms/term.js';

/** `pad`'s modes, and `antireflect`, which mirrors about the end value in both directions. */
export type Extension = 'constant' | 'edge' | 'reflect' | 'symmetric' | 'wrap' | 'antireflect';

/** Some positions along an axis, which may lie outside it. */
export interface Stretch {
  readonly axis: number;
  readonly start: number;
  readonly count: number;
  readonly mode: Extension;
  /** Of the mode `constant`; 0 by default. */
  readonly fill?: number;
  /** From this position on there are zeros, whatever the mode. */
  readonly zerosFrom?: number;
}

/** The index inside the axis that each position repeats. */
function indicesOf(positions: Term, length: number, mode: Extension): Term {
  if (mode === 'constant' || mode === 'edge' || length === 1) return operate('clip', [positions, 0, length - 1]);
  if (mode === 'wrap') return operate('mod', [positions, length]);
  const period = mode === 'symmetric' ? 2 * length : 2 * length - 2;
  const phase = operate('mod', [positions, period]);
  return operate('minimum', [phase, operate('sub', [mode === 'symmetric' ? period - 1 : period, phase])]);
}

type Details = readonly [
  axis: number,
  start: number,
  count: number,
  mode: Extension,
  fill: number,
  zerosFrom: number,
  dtype: DType,
];

/** `antireflect` holds for one mirror image on each side. */
const continued: Build<Details> = ([term], [axis, start, count, mode, fill, zerosFrom, dtype]) => {
  const { shape } = term!;
  const positions = counter({ shape: [count], strides: [1], offset: start });
  const valuesAt = (indices: Term): Term => cast(takeWithin('pad', term!, indices, axis), dtype);
  const alongAxis = (line: Term): Term =>
    restride(line, (view) => rearranged(view, [0, ...shape.slice(axis + 1).map(() => undefined)]));
  const nearest = indicesOf(positions, shape[axis]!, 'edge');
  const inside = alongAxis(operate('equal', [positions, nearest]));
  let values = valuesAt(mode === 'constant' ? nearest : indicesOf(positions, shape[axis]!, mode));
  if (mode === 'constant') values = operate('where', [inside, values, fill]);
  if (mode === 'antireflect') values = operate('sub', [operate('mul', [valuesAt(nearest), 2]), values]);
  if (zerosFrom >= start + count) return values;
  return operate('where', [alongAxis(operate('less', [positions, zerosFrom])), values, 0]);
};

/** The values at those positions, as floats of `dtype`. It is meant for the inside of a fused function. */
export function extended(a: DeviceArray, stretch: Stretch, dtype: DType): DeviceArray {
  const { axis, start, count, mode, fill = 0, zerosFrom = Infinity } = stretch;
  if (start >= 0 && start + count <= a.shape[axis]!) return astype(a.slice(start, start + count, { axis }), dtype);
  const details = [axis, start, count, mode, fill, zerosFrom, dtype] as const;
  return arrayOf(compute({ call: 'extend', operands: [operandOf('extend', a)], details, build: continued }));
}

/** The same values from a view, where they lie inside the axis, so that all such pieces share one trace. */
export function narrowed(a: DeviceArray, stretch: Stretch): [DeviceArray, Stretch] {
  const { axis, start, count } = stretch;
  if (start < 0 || start + count > a.shape[axis]!) return [a, stretch];
  return [a.slice(start, start + count, { axis }), { axis, start: 0, count, mode: 'constant' }];
}

const pickedBy: Build<[axis: number]> = ([term, indices], [axis]) => takeWithin('take', term!, indices!, axis);

/** `take` without its checks, for `int64` indices that are inside the axis by construction. */
export function picked(a: DeviceArray, indices: DeviceArray, axis: number): DeviceArray {
  const operands = [a, indices].map((array) => operandOf('take', array));
  return arrayOf(compute({ call: 'pick', operands, details: [axis], build: pickedBy }));
}
