// Runs a sample of generated kernels, and fails if it missed a variant or if a result differs from the CPU's.
import { open, type Device } from 'pinlane';
import { MOST_KERNEL_SCRATCH, type KernelPlanner } from '#lib/backend/kernels.js';
import { engineOf } from '#lib/device/device.js';
import type { KernelDescription, Walk } from '#lib/kernel/description.js';
import { elementsPerTurn, packsOf } from '#lib/kernel/gpu/packing.js';
import { planProgram } from '#lib/kernel/gpu/plan.js';
import type { SweepForm } from '#lib/kernel/gpu/sweep.js';
import { workloadOf } from '#lib/kernel/gpu/workload.js';
import { LARGEST_SMALL } from '#lib/memory/block-sizes.js';
import { inputOf, SAMPLES, type Sample } from './generated-samples.js';

const OF_ALL = ['i32 indices', 'i64 indices', 'unrolled', 'looped'];
const OF_SWEEPS = ['single elements', 'packs', 'packs across lines'].flatMap((how) => [
  `${how}, whole`,
  `${how}, in segments`,
]);
const VARIANTS = Object.entries({
  map: ['single elements', 'packs', 'gathering'],
  tiles: [],
  reduce: OF_SWEEPS,
  scan: OF_SWEEPS,
}).flatMap(([generator, own]) => [...OF_ALL, ...own].map((variant) => `${generator}: ${variant}`));

const TOLERANCE = 1e-5;

function variantsOf(description: KernelDescription, walk: Walk): string[] {
  const workload = workloadOf(description);
  const { module, launches } = planProgram(description, walk, MOST_KERNEL_SCRATCH);
  // The rest of a key is the form that shapes the code. That of tiles has no packing.
  const { layout, packing, outerRank = 0 } = JSON.parse(module.key.slice(workload.key.length)) as Partial<SweepForm>;
  const batch = packing ? packing.width * packing.packs : packsOf(workload, 1);
  const variants = [`${layout!.index} indices`, elementsPerTurn(workload) < batch ? 'looped' : 'unrolled'];
  if (workload.inputs.some(({ gathered }) => gathered)) variants.push('gathering');
  if (packing) {
    const how = packing.width === 1 ? 'single elements' : packing.axis < outerRank ? 'packs across lines' : 'packs';
    variants.push(description.kind === 'map' ? how : `${how}, ${launches.length > 1 ? 'in segments' : 'whole'}`);
  }
  return variants.map((variant) => `${packing ? description.kind : 'tiles'}: ${variant}`);
}

function resultOn(device: Device, sample: Sample): Promise<number[]> {
  return device.scope(async () => {
    const { data } = await sample.call(await inputOf(device, sample)).download();
    return Array.from<number | bigint, number>(data, Number);
  });
}

await using gpu = await open('cuda');
await using cpu = await open('cpu');
const { backend, pool } = engineOf('every-kernel', gpu);

// A block that is not rounded up ends with its array's last element, so that one byte too far is outside it.
const blockSize = pool.blockSize.bind(pool);
pool.blockSize = (bytes) => (bytes <= LARGEST_SMALL ? bytes : blockSize(bytes));

const reached = new Set<string>();
const { planKernel } = backend;
const watched: KernelPlanner = (description, walk) => {
  for (const variant of variantsOf(description, walk)) reached.add(variant);
  return planKernel(description, walk);
};
Object.assign(backend, { planKernel: watched });

for (const sample of SAMPLES) {
  const [got, expected] = [await resultOn(gpu, sample), await resultOn(cpu, sample)];
  const at = expected.findIndex(
    (value, index) => !(Math.abs(got[index]! - value) <= TOLERANCE * (1 + Math.abs(value))),
  );
  // A block that was used before would hide a read of what nothing wrote.
  await gpu.trim();
  if (at < 0) continue;
  console.log(`${sample.title} gives ${got[at]!} at ${at}, and on the CPU ${expected[at]!}.`);
  process.exitCode = 1;
}

const missed = VARIANTS.filter((variant) => !reached.has(variant));
console.log(
  `Reached ${VARIANTS.length - missed.length} of ${VARIANTS.length} variants in ${SAMPLES.length} calls.`,
  missed.join('; '),
);
if (missed.length > 0) process.exitCode = 1;
