import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { describe, test } from 'node:test';
import { withoutDriverDouble } from '../support/driver-double.js';
import { launch, MiB, onDouble, profileOf, runOf, script, siteOf, withCupti, withoutCupti } from './support.js';

/** The program checks every byte. Carrying starts once 64 MiB have been offered, as they are by these words. */
const WARM = 'start allocate:70 copy:32';
const fast = (words, route) => script(words, route, '-O2', '-Wno-unused-result');

describe('carried copies', { skip: withoutDriverDouble }, () => {
  test('keep every byte and their place in a stream, at odd sizes, on each kind of default stream', async () => {
    for (const route of ['LINKED', 'PER_THREAD']) {
      const { carried, printed } = await runOf(
        fast(`${WARM} stream:8.001 copy:41.37 copy:7.9 copy:9:1:pinned copy:9:1:registered copy:9:1:managed`, route),
      );
      assert.deepEqual([printed, carried.copies], [[], 5]);
      assert.equal(carried.bytes, 32 * MiB + 2 * Math.floor(8.001 * MiB) + 2 * Math.floor(41.37 * MiB));
    }
  });

  test('cross mappings, serve threads, and go on in a new context', async () => {
    const { carried, printed } = await runOf(fast(`${WARM} map:24 copy:24 stop start allocate:9 copy:9 threads:9`));
    assert.deepEqual(printed, []);
    assert.ok(carried.copies > 5, `${carried.copies}`);
  });

  test("give the driver's own error for a range that it refuses", async () => {
    const [program, ...words] = fast(`${WARM} allocate:10 copy:11`);
    const alone = spawnSync(program, words, { env: onDouble(), encoding: 'utf8' }).stdout;
    assert.match(alone, /^cuMemcpyHtoD 1\ncuMemcpyDtoH 1\n/);
    assert.equal(
      (await launch(['run', program, ...words], { ...onDouble(), PINLANE_COPY_THREADS: '2' }).ended).stdout,
      alone,
    );
  });

  test("are made again by the driver when a call of ours fails, and a dead context is the program's to see", async () => {
    for (const fail of [
      ['cuMemcpyDtoHAsync', 5, 1],
      ['cuMemcpyHtoDAsync', 4, 1],
      ['cuEventRecord', 3, 1],
      ['cuEventQuery', 7, 999],
      ['cuEventCreate', 9, 2],
    ]) {
      const { printed, carried } = await runOf(fast(`${WARM} copy:20`), { env: onDouble({ fail }) });
      assert.deepEqual([printed, carried.copies], [[], fail[0] === 'cuEventCreate' ? 0 : 2], fail[0]);
    }
    const env = { ...onDouble({ fail: ['cuEventQuery', 3, 700] }), PINLANE_COPY_THREADS: '2' };
    assert.match((await launch(['run', ...fast(WARM)], env).ended).stdout, /^cuMemcpyDtoH 700\n/);
  });

  test('leave a captured stream alone, and do not break its capture from another', async () => {
    const { printed, carried } = await runOf(fast(`${WARM} capture:12`));
    assert.deepEqual([printed, carried.copies], [[], 3]);
  });

  test('step aside, and say why, without pinned memory or cores, or when told to', async () => {
    const oneCore = [
      'taskset',
      '-c',
      /^Cpus_allowed_list:\s*(\d+)/m.exec(spawnSync('cat', ['/proc/self/status']).stdout)[1],
    ];
    const cases = [
      [[], { env: onDouble({ pinnedCap: MiB }) }, [/no pinned memory/]],
      [oneCore, { env: { ...onDouble(), PINLANE_COPY_THREADS: '' } }, [/takes 4 cores, and the program has 1/]],
      [[], { flags: ['--no-fast-copies'] }, []],
    ];
    for (const [before, options, reasons] of cases) {
      const { carried, caveats, printed } = await runOf([...before, ...fast(WARM)], options);
      assert.deepEqual([carried.copies, printed, caveats.length], [0, [], reasons.length]);
      reasons.forEach((reason) => assert.match(caveats[0], reason));
    }
  });
});

