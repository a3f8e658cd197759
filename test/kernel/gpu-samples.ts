// Kernels and walks that reach the edges of each GPU generator.
import type { DType } from 'pinlane';
import { DTYPES, isComplex } from '#lib/core/dtype.js';
import { contiguousStrides } from '#lib/core/shape.js';
import type { Expression, KernelDescription, ScalarValue, Walk } from '#lib/kernel/description.js';

export interface Sample {
  title: string;
  description: KernelDescription;
  walk: Walk;
  scalars?: ScalarValue[];
  /** Elements by which each input, and then each target, misses the alignment of an allocation. */
  skews?: number[];
  /** The first target lies on the first input. */
  inPlace?: boolean;
  /** How many launches it takes, and the entry of the last. */
  route: string;
}

export const input = (slot: number, dtype: DType = 'float32'): Expression => ({ kind: 'input', slot, dtype });
export const scalar = (slot: number, dtype: DType = 'float32'): Expression => ({ kind: 'scalar', slot, dtype });
export const cast = (of: Expression, dtype: DType): Expression => ({ kind: 'cast', of, dtype });
const counter = (slot: number): Expression => ({ kind: 'counter', slot, dtype: 'int64' });

export function apply(name: string, ...operands: Expression[]): Expression {
  return { kind: 'operation', name, operands, dtype: operands[0].dtype };
}

/** The strides of an array whose axes lie in memory in this order, slowest first. It is broadcast along the others. */
export function ordered(shape: number[], ...axes: number[]): number[] {
  const strides = contiguousStrides(axes.map((axis) => shape[axis]));
  return shape.map((_, axis) => strides[axes.indexOf(axis)] ?? 0);
}

type Options = Partial<Walk & Pick<Sample, 'scalars' | 'skews' | 'inPlace' | 'route'>>;

function sample(title: string, description: KernelDescription, shape: number[], options: Options): Sample {
  const dense = [contiguousStrides(shape)];
  const { inputs = dense, targets = dense, counters = [], axis, route = '', ...rest } = options;
  return { title, description, walk: { shape, inputs, targets, counters, axis }, route, ...rest };
}

export function map(title: string, results: Expression[], shape: number[], options: Options = {}): Sample {
  return sample(title, { kind: 'map', results }, shape, { route: '1 pinlane_map', ...options });
}

export function reduce(
  reduction: string,
  value: Expression,
  shape: number[],
  axes: number[],
  options: Options = {},
): Sample {
  const findsPlace = reduction.startsWith('arg');
  const finish: Expression = { kind: 'reduced', dtype: findsPlace ? 'int64' : value.dtype };
  const description = { kind: 'reduce', reduction, value, finish, place: findsPlace ? counter(0) : undefined } as const;
  return sample(`${reduction} of ${value.dtype} ${shape.join('x')} over [${axes}]`, description, shape, {
    targets: [ordered(shape, ...[...shape.keys()].filter((axis) => !axes.includes(axis)))],
    counters: findsPlace ? [ordered(shape, ...axes)] : [],
    route: '1 pinlane_reduce',
    ...options,
  });
}

export function scan(value: Expression, shape: number[], axis: number, options: Options = {}): Sample {
  const title = `${value.dtype} ${shape.join('x')} along ${axis}`;
  return sample(title, { kind: 'scan', value }, shape, { axis, route: '1 pinlane_scan', ...options });
}

const [a, b] = [input(0), input(1)];
const sum = apply('add', a, b);
const two = (shape: number[], ...axes: number[]): Options => ({
  inputs: [contiguousStrides(shape), ordered(shape, ...axes)],
});
const gathered: Expression = { kind: 'gather', slot: 1, dtype: 'float32', offset: cast(input(0, 'uint8'), 'int64') };
/** A counter that reaches this far makes every index 64 bits wide. */
const FAR = 2 ** 33 + 4;
const highest = (value: Expression) => apply('add', cast(value, 'int64'), counter(0));

function scalarFor(dtype: DType): ScalarValue {
  if (isComplex(dtype)) return { re: 1.5, im: -2.5 };
  return dtype.startsWith('float') ? -1.5 : dtype.startsWith('int') ? -3n : 1n;
}

