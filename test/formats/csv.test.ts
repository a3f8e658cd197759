import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import { warningsOf } from '../support/arrays.js';
import { scratchFolder } from '../support/environment.js';
import { withoutPython } from '../support/python.js';
import { assertAllRead, assertRefused, python } from './support.js';

const { info, load } = pinlane;
const path = join(scratchFolder(), 'table.csv');

function read(text, options) {
  writeFileSync(path, text);
  return load(path, options);
}

async function assertReads(text, shape, values, warning = /^$/, options = {}) {
  const expected = { data: Float64Array.from(values), shape, dtype: 'float64' };
  const warnings = await warningsOf(async () => assert.deepEqual(await read(text, options), expected, text));
  assert.match(warnings.join('\n'), warning, text);
}

const VALUES = [0, 1.25, 0.5, -3, 1, 2500];

test('a table gives the same values however it was saved', async () => {
  for (const text of [
    '0,1.25\n0.5,-3\n1,2500',
    '\ufefft,"v, volts"\r\n0,1.25\r\n0.5,-3\r\n1,2.5E+03\r\n',
    't;v\r0;1,25\r0,5;-3\r1;2500\r',
    'sep=;\nRun "3 of 2024\n\nt;v\n-;-\n0;1.25\n;\n0.5;-3\n\n1;2500;\n\n',
    '"t","v"\n"0","1,25"\n"0,5","−3"\n"1","２５００"\n',
    't\tv\n0\t1,25\n0,5\t-3\n1\t2500\n',
    '# t v\n  0.0   1.25D0\n% a pause\n  .5 \t-3\n  +1.  2500\n',
    't|v\n0 | 1.25\n0.5 | -3\n1 | 2500\n',
    Buffer.from('Zeit (µs);U\n0;1,25\n0,5;-3\n1;2500\n', 'latin1'),
    // As oscilloscopes lay it out: settings above, channels by number, settings in the header, settings to the left.
    'Model,X\nPoints,3\nInterval,0.5\nGain,1\nOffset,0\n,\nTIME,CH1\n0,1.25\n0.5,-3\n1,2500\n',
    'x-axis,1\nsecond,Volt\n0,1.25\n0.5,-3\n1,2500\n',
    'X,CH1,Start,Increment,\nSequence,Volt,-6e-3,1e-5\n0,1.25,\n0.5,-3,\n1,2500,\n',
    'Record Length,3,,0,1.25,\n,,,0.5,-3,\n,,,1,2500,\n',
    ',0\n0,1.25\n0.5,-3\n1,2500\n',
  ]) {
    await assertReads(text, [3, 2], VALUES);
  }
  await assertReads('1,2\n3,4\n', [2, 2], [1, 2, 3, 4]);
  await assertReads('U\n0,05\n2\n1,5\n', [3, 1], [0.05, 2, 1.5]);
  await assertReads('nan,-Inf,1e3\n', [1, 3], [NaN, -Infinity, 1000]);
});

test('text beside or below the table is left out with a warning', async () => {
  await assertReads('0,1.25\n0.5,-3\n1,2500\nEnd of data\n', [3, 2], VALUES, /from line 4 on/);
  await assertReads('t,v,note\n0,1.25,ok\n0.5,-3,\n1,2500,ok\n', [3, 2], VALUES, /line 2 has 'ok' in column 3/);
  await assertReads('at;v\n2024-01-05 10:00;1,5\n2024-01-05 10:01;2\n', [2, 1], [1.5, 2], /dates are left out/);
  await assertReads('t,v\nabout 0,7\n0,1.25\n0.5,-3\n1,2500\n', [3, 2], VALUES, /Line 2 .* taken for a header/);
  await assertReads('n;v\n1;1.200\n', [1, 2], [1, 1.2], /not for a mark of thousands/);
});

test('a fault, or a number that can be read in two ways, is refused with its place', async () => {
  for (const [text, message] of [
    ['t,v\n0,n/a\n1,2\n2,3\n', /line 2 has 'n\/a' in column 2/],
    ['t,v\n#DIV/0!,1\n1,2\n2,3\n', /line 2 has '#DIV\/0!' in column 1/],
    ['t,v\n,1\n1,2\n2,3\n', /line 2 has nothing in column 1/],
    ['0,1.5\n1,2\n2', /line 3 has nothing in column 2/],
    ['0,1\n1,2,3\n2,3\n', /line 2 has '3' in column 3, where other rows have no number/],
    ['t,v\n0,1\nt,v\n1,2\n', /line 3 has 't' in column 1/],
    ['0,1\n1,2\nTotal,3\n', /line 3 has 'Total'/],
    ['0;1.5V\n1;2.5V\n', /line 1 has '1.5V' in column 2.*no unit/],
    ['0;1.234,5\n1;2\n2;3\n', /'1.234,5'.*thousands/],
    ['0;1.5\n1;2,5\n', /with a point, and line 2 .* with a comma/],
    ['0\t1,200\n1\t35\n', /'1,200'.*decimal one or mark thousands/],
    ['U\n1,5\n2,25\n', /two numbers or one with a decimal comma/],
    ['0x10\n', /no row of plain numbers.*line 1 is '0x10'/],
  ]) {
    await assertRefused(read(text), 'BAD_FILE', message);
  }
});

test('a key is one column, by name or by number, whatever the others hold', async () => {
  const text = 'Title\nt,CH1,CH2\ns,V,V\n0,1,\n1,2,7\n2,3,8\n';
  for (const key of ['CH1', '2']) await assertReads(text, [3, 1], [1, 2, 3], /^$/, { key });
  await assertRefused(read(text, { key: 'CH3' }), 'INVALID_ARGUMENT', /'t', 'CH1', 'CH2'/);
  await read('t,v\n0,1\n');
  assert.deepEqual((await info(path)).arrays, [{ key: null, shape: [1, 2], dtype: 'float64', columns: ['t', 'v'] }]);
});

test('what NumPy saves reads exactly, across many blocks', { skip: withoutPython }, async () => {
  const { cases } = python(`
a = sample((6000, 3), 'float64')
np.savetxt('a.txt', a, header='x y z'); expect('a.txt', a)
np.savetxt('a.csv', a, delimiter=',', newline='\\r\\n'); expect('a.csv', a)
np.savetxt('row.csv', a.reshape(1, -1), delimiter=','); expect('row.csv', a.reshape(1, -1))`);
  await assertAllRead(cases);
});

test('a line has 32 MiB at most, and a table starts within 2000 lines', async () => {
  await assertRefused(read(Buffer.alloc(34 * 2 ** 20, '1,')), 'BAD_FILE', /longer than 33.6 MB/);
  await assertRefused(read(`${'title\n'.repeat(2000)}1,2\n`), 'BAD_FILE', /first 2000 lines/);
  // The blocks of a file end between the two bytes of some of these line ends.
  await assertRefused(read(`${'1\r\n'.repeat(30_000)}?\r\n`), 'BAD_FILE', /line 30001 has/);
});
