// Transforms whose loads and stores take expressions, each with the same in NumPy. The inputs are `a`, `b` and `c`.
import type { DType } from 'pinlane';
import { partDType } from '#lib/core/dtype.js';
import type { Expression, TransformKernel, Walk } from '#lib/kernel/description.js';

export interface TransformSample {
  title: string;
  description: TransformKernel;
  walk: Walk;
  inputs: [shape: number[], dtype: DType][];
  /** How many elements past its array's start the first input begins. */
  skew?: number;
  scalars?: number[];
  numpy: string;
}

export const DEFINITIONS = `
def frames(x, n, hop):
    return np.lib.stride_tricks.sliding_window_view(wide(x), n, -1)[..., ::hop, :]
def power(z):
    return abs(z) ** 2
`;

const input = (slot: number, dtype: DType = 'float32'): Expression => ({ kind: 'input', slot, dtype });
const scalar = (slot: number, dtype: DType = 'float32'): Expression => ({ kind: 'scalar', slot, dtype });
const reduced = (dtype: DType = 'complex64'): Expression => ({ kind: 'reduced', dtype });
const cast = (of: Expression, dtype: DType): Expression => ({ kind: 'cast', of, dtype });
const apply = (name: string, ...operands: Expression[]): Expression => {
  return { kind: 'operation', name, operands, dtype: operands[0].dtype };
};
const magnitude = (dtype: DType = 'complex64'): Expression => ({
  ...apply('abs', reduced(dtype)),
  dtype: partDType(dtype),
});
const power = (dtype?: DType) => apply('square', magnitude(dtype));
const binsOf = (n: number) => (n >> 1) + 1;

function transformOf(
  transform: TransformKernel['transform'],
  n: number,
  rest: Partial<TransformKernel>,
): TransformKernel {
  return { kind: 'transform', transform, n, inverse: false, load: input(0), store: reduced(), ...rest };
}

function decibels(n: number): TransformSample {
  return {
    title: `integers less a background, in a window of ${n}, in decibels`,
    description: transformOf('fromReal', n, {
      load: apply('mul', apply('sub', cast(input(0, 'int16'), 'float32'), input(1)), input(2)),
      store: apply('mul', apply('log10', magnitude()), scalar(0)),
    }),
    walk: {
      shape: [5, n],
      axis: 1,
      inputs: [
        [n, 1],
        [0, 1],
        [0, 1],
      ],
      counters: [],
      targets: [[binsOf(n), 1]],
    },
    inputs: [
      [[5, n], 'int16'],
      [[n], 'float32'],
      [[n], 'float32'],
    ],
    scalars: [20],
    numpy: '20 * np.log10(abs(fft.rfft((wide(a) - b) * c)))',
  };
}

function framed(
  result: 'mean' | 'by time' | 'by frequency',
  channels: number,
  length: number,
  n: number,
  hop: number,
  real: DType = 'float32',
): TransformSample {
  const [count, bins] = [Math.floor((length - n) / hop) + 1, binsOf(n)];
  const [target, last] = {
    mean: [[bins, 0, 1], '.mean(1)'] as const,
    'by time': [[count * bins, bins, 1], ''] as const,
    'by frequency': [[count * bins, 1, count], '.swapaxes(1, 2)'] as const,
  }[result];
  return {
    title: `the power of ${count} ${real} frames of ${n}, ${hop} apart, in ${channels} channels: ${result}`,
    description: transformOf('fromReal', n, {
      load: apply('mul', input(0, real), input(1, real)),
      store: power(real === 'float32' ? 'complex64' : 'complex128'),
      finish: result === 'mean' ? apply('mul', reduced(real), scalar(0, real)) : undefined,
    }),
    walk: {
      shape: [channels, count, n],
      axis: 2,
      inputs: [
        [length, hop, 1],
        [0, 0, 1],
      ],
      counters: [],
      targets: [target],
    },
    inputs: [
      [[channels, length], real],
      [[n], real],
    ],
    scalars: [1 / count],
    numpy: `power(fft.rfft(frames(a, ${n}, ${hop}) * b))${last}`,
  };
}

function summedColumns(slabs: number, n: number, lanes: number): TransformSample {
  return {
    title: `columns of ${n}, ${lanes} wide, summed over ${slabs} slabs`,
    description: transformOf('complex', n, { load: input(0, 'complex64'), finish: apply('conj', reduced()) }),
    walk: {
      shape: [slabs, n, lanes],
      axis: 1,
      inputs: [[n * lanes, lanes, 1]],
      counters: [],
      targets: [[0, lanes, 1]],
    },
    inputs: [[[slabs, n, lanes], 'complex64']],
    numpy: 'fft.fft(wide(a), axis=1).sum(0).conj()',
  };
}

