import { checkArgumentCount } from '../../core/arguments.js';
import { invalidArgument } from '../../core/errors.js';
import { unsupportedContent, warnOfFile } from '../../formats/file-errors.js';
import { InputVersion } from '../../formats/input-version.js';
import { checkPath, OpenFile } from '../../formats/open-file.js';
import { readHead, type Head } from '../matroska/reader.js';
import type { AlphaMode } from '../matroska/tags.js';
import { checkFps } from '../options.js';
import { checkHeader, checkLosses, ChecksumPass } from './damage.js';
import type { Destination } from './destination.js';
import { checkExportOptions, parseTarget, type ExportOptions, type Target } from './options.js';
import { Pictures } from './pictures.js';
import { ProRes } from './prores.js';
import { periodAt, rateOf, schedule, startOf, type Rate, type Span } from './schedule.js';
import { Sequence } from './sequence.js';
import { checkSound, writeWav } from './sound.js';
import { TakeFile } from './take-file.js';

export interface TakeExport {
  /** The file, or the pattern of the sequence. */
  output: string;
  format: 'png' | 'prores';
  width: number;
  height: number;
  fps: number;
  frames: number;
  /** Where in the take the first frame lies, in seconds. */
  from: number;
  seconds: number;
  /** What the output's pixels are. */
  alpha: AlphaMode;
  soundTracks: number;
  /** The WAV of each track, beside a sequence. */
  soundFiles: string[];
  /** Of all files. */
  bytes: number;
}

/** 46 hours at 60 Hz. Without a limit, one damaged time in an old take would fill the disk. */
const MAX_FRAMES = 10_000_000;

function chooseRate(name: string, { tracks }: Head, { fps }: ExportOptions): Rate {
  const nanoseconds = fps === undefined ? tracks.video.frameNanoseconds : 1e9 / checkFps(fps);
  if (nanoseconds > 0 && nanoseconds <= 1e12) return rateOf(nanoseconds);
  throw unsupportedContent(name, 'frames without a rate', 'Choose one with --fps.');
}

function chooseSpan({ name, seconds }: TakeFile, rate: Rate, { from = 0, to = Infinity }: ExportOptions): Span {
  const periods = Math.max(1, periodAt(rate, seconds));
  const span = { first: periodAt(rate, from), end: Math.min(periods, periodAt(rate, to)) };
  const lasts = `${name} lasts ${seconds.toFixed(3)} s`;
  if (span.first >= periods) throw invalidArgument(`${lasts}, so it has no frame from ${from} s on.`);
  if (span.first >= span.end) throw invalidArgument(`No frame lies from ${from} s to ${to} s. Choose a longer part.`);
  if (span.end - span.first <= MAX_FRAMES) return span;
  throw invalidArgument(
    `${lasts}, and one export has at most ${MAX_FRAMES} frames. Choose a part with --from and --to.`,
  );
}

function claim(target: Target, input: string, { tracks }: Head, { force }: ExportOptions): Promise<Destination> {
  const options = { inputs: [input], force };
  if (target.format === 'prores') return ProRes.claim(target.name, options);
  return Sequence.claim(target.name, target.pattern, tracks.audio.length, options);
}

async function exportFile(file: OpenFile, target: Target, options: ExportOptions): Promise<TakeExport> {
  const { alpha = 'straight', signal } = options;
  const version = await InputVersion.of(file);
  const head = await readHead(file);
  checkHeader(file.name, head);
  const { format } = head.tracks.video;
  const { width, height } = format;
  const rate = chooseRate(file.name, head, options);
  checkSound(file.name, head);
  await using destination = await claim(target, file.path, head, options);

  const take = await TakeFile.survey(file, head);
  const span = chooseSpan(take, rate, options);
  const totalFrames = span.end - span.first;
  const cut = {
    from: startOf(rate, span.first),
    to: startOf(rate, span.end),
    toTheEnd: (options.to ?? Infinity) >= take.seconds,
  };
  checkLosses(take, cut);
  await using checksums = new ChecksumPass(take, cut);
  const takeAlpha = options.takeAlpha ?? head.layout.alphaMode;
  const convertTo = alpha === (takeAlpha ?? 'straight') ? undefined : alpha;
  const setup = { format, encoding: destination.encoding, convertTo };
  await using pictures = new Pictures(take, schedule(take.frames, rate, span), setup, takeAlpha);

  let frames = 0;
  const bytes = await destination.write({
    ...{ width, height, rate, pictures, signal },
    sounds: head.tracks.audio.map((track) => ({ track, writeWav: (to) => writeWav(take, track, cut, to) })),
    onFrame(written) {
      frames++;
      options.onProgress?.({ frames, totalFrames, bytes: written });
      signal?.throwIfAborted();
      checksums.throwIfFailed();
    },
    beforePublishing: () => version.unlessRewritten(() => checksums.done),
  });
  if (pictures.guess === 'premultiplied') {
    warnOfFile(
      `The pixels of ${file.name} look premultiplied, and it does not say so. If edges come out dark, export it with ` +
        '--take-alpha premultiplied, and record the next take with --alpha premultiplied.',
    );
  }
  return {
    ...{ output: target.name, format: target.format, width, height, fps: rate.frames / rate.seconds, frames },
    ...{ from: cut.from, seconds: startOf(rate, frames), alpha },
    ...{ soundTracks: head.tracks.audio.length, soundFiles: destination.soundFiles, bytes },
  };
}

/**
 * Converts a take for an editor, at a constant rate. `output` is a pattern such as `frames/%06d.png`, for exact pictures
 * and a WAV of each track, or a `.mov` file, for ProRes 4444 through ffmpeg. It appears whole, or not at all.
 */
export async function exportTake(input: string, output: string, options: ExportOptions = {}): Promise<TakeExport> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('exportTake', arguments, 3);
  checkExportOptions(options);
  const target = parseTarget(output);
  const file = await OpenFile.forReading(checkPath(input), options.signal);
  try {
    return await exportFile(file, target, options);
  } finally {
    await file.close();
  }
}
