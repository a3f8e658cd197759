// Checks that every format makes of what a header says.
import { show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { elementCount, MAX_RANK, type Shape } from '../core/shape.js';
import { MiB } from '../core/size.js';
import { badFile, damaged } from './file-errors.js';

export const MAX_HEADER_BYTES = MiB;
const MOST_KEYS_SHOWN = 40;

export function checkStoredShape(name: string, shape: Shape): Shape {
  if (shape.length > MAX_RANK) throw badFile(name, `it has ${shape.length} axes, and the limit is ${MAX_RANK}.`);
  const isCount = (value: number): boolean => Number.isSafeInteger(value) && value >= 0;
  if (shape.every(isCount) && isCount(elementCount(shape))) return shape;
  throw damaged(name, `no array has the shape ${show(shape)}`);
}

export function lastAxis(shape: Shape): number {
  return Math.max(0, shape.length - 1);
}

/** The array that `key` names, or the only one. Of two with one name, the later counts. */
export function chooseByKey<Named extends { readonly key: string }>(
  name: string,
  arrays: readonly Named[],
  key: string | undefined,
): Named {
  const byKey = new Map(arrays.map((array) => [array.key, array]));
  if (byKey.size === 0) throw badFile(name, 'it holds no arrays.');
  const chosen = key === undefined ? byKey.size === 1 && arrays.at(-1) : byKey.get(key);
  if (chosen) return chosen;
  const shown = [...byKey.keys()].slice(0, MOST_KEYS_SHOWN).map(show);
  const list = shown.join(', ') + (byKey.size > shown.length ? ` and ${byKey.size - shown.length} more` : '');
  const problem = key === undefined ? `holds ${byKey.size} arrays:` : `has no array ${show(key)}. It holds`;
  throw invalidArgument(`${name} ${problem} ${list}. Choose one with --key NAME, or { key } in code.`);
}

export function checkNoKey(name: string, key: string | undefined): void {
  if (key === undefined) return;
  throw invalidArgument(`${name} holds one array with no name, so the key ${show(key)} selects nothing. Leave it out.`);
}