function sumOfMany(count: number, dtype: DType): Expression {
  return Array.from({ length: count }, (_, slot) => input(slot, dtype)).reduce((x, y) => apply('add', x, y));
}

/** Adds a part and takes it away again, so often that the kernel loops over its elements. */
function lengthened(value: Expression, part: Expression): Expression {
  let total = value;
  for (let round = 0; round < 110; round++) total = apply('sub', apply('add', total, part), part);
  return total;
}

export const MAPS: Sample[] = [
  map('a long expression', [lengthened(sum, a), cast(b, 'bool')], [9, 44], {
    ...two([9, 44], 0),
    targets: [
      [44, 1],
      [48, 1],
    ],
  }),
  map('a long expression with a gather and a counter', [lengthened(highest(gathered), counter(0))], [3, 101], {
    inputs: [
      [101, 1],
      [300, 2],
    ],
    counters: [[5, -3]],
  }),
  map('no axes', [sum], [], two([])),
  ...[1, 3, 4, 5, 1023, 2048, 2049, 4102].map((length) => map(`${length} elements`, [sum], [length], two([length], 0))),
  ...[
    [1, 0, 0],
    [0, 2, 0],
    [0, 0, 3],
  ].map((skews) => map(`misaligned by ${skews}`, [sum], [2051], { ...two([2051], 0), skews })),
  map('in place', [sum], [3001], { ...two([3001], 0), inPlace: true }),
  ...[
    [70, 64],
    [70, 65],
    [700, 3],
  ].flatMap((shape) => [
    map(`${shape.join('x')} and a row`, [sum], shape, two(shape, 1)),
    map(`${shape.join('x')} and a column`, [sum], shape, two(shape, 0)),
  ]),
  map('rows that end within a pack', [a], [40, 30], { inputs: [[32, 1]], targets: [[36, 1]] }),
  map('negative strides', [sum], [9, 200], {
    inputs: [
      [-200, 1],
      [400, -2],
    ],
    targets: [[-200, 1]],
  }),
  map('overlapping windows', [a], [50, 64], { inputs: [[16, 1]] }),
  map('seven axes', [sum], [2, 3, 5, 1, 2, 7, 3], two([2, 3, 5, 1, 2, 7, 3], 5, 1, 6, 0)),
  ...DTYPES.map((dtype) =>
    map(`${dtype} and a scalar`, [apply('mul', input(0, dtype), scalar(0, dtype))], [1101], {
      scalars: [scalarFor(dtype)],
    }),
  ),
  map('targets of three dtypes', [cast(a, 'int16'), cast(a, 'float64'), cast(a, 'bool')], [31, 40], {
    targets: [
      [40, 1],
      [42, 1],
      [40, 1],
    ],
  }),
  map('a counter alone', [counter(0)], [13, 100], { inputs: [], counters: [[-7, 3]] }),
  map('a gather', [gathered], [30, 101], {
    inputs: [
      [104, 1],
      [300, 2],
    ],
    targets: [[104, 1]],
  }),
  map('wide indices', [highest(a)], [7, 13, 50], { inputs: [[-1000, 52, 1]], counters: [[FAR, -FAR / 2, 1]] }),
  map('32 inputs', [sumOfMany(32, 'complex128')], [300], { inputs: Array(32).fill([1]) }),
];

function transposed(value: Expression, shape: number[], options: Options = {}): Sample {
  const inputs = [ordered(shape, ...[...shape.keys()].reverse())];
  return map(`${value.dtype} ${shape.join('x')}`, [value], shape, { inputs, route: '1 pinlane_map_tiles', ...options });
}

export const TILES: Sample[] = [
  ...[
    [64, 64],
    [65, 127],
    [100, 3, 70],
    [2, 3000],
    [3, 1500],
    [17, 200],
  ].map((shape) => transposed(a, shape)),
  ...(['bool', 'int16', 'float64', 'complex64', 'complex128'] as const).map((dtype) =>
    transposed(input(0, dtype), [70, 90]),
  ),
  transposed(sum, [90, 70], {
    inputs: [
      [70, 1],
      [-1, 91],
    ],
    inPlace: true,
    skews: [1, 3],
  }),
  transposed(highest(a), [66, 2, 80], { counters: [[FAR, 5, 1]] }),
  transposed(sumOfMany(4, 'complex128'), [40, 50], { inputs: Array(4).fill([1, 40]) }),
  transposed(a, [3000, 2], { route: '1 pinlane_map' }),
];

