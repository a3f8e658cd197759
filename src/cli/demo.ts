import type { Command } from 'commander';
import { elementCount, formatShape } from '../core/shape.js';
import { clamp, formatSize } from '../core/size.js';
import { open, type Device } from '../device/device.js';
import { fft, ifft } from '../fft/transforms.js';
import type { MemoryReport } from '../memory/ledger.js';
import { describeDemoRecording, recordDemo } from './demo-recording.js';
import { addCommand, deviceOption, type CommonFlags } from './options.js';
import { formatSeconds, formatTable, ledgerCells, printJson } from './output.js';

const FIELDS = ['live', 'cached', 'plans', 'workspace', 'held', 'context'] as const;
const SLAB = [64, 2048];
const SLABS = { gpu: 2000, cpu: 100 };

interface Stage {
  step: string;
  seconds: number;
  memory: MemoryReport;
}

/** The reference size, or what a small or busy card has room for. */
function demoShape(device: Device): number[] {
  const fitting = Math.floor(device.memory().largest / (10 * elementCount(SLAB)));
  return [clamp(fitting, 1, device.id === 'cpu' ? SLABS.cpu : SLABS.gpu), ...SLAB];
}

function noise(count: number): Float32Array {
  const values = new Float32Array(count);
  for (let index = 0, state = 1; index < count; index++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    values[index] = state / 2 ** 31;
  }
  return values;
}

function relativeError(original: Float32Array, complex: Float32Array): number {
  let [wrong, whole] = [0, 0];
  for (let index = 0; index < original.length; index++) {
    const value = original[index]!;
    wrong += (complex[2 * index]! - value) ** 2 + complex[2 * index + 1]! ** 2;
    whole += value * value;
  }
  return Math.sqrt(wrong / whole);
}

async function tour(
  device: Device,
  samples: Float32Array,
  shape: number[],
): Promise<{ stages: Stage[]; error: number }> {
  const stages: Stage[] = [];
  async function stage<Result>(step: string, action: () => Result | Promise<Result>): Promise<Result> {
    const startedAt = performance.now();
    const result = await action();
    await device.synchronize();
    stages.push({ step, seconds: (performance.now() - startedAt) / 1000, memory: device.memory() });
    return result;
  }
  const signal = await stage('upload', () => device.upload(samples, { shape, name: 'A' }));
  const spectrum = await stage('fft', () => fft(signal, { consume: true }));
  const restored = await stage('ifft', () => ifft(spectrum, { consume: true }));
  const { data } = await stage('download', () => restored.download());
  await stage('dispose', () => restored.dispose());
  await stage('trim', () => device.trim());
  return { stages, error: relativeError(samples, data as Float32Array) };
}

async function run(flags: CommonFlags): Promise<void> {
  await using device = await open(flags.device);
  const shape = demoShape(device);
  const samples = noise(elementCount(shape));
  // A tiny tour first, so that loading the kernel is not taken for the transform's time.
  await tour(device, samples.subarray(0, elementCount(SLAB)), [1, ...SLAB]);
  const { stages, error } = await tour(device, samples, shape);
  const { peak } = device.memory();
  const recording = await recordDemo(device);
  if (flags.json) {
    printJson({ device: device.id, name: device.name, shape, stages, peak, error, recording });
    return;
  }
  const rows = stages.map(({ step, seconds, memory }) => [
    step,
    formatSeconds(seconds),
    ...ledgerCells(memory, FIELDS),
  ]);
  console.log(`pinlane on ${device.id} (${device.name})`);
  console.log(`A is ${formatShape(shape)} float32, ${formatSize(samples.byteLength)}. fft and ifft consume it.\n`);
  console.log(formatTable([['after', 'first run', ...FIELDS], ...rows]));
  console.log(`\nPeak ${formatSize(peak)}, for a complex result of ${formatSize(2 * samples.byteLength)}.`);
  console.log(`Round-trip error ${error.toExponential(1)}.`);
  console.log(`\n${describeDemoRecording(recording)}`);
}

export function addDemoCommand(program: Command): void {
  addCommand(program, 'demo', 'a short tour on made-up data', 'pinlane demo --device cpu')
    .addOption(deviceOption())
    .action(run);
}
