import { checkArgumentCount, checkBoolean, checkChoice, checkInteger, checkOptions, show } from '../core/arguments.js';
import { checkCallback, checkSignal } from '../core/callbacks.js';
import type { DType } from '../core/dtype.js';
import { hasCode, invalidArgument } from '../core/errors.js';
import { elementCount, type ArrayType } from '../core/shape.js';
import type { Size } from '../core/size.js';
import { engineOf } from '../device/device.js';
import { PlanCache } from '../fft/plan-cache.js';
import { NORMS, planSteps, transformedAxes, type Norm } from '../fft/steps.js';
import { createArray, openArray, Output, outputOrders } from '../formats/index.js';
import type { ArrayReader, ArrayWriter, LoadOptions, Order } from '../formats/index.js';
import { variableNameOf } from '../formats/mat/key.js';
import { outputFormat } from '../formats/output-formats.js';
import { LOAD_OPTIONS } from '../formats/read-array.js';
import type { MemoryReport } from '../memory/ledger.js';
import type { Problem } from './plan.js';
import { claimPlot, writePlot } from './plot-file.js';
import { runPlan, TUNING, type FilePass, type FileProgress, type PlanJob, type Tuning } from './run-plan.js';
import { meanSpectrum } from './spectrum.js';
import { openTeam, planFor, type DeviceChoice, type Team } from './team.js';

export interface FftFileOptions extends LoadOptions {
  inverse?: boolean;
  /** Real values to half a spectrum; with `inverse`, back. */
  real?: boolean;
  /** By default the last; time in a WAV file; the first that is not 1 in a `.mat` or CSV file. */
  axis?: number;
  /** Several axes, of which the last is the real one. */
  axes?: readonly number[];
  /** The length of the transform along the axis, or the last of `axes`. The input is cut or padded with zeros. */
  n?: number;
  norm?: Norm;
  /** An id, an open device, a list of them, or `'all'` for every GPU. */
  device?: DeviceChoice;
  /** The most memory to hold on each device. */
  budget?: Size | null;
  /** Replaces an existing output. */
  force?: boolean;
  /** An `.svg` or `.html` file in which to draw the mean spectrum. */
  plot?: string;
  /** Samples a second, for the plot or a WAV output. By default that of a WAV input. */
  rate?: number;
  /** Stops the job, which then rejects with the signal's reason and leaves every file as it was. */
  signal?: AbortSignal;
  onProgress?: (progress: FileProgress) => void;
}

export interface FftFileResult {
  input: string;
  output: string;
  /** The ids of the devices, joined by commas. */
  device: string;
  /** `fft`, `ifft`, `rfft` or `irfft`. */
  transform: string;
  axes: number[];
  /** Of the output. */
  shape: number[];
  dtype: DType;
  /** Which FFT code ran, for people. */
  paths: string[];
  passes: FilePass[];
  seconds: number;
  /** The first device's ledger as the job ended. */
  memory: MemoryReport;
  devices: { id: string; memory: MemoryReport }[];
}

const OPTIONS = [
  ...(['inverse', 'real', 'axis', 'axes', 'n', 'norm'] as const),
  ...LOAD_OPTIONS,
  ...(['device', 'budget', 'force', 'plot', 'rate', 'signal', 'onProgress'] as const),
];
/** A plan rests on estimates, and other programs take memory too, so a job that runs out starts again with less. */
const ROOM_SHARES = [1, 1 / 2, 1 / 4];

export function checkFftFileOptions(options: FftFileOptions): void {
  checkOptions('fftFile', options, OPTIONS);
  const { axis, axes, n, norm, rate, signal, onProgress } = options;
  for (const name of ['inverse', 'real', 'force'] as const) checkBoolean(name, options[name] ?? false);
  if (axis !== undefined && axes !== undefined) throw invalidArgument('Give axis or axes, not both.');
  if (axes !== undefined && !(Array.isArray(axes) && axes.length > 0))
    throw invalidArgument(`axes must be a list of one or more axes, not ${show(axes)}.`);
  if (n !== undefined) checkInteger('n', n, 1);
  if (norm !== undefined) checkChoice('norm', norm, NORMS);
  if (rate !== undefined && !(Number.isFinite(rate) && rate > 0))
    throw invalidArgument(`rate must be a number of samples a second above 0, not ${show(rate)}.`);
  checkSignal(signal);
  checkCallback('onProgress', onProgress);
}

interface Task {
  readonly call: string;
  readonly axes: number[];
  /** The last of the axes, never negative, and the length of its transform. */
  readonly last: { readonly axis: number; readonly n: number };
  readonly result: ArrayType & { readonly order: Order };
  readonly problem: Problem;
}

/** From SciPy's terms to those of the stored arrays. The output keeps the input's order where its format can. */
function describeTask(input: ArrayReader, orders: readonly Order[], options: FftFileOptions): Task {
  const { inverse = false, real = false, norm, n } = options;
  const call = `${inverse ? 'i' : ''}${real ? 'r' : ''}fft`;
  const axes = [...(options.axes ?? [options.axis ?? input.defaultAxis])];
  const lengths = n === undefined ? undefined : axes.map(() => -1).with(-1, n);
  const { steps, result } = planSteps({ call, inverse, real, axes, lengths, norm }, input);
  const positions = transformedAxes(axes, input.shape);
  const stepAxes = real && inverse ? positions : positions.toReversed();
  const isFortran = input.order === 'F';
  const transforms = steps.map(({ kind, precision, n, source, target }, index) => {
    const axis = isFortran ? input.shape.length - 1 - stepAxes[index]! : stepAxes[index]!;
    return { axis, kind, precision, n, inverse, sourceDType: source.dtype, sourceLength: source.length, target };
  });
  const order = orders.includes(input.order) ? input.order : orders[0]!;
  const source = { shape: isFortran ? input.shape.toReversed() : input.shape, dtype: input.dtype };
  const reverse = order !== input.order && result.shape.filter((length) => length > 1).length > 1;
  const last = { axis: positions.at(-1)!, n: steps[stepAxes.indexOf(positions.at(-1)!)]!.n };
  return { call, axes, last, result: { ...result, order }, problem: { source, transforms, reverse } };
}

