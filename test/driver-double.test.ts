import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { before, beforeEach, describe, test } from 'node:test';
import { Worker } from 'node:worker_threads';
import koffi from 'koffi';
import { addressOf } from '#lib/backend/os.js';
import { call, make, pointersTo, status, text } from './driver-double/direct.js';
import { driverDoubleEnv, useDriverDouble, withoutDriverDouble } from './support/driver-double.js';
import { root } from './support/environment.js';

const CHUNK = 2 ** 21;
const [INVALID_VALUE, OUT_OF_MEMORY, INVALID_CONTEXT, INVALID_HANDLE, NOT_READY] = [1, 2, 201, 400, 600];
const MARKER = `.version 8.0
.target sm_60
.visible .entry mark(.param .u64 place) .maxntid 128, 1, 1 {
  .reg .u64 address;
  ld.param.u64 address, [place];
  st.global.u32 [address], 1;
}`;

describe('the driver test double', { skip: withoutDriverDouble }, () => {
  let double, library, context, stream;

  const pinned = (data, flags = 3) => (call('cuMemHostRegister_v2', data, data.byteLength, flags), data);
  const upload = (data) => {
    const address = make('cuMemAlloc_v2', data.byteLength);
    call('cuMemcpyHtoDAsync_v2', address, data, data.byteLength, stream);
    return address;
  };
  const download = (address, into, on = stream) => (
    call('cuMemcpyDtoHAsync_v2', into, address, into.byteLength, on),
    [...into]
  );
  const grant = (address, bytes) => call('cuMemSetAccess', address, bytes, Int32Array.of(1, 0, 3), 1);
  const mapChunks = (count) => {
    const address = make('cuMemAddressReserve', count * CHUNK, 0, 0, 0);
    for (let i = 0; i < count; i++) {
      const handle = make('cuMemCreate', CHUNK, Int32Array.of(1, 0, 1, 0, 0, 0, 0, 0), 0);
      call('cuMemMap', address + i * CHUNK, CHUNK, 0, handle, 0);
      call('cuMemRelease', handle);
    }
    return address;
  };
  const queueMarker = (address) => {
    const [module, place] = [make('cuModuleLoadData', text(MARKER)), BigInt64Array.of(BigInt(address))];
    const kernel = make('cuModuleGetFunction', module, text('mark'));
    call('cuLaunchKernel', kernel, 1, 1, 1, 1, 1, 1, 0, stream, pointersTo(place), 0);
    return module;
  };

  before(() => {
    double = useDriverDouble();
    library = koffi.load(double.library);
    assert.equal(status('cuDeviceGetCount', new Int32Array(1)), 3, 'nothing works before cuInit');
    call('cuInit', 0);
  });

  beforeEach(() => {
    double.reset();
    context = make('cuDevicePrimaryCtxRetain', 0);
    call('cuCtxSetCurrent', context);
    stream = make('cuStreamCreate', 1);
  });

  test('lacks the old ABI', () => {
    for (const name of ['cuMemAlloc', 'cuEventDestroy', 'cuDeviceGetUuid', 'nvmlInit']) {
      assert.throws(() => library.func(name, 'int', []), /Cannot find/);
      library.func(`${name}_v2`, 'int', []);
    }
  });

  test('keeps a current context for each thread', async () => {
    const program = `const threads = require('node:worker_threads');
      threads.parentPort.postMessage(require('koffi').load(threads.workerData).func('int cuCtxSynchronize()')());`;
    const [answer] = await once(
      new Worker(program, { eval: true, execArgv: [], workerData: double.library }),
      'message',
    );
    assert.equal(answer, INVALID_CONTEXT);
    call('cuCtxSynchronize');
  });

  test('runs work late, and only what a wait covers', () => {
    const [address, other, event] = [make('cuMemAlloc_v2', 8), make('cuStreamCreate', 1), make('cuEventCreate', 0)];
    call('cuMemsetD8Async', address, 0, 8, stream);
    call('cuEventRecord', event, stream);
    assert.deepEqual(download(address, new Float32Array(2), other), [NaN, NaN]);
    call('cuStreamWaitEvent', other, event, 0);
    assert.deepEqual(download(address, new Float32Array(2), other), [0, 0]);
  });

  test('reads ordinary memory at the call, and pinned memory when the copy runs', () => {
    const sources = [Int32Array.of(1), pinned(Int32Array.of(1))];
    const addresses = sources.map(upload);
    for (const source of sources) source[0] = 2;
    assert.deepEqual(
      addresses.flatMap((address) => download(address, new Int32Array(1))),
      [1, 2],
    );
  });

  test('answers queries late, and not at all while held', () => {
    upload(new Int32Array(1));
    const ask = () => [1, 2, 3].map(() => status('cuStreamQuery', stream));
    double.hold();
    assert.deepEqual(ask(), [NOT_READY, NOT_READY, NOT_READY]);
    double.release();
    assert.deepEqual(ask(), [NOT_READY, NOT_READY, 0]);
  });

  test('checks registrations and the ranges of copies', () => {
    const host = new Uint8Array(300);
    const address = make('cuMemAlloc_v2', 200);
    pinned(host.subarray(0, 100));
    assert.equal(status('cuMemHostRegister_v2', host.subarray(99), 10, 0), 712);
    assert.equal(status('cuMemHostUnregister', host.subarray(200)), 713);
    assert.equal(status('cuMemcpyHtoDAsync_v2', address, host, 101, stream), INVALID_VALUE);
    pinned(host.subarray(100, 200));
    assert.equal(status('cuMemcpyHtoDAsync_v2', address, host, 200, stream), INVALID_VALUE);
    assert.equal(status('cuMemsetD8Async', address + 1, 0, 200, stream), INVALID_VALUE);
    double.configure({ pinnedCap: 250 });
    assert.equal(status('cuMemHostRegister_v2', host.subarray(200), 51, 0), OUT_OF_MEMORY);
    call('cuMemcpyHtoDAsync_v2', address, host, 100, stream);
    assert.deepEqual(double.violations(), []);
    call('cuMemHostUnregister', host);
    assert.match(double.violations()[0], /cuMemHostUnregister: a queued cuMemcpyHtoDAsync/);
  });

  test('copies rows at a pitch', () => {
    const [host, address] = [Uint8Array.of(1, 2, 9, 3, 4, 9), make('cuMemAlloc_v2', 4)];
    const fields = [0, 0, 1, addressOf(host), 0, 0, 3, 0, 0, 2, 0, address, 0, 2, 2, 2];
    call('cuMemcpy2DAsync_v2', BigInt64Array.from(fields, BigInt), stream);
    assert.deepEqual(download(address, new Uint8Array(4)), [1, 2, 3, 4]);
  });

  test('holds virtual memory to its rules', () => {
    const before = make('cuMemGetInfo_v2', 0);
    const address = mapChunks(2);
    assert.equal(before - make('cuMemGetInfo_v2', 0), 2 * CHUNK);
    assert.equal(status('cuMemsetD8Async', address, 7, 8, stream), INVALID_VALUE, 'no access yet');
    grant(address, 2 * CHUNK);
    call('cuMemsetD8Async', address + CHUNK - 4, 7, 8, stream);
    assert.equal(status('cuMemUnmap', address, CHUNK / 2), INVALID_VALUE);
    call('cuMemUnmap', address, 2 * CHUNK);
    assert.equal(make('cuMemGetInfo_v2', 0), before);
    assert.match(double.violations()[0], /cuMemUnmap: a queued cuMemsetD8Async/);
    assert.equal(status('cuStreamSynchronize', stream), 700);
    assert.equal(status('cuMemAlloc_v2', new BigInt64Array(1), 8), 700, 'the context stays dead');
  });

  test('keeps cards apart, and can have peers that deliver zeros', () => {
    double.configure({ devices: 2 });
    const source = upload(Int32Array.of(5));
    const unshared = pinned(new Int32Array(1), 0);
    const second = make('cuDevicePrimaryCtxRetain', 1);
    call('cuCtxSetCurrent', second);
    const target = make('cuMemAlloc_v2', 4);
    assert.equal(status('cuEventRecord', make('cuEventCreate', 0), stream), INVALID_HANDLE);
    assert.equal(status('cuMemsetD8Async', source, 0, 4, 0), INVALID_VALUE);
    assert.equal(status('cuMemcpyHtoDAsync_v2', target, unshared, 4, 0), INVALID_VALUE);
    for (const [peer, expected] of Object.entries({ works: 5, zeros: 0 })) {
      double.configure({ peer });
      call('cuMemcpyPeerAsync', target, second, source, context, 4, stream);
      call('cuStreamSynchronize', stream);
      assert.deepEqual(download(target, new Int32Array(1), 0), [expected]);
    }
  });

  test('fails the call that it is told to, and counts what is left behind', () => {
    double.failCall('cuMemAlloc', 1, OUT_OF_MEMORY);
    const answers = [1, 2, 3].map(() => status('cuMemAlloc_v2', new BigInt64Array(1), 8));
    assert.deepEqual([answers, double.failedCall(), double.callCount('cuMemAlloc')], [[0, 2, 0], 'cuMemAlloc', 3]);
    assert.deepEqual(double.leaks(), { contexts: 1, streams: 1, allocations: 2 });
    call('cuStreamDestroy_v2', stream);
    call('cuDevicePrimaryCtxRelease_v2', 0);
    assert.deepEqual(double.leaks(), { allocations: 2 });
    assert.deepEqual(double.calls().slice(-2), ['cuStreamDestroy', 'cuDevicePrimaryCtxRelease']);
  });

  test('takes its settings from the environment in a child process', () => {
    const program = `process.exit(require('koffi').load(process.env.PINLANE_CUDA_LIBRARY).func('int cuInit(int)')(0))`;
    const child = spawnSync(process.execPath, ['-e', program], { cwd: root, env: driverDoubleEnv({ devices: 0 }) });
    assert.equal(child.status, 100);
  });

  test('checks the version of PTX and the limits of a launch', () => {
    assert.equal(status('cuModuleLoadData', new BigInt64Array(1), text(MARKER.replace('8.0', '9.0'))), 222);
    const module = make('cuModuleLoadData', text(MARKER));
    assert.equal(status('cuModuleGetFunction', new BigInt64Array(1), module, text('mar')), 500);
    const kernel = make('cuModuleGetFunction', module, text('mark'));
    const place = new BigInt64Array(1);
    const attempt = (rows, threads, shared) =>
      status('cuLaunchKernel', kernel, 1, rows, 1, threads, 1, 1, shared, stream, pointersTo(place), 0);
    assert.deepEqual(
      [attempt(1, 128, 49152), attempt(65536, 1, 0), attempt(1, 129, 0), attempt(1, 1, 49153)],
      [0, 1, 1, 1],
    );
    assert.equal(status('cuFuncSetAttribute', kernel, 8, 65537), INVALID_VALUE);
    call('cuFuncSetAttribute', kernel, 8, 65536);
    assert.equal(attempt(1, 1, 65536), 0);
  });

  test('takes memory for a module, and gives it back', () => {
    const free = () => make('cuMemGetInfo_v2', 0);
    const before = free();
    const module = make('cuModuleLoadData', text(MARKER));
    assert.ok(free() < before);
    call('cuModuleUnload', module);
    assert.equal(free(), before);
    double.configure({ otherProcess: before });
    assert.equal(status('cuModuleLoadData', new BigInt64Array(1), text(MARKER)), OUT_OF_MEMORY);
    assert.equal(double.leaks().modules, undefined);
  });

  test('stops a kernel whose module was unloaded while it was queued', () => {
    call('cuModuleUnload', queueMarker(make('cuMemAlloc_v2', 4)));
    assert.equal(status('cuStreamSynchronize', stream), 719);
    assert.match(double.violations()[0], /a queued cuLaunchKernel still uses it/);
  });

  test('stops a kernel whose memory was unmapped while it was queued', () => {
    const address = mapChunks(1);
    grant(address, CHUNK);
    queueMarker(address);
    call('cuMemUnmap', address, CHUNK);
    assert.equal(status('cuStreamSynchronize', stream), 700);
    assert.match(double.violations()[0], /is not mapped/);
  });
});
