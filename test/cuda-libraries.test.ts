// Drivers and libraries that are old, incomplete or unwilling, on the driver test double.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, test } from 'node:test';
import { fft, fftFile, fftn, filter, load, rfft, save } from 'pinlane';
import { runJson } from './inspect/support.js';
import { assertLedgerAddsUp, MiB, relativeError, warningsOf } from './support/arrays.js';
import { useCards } from './support/cards.js';
import { pinlane, runNode } from './support/command.js';
import { driverDoubleEnv, withoutDriverDouble } from './support/driver-double.js';
import { needsUnix, scratchFolder } from './support/environment.js';

const skip = needsUnix('shared objects');

/** A library with nothing but these functions, which all report success. */
function libraryWith(...names) {
  const path = join(scratchFolder(), 'library.so');
  const input = names.map((name) => `int ${name}(void) { return 0; }`).join('\n');
  execFileSync('gcc', ['-shared', '-fPIC', '-x', 'c', '-', '-o', path], { input });
  return path;
}

function runProgram(body, env) {
  return runNode(['--input-type=module', '-e', `import { add, fft, open } from 'pinlane';\n${body}`], env);
}

const SUM_OF_102_ONES = `const gpu = await open('cuda');
  console.log(Math.round((await fft(add(gpu.zeros(102), 1)).download()).data[0]));`;

describe('Libraries on the driver double', { skip: withoutDriverDouble }, () => {
  const { double, openCards, closeAndCheck } = useCards();

  /** The libraries of CUDA 12 and 13 side by side, of which only the older ones work. */
  function twoToolkits(computeCapability) {
    const folder = join(scratchFolder(), 'lib');
    mkdirSync(folder);
    const broken = libraryWith('unrelated');
    for (const name of ['libcufft.so.12', 'libnvrtc.so.13']) symlinkSync(broken, join(folder, name));
    for (const name of ['libcufft.so.11', 'libnvrtc.so.12']) symlinkSync(double.library, join(folder, name));
    const env = driverDoubleEnv({ driverVersion: 13000, computeCapability });
    return { ...env, LD_LIBRARY_PATH: folder, PINLANE_CUFFT_LIBRARY: '', PINLANE_NVRTC_LIBRARY: '' };
  }

  test('a card below 7.5 gets the libraries of CUDA 12, and a newer one those of 13', { skip }, () => {
    function chosen(env) {
      const { cufft, nvrtc } = runJson('doctor', [], env).libraries;
      return [basename(cufft.path), basename(nvrtc.path)];
    }
    const volta = twoToolkits(70);
    assert.deepEqual(chosen(volta), ['libcufft.so.11', 'libnvrtc.so.12']);
    assert.deepEqual(chosen(twoToolkits(75)), ['libcufft.so.12', 'libnvrtc.so.13']);
    const { stdout, stderr } = runProgram(SUM_OF_102_ONES, volta);
    assert.deepEqual([stdout, stderr], ['102\n', '']);
  });

  test('a plan that cuFFT refuses at any step runs on our kernels, with one warning', async () => {
    // An impulse at position 1 of n has the spectrum exp(-2 pi i k / n).
    const spectrum = (n, bins) =>
      Float64Array.from({ length: 2 * bins }, (_, index) =>
        Math[index % 2 ? 'sin' : 'cos']((-2 * Math.PI * (index >> 1)) / n),
      );
    const impulse = (n) => new Float32Array(n).fill(1, 1, 2);
    const folder = scratchFolder();
    const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.npy')];
    await save(input, impulse(95));
    const warnings = await warningsOf(async () => {
      for (const step of ['cufftCreate', 'cufftGetSizeMany64', 'cufftMakePlanMany64', 'cufftSetStream']) {
        const [device] = await openCards();
        double.failCall(step, 0, 16, Infinity);
        const upload = (n, shape = [n]) => device.upload(impulse(n), { shape });
        const results = [
          [await fft(await upload(102), { consume: true }).download(), spectrum(102, 102)],
          [await rfft(await upload(68)).download(), spectrum(68, 35)],
          [await fftn(await upload(38, [38, 1]), { consume: true }).download(), spectrum(38, 38)],
          [await filter(await upload(46), await device.upload(new Float32Array(24).fill(1))).download(), impulse(46)],
          [await fftFile(input, output, { device, force: true }).then(() => load(output)), spectrum(95, 95)],
        ];
        for (const [{ data }, expected] of results) assert.ok(relativeError(data, expected) < 1e-6, step);
        const attempts = double.callCount(step);
        fft(await upload(102));
        assert.deepEqual([double.callCount(step), double.callCount('cufftExecC2C')], [attempts, 0]);
        assertLedgerAddsUp(device);
        await closeAndCheck(step);
      }
    });
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /^Length 102 takes a slower path, because cuFFT refused its plan: cufftCreate failed/);
  });

  test('the processes on a card are right with the NVML of driver 535', () => {
    const env = driverDoubleEnv({ driverVersion: 12020, otherProcess: 512 * MiB });
    const { processes } = runJson('memory', [], env).devices[0];
    assert.deepEqual(
      processes.map(({ pid, bytes }) => [pid, bytes]),
      [[process.pid, 512 * MiB]],
    );
  });

  test('a library that lacks a function is done without, or named', { skip }, () => {
    const partial = libraryWith('nvmlInit_v2', 'nvmlDeviceGetHandleByPciBusId_v2');
    const env = { ...driverDoubleEnv(), PINLANE_NVML_LIBRARY: partial, PINLANE_CUFFT_LIBRARY: partial };
    const [{ link, processes }] = runJson('doctor', [], env).gpus;
    assert.deepEqual([link, processes], [null, null]);

    const compile = `try { gpu.kernel('__global__ void idle() {}', 'idle'); } catch ({ code }) { console.log(code); }`;
    const { stdout, stderr } = runProgram(SUM_OF_102_ONES + compile, { ...env, PINLANE_NVRTC_LIBRARY: partial });
    assert.equal(stdout, '102\nUNSUPPORTED\n');
    assert.match(stderr, /cufftCreate is missing/);

    const withoutDriver = pinlane(['memory', '--device', 'cuda'], { PINLANE_CUDA_LIBRARY: partial });
    assert.match(withoutDriver.stderr, /^error: .*a function that is missing from .*library\.so.*\n$/);
  });

  test('a dead context is blamed on its own cause', async () => {
    for (const [status, cause] of [
      [700, /outside its arrays/],
      [702, /watchdog/],
      [710, /assert/],
      [716, /not aligned/],
      [810, /MPS server/],
    ] as const) {
      const [device] = await openCards();
      double.failCall('cuEventQuery', 0, status);
      const { code, message } = await device
        .zeros([1])
        .download()
        .catch((error) => error);
      assert.deepEqual([code, cause.test(message), /outside/.test(message)], ['DEVICE_LOST', true, status === 700]);
      await closeAndCheck();
    }
  });
});
