import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fftFile, load, save } from 'pinlane';
import { describeProgress } from '#lib/cli/progress.js';
import { matFile, numbers, struct } from '../formats/mat-samples.js';
import { MiB, randomArray, relativeError } from '../support/arrays.js';
import { pinlane } from '../support/command.js';
import { driverDoubleEnv, withoutDriverDouble } from '../support/driver-double.js';
import { needsUnix, onWindows, root, scratchFolder, sharedData, withoutSharedData } from '../support/environment.js';

const command = [join(root, 'dist/cli/main.js'), 'fft', '--device', 'cpu'];

function fft(args: string[], status = 0, env = {}) {
  const result = pinlane(['fft', '--device', 'cpu', '--json', ...args], env);
  assert.equal(result.status, status, result.stderr);
  return { ...(result.stdout && JSON.parse(result.stdout)), stderr: result.stderr };
}

/** A folder with raw zeros, which take no disk, and an earlier output. */
function largeJob(bytes: number) {
  const folder = scratchFolder();
  const [input, output] = [join(folder, 'in.bin'), join(folder, 'out.npy')];
  writeFileSync(input, '');
  truncateSync(input, bytes);
  writeFileSync(output, 'earlier');
  const assertUntouched = () =>
    assert.deepEqual([readdirSync(folder), readFileSync(output, 'utf8')], [['in.bin', 'out.npy'], 'earlier']);
  return { folder, input, output, assertUntouched };
}

test('shards share a list, a rerun skips what is finished, and a bad input stops no other', async () => {
  const folder = scratchFolder();
  const out = join(folder, 'out');
  const inputs = [1, 2, 3, 4, 5].map((k) => join(folder, `${k}.npy`));
  for (const [index, path] of inputs.entries()) await save(path, Float32Array.of(index, 1));
  const counts = (...args: Parameters<typeof fft>) => {
    const { written, skipped, failed } = fft(...args);
    return [written, skipped, failed];
  };
  assert.deepEqual(counts([...inputs, '-o', out, '--shard', '0/2', '--device', 'cpu,cpu']), [3, 0, 0]);
  const task = { SLURM_STEP_NUM_TASKS: '2', SLURM_PROCID: '1' };
  assert.deepEqual(counts([...inputs.toReversed(), '-o', out], 0, task), [2, 0, 0]);
  for (const index of inputs.keys()) {
    assert.deepEqual((await load(join(out, `${index + 1}.npy`))).data, Float32Array.of(index + 1, 0, index - 1, 0));
  }
  rmSync(join(out, '4.npy'));
  utimesSync(join(out, '2.npy'), 0, 0);
  assert.deepEqual(counts([...inputs, join(folder, '0.npy'), '-o', out], 1), [1, 3, 2]);
  assert.match(fft([...inputs, '-o', folder, '--force'], 1).stderr, /one of the inputs/);
  assert.match(fft([inputs[0], join(out, '1.npy'), '-o', join(folder, 'other')], 1).stderr, /both be written/);
  assert.match(fft([...inputs, '-o', join(folder, 'all.npy')], 2).stderr, /names a folder/);
});

test('--device all shares raw input among the cards', { skip: withoutDriverDouble }, async () => {
  const folder = scratchFolder();
  const [input, output] = [join(folder, 'in.bin'), join(folder, 'out.npy')];
  await save(input, new Float32Array(256 * 16).fill(1));
  const flags = ['--shape', '256x16', '--dtype', 'float32', '--device', 'all', '--budget', '16KiB'];
  const { device, passes, stderr } = fft([input, '-o', output, ...flags], 0, driverDoubleEnv({ devices: 2 }));
  assert.deepEqual([device, stderr, passes[0].pieces.map(Boolean)], ['cuda:0,cuda:1', '', [true, true]]);
  const expected = Float32Array.from({ length: 256 * 32 }, (_, index) => (index % 32 === 0 ? 16 : 0));
  assert.ok(relativeError((await load(output)).data, expected) < 1e-6);
});

