// Small calls with ragged edges, which between them take every way through the GPU's generators.
import {
  add,
  any,
  argmax,
  argmin,
  astype,
  complex,
  concatenate,
  contiguous,
  cumsum,
  exp,
  flip,
  fuse,
  greater,
} from 'pinlane';
import { interp, max, mul, pad, pow, sin, slidingWindow, sum, take, transpose, variance } from 'pinlane';
import { abs, convolve, fft, filter, irfft, mean, rfft } from 'pinlane';
import type { Device, DeviceArray, DType } from 'pinlane';
import { createHostArray } from '#lib/core/host-array.js';

export interface Sample {
  readonly title: string;
  readonly shape: number[];
  readonly dtype: DType;
  readonly call: (input: DeviceArray) => DeviceArray;
}

/** Whole numbers from 0 to 12, or 0 and 1, so that sums are exact in any order. */
export function inputOf(device: Device, { shape, dtype }: Sample): Promise<DeviceArray> {
  const host = createHostArray(shape, dtype);
  const numbers = host.data as Float32Array;
  for (let index = 0; index < numbers.length; index++) numbers[index] = (index * 7) % (dtype === 'bool' ? 2 : 13);
  return device.upload(host);
}

function on(shape: number[], dtype: DType, calls: Record<string, Sample['call']>): Sample[] {
  return Object.entries(calls).map(([name, call]) => ({
    title: `${name} of ${dtype} ${shape.join('x')}`,
    shape,
    dtype,
    call,
  }));
}

/** The same values in rows so far apart that indices need 64 bits. The last one still ends its allocation. */
function farApart(a: DeviceArray): DeviceArray {
  const [rows, columns] = a.shape as [number, number];
  const pitch = 2 ** Math.ceil(Math.log2(2 ** 30 / (rows - 1)));
  const view = a.device.empty([rows, pitch], a.dtype).slice(-columns, undefined, { axis: 1 });
  view.set(a);
  return view;
}

const long = (a: DeviceArray): DeviceArray => add(pow(a, 1.5), mul(sin(mul(a, 1e9)), exp(mul(a, 0.1))));
const allBut = (count: number, a: DeviceArray): DeviceArray => a.slice(count, undefined, { axis: -1 });

const MAPS: Sample[] = [
  ...on([4099], 'float32', {
    add: (a) => add(a, a),
    'a misaligned add': (a) => add(a.slice(1), a.slice(0, -1)),
    'an add in place': (a) => add(a, 1, { consume: true }),
    'a long expression': fuse(long),
    'two results': (a) => complex(...fuse((b: DeviceArray) => [add(b, 1), mul(b, 2)] as const)(a)),
    'a reversal': (a) => contiguous(flip(a)),
    'overlapping windows': (a) => contiguous(slidingWindow(a, 67, { step: 16 })),
    'a gather': (a) => take(a, a.device.arange(4098, -1, -3, { dtype: 'int32' })),
    interp: (a) => interp(a, a.device.linspace(0, 4098, 1001)),
    'random values': (a) => a.device.random(a.shape, { kind: 'normal', seed: 1 }),
  }),
  ...on([1], 'float32', { add: (a) => add(a, a) }),
  ...(['bool', 'uint8', 'int16', 'float64', 'complex64', 'complex128'] as const).flatMap((dtype) =>
    on([1027], dtype, { mul: (a) => mul(a, a) }),
  ),
  ...on([2051], 'int16', { astype: (a) => astype(a, 'float32') }),
  ...on([37, 68], 'float32', {
    'a broadcast row': (a) => mul(a, a.slice(-1)),
    'a broadcast column': (a) => mul(a, allBut(67, a)),
    'rows that end within a pack': (a) => add(allBut(2, a), 1),
    pad: (a) => pad(a, 3),
    concatenate: (a) => concatenate([a, allBut(1, a)], { axis: 1 }),
  }),
];

