// Calls the double's library directly, for the tests of the double itself.
import assert from 'node:assert/strict';
import koffi from 'koffi';
import { addressOf } from '#lib/backend/os.js';
import { useDriverDouble } from '../support/driver-double.js';

type Argument = number | ArrayBufferView;

let library: ReturnType<typeof koffi.load> | undefined;

/** Every argument of these calls travels in a whole register or stack slot. */
export function status(name: string, ...args: Argument[]): number {
  library ??= koffi.load(useDriverDouble().library);
  const native = library.func(name, 'int', Array(args.length).fill('int64_t'));
  return native(...args.map((arg) => (typeof arg === 'number' ? arg : addressOf(arg))));
}

export function call(name: string, ...args: Argument[]): void {
  const answer = status(name, ...args);
  const double = useDriverDouble();
  assert.equal(answer, 0, `${name}: ${double.violations().at(-1) ?? double.refusals().at(-1)}`);
}

/** For a call whose first argument takes its result. */
export function make(name: string, ...args: Argument[]): number {
  const result = new BigInt64Array(1);
  call(name, result, ...args);
  return Number(result[0]);
}

export function text(string: string): Buffer {
  return Buffer.from(`${string}\0`);
}

export function pointersTo(...values: ArrayBufferView[]): BigInt64Array {
  return BigInt64Array.from(values, (value) => BigInt(addressOf(value)));
}
