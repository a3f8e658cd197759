import { basename } from 'node:path';
import { checkArgumentCount, checkOptions } from '../core/arguments.js';
import { itemSize } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { bytesOf, createHostArray, type HostArray } from '../core/host-array.js';
import { byteLengthOf, elementCount } from '../core/shape.js';
import { checkHostRoom } from '../device/host-memory.js';
import { fftfreq, rfftfreq } from '../fft/frequencies.js';
import { createArray, Output, outputOrders, type Order } from '../formats/index.js';
import { WELCH_DEFAULTS } from '../signal/spectra.js';
import { checkExtension, commit, openInput, reportDevices } from './file-job.js';
import { writePlot } from './plot-file.js';
import { COLOURS } from './plot.js';
import type { FilePass } from './run-plan.js';
import { checkSegmentFileOptions, collect, describeSignal, labelsOf, lineCount } from './segment-job.js';
import { SEGMENT_FILE_OPTIONS, summaryOf } from './segment-job.js';
import type { SegmentFileOptions, SegmentFileResult, Signal } from './segment-job.js';
import { PowerSum } from './spectrum.js';
import type { Sink } from './store.js';
import { openTeam, type Team } from './team.js';
import { WelchMeans } from './welch-means.js';

interface Job {
  readonly input: string;
  readonly output: Output;
  readonly signal: Signal;
  readonly stop: AbortSignal | undefined;
  /** Computes the spectra, and gives them to the sink as an array stored in that order. */
  readonly run: (sink: Sink, order: Order) => Promise<FilePass>;
}

/** With the column of frequencies, as many as a spreadsheet takes. */
const MOST_COLUMNS = 2 ** 14 - 1;
/** Enough to give every float32 back. */
const SINGLE_DIGITS = 9;

async function writeArray({ output, signal, stop, run }: Job): Promise<FilePass> {
  const orders = outputOrders(output.name);
  const order = orders.includes(signal.reader.order) ? signal.reader.order : orders[0]!;
  const writer = await createArray(output, { ...signal.spectra, order });
  try {
    const pass = await run(writer, order);
    await commit(writer, stop);
    return pass;
  } finally {
    await writer.abort();
  }
}

async function writeCurves({ input, output, signal, run }: Job): Promise<FilePass> {
  const { spectra, axis, segments, rate } = signal;
  const along = { axis, n: segments.nfft, oneSided: segments.onesided };
  const sum = new PowerSum({ ...spectra, order: 'C' }, { ...along, measure: 'power', mostCurves: COLOURS.length });
  const pass = await run(sum, 'C');
  const spectrum = sum.spectrum();
  const { quantity, note } = labelsOf(signal);
  const mean = spectrum.lines > spectrum.curves.length ? ` The mean of ${spectrum.lines} channels.` : '';
  await writePlot(output, {
    spectrum,
    rate,
    title: `Welch spectrum of ${basename(input)}`,
    note: note + mean,
    quantity,
  });
  return pass;
}

/** A row for each frequency, and a column for each line. */
function* tableOf({ data, shape, dtype }: HostArray, signal: Signal): Generator<string> {
  const { axis, rate, segments } = signal;
  const lines = [...Array(lineCount(signal)).keys()];
  const inner = elementCount(shape.slice(axis + 1));
  yield `frequency,${lines.length === 1 ? 'power' : lines.map((line) => `power_${line + 1}`).join()}\n`;
  for (const [bin, frequency] of (segments.onesided ? rfftfreq : fftfreq)(segments.nfft, 1 / (rate ?? 1)).entries()) {
    const row = lines.map((line) =>
      Number(data[(Math.floor(line / inner) * shape[axis]! + bin) * inner + (line % inner)]),
    );
    yield `${frequency},${(dtype === 'float32' ? row.map((value) => value.toPrecision(SINGLE_DIGITS)) : row).join()}\n`;
  }
}

async function writeTable({ output, signal, run }: Job): Promise<FilePass> {
  const { shape, dtype } = signal.spectra;
  if (lineCount(signal) > MOST_COLUMNS) {
    throw invalidArgument(
      `A .csv takes the spectra of ${MOST_COLUMNS} lines at most, and axis ${signal.axis} has ${lineCount(signal)}. ` +
        'Write an .npy, or choose another axis.',
    );
  }
  checkHostRoom(byteLengthOf(signal.spectra));
  const array = createHostArray(shape, dtype);
  const write: Sink['write'] = (first, bytes) => {
    bytesOf(array.data).set(bytes, first * itemSize(dtype));
    return Promise.resolve();
  };
  const pass = await run({ dtype, write }, 'C');
  await output.writeText(tableOf(array, signal));
  return pass;
}

const WRITERS = {
  svg: writeCurves,
  html: writeCurves,
  csv: writeTable,
  npy: writeArray,
  npz: writeArray,
  mat: writeArray,
};
export const WELCH_FORMATS = Object.keys(WRITERS) as (keyof typeof WRITERS)[];

export function checkWelchFileOptions(options: SegmentFileOptions): void {
  checkOptions('welchFile', options, SEGMENT_FILE_OPTIONS);
  checkSegmentFileOptions('welch', options);
}

/** Like `welchFile`, on devices that are open already. */
export async function welchOn(
  input: string,
  name: string,
  team: Team,
  options: SegmentFileOptions,
): Promise<SegmentFileResult> {
  const write = WRITERS[checkExtension(name, WELCH_FORMATS)];
  await using output = await Output.claim(name, { inputs: [input], force: options.force });
  const startedAt = performance.now();
  const reader = await openInput(input, output, options);
  try {
    const signal = describeSignal('welch', reader, options, WELCH_DEFAULTS);
    const run: Job['run'] = (sink, order) => collect(signal, new WelchMeans(signal, sink, order), team, options);
    const pass = await write({ input, output, signal, stop: options.signal, run });
    return {
      input,
      output: name,
      transform: 'welch',
      axes: [signal.axis],
      shape: [...signal.spectra.shape],
      dtype: signal.spectra.dtype,
      ...summaryOf(signal),
      passes: [pass],
      seconds: (performance.now() - startedAt) / 1000,
      ...reportDevices('welchFile', team),
    };
  } finally {
    await reader.close();
  }
}

/**
 * Writes the power spectrum of each line of a file of any size, with the values of `scipy.signal.welch`, or draws it in
 * an `.svg`. The output gets its name only once it is whole and synced.
 */
export async function welchFile(
  input: string,
  output: string,
  options: SegmentFileOptions = {},
): Promise<SegmentFileResult> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('welchFile', arguments, 3);
  checkWelchFileOptions(options);
  options.signal?.throwIfAborted();
  await using team = await openTeam(options.device, options.budget);
  return await welchOn(input, output, team, options);
}
