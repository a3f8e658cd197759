// A key in MATLAB's own notation, such as runs{2}.rec(3).y.
import { show } from '../../core/arguments.js';
import { invalidArgument } from '../../core/errors.js';
import { elementCount, type Shape } from '../../core/shape.js';
import { MAX_DEPTH } from '../catalogue.js';

export type Step = { field: string } | { cell: number[] } | { element: number[] };

const STEP = /\.([^.({]+)|\{([\d, ]+)\}|\(([\d, ]+)\)/gy;

export function parseKey(key: string): { variable: string; steps: Step[] } {
  const [variable] = /^[^.({]*/.exec(key)!;
  const matches = [...key.slice(variable.length).matchAll(STEP)];
  if (variable + matches.map(([text]) => text).join('') !== key) {
    throw invalidArgument(`${show(key)} is no key of a .mat file. Write it as in MATLAB: rec.y, runs{2} or rec(3).y.`);
  }
  const steps = matches.map(([, field, cell, element]): Step => {
    if (field !== undefined) return { field };
    const subscripts = (cell ?? element!).split(',').map(Number);
    return cell ? { cell: subscripts } : { element: subscripts };
  });
  if (steps.filter((step) => !('element' in step)).length > MAX_DEPTH) {
    throw invalidArgument(`A key may go through ${MAX_DEPTH} structs and cells at most.`);
  }
  return { variable, steps };
}

/** From 0, with the first axis fastest. As in MATLAB, the last subscript runs over all the axes that are left. */
export function linearIndex(subscripts: readonly number[], shape: Shape): number | undefined {
  let index = 0;
  for (const [axis, subscript] of subscripts.entries()) {
    const length = elementCount(shape.slice(axis, axis === subscripts.length - 1 ? undefined : axis + 1));
    if (subscript < 1 || subscript > length) return undefined;
    index += (subscript - 1) * elementCount(shape.slice(0, axis));
  }
  return index;
}

/** A variable's name for what `key` selects: `runs{2}.y` becomes `runs_2_y`. */
export function variableNameOf(key: string): string | undefined {
  return /[a-z]\w{0,62}/i.exec(key.replace(/\W+$/, '').replace(/\W+/g, '_'))?.[0];
}
