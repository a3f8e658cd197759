import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { devices, load, save } from 'pinlane';
import { randomArray, relativeError } from './support/arrays.js';
import { NO_GPU, pinlane, runNode } from './support/command.js';
import { driverDoubleEnv, withoutDriverDouble } from './support/driver-double.js';
import { root, scratchFolder, sharedData, withoutSharedData } from './support/environment.js';
import { evaluateWithNumpy } from './support/numpy.js';
import { withoutPython } from './support/python.js';

function succeeds(args: string[], env = {}) {
  const { status, stdout, stderr } = pinlane([...args, '--json'], env);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

function fails(status: number, args: string[], message: RegExp) {
  const result = pinlane(args, NO_GPU);
  assert.equal(result.status, status, result.stderr);
  assert.match(result.stderr, message);
  assert.doesNotMatch(result.stderr, /^\s+at /m);
}

test('every command has help with an example', () => {
  const commands = [
    ...pinlane(['--help'])
      .stdout.split('Commands:')[1]
      .matchAll(/^ {2}(?!help|pinlane)([a-z]+) /gm),
  ];
  assert.ok(commands.length >= 3);
  for (const [, command] of commands) {
    const { status, stdout } = pinlane([command, '--help']);
    assert.equal(status, 0);
    assert.match(stdout, new RegExp(`--json[^]*Example:[^]*pinlane ${command}`));
  }
});

test('wrong usage has status 2', () => {
  fails(2, [], /Usage/);
  fails(2, ['transmogrify'], /unknown command/);
  fails(2, ['fft', 'in.npy'], /--output/);
  for (const flags of [
    ['--axis', 'last'],
    ['--norm', 'unit'],
    ['--budget', 'lots'],
    ['--device', 'gpu'],
    ['--axis', '0', '--axes', '0,1'],
  ]) {
    fails(2, ['fft', 'in.npy', '-o', 'out.npy', ...flags], new RegExp(flags[0]));
  }
});

test('without a GPU the demo runs on the CPU, and says why once', () => {
  const { status, stdout, stderr } = pinlane(['demo', '--json'], NO_GPU);
  assert.equal(status, 0, stderr);
  assert.equal(stderr.match(/warning: Running on the CPU\. No NVIDIA driver/g).length, 1);
  const { device, stages, error } = JSON.parse(stdout);
  const live = Object.fromEntries(stages.map(({ step, memory }) => [step, memory.live]));
  assert.deepEqual(
    [device, live.fft, live.ifft, stages.at(-1).memory.held],
    ['cpu', 2 * live.upload, 2 * live.upload, 0],
  );
  assert.ok(error > 0 && error < 1e-6);
});

test('a GPU that is named and missing is an error', () => fails(1, ['demo', '--device', 'cuda'], /No NVIDIA driver/));

test('memory shows each card', { skip: withoutDriverDouble }, () => {
  const { devices } = succeeds(['memory'], driverDoubleEnv({ devices: 2, otherProcess: 2 ** 30 }));
  assert.deepEqual(
    devices.map(({ id, memory }) => [id, memory.other]),
    [
      ['cuda:0', 2 ** 30],
      ['cuda:1', 2 ** 30],
    ],
  );
  assert.match(pinlane(['memory'], NO_GPU).stdout, /^cpu /m);
});

test('fft of the ECG record runs on the best device, and has the known bins', { skip: withoutSharedData }, async () => {
  const output = join(scratchFolder(), 'out.npy');
  const report = succeeds(['fft', join(sharedData, 'signals/ecg.npz'), '--real', '-o', output]);
  assert.equal(report.device, (await devices())[0].id);
  assert.ok(report.memory.peak > 0);
  const { data, shape, dtype } = await load(output);
  assert.deepEqual([shape, dtype], [[54001], 'complex128']);
  assert.ok(relativeError(data.subarray(2 * 17996, 2 * 17997), Float64Array.of(-95978.611091, 6789.978449)) < 1e-10);
});

test("fft's flags mean what SciPy's arguments do", { skip: withoutPython }, async () => {
  const folder = scratchFolder();
  const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.npy')];
  const values = randomArray([4, 6, 5], 'float64');
  await save(input, values);
  const cases = {
    'fft.fft(a)': [],
    'fft.ifft(a, axis=-2, norm="ortho")': ['--inverse', '--axis', '-2', '--norm', 'ortho'],
    'fft.rfftn(a, axes=[2, 0])': ['--real', '--axes', '2,0'],
    'fft.irfft(a, axis=0)': ['--real', '--inverse', '--axis', '0', '--budget', '64MiB'],
  };
  const expected = evaluateWithNumpy(Object.keys(cases).map((expression) => ({ expression, arrays: [values] })));
  for (const [index, flags] of Object.values(cases).entries()) {
    succeeds(['fft', input, '-o', output, '--force', '--device', 'cpu', ...flags]);
    const { data, shape } = await load(output);
    assert.deepEqual(shape, expected[index].shape);
    assert.ok(relativeError(data, expected[index].data) < 1e-14);
  }
});

test('a job that cannot be done has status 1, and leaves every file as it was', async () => {
  const folder = scratchFolder();
  const [input, existing, output] = ['in.npy', 'old.npy', 'new.npy'].map((name) => join(folder, name));
  await Promise.all([input, existing].map((path) => save(path, randomArray([1000], 'float32'))));
  const before = readFileSync(input);
  fails(1, ['fft', input, '-o', input, '--force'], /input/);
  fails(1, ['fft', input, '-o', existing], /--force/);
  fails(1, ['fft', input, '-o', join(folder, 'missing/out.npy')], /missing/);
  fails(1, ['fft', join(folder, 'absent.npy'), '-o', output], /absent\.npy/);
  fails(1, ['fft', input, '-o', output, '--axis', '3'], /out of range/);
  fails(1, ['fft', input, '-o', output, '--budget', '1kB'], /budget/);
  assert.equal(JSON.parse(pinlane(['fft', input, '-o', existing, '--json']).stdout).error.code, 'INVALID_ARGUMENT');
  assert.deepEqual(
    [readdirSync(folder).sort(), readFileSync(input), readFileSync(existing)],
    [['in.npy', 'old.npy'], before, before],
  );
});

test('info lists what a file holds, and a bad file among several stops no other', async () => {
  const folder = scratchFolder();
  const [sound, several] = [join(folder, 'a.wav'), join(folder, 'b.npz')];
  await save(sound, new Int16Array(4000), { rate: 8000 });
  await save(several, { x: randomArray([2, 3], 'complex64'), n: Int8Array.of(1) });
  const { format, arrays } = succeeds(['info', several]);
  assert.deepEqual(
    [format, ...arrays],
    ['npz', { key: 'x', shape: [2, 3], dtype: 'complex64' }, { key: 'n', shape: [1], dtype: 'int8' }],
  );
  const { status, stdout, stderr } = pinlane(['info', join(folder, 'absent'), join(folder, '*')]);
  assert.match(
    stdout,
    /a\.wav: wav.*\n +4000x1 +float32, 16\.0 kB, 0\.500 s at 8000 Hz\n.*b\.npz.*\n +x +2x3 +complex64/,
  );
  assert.deepEqual([status, /^error: .*absent: there is no such file.*\n$/.test(stderr)], [1, true]);
});

test(
  'standard output that cannot be written is one line',
  { skip: !existsSync('/dev/full') && 'needs /dev/full' },
  () => {
    for (const args of [['memory', '--json'], ['--help']]) {
      const options = { stdio: ['ignore', openSync('/dev/full', 'w'), 'pipe'], env: { ...process.env, ...NO_GPU } };
      const { status, stderr } = spawnSync(process.execPath, [join(root, 'dist/cli/main.js'), ...args], options);
      assert.match(String(stderr), /^(warning: .*\n)?error: Cannot write standard output: the disk is full.*\n$/);
      assert.equal(status, 1);
    }
  },
);

test('the example leaves the slow wave and none of the hum', () => {
  const { stdout, stderr } = runNode([join(root, 'build/examples/mains-hum.js')]);
  assert.match(stdout, /RMS with hum 1\.581, without 0\.707/, stderr);
});
