// Launches every shipped CUDA kernel on small arrays with ragged edges, and fails if it missed one.
import { readdirSync, readFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import {
  abs,
  add,
  astype,
  copy,
  fft,
  fftshift,
  filter,
  ifft,
  irfft,
  open,
  record,
  rfft,
  type DeviceArray,
  type DType,
} from 'pinlane';
import { Card } from '#lib/backend/cuda/card.js';
import { parseEntries } from '#lib/backend/cuda/ptx.js';

process.env['PINLANE_CUFFT_LIBRARY'] = 'hidden, so that our kernels do every length';
const consume = { consume: true };
await using gpu = await open('cuda');

const card = Card.retain(0);
const launched = new Set<unknown>();
const call = card.call.bind(card);
card.call = (name, ...args) => {
  if (name === 'cuLaunchKernel') launched.add(args[0]);
  call(name, ...args);
};

function ones(shape: number[], dtype: DType): DeviceArray {
  return add(gpu.zeros(shape, dtype), 1, consume);
}

for (const [real, complex] of [
  ['float32', 'complex64'],
  ['float64', 'complex128'],
] as const) {
  for (let n = 16; n <= 8192; n *= 2) {
    ifft(fft(ones([3, n - 1], real), { n })).dispose();
    for (const inner of n >= 2048 ? [5, 33] : [5]) ifft(ones([n, inner], complex), { axis: 0, ...consume }).dispose();
    irfft(rfft(ones([Math.ceil(8192 / n) + 1, n], real), consume), consume).dispose();
    filter(ones([3, n], real), ones([n / 2 + 1], real), consume).dispose();
  }
  for (const n of [2, 4, 8, 15, 1009, 4099, 32768]) fft(ones([2, n], complex)).dispose();
  for (const inner of [3, 40]) irfft(rfft(ones([70, inner], real), { axis: 0 }), { axis: 0, n: 4100 }).dispose();
  irfft(ones([2, 20], real), { n: 2 ** 16 }).dispose();
  fft(ones([1, 2 ** 21 + 1], complex)).dispose();
  abs(fftshift(astype(ones([33, 35], 'int16'), complex))).dispose();
}

using host = gpu.allocHost([70_001], 'uint8');
using bytes = gpu.zeros([70_004], 'uint8');
for (const skew of [0, 1, 4])
  await copy(bytes.slice(skew, skew + 70_000), host.data.subarray(0, 70_000), { policy: 'kernel' });

for (const [width, height] of [
  [256, 40],
  [257, 3],
] as const) {
  const discard = new Writable({ write: (_chunk, _encoding, done) => done() });
  const take = await record(discard, { device: gpu, width, height, fps: 60 });
  await take.frame(new Uint8Array(4 * width * height).map((_, index) => (index * index) >> 7));
  await take.close();
}
await gpu.synchronize();

const prebuilt = new URL('../../prebuilt/', import.meta.url);
const kernels = readdirSync(prebuilt)
  .filter((file) => file.endsWith('.ptx'))
  .flatMap((file) =>
    [...parseEntries(readFileSync(new URL(file, prebuilt), 'utf8')).keys()].map(
      (name) => [file.slice(0, -4), name] as const,
    ),
  );
const missed = kernels.filter(([file, name]) => !launched.has(card.kernel(file, name).handle));
card.release();
console.log(
  `Launched ${kernels.length - missed.length} of ${kernels.length} kernels.`,
  ...missed.map(([, name]) => name),
);
if (missed.length > 0) process.exitCode = 1;
