import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { open } from 'pinlane';
import { parseEntries } from '#lib/backend/cuda/ptx.js';
import { valuesOf } from '../support/arrays.js';
import { hasGpu, onCuda, withoutGpu } from '../support/backends.js';
import { root } from '../support/environment.js';

const toolchainNvrtc = join(root, '.toolchain/nvrtc/lib/libnvrtc.so.12');
if (!hasGpu) process.env.PINLANE_NVRTC_LIBRARY = toolchainNvrtc;
const needsNvrtc = { skip: !hasGpu && !existsSync(toolchainNvrtc) && 'needs NVRTC: run scripts/toolchain.sh' };

const SOURCE = `
struct Pair { int first; float second; };
template <typename T> __global__ void axpy(T* y, const T* x, T a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
extern "C" __global__ void mixed(double* out, char small, long long big, double real, Pair pair) {
  extern __shared__ double shared[];
  shared[7999] = real;
  out[0] = small; out[1] = big; out[2] = shared[7999]; out[3] = pair.first; out[4] = pair.second;
}`;

const PTX = `.version 7.0
.target sm_60
.address_size 64
// .entry ghost(
.visible .entry put(.param .u64 place, .param .f32 value) {
  .reg .u64 address; .reg .f32 number;
  ld.param.u64 address, [place]; ld.param.f32 number, [value];
  st.global.f32 [address], number;
  ret;
}`;

const invalid = (message: RegExp) => ({ code: 'INVALID_ARGUMENT', message });

onCuda('User kernels', (backend) => {
  test('CUDA C runs, with each argument in its C type', { skip: withoutGpu }, async () => {
    const device = await backend.open();
    const [y, x] = [await device.upload(Float32Array.of(1, 2, 3)), await device.upload(Float32Array.of(10, 20, 30))];
    device.kernel(SOURCE, 'axpy<float>').launch({ grid: 1, block: [32] }, y, x, 2, 2);
    assert.deepEqual(await valuesOf(y), [21, 42, 3]);

    const out = device.empty([5], 'float64');
    const pair = new DataView(new ArrayBuffer(8));
    pair.setInt32(0, -4, true);
    pair.setFloat32(4, 0.5, true);
    device.kernel(SOURCE, 'mixed').launch({ grid: 1, block: 1, sharedBytes: 64000 }, out, -3, 2n ** 40n, 0.1, pair);
    assert.deepEqual(await valuesOf(out), [-3, 2 ** 40, 0.1, -4, 0.5]);
  });

  test('PTX runs', async () => {
    const device = await backend.open();
    const array = device.zeros([2]);
    device.kernel(PTX, 'put').launch({ grid: 1, block: 1 }, array.slice(1), 2.5);
    assert.deepEqual(await valuesOf(array), [0, 2.5]);
  });

  test('a launch that does not suit the kernel is refused before it reaches the driver', async () => {
    const [device, other] = [await backend.open(), await backend.open()];
    const put = device.kernel(PTX, 'put');
    const [array, one] = [device.zeros([1]), { grid: 1, block: 1 }];
    assert.throws(() => put.launch(one, array), invalid(/takes 2 arguments, and got 1/));
    assert.throws(() => put.launch(one, array, array), invalid(/Argument 2 of put is a float of 4 bytes/));
    assert.throws(() => put.launch(one, 0.5, 1), invalid(/Argument 1 of put is an integer or pointer/));
    assert.throws(() => put.launch(one, other.zeros([1]), 1), invalid(/on another device/));
    assert.throws(() => put.launch({ grid: 1, block: [64, 64] }, array, 1), invalid(/up to 1024 threads/));
    assert.throws(() => put.launch({ grid: 0, block: 1 }, array, 1), invalid(/grid must be/));
    assert.throws(() => put.launch({ ...one, sharedBytes: 1e6 }, array, 1), invalid(/shared memory/));
    put.launch(one, array, 1);
    array.dispose();
    assert.throws(() => put.launch(one, array, 1), { code: 'DISPOSED' });
    await device.synchronize();
  });

  test('a missing kernel and PTX that is too new are named', async () => {
    const device = await backend.open();
    assert.throws(() => device.kernel(PTX, 'ghost'), invalid(/no kernel 'ghost'. The source has: put/));
    assert.throws(() => device.kernel(PTX.replace('7.0', '99.0'), 'put'), invalid(/no newer than the driver/));
  });

  test("a mistake in CUDA C comes with the compiler's message", needsNvrtc, async () => {
    const device = await backend.open();
    assert.throws(
      () => device.kernel('__global__ void k() { nonsense; }', 'k'),
      invalid(/kernel.cu\(1\).*"nonsense" is undefined/),
    );
  });
});

test('parameters are read from PTX', () => {
  const entries = parseEntries(
    '.entry a() {} .entry b(.param .u64 .ptr .align 4 p, .param .align 4 .b8 s[12], .param .f64 f) {}',
  );
  const b = [
    { kind: 'integer', bytes: 8 },
    { kind: 'struct', bytes: 12 },
    { kind: 'float', bytes: 8 },
  ];
  assert.deepEqual(Object.fromEntries(entries), { a: [], b });
});

test('the CPU says that kernels need a GPU', async () => {
  await using device = await open('cpu');
  assert.throws(() => device.kernel(PTX, 'put'), { code: 'UNSUPPORTED', message: /need a GPU/ });
});
