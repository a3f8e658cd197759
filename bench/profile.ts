// What the profiler costs, and whether its device times are right. --only times,overhead,million selects parts, and
// --rows N shrinks the reference FFT.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { copy, fft, ifft, open, profile, type Device, type DeviceArray } from 'pinlane';
import type { Queue } from '#lib/backend/fence.js';
import { Stream } from '#lib/backend/cuda/stream.js';
import { formatSize } from '#lib/core/size.js';
import { setTracer } from '#lib/core/trace.js';
import { engineOf } from '#lib/device/device.js';
import { formatEstimate } from '#lib/inspect/bench/questions.js';
import { compareSpeeds, mean, median } from '#lib/inspect/bench/statistics.js';
import { Log } from '#lib/inspect/profile/log.js';
import { Recorder } from '#lib/inspect/profile/recorder.js';
import { formatDuration } from '#lib/inspect/units.js';
import { medianOf, REFERENCE_SHAPE, Scorecard, secondsOf } from './harness.js';

const consume = { consume: true };
const OVERHEAD_SECONDS = 3;
const TRIPS_A_BLOCK = 10;

interface Rig {
  gpu: Device;
  master: DeviceArray;
  recorder: Recorder;
  folder: string;
}

/** The seconds of each step between CUDA events of this benchmark's own. */
function timeByEvents(queue: Queue, steps: (() => unknown)[]): number[] {
  assert(queue instanceof Stream);
  const { card, handle } = queue;
  const events = Array.from({ length: steps.length + 1 }, () => card.read('cuEventCreate', 0));
  for (const [index, event] of events.entries()) {
    card.call('cuEventRecord', event, handle);
    steps[index]?.();
  }
  card.call('cuEventSynchronize', events.at(-1));
  const elapsed = new Float32Array(1);
  const seconds = steps.map((_, index) => {
    card.call('cuEventElapsedTime', elapsed, events[index], events[index + 1]);
    return elapsed[0]! / 1000;
  });
  for (const event of events) card.call('cuEventDestroy_v2', event);
  return seconds;
}

async function checkTimes({ gpu, master, recorder, folder }: Rig): Promise<void> {
  const { compute, link } = engineOf('bench', gpu).backend;
  if (!link) return;
  using part = master.slice(0, Math.ceil(master.shape[0]! / 8));
  using host = gpu.allocHost(part.shape);
  const independent: number[][] = [];
  // The profiler is off while the other events are taken, so that neither sees the other.
  for (let round = 0; round < 30; round++) {
    setTracer(round % 2 === 0 ? recorder : undefined);
    let array = gpu.empty(master.shape);
    // Each stream is kept busy, so that the time to make a call does not count.
    const filled = copy(array, master);
    const seconds = timeByEvents(compute, [() => (array = fft(array, consume)), () => (array = ifft(array, consume))]);
    await filled;
    array.dispose();
    void copy(part, host);
    seconds.push(...timeByEvents(link.queues.upload, [() => copy(part, host)]));
    void copy(host, part);
    seconds.push(...timeByEvents(link.queues.download, [() => copy(host, part)]));
    await gpu.synchronize();
    if (round % 2 === 1) independent.push(seconds);
  }
  recorder.flush();
  const log = Log.read(folder);
  const ids = Array.from({ length: log.count }, (_, id) => id).filter((id) => log.worked(id));
  const card = new Scorecard(['profiler', 'CUDA events', 'ratio']);
  for (const [index, call] of ['fft', 'ifft', 'upload', 'download'].entries()) {
    const traced = median(ids.filter((id) => log.text(id, 'call') === call).map((id) => log.onDevice(id) / 1000));
    const expected = median(independent.map((seconds) => seconds[index]!));
    const ratio = traced / expected;
    card.add(call, [formatDuration(traced), formatDuration(expected), ratio.toFixed(3)], {
      text: 'within 5%',
      met: Math.abs(ratio - 1) <= 0.05,
    });
  }
  card.print(`Device times on ${gpu.name}`);
}

