import assert from 'node:assert/strict';
import { test } from 'node:test';
import { bench } from 'pinlane';
import { onCuda } from '../support/backends.js';
import { pinlane } from '../support/command.js';

test('on the CPU it keeps to its time, and answers from fresh allocations', async () => {
  const { seconds, allocations, questions, speeds } = await bench({ device: 'cpu', seconds: 1, sizes: ['64KiB', 100] });
  assert.ok(seconds >= 1 && seconds < 3, `${seconds} s`);
  assert.deepEqual(
    questions.map(({ id }) => id),
    ['allocHost', 'alignment', 'huge-pages', 'control'],
  );
  for (const { pairs, low, ratio, high } of questions.flatMap(({ comparisons }) => comparisons)) {
    assert.equal(5 * pairs, allocations);
    assert.ok(low < ratio && ratio < high);
  }
  assert.equal(speeds.length, 5 * 3 * 2);
});

test('with no time it says that there is not enough data', async () => {
  const { questions, allocations } = await bench({ device: 'cpu', seconds: 1e-6 });
  assert.deepEqual([allocations, questions[0].answer], [0, 'Not enough data in every case.']);
});

test('it says how long a run would settle what this one could not', () => {
  const { stdout } = pinlane(['bench', '--device', 'cpu', '--time', '0.001']);
  assert.match(stdout, /--time \d+ should settle the cases that have not enough data/);
});

test('bad limits and sizes are wrong usage', () => {
  for (const flags of [
    ['--time', 'soon'],
    ['--time', '0'],
    ['--sizes', '1MiB,0'],
    ['--sizes', '900TB'],
  ]) {
    assert.equal(pinlane(['bench', ...flags]).status, 2);
  }
});

onCuda('bench', ({ double }) => {
  test('every kind of memory and every policy is timed, each on new memory', async () => {
    const frees = () => double.callCount('cuMemFreeHost') + double.callCount('cuMemHostUnregister');
    const before = double && frees();
    const { speeds, skipped, allocations } = await bench({ device: 'cuda', seconds: 3, sizes: [4096] });
    assert.deepEqual(skipped, []);
    assert.equal(new Set(speeds.map(({ memory, policy }) => `${memory} ${policy}`)).size, 9);
    assert.deepEqual(
      speeds.filter(({ memory }) => memory === 'write-combined').map(({ way }) => way),
      ['upload'],
    );
    if (double) assert.ok(frees() - before >= (6 / 7) * allocations);
  });

  test(
    'what cannot be pinned is left out, with the reason',
    { skip: !double && 'needs the driver double' },
    async (t) => {
      t.after(() => double.configure({ pinnedCap: Infinity }));
      double.configure({ pinnedCap: 0 });
      const { speeds, skipped } = await bench({ device: 'cuda', seconds: 0.5, sizes: [4096] });
      assert.deepEqual([...new Set(speeds.map(({ memory, policy }) => `${memory} ${policy}`))], ['ordinary engine']);
      assert.equal(skipped.filter((reason) => /refused/.test(reason)).length, 7);
    },
  );
});
