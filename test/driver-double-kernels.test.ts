// The double's interpreter of PTX: how threads work together, and what it refuses.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, test } from 'node:test';
import { make, status, text } from './driver-double/direct.js';
import { attempt, moduleAround, startAfresh, type Probe } from './driver-double/kernels.js';
import { useDriverDouble, withoutDriverDouble } from './support/driver-double.js';
import { root } from './support/environment.js';

const [INVALID_PTX, ILLEGAL_ADDRESS, MISALIGNED_ADDRESS, LAUNCH_FAILED] = [218, 700, 716, 719];
const POISON = 0x7ff5a5c3;
const STORE = 'st.global.u32 [%mine], %r0;';
/** Leaves the address of the thread's own word in %r7. */
const TILE = '.shared .align 4 .u32 tile[64]; mov.u32 %r7, tile; mad.lo.u32 %r7, %thread, 4, %r7;';

const violations = () => useDriverDouble().violations().join('\n');
const listOf = (length, value) => Array.from({ length }, (_, index) => value(index));

/** Each thread's %r0. */
function results(body, threads, probe: Probe = {}) {
  const data = new Int32Array(threads);
  assert.equal(attempt(`${body}\n${STORE}`, data, { threads, ...probe }), 0, violations());
  return [...data];
}

describe("the driver test double's kernels", { skip: withoutDriverDouble }, () => {
  beforeEach(startAfresh);

  test('all shipped PTX loads', () => {
    const names = readdirSync(join(root, 'prebuilt')).filter((name) => name.endsWith('.ptx'));
    assert.ok(names.length > 0);
    for (const name of names) make('cuModuleLoadData', text(readFileSync(join(root, 'prebuilt', name), 'utf8')));
  });

  test('the text decides the result', () => {
    assert.deepEqual(results('add.s32 %r0, %thread, 5;', 3), [5, 6, 7]);
    assert.deepEqual(results('sub.s32 %r0, %thread, 5;', 3), [-5, -4, -3]);
    assert.deepEqual(results('add.s32 %r0, %thread, 5;', 3), [5, 6, 7]);
  });

  test('threads loop for as long as each needs, and join at a barrier from afar', () => {
    const body = `${TILE}
      mov.u32 %r0, 0; mov.u32 %r1, %thread;
      again: setp.eq.u32 %p0, %r1, 0; @%p0 bra done;
      add.u32 %r0, %r0, %r1; sub.u32 %r1, %r1, 1; bra again;
      aside: neg.s32 %r0, %r0; bra back;
      done: setp.lt.u32 %p1, %thread, 7; @%p1 bra far;
      back: st.shared.u32 [%r7], %r0; bar.sync 0;
      mov.u32 %r2, tile+196; mad.lo.s32 %r2, %thread, -4, %r2; ld.shared.u32 %r0, [%r2];
      ${STORE} ret;
      far: bra aside;`;
    const expected = listOf(50, (n) => ((n < 7 ? -n : n) * (n + 1)) / 2 || 0);
    assert.deepEqual(results(body, 50), expected.reverse());
  });

  test('a barrier counts the votes of the threads that are left', () => {
    const body = `setp.ge.u32 %p0, %thread, 40; @%p0 exit;
      setp.lt.u32 %p1, %thread, 5; bar.red.popc.u32 %r0, 0, !%p1;`;
    assert.deepEqual(
      results(body, 96),
      listOf(96, (thread) => (thread < 40 ? 35 : 0)),
    );
  });

  test('lanes shuffle and vote within parts of a warp', () => {
    const inFours = (mode, lane, last) =>
      results(`shfl.sync.${mode}.b32 %r0, %thread, ${lane}, ${0x1c00 + last}, 255;`, 8);
    assert.deepEqual(inFours('up', 1, 0), [0, 0, 1, 2, 4, 4, 5, 6]);
    assert.deepEqual(inFours('down', 1, 31), [1, 2, 3, 3, 5, 6, 7, 7]);
    assert.deepEqual(inFours('bfly', 1, 31), [1, 0, 3, 2, 5, 4, 7, 6]);
    assert.deepEqual(inFours('idx', 2, 31), [2, 2, 2, 2, 6, 6, 6, 6]);
    const halves = 'setp.lt.u32 %p0, %thread, 2; selp.b32 %r1, 3, 12, %p0; setp.ne.u32 %p1, %thread, 2;';
    assert.deepEqual(results(`${halves} vote.sync.ballot.b32 %r0, %p1, %r1;`, 4), [3, 3, 8, 8]);
    assert.deepEqual(results(`${halves} vote.sync.all.pred %p2, %p1, %r1; selp.b32 %r0, 1, 0, %p2;`, 4), [1, 1, 0, 0]);
  });

  test('a barrier for one warp orders its own lanes', () => {
    const body = `${TILE} st.shared.u32 [%r7], %thread; bar.warp.sync -1;
      xor.b32 %r1, %thread, 1; mov.u32 %r2, tile; mad.lo.u32 %r2, %r1, 4, %r2; ld.shared.u32 %r0, [%r2];`;
    assert.deepEqual(
      results(body, 64),
      listOf(64, (thread) => thread ^ 1),
    );
  });

  test('atomic updates from every block add up', () => {
    const data = new Int32Array(2);
    const body = 'red.global.add.u32 [%data], %thread; mov.u32 %r0, %ctaid.x; atom.global.max.s32 %r1, [%data+4], %r0;';
    assert.equal(attempt(body, data, { blocks: 7, threads: 40 }), 0);
    assert.deepEqual([...data], [7 * 780, 6]);
  });

  test('tables, calls, local and dynamic shared memory, and generic addresses work', () => {
    const declarations = `.const .align 4 .u32 primes[3] = {2, 3, 5};
      .extern .shared .align 4 .b8 pool[];
      .func (.param .b32 square) squared(.param .b32 side) {
        .reg .b32 %x;
        ld.param.b32 %x, [side]; mul.lo.u32 %x, %x, %x; st.param.b32 [square], %x; ret;
      }`;
    const body = `.local .u32 kept;
      mov.u64 %rd0, primes; mad.wide.u32 %rd0, %thread, 4, %rd0; ld.const.u32 %r1, [%rd0];
      { .param .b32 in; .param .b32 out; st.param.b32 [in], %r1; call (out), squared, (in); ld.param.b32 %r2, [out]; }
      st.local.u32 [kept], %r2; ld.local.u32 %r3, [kept];
      cvta.shared.u64 %rd1, pool; mad.wide.u32 %rd1, %thread, 4, %rd1; st.u32 [%rd1], %r3;
      bar.sync 0; ld.shared.u32 %r4, [pool+8]; add.u32 %r0, %r3, %r4;`;
    assert.deepEqual(results(body, 3, { declarations, sharedBytes: 12 }), [29, 34, 50]);
  });

  test("a module's global variable starts afresh at each load", () => {
    const count = () => results('atom.global.add.u32 %r0, [count], 1;', 1, { declarations: '.global .u32 count = 4;' });
    assert.deepEqual([count(), count()], [[4], [4]]);
  });

  test('what was never written holds poison', () => {
    assert.deepEqual(results('setp.eq.u32 %p0, %thread, 0; @%p0 mov.u32 %r0, 1;', 2), [1, POISON]);
    assert.deepEqual(results(`${TILE} ld.shared.u32 %r0, [%r7];`, 1), [POISON]);
    assert.deepEqual(results('shfl.sync.bfly.b32 %r0, %thread, 2, 31, -1;', 3), [2, POISON, 0]);
  });

  const REFUSALS = {
    'frobnicate.b32 %r0, %r1;': /unknown instruction/,
    'div.f32 %f0, %f1, %f2;': /unknown instruction/,
    'ld.global.v4.f64 {%fd0, %fd1, %fd2, %fd3}, [%data];': /unknown instruction/,
    '.surfref picture;': /unknown directive/,
    'add.u32 %r0, %r8, 1;': /%r8 is not declared/,
    'add.u32 %r0, %rd0, 1;': /type of %rd0 does not fit/,
    'add.u32 %r0, %f0, 1;': /type of %f0 does not fit/,
    'add.f32 %f0, %f0, 1;': /an integer does not fit/,
    'add.u32 %r0, %r1;': /expected ','/,
    'ld.global.u32 %r0, [%r1];': /type of %r1 does not fit/,
    'ld.shared.u32 %r0, [data];': /another state space/,
    '@%r0 ret;': /type of %r0 does not fit/,
    'bra nowhere;': /no label nowhere/,
    '.reg .b32 %thread;': /declared twice/,
  };
  for (const [line, reason] of Object.entries(REFUSALS)) {
    test(`a module does not load with ${line}`, () => {
      assert.equal(status('cuModuleLoadData', new BigInt64Array(1), moduleAround(line)), INVALID_PTX);
      assert.match(violations(), reason);
      assert.ok(violations().endsWith(`in line 15: ${line}`), violations());
    });
  }

  const LOW = 'setp.lt.u32 %p0, %thread, 16;';
  const FAULTS: [string, string, number, RegExp][] = [
    ['a write past the end', 'st.global.u32 [%mine+4], 1;', ILLEGAL_ADDRESS, /thread \(63, 0, 0\).* writes 4 bytes/],
    ['a read before the start', 'ld.global.u8 %r0, [%mine+-1];', ILLEGAL_ADDRESS, /thread \(0, 0, 0\).* reads 1 bytes/],
    ['a misaligned vector', 'ld.global.v2.f32 {%f0, %f1}, [%data+4];', MISALIGNED_ADDRESS, /misaligned.*ld.global.v2/],
    ['a vector in a tile of words', `${TILE} ld.shared.v2.f32 {%f0, %f1}, [tile];`, MISALIGNED_ADDRESS, /misaligned/],
    ['an index outside a tile', `${TILE} ld.shared.u32 %r0, [%r7+4];`, ILLEGAL_ADDRESS, /outside its variable/],
    ['a read past a parameter', 'ld.param.u64 %rd0, [data+8];', ILLEGAL_ADDRESS, /outside its variable/],
    ['a division by zero', 'div.u32 %r0, 1, %thread;', LAUNCH_FAILED, /divides an integer by zero/],
    ['a barrier that half a warp skips', `${LOW} @%p0 bar.sync 0; bar.sync 0;`, LAUNCH_FAILED, /never come/],
    [
      'a barrier that a whole warp skips',
      'setp.lt.u32 %p0, %thread, 32; @%p0 bar.sync 0; bar.sync 0;',
      LAUNCH_FAILED,
      /another barrier/,
    ],
    [
      'a shuffle that named lanes skip',
      `${LOW} @%p0 shfl.sync.idx.b32 %r0, %thread, 0, 31, -1; bar.sync 0;`,
      LAUNCH_FAILED,
      /never come/,
    ],
    ['a lane outside its mask', 'shfl.sync.idx.b32 %r0, %thread, 0, 31, 1;', LAUNCH_FAILED, /not in its own mask/],
    [
      'a read that races with a write',
      `${TILE} st.shared.u32 [%r7], 1; ${LOW} @%p0 ld.shared.u32 %r0, [%r7+4];`,
      LAUNCH_FAILED,
      /reads shared memory that another thread wrote/,
    ],
    [
      'a write that races with a read',
      `${TILE} ${LOW} @%p0 ld.shared.u8 %r0, [%r7+7]; st.shared.u32 [%r7], 1;`,
      LAUNCH_FAILED,
      /writes shared memory that another thread read/,
    ],
    ['writes that race', `${TILE} st.shared.u32 [tile], %thread;`, LAUNCH_FAILED, /writes .* another thread wrote/],
  ];
  for (const [fault, body, code, message] of FAULTS) {
    test(`a kernel stops at ${fault}`, () => {
      assert.equal(attempt(body, new Int32Array(64), { threads: 64 }), code);
      assert.match(violations(), message);
    });
  }
});
