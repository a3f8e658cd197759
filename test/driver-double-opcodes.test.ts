// The double's interpreter of PTX, at the edges where an instruction differs from the nearest operator of C.
import assert from 'node:assert/strict';
import { beforeEach, describe, test } from 'node:test';
import { attempt, startAfresh } from './driver-double/kernels.js';
import { withoutDriverDouble } from './support/driver-double.js';

const [ONE, NAN, MINUS_ZERO] = ['0f3F800000', '0fFFC00000', '0f80000000'];
const ABOVE_ONE = '0f3F800001';
const TINY = '0f00000001';

/** How to store and read each register that may take the result. */
const RESULTS = {
  '%r0': ['st.global.b32 [%data], %r0;', Int32Array],
  '%rd0': ['st.global.b64 [%data], %rd0;', BigInt64Array],
  '%f0': ['st.global.f32 [%data], %f0;', Float32Array],
  '%fd0': ['st.global.f64 [%data], %fd0;', Float64Array],
  '%p0': ['selp.b32 %r0, 1, 0, %p0; st.global.b32 [%data], %r0;', Int32Array],
};

const EXPECTED = {
  // The square is 1 + 2^-22 + 2^-46, of which a rounded product loses the last term.
  [`fma.rn.f32 %f0, ${ABOVE_ONE}, ${ABOVE_ONE}, 0fBF800002;`]: 2 ** -46,
  [`mul.f32 %f1, ${ABOVE_ONE}, ${ABOVE_ONE}; add.f32 %f0, %f1, 0fBF800002;`]: 0,
  'fma.rn.f64 %fd0, 0d3FF0000000000001, 0d3FF0000000000001, 0dBFF0000000000002;': 2 ** -104,
  [`add.rp.f32 %f0, ${ONE}, ${TINY};`]: 1 + 2 ** -23,
  [`sub.rz.f32 %f0, ${ONE}, ${TINY};`]: 1 - 2 ** -24,
  [`add.rn.f32 %f0, ${TINY}, ${TINY};`]: 2 ** -148,
  [`add.ftz.f32 %f0, ${TINY}, ${TINY};`]: 0,
  [`add.sat.f32 %f0, ${ONE}, ${ONE};`]: 1,
  [`add.f32 %r0, ${NAN}, ${ONE};`]: 0x7fffffff,
  'div.rn.f64 %fd0, 1.0, -3.0;': -1 / 3,
  'sqrt.rn.f64 %fd0, 2.0;': Math.SQRT2,
  [`min.f32 %f0, ${ONE}, ${NAN};`]: 1,
  [`min.f32 %f0, ${MINUS_ZERO}, 0.0;`]: -0,
  [`max.f32 %f0, 0.0, ${MINUS_ZERO};`]: 0,
  [`copysign.f32 %f0, ${MINUS_ZERO}, 2.0;`]: -2,
  [`setp.ne.f32 %p0, ${NAN}, ${ONE};`]: 0,
  [`setp.neu.f32 %p0, ${NAN}, ${ONE};`]: 1,
  [`setp.ltu.f32 %p0, ${NAN}, ${ONE};`]: 1,

  'cvt.rni.s32.f32 %r0, 2.5;': 2,
  'cvt.rmi.s32.f32 %r0, -2.5;': -3,
  'cvt.rpi.f64.f64 %fd0, -0.5;': -0,
  'cvt.rzi.f32.f32 %f0, -1.75;': -1,
  'cvt.rzi.s32.f32 %r0, 3e9;': 2 ** 31 - 1,
  'cvt.rzi.u32.f64 %r0, -7.0;': 0,
  'cvt.rzi.s64.f64 %rd0, 1e19;': 2n ** 63n - 1n,
  'cvt.rzi.u64.f32 %rd0, 1e20;': -1n,
  [`cvt.rzi.s32.f32 %r0, ${NAN};`]: 0,
  [`cvt.rzi.s64.f32 %rd0, ${NAN};`]: -(2n ** 63n),
  [`cvt.rzi.s32.f64 %r0, ${NAN};`]: -(2 ** 31),
  'cvt.rn.f32.u64 %f0, -1;': 2 ** 64,
  'cvt.rz.f32.u64 %f0, -1;': 2 ** 64 - 2 ** 40,
  'cvt.rm.f32.f64 %f0, -1e-60;': -(2 ** -149),
  'cvt.sat.u8.s32 %r0, 300;': 255,
  'cvt.sat.s32.u64 %r0, -1;': 2 ** 31 - 1,
  'mov.b64 %rd1, 0x180; cvt.s32.s8 %rd0, %rd1;': -128n,
  'st.global.u8 [%data], 200; ld.global.s8 %rd0, [%data];': -56n,

  'mul.hi.s32 %r0, -2, 3;': -1,
  'mul.hi.u32 %r0, -2, 3;': 2,
  'mul.hi.s64 %rd0, -2, 3;': -1n,
  'mul.hi.u64 %rd0, -2, 3;': 2n,
  'mul.wide.s32 %rd0, -65536, 65536;': -(2n ** 32n),
  'mov.b16 %h0, 65535; add.u16 %h1, %h0, 2; cvt.u32.u16 %r0, %h1;': 1,
  'div.s32 %r0, -7, 2;': -3,
  'rem.s64 %rd0, -7, 2;': -1n,
  'div.s32 %r0, -2147483648, -1;': -(2 ** 31),
  'setp.lt.u32 %p0, -1, 1;': 0,
  'shl.b32 %r0, 1, 32;': 0,
  'shr.s64 %rd0, -8, 200;': -1n,
  'shf.l.wrap.b32 %r0, 0x80000000, 1, 33;': 3,
  'shf.r.clamp.b32 %r0, 1, 2, 33;': 2,
  'bfe.u32 %r0, 0xabcd, 4, 8;': 0xbc,
  'bfe.s32 %r0, 0xabcd, 4, 8;': 0xbc - 256,
  'bfi.b32 %r0, 0xf12, 0xabcd, 4, 8;': 0xa12d,
  'prmt.b32 %r0, 0x33221180, 0x77665544, 0x1847;': 0x11ff4477,
  'clz.b64 %r0, 0;': 64,
  'popc.b64 %r0, -2;': 63,
  'brev.b32 %r0, 6;': 0x60000000,
  'mov.b64 %rd1, {1, 2}; mov.b64 {%r1, %r2}, %rd1; mov.b64 %rd0, {%r2, %r1};': 2n ** 32n + 2n,
};

describe("the driver test double's opcodes", { skip: withoutDriverDouble }, () => {
  beforeEach(startAfresh);

  for (const [lines, expected] of Object.entries(EXPECTED)) {
    test(lines, () => {
      const [store, Values] = RESULTS[/%(r|rd|f|fd|p)0/.exec(lines)![0]];
      const data = new Values(1);
      assert.equal(attempt(lines + store, data), 0);
      assert.equal(data[0], expected);
    });
  }
});
