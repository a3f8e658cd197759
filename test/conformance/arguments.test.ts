import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import { add, fft, fftfreq, fftn, open, rfftfreq } from 'pinlane';
import { valuesOf } from '../support/arrays.js';

const invalid = (message) => ({ code: 'INVALID_ARGUMENT', message });
const device = await open('cpu');
const host = new Float32Array(12).map((_, index) => index);
const a = await device.upload(host, { shape: [3, 4] });

const TRANSFORMS = ['fft', 'ifft', 'rfft', 'irfft', 'fftn', 'ifftn', 'rfftn', 'irfftn', 'fftshift', 'ifftshift'];
/** Each call with all the arguments that it takes. */
const CALLS = [
  ...[...TRANSFORMS, 'abs', 'conj', 'real', 'imag'].map((name) => [pinlane, name, a, undefined]),
  ...['add', 'sub', 'mul', 'copy', 'explain'].map((name) => [pinlane, name, a, a, undefined]),
  [pinlane, 'astype', a, 'int8', undefined],
  [pinlane, 'filter', a, device.zeros([3]), undefined],
  [pinlane, 'scatter', host, [device], undefined],
  [pinlane, 'gather', [a], undefined, undefined],
  [pinlane, 'open', 'cpu', undefined],
  [pinlane, 'fftfreq', 4, 1],
  [pinlane, 'rfftfreq', 4, 1],
  ...['empty', 'zeros', 'allocHost'].map((name) => [device, name, [2], 'int8', undefined]),
  [device, 'upload', host, undefined],
  [device, 'wrap', a.address, [2], 'int8', undefined],
  [device, 'pin', host],
  [a, 'download', undefined, undefined],
  [a, 'reshape', [4, 3]],
  [a, 'slice', 0, 3, {}],
];

test('an argument too many is refused by every call that takes any', async () => {
  for (const [owner, name, ...args] of [...CALLS, [device, 'kernel', '', '']]) {
    for (const extra of [[0], [2], [{ order: 'F' }], [undefined, 'ortho']]) {
      const call = async () => owner[name](...args, ...extra);
      await assert.rejects(call, invalid(new RegExp(`^${name} takes .* and also got`)), `${name} with ${extra}`);
    }
  }
});

test('an array or a promise in place of the options is refused', () => {
  for (const options of [a, host, new Map([['axis', 0]]), Promise.resolve({})]) {
    assert.throws(() => add(a, a, options), invalid(/^add takes its options as an object/));
    assert.throws(() => fft(a, options), invalid(/^fft takes its options as an object/));
  }
});

test('what map, forEach and wrappers add to a call is no argument too many', async () => {
  for (const [owner, name, ...args] of CALLS) {
    const withLast = owner[name].bind(owner, ...args.slice(0, -1));
    await Promise.all([args.at(-1), args.at(-1)].map(withLast));
    new Set([args.at(-1)]).forEach(withLast);
    new Map([['key', args.at(-1)]]).forEach(withLast);
    await owner[name](...args, undefined, null, {});
  }
  assert.deepEqual(
    [[12], [6, 2]].map(a.reshape, a).map(({ shape }) => shape),
    [[12], [6, 2]],
  );
  assert.equal(await Promise.resolve('done').then(device.synchronize.bind(device)), undefined);
});

test('an argument that only repeats the default changes nothing', async () => {
  assert.deepEqual(await valuesOf(a.slice(1, 2, 1)), [4, 5, 6, 7]);
  assert.deepEqual(await valuesOf(a.reshape([4, 3], { order: 'C' }).slice(3)), [9, 10, 11]);
  for (const axis of [1, -1]) assert.deepEqual((await valuesOf(fft(a, undefined, axis))).slice(0, 4), [6, 0, -2, 2]);
  assert.equal((await valuesOf(fftn(a, undefined, [0, 1])))[0], 66);
  assert.throws(() => fftn(a, { shape: [4] }, [0, 1]), invalid(/also got/));
  class Options {
    axis = 0;
  }
  assert.equal((await valuesOf(fft(a, new Options())))[0], 12);
});

test('a length that no memory holds is an error of ours', async () => {
  const tooLarge = (error) =>
    error instanceof pinlane.PinlaneError && /OUT_OF_MEMORY|UNSUPPORTED|INVALID/.test(error.code);
  for (const n of [1e13, 2 ** 53 - 1]) {
    for (const frequencies of [fftfreq, rfftfreq]) assert.throws(() => frequencies(n), { code: 'OUT_OF_MEMORY' });
    for (const name of TRANSFORMS.slice(0, 4)) assert.throws(() => pinlane[name](a, { n }), tooLarge, name);
    for (const name of ['empty', 'zeros', 'allocHost'])
      assert.throws(() => device[name](n, 'complex128'), tooLarge, name);
    assert.throws(() => device.wrap(a.address, n), tooLarge);
  }
});
