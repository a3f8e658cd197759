// What all jobs from file to file share: options, the input, the end of an output, and the report.
import { extname } from 'node:path';
import { checkBoolean, show } from '../core/arguments.js';
import { checkCallback, checkSignal } from '../core/callbacks.js';
import type { DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import type { Size } from '../core/size.js';
import { engineOf } from '../device/device.js';
import { PlanCache } from '../fft/plan-cache.js';
import { openArray, type ArrayReader, type ArrayWriter, type LoadOptions, type Output } from '../formats/index.js';
import { checkPath } from '../formats/open-file.js';
import { LOAD_OPTIONS } from '../formats/read-array.js';
import type { MemoryReport } from '../memory/ledger.js';
import type { FilePass, FileProgress } from './run-plan.js';
import type { DeviceChoice, Team } from './team.js';

export interface FileJobOptions extends LoadOptions {
  /** By default the last; time in a WAV file; the first that is not 1 in a `.mat` or CSV file. */
  axis?: number;
  /** Computes in single precision, whatever the input's dtype. */
  single?: boolean;
  /** An id, an open device, a list of them, or `'all'` for every GPU. */
  device?: DeviceChoice;
  /** The most memory to hold on each device. */
  budget?: Size | null;
  /** Replaces an existing output. */
  force?: boolean;
  /** Samples a second. By default that of a WAV input. */
  rate?: number;
  /** Stops the job, which then rejects with the signal's reason and leaves every file as it was. */
  signal?: AbortSignal;
  onProgress?: (progress: FileProgress) => void;
}

export interface DeviceReport {
  /** The ids of the devices, joined by commas. */
  device: string;
  /** Which FFT code ran, for people. */
  paths: string[];
  /** The first device's ledger as the job ended. */
  memory: MemoryReport;
  devices: { id: string; memory: MemoryReport }[];
}

export interface FileJobResult extends DeviceReport {
  input: string;
  output: string;
  transform: string;
  axes: number[];
  /** Of the result. */
  shape: number[];
  dtype: DType;
  passes: FilePass[];
  seconds: number;
}

export const FILE_JOB_OPTIONS = [
  ...(['axis', 'single'] as const),
  ...LOAD_OPTIONS,
  ...(['device', 'budget', 'force', 'rate', 'signal', 'onProgress'] as const),
];

export function checkFileJobOptions({ single, force, rate, signal, onProgress }: FileJobOptions): void {
  checkBoolean('single', single ?? false);
  checkBoolean('force', force ?? false);
  if (rate !== undefined && !(Number.isFinite(rate) && rate > 0))
    throw invalidArgument(`rate must be a number of samples a second above 0, not ${show(rate)}.`);
  checkSignal(signal);
  checkCallback('onProgress', onProgress);
}

/** Which of some formats a name asks for. */
export function checkExtension<Format extends string>(name: string, formats: readonly Format[]): Format {
  const format = formats.find((each) => `.${each}` === extname(checkPath(name)).toLowerCase());
  if (format) return format;
  throw invalidArgument(
    `Cannot tell from its name how to write ${name}. End the name with one of .${formats.join(', .')}.`,
  );
}

/** Working files go beside the output: the system's folder for them is often small, or held in memory. */
export function openInput(path: string, { folder }: Output, options: FileJobOptions): Promise<ArrayReader> {
  const { key, dtype, shape, offset, signal } = options;
  return openArray(path, { key, dtype, shape, offset, spillFolder: folder, signal });
}

/** A file's own rate holds only along its default axis. */
export function rateAlong(axis: number, reader: ArrayReader, { rate }: FileJobOptions): number | undefined {
  return rate ?? (axis === reader.defaultAxis ? reader.rate : undefined);
}

/** Syncing a large file takes long enough to be worth interrupting. */
export async function commit(writer: ArrayWriter, signal: AbortSignal | undefined): Promise<void> {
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

export function reportDevices(call: string, team: Team): DeviceReport {
  const devices = team.devices.map((device) => ({ id: device.id, memory: device.memory() }));
  const paths = team.devices.flatMap((device) => [...PlanCache.of(engineOf(call, device)).pathsTaken]);
  return {
    device: devices.map(({ id }) => id).join(','),
    paths: [...new Set(paths)],
    memory: devices[0]!.memory,
    devices,
  };
}
