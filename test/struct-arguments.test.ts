import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseSignatures } from '#lib/backend/cuda/ptx.js';
import { StructArguments } from '#lib/backend/cuda/struct-arguments.js';

const PTX =
  '// signature chain step:i64 links.0.kind:i64 links.0.table:i64 links.1.kind:i64 links.1.table:i64 scale:f64\n';
const links = [
  { table: 2 ** 47 + 8, kind: true },
  { table: 2 ** 31, kind: false },
];

function packed(fields) {
  const struct = new StructArguments('chain', parseSignatures(PTX).get('chain'));
  struct.assign(fields);
  return struct.bytes.buffer;
}

test("arguments are packed in the signature's order, whatever their own", () => {
  const buffer = packed({ scale: 0.1, links, step: -3 });
  assert.deepEqual([...new BigInt64Array(buffer, 0, 5)], [-3n, 1n, 2n ** 47n + 8n, 0n, 2n ** 31n]);
  assert.equal(new Float64Array(buffer)[5], 0.1);
});

test('an argument that is missing, extra, misspelt or of another kind is refused', () => {
  const right = { step: 1, links, scale: 1 };
  for (const wrong of [
    { links, scale: 1 },
    { ...right, lag: 1 },
    { step: 1, links, scael: 1 },
    { ...right, step: undefined },
    { ...right, step: [1] },
    { ...right, links: 0 },
  ]) {
    assert.throws(() => packed(wrong), /chain takes { step, links, scale }, not/);
  }
  assert.throws(() => packed({ ...right, links: links.slice(1) }), /takes { 0, 1 }, not/);
  const misspelt = [links[0], { kind: 0, tabel: 0 }];
  assert.throws(() => packed({ ...right, links: misspelt }), /takes { kind, table }, not { kind: 0, tabel: 0 }/);
});
