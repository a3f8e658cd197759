// What a call computes, before any memory is taken. A plain call and a fused function both become terms, and then passes.
import { itemSize, type DType } from '../../core/dtype.js';
import { byteLengthOf, type ArrayType, type Shape } from '../../core/shape.js';
import { inCOrder, isContiguous, type Restride, type Strided } from '../../core/strides.js';
import type { ScalarValue, TransformKernel } from '../../kernel/description.js';
import type { OperationName } from '../../kernel/operations.js';
import type { Opened } from '../opened.js';

/** A view of an array in memory. */
export interface Stored extends Strided {
  readonly kind: 'stored';
  readonly dtype: DType;
  readonly source: Source;
}

/** An array whose values are worked out where they are read. The operands of a term have its shape. */
export type Term =
  | Stored
  /** The `int64` that the strides and offset give for each index. */
  | (Strided & { readonly kind: 'counter'; readonly dtype: DType })
  | (ArrayType &
      (
        | { readonly kind: 'scalar'; readonly constant: { readonly value: ScalarValue } }
        /** The element that lies `operands[0]` past that of `from`. */
        | { readonly kind: 'gather'; readonly from: Stored; readonly operands: readonly Term[] }
        | { readonly kind: 'cast'; readonly operands: readonly Term[] }
        | { readonly kind: 'operation'; readonly name: OperationName; readonly operands: readonly Term[] }
      ));

export interface Piece {
  /** Where in the whole it goes. */
  readonly place: Strided;
  readonly term: Term;
}

/** A Fourier transform of each line along one axis. */
export interface Lines extends Pick<TransformKernel, 'transform' | 'n' | 'inverse'> {
  readonly axis: number;
  readonly scale: number;
}

/** Work that has passes of its own. Its operands are contiguous, and `consume` takes the first. */
export interface Transform {
  readonly call: string;
  /** Where that is all it does, other work can be folded into it. */
  readonly lines: Lines | undefined;
  run(operands: readonly Opened[], consume: boolean): Opened;
}

/** An array in memory: given, or made in C order. */
export type Source = ArrayType &
  (
    | { readonly kind: 'argument'; readonly index: number; readonly misalignment: number }
    | { readonly kind: 'map'; readonly term: Term }
    | { readonly kind: 'pieces'; readonly pieces: readonly Piece[] }
    | { readonly kind: 'reduce'; readonly reduction: string; readonly term: Term; readonly axes: readonly number[] }
    | { readonly kind: 'scan'; readonly term: Term; readonly axis: number }
    | { readonly kind: 'transform'; readonly transform: Transform; readonly operands: readonly Stored[] }
  );

export type Made = Exclude<Source, { kind: 'argument' }>;
export type ReduceSource = Extract<Source, { kind: 'reduce' }>;
export type TransformSource = Extract<Source, { kind: 'transform' }>;

export function termsOf(source: Made): readonly Term[] {
  if (source.kind === 'transform') return source.operands;
  return source.kind === 'pieces' ? source.pieces.map(({ term }) => term) : [source.term];
}

/** The largest item size. Offsets count from a multiple of it, so that they tell whether another dtype is aligned. */
export const ALIGNMENT = 16;

export function argumentTerm(index: number, type: ArrayType, strides: readonly number[], address = 0): Stored {
  const { shape, dtype } = type;
  const misalignment = address % ALIGNMENT;
  const source: Source = { kind: 'argument', index, misalignment, shape, dtype };
  return { kind: 'stored', source, shape, dtype, strides, offset: misalignment / itemSize(dtype) };
}

/** For terms that read arguments alone. */
export function argumentNumber(source: Source): number {
  return (source as Extract<Source, { kind: 'argument' }>).index;
}

/** The bytes from the first element of a term's source to its own. */
export function byteOffsetOf({ source, offset, dtype }: Stored): number {
  return offset * itemSize(dtype) - (source.kind === 'argument' ? source.misalignment : 0);
}

export function whole(source: Source): Stored {
  return { kind: 'stored', source, dtype: source.dtype, ...inCOrder(source.shape) };
}

/** Whether a term reads all the bytes of its source, in their order. */
export function isWhole(term: Stored): boolean {
  return byteOffsetOf(term) === 0 && isContiguous(term) && byteLengthOf(term) === byteLengthOf(term.source);
}

const copies = new WeakMap<Term, Stored>();

/** The values in an array of their own, which all who ask for it share. */
export function copyOf(term: Term): Stored {
  let copy = copies.get(term);
  if (!copy) copies.set(term, (copy = whole({ kind: 'map', term, shape: term.shape, dtype: term.dtype })));
  return copy;
}

export function inMemory(term: Term): Stored {
  return term.kind === 'stored' ? term : copyOf(term);
}

/** The values in C order with no gaps: as they lie, or else in a copy. */
export function contiguousInMemory(term: Term): Stored {
  return term.kind === 'stored' && isContiguous(term) ? term : copyOf(term);
}

export function constant(value: ScalarValue, dtype: DType, shape: Shape = []): Term {
  return { kind: 'scalar', constant: { value }, dtype, shape };
}

export function counter(view: Strided): Term {
  return { kind: 'counter', dtype: 'int64', ...view };
}

/** Every term that these are made of, once. */
export function nodesOf(terms: readonly Term[]): Set<Term> {
  const nodes = new Set(terms);
  for (const node of nodes) if ('operands' in node) for (const operand of node.operands) nodes.add(operand);
  return nodes;
}

/** The view of memory that a node reads, if it reads any. */
export function readBy(node: Term): Stored | undefined {
  if (node.kind === 'gather') return node.from;
  return node.kind === 'stored' ? node : undefined;
}

/** A view of a term is the same work on views of what it reads. Where those cannot be had, it is a view of a copy. */
export function restride(term: Term, change: Restride): Term {
  const { shape } = change(inCOrder(term.shape))!;
  const changed = new Map<Strided, Strided | undefined>();
  for (const node of nodesOf([term])) {
    const view = node.kind === 'counter' ? node : readBy(node);
    if (view) changed.set(view, change(view));
  }
  if ([...changed.values()].includes(undefined)) return restride(copyOf(term), change);

  const visited = new Map<Term, Term>();
  function rebuild(node: Term): Term {
    if (node.kind === 'stored' || node.kind === 'counter') return { ...node, ...changed.get(node) };
    if (node.kind === 'scalar') return { ...node, shape };
    const operands = node.operands.map(visit);
    if (node.kind !== 'gather') return { ...node, shape, operands };
    return { ...node, shape, operands, from: { ...node.from, ...changed.get(node.from) } };
  }
  function visit(node: Term): Term {
    if (!visited.has(node)) visited.set(node, rebuild(node));
    return visited.get(node)!;
  }
  return visit(term);
}
