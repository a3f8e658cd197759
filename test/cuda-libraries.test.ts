// Drivers and libraries that are old, incomplete or unwilling, on the driver test double.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, test } from 'node:test';
import { runJson } from './inspect/support.js';
import { MiB } from './support/arrays.js';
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

  /** The libraries of CUDA 12 and 13 side by side. */
  function twoToolkits(computeCapability) {
    const folder = join(scratchFolder(), 'lib');
    mkdirSync(folder);
    for (const name of ['libnvrtc.so.12', 'libnvrtc.so.13']) symlinkSync(libraryWith('unrelated'), join(folder, name));
    const env = driverDoubleEnv({ driverVersion: 13000, computeCapability });
    return { ...env, LD_LIBRARY_PATH: folder, PINLANE_NVRTC_LIBRARY: '' };
  }

  test('a card below 7.5 gets the libraries of CUDA 12, and a newer one those of 13', { skip }, () => {
    const chosen = (capability) => basename(runJson('doctor', [], twoToolkits(capability)).libraries.nvrtc.path);
    assert.deepEqual([70, 75].map(chosen), ['libnvrtc.so.12', 'libnvrtc.so.13']);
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
    const env = { ...driverDoubleEnv(), PINLANE_NVML_LIBRARY: partial };
    const [{ link, processes }] = runJson('doctor', [], env).gpus;
    assert.deepEqual([link, processes], [null, null]);

    const compile = `try { gpu.kernel('__global__ void idle() {}', 'idle'); } catch ({ code }) { console.log(code); }`;
    const { stdout } = runProgram(SUM_OF_102_ONES + compile, { ...env, PINLANE_NVRTC_LIBRARY: partial });
    assert.equal(stdout, '102\nUNSUPPORTED\n');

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
