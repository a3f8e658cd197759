// Mixed work for minutes, after which device, pinned and host memory must be where they were after warming up.
import { execFileSync } from 'node:child_process';
import { Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { abs, copy, fft, filter, gather, ifft, irfft, mul, open, record, rfft, scatter, type Device } from 'pinlane';
import { formatTable } from '#lib/cli/output.js';
import { formatSize, MiB } from '#lib/core/size.js';
import { collectGarbage } from '#lib/core/garbage.js';
import { noise, Scorecard } from './harness.js';

const LENGTHS = [64, 100, 1000, 1009, 2048, 4099, 8192, 65536];
const SAMPLES = 10;
/** The garbage collector and the driver's own pages move this much by themselves. */
const HOST_DRIFT = 64 * MiB;
const DEVICE_DRIFT = 8 * MiB;

function pick<Item>(items: readonly Item[]): Item {
  return items[Math.floor(Math.random() * items.length)]!;
}

function checkClose(actual: Float32Array, expected: Float32Array, what: string): void {
  for (let index = 0; index < expected.length; index += 997) {
    if (!(Math.abs(actual[index]! - expected[index]!) < 1e-4)) throw new Error(`${what} is wrong at ${index}.`);
  }
}

/** A round trip of a random size by a random route, checked at the end. */
async function transformOnce([gpu, other]: [Device, Device], samples: Float32Array, back: Float32Array): Promise<void> {
  const n = pick(LENGTHS);
  const shape = [Math.max(1, Math.floor(samples.length / n / pick([1, 3, 50, 1000]))), n];
  const data = samples.subarray(0, shape[0]! * n);
  const pin = pick([0, 0, 0, 1]) ? gpu.pin(data) : undefined;
  const consume = { consume: true };
  let array = irfft(rfft(await gpu.upload(data, { shape }), consume), { n, ...consume });
  using ones = await gpu.upload(new Float32Array((n >> 1) + 1).fill(1));
  array = filter(array, ones, consume);
  // Dropped on purpose, for the collector to free.
  abs(ifft(fft(mul(ones, 2), consume), consume), consume);
  using moved = other.empty(shape);
  await copy(moved, array, { policy: pick(['auto', 'staged'] as const) });
  array.dispose();
  using host = gpu.allocHost(shape);
  const parts = await scatter(await moved.download(host), [gpu, other]);
  checkClose((await gather(parts, back.subarray(0, data.length))).data as Float32Array, data, `Length ${n}`);
  for (const each of [...parts, pin]) each?.dispose();
}

async function recordOnce(gpu: Device, samples: Float32Array): Promise<void> {
  const [width, height] = [640, 360];
  const take = await record(new Writable({ write: (_chunk, _encoding, done) => done() }), {
    device: gpu,
    width,
    height,
    fps: 60,
  });
  for (let frame = 0; frame < 5; frame++)
    await take.frame(new Uint8Array(samples.buffer, 4 * frame, 4 * width * height));
  await take.close();
}

/** Takes the seconds to run, 300 by default. */
export async function run([duration = '300']: string[]): Promise<void> {
  await using gpu = await open('cuda', { budget: '2GB', pinnedBudget: '512MiB' });
  await using other = await open('cuda', { budget: '1GB' });
  const [samples, back] = [noise(2 ** 23), new Float32Array(2 ** 23).fill(0)];
  const readings: Record<'device' | 'pinned' | 'host', number>[] = [];
  let rounds = 0;
  for (let sample = 0; sample < SAMPLES; sample++) {
    for (const end = performance.now() + (1000 * Number(duration)) / SAMPLES; performance.now() < end; rounds++) {
      await transformOnce([gpu, other], samples, back);
      if (rounds % 20 === 0) await recordOnce(gpu, samples);
    }
    collectGarbage();
    // Finalizers run a turn later.
    await setTimeout(50);
    await Promise.all([gpu.trim(), other.trim()]);
    const [first, second] = [gpu.memory(), other.memory()];
    readings.push({ device: deviceBytes(), pinned: first.pinned + second.pinned, host: process.memoryUsage.rss() });
  }
  console.log(
    formatTable(
      [['device', 'pinned', 'host'], ...readings.map((reading) => Object.values(reading).map(formatSize))],
      0,
    ),
  );
  const card = new Scorecard(['after a fifth', 'at the end']);
  for (const [line, drift] of [
    ['device', DEVICE_DRIFT],
    ['pinned', 0],
    ['host', HOST_DRIFT],
  ] as const) {
    const [early, late] = [readings[1]![line], readings.at(-1)![line]];
    card.add(line, [early, late].map(formatSize), { text: `+${formatSize(drift)}`, met: late <= early + drift });
  }
  card.print(`${rounds} rounds in ${duration} s on ${gpu.name}, measured after trim`);
}

/** This process's share of the card as the driver sees it, which shows leaks that the ledger cannot. */
function deviceBytes(): number {
  const query = ['--query-compute-apps=pid,used_memory', '--format=csv,noheader,nounits'];
  const share = new RegExp(`^${process.pid}, (\\d+)`, 'm').exec(
    execFileSync('nvidia-smi', query, { encoding: 'utf8' }),
  );
  if (!share) throw new Error('nvidia-smi does not list this process, as happens in some containers.');
  return Number(share[1]) * MiB;
}
