import assert from 'node:assert/strict';
import { test } from 'node:test';
import { packerOf } from '#lib/backend/cuda/signature.js';

const link = { kind: 'integer', table: 'integer' } as const;
const pack = packerOf('chain', { step: 'integer', links: [link, link], scale: 'double' });
const links = [
  { table: 2 ** 47 + 8, kind: true },
  { table: 2n ** 62n + 1n, kind: false },
];
const packed = (values) => {
  const buffer = new ArrayBuffer(48);
  pack(new DataView(buffer), 0, values);
  return buffer;
};

test("arguments are packed in the signature's order, whatever their own", () => {
  const buffer = packed({ scale: 0.1, links, step: -3 });
  assert.deepEqual([...new BigInt64Array(buffer, 0, 5)], [-3n, 1n, 2n ** 47n + 8n, 0n, 2n ** 62n + 1n]);
  assert.equal(new Float64Array(buffer)[5], 0.1);
});

test('an argument that is missing, extra, misspelt or of the wrong type is refused by name', () => {
  const right = { step: 1, links, scale: 1 };
  assert.throws(() => packed({ links, scale: 1 }), /chain takes {step, links, scale}, not {links, scale}/);
  assert.throws(() => packed({ ...right, lag: 1 }), /not {step, links, scale, lag}/);
  assert.throws(() => packed({ step: 1, links, scael: 1 }), /chain.scale must be a number, not undefined/);
  assert.throws(() => packed({ ...right, links: links.slice(1) }), /chain.links takes {0, 1}, not {0}/);
  assert.throws(() => packed({ ...right, links: [links[0], { kind: 0, tabel: 0 }] }), /chain.links.1.table must be/);
  assert.throws(() => packed({ ...right, step: 0.5 }), /chain.step must be an integer, not 0.5/);
});
