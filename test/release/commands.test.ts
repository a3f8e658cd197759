// Command lines as they were written for the release 0.1.0: every flag, and every field of --json.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { load, save } from 'pinlane';
import { painting, withoutGl } from '../capture/support.js';
import { readTake } from '../record/support.js';
import { NO_GPU } from '../support/command.js';
import { driverDoubleEnv, withoutDriverDouble } from '../support/driver-double.js';
import { root, scratchFolder } from '../support/environment.js';
import * as fields from './fields.js';
import { PROFILED_SCRIPT } from './programs.js';
import { soundFile } from './sound.js';

const { assertFields } = fields;
const folder = scratchFolder();
const inFolder = (name) => join(folder, name);

/** Standard output. `line` is split at spaces, and `words` follow it as they are. */
async function run(line, { words = [], input = Buffer.alloc(0), env = {}, status = 0 } = {}) {
  const args = [join(root, 'dist/cli/main.js'), ...line.split(' '), ...words];
  const child = spawn(process.execPath, args, { cwd: folder, env: { ...process.env, ...NO_GPU, ...env } });
  child.stdin.end(input);
  const [stdout, stderr, [actual]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  assert.equal(actual, status, stderr);
  return stdout;
}

const json = async (...args: Parameters<typeof run>) => JSON.parse(await run(...args));
const valuesIn = async (name) => Array.from((await load(inFolder(name))).data as Float32Array, (value) => value + 0);

describe('Command lines for the release', { concurrency: 3 }, () => {
  test('demo', async () => {
    const stages = [{ step: '', seconds: 0, memory: fields.LEDGER }];
    const recording = { ...fields.VERIFICATION, ratio: 0 };
    const demo = { device: '', name: '', shape: [0], stages, peak: 0, error: 0, recording };
    assertFields(demo, await json('demo --json --device cpu'));
  });

  test('the version, help, wrong usage and a failed job', async () => {
    assert.match(await run('-V'), /^\d+\.\d+\.\d+/);
    assert.match(await run('help fft'), /^Usage: pinlane fft/);
    await run('fft --no-such-flag', { status: 2 });
    assertFields({ error: { code: '', message: '' } }, await json('verify --json missing.mkv', { status: 1 }));
  });

  test('fft of one file', async () => {
    await save(
      inFolder('in.npz'),
      { data: Float32Array.of(1, 2, 3, 4), shape: [2, 2], dtype: 'float32' },
      { key: 'x' },
    );
    writeFileSync(inFolder('out.npy'), '');
    const flags = '--key x --real --axis 0 --n 2 --norm forward --budget 8MiB --device cpu --plot plot.svg --rate 8';
    assertFields(fields.FFT_FILE, await json(`fft in.npz -o out.npy --json --force ${flags}`));
    assert.deepEqual(await valuesIn('out.npy'), [2, 0, 3, 0, -1, 0, -1, 0]);
    assert.ok(existsSync(inFolder('plot.svg')));
  });

  test('fft of several files', async () => {
    for (const name of ['a.bin', 'b.bin']) writeFileSync(inFolder(name), Float32Array.of(1, 2, 3, 4));
    const flags = '--dtype float32 --shape 2,2 --inverse --axes 0,1 --format mat --shard 0/2 --device cpu,cpu';
    const report = await json(`fft a.bin b.bin --output spectra --json ${flags}`);
    const counts = { output: '', shard: { index: 0, count: 0 }, written: 0, skipped: 0, failed: 0 };
    const { memory, devices } = fields.FFT_FILE;
    assertFields({ ...counts, files: [{ status: '', ...fields.FFT_FILE }], memory, devices }, report);
    assert.deepEqual([report.written, report.files[0].status], [1, 'written']);
    assert.deepEqual(await valuesIn('spectra/a.mat'), [2.5, 0, -0.5, 0, -1, 0, 0, 0]);
  });

  test('record of raw frames, verify and repair', async () => {
    const flags = '--size 1x2 --fps 1 --pixel-format bgra --flip --drop --buffer 4MiB --device cpu --force';
    const input = Buffer.of(1, 2, 3, 4, 5, 6, 7, 8);
    const report = await json(`record -o raw.mkv --json ${flags} --audio`, { words: [soundFile()], input });
    assertFields({ output: '', device: '', width: 0, height: 0, fps: 0, ended: '', ...fields.TAKE_STATUS }, report);
    assert.deepEqual((await readTake(inFolder('raw.mkv'))).frames, [Buffer.of(7, 6, 5, 8, 3, 2, 1, 4)]);
    const verification = await json('verify raw.mkv --json');
    assertFields({ input: '', ...fields.VERIFICATION }, verification);
    assert.equal(verification.audio.samples, 8000);
    assertFields({ input: '', output: '', ...fields.REPAIR }, await json('repair raw.mkv -o whole.mkv --force --json'));
    assert.match(await run('record --output - --size 1x2 --fps 60000/1001', { input }), /matroska/);
  });

  test('record of a program', { skip: withoutGl }, async () => {
    const flags = '--every-frame --fps 30 --frames 3 --duration 60 --timeout 60 --flip --buffer 8MiB --device cpu';
    const words = [soundFile(), '--', ...painting()];
    const report = await json(`record -o program.mkv --json ${flags} --audio`, { words });
    assertFields({ output: '', device: '', ...fields.PROGRAM_RECORDING }, report);
    assert.deepEqual([report.frames, report.ended], [3, 'limit']);
  });

  test('memory and doctor without a GPU', async () => {
    const memory = await json('memory --json --device cpu');
    assertFields({ devices: [{ id: '', name: '', memory: fields.LEDGER }] }, memory);
    assert.equal(memory.devices[0].processes, null);
    const report = await json('doctor --json --device cpu --pin-cap');
    assertFields({ ...fields.DOCTOR, failures: [''] }, report);
    assertFields({ reason: '' }, report.libraries.cuda);
  });

  test('memory and doctor with two cards', { skip: withoutDriverDouble }, async () => {
    const env = driverDoubleEnv({ devices: 2, otherProcess: 2 ** 20 });
    assertFields({ devices: [{ processes: [fields.PROCESS] }] }, await json('memory --json', { env }));
    const report = await json('doctor --json --pin-cap 2MiB', { env });
    assertFields({ ...fields.DOCTOR, gpus: [fields.GPU], pinCap: fields.PIN_CAP }, report);
    assertFields({ path: '' }, report.libraries.cuda);
    assertFields({ link: {}, processes: [{}], peers: { 'cuda:1': '' } }, report.gpus[0]);
  });

  test('bench', async () => {
    assertFields(fields.BENCH, await json('bench --json --time 0.1 --sizes 4KiB,8192 -o b.html --device cpu --force'));
    assert.match(readFileSync(inFolder('b.html'), 'utf8'), /<html/);
  });

  test('profile of a script, which gets the words after it, with and without --', async () => {
    for (const separator of [[], ['--']]) {
      const words = [...separator, PROFILED_SCRIPT, '3', '--force'];
      const report = await json('profile --json -o p.html --trace t.json --device cpu --force', { words, status: 3 });
      assertFields({ output: '', trace: '', ...fields.PROFILE }, report);
    }
  });
});
