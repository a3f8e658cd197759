// What `spectrogramFile` and `welchFile` share: their options, and the one pass that reads a signal's segments.
import { astype } from '../array/operations.js';
import { checkChoice, checkInteger } from '../core/arguments.js';
import { partDType, type DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { elementCount, formatShape, type Shape } from '../core/shape.js';
import type { DeviceArray } from '../device/device-array.js';
import type { ArrayReader, Order } from '../formats/index.js';
import { checkStep, segmentCount, segmentsOf, type Defaults } from '../signal/segments.js';
import { SCALINGS, type WelchOptions } from '../signal/spectra.js';
import { checkWindow, type WindowName } from '../signal/windows.js';
import type { Chunk, FileEnd } from './chunk-io.js';
import { storedBytes } from './cost.js';
import { singleOf } from './fft-task.js';
import { checkFileJobOptions, FILE_JOB_OPTIONS, rateAlong } from './file-job.js';
import type { FileJobOptions, FileJobResult } from './file-job.js';
import { runLength, type Box } from './pieces.js';
import { runPieces, type Piece } from './pipeline.js';
import { trafficOf, TUNING, type FilePass, type FileTraffic } from './run-plan.js';
import { binsOf, planSegments, sampleBoxes, sampleExtent, segmentsIn } from './segment-plan.js';
import type { Segmented, SegmentPlan, Use } from './segment-plan.js';
import { inputStore, type Source } from './store.js';
import type { TaskGroup } from './tasks.js';
import { runWithinRoom, type Planner, type Team } from './team.js';

const SCIPY_OPTIONS = ['window', 'nperseg', 'noverlap', 'nfft', 'detrend', 'scaling'] as const;
export const SEGMENT_FILE_OPTIONS = [...SCIPY_OPTIONS, ...FILE_JOB_OPTIONS];

export interface SegmentFileOptions extends FileJobOptions, Pick<WelchOptions, (typeof SCIPY_OPTIONS)[number]> {
  /** What `getWindow` takes. */
  window?: WindowName;
}

export interface SegmentFileResult extends FileJobResult {
  /** Samples a second, where they are known. Without them, frequencies and times count in samples. */
  rate: number | null;
  nperseg: number;
  noverlap: number;
  nfft: number;
  /** How many segments each line has. */
  segments: number;
  /** Bin k is at k times this. Unless `onesided`, the second half of the bins is negative, as in `fftfreq`. */
  frequencyStep: number;
  onesided: boolean;
}

/** An input, with all that is to be done to its segments. */
export interface Signal extends Segmented {
  readonly reader: ArrayReader;
  /** As the user counts it, and never negative. */
  readonly axis: number;
  readonly rate: number | undefined;
  /** For `welch` or `spectrogram` of any piece. */
  readonly options: WelchOptions;
  /** Of one spectrum for each line, as the user sees it. */
  readonly spectra: { readonly shape: Shape; readonly dtype: DType };
}

/** What becomes of the pieces. Boxes count segments. */
export interface Collector extends Use {
  /** Gives a contiguous array. Whatever else it makes is freed. */
  compute(samples: DeviceArray, box: Box): DeviceArray;
  deliver(box: Box, chunk: Chunk, group: TaskGroup): Promise<void> | void;
  /** Forgets what was delivered. */
  clear?(): void;
  /** Nothing where the result is only drawn. */
  writes?(extent: Shape): FileTraffic;
}

/** What can be checked without the input. */
export function checkSegmentFileOptions(call: string, options: SegmentFileOptions): void {
  checkFileJobOptions(options);
  const { window, nperseg, noverlap, scaling } = options;
  if (window !== undefined) checkWindow(call, window);
  if (nperseg !== undefined) checkStep(checkInteger('nperseg', nperseg, 1), noverlap ?? 0);
  if (scaling !== undefined) checkChoice('scaling', scaling, SCALINGS);
}

export function describeSignal(
  call: string,
  reader: ArrayReader,
  given: SegmentFileOptions,
  defaults: Defaults,
): Signal {
  const { shape, order } = reader;
  if (shape.length === 0 || elementCount(shape) === 0) {
    throw invalidArgument(`${call} needs samples along an axis, and this array's shape is ${formatShape(shape)}.`);
  }
  const { window = defaults.window, scaling, single } = given;
  const input = { shape, dtype: single ? singleOf(reader.dtype) : reader.dtype };
  const asked = { ...given, axis: given.axis ?? reader.defaultAxis };
  const logical = segmentsOf(call, input, checkWindow(call, window), asked, defaults);
  const { axis, nperseg, step, nfft, detrend } = logical;
  const segments = { ...logical, axis: order === 'F' ? shape.length - 1 - axis : axis };
  const source = { shape: order === 'F' ? shape.toReversed() : shape, dtype: reader.dtype };
  const rate = rateAlong(axis, reader, given);
  return {
    reader,
    source,
    segments,
    grid: source.shape.with(segments.axis, segmentCount(segments, shape[axis]!)),
    axis,
    rate,
    options: { axis: segments.axis, fs: rate, window, nperseg, noverlap: nperseg - step, nfft, detrend, scaling },
    spectra: { shape: shape.with(axis, binsOf(segments)), dtype: partDType(segments.dtype) },
  };
}

/** The input's stored axes, in the order in which an output of that order stores them. */
export function axesAs(order: Order, { reader }: Signal): number[] {
  const axes = [...reader.shape.keys()];
  return order === reader.order ? axes : axes.reverse();
}

export function lineCount({ spectra, axis }: Signal): number {
  return elementCount(spectra.shape.toSpliced(axis, 1));
}

export function summaryOf(signal: Signal): Omit<SegmentFileResult, keyof FileJobResult> {
  const { rate = null, grid, segments } = signal;
  const { axis, nperseg, step, nfft, onesided } = segments;
  const frequencyStep = (rate ?? 1) / nfft;
  return { rate, nperseg, noverlap: nperseg - step, nfft, segments: grid[axis]!, frequencyStep, onesided };
}

/** For a picture: what its levels are, and how they were computed. */
export function labelsOf(signal: Signal): { quantity: string; note: string } {
  const { window, scaling } = signal.options;
  const { segments, nperseg, noverlap } = summaryOf(signal);
  const { name, parameter } = checkWindow('A picture', window);
  const density = `Power density (${signal.rate === undefined ? 'dB' : 'dB/Hz'})`;
  return {
    quantity: scaling === 'spectrum' ? 'Power (dB)' : density,
    note:
      `${segments} segment${segments === 1 ? '' : 's'} of ${nperseg} samples, overlap ${noverlap}, ` +
      `window ${name}${parameter ? ` ${parameter}` : ''}.`,
  };
}

/** Direct reads need each piece in one run, since overlapping pieces do not start on blocks. */
async function openSource({ reader, source }: Signal, extent: Shape): Promise<FileEnd<Source>> {
  const isOneRun = runLength(source.shape, extent) === elementCount(extent);
  const isLarge = storedBytes({ ...source, shape: extent }) >= TUNING.directFromRequestBytes;
  const store = await inputStore(reader, isOneRun && isLarge && storedBytes(source) >= TUNING.directFromBytes);
  return { side: source, store, direct: store.direct };
}

async function runOnce(
  signal: Signal,
  collector: Collector,
  plan: SegmentPlan,
  team: Team,
  options: FileJobOptions,
): Promise<FilePass> {
  const { segments, grid } = signal;
  const { extent, seats, pieceBytes } = plan;
  const startedAt = performance.now();
  const total = storedBytes(signal.source);
  let finished = 0;
  function compute(piece: Piece, box: Box): void {
    const samples = piece.values;
    piece.values = samples.device.scope(() => {
      const converts = options.single && samples.dtype !== segments.dtype;
      return collector.compute(converts ? astype(samples, segments.dtype) : samples, segmentsIn(segments, box));
    });
    samples.dispose();
  }
  async function deliver(samples: Box, chunk: Chunk, group: TaskGroup): Promise<void> {
    const box = segmentsIn(segments, samples);
    await collector.deliver(box, chunk, group);
    if (chunk.first > 0) return;
    finished += elementCount(box.extent);
    options.onProgress?.({ done: Math.round(total * (finished / elementCount(grid))), total });
  }
  collector.clear?.();
  options.onProgress?.({ done: 0, total });
  const source = await openSource(signal, sampleExtent(segments, extent));
  try {
    const boxes = sampleBoxes(signal, collector, extent);
    const job = {
      source,
      boxes,
      seats,
      pieceBytes,
      chunkBytes: TUNING.chunkBytes,
      signal: options.signal,
      compute,
      deliver,
    };
    return {
      method: 'whole segments',
      pieces: await runPieces(job, team.devices),
      pieceBytes,
      reads: trafficOf(source, sampleExtent(segments, extent)),
      writes: collector.writes?.(extent) ?? { requestBytes: 0, direct: false, inMemory: false },
      seconds: (performance.now() - startedAt) / 1000,
    };
  } finally {
    await source.store.close();
  }
}

/** Progress counts the input's bytes. */
export function collect(signal: Signal, collector: Collector, team: Team, options: FileJobOptions): Promise<FilePass> {
  const planner: Planner<SegmentPlan> = {
    plan: (limits) => planSegments(signal, collector, limits),
    subject: `segments of ${signal.segments.nfft} values`,
    advice: 'Shorter segments need less: choose them with --nperseg.',
  };
  const running = runWithinRoom(team, planner, (plan) => runOnce(signal, collector, plan, team, options));
  // An input that changed is also the true cause of a read that failed.
  return running.finally(() => signal.reader.checkUnchanged());
}