async function runWithinRoom(team: Team, problem: Problem, job: PlanJob): Promise<FilePass[]> {
  let failure: unknown;
  for (const share of ROOM_SHARES) {
    const plan = planFor(team, problem, share);
    if (!plan) break;
    try {
      return await runPlan(plan, job);
    } catch (error) {
      if (!hasCode(error, 'OUT_OF_MEMORY')) throw error;
      failure ??= error;
    }
  }
  throw failure;
}

/** Syncing a large file takes long enough to be worth interrupting. */
async function commit(writer: ArrayWriter, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  const abort = (): void => void writer.abort();
  signal?.addEventListener('abort', abort);
  try {
    await writer.commit();
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}

/** The spectrum is the output, or the input of an inverse transform. */
async function drawSpectrum(files: Files, reader: ArrayReader, task: Task, options: FftFileOptions): Promise<void> {
  const { inverse, real = false, signal } = options;
  const { input, output, plot } = files;
  const { shape, dtype } = task.result;
  const layout = /\.(bin|raw)$/i.test(output.name) ? { shape, dtype } : {};
  const written = inverse ? undefined : await openArray(output.name, { ...layout, spillFolder: output.folder, signal });
  try {
    const rate = options.rate ?? (task.last.axis === reader.defaultAxis ? reader.rate : undefined);
    const spectrum = await meanSpectrum(written ?? reader, { ...task.last, oneSided: real });
    await writePlot(plot!, { spectrum, rate, name: input, axis: task.last.axis });
  } finally {
    await written?.close();
  }
}

interface Files {
  readonly input: string;
  readonly output: Output;
  readonly plot?: Output;
}

/** Claims the outputs for as long as `work` takes. */
async function withFiles<Result>(
  input: string,
  name: string,
  { force, plot: plotName }: FftFileOptions,
  work: (files: Files) => Promise<Result>,
): Promise<Result> {
  await using output = await Output.claim(name, { inputs: [input], force });
  outputFormat(name);
  await using plot = plotName === undefined ? undefined : await claimPlot(plotName, { inputs: [input], force });
  return await work({ input, output, plot });
}

async function transform(files: Files, team: Team, options: FftFileOptions, tuning: Tuning): Promise<FftFileResult> {
  const { key, dtype, shape, offset, norm = 'backward', signal, onProgress } = options;
  const { input, output } = files;
  const startedAt = performance.now();
  // Working files go beside the output: the system's folder for them is often small, or held in memory.
  const { folder } = output;
  const reader = await openArray(input, { key, dtype, shape, offset, spillFolder: folder, signal });
  let writer: ArrayWriter | undefined;
  try {
    const task = describeTask(reader, outputOrders(output.name), options);
    const name = reader.format === 'mat' ? variableNameOf(reader.key!) : undefined;
    writer = await createArray(output, { ...task.result, key: name, rate: options.rate ?? reader.rate });
    const job = { reader, writer, devices: team.devices, norm, folder, tuning, signal, onProgress };
    // A new file reads as zeros, which is also the transform of nothing.
    const running = elementCount(reader.shape) === 0 ? Promise.resolve([]) : runWithinRoom(team, task.problem, job);
    // An input that changed is also the true cause of a read that failed.
    const passes = await running.finally(() => reader.checkUnchanged());
    const devices = team.devices.map((device) => ({ id: device.id, memory: device.memory() }));
    await commit(writer, signal);
    const seconds = (performance.now() - startedAt) / 1000;
    if (files.plot) await drawSpectrum(files, reader, task, options);
    const paths = team.devices.flatMap((device) => [...PlanCache.of(engineOf('fftFile', device)).pathsTaken]);
    return {
      input,
      output: output.name,
      device: devices.map(({ id }) => id).join(','),
      transform: task.call,
      axes: task.axes,
      shape: [...task.result.shape],
      dtype: task.result.dtype,
      paths: [...new Set(paths)],
      passes,
      seconds,
      memory: devices[0]!.memory,
      devices,
    };
  } finally {
    await Promise.all([writer?.abort(), reader.close()]);
  }
}

/** Like `fftFile`, on devices that are open already. */
export function transformFile(
  input: string,
  output: string,
  team: Team,
  options: FftFileOptions,
  tuning: Tuning = TUNING,
): Promise<FftFileResult> {
  return withFiles(input, output, options, (files) => transform(files, team, options, tuning));
}

/**
 * Transforms a file of any size, in pieces that fit the budget, with the results of `scipy.fft`. The output gets its
 * name only once it is whole and synced.
 */
export async function fftFile(input: string, output: string, options: FftFileOptions = {}): Promise<FftFileResult> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('fftFile', arguments, 3);
  checkFftFileOptions(options);
  options.signal?.throwIfAborted();
  return withFiles(input, output, options, async (files) => {
    await using team = await openTeam(options.device, options.budget);
    return await transform(files, team, options, TUNING);
  });
}
