// Past 2^31 elements, where an index of 32 bits goes wrong. Expected values are closed forms.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { add, argmax, broadcastTo, contiguous, cumsum, flip, open, sum, take, transpose } from 'pinlane';
import { valuesOf } from '../support/arrays.js';
import { withoutGpu } from '../support/backends.js';

const [ROWS, COLUMNS] = [46_351, 46_349];
const SIZE = ROWS * COLUMNS;
const PLACES = [0, 1, COLUMNS, 2 ** 30 + 7, 2 ** 31 - 1, 2 ** 31, 2 ** 31 + 1, SIZE - 2, SIZE - 1];

const ofRow = (row: number) => row % 53;
const ofColumn = (column: number) => column % 47;
const valueAt = (place: number) => ofRow(Math.floor(place / COLUMNS)) + ofColumn(place % COLUMNS);
const [rowTerms, columnTerms] = [
  Int8Array.from({ length: ROWS }, (_, i) => ofRow(i)),
  Int8Array.from({ length: COLUMNS }, (_, i) => ofColumn(i)),
];
const totalOf = (terms: Int8Array) => terms.reduce((total, term) => total + term, 0);

/** The sum of the first `count` elements. */
function sumUpTo(count: number) {
  const [rows, rest] = [Math.floor(count / COLUMNS), count % COLUMNS];
  const wholeRows = COLUMNS * totalOf(rowTerms.subarray(0, rows)) + rows * totalOf(columnTerms);
  return wholeRows + rest * ofRow(rows) + totalOf(columnTerms.subarray(0, rest));
}

async function assertAtPlaces(array, expected: (place: number) => number) {
  using flat = array.reshape(-1);
  for (const place of PLACES) {
    using element = flat.slice(place, place + 1);
    assert.equal(Number(await element.item()), expected(place), `at ${place}`);
  }
}

describe('More than 2^31 elements on the GPU', { skip: withoutGpu }, () => {
  let gpu, a;
  before(async () => {
    gpu = await open('cuda');
    a = add(await gpu.upload(rowTerms, { shape: [ROWS, 1] }), await gpu.upload(columnTerms));
  });
  after(() => gpu.close());

  test('a broadcast and a plain map reach every element', async () => {
    await assertAtPlaces(a, valueAt);
    using next = add(a, 1);
    await assertAtPlaces(next, (place) => valueAt(place) + 1);
    assert.equal(await sum(next).item(), BigInt(sumUpTo(SIZE) + SIZE));
  });

  test('a flipped view is read', async () => {
    using flipped = gpu.scope(() => contiguous(flip(a)));
    await assertAtPlaces(flipped, (place) => valueAt(SIZE - 1 - place));
  });

  test('a transposed view is read', async () => {
    using turned = gpu.scope(() => contiguous(transpose(a)));
    await assertAtPlaces(turned, (place) => ofRow(place % ROWS) + ofColumn(Math.floor(place / ROWS)));
    assert.equal(await sum(turned).item(), BigInt(sumUpTo(SIZE)));
  });

  test('each axis is summed', async () => {
    const [ofRows, ofColumns] = [totalOf(rowTerms), totalOf(columnTerms)];
    assert.deepEqual(
      await valuesOf(sum(a, { axis: 1 })),
      Array.from(rowTerms, (term) => COLUMNS * term + ofColumns),
    );
    assert.deepEqual(
      await valuesOf(sum(a, { axis: 0 })),
      Array.from(columnTerms, (term) => ROWS * term + ofRows),
    );
  });

  test('a count past 2^32 is exact', async () => {
    assert.equal(await sum(broadcastTo(gpu.ones([], 'int8'), [2 ** 32 + 5])).item(), 2n ** 32n + 5n);
  });

  test('take and argmax know places past 2^31', async () => {
    assert.deepEqual(await valuesOf(take(a, PLACES)), PLACES.map(valueAt));
    using marked = gpu.scope(() => add(a, 0).reshape(-1));
    gpu.scope(() => marked.slice(2 ** 31 + 5, undefined, { step: 1000 }).set(127));
    assert.equal(await argmax(marked).item(), 2n ** 31n + 5n);
  });

  test('cumsum runs to the end', async (context) => {
    if (gpu.memory().largest < 8 * SIZE) return context.skip('needs a GPU with 20 GB');
    using sums = cumsum(a);
    await assertAtPlaces(sums, (place) => sumUpTo(place + 1));
  });
});
