import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { withoutDriverDouble } from '../support/driver-double.js';
import { scratchFolder } from '../support/environment.js';
import { holders, launch, ledger, MiB, onDouble, profileOf, ROUTES, runOf, script, siteOf } from './support.js';

describe("another program's ledger", { skip: withoutDriverDouble }, () => {
  for (const route of ROUTES) {
    test(`adds up, with each line, when the driver is reached by ${route}`, async () => {
      const words = 'start allocate:63:2 map:40 heap:8 allocate:0.5 copy:0.5 free unmap:40 free';
      const { card, copies, printed } = await profileOf(script(words, route));
      assert.deepEqual(
        [card.peak, card.end],
        [ledger({ live: 168.5, context: 108 }), ledger({ live: 64, context: 108 })],
      );
      assert.deepEqual(holders(card.atPeak), [
        [siteOf('allocate'), 128.5],
        [siteOf('create'), 40],
      ]);
      assert.deepEqual(copies.map(({ site }) => site).sort(), [siteOf('upload'), siteOf('download')].sort());
      assert.deepEqual(printed, []);
    });
  }

  test('has each allocation with its size, lifetime and maker, also in the trace', async () => {
    const trace = join(scratchFolder(), 'trace.json');
    const { allocations, advice } = await profileOf(script('start allocate:3:3 free allocate:2 copy:1:1:registered'), {
      flags: ['--trace', trace],
    });
    assert.deepEqual(
      allocations.map(({ bytes, memory, freed }) => [bytes / MiB, memory, freed !== null]),
      [
        [3, 'device', false],
        [3, 'device', false],
        [3, 'device', true],
        [2, 'device', false],
        [1, 'registered', false],
        [1, 'registered', false],
      ],
    );
    assert.ok(allocations[2].made < allocations[2].freed && allocations[2].freed < allocations[3].made);
    assert.match(allocations[0].library, /script$/);
    assert.deepEqual([advice[0].topic, advice[0].site, advice[0].bytes], ['free', siteOf('allocate'), 8 * MiB]);
    const { traceEvents } = JSON.parse(readFileSync(trace, 'utf8'));
    assert.equal(traceEvents.filter(({ ph }) => ph === 'b').length, 6);
    assert.equal(Math.max(...traceEvents.filter(({ ph }) => ph === 'C').map(({ args }) => args.live)), 12 * MiB);
  });

  test('calls what no call explains unexplained, with its sign', async () => {
    for (const [cost, unexplained] of [
      [130, 30],
      [95, -5],
    ]) {
      const { card } = await profileOf(
        script(`start allocate:2 configure contextCost=${cost * MiB} allocate:2 heap:4`),
      );
      assert.deepEqual(card.end, ledger({ live: 4, context: 104, unexplained }));
    }
  });

  test('leaves out what another process takes, also where NVML has other process ids', async () => {
    const env = onDouble({ otherProcess: 5e8, pidOffset: 5_000_000 });
    const { card, caveats } = await runOf(script('start configure otherProcess=9e8 allocate:10 heap:2'), { env });
    assert.deepEqual([card.end, caveats], [ledger({ live: 10, context: 102 }), []]);
  });

  test('says what it lacks without NVML', async () => {
    const env = { ...onDouble(), PINLANE_NVML_LIBRARY: '/no/such/library' };
    const { card, caveats } = await runOf(script('start configure otherProcess=9e8 allocate:10 heap:2'), { env });
    assert.deepEqual(card.end, ledger({ live: 10, context: 2 }));
    assert.match(caveats[0], /NVML gave no answer/);
  });

  test("counts what the driver's pool keeps as cached, by the line that had it", async () => {
    const { card, advice } = await profileOf(script('start pooled:90 unpool wait'));
    assert.deepEqual([card.peak, card.end], [ledger({ live: 90, cached: 6 }), ledger({ cached: 96 })]);
    assert.deepEqual(holders(card.atPeak), [
      [siteOf('pooled'), 90],
      [siteOf('pooled'), 6],
    ]);
    assert.match(advice[0].text, /cudaMemPoolTrimTo.* 101 MB/);
    assert.deepEqual(
      (await runOf(script('start pooled:90 pooled:90 unpool trim'))).card.end,
      ledger({ live: 90, cached: 6 }),
    );
  });

  test('is kept for each card, and ends with a context', async () => {
    const { processes, advice } = await profileOf(script('start:1 allocate:6 start:0 allocate:4:2 stop'), {
      env: onDouble({ devices: 2 }),
    });
    assert.deepEqual(
      processes[0].devices.map(({ id, peak, end }) => [id, peak, end]),
      [
        ['cuda:0', ledger({ live: 8 }), ledger({ context: 0 })],
        ['cuda:1', ledger({ live: 6 }), ledger({ live: 6 })],
      ],
    );
    assert.match(advice[0].text, /^3 blocks made here/);
  });

  test('stays exact while threads allocate, free and copy', async () => {
    const { card, calls } = await profileOf(script('start threads:6'));
    assert.deepEqual(card.end, ledger({ live: 24 }));
    assert.equal(calls.find(({ call }) => call === 'cuMemFree').count, 800);
  });

  test('names the library and function of code without debug information, and lines in optimised code', async () => {
    const sites = async (...flags) => (await runOf(script('start allocate:2', 'DLSYM', ...flags))).card.atPeak[0].site;
    assert.match(await sites('-g0'), /script: allocate$/);
    assert.match(await sites('-s', '-rdynamic'), /script: main$/);
    assert.equal(await sites('-O2', '-no-pie', '-Wno-unused-result'), siteOf('allocate'));
  });

  test('steps aside for a version of a call that it does not know, and says so', async () => {
    const { card, caveats, printed } = await runOf(script('start newer:20 allocate:2'), {
      env: onDouble({ driverVersion: 14000 }),
    });
    assert.deepEqual([card.end, printed], [ledger({ live: 2, unexplained: 20 }), []]);
    assert.match(caveats[0], /a newer cuMemAlloc than pinlane knows/);
  });
});