describe("a profile's copies and times", { skip: withoutDriverDouble }, () => {
  test('each copy has its way and kind of memory, and without CUPTI a speed only if it waits', async () => {
    const words =
      'start allocate:2 copy:1:9 copy:1:9:pinned copy:1:9:registered copy:1:1:managed start:1 allocate:2 peer:2';
    const { copies, comparisons, clock, caveats } = await profileOf(script(words), { env: onDouble({ devices: 2 }) });
    const kinds = ['allocated pinned', 'managed', 'ordinary', 'registered'];
    assert.deepEqual(copies.map(({ way, memory, rate }) => `${way} ${memory} ${rate > 0}`).sort(), [
      ...kinds.map((kind) => `download ${kind} true`),
      'peer copy peer false',
      ...kinds.map((kind) => `upload ${kind} true`),
    ]);
    const uploads = comparisons.filter(({ way }) => way === 'upload');
    assert.deepEqual(
      uploads.map(({ subject, baseline, pairs }) => [subject, baseline, pairs]),
      [
        ['registered', 'allocated pinned', 9],
        ['ordinary', 'allocated pinned', 9],
        ['managed', 'allocated pinned', 1],
      ],
    );
    assert.ok(uploads[0].low < uploads[0].ratio && uploads[0].ratio < uploads[0].high);
    assert.equal(clock, null);
    assert.match(caveats.join('\n'), /Without CUPTI there are no times on the device.*pip install/);
  });

  test('with CUPTI, work has its line, time and channel, and a free waits for it', { skip: withoutCupti }, async () => {
    const words = 'start allocate:2 copy:2 launch:30 allocate:200 fill:200 free start:1 allocate:2 peer:2 wait';
    const { calls, copies, clock, advice, wall } = await profileOf(script(words), { env: withCupti({ devices: 2 }) });
    assert.deepEqual(
      calls
        .filter(({ call }) => call === 'step')
        .map(({ site, count, stream }) => [site, count, stream])
        .sort(),
      [
        [siteOf('first launch'), 30, 'stream 7'],
        [siteOf('second launch'), 30, 'stream 7'],
      ],
    );
    assert.deepEqual(copies.map(({ way, channels }) => `${way}: ${channels}`).sort(), [
      'download: copy channel 12',
      'peer copy: compute channel 13',
      'upload: copy channel 11',
    ]);
    // The double runs the fill inside the free.
    const [fill, free] = ['fill', 'cuMemFree'].map((name) => calls.find(({ call }) => call === name));
    assert.ok(fill.onDevice > 0 && fill.onDevice <= clock.freesWaited + 1e-4 && clock.freesWaited <= free.inCall);
    assert.ok(clock.busy >= fill.onDevice && clock.busy < wall && Math.abs(clock.busy + clock.idle - wall) < 1e-9);
    assert.match(
      advice.find(({ site }) => site === siteOf('free')).text,
      /1 free here waited .* for queued work.*cudaFreeAsync/,
    );
  });

  test('many tiny copies, and large ones of ordinary memory, get advice with the seconds at stake', async () => {
    for (const [words, topic] of [
      ['copy:0.0001:20000', 'batch'],
      ['copy:16:4', 'pin'],
    ]) {
      const { advice, copies } = await profileOf(fast(`start allocate:16 ${words}`, 'LINKED'));
      assert.deepEqual([advice[0].topic, advice[0].site, advice[0].seconds], [topic, copies[0].site, copies[0].inCall]);
    }
  });

  test('CUPTI goes to a profiler that the program starts', { skip: withoutCupti }, async () => {
    const { calls, caveats, printed } = await profileOf(script('start launch:2 wait profiler allocate:1 fill:1 wait'), {
      env: withCupti(),
    });
    assert.deepEqual(
      [printed, ...['step', 'fill'].map((name) => calls.find(({ call }) => call === name).onDevice > 0)],
      [[], true, false],
    );
    assert.match(caveats[0], /the program started a profiler of its own/);
  });
});
