import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { Device, DeviceArray, DType, HostArray, TypedArray } from 'pinlane';
import { bytesOf, createHostArray } from '#lib/core/host-array.js';

export const MiB = 2 ** 20;

/** Seeded numbers from 0 up to 1. */
export function randomSource(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Floats from -100 to 100, or integers over their whole range. */
export function randomArray<D extends DType>(shape: number[], dtype: D, seed = 0): HostArray<D> {
  const host = createHostArray(shape, dtype);
  const next = randomSource(seed);
  // A loop that sees many kinds of typed array is several times slower.
  if (/float|complex/.test(dtype)) {
    const floats = host.data as Float64Array;
    for (let i = 0; i < floats.length; i++) floats[i] = 200 * next() - 100;
  } else {
    const [bytes, range] = [bytesOf(host.data), dtype === 'bool' ? 2 : 256];
    for (let i = 0; i < bytes.length; i++) bytes[i] = range * next();
  }
  return host;
}

/** Bytes with no period that a chunk size shares, made quickly at any size. */
export function patternBytes(length: number, seed = 0): Uint8Array {
  const period = bytesOf(randomArray([Math.min(length, 65521)], 'uint8', seed).data);
  return length === 0 ? period : new Uint8Array(Buffer.alloc(length, period).buffer);
}

export function assertSameBytes(actual: TypedArray, expected: TypedArray, message = 'the bytes differ') {
  assert.ok(Buffer.compare(bytesOf(actual), bytesOf(expected)) === 0, message);
}

/** Every `step`th value, far sooner than by `filter`. Not for a `Buffer`, whose `slice` is no copy. */
export function everyNth<Values extends TypedArray>(values: Values, step: number, first = 0): Values {
  const picked = values.slice(0, Math.ceil((values.length - first) / step)) as Values;
  for (let i = 0; i < picked.length; i++) picked[i] = values[first + i * step];
  return picked;
}

export function relativeError(actual: TypedArray, expected: TypedArray) {
  assert.equal(actual.length, expected.length);
  let [wrong, whole] = [0, 0];
  for (let i = 0; i < expected.length; i++) {
    wrong += (Number(actual[i]) - Number(expected[i])) ** 2;
    whole += Number(expected[i]) ** 2;
  }
  return wrong === 0 ? 0 : Math.sqrt(wrong / whole);
}

export async function valuesOf(array: DeviceArray) {
  // Adding 0 turns -0 into 0, which strict comparison would tell apart.
  return Array.from((await array.download()).data as Float64Array, (value) => Number(value) + 0);
}

/** The pinlane warnings that `action` raises. */
export async function warningsOf(action: () => unknown) {
  const messages: string[] = [];
  await nextTurn();
  const others = process.listeners('warning');
  process.removeAllListeners('warning').on('warning', ({ message }) => messages.push(message));
  try {
    await action();
    await nextTurn();
  } finally {
    process.removeAllListeners('warning');
    for (const listener of others) process.on('warning', listener);
  }
  return messages;
}

/** Collects garbage and lets finalizers run until `done`, for a second at most. */
export async function collectUntil(done: () => boolean) {
  setFlagsFromString('--expose-gc');
  for (let round = 0; round < 50 && !done(); round++) {
    await new Promise((resolve) => setTimeout(resolve, round));
    runInNewContext('gc')();
    await nextTurn();
  }
}

export function assertLedgerAddsUp(device: Device) {
  const ledger = device.memory();
  const { live, cached, plans, workspace, held, total, free, context, other, peak, budget } = ledger;
  assert.equal(held, live + cached + plans + workspace);
  assert.equal(total, free + held + context + other);
  assert.ok(Math.min(live, cached, plans, workspace, ledger.pinned, ledger.largest) >= 0, JSON.stringify(ledger));
  assert.ok(held <= peak && peak <= (budget ?? Infinity) && ledger.largest <= ledger.available, JSON.stringify(ledger));
  assert.ok(live >= device.whos().reduce((sum, { bytes }) => sum + bytes, 0));
  return ledger;
}
