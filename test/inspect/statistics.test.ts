import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compareSpeeds, criticalT, pairsNeeded, verdictOf } from '#lib/inspect/bench/statistics.js';
import { runPython, withoutPython } from '../support/python.js';

/** A default run on a GPU makes this many comparisons. */
const COMPARISONS = 125;
const ROUNDS = 50;
const TRIALS = 1000;

/** Times with 2% noise between allocations. */
function simulator(seed: number) {
  const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return (seconds: number, length = ROUNDS) => Array.from({ length }, () => seconds * (1 + 0.02 * normal()));
}

test('a true gap of 3% is found in at least 90% of trials', () => {
  const times = simulator(20240611);
  const verdicts = Array.from({ length: TRIALS }, () => compareSpeeds(times(1.03), times(1), COMPARISONS).verdict);
  const found = verdicts.filter((verdict) => verdict === 'slower').length;
  assert.ok(found >= 0.9 * TRIALS, `found in ${found}`);
  assert.ok(!verdicts.includes('faster'));
});

test('at most 5% of whole runs have a false verdict, which takes allowing for their many comparisons', () => {
  const times = simulator(987654321);
  const runsMisled = (allowedFor: number, runs: number) =>
    Array.from({ length: runs }, () =>
      Array.from({ length: COMPARISONS }, () => compareSpeeds(times(1), times(1), allowedFor).verdict),
    ).filter((verdicts) => verdicts.includes('faster') || verdicts.includes('slower')).length;
  const misled = runsMisled(COMPARISONS, TRIALS);
  assert.ok(misled <= 0.05 * TRIALS, `${misled} runs were misled`);
  assert.ok(runsMisled(1, 40) >= 20);
});

test("critical values and intervals are SciPy's", { skip: withoutPython }, () => {
  const cases = [1, 2, 3, 10, 77, 2000].flatMap((freedom) => [0.05, 0.0004].map((risk) => [risk, freedom]));
  const [subject, baseline] = [simulator(77777)].flatMap((times) => [times(1.03), times(1)]);
  const program = `import json, sys, numpy as np; from scipy import stats
cases, a, b = json.loads(sys.argv[1]); d = np.log(np.divide(b, a))
print(json.dumps([stats.t.isf(r / 2, f) for r, f in cases] + list(np.exp(stats.mstats.trimmed_mean_ci(d, (0.1, 0.1), alpha=0.001)))))`;
  const expected = JSON.parse(runPython(program, JSON.stringify([cases, subject, baseline])));
  const { low, high } = compareSpeeds(subject, baseline, 10);
  // SciPy's standard error of a trimmed mean has another correction for small samples.
  [...cases.map(([risk, freedom]) => criticalT(risk, freedom)), low, high].forEach((value, index) =>
    assert.ok(
      Math.abs(value / expected[index] - 1) < (index < cases.length ? 1e-6 : 1e-4),
      `${value} against ${expected[index]}`,
    ),
  );
});

test('a verdict needs evidence, also for no difference', () => {
  assert.deepEqual(
    [verdictOf(1.01, 1.05), verdictOf(0.9, 0.99), verdictOf(1.001, 1.019), verdictOf(0.97, 1.01)],
    ['faster', 'slower', 'same', 'not enough data'],
  );
  assert.equal(compareSpeeds([1, 1, 1], [2, 2, 2], 1).verdict, 'not enough data');
  assert.equal(compareSpeeds([1], [2], 1).ratio, null);
});

test('the pairs that a short run asks for are about those that settle the hardest ratio', () => {
  const times = simulator(424242);
  const estimate = (pairs: number) => compareSpeeds(times(1.01, pairs), times(1, pairs), COMPARISONS);
  const needs = Array.from({ length: 60 }, () => pairsNeeded(estimate(20), COMPARISONS));
  const unsettled = (share: number) =>
    needs.filter((pairs) => estimate(Math.ceil(share * pairs)).verdict === 'not enough data').length;
  const [inFull, cutShort] = [1, 0.4].map(unsettled);
  assert.ok(inFull <= 20 && cutShort >= 40, `${inFull} and ${cutShort} of 60 stay unsettled`);
});
