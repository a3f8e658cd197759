import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { profile } from 'pinlane';
import { Log } from '#lib/inspect/profile/log.js';
import { Recorder } from '#lib/inspect/profile/recorder.js';
import { hasGpu, onEveryBackend } from '../support/backends.js';
import { pinlane } from '../support/command.js';
import { driverDoubleEnv, withoutDriverDouble } from '../support/driver-double.js';
import { needsUnix, onWindows, root, scratchFolder, until } from '../support/environment.js';
import { logOf, reportOf } from '../support/trace.js';
import { lineOf, profileOf, runJson, scriptWith } from './support.js';

const MiB = 2 ** 20;

test('each call has its line, and advice comes only where the trace supports it', () => {
  const { report, events } =
    profileOf(`const a = await gpu.upload(new Float32Array(2 ** 19), { shape: [512, 1024], name: 'A' });
    export const b = add(a, 1);
    const c = fft(a);
    a.dispose();
    const d = add(c, 1, { consume: true });
    await d.download(); d.dispose();
    for (let i = 0; i < 2; i++) gpu.empty(2 ** 18);
    await gpu.close();`);
  const linesOf = (kind: string) =>
    report.calls
      .filter((call) => call.kind === kind)
      .map(lineOf)
      .sort();
  assert.deepEqual(['allocate', 'kernel', 'copy', 'free'].map(linesOf), [
    [2, 3, 4, 6, 8],
    [3, 4, 6],
    [2, 7],
    [5, 7, 9],
  ]);
  const advice = report.advice.filter(({ topic }) => topic !== 'idle');
  assert.deepEqual(
    advice.map((each) => [each.topic, lineOf(each)]),
    [
      ['consume', 4],
      ['dispose', 8],
    ],
  );
  assert.match(advice[0].text, /saves 2\.10 MB/);
  const [{ peak, atPeak, neverDisposed }] = report.memory;
  assert.equal(peak >= 8 * MiB, true);
  assert.deepEqual(atPeak.map(lineOf), [4, 2, 3]);
  assert.deepEqual(
    neverDisposed.map((group) => [lineOf(group), group.count]),
    [
      [3, 1],
      [8, 2],
    ],
  );
  assert.equal(Math.max(...events.filter(({ ph }) => ph === 'C').map(({ args }) => args.live)), 8 * MiB);
  const kernels = events.filter(({ cat, tid }) => cat === 'kernel' && tid !== 1);
  assert.deepEqual(
    kernels.map(({ name, dur }) => [name, dur > 0]),
    [
      ['add', true],
      ['fft', true],
      ['add', true],
    ],
  );
});

test('busy time is the union of the work, and a free under queued work is deferred', () => {
  const folder = scratchFolder();
  const recorder = new Recorder(folder);
  const [block, device] = [{}, undefined];
  const work = (stream: string, start: number, end: number) =>
    recorder.record({
      kind: 'kernel',
      call: stream,
      device,
      startedAt: 1,
      endedAt: 2,
      stream,
      blocks: [block],
      timing: () => ({ start, end }),
    });
  recorder.record({ kind: 'allocate', call: 'empty', device, startedAt: 0, endedAt: 0.5, blocks: [block] });
  work('a', 10, 40);
  work('b', 30, 50);
  work('c', 90, 100);
  recorder.record({ kind: 'free', call: 'free', device, startedAt: 3, endedAt: 4, blocks: [block] });
  recorder.flush();
  const { clock, calls } = reportOf(Log.read(folder));
  assert.deepEqual(clock, {
    wall: 0.1,
    busy: 0.05,
    idle: 0.05,
    work: 0.06,
    overlap: 0.01,
    longestIdle: { ...clock.longestIdle, seconds: 0.04 },
  });
  assert.deepEqual([calls[1].call, calls[1].inCall, calls[1].inQueue, calls[1].onDevice], ['b', 0.001, 0.028, 0.02]);
  assert.equal(Log.read(folder).deferredBy(4), 96);
});

test('events past the limit are counted, and the report says so', () => {
  const folder = scratchFolder();
  const recorder = new Recorder(folder, 3);
  for (let at = 0; at < 5; at++) recorder.record({ kind: 'upkeep', call: 'trim', device: undefined, startedAt: at });
  recorder.finish();
  assert.deepEqual(reportOf(Log.read(folder)).caveats, ['The profile stops after 3 events; 2 more were only counted.']);
});

onEveryBackend('tracing', (backend) => {
  test("work is timed within the host's own readings, also when its device closes first", async () => {
    const before = performance.now();
    const log = await logOf(async () => {
      const gpu = await backend.open();
      await gpu.upload(new Float32Array(2 ** 20));
      await gpu.zeros(1024).download(gpu.allocHost(1024));
      await gpu.close();
    });
    const worked = Array.from({ length: log.count }, (_, id) => id).filter((id) => log.worked(id));
    const streams = ['upload threads', 'compute', backend.id === 'cpu' ? 'download threads' : 'download'];
    assert.deepEqual(
      worked.map((id) => log.text(id, 'stream')),
      streams,
    );
    for (const id of worked) {
      assert.ok(before < log.value(id, 'start') && log.value(id, 'start') <= log.ranFrom[id]);
      assert.ok(log.ranFrom[id] < log.ranTo[id] && log.ranTo[id] < performance.now());
    }
  });
});

