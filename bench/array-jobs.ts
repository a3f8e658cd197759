// The jobs of `npm run bench -- arrays`, each with a closed form for its result.
import { abs, add, astype, contiguous, div, exp, fft, fuse, mul, negative, rfft, sin, sum, transpose } from 'pinlane';
import type { DeviceArray, DType } from 'pinlane';
import { elementCount } from '#lib/core/shape.js';

export interface Input {
  readonly shape: readonly number[];
  readonly dtype: DType;
}

export interface Job {
  readonly title: string;
  /** Of the same job in `bench/peers/arrays.py`. */
  readonly name: string;
  readonly inputs: readonly Input[];
  readonly call: (...inputs: DeviceArray[]) => DeviceArray;
  /** How many numbers of the result are checked, where each takes long to work out. */
  readonly samples?: number;
  /** One number of the result, from those of the inputs. A complex value counts as two. */
  readonly expected: (at: number, ...inputs: ArrayLike<number>[]) => number;
}

export type Volume = readonly [number, number, number];

const real = (...shape: number[]): Input => ({ shape, dtype: 'float32' });
const complex = (...shape: number[]): Input => ({ shape, dtype: 'complex64' });

export function chainJob(shape: readonly number[]): Job {
  return {
    title: 'the fused chain',
    name: 'chain',
    inputs: [real(...shape)],
    call: fuse((a: DeviceArray) => add(mul(exp(div(mul(negative(a), a), 2)), sin(mul(3, a))), 1)),
    expected: (at, a) => Math.exp(-(a[at]! ** 2) / 2) * Math.sin(3 * a[at]!) + 1,
  };
}

export function transposeJob([planes, rows, columns]: Volume): Job {
  return {
    title: 'the transpose',
    name: 'transpose',
    inputs: [real(planes, rows, columns)],
    call(a) {
      using view = transpose(a, [2, 1, 0]);
      return contiguous(view);
    },
    expected(at, a) {
      const [plane, row, column] = [at % planes, Math.floor(at / planes) % rows, Math.floor(at / planes / rows)];
      return a[(plane * rows + row) * columns + column]!;
    },
  };
}

function addJob(shape: readonly number[]): Job {
  const inputs = [real(...shape), real(...shape)];
  return { title: 'add', name: 'add', inputs, call: (a, b) => add(a, b), expected: (at, a, b) => a[at]! + b[at]! };
}

export const SMALL_JOB: Job = { ...addJob([64]), title: 'add, on 64 elements' };

function sumJob(shape: readonly number[], axis?: number): Job {
  const length = axis === undefined ? elementCount(shape) : shape[axis]!;
  const step = axis === undefined ? 1 : elementCount(shape.slice(axis + 1));
  return {
    title: axis === undefined ? 'sum' : `sum over axis ${axis}`,
    name: `sum${axis ?? ''}`,
    inputs: [real(...shape)],
    call: (a) => sum(a, { axis }),
    expected(at, a) {
      const first = Math.floor(at / step) * length * step + (at % step);
      let total = 0;
      for (let index = 0; index < length; index++) total += a[first + index * step]!;
      return total;
    },
  };
}

export function plainGpuJobs(shape: Volume): Job[] {
  const columns = shape[2];
  return [
    addJob(shape),
    {
      title: 'mul by one row',
      name: 'mul',
      inputs: [real(...shape), real(columns)],
      call: (a, row) => mul(a, row),
      expected: (at, a, row) => a[at]! * row[at % columns]!,
    },
    {
      title: 'astype, int16 to float32',
      name: 'astype',
      inputs: [{ shape, dtype: 'int16' }],
      call: (a) => astype(a, 'float32'),
      expected: (at, a) => a[at]!,
    },
    ...[0, 1, 2, undefined].map((axis) => sumJob(shape, axis)),
  ];
}

export function plainCpuJobs(count: number): Job[] {
  return [
    addJob([count]),
    { title: 'exp', name: 'exp', inputs: [real(count)], call: (a) => exp(a), expected: (at, a) => Math.exp(a[at]!) },
    {
      title: 'mul, complex64',
      name: 'mul',
      inputs: [complex(count), complex(count)],
      call: (a, b) => mul(a, b),
      expected: (at, a, b) =>
        at % 2 === 0 ? a[at]! * b[at]! - a[at + 1]! * b[at + 1]! : a[at - 1]! * b[at]! + a[at]! * b[at - 1]!,
    },
    { title: 'abs', name: 'abs', inputs: [real(count)], call: (a) => abs(a), expected: (at, a) => Math.abs(a[at]!) },
    {
      title: 'abs, complex64',
      name: 'abs',
      inputs: [complex(count)],
      call: (a) => abs(a),
      expected: (at, a) => Math.hypot(a[2 * at]!, a[2 * at + 1]!),
    },
    sumJob([count]),
  ];
}

function transformJob(name: 'fft' | 'rfft', input: Input): Job {
  const n = input.shape.at(-1)!;
  const bins = name === 'fft' ? n : n / 2 + 1;
  return {
    title: `${name} of ${input.shape.join('x')} ${input.dtype}`,
    name,
    inputs: [input],
    call: (a) => (name === 'fft' ? fft(a) : rfft(a)),
    expected(at, a) {
      const [first, bin] = [Math.floor(at / 2 / bins) * n, Math.floor(at / 2) % bins];
      let total = 0;
      for (let index = first; index < first + n; index++) {
        const [re, im] = input.dtype === 'float32' ? [a[index]!, 0] : [a[2 * index]!, a[2 * index + 1]!];
        const angle = (-2 * Math.PI * ((bin * index) % n)) / n;
        const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
        total += at % 2 === 0 ? re * cos - im * sin : re * sin + im * cos;
      }
      return total;
    },
  };
}

export const TRANSFORM_JOBS: Job[] = [
  transformJob('fft', complex(4096, 2048)),
  transformJob('fft', real(4096, 2048)),
  transformJob('rfft', real(4096, 2048)),
];
