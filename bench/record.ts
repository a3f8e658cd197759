// How fast recording is, and whether it holds 60 Hz over a slow link. docs/recording.md says what each row does.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { open, type Device } from 'pinlane';
import { toError } from '#lib/core/errors.js';
import { OpenGl } from '../examples/record-opengl.js';
import { Scorecard } from './harness.js';
import { cpuRow, hasFfmpeg, sizeRow } from './record-ffmpeg.js';
import { mosaic, noise, readPng, type Figure, type Scene } from './record-frames.js';
import { interopRow, kernelRow, matchRow } from './record-kernels.js';
import { holdRow, overflowRow, rateRow, realTimeRow, TextureScene } from './record-textures.js';

const ROWS = ['match', 'kernels', 'interop', 'rate', 'hold', 'overflow', 'disk', 'discard', 'size', 'cpu'] as const;
type Row = (typeof ROWS)[number];
const WITH_FFMPEG: readonly Row[] = ['size', 'cpu'];
/** Together far larger than any cache. */
const PICTURE_FRAMES = 8;
const NOISE_FRAMES = 3;

interface Flags {
  rows: string[];
  size: string;
  seconds: number;
  diskSeconds: number;
  discardSeconds: number;
  folder: string;
}

function once<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}

/** Each row makes only what it needs. */
function defineRows(
  device: Device,
  paths: string[],
  flags: Flags,
  folder: string,
): Record<Row, () => Promise<Figure[]>> {
  const [width = 0, height = 0] = flags.size.split('x').map(Number);
  const sceneOf = (length: number, frame: (index: number) => Uint8Array): Scene => ({
    width,
    height,
    frames: Array.from({ length }, (_, index) => frame(index)),
  });
  const images = paths.map(readPng);
  const pictures = once(() => sceneOf(PICTURE_FRAMES, (index) => mosaic(images, width, height, index)));
  const noisy = once(() => sceneOf(NOISE_FRAMES, () => noise(width, height)));
  const flat = once(() => sceneOf(1, () => new Uint8Array(4 * width * height).fill(200)));
  const gl = once(() => new OpenGl());
  const pictureTextures = once(() => new TextureScene(gl(), pictures()));
  const noiseTextures = once(() => new TextureScene(gl(), noisy()));

  async function forEach(
    scenes: Record<string, () => Scene>,
    row: (name: string, scene: Scene) => Promise<Figure[]>,
  ): Promise<Figure[]> {
    const figures: Figure[] = [];
    for (const [name, scene] of Object.entries(scenes)) figures.push(...(await row(name, scene())));
    return figures;
  }
  const both = { pictures, noise: noisy };
  return {
    match: () => forEach({ ...both, flat }, (name, scene) => matchRow(device, name, scene)),
    kernels: async () => [
      ...(await forEach({ ...both, flat }, (name, scene) => kernelRow(device, name, scene))),
      ...(await kernelRow(device, 'pictures, rows not aligned', pictures(), 4)),
    ],
    interop: () => Promise.resolve(interopRow(device, pictureTextures())),
    rate: () => rateRow(device, pictureTextures(), noiseTextures(), flags.seconds),
    hold: () => holdRow(device, pictureTextures(), flags.seconds),
    overflow: () => overflowRow(device, noiseTextures()),
    disk: () => realTimeRow(device, pictureTextures(), flags.diskSeconds, join(folder, 'take.mkv')),
    discard: () => realTimeRow(device, pictureTextures(), flags.discardSeconds),
    size: () => forEach(both, (name, scene) => sizeRow(name, scene, folder)),
    cpu: () => forEach(both, (name, scene) => cpuRow(name, scene, folder)),
  };
}

function findLack(row: Row, device: Device): string | undefined {
  if (WITH_FFMPEG.includes(row)) return hasFfmpeg() ? undefined : 'ffmpeg';
  return device.id === 'cpu' ? 'a GPU' : undefined;
}

async function runRows(paths: string[], flags: Flags): Promise<void> {
  await using device = await open();
  const folder = mkdtempSync(join(flags.folder, 'pinlane-bench-'));
  const figures: Figure[] = [];
  try {
    const rows = defineRows(device, paths, flags, folder);
    for (const row of ROWS.filter((name) => flags.rows.includes(name))) {
      const lack = findLack(row, device);
      const first = figures.length;
      try {
        figures.push(...(lack ? [{ what: row, measured: `not run: needs ${lack}` }] : await rows[row]()));
      } catch (error) {
        // The other rows may still have something to say.
        figures.push({ what: row, measured: toError(error).message, goal: { text: 'runs', met: false } });
      }
      for (const { what, measured } of figures.slice(first)) console.error(`${what}: ${measured}`);
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  const card = new Scorecard(['measured']);
  for (const { what, measured, goal } of figures) card.add(what, [measured], goal);
  card.print(`Recording at ${flags.size} on ${device.id} (${device.name})`);
}

export async function run(args: string[]): Promise<void> {
  const rows = new Option('--rows <a,b>', `any of ${ROWS.join(', ')}`).default(ROWS, 'all');
  const command = new Command('record');
  const parseRows = (text: string): string[] => {
    const unknown = text.split(',').find((name) => !ROWS.includes(name as Row));
    return unknown === undefined ? text.split(',') : command.error(`There is no row ${unknown}.`, { exitCode: 2 });
  };
  await command
    .description('lossless recording: rates, the render loop, and 60 Hz over a slow link')
    .argument('<pictures...>', 'PNG files to build the moving frames from')
    .addOption(rows.argParser(parseRows))
    .option('--size <WxH>', 'of the frames', '3840x2160')
    .option('--seconds <s>', 'of each rate and of hold', Number, 3)
    .option('--disk-seconds <s>', 'of the 60 Hz run to disk', Number, 45)
    .option('--discard-seconds <s>', 'of the 60 Hz run that is discarded', Number, 180)
    .option('--folder <path>', 'on the disk to write to', tmpdir())
    .action(runRows)
    .parseAsync(args, { from: 'user' });
}
