// The rows that record OpenGL textures on a GPU, flat out and in real time.
import { rmSync } from 'node:fs';
import { devNull } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { record, verify, type Device, type FrameSource, type TakeStatus } from 'pinlane';
import { formatSize, GiB, MiB } from '#lib/core/size.js';
import type { LinkModel } from '#lib/record/intake.js';
import { recordOver } from '#lib/record/record.js';
import { GL, type OpenGl } from '../examples/record-opengl.js';
import { quantile, type Figure, type Scene } from './record-frames.js';

const FPS = 60;
const AUDIO = { rate: 48000, channels: 2 };
const SLOW_LINK = 1.5 * GiB;
const MARKER_PIXELS = 32;

/** A scene's frames as textures. Each is drawn into just before it is taken, as in a real render loop. */
export class TextureScene {
  private readonly targets: { texture: number; framebuffer: number }[];

  constructor(
    private readonly gl: OpenGl,
    readonly scene: Scene,
  ) {
    this.targets = scene.frames.map((pixels) => {
      const texture = gl.createTexture(scene.width, scene.height, pixels);
      return { texture, framebuffer: gl.drawInto(texture) };
    });
    gl.call('void glEnable(uint)', GL.SCISSOR_TEST);
    gl.call('void glScissor(int, int, int, int)', 0, 0, MARKER_PIXELS, MARKER_PIXELS);
    gl.call('void glFinish()');
  }

  still(index: number): { texture: number } {
    return { texture: this.targets[index % this.targets.length]!.texture };
  }

  draw(index: number): { texture: number } {
    this.gl.call(
      'void glBindFramebuffer(uint, uint)',
      GL.FRAMEBUFFER,
      this.targets[index % this.targets.length]!.framebuffer,
    );
    this.gl.call('void glClearColor(float, float, float, float)', (index % 256) / 255, 0, 0, 1);
    this.gl.call('void glClear(uint)', GL.COLOR_BUFFER_BIT);
    return this.still(index);
  }
}

/** No download ends before a link of this speed, carrying one at a time, would have ended it. */
function throttledLink(bytesPerSecond: number): LinkModel {
  let freeAt = 0;
  return async (bytes, download) => {
    const endsAt = (freeAt = Math.max(freeAt, performance.now()) + (1000 * bytes) / bytesPerSecond);
    await download;
    while (performance.now() < endsAt) await sleep(endsAt - performance.now());
  };
}

function checkInterop({ textures }: TakeStatus): void {
  if (textures === 'readback')
    throw new Error('The textures went through the host, so this would not time the GPU path.');
}

/** From the first timed frame until the last one's bytes are on the host. */
async function flatOut(
  device: Device,
  { width, height }: Scene,
  seconds: number,
  source: (index: number) => FrameSource,
): Promise<{ rate: number; text: string }> {
  await using take = await record(devNull, { device, width, height, fps: FPS });
  let frames = 0;
  async function recordFor(milliseconds: number): Promise<number> {
    const [startedAt, first] = [performance.now(), frames];
    while (performance.now() < startedAt + milliseconds) await take.frame(source(frames++));
    while (take.status.frames < frames) await sleep(1);
    return (1000 * (frames - first)) / (performance.now() - startedAt);
  }
  await recordFor(500);
  const rate = await recordFor(1000 * seconds);
  checkInterop(take.status);
  return { rate, text: `${rate.toFixed(0)} frames/s; ratio ${take.status.ratio.toFixed(2)}` };
}

export async function rateRow(
  device: Device,
  pictures: TextureScene,
  noise: TextureScene,
  seconds: number,
): Promise<Figure[]> {
  const { scene } = pictures;
  const drawn = await flatOut(device, scene, seconds, (index) => pictures.draw(index));
  const still = await flatOut(device, scene, seconds, (index) => pictures.still(index));
  const noisy = await flatOut(device, scene, seconds, (index) => noise.draw(index));
  const arrays = await Promise.all(scene.frames.map((pixels) => device.upload(pixels)));
  const fromArrays = await flatOut(device, scene, seconds, (index) => arrays[index % arrays.length]!);
  for (const array of arrays) array.dispose();
  await device.trim();
  return [
    {
      what: 'texture to host, pictures',
      measured: drawn.text,
      goal: { text: '1000 frames/s', met: drawn.rate >= 1000 },
    },
    { what: '  with no drawing between frames', measured: still.text },
    { what: '  from a DeviceArray', measured: fromArrays.text },
    { what: 'texture to host, noise', measured: noisy.text },
  ];
}

interface Run {
  readonly status: TakeStatus;
  /** Milliseconds in each call of `frame`. */
  readonly holds: number[];
  /** Frames that began more than a period after their time. */
  readonly late: number;
  readonly samples: { held: number; pinned: number; resident: number }[];
  readonly mostBuffered: number;
}

