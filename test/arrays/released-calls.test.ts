import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import {
  broadcastTo,
  contiguous,
  copy,
  explain,
  fft,
  filter,
  flip,
  gather,
  load,
  record,
  save,
  transpose,
} from 'pinlane';
import { newPath, readTake } from '../record/support.js';
import { assertSameBytes, randomArray, valuesOf, warningsOf } from '../support/arrays.js';
import { onCuda, onEveryBackend } from '../support/backends.js';
import { scratchFolder } from '../support/environment.js';
import { assertRefused, assertSameValues, checkAgainstNumpy, needsNumpy } from './against-numpy.js';
import { counting, dice, range, strided } from './samples.js';

const ROUNDING = { ulps: 16, ofLargest: true, eitherZero: true };
const TRANSFORMS = ['fft', 'ifft', 'rfft', 'irfft', 'fftn', 'ifftn', 'rfftn', 'irfftn', 'fftshift', 'ifftshift'];
const saysContiguous = { code: 'INVALID_ARGUMENT', message: /contiguous/ };

const IDLE_PTX = `.version 7.0
.target sm_60
.address_size 64
.visible .entry idle(.param .u64 place) {
  ret;
}`;

onEveryBackend('Strided views in calls that need C order', (backend) => {
  test('every transform takes them', needsNumpy, async () => {
    const random = dice(1);
    const cases = TRANSFORMS.flatMap((name) =>
      range(6).map(() => {
        const shape = random.pick([[16], [5, 8], [6, 9], [2, 3, 64]]);
        const dtype = random.pick(name.startsWith('rfft') ? ['float32', 'float64', 'int32'] : ['float32', 'complex64']);
        const axis = /n$|shift/.test(name) ? undefined : random.pick([0, -1]);
        return {
          numpy: `fft.${name}(a${axis === undefined ? '' : `, axis=${axis}`})`,
          operands: [strided(shape, dtype, random)],
          run: (a) => pinlane[name](a, axis === undefined ? {} : { axis }),
          ...ROUNDING,
        };
      }),
    );
    await checkAgainstNumpy(backend, cases, 20);
  });

  test('filter takes them as the signal and as the response', needsNumpy, async () => {
    const random = dice(2);
    const cases = range(6).map(() => ({
      numpy: 'fft.irfft(fft.rfft(a) * b)',
      operands: [strided([3, 32], 'float32', random), strided([17], 'float32', random)],
      run: (a, b) => filter(a, b),
      ...ROUNDING,
    }));
    await checkAgainstNumpy(backend, cases);
  });

  test('a transform can consume one', async () => {
    const device = await backend.open();
    const host = randomArray([16, 32], 'complex64');
    const expected = fft(contiguous(transpose(await device.upload(host))));
    const whole = await device.upload(host);
    const view = transpose(whole);
    whole.dispose();
    await warningsOf(() => assertSameValues(fft(view, { consume: true }), expected, 'fft', ROUNDING));
    assert.throws(() => fft(view), { code: 'DISPOSED' });
  });

  test('download reads them in C order, and keeps no memory', async () => {
    const device = await backend.open();
    const a = await device.upload(counting([2, 3], 'int16'));
    const { live } = device.memory();
    const into = new Int16Array(6);
    await transpose(a).download(into);
    assert.deepEqual(into, Int16Array.of(1, 4, 2, 5, 3, 6));
    assert.deepEqual(await valuesOf(broadcastTo(a.slice(1), [2, 3])), [4, 5, 6, 4, 5, 6]);
    assert.equal(device.memory().live, live);
  });

  test('copy, explain and gather refuse them, and write nothing', async () => {
    const a = await (await backend.open()).upload(counting([2, 3], 'int16'));
    const host = new Int16Array(6);
    for (const view of [transpose(a), flip(a), broadcastTo(a.slice(1), [2, 3])]) {
      await assert.rejects(copy(view, host), saysContiguous);
      await assert.rejects(copy(host, view), saysContiguous);
      await assert.rejects(gather([view], host), saysContiguous);
      assert.throws(() => explain(host, view), saysContiguous);
    }
    assert.deepEqual([await valuesOf(a), host], [[1, 2, 3, 4, 5, 6], new Int16Array(6)]);
    await copy(host, flip(flip(a)));
    assert.deepEqual(host, Int16Array.of(1, 2, 3, 4, 5, 6));
  });

  test('frame refuses them, and records their contiguous copy', async () => {
    const device = await backend.open();
    const view = flip(await device.upload(randomArray([8, 16, 4], 'uint8')), { axis: 1 });
    const path = newPath();
    const take = await record(path, { device, width: 16, height: 8, fps: 60 });
    await assert.rejects(async () => take.frame(view), saysContiguous);
    await take.frame(contiguous(view));
    await take.close();
    assertSameBytes((await readTake(path)).frames[0], (await view.download()).data);
  });

  test('save asks for a download, whose file then holds the view', async () => {
    const view = transpose(await (await backend.open()).upload(counting([2, 3], 'int16')));
    const path = join(scratchFolder(), 'view.npy');
    await assert.rejects(save(path, view as never), { code: 'INVALID_ARGUMENT', message: /download/i });
    await save(path, await view.download());
    const { shape, data } = await load(path);
    assert.deepEqual(
      [shape, [...data]],
      [
        [3, 2],
        [1, 4, 2, 5, 3, 6],
      ],
    );
  });
});

onCuda('Strided views in user kernels', (backend) => {
  test('they are refused, since a pointer carries no strides', async () => {
    const device = await backend.open();
    const [idle, a, one] = [device.kernel(IDLE_PTX, 'idle'), device.zeros([2, 3]), { grid: 1, block: 1 }];
    for (const view of [transpose(a), flip(a), broadcastTo(a, [2, 2, 3])])
      assertRefused(() => idle.launch(one, view), /contiguous/);
    idle.launch(one, transpose(transpose(a)).slice(1));
    await device.synchronize();
  });
});
