// What recording costs an unmodified EGL program, and whether it holds 60 Hz. docs/capturing.md says what each row does.
import { execFileSync } from 'node:child_process';
import { appendFileSync, closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { open, recordProgram, type ProgramRecording } from 'pinlane';
import { mean, median } from '#lib/inspect/bench/statistics.js';
import { milliseconds, rate, Scorecard, times } from './harness.js';
import { mosaic, quantile, readPng } from './record-frames.js';

interface Flags {
  size: string;
  seconds: number;
  folder: string;
}

interface Timings {
  renderer: string;
  /** For each frame: when its step began, when the call returned, and when OpenGL had finished too. */
  starts: number[];
  calls: number[];
  finishes: number[];
}

const FPS = 60;
const PICTURES = 4;
const PEER_FRAMES = 60;
/** Time to start and to stop, beyond the frames' own. */
const SLACK_SECONDS = 15;

function parseTimings(output: string): Timings {
  const [renderer = '', ...lines] = output.trim().split('\n');
  // The first frame sets the recording up.
  const column = (index: number): number[] => lines.slice(1).map((line) => Number(line.split(' ')[index]));
  return { renderer, starts: column(0), calls: column(1), finishes: column(2) };
}

function show(what: string, timings: Timings): Timings {
  const spread = (values: number[]): string =>
    [0.5, 0.99, 1].map((share) => milliseconds(quantile(values, share))).join(' / ');
  console.error(`${what} (median / 99% / most): call ${spread(timings.calls)}; finished ${spread(timings.finishes)}`);
  return timings;
}

/** Builds the program and its frames, and returns its command but for the last two arguments. */
function prepare(paths: string[], size: string, folder: string): string[] {
  const [width = 0, height = 0] = size.split('x').map(Number);
  const [program, frames] = [join(folder, 'program'), join(folder, 'frames.rgba')];
  const source = fileURLToPath(new URL('../../bench/capture.c', import.meta.url));
  execFileSync('gcc', ['-O2', source, '-ldl', '-o', program]);
  const pictures = paths.map(readPng);
  for (let index = 0; index < PICTURES; index++) appendFileSync(frames, mosaic(pictures, width, height, index));
  return [program, String(width), String(height), frames];
}

function runAlone([program = '', ...args]: string[], step: 'swap' | 'read'): Timings {
  const options = { encoding: 'utf8', timeout: 1000 * SLACK_SECONDS } as const;
  return parseTimings(execFileSync(program, [...args, String(PEER_FRAMES), step], options));
}

async function runRecorded(
  command: string[],
  frames: number,
  folder: string,
  offscreen?: string,
): Promise<[ProgramRecording, Timings]> {
  await using device = await open();
  const log = join(folder, 'timings');
  const output = openSync(log, 'w');
  let fullest = 0;
  const recording = await recordProgram(
    join(folder, 'take.mkv'),
    [...command, String(frames), offscreen ? 'offscreen' : 'swap'],
    {
      device,
      offscreen,
      stdio: ['ignore', output, 'inherit'],
      signal: AbortSignal.timeout(1000 * (frames / FPS + SLACK_SECONDS)),
      onStatus: ({ buffered, buffer }) => (fullest = Math.max(fullest, buffered / buffer)),
    },
  ).finally(() => closeSync(output));
  console.error(`On ${device.id}, with the buffer at most ${Math.round(100 * fullest)}% full:`, recording);
  return [recording, parseTimings(readFileSync(log, 'utf8'))];
}

async function measure(paths: string[], { size, seconds }: Flags, folder: string): Promise<void> {
  const command = prepare(paths, size, folder);
  const alone = show('swap, alone', runAlone(command, 'swap'));
  const reading = show('glReadPixels and swap', runAlone(command, 'read'));
  const presented = Math.round(seconds * FPS);
  const [{ path, reason, frames, dropped, files, exit }, recorded] = await runRecorded(command, presented, folder);
  show('swap, recorded', recorded);
  const [offscreen, composed] = await runRecorded(command, PEER_FRAMES, folder, size);
  show('swap, with a framebuffer recorded', composed);

  const added = median(recorded.finishes) - median(alone.finishes);
  const addedOnAverage = mean(recorded.finishes) - mean(alone.finishes);
  const readAdds = median(reading.finishes) - median(alone.finishes);
  const hertz = (recorded.starts.length - 1) / (recorded.starts.at(-1)! - recorded.starts[0]!);
  const { bytes, width, height } = files[0]!;
  const card = new Scorecard(['measured']);
  card.add('path', [reason ? `${path}: ${reason}` : path], { text: 'interop', met: path === 'interop' });
  card.add('added to each frame', [milliseconds(added)], { text: 'at most 1 ms', met: added <= 1e-3 });
  card.add('  as a mean', [milliseconds(addedOnAverage)], { text: 'at most 1 ms', met: addedOnAverage <= 1e-3 });
  card.add('  at the 99th percentile', [milliseconds(quantile(recorded.finishes, 0.99) - median(alone.finishes))]);
  card.add('  inside the swap call', [milliseconds(median(recorded.calls) - median(alone.calls))]);
  card.add('added by glReadPixels', [milliseconds(readAdds)]);
  card.add('glReadPixels over ours', [times(readAdds / added)], { text: 'at least 5x', met: readAdds >= 5 * added });
  const onAverage = (mean(reading.finishes) - mean(alone.finishes)) / addedOnAverage;
  card.add('  as means', [times(onAverage)], { text: 'at least 5x', met: onAverage >= 5 });
  card.add("the program's rate", [`${hertz.toFixed(2)} Hz`], { text: '60 Hz', met: hertz > FPS - 0.5 });
  card.add(`frames of ${seconds} s`, [`${frames} of ${presented}, ${dropped} dropped`], {
    text: 'all',
    met: frames === presented && exit?.status === 0,
  });
  card.add('to disk', [`${rate(bytes, seconds)}, ratio ${((4 * width * height * frames) / bytes).toFixed(2)}`]);
  const offscreenAdds = median(composed.finishes) - median(alone.finishes);
  card.add('path with --offscreen', [offscreen.reason ? `${offscreen.path}: ${offscreen.reason}` : offscreen.path], {
    text: 'interop',
    met: offscreen.path === 'interop' && offscreen.exit?.status === 0,
  });
  card.add('  added to each frame', [milliseconds(offscreenAdds)]);
  card.add('  frames', [`${offscreen.frames} of ${PEER_FRAMES}, ${offscreen.dropped} dropped`]);
  card.print(`Capturing an EGL program at ${size} on ${alone.renderer}`);
}

export async function run(args: string[]): Promise<void> {
  await new Command('capture')
    .description('recording an unmodified EGL program: the time added to each frame, and 60 Hz to disk')
    .argument('<pictures...>', 'PNG files to build the moving frames from')
    .option('--size <WxH>', 'of the frames', '3840x2160')
    .option('--seconds <s>', 'of the recorded run', Number, 30)
    .option('--folder <path>', 'on the disk to write to', tmpdir())
    .action(async (paths: string[], flags: Flags) => {
      const folder = mkdtempSync(join(flags.folder, 'pinlane-bench-'));
      await measure(paths, flags, folder).finally(() => rmSync(folder, { recursive: true }));
    })
    .parseAsync(args, { from: 'user' });
}
