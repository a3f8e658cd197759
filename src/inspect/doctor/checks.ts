// Does a little of each kind of work on a device, and compares the results with what is known in closed form.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PinlaneError } from '../../core/errors.js';
import { open, type Device } from '../../device/device.js';
import { fft } from '../../fft/transforms.js';
import { withIo } from '../../formats/file-errors.js';
import { fftFile } from '../../jobs/fft-file.js';
import { load, save } from '../../jobs/whole-files.js';
import { record } from '../../record/record.js';
import { verify } from '../../record/verify.js';
import { runProgram } from '../program/run-program.js';
import { CHECKED_BYTES, faultInCopies } from './check-copies.js';
import type { ResultCheck } from './facts.js';

/** It resolves to what is wrong, if anything is. */
type Check = (device: Device, folder: string) => Promise<string | undefined>;

/** A power of two, a length with small factors, and a prime, which take different kernels. */
const LENGTHS = [1024, 1000, 1009];
/** Enough for the result to outgrow the pages of its input. */
const ROWS = 320;
const TOLERANCE = 1e-4;

/** Row `r` is 1 at `r` and 0 elsewhere, so its transform is a different tone for each row. */
function impulses(length: number): Float32Array {
  return Float32Array.from({ length: ROWS * length }, (_, at) => Number(at % length === Math.floor(at / length)));
}

function faultInTones(spectra: Float32Array, length: number): string | undefined {
  for (let at = 0; at < ROWS * length; at++) {
    const [row, bin] = [Math.floor(at / length), at % length];
    const angle = (-2 * Math.PI * row * bin) / length;
    const error = Math.hypot(spectra[2 * at]! - Math.cos(angle), spectra[2 * at + 1]! - Math.sin(angle));
    if (!(error < TOLERANCE)) return `at length ${length}, bin ${bin} of row ${row} is off by ${error.toPrecision(2)}`;
  }
  return undefined;
}

const checkCopies: Check = (device) =>
  faultInCopies(device, device.id === 'cpu' ? ['auto'] : ['auto', 'engine', 'staged', 'kernel']);

const checkTransforms: Check = async (device) => {
  for (const length of LENGTHS) {
    using spectra = fft(await device.upload(impulses(length), { shape: [ROWS, length] }), { consume: true });
    const fault = faultInTones((await spectra.download()).data as Float32Array, length);
    if (fault) return fault;
  }
  return undefined;
};

const checkFiles: Check = async (device, folder) => {
  const [input, output, length] = [join(folder, 'in.npy'), join(folder, 'out.npy'), LENGTHS[0]!];
  await save(input, { data: impulses(length), shape: [ROWS, length], dtype: 'float32' });
  await fftFile(input, output, { device, force: true });
  return faultInTones((await load(output)).data as Float32Array, length);
};

const checkRecording: Check = async (device, folder) => {
  const [path, width, height, count] = [join(folder, 'take.mkv'), 256, 128, 3];
  await using take = await record(path, { device, width, height, fps: 60 });
  for (let frame = 1; frame <= count; frame++) {
    await take.frame(Uint8Array.from({ length: 4 * width * height }, (_, at) => (at * at * frame) >> 9));
  }
  await take.close();
  const { ok, frames, problems } = await verify(path);
  return ok && frames === count ? undefined : `of ${count} frames, ${frames} are in the take. ${problems.join(' ')}`;
};

const checkWatching: Check = async ({ id }) => {
  const program = fileURLToPath(new URL('watched-program.js', import.meta.url));
  // Or copies would be carried only where that is faster.
  const env = { ...process.env, PINLANE_COPY_THREADS: '2' };
  const { status, processes, carried, caveats } = await runProgram([process.execPath, program, id], { env });
  const mostLive = processes[0]?.devices.find((device) => device.id === id)?.mostLive ?? 0;
  if (status !== 0) return `a program that checks its copies ended with the status ${status}`;
  if (mostLive < CHECKED_BYTES) return ["a program's memory is missing from its ledger.", ...caveats].join(' ');
  return carried.copies > 0 ? undefined : ["none of a program's copies was carried.", ...caveats].join(' ');
};

const CPU_CHECKS = { copies: checkCopies, transforms: checkTransforms, files: checkFiles, recording: checkRecording };
const GPU_CHECKS = { ...CPU_CHECKS, watching: checkWatching };

async function runCheck(check: Check, id: string, folder: string): Promise<string | null> {
  try {
    await using device = await open(id);
    return (await check(device, folder)) ?? null;
  } catch (error) {
    if (error instanceof PinlaneError) return error.message;
    throw error;
  }
}

export async function checkResults(devices: readonly string[]): Promise<ResultCheck[]> {
  const folder = await withIo('write', tmpdir(), () => mkdtemp(join(tmpdir(), 'pinlane-doctor-')));
  try {
    const results = [];
    for (const device of devices) {
      for (const [work, check] of Object.entries(device === 'cpu' ? CPU_CHECKS : GPU_CHECKS)) {
        results.push({ device, work, fault: await runCheck(check, device, folder) });
      }
    }
    return results;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
