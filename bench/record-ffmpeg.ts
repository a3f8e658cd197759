// The rows that compare with ffmpeg's own Ut Video encoder.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, rmSync, statSync } from 'node:fs';
import { availableParallelism, devNull } from 'node:os';
import { join } from 'node:path';
import { open, record } from 'pinlane';
import { secondsOf } from './harness.js';
import type { Figure, Scene } from './record-frames.js';

const ROUNDS = 3;

export const hasFfmpeg = (): boolean => spawnSync('ffmpeg', ['-version']).status === 0;

/** ffmpeg is given planes, which spares it a conversion that ours has to do, and which would change its alpha. */
function writePlanes({ frames }: Scene, path: string): void {
  rmSync(path, { force: true });
  for (const rgba of frames) {
    const pixels = rgba.length / 4;
    const planes = new Uint8Array(rgba.length);
    [1, 2, 0, 3].forEach((channel, plane) => {
      for (let pixel = 0; pixel < pixels; pixel++) planes[plane * pixels + pixel] = rgba[4 * pixel + channel]!;
    });
    appendFileSync(path, planes);
  }
}

function ffmpegSeconds({ width, height }: Scene, planes: string, frames: number, output: string[]): Promise<number> {
  const input = ['-stream_loop', '-1', '-f', 'rawvideo', '-pix_fmt', 'gbrap', '-s', `${width}x${height}`, '-r', '60'];
  const codec = ['-c:v', 'utvideo', '-pred', 'median', '-threads', `${availableParallelism()}`];
  const args = ['-v', 'error', '-y', ...input, '-i', planes, ...codec, '-frames:v', `${frames}`, ...output];
  return secondsOf(() => execFileSync('ffmpeg', args));
}

async function ourSeconds({ width, height, frames }: Scene, count: number, output: string): Promise<number> {
  await using device = await open('cpu');
  return await secondsOf(async () => {
    const take = await record(output, { device, width, height, fps: 60 });
    for (let index = 0; index < count; index++) await take.frame(frames[index % frames.length]!);
    await take.close();
  });
}

export async function sizeRow(name: string, scene: Scene, folder: string): Promise<Figure[]> {
  const [planes, theirs, ours] = [join(folder, 'planes'), join(folder, 'ffmpeg.mkv'), join(folder, 'ours.mkv')];
  writePlanes(scene, planes);
  await ffmpegSeconds(scene, planes, scene.frames.length, [theirs]);
  await ourSeconds(scene, scene.frames.length, ours);
  const share = statSync(ours).size / statSync(theirs).size;
  const ratio = statSync(planes).size / statSync(ours).size;
  const measured = `${share.toFixed(4)} times ffmpeg's; ratio ${ratio.toFixed(2)}`;
  return [{ what: `file size, ${name}`, measured, goal: { text: 'at most 1.03', met: share <= 1.03 } }];
}

/** Each side's best round, less its best run of one frame, so that starting up counts for neither. */
export async function cpuRow(name: string, scene: Scene, folder: string): Promise<Figure[]> {
  const planes = join(folder, 'planes');
  const count = 24 * availableParallelism();
  writePlanes(scene, planes);
  const sides = [
    (frames: number) => ourSeconds(scene, frames, devNull),
    (frames: number) => ffmpegSeconds(scene, planes, frames, ['-f', 'null', '-']),
  ].map((seconds) => ({ seconds, one: Infinity, many: Infinity }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const side of sides) {
      side.one = Math.min(side.one, await side.seconds(1));
      side.many = Math.min(side.many, await side.seconds(1 + count));
    }
  }
  const [ours = 0, theirs = 0] = sides.map(({ one, many }) => count / (many - one));
  return [
    {
      what: `CPU encoder on ${availableParallelism()} cores, ${name}`,
      measured: `${ours.toFixed(1)} frames/s; ffmpeg ${theirs.toFixed(1)}; ${(ours / theirs).toFixed(2)} times`,
      goal: { text: 'at least 0.5', met: ours >= theirs / 2 },
    },
  ];
}
