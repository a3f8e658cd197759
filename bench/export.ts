// A take as a PNG sequence, beside ffmpeg's export of the same take. Each is a whole command, start-up included.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { open, record } from 'pinlane';
import { parseInteger } from '#lib/cli/options.js';
import { Canvas } from '#lib/formats/image/canvas.js';
import { median } from '#lib/inspect/bench/statistics.js';
import { Scorecard, secondsOf, times } from './harness.js';
import { hasFfmpeg } from './record-ffmpeg.js';
import { mosaic, readPng, type Image } from './record-frames.js';

interface Flags {
  width: number;
  height: number;
  frames: number;
  rounds: number;
  folder: string;
}

interface Cost {
  seconds: number;
  cpuSeconds: number;
  bytes: number;
}

const PINLANE = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const PANEL_COLOURS = Uint8Array.of(255, 255, 255, 232, 234, 238, 200, 220, 250, 250, 225, 190);

/** Panels of flat colour, with lines of text. */
function userInterface(width: number, height: number): Image {
  const canvas = new Canvas(width, height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) canvas.paint(x, y, PANEL_COLOURS, (Math.floor(x / 480) + Math.floor(y / 216)) % 4);
  }
  for (let y = 20; y < height; y += 24) {
    for (let x = 12; x < width; x += 480) canvas.text(`Channel ${y}: gain ${Math.sin(x + y).toFixed(4)} dB`, [x, y]);
  }
  const [rgba, row] = [new Uint8Array(4 * width * height).fill(255), new Uint8Array(3 * width)];
  for (let y = 0; y < height; y++) {
    canvas.fillRow(y, row);
    for (let x = 0; x < width; x++) rgba.set(row.subarray(3 * x, 3 * x + 3), 4 * (y * width + x));
  }
  return { width, height, rgba };
}

/** Each row repeats an earlier one, a little to the side. Plain rows pack that best, and a careless trial misses it. */
function gradient(width: number, height: number): Image {
  const rgba = new Uint8Array(4 * width * height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const along = (9 * (pixel % width) + 2 * Math.floor(pixel / width)) / (9 * width + 2 * height);
    rgba.set([40 + 200 * along, 230 - 170 * along, 90 + 110 * along, 255], 4 * pixel);
  }
  return { width, height, rgba };
}

/** Every frame differs, so none is saved by being a repeat. */
async function recordTake(path: string, pictures: Image[], { width, height, frames }: Flags): Promise<void> {
  await using device = await open('cpu');
  await using take = await record(path, { device, width, height, fps: 60 });
  for (let frame = 0; frame < frames; frame++) await take.frame(mosaic(pictures, width, height, frame));
}

/** Of the children that have ended. Only Linux says, in hundredths. */
function childSeconds(): number {
  if (process.platform !== 'linux') return NaN;
  const [user, system] = readFileSync('/proc/self/stat', 'latin1').split(') ')[1]!.split(' ').slice(13);
  return (Number(user) + Number(system)) / 100;
}

async function costOf([program, ...args]: string[], folder: string, frames: number): Promise<Cost> {
  mkdirSync(folder);
  const before = childSeconds();
  const seconds = await secondsOf(() => execFileSync(program!, [...args, join(folder, '%06d.png')], { stdio: 'pipe' }));
  const sizes = readdirSync(folder).map((name) => statSync(join(folder, name)).size);
  rmSync(folder, { recursive: true });
  if (sizes.length !== frames) throw new Error(`${program!} wrote ${sizes.length} files for ${frames} frames.`);
  return { seconds, cpuSeconds: childSeconds() - before, bytes: sizes.reduce((sum, size) => sum + size) };
}

async function compare(card: Scorecard, name: string, take: string, folder: string, flags: Flags): Promise<void> {
  const sides = [
    [process.execPath, PINLANE, 'export', take, '-o'],
    ['ffmpeg', '-v', 'error', '-i', take, '-pix_fmt', 'rgba'],
  ].map((command) => ({ command, costs: [] as Cost[] }));
  for (let round = 0; round < flags.rounds; round++) {
    for (const { command, costs } of sides) costs.push(await costOf(command, folder, flags.frames));
  }
  function row(what: string, figure: (cost: Cost) => number, target?: [string, (ratio: number) => boolean]): void {
    const [ours = 0, theirs = 0] = sides.map(({ costs }) => median(costs.map(figure)));
    const goal = target && { text: target[0], met: target[1](ours / theirs) };
    card.add(`${name}: ${what}`, [ours.toFixed(1), theirs.toFixed(1), times(ours / theirs)], goal);
  }
  row('frames/s', ({ seconds }) => flags.frames / seconds, ['at least 1x', (ratio) => ratio >= 1]);
  row('CPU ms a frame', ({ cpuSeconds }) => (1e3 * cpuSeconds) / flags.frames);
  row('kB a frame', ({ bytes }) => bytes / 1e3 / flags.frames, ['at most 1.1x', (ratio) => ratio <= 1.1]);
}

export async function run(args: string[]): Promise<void> {
  const command = new Command('npm run bench -- export')
    .argument('<pictures...>', 'PNG files to build the moving frames from')
    .option('--width <pixels>', 'of the frames', parseInteger, 1920)
    .option('--height <pixels>', 'of the frames', parseInteger, 1080)
    .option('--frames <count>', 'in each take', parseInteger, 60 * availableParallelism())
    .option('--rounds <count>', 'of each command', parseInteger, 3)
    .option('--folder <path>', 'where the files go', tmpdir())
    .parse(args, { from: 'user' });
  if (!hasFfmpeg()) command.error('error: This benchmark needs ffmpeg.');
  const flags = command.opts<Flags>();
  const { width, height, frames } = flags;
  const scenes = {
    pictures: command.args.map(readPng),
    'flat panels': [userInterface(width, height)],
    gradient: [gradient(width, height)],
  };
  const card = new Scorecard(['pinlane', 'ffmpeg', 'ratio']);
  const folder = mkdtempSync(join(flags.folder, 'pinlane-bench-'));
  try {
    for (const [name, pictures] of Object.entries(scenes)) {
      await recordTake(join(folder, 'take.mkv'), pictures, flags);
      await compare(card, name, join(folder, 'take.mkv'), join(folder, 'frames'), flags);
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  card.print(`PNG export of ${frames} frames of ${width}x${height} on ${availableParallelism()} cores`);
}
