// Seeded operands: values that tend to go wrong, and views of every kind.
import { broadcastTo, flip, slidingWindow, transpose, type DeviceArray, type DType, type HostArray } from 'pinlane';
import { DTYPE_INFO, DTYPES, isComplex, partDType } from '#lib/core/dtype.js';
import { createHostArray } from '#lib/core/host-array.js';
import { randomSource } from '../support/arrays.js';

const ofKinds = (...kinds: string[]) => DTYPES.filter((dtype) => kinds.includes(DTYPE_INFO[dtype].kind));
export const INTEGERS = ofKinds('int', 'uint');
export const FLOATS = ofKinds('float');
export const COMPLEXES = ofKinds('complex');
export const REALS = ofKinds('bool', 'int', 'uint', 'float');
export const NUMBERS = ofKinds('int', 'uint', 'float', 'complex');

export function dice(seed: number) {
  const next = randomSource(seed);
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  return {
    next,
    between,
    pick: <T>(choices: readonly T[]) => choices[between(0, choices.length - 1)],
    shuffled: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
export type Dice = ReturnType<typeof dice>;

export const range = (length: number) => Array.from({ length }, (_, index) => index);

/** `part` gives each value, or each part of a complex one. Integers wrap. */
export function filled(shape: number[], dtype: DType, part: (index: number) => number | bigint): HostArray {
  const host = createHostArray(shape, dtype);
  const convert = dtype.endsWith('int64') ? BigInt : dtype === 'bool' ? (value) => Number(value) & 1 : Number;
  for (let i = 0; i < host.data.length; i++) host.data[i] = convert(part(i));
  return host;
}

export function listed(dtype: DType, parts: (number | bigint)[]) {
  return filled([parts.length / (isComplex(dtype) ? 2 : 1)], dtype, (index) => parts[index]);
}

/** Whole numbers so small that their sums are exact in any order, and that ties are common. */
export function smallValues(shape: number[], dtype: DType, { between }: Dice) {
  return filled(shape, dtype, () => between(dtype.startsWith('uint') ? 0 : -9, 9));
}

/** Values that tell places apart, as far as the dtype can. */
export const counting = (shape: number[], dtype: DType) => filled(shape, dtype, (index) => index + 1);

function edgesOf(dtype: DType): (number | bigint)[] {
  const { kind, bytes } = DTYPE_INFO[partDType(dtype)];
  if (kind === 'bool') return [0, 1];
  if (kind !== 'float') {
    const half = 1n << BigInt(8 * bytes - 1);
    return [0, 1, 2, 3, 7, 10, 100, -1, -2, -3, -7, half / 3n, half - 2n, half - 1n, half, half + 1n];
  }
  const extremes =
    bytes === 4
      ? [2 ** -149, 2 ** -126, 2 ** 23 - 0.5, 2 ** 24 - 1, 3.4028234e38]
      : [Number.MIN_VALUE, 2 ** -1022, 2 ** 52 - 0.5, 2 ** 53 - 1, Number.MAX_VALUE];
  const magnitudes = isComplex(dtype)
    ? [0, 1, 2.5, Infinity]
    : [0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 1e10, ...extremes, Infinity];
  return [NaN, ...magnitudes, ...magnitudes.map((value) => -value)];
}

/** Each element as its parts. */
function edgeElements(dtype: DType) {
  const edges = edgesOf(dtype);
  return isComplex(dtype) ? edges.flatMap((re) => edges.map((im) => [re, im])) : edges.map((value) => [value]);
}

/** The ends of the dtype's range, zeros of both signs, ties, NaN and infinities. */
export const edgeValues = (dtype: DType) => listed(dtype, edgeElements(dtype).flat());

/** Two arrays that pair every edge value of one dtype with every one of the other. */
export function edgePairs(first: DType, second = first) {
  const [left, right] = [edgeElements(first), edgeElements(second)];
  return [
    listed(first, left.flatMap((element) => right.map(() => element)).flat()),
    listed(second, left.flatMap(() => right).flat()),
  ];
}

/** A view, in both languages. */
export interface View {
  apply(array: DeviceArray): DeviceArray;
  numpy(array: string): string;
}

/** An array to upload, and the view of it that a case gets. */
export type Operand = HostArray & { view?: View };

/** Each gives a view that has the wanted shape and the shape that it is taken from, or nothing if it cannot. */
const VIEW_MAKERS: ((shape: number[], axis: number, dice: Dice) => (View & { from: number[] }) | undefined)[] = [
  (shape, axis, { between, pick }) => {
    const [step, before, after] = [pick([1, 1, 2, 3, -1, -2]), between(1, 3), between(1, 2)];
    const span = shape[axis] * Math.abs(step);
    const [start, end] = step > 0 ? [before, before + span] : [before + span - 1, before - 1];
    return {
      from: shape.with(axis, before + span + after),
      apply: (a) => a.slice(start, end, { axis, step }),
      numpy: (a) => `${a}[${':, '.repeat(axis)}${start}:${end}:${step}]`,
    };
  },
  (shape, axis) => ({ from: shape, apply: (a) => flip(a, { axis }), numpy: (a) => `np.flip(${a}, ${axis})` }),
  (shape, _axis, { shuffled }) => {
    const axes = shuffled(range(shape.length));
    return {
      from: shape.map((_, axis) => shape[axes.indexOf(axis)]),
      apply: (a) => transpose(a, axes),
      numpy: (a) => `${a}.transpose([${axes}])`,
    };
  },
  (shape, axis) => ({
    from: shape.with(axis, 1),
    apply: (a) => broadcastTo(a, shape),
    numpy: (a) => `np.broadcast_to(${a}, [${shape}])`,
  }),
  (shape, axis, { between }) => {
    const [size, step] = [shape.at(-1), between(1, 3)];
    if (axis === shape.length - 1 || size === 0 || shape[axis] === 0) return undefined;
    return {
      from: shape.slice(0, -1).with(axis, (shape[axis] - 1) * step + size + between(0, step - 1)),
      apply: (a) => slidingWindow(a, size, { axis, step }),
      numpy: (a) => `windows(${a}, ${size}, ${axis}, ${step})`,
    };
  },
];

/** An operand of this shape that is up to `depth` views away from its memory. */
export function strided(shape: number[], dtype: DType, dice: Dice, fill = smallValues, depth = 3): Operand {
  if (depth === 0 || shape.length === 0) return fill(shape, dtype, dice);
  const last = dice.pick(VIEW_MAKERS)(shape, dice.between(0, shape.length - 1), dice);
  const inner = strided(last?.from ?? shape, dtype, dice, fill, dice.between(0, depth - 1));
  const first = inner.view;
  if (!last || !first) return { ...inner, view: last ?? first };
  return { ...inner, view: { apply: (a) => last.apply(first.apply(a)), numpy: (a) => last.numpy(first.numpy(a)) } };
}

/** Mostly short axes, and at most one that is longer than a vector or a warp. */
export function randomShape({ between, pick }: Dice, leastRank = 0, leastLength = 1) {
  const shape = range(between(leastRank, 4)).map(() => between(leastLength, 5));
  if (shape.length > 0) shape[between(0, shape.length - 1)] = pick([leastLength, 2, 4, 7, 16, 33, 70]);
  return shape;
}
