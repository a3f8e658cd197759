// Our kernels against the cuFFT path for each kind of problem, which is what the planner's choices rest on.
import assert from 'node:assert';
import { open, type Device, type DeviceArray, type DType } from 'pinlane';
import { CudaBackend } from '#lib/backend/cuda/backend.js';
import { cudaFftPlanner, type Library } from '#lib/backend/cuda/fft/planner.js';
import { itemSize } from '#lib/core/dtype.js';
import { parseSize } from '#lib/core/size.js';
import { engineOf } from '#lib/device/device.js';
import { PlanCache } from '#lib/fft/plan-cache.js';
import { inputFrom, stepsOf, timeOnce, type Workload } from './fft-workloads.js';
import { medianOf, milliseconds, noise, Scorecard, times } from './harness.js';

type Problem = Omit<Workload, 'wanted'>;

/** Closer than this, either choice is right. */
const TIE = 1.05;

function problems(bytes: number): Problem[] {
  const powers = (...exponents: number[]): number[] => exponents.map((exponent) => 2 ** exponent);
  const each = (lengths: number[], dtypes: DType[], what: string, kind: Problem['kind'], axis?: number): Problem[] =>
    dtypes.flatMap((dtype) =>
      lengths.flatMap((n) => {
        const lines = Math.floor(bytes / itemSize(dtype) / n);
        return lines > 0
          ? [{ title: `${what} ${n}, ${dtype}`, kind, dtype, axis, shape: axis === 0 ? [n, lines] : [lines, n] }]
          : [];
      }),
    );
  const complex: DType[] = ['complex64', 'complex128'];
  return [
    ...each(powers(4, 6, 8, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24), complex, 'rows', 'fft'),
    ...each([100, 1000, 1020, 48000, 131, 257, 521, 1009, 2039, 4099, 6007, 65537, 100003], complex, 'rows', 'fft'),
    ...each(powers(5, 8, 11, 12, 13), ['float32', 'float64'], 'real rows', 'rfft'),
    ...each([1000, 7000, ...powers(4, 8, 10, 11, 12, 13, 16)], complex, 'columns', 'fft', 0),
  ];
}

async function openWith(library: Library): Promise<Device> {
  const device = await open('cuda');
  const { backend } = engineOf('bench', device);
  assert(backend instanceof CudaBackend);
  Object.assign(backend, { planFft: cudaFftPlanner(backend.compute, backend.link, library) });
  return device;
}

async function measure(
  values: DeviceArray,
  problem: Problem,
  rounds: number,
): Promise<{ seconds: number; path: string }> {
  const { pathsTaken } = PlanCache.of(engineOf('bench', values.device));
  pathsTaken.clear();
  using master = inputFrom(values, problem);
  const seconds = await medianOf(rounds, () => timeOnce(master, stepsOf(problem)));
  return { seconds, path: [...pathsTaken].join() };
}

/** Takes the size of each array; 512MiB by default. */
export async function run([size = '512MiB']: string[]): Promise<void> {
  const bytes = parseSize('The size', size);
  const samples = noise(bytes / 4);
  const gpus = await Promise.all((['ours', 'cuFFT', 'either'] as const).map(openWith));
  const [forOurs, forCufft, forEither] = await Promise.all(gpus.map((gpu) => gpu.upload(samples)));
  const card = new Scorecard(['ours', 'cuFFT', 'speed-up', 'chosen']);
  for (const problem of problems(bytes)) {
    const [ours, cufft] = [await measure(forOurs!, problem, 7), await measure(forCufft!, problem, 7)];
    const { path } = await measure(forEither!, problem, 1);
    const [chosen, other] = path.includes('cuFFT') ? [cufft, ours] : [ours, cufft];
    const cells = [milliseconds(ours.seconds), milliseconds(cufft.seconds), times(cufft.seconds / ours.seconds), path];
    card.add(problem.title, cells, { text: 'the faster', met: chosen.seconds <= TIE * other.seconds });
  }
  card.print(`A transform and its inverse of ${size} on ${gpus[0]!.name}`);
  await Promise.all(gpus.map((gpu) => gpu.close()));
}
