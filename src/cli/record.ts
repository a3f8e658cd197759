import { createWriteStream } from 'node:fs';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { isatty } from 'node:tty';
import { Option, type Command } from 'commander';
import type { PixelFormat } from '../backend/utvideo.js';
import { PinlaneError } from '../core/errors.js';
import { formatSize } from '../core/size.js';
import { open, type Device } from '../device/device.js';
import { isPipeOrDevice } from '../formats/output-path.js';
import type { Output } from '../formats/output.js';
import type { Extent } from '../record/capture/canvas.js';
import { checkExtent } from '../record/capture/options.js';
import { monotonicSeconds } from '../record/capture/protocol.js';
import { soundFiles, Soundtrack } from '../record/capture/sound/soundtrack.js';
import { WavSound } from '../record/capture/sound/wav-sound.js';
import { TakeTime } from '../record/capture/take-time.js';
import { ALPHA_MODES, type AlphaMode } from '../record/matroska/tags.js';
import { checkFps } from '../record/options.js';
import { readFrames, type FrameReader } from '../record/raw-frames.js';
import { recordTo } from '../record/record.js';
import { claimTake } from '../record/take-name.js';
import type { Take, TakeStatus } from '../record/take.js';
import type { WavFeed } from '../record/wav-feed.js';
import { catchInterrupt } from './interrupt.js';
import { addCommand, deviceOption, parserOf, parseSizeFlag, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { runListing } from './record-list.js';
import { programOptions, runProgram, type ProgramFlags } from './record-program.js';
import { showTake } from './status-line.js';

interface Flags extends CommonFlags {
  output: string;
  size: Extent;
  fps: number;
  audio?: string[];
  alpha?: AlphaMode;
  pixelFormat?: PixelFormat;
  flip?: boolean;
  drop?: boolean;
  buffer?: number;
  force?: boolean;
}

const [STDIN, STDOUT] = [0, 1];

const parseFrameSize = parserOf((text) => checkExtent('It', text));
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function checkUsage({ output, json }: Flags, command: Command): void {
  if (isatty(STDIN)) command.error('error: record reads raw frames from standard input. Pipe them in.');
  if (output === '-' && json) command.error('error: -o - and --json cannot both have standard output.');
  if (output === '-' && isatty(STDOUT)) command.error('error: -o - would write the recording to the terminal.');
}

/** Nothing for a stream, which holds nothing that could be replaced. */
async function claimFile({ output, audio = [], force }: Flags): Promise<Output | undefined> {
  if (output === '-' || (await isPipeOrDevice(output))) return undefined;
  return claimTake(output, { inputs: ['/dev/stdin', ...soundFiles(audio)], force });
}

/** Where standard output is a file, `process.stdout` would block the event loop on every write. */
function standardOutput(): Writable {
  const stdout: Writable = process.stdout;
  return stdout instanceof Socket ? stdout : createWriteStream('', { fd: STDOUT, autoClose: false });
}

/** Records the frame in `pixels` and all that follow. Returns the bytes of a last frame that was not whole. */
async function pump(
  take: Take,
  reader: FrameReader,
  pixels: Uint8Array,
  fps: number,
  sound: Soundtrack,
): Promise<number> {
  for (;;) {
    await sound.advance(take.status.seconds + 1 / fps);
    await take.frame(pixels);
    const bytes = await reader.next();
    if (bytes === pixels.length) continue;
    await sound.endFile(take, take.status.seconds, true);
    return bytes;
  }
}

function cutFrame(bytes: number, { width, height }: Extent): string {
  return `The input ended ${bytes} bytes into a frame of ${4 * width * height}. Check that its frames are ${width}x${height} RGBA.`;
}

function report(
  flags: Flags,
  device: Device,
  status: TakeStatus,
  ended: 'end of input' | 'cut frame' | 'interrupt',
): void {
  const { output, size, fps, json } = flags;
  const { frames, seconds, bytes, ratio, dropped } = status;
  const summary =
    `${ended === 'interrupt' ? 'Interrupted. ' : ''}Wrote ${output === '-' ? 'standard output' : output} on ${device.id}: ` +
    `${frames} frames, ${seconds.toFixed(3)} s, ${formatSize(bytes)}, ratio ${ratio.toFixed(2)}, ${dropped} dropped.`;
  if (json) printJson({ output, device: device.id, width: size.width, height: size.height, fps, ...status, ended });
  else if (output === '-') console.error(summary);
  else console.log(summary);
}

async function recordInput(flags: Flags, device: Device, file: Output | undefined, sound: Soundtrack): Promise<void> {
  const { output, size, fps, pixelFormat, flip, buffer, alpha } = flags;
  const { width, height } = size;
  using pixels = device.allocHost(4 * width * height, 'uint8');
  using reader = readFrames(STDIN, 'standard input', pixels.data);
  using interrupt = catchInterrupt();
  interrupt.signal.addEventListener('abort', () => reader[Symbol.dispose]());

  // Until a frame has come, a file that is to be replaced stays as it is.
  const firstBytes = await reader.next();
  const firstAt = monotonicSeconds();
  if (firstBytes < pixels.data.length) {
    const cause =
      firstBytes > 0 && !interrupt.signal.aborted ? cutFrame(firstBytes, size) : 'No frame came on standard input.';
    throw new PinlaneError('BAD_FILE', `${cause} Nothing was written.`);
  }
  const target = file ?? (output === '-' ? standardOutput() : output);
  const whenFull = flags.drop ? 'drop' : 'wait';
  const take = await recordTo(target, {
    device,
    width,
    height,
    fps,
    audio: await sound.options(),
    alpha,
    pixelFormat,
    flip,
    whenFull,
    buffer,
  });
  await sound.beginFile(take, sound.sources.length, 0, firstAt);
  const shown = showTake(take);
  const cutBytes = await pump(take, reader, pixels.data, fps, sound).finally(() =>
    take.close().finally(() => shown[Symbol.dispose]()),
  );

  const { status } = take;
  const ended = interrupt.signal.aborted ? 'interrupt' : cutBytes > 0 ? 'cut frame' : 'end of input';
  report(flags, device, status, ended);
  if (ended === 'end of input') for (const { feed } of wavsOf(sound)) warnOfUnequalLengths(feed!, status.seconds, fps);
  if (ended !== 'cut frame') return;
  console.error(`error: ${cutFrame(cutBytes, size)} The frames before it are saved.`);
  process.exitCode = 1;
}

function wavsOf({ sources }: Soundtrack): WavSound[] {
  return sources.filter((source) => source instanceof WavSound);
}

function warnOfUnequalLengths(sound: WavFeed, seconds: number, fps: number): void {
  if (sound.hasMore) console.error('warning: The sound goes on past the last frame, and was cut there.');
  if (sound.seconds < seconds - 1 / fps)
    console.error(`warning: The sound ends early, at ${sound.seconds.toFixed(3)} s.`);
}

async function runOnInput(flags: Flags, command: Command): Promise<void> {
  checkUsage(flags, command);
  await using file = await claimFile(flags);
  using sound = await Soundtrack.open(flags.audio ?? [], new TakeTime(flags.fps), false);
  for (const { opening } of wavsOf(sound)) await opening;
  await using device = await open(flags.device);
  await recordInput(flags, device, file, sound);
}

async function run(words: string[], flags: ProgramFlags & Partial<Flags>, command: Command): Promise<void> {
  const hasProgram = words.length > 0;
  const misplaced = hasProgram ? ['--pixel-format', '--drop'] : programOptions().map(({ long }) => long);
  const wrong = command.options.find((option) => misplaced.includes(option.long) && option.attributeName() in flags);
  if (wrong) command.error(`error: ${wrong.long!} is only for ${hasProgram ? 'raw frames' : 'a program, after --'}.`);
  if (flags.list) return runListing(words, flags);
  if (command.getOptionValue('output') === undefined)
    command.error("error: required option '-o, --output <file>' not specified");
  if (hasProgram) return runProgram(words, flags, command);
  const { size, fps } = flags;
  if (!size || !fps) command.error(`error: raw frames need ${size ? '--fps' : '--size'}. Or name a program after --.`);
  return runOnInput({ ...flags, size, fps }, command);
}

export function addRecordCommand(program: Command): void {
  const examples = [
    'pinlane record -o take.mkv --duration 10 -- glxgears -geometry 1280x720',
    'pinlane record -o take.mkv --keys --paused --leave-running --audio system -- ./game',
    'pinlane record --list -- glmark2 --off-screen',
    'ffmpeg -i in.mov -f rawvideo -pix_fmt rgba - | pinlane record -o take.mkv --size 1920x1080 --fps 60',
  ];
  const description = 'record an OpenGL program, or raw frames from standard input, losslessly';
  const command = addCommand(program, 'record', description, ...examples)
    .usage('-o <file> [options] [-- program...]')
    .argument('[program...]', 'an OpenGL program and its arguments')
    .passThroughOptions()
    .option('-o, --output <file>', 'a .mkv file; for raw frames also - for standard output')
    .option('--size <WxH>', 'of each raw frame; for a program, one canvas to crop or pad to', parseFrameSize)
    .option('--fps <rate>', 'such as 60000/1001; for a program, the most (default: 60)', parserOf(checkFps))
    .option('--audio <source>', 'a WAV file or pipe, or system[:SOURCE]; once for each track', collect)
    .addOption(new Option('--alpha <kind>', 'what the pixels are; the take keeps this').choices(ALPHA_MODES))
    .addOption(
      new Option('--pixel-format <format>', 'the order of the bytes (default: rgba)').choices(['rgba', 'bgra']),
    )
    .option('--flip', 'the bottom row comes first')
    .option('--drop', 'drop frames while the buffer is full, instead of waiting')
    .option('--buffer <size>', 'device memory for frames that wait, such as 512MiB', parseSizeFlag)
    .addOption(deviceOption())
    .option('--force', 'replace an existing output')
    .action(run);
  for (const option of programOptions()) command.addOption(option);
}
