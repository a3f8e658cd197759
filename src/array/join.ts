// Copies of whole arrays, alone or joined.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkOptions, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { checkAxis, checkShape, formatShape } from '../core/shape.js';
import { inCOrder, sliced } from '../core/strides.js';
import { compute, type Build } from '../device/compute.js';
import { arrayOf, consumeOption, operandOf, type DeviceArray } from '../device/device-array.js';
import { cast, converted } from '../device/terms/operate.js';
import { restride, whole, type Term } from '../device/terms/term.js';
import { flattened } from '../device/terms/views.js';
import { promoteAll } from '../kernel/promotion.js';
import type { ElementwiseOptions } from './elementwise.js';
import { withNewAxes } from './views.js';

export interface JoinOptions {
  /** The first by default. */
  axis?: number;
}

/** A copy in C order, with no gaps. */
export function contiguous(a: DeviceArray, options: ElementwiseOptions = {}): DeviceArray {
  checkArgumentCount('contiguous', arguments, 2);
  const operands = [operandOf('contiguous', a)];
  checkOptions('contiguous', options, ['consume']);
  const build: Build<[]> = ([term]) => converted(term!, term!.dtype);
  return arrayOf(compute({ call: 'contiguous', operands, details: [], build, consume: consumeOption(options) }));
}

/** The terms end to end along an axis, in which alone they differ. */
function endToEnd(terms: readonly Term[], axis: number): Term {
  const dtype = promoteAll(terms.map((term) => term.dtype));
  const length = terms.reduce((sum, term) => sum + term.shape[axis]!, 0);
  const shape = checkShape(terms[0]!.shape.with(axis, length));
  let start = 0;
  const pieces = terms.map((term) => {
    const place = sliced(inCOrder(shape), axis, start, term.shape[axis]!);
    start += term.shape[axis]!;
    return { place, term: cast(term, dtype) };
  });
  return whole({ kind: 'pieces', pieces, shape, dtype });
}

function checkAlike(call: string, terms: readonly Term[], but?: number): void {
  const first = terms[0]!.shape;
  const odd = terms.find(
    ({ shape }) =>
      shape.length !== first.length || shape.some((length, axis) => axis !== but && length !== first[axis]),
  );
  if (!odd) return;
  const wanted = but === undefined ? 'one shape' : `shapes that differ in axis ${but} only`;
  throw invalidArgument(
    `${call} needs ${wanted}, not ${formatShape(first)} and ${formatShape(odd.shape)}. Slice or pad one.`,
  );
}

const concatenated: Build<[unknown]> = (terms, [given]) => {
  if (given === null) return endToEnd(terms.map(flattened), 0);
  const axis = checkAxis(given, terms[0]!.shape);
  checkAlike('concatenate', terms, axis);
  return endToEnd(terms, axis);
};

const stacked: Build<[unknown]> = (terms, [given]) => {
  checkAlike('stack', terms);
  const { shape } = terms[0]!;
  const axis = checkAxis(given, [...shape, terms.length]);
  const slabs = terms.map((term) => restride(term, withNewAxes(shape, axis)));
  return endToEnd(slabs, axis);
};

function join(call: string, arrays: unknown, options: { axis?: unknown }, build: Build<[unknown]>): DeviceArray {
  if (!Array.isArray(arrays) || arrays.length === 0) {
    throw invalidArgument(`${call} takes a list of one or more arrays, not ${show(arrays)}.`);
  }
  const operands = Array.from(arrays, (array) => operandOf(call, array));
  checkOptions(call, options, ['axis']);
  const { axis = 0 } = options;
  return arrayOf(compute({ call, operands, details: [axis], build }));
}

/** Joins arrays along an axis that they have. With `axis: null` each is flattened first. */
export function concatenate(arrays: readonly DeviceArray[], options: JoinOptions | { axis: null } = {}): DeviceArray {
  checkArgumentCount('concatenate', arguments, 2, 'Give the arrays as one list.');
  return join('concatenate', arrays, options, concatenated);
}

/** Joins arrays of one shape along a new axis. */
export function stack(arrays: readonly DeviceArray[], options: JoinOptions = {}): DeviceArray {
  checkArgumentCount('stack', arguments, 2, 'Give the arrays as one list.');
  return join('stack', arrays, options, stacked);
}
