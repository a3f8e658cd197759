// Programs as they were written for the release 0.1.0, which between them use every export, method and option. They
// must go on compiling under `strict`, and running. Do not bring them up to date.
import assert from 'node:assert/strict';
import { createWriteStream, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { abs, add, astype, conj, imag, mul, real, sub } from 'pinlane';
import { copy, Device, DeviceArray, devices, explain, gather, open, PinlaneError, scatter } from 'pinlane';
import { fft, fftfreq, fftn, fftshift, filter, ifft, ifftn, ifftshift } from 'pinlane';
import { irfft, irfftn, rfft, rfftfreq, rfftn } from 'pinlane';
import { bench, doctor, fftFile, load, profile, record, recordProgram, repair, save, verify } from 'pinlane';
import type * as P from 'pinlane';
import * as fields from './fields.js';

const { assertFields } = fields;
const { signal } = new AbortController();

export const PROFILED_SCRIPT = fileURLToPath(new URL('profiled-script.js', import.meta.url));

/** A table over a union stops compiling when the union loses a member, and also when it gains one. */
const ITEM_BYTES: Record<P.DType, number> = {
  ...{ bool: 1, int8: 1, int16: 2, int32: 4, int64: 8, uint8: 1, uint16: 2, uint32: 4, uint64: 8 },
  ...{ float32: 4, float64: 8, complex64: 8, complex128: 16 },
};

function assertClose(actual: P.TypedArray, expected: number[]): void {
  const rounded = (values: Iterable<number | bigint>) => Array.from(values, (value) => +Number(value).toFixed(4) + 0);
  assert.deepEqual(rounded(actual), rounded(expected));
}

async function assertValues(array: DeviceArray, expected: number[]): Promise<void> {
  assertClose((await array.download()).data, expected);
}

export async function useDevices(id: string): Promise<void> {
  const listed: P.DeviceInfo[] = await devices();
  assertFields([fields.DEVICE], listed);
  const budget: P.Size = '64MiB';
  const options: P.OpenOptions = { budget, pinnedBudget: 2 ** 20 };
  await using device: Device = await open(id, options);
  assert.ok(device instanceof Device && device.id.startsWith(id) && device.name.length > 0);

  const named: P.ArrayOptions = { name: 'A' };
  const shape: P.Shape = [2, 3] as const;
  for (const [dtype, bytes] of Object.entries(ITEM_BYTES)) {
    using array = device.empty(shape, dtype as P.DType, named);
    const rows: P.ArrayInfo[] = device.whos();
    assertFields([fields.ARRAY], rows);
    assert.deepEqual([rows[0].name, rows[0].shape, rows[0].dtype, rows[0].bytes], ['A', [2, 3], dtype, 6 * bytes]);
    assert.ok(array instanceof DeviceArray && array.device === device && array.byteLength === 6 * bytes);
  }
  const synchronized: Promise<void> = device.synchronize();
  await synchronized.then(() => device.trim());
  const ledger: P.MemoryReport = device.memory();
  assertFields(fields.LEDGER, ledger);
  assert.deepEqual([ledger.held, ledger.budget], [0, 2 ** 26]);

  const unlimited = await open(id, { budget: null, pinnedBudget: null });
  await unlimited.close();
  const isDisposed = (error: unknown) => error instanceof PinlaneError && error.code === 'DISPOSED';
  assert.throws(() => unlimited.zeros(1), isDisposed);
  const codes: P.ErrorCode[] = ['OUT_OF_MEMORY', 'DISPOSED', 'INVALID_ARGUMENT', 'BAD_FILE', 'IO', 'NO_DEVICE'];
  for (const code of codes.concat('UNSUPPORTED', 'DRIVER', 'DEVICE_LOST')) {
    const error: Error & { code: string } = new PinlaneError(code, 'what', { cause: 'why' });
    assert.deepEqual([error.name, error.code, error.message, error.cause], ['PinlaneError', code, 'what', 'why']);
  }
}

export async function useArrays(device: Device): Promise<void> {
  const options: P.UploadOptions = { shape: [2, 2], dtype: 'complex64', name: 'z', policy: 'auto', signal };
  let z = await device.upload(Float32Array.of(3, 4, 0, 1, 1, 0, -6, 8), options);
  const described: [number[], P.DType, string | undefined, bigint] = [z.shape, z.dtype, z.name, z.address];
  assert.deepEqual(described.slice(0, 3), [[2, 2], 'complex64', 'z']);
  await assertValues(abs(z.reshape(-1).slice(1, -1)), [1, 1]);
  await assertValues(real(z.reshape([4]).slice(3)), [-6]);
  await assertValues(imag(conj(z.slice())), [-4, -1, 0, -8]);
  await assertValues(device.wrap(z.address, [2], 'float32', { name: 'part' }), [3, 4]);
  await assertValues(device.wrap(Number(z.address), 1), [3]);

  const consume: P.ConsumeOptions = { consume: true };
  // One variable holds arrays of any dtype.
  z = add(device.zeros(2, 'int16', { name: 'sum' }), 1, consume);
  const scalars: P.Scalar[] = [2n, true, 0.5, { re: 0, im: 1 }];
  for (const scalar of scalars) z = mul(z, scalar, consume);
  z = sub(7, imag(conj(z, consume), consume), consume);
  z = astype(abs(real(add(z, z), consume), consume), 'uint8', consume);
  assert.deepEqual([z.dtype, z.name], ['uint8', 'sum']);
  let host: P.HostArray = await z.download(new Uint8Array(2), { policy: 'auto', signal });
  assert.deepEqual(host, { data: Uint8Array.of(16, 16), shape: [2], dtype: 'uint8' });
  z.dispose();

  const typed: P.HostArray<'float64'> = { data: Float64Array.of(1, 2), shape: [2], dtype: 'float64' };
  host = await (await device.upload(typed)).download(undefined, {});
  assert.deepEqual(host, typed);
}

export async function useCopies(device: Device): Promise<void> {
  const forUploads: P.AllocHostOptions = { writeCombined: true };
  using source: P.PinnedArray<'int32'> = device.allocHost([3], 'int32', forUploads);
  const values: Int32Array = source.data;
  values.set([1, 2, 3]);
  const floats: Float32Array = device.allocHost(3).data;
  const pin: P.PinState = device.pin(floats);
  assertFields([fields.PIN], [source, pin]);
  pin.dispose();

  const target: P.Memory = device.empty(3, 'int32');
  const policies: P.Policy[] = device.id === 'cpu' ? ['auto', 'host'] : ['auto', 'engine', 'staged', 'kernel'];
  for (const policy of policies) {
    const options: P.CopyOptions = { policy, signal };
    const route: P.Route = explain(target, source, options);
    const result: P.CopyResult = await copy(target, source, options);
    assertFields({ ...fields.ROUTE, bytes: 0, seconds: 0 }, result);
    assertFields(fields.ROUTE, route);
    assert.deepEqual([result.policy, result.bytes], [policy === 'auto' ? route.policy : policy, 12]);
  }
  await assertValues(target, [1, 2, 3]);
  assert.throws(() => explain(target, source, { policy: 'peer' }), /policy 'peer' is refused/);

  const parts: DeviceArray[] = await scatter(source, [device, device], { name: 'part', policy: 'auto', signal });
  await assertValues(parts[1], [3]);
  assertClose((await gather(parts)).data, [1, 2, 3]);
  assertClose((await gather(parts, new Int32Array(3), { policy: 'auto', signal })).data, [1, 2, 3]);
}

/** Needs a GPU. */
export async function useKernel(device: Device): Promise<void> {
  const parameters = '.param .u64 a, .param .f32 b, .param .u64 c, .param .u8 d, .param .align 4 .b8 e[8]';
  const ptx = `.version 7.0\n.target sm_60\n.address_size 64\n.visible .entry idle(${parameters}) { ret; }`;
  const kernel: P.Kernel = device.kernel(ptx, 'idle');
  const options: P.LaunchOptions = { grid: [1, 1], block: 32, sharedBytes: 16 };
  const values: P.KernelArgument[] = [device.zeros(1), 0.5, 1n, true, new Int32Array(2)];
  kernel.launch(options, ...values);
  await device.synchronize();
  assert.ok(kernel.name === 'idle' && kernel.device === device);
}

export async function useTransforms(device: Device): Promise<void> {
  const upload = () => device.upload(Float32Array.of(1, 2, 3, 4), { shape: [2, 2] });
  const norms: P.Norm[] = ['backward', 'ortho', 'forward'];
  for (const [index, norm] of norms.entries()) {
    const scaled = (values: number[]) => values.map((value) => value / 2 ** index);
    const one: P.FftOptions = { axis: 0, n: 4, norm, consume: true };
    let a = rfft(await upload(), one);
    await assertValues(a, scaled([4, 0, 6, 0, 1, -3, 2, -4, -2, 0, -2, 0]));
    await assertValues(irfft(a, one), [1, 2, 3, 4, 0, 0, 0, 0]);
    a = ifft(fft(await upload(), one), one);
    await assertValues(real(a), [1, 2, 3, 4, 0, 0, 0, 0]);

    const several: P.FftnOptions = { axes: [0, 1] as const, shape: [2, 2], norm, consume: true };
    a = fftn(await upload(), several);
    await assertValues(real(a), scaled([10, -2, -4, 0]));
    await assertValues(real(ifftn(a, several)), [1, 2, 3, 4]);
    await assertValues(irfftn(rfftn(await upload(), several), several), [1, 2, 3, 4]);
  }
  const along: P.FilterOptions = { axis: 0, consume: true };
  await assertValues(filter(await upload(), await device.upload(Float32Array.of(1, 0)), along), [2, 3, 2, 3]);
  const rows: P.ShiftOptions = { axes: 0, consume: false };
  await assertValues(fftshift(await upload(), rows), [3, 4, 1, 2]);
  await assertValues(ifftshift(await upload(), { axes: [0, 1] }), [4, 3, 2, 1]);
  const frequencies: Float64Array[] = [fftfreq(4), rfftfreq(4, 0.5)];
  assert.deepEqual(frequencies, [Float64Array.of(0, 0.25, -0.5, -0.25), Float64Array.of(0, 0.5, 1)]);
}

export async function useFiles(device: Device, folder: string): Promise<void> {
  const [archive, raw, output, plot] = ['in.npz', 'in.bin', 'out.npy', 'plot.svg'].map((name) => join(folder, name));
  const options: P.SaveOptions = { key: 'x', compress: true };
  const saved: Promise<void> = save(
    archive,
    { data: Int16Array.of(1, 2, 3, 4), shape: [2, 2], dtype: 'int16' },
    options,
  );
  await Promise.all([saved, save(raw, Float32Array.of(1, 2, 3, 4))]);
  const layout: P.LoadOptions = { dtype: 'float32', shape: [2, 2] };
  // One variable holds what was loaded, and what was downloaded.
  let host = await load(raw, layout);
  host = await (await device.upload(host)).download();
  assert.deepEqual(host, { data: Float32Array.of(1, 2, 3, 4), shape: [2, 2], dtype: 'float32' });
  assertClose((await load(archive, { key: 'x' })).data, [1, 2, 3, 4]);

  const reports: P.FileProgress[] = [];
  const job: P.FftFileOptions = { key: 'x', real: true, axis: 0, n: 2, norm: 'forward', device, plot, rate: 8, signal };
  const result: P.FftFileResult = await fftFile(archive, output, { ...job, onProgress: (each) => reports.push(each) });
  const passes: P.FilePass[] = result.passes;
  assertFields(fields.FFT_FILE, result);
  assertFields([fields.FILE_PASS], passes);
  assertFields([{ done: 0, total: 0 }], reports);
  assertClose((await load(output)).data, [2, 0, 3, 0, -1, 0, -1, 0]);
  assert.match(readFileSync(plot, 'utf8'), /<svg/);
  await fftFile(raw, output, { ...layout, inverse: true, axes: [0, 1], device: ['cpu'], budget: '8MiB', force: true });
  assertClose((await load(output)).data, [2.5, 0, -0.5, 0, -1, 0, 0, 0]);
}

export async function useRecorder(device: Device, folder: string): Promise<void> {
  const [path, streamed, repaired] = ['take', 'streamed', 'repaired'].map((name) => join(folder, `${name}.mkv`));
  const audio: P.AudioOptions = { rate: 8000, channels: 1, format: 'int16' };
  const layout: P.PixelLayout = { pixelFormat: 'bgra', pitch: 8, flip: true };
  const options: P.RecordOptions = {
    device,
    width: 2,
    height: 2,
    fps: '10/1',
    audio,
    whenFull: 'wait',
    buffer: '4MiB',
  };
  await using take: P.Take = await record(path, { ...options, ...layout });
  await take.audio(new Int16Array(4000));
  const sources: P.FrameSource[] = [new Uint8Array(16), new Uint8ClampedArray(16), new Uint32Array(4)];
  sources.push({ data: new Uint8Array(16), shape: [2, 2, 4], dtype: 'uint8' }, device.zeros([2, 2, 4], 'uint8'));
  for (const [index, source] of sources.entries()) {
    const frame: P.FrameOptions = { time: index / 10, pixelFormat: 'rgba', pitch: 8, flip: false };
    const taken: boolean = await take.frame(source, frame);
    assert.ok(taken);
  }
  const { texture } = { texture: 1 } satisfies P.FrameSource;
  take.forget(texture);
  const statuses: P.TakeStatus[] = [take.status, await take.close()];
  assertFields([fields.TAKE_STATUS], statuses);

  const reports: { frames: number; bytes: number; totalBytes: number }[] = [];
  const scan: P.ScanOptions = { signal, onProgress: (each) => reports.push(each) };
  const verification: P.Verification = await verify(path, scan);
  const info: P.RecordingInfo = verification;
  assertFields(fields.VERIFICATION, verification);
  assertFields([{ frames: 0, bytes: 0, totalBytes: 0 }], reports);
  assert.deepEqual([verification.ok, info.frames, info.audio?.samples], [true, 5, 4000]);

  const sound = { rate: 8000, channels: 2, format: 'float32' } as const;
  const piped = await record(createWriteStream(streamed), { ...options, fps: 10, audio: sound, whenFull: 'drop' });
  await piped.audio(new Float32Array(2));
  await piped.frame(new Uint8Array(16));
  await piped.close();
  const mended: P.Repair = await repair(streamed, repaired, scan);
  assertFields(fields.REPAIR, mended);
  assert.equal(mended.frames, 1);
}

/** `command` draws 12 frames with OpenGL, and `audio` is a WAV file. */
export async function useCapture(device: Device, folder: string, command: string[], audio: string): Promise<void> {
  const statuses: P.TakeStatus[] = [];
  const options: P.RecordProgramOptions = {
    ...{ device, fps: '30', everyFrame: true, frames: 3, duration: 60, timeout: 60, audio, flip: true, buffer: '8MiB' },
    ...{ signal, cwd: folder, env: process.env, stdio: 'ignore', onStatus: (status) => statuses.push(status) },
  };
  const recording: P.ProgramRecording = await recordProgram(join(folder, 'program.mkv'), command, options);
  const files: P.RecordedFile[] = recording.files;
  assertFields(fields.PROGRAM_RECORDING, recording);
  assert.deepEqual([files[0].frames, recording.ended], [3, 'limit']);
}

export async function useInspection(folder: string): Promise<void> {
  const examine: P.DoctorOptions = { device: 'cpu', pinCap: '1MiB' };
  const machine: P.DoctorReport = await doctor(examine);
  assertFields(fields.DOCTOR, machine);
  const { cuda } = machine.libraries;
  assertFields('', cuda.found ? cuda.path : cuda.reason);

  const [output, trace] = [join(folder, 'report.html'), join(folder, 'trace.json')];
  writeFileSync(output, '');
  const compare: P.BenchOptions = { device: 'cpu', seconds: 0.1, sizes: ['4KiB', 8192], output, force: true, signal };
  const speeds: P.BenchReport = await bench(compare);
  assertFields(fields.BENCH, speeds);
  assert.match(readFileSync(output, 'utf8'), /<html/);

  const watch: P.ProfileOptions = { args: ['3'], output, trace, force: true, stdout: 'ignore', signal };
  const report: P.ProfileReport = await profile(PROFILED_SCRIPT, watch);
  assertFields(fields.PROFILE, report);
  assert.ok(report.status === 3 && existsSync(trace));
}