/** The mean seconds of a round trip, of its two calls alone, and of writing the log. */
async function timeBlock(
  { gpu, master, recorder }: Rig,
  on: boolean,
): Promise<Record<'total' | 'calls' | 'log', number>> {
  const sums = { trips: 0, calls: 0 };
  for (let trip = 0; trip < TRIPS_A_BLOCK; trip++) {
    setTracer(undefined);
    const array = gpu.empty(master.shape);
    await copy(array, master);
    setTracer(on ? recorder : undefined);
    const startedAt = performance.now();
    const result = ifft(fft(array, consume), consume);
    sums.calls += performance.now() - startedAt;
    await gpu.synchronize();
    sums.trips += performance.now() - startedAt;
    setTracer(undefined);
    result.dispose();
  }
  const log = on ? (await secondsOf(() => recorder.flush())) / TRIPS_A_BLOCK : 0;
  return { total: sums.trips / 1000 / TRIPS_A_BLOCK + log, calls: sums.calls / 1000 / TRIPS_A_BLOCK, log };
}

async function checkOverhead(rig: Rig): Promise<void> {
  const arms = ['off', 'on', 'off again'].map((name) => ({
    name,
    blocks: [] as Awaited<ReturnType<typeof timeBlock>>[],
  }));
  await timeBlock(rig, true);
  const deadline = performance.now() + 1000 * OVERHEAD_SECONDS;
  for (let round = 0; round < 3 || performance.now() < deadline; round++) {
    for (let turn = 0; turn < arms.length; turn++) {
      const { name, blocks } = arms[(round + turn) % arms.length]!;
      blocks.push(await timeBlock(rig, name === 'on'));
    }
  }
  const card = new Scorecard(['round trip', 'of which calls', 'log', 'time over off [99%]']);
  const totals = arms.map(({ blocks }) => blocks.map(({ total }) => total));
  for (const [index, { name, blocks }] of arms.entries()) {
    const means = (['total', 'calls', 'log'] as const).map((field) =>
      formatDuration(mean(blocks.map((block) => block[field]))),
    );
    const cost = compareSpeeds(totals[0]!, totals[index]!, 1);
    card.add(
      name,
      [...means, index > 0 ? formatEstimate(cost) : ''],
      name === 'on' ? { text: '1.03', met: cost.ratio! <= 1.03 } : undefined,
    );
  }
  const pairs = 100_000;
  const loop = (): void => {
    for (let round = 0; round < pairs; round++) rig.gpu.empty([2 ** 20]).dispose();
  };
  card.add('allocate and free, off', [formatDuration((await medianOf(3, () => secondsOf(loop))) / pairs)]);
  card.print(`The reference FFT with the profiler off and on, in ${totals[0]!.length} blocks of ${TRIPS_A_BLOCK} each`);
}

async function checkMillion(folder: string): Promise<void> {
  const output = join(folder, 'million.html');
  const startedAt = performance.now();
  const script = fileURLToPath(new URL('./profile-scene.js', import.meta.url));
  const { events, status, clock } = await profile(script, {
    args: ['million'],
    output,
    signal: AbortSignal.timeout(60_000),
  });
  const card = new Scorecard(['']);
  card.add('events', [String(events)], { text: '1000000', met: events >= 1e6 && status === 0 });
  card.add('script, for each event', [formatDuration(clock.wall / events)]);
  card.add('script and report', [formatDuration((performance.now() - startedAt) / 1000)]);
  card.add('peak resident memory here', [formatSize(1024 * process.resourceUsage().maxRSS)]);
  card.add('page', [formatSize(statSync(output).size)]);
  card.print('A million events');
}

export async function run(args: string[]): Promise<void> {
  const options = { only: { type: 'string', default: 'times,overhead,million' }, rows: { type: 'string' } } as const;
  const { only, rows } = parseArgs({ args, options }).values;
  const folder = mkdtempSync(join(tmpdir(), 'pinlane-bench-'));
  const recorder = new Recorder(folder);
  try {
    setTracer(recorder);
    await using gpu = await open();
    const master = gpu.zeros(rows ? REFERENCE_SHAPE.with(0, Number(rows)) : REFERENCE_SHAPE);
    const rig = { gpu, master, recorder, folder };
    if (only.includes('times')) await checkTimes(rig);
    if (only.includes('overhead')) await checkOverhead(rig);
    setTracer(undefined);
    if (only.includes('million')) await checkMillion(folder);
  } finally {
    setTracer(undefined);
    recorder.finish();
    rmSync(folder, { recursive: true });
  }
}