/** 60 Hz with sound over the slow link, for `seconds` or, with `untilFull`, until a frame has to wait. */
async function inRealTime(
  device: Device,
  textures: TextureScene,
  output: string,
  seconds: number,
  untilFull = false,
): Promise<Run> {
  const { width, height } = textures.scene;
  await using take = await recordOver(throttledLink(SLOW_LINK), output, {
    device,
    width,
    height,
    fps: FPS,
    audio: AUDIO,
  });
  const sound = new Float32Array((AUDIO.rate * AUDIO.channels) / FPS).map((_, index) => Math.sin(index / 20));
  const run = { holds: [] as number[], late: 0, samples: [] as Run['samples'], mostBuffered: 0 };
  const startedAt = performance.now();
  for (let index = 0; index < seconds * FPS && !(untilFull && take.status.waits > 0); index++) {
    const due = startedAt + (1000 * index) / FPS;
    if (performance.now() < due) await sleep(due - performance.now());
    if (performance.now() > due + 1000 / FPS) run.late++;
    await take.audio(sound);
    const source = textures.draw(index);
    const calledAt = performance.now();
    await take.frame(source);
    run.holds.push(performance.now() - calledAt);
    run.mostBuffered = Math.max(run.mostBuffered, take.status.buffered);
    if (index % FPS === 0) run.samples.push({ ...device.memory(), resident: process.memoryUsage.rss() });
  }
  const status = await take.close();
  checkInterop(status);
  return { ...run, status };
}

/** A texture's first frame also registers it. */
function describeHolds({ holds }: Run, textures: number): { text: string; typical: number } {
  const steady = holds.slice(textures);
  const [typical = 0, rare = 0, most = 0] = [0.5, 0.99, 1].map((share) => quantile(steady, share));
  const first = quantile(holds.slice(0, textures), 0.5);
  const text = `median ${typical.toFixed(3)} ms; 99% ${rare.toFixed(3)}; most ${most.toFixed(2)}; a texture's first ${first.toFixed(2)}`;
  return { text, typical };
}

export async function holdRow(device: Device, textures: TextureScene, seconds: number): Promise<Figure[]> {
  const { text, typical } = describeHolds(
    await inRealTime(device, textures, devNull, seconds),
    textures.scene.frames.length,
  );
  return [
    { what: 'frame({ texture }) holds the loop', measured: text, goal: { text: 'at most 1 ms', met: typical <= 1 } },
  ];
}

export async function realTimeRow(
  device: Device,
  textures: TextureScene,
  seconds: number,
  path?: string,
): Promise<Figure[]> {
  await device.trim();
  const run = await inRealTime(device, textures, path ?? devNull, seconds);
  const { frames, dropped, waits, bytes, io } = run.status;
  const [first, last] = [run.samples[Math.min(2, run.samples.length - 1)]!, run.samples.at(-1)!];
  const flat = run.samples.every(({ held, pinned }) => held === last.held && pinned === last.pinned);
  const figures: Figure[] = [
    {
      what: `60 Hz over 1.5 GiB/s, ${seconds} s ${path ? `to disk (${io})` : 'discarded'}`,
      measured: `${frames} frames, ${formatSize(bytes)}; ${dropped} dropped, ${waits} waits, ${run.late} late`,
      goal: { text: 'no drop, no wait', met: dropped + waits === 0 },
    },
    {
      what: '  memory',
      measured: `${(last.held / MiB).toFixed(0)} MiB on the GPU, ${(last.pinned / MiB).toFixed(0)} MiB pinned, ${flat ? 'flat' : 'not flat'}`,
      goal: { text: '1 GiB, 256 MiB, flat', met: flat && last.held <= GiB && last.pinned <= 256 * MiB },
    },
    {
      what: '  buffer and process',
      measured: `at most ${formatSize(run.mostBuffered)} waited; resident ${formatSize(first.resident)}, then ${formatSize(last.resident)}`,
    },
    { what: '  frame() holds the loop', measured: describeHolds(run, textures.scene.frames.length).text },
  ];
  if (!path) return figures;
  const check = await verify(path);
  rmSync(path);
  const goal = { text: 'every frame', met: check.ok && check.frames === frames };
  return [...figures, { what: '  the file decodes', measured: check.problems[0] ?? `${check.frames} frames`, goal }];
}

export async function overflowRow(device: Device, noise: TextureScene): Promise<Figure[]> {
  const { holds, status } = await inRealTime(device, noise, devNull, 10, true);
  const lasted = `${status.waits > 0 ? '' : 'more than '}${(holds.length / FPS).toFixed(1)} s`;
  return [
    { what: 'noise at 60 Hz over 1.5 GiB/s', measured: `a buffer of ${formatSize(status.buffer)} lasts ${lasted}` },
  ];
}
