// What only Windows does. On Linux, suites.test.ts runs this under Wine.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import koffi from 'koffi';
import { fftFile, load, record, save, verify } from 'pinlane';
import { ended } from '#lib/backend/fence.js';
import { transformFile } from '#lib/jobs/fft-file.js';
import { openTeam } from '#lib/jobs/team.js';
import { runJson } from '../inspect/support.js';
import { noise, readTake } from '../record/support.js';
import { assertSameBytes, randomArray, warningsOf } from '../support/arrays.js';
import { NO_GPU, pinlane, runNode } from '../support/command.js';
import { driverDoubleEnv, withoutDriverDouble } from '../support/driver-double.js';
import { onWindows, root, scratchFolder, until } from '../support/environment.js';

const main = join(root, 'dist/cli/main.js');
const device = 'cpu';
const SPECTRUM = Float32Array.of(3, 0, -1, 0);

async function smallJob() {
  const folder = scratchFolder();
  const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.npy')];
  await save(input, Float32Array.of(1, 2));
  return { folder, input, output };
}

/** Holds a file as Excel or MATLAB would, and returns what lets go of it. */
function holdOpen(path: string, share: number) {
  const kernel = koffi.load('kernel32.dll');
  const create = kernel.func('intptr_t CreateFileW(str16, uint, uint, void *, uint, uint, void *)');
  const [READ, EXISTING] = [0x80000000, 3];
  const handle = create(path, READ, share, null, EXISTING, 0, null);
  assert.notEqual(handle, -1);
  return () => void kernel.func('int CloseHandle(intptr_t)')(handle);
}
const SHARE = { nothing: 0, reading: 1, readingAndWriting: 3 };

