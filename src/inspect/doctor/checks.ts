// Does a little of each kind of work on a device, and compares the results with what is known in closed form.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { PinlaneError } from '../../core/errors.js';
import { MiB } from '../../core/size.js';
import { copy } from '../../device/copy.js';
import { open, type Device } from '../../device/device.js';
import { fft } from '../../fft/transforms.js';
import { withIo } from '../../formats/file-errors.js';
import { fftFile } from '../../jobs/fft-file.js';
import { load, save } from '../../jobs/whole-files.js';
import { record } from '../../record/record.js';
import { verify } from '../../record/verify.js';
import type { ResultCheck } from './facts.js';

/** It resolves to what is wrong, if anything is. */
type Check = (device: Device, folder: string) => Promise<string | undefined>;

const COPY_WORDS = 4 * MiB;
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

const checkCopies: Check = async (device) => {
  using onDevice = device.empty(COPY_WORDS, 'uint32');
  using pinned = device.allocHost(COPY_WORDS, 'uint32');
  const hosts = [new Uint32Array(COPY_WORDS), pinned.data];
  const policies = device.id === 'cpu' ? (['auto'] as const) : (['auto', 'engine', 'staged', 'kernel'] as const);
  let seed = 0;
  for (const policy of policies) {
    // Kernels reach only pinned memory, and only the other kind is staged.
    for (const host of hosts.filter((_, isPinned) => policy !== (isPinned ? 'staged' : 'kernel'))) {
      const sent = new Uint32Array(COPY_WORDS).map(() => (seed = Math.imul(seed, 1664525) + 1013904223));
      host.set(sent);
      await copy(onDevice, host, { policy });
      await copy(host.fill(0), onDevice, { policy });
      if (!isDeepStrictEqual(host, sent)) return `a copy with the policy '${policy}' came back changed`;
    }
  }
  return undefined;
};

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

const CHECKS = { copies: checkCopies, transforms: checkTransforms, files: checkFiles, recording: checkRecording };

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
      for (const [work, check] of Object.entries(CHECKS)) {
        results.push({ device, work, fault: await runCheck(check, device, folder) });
      }
    }
    return results;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