const TILES: Sample[] = [
  ...(['uint8', 'float32', 'complex128'] as const).flatMap((dtype) =>
    on([67, 2, 61], dtype, { transpose: (a) => contiguous(transpose(a)) }),
  ),
  ...on([1501, 3], 'float32', { 'a flat transpose': (a) => contiguous(transpose(a)) }),
  ...on([70, 70], 'float32', {
    'two directions': (a) => add(a, flip(transpose(a))),
    'a long expression, transposed': fuse((a: DeviceArray) => contiguous(long(transpose(a)))),
  }),
];

/** Reductions and scans share out their lines alike: whole or in segments, and in packs along them or across. */
function alongAndAcross(name: string, call: (a: DeviceArray, options: { axis: number }) => DeviceArray): Sample[] {
  const along = (axis: number): Record<string, Sample['call']> => ({
    [`${name} over axis ${axis}`]: (a) => call(a, { axis }),
  });
  return [
    ...on([70_001], 'float32', { ...along(0), [`a misaligned ${name}`]: (a) => call(a.slice(1), { axis: 0 }) }),
    ...on([21, 7, 36], 'float32', { ...along(0), ...along(1), ...along(2) }),
    ...on([701, 132], 'float32', along(0)),
    ...on([9001, 3], 'float32', { ...along(0), ...along(1) }),
    ...on([3, 701], 'complex128', along(1)),
    ...on([5, 301], 'float32', {
      [`${name} of a long expression`]: fuse((a: DeviceArray) => call(long(a), { axis: 1 })),
    }),
  ];
}

const REDUCTIONS: Sample[] = [
  ...alongAndAcross('sum', sum),
  ...on([21, 7, 36], 'float32', {
    'sum over axes 0 and 2': (a) => sum(a, { axis: [0, 2] }),
    variance: (a) => variance(a, { axis: 1 }),
  }),
  ...on([70_001], 'float32', { argmax: (a) => argmax(a), any: fuse((a: DeviceArray) => any(greater(a, 11))) }),
  ...on([901, 128], 'uint8', { argmin: (a) => argmin(a, { axis: 0 }) }),
  ...on([51, 13], 'int16', { max: (a) => max(a, { axis: 1 }) }),
];

const FAR_APART = on([65, 70], 'uint8', {
  'a distant add': (a) => add(farApart(a), 1),
  'a distant transpose': (a) => contiguous(transpose(farApart(a))),
  'a distant sum': (a) => sum(farApart(a), { axis: 0 }),
  'a distant cumsum': (a) => cumsum(farApart(a), { axis: 1 }),
});

/** Divided by the length, so that errors are small beside 1. */
const SCALED = { norm: 'forward', consume: true } as const;

/** On the chip, as a relay, and by Bluestein's method in both ways. */
const TRANSFORMS: Sample[] = [
  ...[12, 1000, 211, 98_304, 40_009].flatMap((n) => [
    ...on([n > 1000 ? 7 : 67, n], 'float32', {
      'rfft in place': (a) => rfft(a, SCALED),
      'rfft and irfft in place': (a) => mul(irfft(rfft(a, SCALED), { ...SCALED, n }), 0.1),
    }),
  ]),
  ...[60, 211, 7007, 8209].flatMap((n) =>
    on([n, 35], 'complex64', { 'fft of columns': (a) => fft(a, { ...SCALED, axis: 0 }) }),
  ),
  ...on([3, 16_384], 'complex64', { fft: (a) => fft(a, SCALED) }),
  ...on([5, 360], 'complex128', { fft: (a) => fft(a, SCALED) }),
  ...[2048, 1000].flatMap((n) =>
    on([7, n], 'float32', { filter: (a) => filter(a, a.device.linspace(0, 1, n / 2 + 1)) }),
  ),
  ...on([9001], 'float32', {
    convolve: (a) => convolve(a, a.device.full([255], 1 / 255, 'float32')),
    'a mean of spectra': fuse((a: DeviceArray) => mean(abs(rfft(slidingWindow(a, 64, { step: 32 }))), { axis: 0 })),
  }),
];

export const SAMPLES = [
  ...MAPS,
  ...TILES,
  ...REDUCTIONS,
  ...alongAndAcross('cumsum', cumsum),
  ...FAR_APART,
  ...TRANSFORMS,
];