function defineTests() {
  test('timers are fine during a long wait, and coarse again after it', async (t) => {
    const [calls, { load }] = [[], koffi];
    const spy = { func: (signature) => (period) => calls.push(`${/time\w+/.exec(signature)} ${period}`) };
    t.mock.method(koffi, 'load', (name) => (name === 'winmm.dll' ? spy : load(name)));
    await ended({ poll: () => calls.length > 0, wait() {} });
    await until(() => calls.length > 1);
    assert.deepEqual(calls, ['timeBeginPeriod 1', 'timeEndPeriod 1']);
    // The spy stays bound, so the real calls are made elsewhere.
    const program = `(await import('#lib/backend/windows/calls.js')).callWindows`;
    const real = `const call = ${program}; console.log(call('timeBeginPeriod', 1), call('timeEndPeriod', 1));`;
    assert.equal(runNode(['--input-type=module', '-e', real]).stdout, '0 0\n');
  });

  test('an output that is open in another program is named so before the work, and the result is kept', async () => {
    const { folder, input, output } = await smallJob();
    fs.writeFileSync(output, 'earlier');
    const letGo = holdOpen(output, SHARE.readingAndWriting);
    const message =
      /out\.npy: it is open in another program\. Close that program\. The result is in .*out\.kept-1\.npy/;
    const job = () => fftFile(input, output, { device, force: true });
    const warnings = await warningsOf(() => assert.rejects(job(), { code: 'IO', message }));
    assert.match(warnings.join(), /is open in another program/);
    assert.equal(fs.readFileSync(output, 'utf8'), 'earlier');
    assert.deepEqual((await load(join(folder, 'out.kept-1.npy'))).data, SPECTRUM);

    // As an antivirus program does, this lets go just after the work.
    const onProgress = ({ done, total }) => void (done === total && setTimeout(letGo, 30));
    await warningsOf(() => fftFile(input, output, { device, force: true, onProgress }));
    assert.deepEqual((await load(output)).data, SPECTRUM);
  });

  test('so is an input, and a take that would be replaced', async () => {
    const { folder, input } = await smallJob();
    const take = join(folder, 'take.mkv');
    fs.writeFileSync(take, 'earlier');
    const holds = [holdOpen(input, SHARE.nothing), holdOpen(take, SHARE.reading)];
    const busy = { code: 'IO', message: /it is open in another program/ };
    await assert.rejects(load(input), busy);
    await warningsOf(() => assert.rejects(record(take, { width: 2, height: 2, fps: 60 }), busy));
    holds.forEach((letGo) => letGo());
    assert.equal(fs.readFileSync(take, 'utf8'), 'earlier');
  });

  test('a name that Windows cannot hold is refused', async () => {
    const { folder, input } = await smallJob();
    for (const name of ['at 12:30.npy', 'what?.npy', 'nul.npy', 'COM1.npy']) {
      await assert.rejects(fftFile(input, join(folder, name), { device }), {
        code: 'IO',
        message: /Windows.*another name/,
      });
    }
    for (const name of ['what?', 'aux\\spectra', 'run.\\spectra']) {
      const { status, stderr } = pinlane(['fft', input, '-o', join(folder, name, '/')], NO_GPU);
      assert.deepEqual([status, /Windows.*another name/.test(stderr)], [1, true], stderr);
    }
    assert.deepEqual(fs.readdirSync(folder), ['in.npy']);
    for (const name of ['null.npy', 'ünï cödé 音.npy', 'com10.npy'])
      await fftFile(input, join(folder, name), { device });
  });

  test('a path may be longer than 260 characters', async () => {
    const { folder, input } = await smallJob();
    const output = join(folder, ...Array(5).fill('d'.repeat(60)), 'out.npy');
    fs.mkdirSync(dirname(output), { recursive: true });
    await fftFile(input, output, { device });
    assert.deepEqual((await load(output)).data, SPECTRUM);
  });

  test('names that differ only in case are one name', async () => {
    const { folder, input, output } = await smallJob();
    const inputs = ['d1\\Run.npy', 'd2\\run.npy'].map((name) => join(folder, name));
    for (const path of inputs) fs.cpSync(input, path);
    for (const flags of [[], ['--force'], ['--shard', '0/2']]) {
      const { status, stderr } = pinlane(['fft', ...inputs, '-o', join(folder, 'both'), '--device', device, ...flags]);
      assert.deepEqual([status, fs.readdirSync(join(folder, 'both'))], [1, []]);
      assert.match(stderr, /Run\.npy and .*run\.npy would both be written .* ignores case/);
    }
    await assert.rejects(fftFile(input, join(folder, 'IN.npy'), { device, force: true }), /same file/);
    let second;
    const onProgress = () =>
      void (second ??= assert.rejects(fftFile(input, join(folder, 'OUT.npy'), { device }), /already/));
    await Promise.allSettled([fftFile(input, output, { device, onProgress })]);
    await second;
    const { written } = runJson('fft', [join(folder, 'D1\\*.NPY'), '-o', join(folder, 'both'), '--device', device]);
    assert.equal(written, 1);
  });

  test("a claim lapses although its job's id has gone to another process", async () => {
    const { folder, input, output } = await smallJob();
    const { ownMark } = await import('#lib/core/process-mark.js');
    const ticket = join(folder, '.pinlane-out.npy.claim', `.pinlane-${ownMark()}-0123456789ab.tmp`);
    fs.mkdirSync(dirname(ticket));
    fs.writeFileSync(ticket, '');
    await assert.rejects(fftFile(input, output, { device }), /already being written/);
    fs.utimesSync(ticket, 1e9, 1e9);
    await fftFile(input, output, { device });
  });

  test('a recording does not replace its own standard input', () => {
    const path = join(scratchFolder(), 'own.raw');
    fs.writeFileSync(path, Buffer.alloc(64, 7));
    const args = [main, 'record', '-o', path, '--force', '--size', '2x2', '--fps', '60', '--device', device];
    const { status, stderr } = spawnSync(process.execPath, args, { stdio: [fs.openSync(path, 'r')], encoding: 'utf8' });
    assert.deepEqual([status, fs.readFileSync(path)], [1, Buffer.alloc(64, 7)]);
    assert.match(stderr, /same file as standard input/);
  });

  test('a recording goes into a named pipe, which is opened once', async () => {
    const [pipe, path] = [`\\\\.\\pipe\\pinlane-test-${process.pid}`, join(scratchFolder(), 'take.mkv')];
    const server = createServer().listen(pipe);
    const received = once(server, 'connection').then(([socket]) => socket.toArray());
    const args = [main, 'record', '-o', pipe, '--size', '2x2', '--fps', '60', '--device', device];
    const child = spawn(process.execPath, args, { stdio: ['pipe', 'ignore', 'inherit'] });
    child.stdin.end(Buffer.alloc(32, 7));
    const [status] = await once(child, 'exit');
    server.close();
    assert.equal(status, 0);
    fs.writeFileSync(path, Buffer.concat(await received));
    assert.equal((await verify(path)).frames, 2);
  });

  test('large files and takes go past the cache, with the same bytes', async () => {
    const { folder, input, output } = await smallJob();
    await save(input, randomArray([64, 4096], 'float32'));
    await using team = await openTeam(device);
    const tuning = { chunkBytes: 2 ** 16, directFromBytes: 0, directFromRequestBytes: 0 };
    const [{ reads, writes }] = (await transformFile(input, output, team, {}, tuning)).passes;
    assert.deepEqual([reads.direct, writes.direct], [true, true]);
    await fftFile(input, join(folder, 'cached.npy'), { device });
    assertSameBytes((await load(output)).data, (await load(join(folder, 'cached.npy'))).data);

    const [path, { width, height, rgba }] = [join(folder, 'take.mkv'), noise(800, 600)];
    const take = await record(path, { device: team.devices[0], width, height, fps: 60 });
    await take.frame(rgba);
    assert.equal((await take.close()).io, 'direct');
    assertSameBytes((await readTake(path)).frames[0], rgba);
  });

  test("NVIDIA's libraries are found where their installers put them", () => {
    const folder = scratchFolder();
    const places = {
      nvml: ['programs/NVIDIA Corporation/NVSMI/nvml.dll'],
      cufft: [
        'programs/NVIDIA GPU Computing Toolkit/CUDA/v13.0/bin/x64/cufft64_12.dll',
        'venv/Lib/site-packages/nvidia/cufft/bin/cufft64_11.dll',
        'programs/MATLAB/R2024a/bin/win64/cufft64_11.dll',
      ],
      nvrtc: ['roaming/Python/Python312/site-packages/torch/lib/nvrtc64_120_0.dll'],
      cupti: ['v12.10/extras/CUPTI/lib64/cupti64_2025.1.0.dll', 'v12.4/extras/CUPTI/lib64/cupti64_2024.1.1.dll'].map(
        (path) => `programs/NVIDIA GPU Computing Toolkit/CUDA/${path}`,
      ),
    };
    for (const path of Object.values(places).flat()) fs.cpSync(main, join(folder, path));
    // Windows sets ProgramFiles itself in each new process.
    const env = { ProgramFiles: 'programs', APPDATA: 'roaming', PATH: 'venv/Scripts' };
    const program = `import { libraryCandidates } from '#lib/backend/cuda/libraries.js';
      for (const name of Object.keys(process.env)) delete process.env[name];
      Object.assign(process.env, ${JSON.stringify(env)});
      process.chdir(process.argv[1]);
      console.log(JSON.stringify(${JSON.stringify(Object.keys(places))}.map((name) => [...libraryCandidates(name)])));`;
    const found = JSON.parse(runNode(['--input-type=module', '-e', program, folder]).stdout);
    assert.deepEqual(
      found.map((paths) => paths.filter((path) => path.includes('\\'))),
      Object.values(places).map((paths) => paths.map((path) => join(path))),
    );
  });

  test('the doctor gives advice for Windows', { skip: withoutDriverDouble }, () => {
    const bare = pinlane(['doctor'], NO_GPU).stdout;
    assert.match(bare, /nvidia\.com\/drivers/);
    const withCard = pinlane(['doctor'], driverDoubleEnv({ wddm: true, otherProcess: 2 ** 29 })).stdout;
    assert.match(withCard, /node\.exe \(pid \d+\) holds an unknown share[^]*WDDM[^]*--pin-cap[^]*Paging is silent/);
    const withoutNvml = pinlane(['doctor'], { ...driverDoubleEnv(), PINLANE_NVML_LIBRARY: 'none.dll' }).stdout;
    assert.match(withoutNvml, /System32/);
    assert.doesNotMatch(bare + withCard + withoutNvml, /\bapt\b|sudo|huge pages|lock limit|NUMA/);
  });
}

describe('Windows', { skip: !onWindows && 'needs Windows; windows/suites runs it under Wine' }, defineTests);
