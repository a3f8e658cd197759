// The rows that look inside the GPU encoder: its bytes beside the CPU's, and where its time goes.
import { createHash } from 'node:crypto';
import { Writable } from 'node:stream';
import { open, record, type Device } from 'pinlane';
import { CudaBackend } from '#lib/backend/cuda/backend.js';
import { frameFields, frameLaunches, scratchLayout, THREADS } from '#lib/backend/cuda/utvideo/launches.js';
import { checkTexture } from '#lib/backend/gl.js';
import { frameFormat, maxFrameBytes } from '#lib/backend/utvideo.js';
import { engineOf } from '#lib/device/device.js';
import { quantile, type Figure, type Scene } from './record-frames.js';
import type { TextureScene } from './record-textures.js';

const ROUNDS = 40;

async function digestOf(device: Device, { width, height, frames }: Scene): Promise<string> {
  const hash = createHash('sha256');
  const sink = new Writable({ write: (chunk: Buffer, _, done) => done(void hash.update(chunk)) });
  const take = await record(sink, { device, width, height, fps: 60 });
  for (const pixels of frames) await take.frame(pixels);
  await take.close();
  return hash.digest('hex');
}

export async function matchRow(device: Device, name: string, scene: Scene): Promise<Figure[]> {
  await using cpu = await open('cpu');
  const met = (await digestOf(device, scene)) === (await digestOf(cpu, scene));
  const measured = `${scene.frames.length} frames, ${met ? 'the same' : 'different'}`;
  return [{ what: `GPU and CPU bytes, ${name}`, measured, goal: { text: 'the same', met } }];
}

/** The median microseconds that the GPU spends on each step, by events. All rounds are queued before any is awaited. */
function timeSteps({ card, compute }: CudaBackend, steps: readonly ((round: number) => void)[]): number[] {
  const newEvent = (): number => card.read('cuEventCreate', 0);
  const rounds = Array.from({ length: ROUNDS }, () => [newEvent(), ...steps.map(newEvent)]);
  const queueAll = (): void =>
    rounds.forEach((events, round) => {
      events.forEach((event, index) => {
        steps[index - 1]?.(round);
        card.call('cuEventRecord', event, compute.handle);
      });
    });
  compute.submit([], queueAll).wait();
  const milliseconds = new Float32Array(1);
  const elapsed = (events: number[], step: number): number => {
    card.call('cuEventElapsedTime', milliseconds, events[step], events[step + 1]);
    return 1000 * milliseconds[0]!;
  };
  const medians = steps.map((_, step) =>
    quantile(
      rounds.map((events) => elapsed(events, step)),
      0.5,
    ),
  );
  for (const event of rounds.flat()) card.call('cuEventDestroy_v2', event);
  return medians;
}

function cudaOf(device: Device): CudaBackend {
  const { backend } = engineOf('bench', device);
  if (backend instanceof CudaBackend) return backend;
  throw new Error('This row needs a GPU.');
}

/** With `offset` 4 the rows are not aligned, which takes the general first kernel. */
export async function kernelRow(
  device: Device,
  name: string,
  { width, height, frames }: Scene,
  offset = 0,
): Promise<Figure[]> {
  const backend = cudaOf(device);
  const format = frameFormat(width, height);
  const layout = scratchLayout(format);
  using pixels = await device.upload(Buffer.concat([Buffer.alloc(offset), frames[0]!]));
  using scratch = device.zeros(layout.bytes, 'uint8');
  using output = device.empty(maxFrameBytes(format), 'uint8');
  await device.synchronize();
  const picture = { top: Number(pixels.address) + offset, step: 4 * width, pixelFormat: 'rgba' } as const;
  const scratchAt = Number(scratch.address);
  const fields = frameFields(format, picture, scratchAt, Number(output.address), scratchAt + layout.result);
  const launches = frameLaunches(format, picture);
  const steps = launches.map(({ kernel, blocks }) => {
    const loaded = backend.card.kernel('utvideo', `utvideo_${kernel}`);
    return () => backend.compute.launch(loaded, blocks, THREADS, fields);
  });
  const times = timeSteps(backend, steps);
  const [all = 0] = timeSteps(backend, [() => steps.forEach((step) => step())]);
  const parts = launches.map(({ kernel }, index) => `${kernel} ${times[index]!.toFixed(0)}`);
  return [{ what: `kernels, ${name}`, measured: `${all.toFixed(0)} µs: ${parts.join(', ')}` }];
}

/** One texture at a time, with the GPU otherwise idle. */
export function interopRow(device: Device, textures: TextureScene): Figure[] {
  const backend = cudaOf(device);
  const format = frameFormat(textures.scene.width, textures.scene.height);
  const importer = backend.planEncoder(format).textures!;
  using target = device.empty(maxFrameBytes(format), 'uint8');
  const figures = (['draw', 'still'] as const).map((kind) => {
    const rounds = Array.from({ length: ROUNDS + textures.scene.frames.length }, (_, index) => {
      const { texture } = textures[kind](index);
      const steps = [
        () => checkTexture(texture, format),
        () => importer.copy(texture, Number(target.address)),
        () => backend.compute.submit([], () => undefined).wait(),
      ];
      return steps.map((step) => {
        const startedAt = performance.now();
        step();
        return 1000 * (performance.now() - startedAt);
      });
    }).slice(-ROUNDS);
    const [check, calls, rest] = [0, 1, 2].map((step) =>
      quantile(
        rounds.map((times) => times[step]!),
        0.5,
      ).toFixed(0),
    );
    const what = `texture into CUDA, ${kind === 'draw' ? 'after' : 'with no'} drawing`;
    return { what, measured: `µs: GL checks ${check!}, map, copy and unmap calls ${calls!}, then the GPU ${rest!}` };
  });
  importer.forgetAll();
  return figures;
}