function directed(transform: TransformKernel['transform'], n: number, inverse: boolean, read: number): TransformSample {
  const [source, result] = [
    transform === 'fromReal' ? 'float32' : 'complex64',
    transform === 'toReal' ? 'float32' : 'complex64',
  ] as const;
  const length = transform === 'fromReal' ? binsOf(n) : n;
  const call = { complex: ['fft', 'ifft'], fromReal: ['rfft', 'ihfft'], toReal: ['hfft', 'irfft'] }[transform][
    Number(inverse)
  ];
  return {
    title: `${call} of ${read} values at length ${n}, scaled, with a gain for each result`,
    description: transformOf(transform, n, {
      inverse,
      load: input(0, source),
      scale: scalar(0),
      store: apply('mul', reduced(result), input(1, result)),
    }),
    walk: {
      shape: [7, read],
      axis: 1,
      inputs: [
        [read, 1],
        [0, 1],
      ],
      counters: [],
      targets: [[length, 1]],
    },
    inputs: [
      [[7, read], source],
      [[length], result],
    ],
    scalars: [1 / n],
    numpy: `fft.${call}(wide(a), ${n}, norm='${inverse ? 'backward' : 'forward'}') * b`,
  };
}

const counter = (slot: number): Expression => ({ kind: 'counter', slot, dtype: 'int64' });

export const TRANSFORMS: TransformSample[] = [
  ...[30, 2048].map(decibels),
  framed('mean', 3, 5001, 256, 128),
  framed('mean', 1, 90_000, 45, 7),
  framed('mean', 2, 700, 16, 5, 'float64'),
  framed('by time', 2, 3001, 1000, 333),
  framed('by frequency', 2, 3000, 256, 64),
  framed('by frequency', 1, 300, 12, 4),
  summedColumns(9, 128, 40),
  summedColumns(2, 6, 70_000),
  ...(['complex', 'fromReal', 'toReal'] as const).flatMap((transform) =>
    [false, true].flatMap((inverse) => [directed(transform, 360, inverse, 131), directed(transform, 35, inverse, 18)]),
  ),
  {
    title: 'pairs that are not aligned',
    description: transformOf('fromReal', 500, {}),
    walk: { shape: [3, 500], axis: 1, inputs: [[500, 1]], counters: [], targets: [[251, 1]] },
    inputs: [[[1501], 'float32']],
    skew: 1,
    numpy: 'fft.rfft(wide(a)[1:].reshape(3, 500))',
  },
  {
    title: 'lines that run backwards, less a value of their own',
    description: transformOf('fromReal', 200, { load: apply('sub', input(0), input(1)) }),
    walk: {
      shape: [3, 150],
      axis: 1,
      inputs: [
        [-150, -1],
        [1, 0],
      ],
      counters: [],
      targets: [[101, 1]],
    },
    inputs: [
      [[3, 150], 'float32'],
      [[3, 1], 'float32'],
    ],
    skew: 449,
    numpy: 'fft.rfft(wide(a)[::-1, ::-1] - b, 200)',
  },
  {
    title: 'columns that are stored as rows',
    description: transformOf('complex', 84, { load: input(0, 'complex64') }),
    walk: { shape: [84, 50], axis: 0, inputs: [[50, 1]], counters: [], targets: [[1, 84]] },
    inputs: [[[84, 50], 'complex64']],
    numpy: 'fft.fft(wide(a), axis=0).T',
  },
  {
    title: 'a gather by a counter, and a counter of the results',
    description: transformOf('fromReal', 120, {
      load: { kind: 'gather', slot: 0, dtype: 'float32', offset: counter(0) },
      store: apply('mul', reduced(), cast(counter(1), 'complex64')),
    }),
    walk: {
      shape: [4, 100],
      axis: 1,
      inputs: [[300, 1]],
      counters: [
        [0, 2],
        [61, 1],
      ],
      targets: [[61, 1]],
    },
    inputs: [[[4, 300], 'float32']],
    numpy: 'fft.rfft(wide(a)[:, ::3], 120) * np.arange(4 * 61).reshape(4, 61)',
  },
  {
    title: 'a sum over two axes that leaves one line',
    description: transformOf('toReal', 40, {
      inverse: true,
      load: input(0, 'complex64'),
      store: reduced('float32'),
      finish: reduced('float32'),
    }),
    walk: { shape: [3, 4, 21], axis: 2, inputs: [[105, 21, 1]], counters: [], targets: [[0, 0, 1]] },
    inputs: [[[3, 5, 21], 'complex64']],
    numpy: "fft.irfft(wide(a)[:, :4], norm='forward').sum((0, 1))",
  },
];