test("each format's default axis is used, and a WAV file's plot is in hertz", { skip: withoutSharedData }, () => {
  const folder = scratchFolder();
  const file = (name: string) => join(sharedData, 'formats', name);
  assert.deepEqual(fft([file('testdouble_6.5.1_GLNX86.mat'), '-o', join(folder, 'a.mat')]).axes, [1]);
  const plot = join(folder, 'b.html');
  const wav = file('test-44100Hz-2ch-32bit-float-le.wav');
  assert.deepEqual(fft([wav, '--real', '-o', join(folder, 'b.npy'), '--plot', plot]).axes, [0]);
  assert.match(readFileSync(plot, 'utf8'), /Frequency \(kHz\)/);
});

test('the plot finds a tone, at a negative frequency too, and keeps a name as text', async () => {
  const folder = scratchFolder();
  const [input, output, plot] = [onWindows ? 'b&.npy' : '<b>&.npy', 'out.bin', 'plot.svg'].map((name) =>
    join(folder, name),
  );
  const tone = randomArray([5000, 3], 'complex64');
  for (let index = 0; index < 15000; index++) {
    const angle = (-2 * Math.PI * 123 * Math.floor(index / 3)) / 1000;
    tone.data[2 * index] += 50 * Math.cos(angle);
    tone.data[2 * index + 1] += 50 * Math.sin(angle);
  }
  await save(input, tone);
  await fftFile(input, output, { device: 'cpu', axis: 0, plot, rate: 1000 });
  assert.match(readFileSync(plot, 'utf8'), /(&#60;b&#62;|[^;]b)&#38;\.npy[^]*over 3 lines\. Highest at −123 Hz/);
  await assert.rejects(fftFile(input, join(folder, 'new.npy'), { plot }), /--force/);
  await assert.rejects(fftFile(input, join(folder, 'new.npy'), { plot: 'plot.png' }), /\.svg or \.html/);
});

test('the plot is the same without an output, in several passes, and whatever the output keeps', async () => {
  const folder = scratchFolder();
  const [input, output, plot] = ['in.npy', 'out.npy', 'plot.svg'].map((name) => join(folder, name));
  await save(input, randomArray([2 ** 14, 2], 'float64'));
  const draw = (...flags: string[]) => {
    const { passes } = fft([
      input,
      '--axis',
      '0',
      '--real',
      '--window',
      'kaiser,5',
      '--plot',
      plot,
      '--force',
      ...flags,
    ]);
    return { passes: passes.length, svg: readFileSync(plot, 'utf8') };
  };
  const alone = draw('--budget', '128KiB');
  assert.deepEqual([alone.passes, readdirSync(folder)], [2, ['in.npy', 'plot.svg']]);
  assert.equal(draw('-o', output).svg, alone.svg);
  assert.equal(draw('-o', output, '--output-as', 'db').svg, alone.svg);
  assert.match(fft([input], 2).stderr, /--output.*--plot/);
  assert.match(fft([input, '-o', output, '--window', 'kaiser'], 2).stderr, /takes one number/);
  assert.match(fft([input, '--plot', plot, '--inverse'], 1).stderr, /Name an output/);
  assert.match(fft([input, '-o', output, '--inverse', '--real', '--window', 'hann'], 1).stderr, /Leave out --window/);
});

test('progress shows the share, the rate and the time left', () => {
  assert.match(
    describeProgress({ done: 1e9, total: 4e9 }, 25),
    /^\[={7} {23}\] 25% {2}40\.0 MB\/s {2}1 min 15 s left$/,
  );
});

test('an abort in the second pass leaves everything as it was', async () => {
  const { input, output, assertUntouched } = largeJob(16 * MiB);
  const controller = new AbortController();
  const onProgress = ({ done }: { done: number }) => done > 16 * MiB && controller.abort(new Error('enough'));
  const options = { device: 'cpu', dtype: 'complex64', budget: '8MiB', force: true } as const;
  await assert.rejects(fftFile(input, output, { ...options, signal: controller.signal, onProgress }), /enough/);
  assertUntouched();
});

test('Ctrl-C leaves everything as it was', { skip: needsUnix('signals to one process') }, async () => {
  const { folder, input, output, assertUntouched } = largeJob(2 ** 32);
  const flags = ['--dtype', 'complex64', '--shape', '524288,1024', '--force'];
  const child = spawn(process.execPath, [...command, input, '-o', output, ...flags], { stdio: 'ignore' });
  const exited = once(child, 'exit');
  while (readdirSync(folder).length < 3 && child.exitCode === null) await sleep(10);
  await sleep(200);
  child.kill('SIGINT');
  assert.deepEqual(await exited, [1, null]);
  assertUntouched();
});

const ownMounts = ['--user', '--map-root-user', '--mount'];
const withoutMounts = spawnSync('unshare', [...ownMounts, 'true']).status !== 0 && 'needs mount namespaces';

test('a full disk is named, and leaves the earlier output', { skip: withoutMounts }, () => {
  const { input } = largeJob(64 * MiB);
  const script =
    'mount -t tmpfs -o size=20m none "$0" && cd "$0" && echo earlier >out.npy && "$@"; echo $?; ls -A; cat *';
  const job = [
    process.execPath,
    ...command,
    input,
    '--dtype',
    'complex64',
    '--shape',
    '8192,1024',
    '-o',
    'out.npy',
    '--force',
  ];
  const { stdout, stderr } = spawnSync('unshare', [...ownMounts, 'sh', '-c', script, scratchFolder(), ...job], {
    encoding: 'utf8',
  });
  assert.equal(stderr, 'error: Cannot write out.npy: the disk is full. Free some space, or choose another disk.\n');
  assert.equal(stdout, '1\nout.npy\nearlier\n');
});

test('a pattern that no shell expanded gives its files, and a path that exists beats it', async () => {
  const folder = scratchFolder();
  const runs = join(folder, 'runs [a] (1)');
  mkdirSync(runs);
  for (const name of ['scan1.npy', 'scan[1].npy', 'b (2).npy', '.hidden.npy'])
    await save(join(runs, name), Int8Array.of(1));
  const inputsOf = (...args) =>
    fft([...args, '-o', join(scratchFolder(), 'out')]).files.map(({ input }) => basename(input));
  assert.deepEqual(inputsOf(join(runs, '*.npy')), ['b (2).npy', 'scan1.npy', 'scan[1].npy']);
  assert.deepEqual(inputsOf(join(folder, 'r*', '? (2).npy')), ['b (2).npy']);
  assert.equal(basename(fft([join(runs, 'scan[1].npy'), '-o', join(folder, 'one.npy')]).input), 'scan[1].npy');
  assert.match(fft([join(runs, '*.mat'), '-o', folder], 1).stderr, /no such file as .*\*\.mat/);
});

test('fft reads a field, a table and radio samples, and writes sound', async () => {
  const folder = scratchFolder();
  const at = (name) => join(folder, name);
  writeFileSync(at('rec.mat'), matFile(struct('rec', { y: numbers('', [1, 2]), fs: numbers('', [8]) })));
  writeFileSync(at('scope.csv'), 't,v\n0,1\n0.5,2\n');
  writeFileSync(at('radio.bin'), Int16Array.of(99, 1, 5, 2, 7));
  await fftFile(at('rec.mat'), at('a.mat'), { device: 'cpu', key: 'rec.y' });
  await fftFile(at('scope.csv'), at('b.npy'), { device: 'cpu' });
  fft([at('radio.bin'), '--dtype', 'ci16', '--offset', '2', '--shape', '-1,2', '-o', at('c.npy')]);
  await fftFile(at('b.npy'), at('d.wav'), { device: 'cpu', real: true, inverse: true, axis: 0, rate: 2 });
  assert.deepEqual([...(await load(at('a.mat'), { key: 'rec_y' })).data], [3, 0, -1, 0]);
  assert.deepEqual([...(await load(at('b.npy'))).data], [0.5, 0, 3, 0, -0.5, 0, -1, 0]);
  assert.deepEqual([...(await load(at('c.npy'))).data], [3, 12, -1, -2]);
  assert.deepEqual(await load(at('d.wav')), {
    data: Float64Array.of(0, 1, 0.5, 2),
    shape: [2, 2],
    dtype: 'float64',
    rate: 2,
  });
});
