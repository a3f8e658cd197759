import { basename, extname } from 'node:path';
import { contiguous } from '../array/join.js';
import { transpose } from '../array/views.js';
import { checkArgumentCount, checkOptions } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import type { Shape } from '../core/shape.js';
import { encodePng } from '../formats/image/png.js';
import { checkImageOptions } from '../formats/image/save-image.js';
import { createArray, Output, type ImageOptions } from '../formats/index.js';
import { spectrogram, SPECTROGRAM_DEFAULTS } from '../signal/spectra.js';
import { writeChunk } from './chunk-io.js';
import { checkExtension, commit, openInput, reportDevices } from './file-job.js';
import { trafficOf, type FilePass } from './run-plan.js';
import { axesAs, checkSegmentFileOptions, collect, describeSignal, labelsOf, lineCount } from './segment-job.js';
import { SEGMENT_FILE_OPTIONS, summaryOf } from './segment-job.js';
import type { Collector, SegmentFileOptions, SegmentFileResult, Signal } from './segment-job.js';
import { binsOf } from './segment-plan.js';
import { Cells } from './spectrogram-cells.js';
import { drawPicture } from './spectrogram-picture.js';
import { outputStore, type Target } from './store.js';
import { openTeam, type Team } from './team.js';

export interface SpectrogramFileOptions extends SegmentFileOptions, ImageOptions {
  /** The decibels at the ends of a picture's colour scale. By default they follow its levels. */
  range?: ImageOptions['range'];
}

export interface SpectrogramFileResult extends SegmentFileResult {
  /** The middle of the first segment, and the time from one to the next. */
  timeStart: number;
  timeStep: number;
}

export const SPECTROGRAM_FORMATS = ['png', 'npy', 'npz', 'mat'];

export function checkSpectrogramFileOptions(options: SpectrogramFileOptions): void {
  checkOptions('spectrogramFile', options, [...SEGMENT_FILE_OPTIONS, 'colormap', 'range']);
  checkSegmentFileOptions('spectrogram', options);
  checkImageOptions(options);
}

function shapeOf({ spectra, grid, segments }: Signal): number[] {
  return [...spectra.shape, grid[segments.axis]!];
}

/** Writes each spectrum to a file in Fortran order, in which time is the slowest axis. */
function spectraInto(store: Target, signal: Signal): Collector {
  const { axis } = signal.segments;
  const order = axesAs('F', signal);
  const side = { shape: shapeOf(signal).reverse(), dtype: signal.spectra.dtype };
  const target = { side, store, direct: undefined };
  const asWritten = (lengths: Shape, ofBins: number): Shape => [
    lengths[axis]!,
    ...order.map((each) => (each === axis ? ofBins : lengths[each]!)),
  ];
  const bins = binsOf(signal.segments);
  return {
    group: 1,
    order,
    compute: (samples) => contiguous(transpose(spectrogram(samples, signal.options).values, [order.length, ...order])),
    deliver: ({ start, extent }, chunk, group) =>
      writeChunk(target, { start: asWritten(start, 0), extent: asWritten(extent, bins) }, chunk, group),
    writes: (extent) => trafficOf(target, asWritten(extent, bins)),
  };
}

async function writeArray(
  signal: Signal,
  output: Output,
  team: Team,
  options: SpectrogramFileOptions,
): Promise<FilePass> {
  const writer = await createArray(output, { shape: shapeOf(signal), dtype: signal.spectra.dtype, order: 'F' });
  try {
    const pass = await collect(signal, spectraInto(await outputStore(writer, false), signal), team, options);
    await commit(writer, options.signal);
    return pass;
  } finally {
    await writer.abort();
  }
}

async function writePicture(
  signal: Signal,
  input: string,
  output: Output,
  team: Team,
  options: SpectrogramFileOptions,
): Promise<FilePass> {
  const cells = new Cells(signal);
  const pass = await collect(signal, cells, team, options);
  const { time, frequency } = cells;
  const { quantity, note } = labelsOf(signal);
  const means = [
    time.group > 1 && `${time.group} segments`,
    frequency.group > 1 && `${frequency.group} bins`,
    lineCount(signal) > 1 && `${lineCount(signal)} channels`,
  ].filter(Boolean);
  const title = `Spectrogram of ${basename(input)}`;
  const canvas = drawPicture({
    decibels: cells.decibels(),
    time,
    frequency,
    rate: signal.rate,
    title,
    note: means.length > 0 ? `${note} Each cell is the mean over ${means.join(', ')}.` : note,
    quantity,
    colormap: options.colormap,
    range: options.range,
  });
  await output.write(async (draft) => {
    await draft.append(encodePng(canvas, title));
    options.signal?.throwIfAborted();
  });
  return pass;
}

/** Like `spectrogramFile`, on devices that are open already. */
export async function spectrogramOn(
  input: string,
  name: string,
  team: Team,
  options: SpectrogramFileOptions,
): Promise<SpectrogramFileResult> {
  const isPicture = checkExtension(name, SPECTROGRAM_FORMATS) === 'png';
  if (!isPicture && (options.colormap ?? options.range)) {
    throw invalidArgument(`A colormap and a range are for a .png, and not for an ${extname(name)} file.`);
  }
  await using output = await Output.claim(name, { inputs: [input], force: options.force });
  const startedAt = performance.now();
  const reader = await openInput(input, output, options);
  try {
    const signal = describeSignal('spectrogram', reader, options, SPECTROGRAM_DEFAULTS);
    const pass = await (isPicture
      ? writePicture(signal, input, output, team, options)
      : writeArray(signal, output, team, options));
    const { rate = 1, segments } = signal;
    return {
      input,
      output: name,
      transform: 'spectrogram',
      axes: [signal.axis],
      shape: shapeOf(signal),
      dtype: signal.spectra.dtype,
      ...summaryOf(signal),
      timeStart: segments.nperseg / 2 / rate,
      timeStep: segments.step / rate,
      passes: [pass],
      seconds: (performance.now() - startedAt) / 1000,
      ...reportDevices('spectrogramFile', team),
    };
  } finally {
    await reader.close();
  }
}

/**
 * Writes the spectrogram of a file of any size, with the values of `scipy.signal.spectrogram`, or draws it in a `.png`.
 * The output gets its name only once it is whole and synced.
 */
export async function spectrogramFile(
  input: string,
  output: string,
  options: SpectrogramFileOptions = {},
): Promise<SpectrogramFileResult> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('spectrogramFile', arguments, 3);
  checkSpectrogramFileOptions(options);
  options.signal?.throwIfAborted();
  await using team = await openTeam(options.device, options.budget);
  return await spectrogramOn(input, output, team, options);
}
