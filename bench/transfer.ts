// Transfers of 1.05 GB beside CuPy, PyTorch and the bare driver.
import { randomFillSync } from 'node:crypto';
import { copy, fft, ifft, open, type Device, type DeviceArray } from 'pinlane';
import { Card } from '#lib/backend/cuda/card.js';
import { COPY_CALL } from '#lib/backend/cuda/lane.js';
import { formatSize, GiB, MiB } from '#lib/core/size.js';
import { median } from '#lib/inspect/bench/statistics.js';
import {
  medianOf,
  milliseconds,
  noise,
  rate,
  REFERENCE_COUNT,
  REFERENCE_SHAPE,
  runPeer,
  Scorecard,
  secondsOf,
  times,
} from './harness.js';
import { sweepPolicies } from './transfer-sweep.js';

const BYTES = 4 * REFERENCE_COUNT;
const PIN_BYTES = Math.round(1.1 * GiB);

type PeerFigures = Record<
  'pin' | 'pinBytes' | 'pinnedUp' | 'pinnedDown' | 'up' | 'down' | 'downNew' | 'hostToHost',
  number
>;

/** Ours and the bare driver's, in turns. The driver gets memory from its own allocator. */
async function racePinned(
  gpu: Device,
  array: DeviceArray,
  direction: 'upload' | 'download',
): Promise<[number, number]> {
  using host = gpu.allocHost(REFERENCE_SHAPE);
  const card = Card.retain(0);
  const bare = card.read('cuMemHostAlloc', BYTES, 0);
  const sides = direction === 'upload' ? [array.address, bare] : [bare, array.address];
  const [ours, drivers]: [number[], number[]] = [[], []];
  for (let round = 0; round < 15; round++) {
    ours.push(await secondsOf(() => (direction === 'upload' ? copy(array, host) : copy(host, array))));
    drivers.push(
      await secondsOf(() => {
        card.call(COPY_CALL[direction], ...sides, BYTES, 0);
        card.call('cuStreamSynchronize', 0);
      }),
    );
  }
  card.call('cuMemFreeHost', bare);
  card.release();
  return [median(ours), median(drivers)];
}

/** The longest gap between two turns of the event loop while `action` runs. */
async function longestStall(action: () => Promise<unknown>): Promise<number> {
  let [last, longest] = [performance.now(), 0];
  const tick = (): void => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(tick, 1);
  await action();
  clearInterval(timer);
  tick();
  return longest / 1000;
}

/** Sends other bytes up and back each time, and compares all of them. */
async function passThroughSmallBudget(rounds: number): Promise<{ wrong: number; pinned: number }> {
  await using gpu = await open('cuda', { pinnedBudget: '64MiB' });
  const [random, back] = [randomFillSync(Buffer.alloc(1e9 + rounds)), Buffer.alloc(1e9)];
  let [wrong, pinned] = [0, 0];
  for (let round = 0; round < rounds; round++) {
    const sent = random.subarray(round, round + 1e9);
    using array = await gpu.upload(sent);
    await array.download(back);
    wrong += Number(!back.equals(sent));
    pinned = Math.max(pinned, gpu.memory().pinned);
  }
  return { wrong, pinned };
}

export async function run(): Promise<void> {
  await using gpu = await open('cuda');
  const peers = ['CuPy', 'PyTorch'].map((name) => runPeer('transfer.py', name, PIN_BYTES) as PeerFigures);
  const card = new Scorecard(['pinlane', 'CuPy', 'PyTorch', 'ratio']);
  const asRate = (seconds: number): string => rate(BYTES, seconds);
  function compare(
    what: string,
    seconds: number,
    field: keyof PeerFigures,
    wanted: number,
    { format = asRate, against = field } = {},
  ): void {
    const ratio = Math.min(...peers.map((peer) => peer[against])) / seconds;
    const cells = [seconds, ...peers.map((peer) => peer[field])].map(format);
    card.add(what, [...cells, times(ratio)], { text: times(wanted), met: ratio >= wanted });
  }

  const resident = process.memoryUsage.rss();
  const pin = await secondsOf(() => gpu.allocHost([PIN_BYTES], 'uint8').dispose());
  compare('pin 1.1 GiB', pin, 'pin', 5, { format: milliseconds });
  const { pinned } = gpu.memory();
  const sizes = [
    `${formatSize(pinned)} (${formatSize(process.memoryUsage.rss() - resident)} resident)`,
    ...peers.map((peer) => formatSize(peer.pinBytes)),
  ];
  card.add('  takes', [...sizes, times(pinned / PIN_BYTES)], {
    text: '1.02x',
    met: pinned >= PIN_BYTES && pinned <= 1.02 * PIN_BYTES,
  });
  await gpu.trim();

  const samples = noise(REFERENCE_COUNT);
  const existing = new Float32Array(REFERENCE_COUNT).fill(1);
  const upload = (): Promise<DeviceArray> => gpu.upload(samples, { shape: REFERENCE_SHAPE });
  using array = await upload();
  for (const [direction, field] of [
    ['upload', 'pinnedUp'],
    ['download', 'pinnedDown'],
  ] as const) {
    const [ours, bare] = await racePinned(gpu, array, direction);
    const cells = [ours, ...peers.map((peer) => peer[field])].map(asRate);
    card.add(`pinned ${direction} (driver: ${asRate(bare)})`, [...cells, times(bare / ours)], {
      text: '0.97x driver',
      met: bare / ours >= 0.97,
    });
  }

  const copies = {
    up: async () => (await upload()).dispose(),
    down: () => array.download(existing),
    downNew: () => array.download(),
  };
  const timed = (action: () => Promise<unknown>): Promise<number> => medianOf(9, () => secondsOf(action));
  compare('ordinary memory up', await timed(copies.up), 'up', 3.5);
  compare("down into an existing array, against the peers' upload", await timed(copies.down), 'down', 3.5, {
    against: 'up',
  });
  compare('down into a new array', await timed(copies.downNew), 'downNew', 4);
  const hostToHost = await timed(async () => {
    using result = ifft(fft(await upload(), { consume: true }), { consume: true });
    return await result.download();
  });
  compare('the reference FFT from host to host', hostToHost, 'hostToHost', 4, { format: milliseconds });

  const stalls: number[] = [];
  for (const action of Object.values(copies)) {
    const each: number[] = [];
    for (let round = 0; round < 8; round++) each.push(await longestStall(action));
    // The first rounds warm up: they pay for collecting the arrays of the rows above.
    stalls.push(Math.max(...each.slice(3)));
  }
  const stall = Math.max(...stalls);
  card.add('longest stall of the event loop: up, down, new', [stalls.map(milliseconds).join(', ')], {
    text: '10 ms',
    met: stall <= 0.01,
  });

  const { cases, misses } = await sweepPolicies(gpu);
  card.add('auto within 10% or 10 µs of the best policy', [`${cases - misses} of ${cases}`], {
    text: 'all',
    met: misses === 0,
  });
  const passed = await passThroughSmallBudget(40);
  const intact = { text: 'exact, 64 MiB', met: passed.wrong === 0 && passed.pinned <= 64 * MiB };
  card.add(
    '40 GB each way through a small pinnedBudget',
    [`${passed.wrong} wrong, ${formatSize(passed.pinned)}`],
    intact,
  );
  card.print(`${formatSize(BYTES)} on ${gpu.name}`);
}