test(
  'on CUDA a copy has its policy, reason and stream, even if the script exits under it',
  { skip: !hasGpu && withoutDriverDouble },
  () => {
    const body = 'const host = gpu.allocHost(2 ** 22), a = gpu.empty(2 ** 22);\ncopy(a, host); process.exit(0);';
    const { report } = profileOf(body, { PINLANE_DEVICE: 'cuda', ...(hasGpu ? {} : driverDoubleEnv()) });
    const upload = report.calls.find(({ kind }) => kind === 'copy');
    assert.deepEqual(
      [lineOf(upload), upload.policy, upload.reason, upload.stream],
      [3, 'engine', 'the host memory is pinned', 'upload'],
    );
    assert.ok(upload.onDevice > (16 * MiB) / 1e12);
    assert.deepEqual(report.caveats, []);
  },
);

test('a script that fails, exits or is killed keeps its status and has a report', () => {
  const killed = "await new Promise((done) => setTimeout(done, 400)); process.kill(process.pid, 'SIGKILL')";
  for (const [ending, status] of [
    ['throw new Error()', 1],
    ['process.exit(7)', 7],
    [killed, onWindows ? 1 : 137],
  ] as const) {
    const { report, output } = profileOf(
      `export const kept = gpu.zeros(4); console.log('not JSON'); ${ending}`,
      {},
      status,
    );
    assert.deepEqual([report.status, report.events, existsSync(output)], [status, 2, true]);
  }
});

const INTERRUPTED = [
  ['setInterval(() => {}, 99)', 130],
  ['setTimeout(() => { console.log(); for (;;); }, 400); await new Promise(() => {})', 137],
  ["setInterval(() => {}, 99); process.once('SIGINT', () => setTimeout(() => process.exit(5), 2500))", 5],
] as const;

test('an abort interrupts the script, whether that waits, is stuck or handles it', async () => {
  for (const [body, status] of INTERRUPTED) {
    const mark = "const console = { log: () => fs.writeFileSync(process.argv[1] + '.ready', '') };";
    const { script } = scriptWith(`import fs from 'node:fs'; ${mark} ${body}; console.log();`.replace('2500', '1'));
    const controller = new AbortController();
    const report = profile(script, { signal: controller.signal });
    await until(() => existsSync(`${script}.ready`));
    controller.abort();
    assert.equal((await report).status, status);
  }
});

test(
  'so does Ctrl-C, and there is a report',
  { timeout: 60_000, skip: needsUnix('signals to one process') },
  async () => {
    await Promise.all(
      INTERRUPTED.map(async ([body, status]) => {
        const { script, output } = scriptWith(`export const kept = gpu.zeros(4); ${body}; console.log();`);
        const args = [join(root, 'dist/cli/main.js'), 'profile', '--device', 'cpu', '-o', output, script];
        const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'ignore'] });
        await once(child.stdout, 'data');
        child.kill('SIGINT');
        assert.deepEqual(await once(child, 'exit'), [status, null]);
        assert.match(readFileSync(output, 'utf8'), /allocate \(zeros\)/);
      }),
    );
  },
);

test('the script may have another install, its own flags, and children', { skip: needsUnix('symbolic links') }, () => {
  const { folder, script, output } = scriptWith(`export const kept = gpu.zeros(4);
    if (!process.send) (await import('node:child_process')).fork(process.argv[1]);
    process.exitCode = process.argv.slice(2).join() === '-o,--help' ? 0 : 9;`);
  const install = join(folder, 'node_modules/pinlane');
  for (const part of ['dist', 'package.json']) cpSync(join(root, part), join(install, part), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(install, 'node_modules'));
  const { calls, events } = runJson('profile', ['--device', 'cpu', '-o', output, script, '-o', '--help']);
  assert.deepEqual([events, calls.map(lineOf)], [2, [2, 2]]);
});

test('a compiled script is shown by its source map', () => {
  const { folder, script, output } = scriptWith('export const kept = gpu.zeros(4);\n//# sourceMappingURL=script.map');
  writeFileSync(join(folder, 'script.ts'), '\n\ngpu.zeros(4 as number);');
  writeFileSync(join(folder, 'script.map'), JSON.stringify({ version: 3, sources: ['script.ts'], mappings: ';AAEA' }));
  const [{ site, code }] = runJson('profile', ['--device', 'cpu', '-o', output, script]).calls;
  assert.deepEqual([basename(site), code], ['script.ts:3', 'gpu.zeros(4 as number);']);
});

test('a bad script or output is refused before anything runs', () => {
  const { script, output, trace } = scriptWith("console.log('ran')");
  writeFileSync(output, 'kept');
  const cases = [
    [['-o', output, script], /--force/],
    [['--force', '-o', script, script], /same file as the input/],
    [['-o', trace, '--trace', trace, script], /different files/],
    [['-o', trace, `${script}.missing`], /Cannot read/],
  ] as const;
  for (const [args, message] of cases) {
    const { status, stdout, stderr } = pinlane(['profile', ...args]);
    assert.deepEqual([status, stdout], [1, '']);
    assert.match(stderr, message);
  }
  assert.equal(readFileSync(output, 'utf8'), 'kept');
});

test('arrays that each have a name of their own still get the advice to dispose, and copies have a speed', () => {
  const { script, output } = scriptWith(
    'for (let i = 0; i < 3; i++) await gpu.upload(new Float32Array(2 ** 18), { name: `frame ${i}` });',
  );
  const { stdout } = pinlane(['profile', '--device', 'cpu', '-o', output, script]);
  assert.match(stdout, /script\.mjs:2: 3 arrays made here, 3\.15 MB in all, were never disposed/);
  assert.match(stdout, /^upload .* [\d.]+ GB\/s$/m);
});
