// Elementwise operations on terms, with NumPy's broadcasting and result dtypes.
import type { DType } from '../../core/dtype.js';
import { invalidArgument } from '../../core/errors.js';
import { formatShape, sameShape, type Shape } from '../../core/shape.js';
import { broadcast } from '../../core/strides.js';
import { signatureOf, type OperationName } from '../../kernel/operations.js';
import { isScalar, scalarTerm, weakDTypes, type Scalar } from './scalars.js';
import { copyOf, nodesOf, restride, type Stored, type Term } from './term.js';

/** What one kernel takes: a launch has 4 KiB of parameters, and the driver's time to compile grows with the code. */
const MOST = { views: 24, scalars: 30, nodes: 250 };

/** How full a kernel of these terms would be; above 1 they do not fit. */
export function fullness(terms: readonly Term[]): number {
  const nodes = [...nodesOf(terms)];
  const count = (...kinds: Term['kind'][]): number => nodes.filter(({ kind }) => kinds.includes(kind)).length;
  return Math.max(
    count('stored', 'gather', 'counter') / MOST.views,
    count('scalar', 'counter') / MOST.scalars,
    nodes.length / MOST.nodes,
  );
}

export function broadcastShapes(call: string, a: Shape, b: Shape): Shape {
  const [longer, shorter] = a.length < b.length ? [b, a] : [a, b];
  return longer.map((length, axis) => {
    const other = shorter[axis - longer.length + shorter.length] ?? 1;
    if (length === 1 || other === 1 || other === length) return length === 1 ? other : length;
    throw invalidArgument(
      `${call} cannot broadcast ${formatShape(a)} with ${formatShape(b)}: counted from the end, ` +
        'each pair of lengths must be equal or have a 1. Reshape one of them.',
    );
  });
}

export function broadcastTerm(term: Term, shape: Shape): Term {
  return sameShape(term.shape, shape) ? term : restride(term, (view) => broadcast(view, shape));
}

/** Brings operands to one shape. Where they are too much for one kernel, the largest get a pass of their own. */
function joined(call: string, operands: readonly Term[]): Term[] {
  const shape = operands.map((operand) => operand.shape).reduce((a, b) => broadcastShapes(call, a, b));
  const spread = operands.map((operand) => broadcastTerm(operand, shape));
  if (fullness(spread) <= 1) return spread;
  const largest = operands.reduce((a, b) => (fullness([b]) > fullness([a]) ? b : a));
  return joined(
    call,
    operands.map((operand) => (operand === largest ? copyOf(operand) : operand)),
  );
}

/** A new array of `dtype`, also where the term has that dtype already. */
export function converted(term: Term, dtype: DType): Term {
  if (term.kind !== 'stored' && term.dtype === dtype) return term;
  return { kind: 'cast', shape: term.shape, dtype, operands: joined('astype', [term]) };
}

export function cast(term: Term, dtype: DType): Term {
  return term.dtype === dtype ? term : converted(term, dtype);
}

/** `call` is what an error calls it. */
export function operate(name: OperationName, given: readonly (Term | Scalar)[], call: string = name): Term {
  const signature = signatureOf(name, weakDTypes(name, given));
  if (typeof signature === 'string') throw invalidArgument(signature);
  const typed = given.map((operand, index) => {
    const dtype = signature.operands[index]!;
    return isScalar(operand) ? scalarTerm(call, operand, dtype) : cast(operand, dtype);
  });
  const operands = joined(call, typed);
  return { kind: 'operation', name, operands, shape: operands[0]!.shape, dtype: signature.result };
}

/** The elements that lie `offsets` past those of `from`. The caller keeps them inside its source. */
export function gather(call: string, from: Stored, offsets: Term): Term {
  const [spread, ...operands] = joined(call, [from, offsets]);
  return { kind: 'gather', from: spread as Stored, operands, shape: spread!.shape, dtype: from.dtype };
}