describe('a budget', { skip: withoutDriverDouble }, () => {
  const flags = ['--budget', '128MiB'];

  test('is the size of the card, and refuses every kind of allocation as the driver would', async () => {
    const words =
      'start allocate:60 sizes allocate:70 map:140 pooled:70 pooled:66 pooled:60 allocate:6 unpool allocate:68 sizes';
    const { printed, card, stderr } = await runOf(script(words), { flags });
    const sizes = (free) => `${free * MiB} ${128 * MiB} ${128 * MiB}`;
    assert.deepEqual(printed, [
      sizes(68),
      'cuMemAlloc 2',
      'cuMemCreate 2',
      'cuMemAllocAsync 2',
      'cuMemAllocAsync 2',
      'cuMemAlloc 2',
      sizes(0),
    ]);
    assert.deepEqual(card.peak, ledger({ live: 128 }));
    assert.doesNotMatch(stderr, /Out of memory/);
  });

  test('holds among threads, and on each card', async () => {
    const env = onDouble({ devices: 2 });
    const { processes, printed } = await runOf(script('start:1 allocate:128 start:0 allocate:104 threads:4'), {
      env,
      flags,
    });
    assert.deepEqual([printed, processes[0].devices.map(({ end }) => end.live / MiB)], [[], [120, 128]]);
  });

  test('holds where no log can be written', async () => {
    const { stdout, stderr } = await launch([
      'run',
      ...flags,
      'sh',
      '-c',
      'ulimit -f 1; exec "$@"',
      'sh',
      ...script('start allocate:100:2'),
    ]).ended;
    assert.equal(stdout, 'cuMemAlloc 2\n');
    assert.match(stderr, /no room for its log/);
  });

  test('a program that then ends badly gets the ledger of its last failure, even when quiet', async () => {
    const words = 'start allocate:200 allocate:50 map:40 allocate:90 unmap:40';
    for (const [ending, status] of [
      ['exit:3', 3],
      ['kill:6', 134],
    ]) {
      const result = await launch([
        'run',
        '--quiet',
        ...flags,
        'sh',
        '-c',
        'ulimit -c 0; exec "$@"',
        'sh',
        ...script(`${words} ${ending}`),
      ]).ended;
      const lines = result.stderr.trimEnd().split('\n');
      assert.deepEqual([result.status, lines.length], [status, 3]);
      assert.match(
        lines[0],
        new RegExp(`budget refused 94.4 MB to ${siteOf('allocate')}.* held 199 MB = 94.4 MB live \\+ 105 MB context`),
      );
      assert.match(lines[2], new RegExp(`41.9 MB .*${siteOf('create')} .*cuMemCreate`));
    }
  });

  test('so does one that fills the card itself', async () => {
    const { card } = await runOf(script('start allocate:300:2 exit:1'), {
      env: onDouble({ memory: 512 * MiB }),
      status: 1,
    });
    assert.deepEqual(
      [card.failure.refusedBy, card.failure.bytes, card.failure.ledger],
      ['driver', 300 * MiB, ledger({ live: 300 })],
    );
  });
});
