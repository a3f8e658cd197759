// Cosine transforms by Makhoul's method: a Fourier transform of the even samples and then the odd ones backwards.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { add, astype, complex, cos, equal, imag, minimum, mul, real, sin, sub, where } from '../array/operations.js';
import { div, floor, mod } from '../array/operations.js';
import { checkArgumentCount, checkBoolean, checkChoice, checkInteger, checkOptions, show } from '../core/arguments.js';
import { isComplex } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import type { DeviceArray } from '../device/device-array.js';
import { NORMS, type Norm } from '../fft/steps.js';
import { fft, ifft } from '../fft/transforms.js';
import { fuse } from '../fuse/fuse.js';
import { promote } from '../kernel/promotion.js';
import { alongAxis, asOneCall, checkArrays, checkSignalAxis, inMemory, transformedAs } from './call.js';
import { extended, picked } from './extend.js';
import { OPPOSITE_NORM } from './hermitian.js';
import { lineByLine } from './pieces.js';

export interface DctOptions {
  /** 2 by default. Each type is the inverse of the other, but for the scale. */
  type?: 2 | 3;
  /** The length of the transform, to which the input is cut or padded with zeros. */
  n?: number;
  /** The last by default. */
  axis?: number;
  norm?: Norm;
  /** Weights the first term so that the transform is orthogonal. By default it is so with the norm `ortho`. */
  orthogonalize?: boolean;
}

interface Cosine {
  readonly type: number;
  readonly axis: number;
  readonly n: number;
  readonly scale: number;
  /** Of the term of frequency 0, beside the others. */
  readonly first: number;
}

/** The weight of each frequency with its turn by half a sample, and the order in which the samples are taken. */
const tablesOf = fuse((a: DeviceArray, { type, n, scale, first }: Cosine) => {
  const index = a.device.arange(n);
  const turn = mul(index, ((type === 2 ? -1 : 1) * Math.PI) / (2 * n));
  const weights = mul(complex(cos(turn), sin(turn)), mul(where(equal(index, 0), first, 1), 2 * scale));
  const [twice, half] = [mul(index, 2), floor(div(index, 2))];
  const order =
    type === 2 ? minimum(twice, sub(2 * n - 1, twice)) : add(half, mul(mod(index, 2), sub(n - 1, mul(half, 2))));
  return { weights: astype(weights, promote(transformedAs(a.dtype), 'complex64')), order: astype(order, 'int64') };
});

type Tables = ReturnType<typeof tablesOf>;

function ofReals(a: DeviceArray, tables: Tables, { type, axis, n }: Cosine): DeviceArray {
  const dtype = transformedAs(a.dtype);
  const line = n <= a.shape[axis]! ? a : extended(a, { axis, start: 0, count: n, mode: 'constant' }, dtype);
  const [weights, order] = [alongAxis(inMemory(tables.weights), axis, a.ndim), inMemory(tables.order)];
  if (type === 2) return real(mul(fft(astype(picked(line, order, axis), dtype), { axis }), weights));
  const weighted = mul(astype(line.slice(0, n, { axis }), dtype), weights);
  return picked(real(ifft(weighted, { axis, norm: 'forward' })), order, axis);
}

const cosineOf = fuse((a: DeviceArray, tables: Tables, cosine: Cosine) =>
  isComplex(a.dtype)
    ? complex(ofReals(real(a), tables, cosine), ofReals(imag(a), tables, cosine))
    : ofReals(a, tables, cosine),
);

function cosineTransform(call: 'dct' | 'idct', a: DeviceArray, options: DctOptions): DeviceArray {
  checkArrays(call, a);
  checkOptions(call, options, ['type', 'n', 'axis', 'norm', 'orthogonalize']);
  const given: unknown = options.type ?? 2;
  if (given !== 2 && given !== 3) throw invalidArgument(`${call} has the types 2 and 3, not ${show(given)}.`);
  const axis = checkSignalAxis(call, a, options.axis ?? -1);
  const n = checkInteger('n', options.n ?? a.shape[axis], 1);
  const named = checkChoice('norm', options.norm ?? 'backward', NORMS);
  const [type, norm] = call === 'dct' ? [given, named] : [5 - given, OPPOSITE_NORM[named]];
  const isOrthogonal = checkBoolean('orthogonalize', options.orthogonalize ?? norm === 'ortho');
  const scale = { backward: 1, ortho: 1 / Math.sqrt(2 * n), forward: 1 / (2 * n) }[norm];
  const cosine = { type, axis, n, scale, first: isOrthogonal ? Math.SQRT1_2 : type === 2 ? 1 : 0.5 };
  return asOneCall(call, a, () =>
    lineByLine(cosineOf, [a, tablesOf(a, cosine), cosine], { axis, length: n, dtype: transformedAs(a.dtype) }),
  );
}

/** The discrete cosine transform. */
export function dct(a: DeviceArray, options: DctOptions = {}): DeviceArray {
  checkArgumentCount('dct', arguments, 2, 'Options go in one object, as in dct(a, { type: 3 }).');
  return cosineTransform('dct', a, options);
}

/** The inverse of `dct` of the same type. */
export function idct(a: DeviceArray, options: DctOptions = {}): DeviceArray {
  checkArgumentCount('idct', arguments, 2, 'Options go in one object, as in idct(a, { type: 3 }).');
  return cosineTransform('idct', a, options);
}
