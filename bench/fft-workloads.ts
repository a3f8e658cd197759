import {
  astype,
  copy,
  fft,
  fftn,
  filter,
  ifft,
  ifftn,
  irfft,
  irfftn,
  rfft,
  rfftn,
  type DeviceArray,
  type DType,
} from 'pinlane';
import { itemSize } from '#lib/core/dtype.js';
import { elementCount } from '#lib/core/shape.js';
import { REFERENCE_COUNT, REFERENCE_SHAPE, secondsOf } from './harness.js';

/** A transform and its inverse, or a filter. `bench/peers/fft.py` reads the same description. */
export interface Workload {
  readonly title: string;
  readonly kind: 'fft' | 'rfft' | 'fftn' | 'rfftn' | 'filter';
  readonly shape: number[];
  readonly dtype: DType;
  readonly axis?: number;
  /** For `fftn` and `rfftn`; all by default. */
  readonly axes?: number[];
  /** The speed-up over the faster peer to reach. */
  readonly wanted: number;
}

export const REFERENCE: Workload = {
  title: 'the reference',
  kind: 'fft',
  shape: REFERENCE_SHAPE,
  dtype: 'float32',
  wanted: 2,
};

function ofLength(n: number, dtype: DType, wanted: number): Workload {
  const rows = Math.floor((4 * REFERENCE_COUNT) / itemSize(dtype) / n);
  return { title: `length ${n}, ${dtype}`, kind: 'fft', shape: [rows, n], dtype, wanted };
}

export const WORKLOADS: Workload[] = [
  REFERENCE,
  ...[256, 512, 1024, 4096, 8192].map((n) => ofLength(n, 'float32', 1.7)),
  { ...REFERENCE, title: 'double precision', dtype: 'float64', wanted: 1.4 },
  { ...REFERENCE, title: 'axis 0 of 2048x64x2000', shape: [2048, 64, 2000], axis: 0, wanted: 1.4 },
  { ...REFERENCE, title: 'rfft plus irfft', kind: 'rfft', wanted: 1.4 },
  { ...REFERENCE, title: 'fftn plus ifftn of 8192x8192', kind: 'fftn', shape: [8192, 8192], wanted: 1.4 },
  { ...REFERENCE, title: 'filter', kind: 'filter', wanted: 4 },
  ...[1000, 1009, 65537, 2 ** 20].flatMap((n) => [ofLength(n, 'float32', 0.9), ofLength(n, 'complex64', 0.9)]),
];

function everyday(dtype: DType, shape: number[], axes: number[]): Workload {
  const title = `${dtype} ${shape.join('x')}, ${axes.length > 1 ? 'axes' : 'axis'} ${axes.join(', ')}`;
  return { title, kind: dtype === 'float32' ? 'rfftn' : 'fftn', shape, dtype, axes, wanted: 1 };
}

/** Shapes that people have. None may be slower than the faster peer. */
export const EVERYDAY: Workload[] = [
  everyday('complex64', [65536, 2000], [1]),
  everyday('complex64', [87381, 1536], [1]),
  everyday('complex64', [2000, 64, 1024], [0]),
  everyday('complex64', [2000, 64, 1024], [1]),
  everyday('complex64', [32, 1080, 1920], [1, 2]),
  everyday('complex64', [512, 512, 512], [0, 1, 2]),
  everyday('complex64', [8192, 16384], [1]),
  everyday('complex64', [2048, 65536], [1]),
  everyday('complex64', [16777216, 8], [1]),
  everyday('float32', [262144, 1000], [1]),
  everyday('float32', [5461, 48000], [1]),
  everyday('float32', [2048, 64, 2000], [0]),
  everyday('float32', [128, 1080, 1920], [1, 2]),
];

type Step = (array: DeviceArray) => DeviceArray;

/** The consuming calls of a workload. `response` serves a filter. */
export function stepsOf(
  { kind, axis, axes }: Pick<Workload, 'kind' | 'axis' | 'axes'>,
  response?: DeviceArray,
): Step[] {
  if (kind === 'filter') return [(array) => filter(array, response!, { consume: true })];
  if (kind === 'fftn' || kind === 'rfftn') {
    const calls = kind === 'fftn' ? [fftn, ifftn] : [rfftn, irfftn];
    return calls.map((call) => (array) => call(array, { axes, consume: true }));
  }
  return (kind === 'rfft' ? [rfft, irfft] : [fft, ifft]).map((call) => (array) => call(array, { axis, consume: true }));
}

/** A new array of this shape and dtype, with values from the start of `noise`. */
export function inputFrom(noise: DeviceArray, { shape, dtype }: Pick<Workload, 'shape' | 'dtype'>): DeviceArray {
  using values = noise.slice(0, elementCount(shape));
  using shaped = values.reshape(shape);
  return astype(shaped, dtype);
}

/** One run from a freshly filled input, the growth of its block included. */
export async function timeOnce(master: DeviceArray, steps: Step[]): Promise<number> {
  const { device } = master;
  let array = device.empty(master.shape, master.dtype);
  await copy(array, master);
  const seconds = await secondsOf(() => {
    for (const step of steps) array = step(array);
    return device.synchronize();
  });
  array.dispose();
  return seconds;
}
