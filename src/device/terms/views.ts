// The views that are methods of an array, from arguments that are not checked yet.
import { checkInteger, show } from '../../core/arguments.js';
import { checkDType, itemSize } from '../../core/dtype.js';
import { invalidArgument } from '../../core/errors.js';
import { checkAxis, checkShape, elementCount, formatShape } from '../../core/shape.js';
import { clamp } from '../../core/size.js';
import { reshaped, sliced } from '../../core/strides.js';
import { inMemory, restride, type Term } from './term.js';

export function reshape(term: Term, [wanted]: readonly [unknown]): Term {
  const lengths: unknown = typeof wanted === 'number' ? [wanted] : wanted;
  const free = Array.isArray(lengths) ? lengths.indexOf(-1) : -1;
  const shape = checkShape(free < 0 ? lengths : (lengths as unknown[]).with(free, 1));
  const count = elementCount(term.shape);
  if (free >= 0) shape[free] = Math.floor(count / elementCount(shape));
  if (elementCount(shape) === count) return restride(term, (view) => reshaped(view, shape));
  throw invalidArgument(
    `An array of shape ${formatShape(term.shape)} has ${count} elements, which do not fill ${show(wanted)}.`,
  );
}

export function flattened(term: Term): Term {
  return reshape(term, [elementCount(term.shape)]);
}

export function slice(
  term: Term,
  details: readonly [start: unknown, end: unknown, axis: unknown, step: unknown],
): Term {
  const [start, end] = details;
  if (term.shape.length === 0) throw invalidArgument('A scalar has no axis to slice. Reshape it to [1] first.');
  const axis = checkAxis(details[2] ?? 0, term.shape);
  const step = checkInteger('step', details[3] ?? 1);
  if (step === 0) throw invalidArgument('step cannot be 0. To repeat values, use broadcastTo.');
  const length = term.shape[axis]!;
  const [low, high] = step > 0 ? [0, length] : [-1, length - 1];
  function bound(what: string, value: unknown, otherwise: number): number {
    if (value === undefined || value === null) return otherwise;
    const index = value === Infinity || value === -Infinity ? value : checkInteger(what, value);
    return clamp(index < 0 ? index + length : index, low, high);
  }
  const first = bound('start', start, step > 0 ? low : high);
  const count = Math.max(0, Math.ceil((bound('end', end, step > 0 ? high : low) - first) / step));
  return restride(term, (view) => sliced(view, axis, Math.max(0, first), count, count > 0 ? step : 1));
}

export function reinterpret(term: Term, [wanted]: readonly [unknown]): Term {
  const dtype = checkDType(wanted);
  const stored = inMemory(term);
  const ratio = itemSize(term.dtype) / itemSize(dtype);
  if (ratio === 1) return { ...stored, dtype };
  const refusal = (reason: string): Error =>
    invalidArgument(`This ${formatShape(term.shape)} ${term.dtype} array cannot be viewed as ${dtype}: ${reason}.`);
  const last = term.shape.at(-1);
  if (last === undefined) throw refusal('a scalar has no axis to resize. Reshape it to [1] first');
  if (!Number.isInteger(last * ratio)) throw refusal('its last axis is not a whole number of those. Slice it first');
  const shape = term.shape.with(-1, last * ratio);
  const strides = stored.strides.map((stride) => stride * ratio).with(-1, 1);
  const offset = stored.offset * ratio;
  if (elementCount(shape) > 0) {
    if (last > 1 && stored.strides.at(-1) !== 1) throw refusal('its last axis has gaps. View contiguous(a) instead');
    if (!Number.isInteger(offset) || strides.some((stride, axis) => shape[axis]! > 1 && !Number.isInteger(stride))) {
      throw refusal(`its rows do not start at multiples of ${itemSize(dtype)} bytes. View contiguous(a) instead`);
    }
  }
  return { ...stored, dtype, shape, strides: strides.map(Math.trunc), offset: Math.trunc(offset) };
}