const inSegments = { route: '2 pinlane_reduce_segments' };
const scaledSum = reduce('sum', a, [9000, 4], [0], { ...inSegments, scalars: [0.5] });

export const REDUCTIONS: Sample[] = [
  reduce('sum', a, [], []),
  reduce('sum', a, [5, 1], [1]),
  reduce('max', lengthened(a, a), [5, 52], [1]),
  ...[3, 130, 4099].map((length) => reduce('sum', a, [length], [0])),
  reduce('sum', a, [70_001], [0], inSegments),
  reduce('sum', a, [70_002], [0], { ...inSegments, skews: [1, 1] }),
  ...[[0], [1], [2], [0, 2], [0, 1], [1, 2]].map((axes) => reduce('sum', a, [20, 7, 36], axes)),
  ...[[0], [1], [0, 2]].map((axes) => reduce('sum', a, [21, 50, 3], axes)),
  reduce('sum', a, [9001, 2], [0], inSegments),
  reduce('sum', a, [9001, 2], [1]),
  reduce('sum', a, [300, 40, 2], [0, 2], inSegments),
  reduce('sum', a, [700, 132], [0], inSegments),
  reduce('sum', a, [600, 130], [0], { ...inSegments, inputs: [[-132, 1]], skews: [2] }),
  reduce('sum', a, [2, 9001], [1], inSegments),
  reduce('sum', a, [3, 5000], [0]),
  reduce('sum', a, [30, 40], [0], { inputs: [[0, -1]] }),
  reduce('sum', sum, [33, 48], [1], two([33, 48], 0)),
  reduce('sum', gathered, [30, 101], [1], {
    inputs: [
      [104, 1],
      [300, 2],
    ],
  }),
  reduce('sum', highest(input(0, 'int8')), [3, 40_000], [1], { ...inSegments, counters: [[FAR, 1]] }),
  reduce('sum', input(0, 'complex64'), [3000, 6], [0], inSegments),
  reduce('sum', input(0, 'complex128'), [5, 700], [1]),
  reduce('max', input(0, 'int16'), [50, 12], [1]),
  reduce('min', input(0, 'float64'), [9, 333], [0]),
  reduce('any', input(0, 'bool'), [2, 1000], [0]),
  reduce('all', input(0, 'bool'), [9000, 4], [0], inSegments),
  reduce('argmax', a, [70_000], [0], inSegments),
  reduce('argmin', input(0, 'uint8'), [900, 128], [0], inSegments),
  reduce('argmin', a, [20, 7, 36], [0, 2], { inputs: [[1, 20, 140]] }),
  {
    ...scaledSum,
    title: 'a scaled sum of another dtype',
    description: {
      kind: 'reduce',
      reduction: 'sum',
      value: a,
      finish: cast(apply('mul', { kind: 'reduced', dtype: 'float32' }, scalar(0)), 'float64'),
    },
  },
];

const afterTotals = { route: '2 pinlane_scan' };

export const SCANS: Sample[] = [
  ...[1, 5, 1024, 9001].map((length) => scan(a, [length], 0)),
  scan(a, [70_001], 0, afterTotals),
  scan(a, [70_002], 0, { ...afterTotals, skews: [1], inPlace: true }),
  ...[0, 1, 2].map((axis) => scan(a, [20, 7, 36], axis)),
  scan(a, [50, 1], 1),
  scan(a, [9001, 2], 0, afterTotals),
  scan(a, [3001, 2], 1),
  scan(a, [700, 130], 0, { ...afterTotals, inputs: [[132, 1]], targets: [[136, 1]] }),
  scan(a, [40, 301], 1, { inputs: [[1, -40]] }),
  scan(cast(input(0, 'int8'), 'int64'), [3, 20_000], 1, afterTotals),
  scan(highest(a), [30, 50], 0, { counters: [[FAR, 1]] }),
  scan(input(0, 'complex64'), [300, 6], 0),
  scan(input(0, 'complex128'), [5, 700], 1),
];
