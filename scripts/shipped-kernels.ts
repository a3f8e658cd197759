// Launches every shipped CUDA kernel on small arrays with ragged edges, and fails if it missed one.
import { readdirSync, readFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { copy, open, record } from 'pinlane';
import { Card } from '#lib/backend/cuda/card.js';
import { parseEntries } from '#lib/backend/cuda/ptx.js';

await using gpu = await open('cuda');

const card = Card.retain(0);
const launched = new Set<unknown>();
const call = card.call.bind(card);
card.call = (name, ...args) => {
  if (name === 'cuLaunchKernel') launched.add(args[0]);
  call(name, ...args);
};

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
