// The arguments and results of a fused function: arrays and plain values, in lists and plain objects.
import { show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { argumentKey } from '../core/recent.js';
import { DeviceArray } from '../device/device-array.js';

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' &&
    value !== null &&
    [Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null)
  );
}

/** A copy with each array replaced, in the order in which `keyOfTree` meets them. */
export function mapArrays(tree: unknown, replace: (array: DeviceArray) => unknown): unknown {
  if (tree instanceof DeviceArray) return replace(tree);
  if (Array.isArray(tree)) return tree.map((each) => mapArrays(each, replace));
  if (!isPlainObject(tree)) return tree;
  return Object.fromEntries(Object.entries(tree).map(([name, each]) => [name, mapArrays(each, replace)]));
}

/** Text that tells trees apart. It refuses what could change between calls unseen, or hide an array. */
export function keyOfTree(tree: unknown, keyOfArray: (array: DeviceArray) => string): string {
  if (tree instanceof DeviceArray) return `<${keyOfArray(tree)}>`;
  if (Array.isArray(tree)) return `[${tree.map((each) => keyOfTree(each, keyOfArray)).join()}]`;
  if (isPlainObject(tree)) {
    const entries = Object.entries(tree).map(([name, each]) => argumentKey(name) + keyOfTree(each, keyOfArray));
    return `{${entries.join()}}`;
  }
  if (tree === null || !['object', 'function', 'symbol'].includes(typeof tree)) return argumentKey(tree);
  const advice = tree instanceof Promise ? 'Await outside it.' : 'Upload a typed array first.';
  throw invalidArgument(
    `A fused function takes and returns arrays, numbers and text, alone or in lists and plain objects, not ${show(tree)}. ${advice}`,
  );
}
