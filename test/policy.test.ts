import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { piecesOf } from '#lib/device/in-place.js';
import { chooseRoute, POLICIES, STAGING_PAYS_FROM, type CopyFacts } from '#lib/transfer/policy.js';

const ordinary = {
  between: 'host and GPU',
  direction: 'upload',
  bytes: 2 ** 30,
  pinned: 'not',
  resizable: false,
  gpuAddressesOrdinaryMemory: false,
  staging: { possible: true, limit: undefined },
} as const;

const table: [string, CopyFacts, string, string[]][] = [
  ['large ordinary memory', ordinary, 'staged', ['engine', 'staged']],
  ['partly pinned memory', { ...ordinary, pinned: 'partly' }, 'staged', ['engine', 'staged']],
  ['pinned memory', { ...ordinary, pinned: 'wholly' }, 'engine', ['engine', 'staged', 'kernel']],
  ['small memory', { ...ordinary, bytes: STAGING_PAYS_FROM.upload - 1 }, 'engine', ['engine', 'staged']],
  [
    'memory that the GPU addresses',
    { ...ordinary, gpuAddressesOrdinaryMemory: true },
    'staged',
    ['engine', 'staged', 'kernel'],
  ],
  [
    'a resizable buffer',
    { ...ordinary, gpuAddressesOrdinaryMemory: true, resizable: true },
    'staged',
    ['engine', 'staged'],
  ],
  ['no pinned chunks', { ...ordinary, staging: { possible: false, limit: 'a cap' } }, 'engine', ['engine', 'staged']],
  ['host memory on both sides', { between: 'host and host' }, 'host', ['host']],
  ['one device', { between: 'one device' }, 'engine', ['engine', 'kernel']],
  ['two peers', { between: 'two devices', sameCard: false, peer: 'works' }, 'peer', ['staged', 'peer']],
  ['two false peers', { between: 'two devices', sameCard: false, peer: 'corrupt' }, 'staged', ['staged']],
];

for (const [name, facts, automatic, valid] of table) {
  test(`for ${name}, auto is ${automatic} and only ${valid.join(', ')} can be asked for`, () => {
    assert.equal(chooseRoute(facts, 'auto').policy, automatic);
    for (const policy of POLICIES.slice(1)) {
      if (valid.includes(policy)) assert.match(chooseRoute(facts, policy).reason, /asked for/);
      else assert.throws(() => chooseRoute(facts, policy), { code: 'INVALID_ARGUMENT', message: /is refused: \w/ });
    }
  });
}

test('a rewrite in place covers each unit once, and never writes on input that is still to be read', () => {
  const size = fc.integer({ min: 1, max: 20 });
  const rewrites = fc.tuple(fc.integer({ min: 1, max: 200 }), size, size, fc.nat(50), size);
  fc.assert(
    fc.property(rewrites, ([units, sourceUnit, targetUnit, distance, scratchUnits]) => {
      const offset = targetUnit >= sourceUnit ? distance : -distance;
      const unread = new Set(Array.from({ length: units }, (_, unit) => unit));
      for (const { first, count, viaScratch } of piecesOf({ units, sourceUnit, targetUnit }, offset, scratchUnits)) {
        const read = () =>
          assert.ok(Array.from({ length: count }, (_, index) => unread.delete(first + index)).every(Boolean));
        if (viaScratch) read();
        const [start, end] = [offset + first * targetUnit, offset + (first + count) * targetUnit];
        for (const unit of unread) assert.ok((unit + 1) * sourceUnit <= start || unit * sourceUnit >= end);
        if (viaScratch) assert.ok(count <= scratchUnits);
        else read();
      }
      assert.equal(unread.size, 0);
    }),
    { seed: 1, numRuns: 500 },
  );
});
