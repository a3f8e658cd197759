import { hostMemory } from '../backend/os.js';
import { checkArgumentCount, checkBoolean, checkChoice, checkInteger, checkOptions, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { elementCount } from '../core/shape.js';
import { parseSize, type Size } from '../core/size.js';
import { NORMS } from '../fft/steps.js';
import { createArray, openArray, Output, outputOrders, type ArrayReader, type ArrayWriter } from '../formats/index.js';
import { variableNameOf } from '../formats/mat/key.js';
import { outputFormat } from '../formats/output-formats.js';
import { checkWindow } from '../signal/windows.js';
import { describeTask, type FftChoices, type FftTask } from './fft-task.js';
import { checkFileJobOptions, commit, FILE_JOB_OPTIONS, openInput, rateAlong, reportDevices } from './file-job.js';
import type { FileJobOptions, FileJobResult } from './file-job.js';
import { planSweeps, type Plan } from './plan.js';
import { claimPlot, meanSpectrumPlot, writePlot } from './plot-file.js';
import { runPlan, TUNING, type FilePass, type Tuning } from './run-plan.js';
import { meanSpectrum, PowerSum, type Spectrum } from './spectrum.js';
import type { Sink } from './store.js';
import { MEASURES } from './sweep.js';
import { openTeam, runWithinRoom, type Planner, type Team } from './team.js';

export interface FftFileOptions extends FileJobOptions, FftChoices {
  /** An `.svg` or `.html` file in which to draw the mean spectrum. */
  plot?: string;
  /**
   * The most of the host's memory in which to keep the values between passes. By default a third of what is free, and
   * none where the CPU is a device.
   */
  hostBudget?: Size;
}

export interface FftFileResult extends FileJobResult {
  /** The plot, where there is no other. */
  output: string;
  /** `fft`, `ifft`, `rfft` or `irfft`. */
  transform: string;
}

const OPTIONS = [
  ...(['inverse', 'real', 'axes', 'n', 'norm', 'window', 'outputAs', 'plot', 'hostBudget'] as const),
  ...FILE_JOB_OPTIONS,
];

/** Other programs, and other jobs like this one, need the host's memory too. */
const HOST_SHARE = 1 / 3;

export function checkFftFileOptions(options: FftFileOptions): void {
  checkOptions('fftFile', options, OPTIONS);
  checkFileJobOptions(options);
  const { inverse, real, axis, axes, n, norm, window, outputAs, hostBudget } = options;
  checkBoolean('inverse', inverse ?? false);
  checkBoolean('real', real ?? false);
  if (axis !== undefined && axes !== undefined) throw invalidArgument('Give axis or axes, not both.');
  if (axes !== undefined && !(Array.isArray(axes) && axes.length > 0))
    throw invalidArgument(`axes must be a list of one or more axes, not ${show(axes)}.`);
  if (n !== undefined) checkInteger('n', n, 1);
  if (norm !== undefined) checkChoice('norm', norm, NORMS);
  if (window !== undefined) checkWindow('fftFile', window);
  if (outputAs !== undefined) checkChoice('outputAs', outputAs, MEASURES);
  if (hostBudget !== undefined) parseSize('hostBudget', hostBudget);
  if (inverse && real && (window ?? outputAs) !== undefined) {
    throw invalidArgument('irfft turns half a spectrum into samples. Leave out --window and --output-as.');
  }
}

/** At least one of the outputs is there. */
interface Files {
  readonly input: string;
  readonly output: Output | undefined;
  readonly plot: Output | undefined;
}

/** Claims the outputs for as long as `work` takes. */
async function withFiles<Result>(
  input: string,
  name: string | null,
  { force, plot: plotName, inverse, outputAs }: FftFileOptions,
  work: (files: Files) => Promise<Result>,
): Promise<Result> {
  if (name === null && plotName === undefined) throw invalidArgument('fftFile needs an output, a plot, or both.');
  if (name === null && (inverse || outputAs)) {
    throw invalidArgument(
      '--inverse and --output-as change only the output, and not the plot. Name an output with -o.',
    );
  }
  await using output = name === null ? undefined : await Output.claim(name, { inputs: [input], force });
  if (output) outputFormat(output.name);
  await using plot = plotName === undefined ? undefined : await claimPlot(plotName, { inputs: [input], force });
  return await work({ input, output, plot });
}

function plannerOf({ problem }: FftTask): Planner<Plan> {
  return {
    plan: (limits) => planSweeps(problem, limits),
    subject: `lines of ${problem.transforms.map(({ n }) => n).join(' and ')} values`,
    advice: 'A length with small factors needs far less: cut or pad the lines to one with --n.',
  };
}

function hostBytesFor({ devices }: Team, { hostBudget }: FftFileOptions): number {
  const { free } = hostMemory();
  if (hostBudget !== undefined) return Math.min(free, parseSize('hostBudget', hostBudget));
  return devices.some(({ id }) => id === 'cpu') ? 0 : HOST_SHARE * free;
}

/** The spectrum is the output, or the input of an inverse transform. */
async function readSpectrum(
  output: Output,
  reader: ArrayReader,
  task: FftTask,
  options: FftFileOptions,
): Promise<Spectrum> {
  const { inverse, real = false, outputAs, signal } = options;
  const along = { ...task.last, oneSided: real };
  if (inverse) return meanSpectrum(reader, along);
  const { shape, dtype } = task.result;
  const layout = /\.(bin|raw)$/i.test(output.name) ? { shape, dtype } : {};
  const written = await openArray(output.name, { ...layout, spillFolder: output.folder, signal });
  return meanSpectrum(written, { ...along, measure: outputAs }).finally(() => written.close());
}

async function transform(files: Files, team: Team, options: FftFileOptions, tuning: Tuning): Promise<FftFileResult> {
  const { real = false, norm = 'backward', signal, onProgress } = options;
  const { input, output, plot } = files;
  const destination = (output ?? plot)!;
  const startedAt = performance.now();
  const reader = await openInput(input, destination, options);
  let writer: ArrayWriter | undefined;
  try {
    const task = output
      ? describeTask(reader, outputOrders(output.name), options)
      : describeTask(reader, [reader.order], { ...options, outputAs: 'power' });
    const key = reader.format === 'mat' ? variableNameOf(reader.key!) : undefined;
    writer = output && (await createArray(output, { ...task.result, key, rate: options.rate ?? reader.rate }));
    const sum = output ? undefined : new PowerSum(task.result, { ...task.last, oneSided: real, measure: 'power' });
    const sink: Sink = (writer ?? sum)!;
    const job = {
      reader,
      writer: sink,
      devices: team.devices,
      norm,
      folder: destination.folder,
      hostBytes: hostBytesFor(team, options),
      tuning,
      signal,
      onProgress,
    };
    const attempt = (plan: Plan): Promise<FilePass[]> => runPlan(plan, job);
    // A new file reads as zeros, which is also the transform of nothing.
    const running =
      elementCount(reader.shape) === 0 ? Promise.resolve([]) : runWithinRoom(team, plannerOf(task), attempt);
    // An input that changed is also the true cause of a read that failed.
    const passes = await running.finally(() => reader.checkUnchanged());
    const devices = reportDevices('fftFile', team);
    if (writer) await commit(writer, signal);
    const seconds = (performance.now() - startedAt) / 1000;
    if (plot) {
      const spectrum = sum?.spectrum() ?? (await readSpectrum(output!, reader, task, options));
      const { axis } = task.last;
      await writePlot(plot, meanSpectrumPlot(spectrum, input, axis, rateAlong(axis, reader, options)));
    }
    const { call, axes, result } = task;
    const { shape, dtype } = result;
    return {
      input,
      output: destination.name,
      transform: call,
      axes,
      shape: [...shape],
      dtype,
      passes,
      seconds,
      ...devices,
    };
  } finally {
    await Promise.all([writer?.abort(), reader.close()]);
  }
}

/** Like `fftFile`, on devices that are open already. */
export function transformFile(
  input: string,
  output: string | null,
  team: Team,
  options: FftFileOptions,
  tuning: Tuning = TUNING,
): Promise<FftFileResult> {
  return withFiles(input, output, options, (files) => transform(files, team, options, tuning));
}

/**
 * Transforms a file of any size, in pieces that fit the budget, with the results of `scipy.fft`. The output gets its
 * name only once it is whole and synced. It may be `null` where only a `plot` is wanted.
 */
export async function fftFile(
  input: string,
  output: string | null,
  options: FftFileOptions = {},
): Promise<FftFileResult> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('fftFile', arguments, 3);
  checkFftFileOptions(options);
  options.signal?.throwIfAborted();
  return withFiles(input, output, options, async (files) => {
    await using team = await openTeam(options.device, options.budget);
    return await transform(files, team, options, TUNING);
  });
}
