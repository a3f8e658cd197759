// Turns terms into a kernel's description, and the walk, arrays and scalars of one run of it.
import { findDType, isComplex, itemSize, partDType } from '../../core/dtype.js';
import { unsupported } from '../../core/errors.js';
import { contiguousStrides, type Shape } from '../../core/shape.js';
import { offsetOf, type Box, type Strided } from '../../core/strides.js';
import type {
  Expression,
  KernelDescription,
  ScalarValue,
  Strides,
  TransformKernel,
  Walk,
} from '../../kernel/description.js';
import { mergeAxes } from '../../kernel/walk.js';
import { byteOffsetOf, constant, counter } from './term.js';
import type { ReduceSource, Source, Stored, Term, TransformSource } from './term.js';

const MOST_AXES = 32;

/** Where an operand's first element lies. */
export interface Reference {
  /** The array's number among all that a call has. */
  readonly array: number;
  readonly byteOffset: number;
  readonly itemSize: number;
}

export interface Launch {
  readonly description: KernelDescription | TransformKernel;
  readonly walk: Walk;
  readonly inputs: readonly Reference[];
  readonly targets: readonly Reference[];
  readonly scalars: readonly ScalarValue[];
  /** For each counter, the scalar that it starts from. */
  readonly counterStarts: readonly number[];
}

/** An array's number. */
export type Numbering = (source: Source) => number;

/** Gathers the slots of one launch. Equal subexpressions become one. */
class Lowering {
  private readonly inputs: { reference: Reference; strides: Strides }[] = [];
  private readonly counters: { start: number; strides: Strides }[] = [];
  private readonly scalars: ScalarValue[] = [];
  private readonly ids = new Map<object, number>();
  private readonly known = new Map<string, Expression>();
  private readonly lowered = new Map<Term, Expression>();

  private reduced: Source | undefined;

  constructor(private readonly numberOf: Numbering) {}

  /** From here on, `source` is what this launch has just worked out. No slot is shared with what came before. */
  after(source: Source): this {
    this.reduced = source;
    this.known.clear();
    this.lowered.clear();
    return this;
  }

  private idOf(thing: object): number {
    if (!this.ids.has(thing)) this.ids.set(thing, this.ids.size);
    return this.ids.get(thing)!;
  }

  private once(key: string, make: () => Expression): Expression {
    if (!this.known.has(key)) this.known.set(key, make());
    return this.known.get(key)!;
  }

  private referenceTo(view: Stored): Reference {
    return { array: this.numberOf(view.source), byteOffset: byteOffsetOf(view), itemSize: itemSize(view.dtype) };
  }

  private inputSlot(view: Stored): number {
    return this.inputs.push({ reference: this.referenceTo(view), strides: view.strides }) - 1;
  }

  private counterAt({ strides, offset }: Strided): Expression {
    const [dtype, start] = ['int64' as const, this.scalars.push(BigInt(offset)) - 1];
    const position: Expression = { kind: 'counter', dtype, slot: this.counters.push({ start, strides }) - 1 };
    return { kind: 'operation', name: 'add', dtype, operands: [position, { kind: 'scalar', dtype, slot: start }] };
  }

  private lower(term: Term): Expression {
    const { dtype } = term;
    const operands = 'operands' in term ? term.operands.map((operand) => this.expression(operand)) : [];
    const key = `${term.kind} ${dtype} ${operands.map((operand) => this.idOf(operand)).join()}`;
    switch (term.kind) {
      case 'stored':
        return this.once(`${key} ${this.idOf(term.source)} ${term.offset} ${term.strides.join()}`, () =>
          term.source === this.reduced
            ? { kind: 'reduced', dtype }
            : { kind: 'input', dtype, slot: this.inputSlot(term) },
        );
      case 'gather':
        return { kind: 'gather', dtype, slot: this.inputSlot(term.from), offset: operands[0]! };
      case 'counter':
        return this.once(`${key} ${term.offset} ${term.strides.join()}`, () => this.counterAt(term));
      case 'scalar':
        return this.once(`${key} ${this.idOf(term.constant)}`, () => {
          return { kind: 'scalar', dtype, slot: this.scalars.push(term.constant.value) - 1 };
        });
      case 'cast':
        return operands[0]!.dtype === dtype
          ? operands[0]!
          : this.once(key, () => ({ kind: 'cast', dtype, of: operands[0]! }));
      case 'operation':
        return this.once(`${key} ${term.name}`, () => ({ kind: 'operation', dtype, name: term.name, operands }));
    }
  }

  expression(term: Term): Expression {
    if (!this.lowered.has(term)) this.lowered.set(term, this.lower(term));
    return this.lowered.get(term)!;
  }

  launch(description: Launch['description'], shape: Shape, targets: readonly Stored[], axis?: number): Launch {
    const stridesOf = (operands: readonly { strides: Strides }[]): Strides[] => operands.map(({ strides }) => strides);
    const walk = mergeAxes({
      shape,
      inputs: stridesOf(this.inputs),
      counters: stridesOf(this.counters),
      targets: stridesOf(targets),
      axis,
    });
    if (walk.shape.length > MOST_AXES) {
      throw unsupported(
        `This needs ${walk.shape.length} separate axes, and the most is ${MOST_AXES}. Do it in two steps.`,
      );
    }
    return {
      description,
      walk,
      inputs: this.inputs.map(({ reference }) => reference),
      targets: targets.map((target) => this.referenceTo(target)),
      scalars: this.scalars,
      counterStarts: this.counters.map(({ start }) => start),
    };
  }
}

/** Writes each term into its target. All have one shape. */
export function mapLaunch(numberOf: Numbering, terms: readonly Term[], targets: readonly Stored[]): Launch {
  const lowering = new Lowering(numberOf);
  const results = terms.map((term) => lowering.expression(term));
  return lowering.launch({ kind: 'map', results }, terms[0]!.shape, targets);
}

/** Strides that count in C order through the reduced axes, or through the others. */
export function reducedStrides({ term, axes }: ReduceSource, reduced: boolean): Strides {
  const lengths = term.shape.map((length, axis) => (axes.includes(axis) === reduced ? length : 1));
  return contiguousStrides(lengths).map((stride, axis) => (lengths[axis] === 1 ? 0 : stride));
}

/** `finish` reads all of `source`, and scalars. */
export function reduceLaunch(numberOf: Numbering, source: ReduceSource, finish: Term, target: Stored): Launch {
  const { term, reduction } = source;
  const lowering = new Lowering(numberOf);
  const places = counter({ shape: term.shape, strides: reducedStrides(source, true), offset: 0 });
  const description: KernelDescription = {
    kind: 'reduce',
    reduction,
    value: lowering.expression(term),
    place: reduction.startsWith('arg') ? lowering.expression(places) : undefined,
    finish: lowering.after(source).expression(finish),
  };
  return lowering.launch(description, term.shape, [{ ...target, strides: reducedStrides(source, false) }]);
}

/** A transform with the work around it. `load`, `store` and `target` have the transform's own order of axes. */
export interface Folded {
  readonly source: TransformSource;
  readonly load: Term;
  readonly store: Term;
  /** Of `store`, over the axes where the target's stride is 0. */
  readonly sum?: { readonly source: ReduceSource; readonly finish: Term };
  readonly target: Stored;
}

export function transformLaunch(numberOf: Numbering, { source, load, store, sum, target }: Folded): Launch {
  const { transform, n, inverse, axis, scale } = source.transform.lines!;
  const part = partDType(source.dtype);
  const dtype = isComplex(load.dtype) || transform === 'toReal' ? findDType('complex', 2 * itemSize(part))! : part;
  const lowering = new Lowering(numberOf);
  const description: TransformKernel = {
    kind: 'transform',
    transform,
    n,
    inverse,
    load: lowering.expression({ kind: 'cast', dtype, shape: load.shape, operands: [load] }),
    scale: scale === 1 ? undefined : lowering.expression(constant(scale, part)),
    store: lowering.after(source).expression(store),
    finish: sum && lowering.after(sum.source).expression(sum.finish),
  };
  const read = Math.min(load.shape[axis]!, transform === 'toReal' ? Math.floor(n / 2) + 1 : n);
  return lowering.launch(description, load.shape.with(axis, read), [target], axis);
}

export function scanLaunch(numberOf: Numbering, term: Term, axis: number, target: Stored): Launch {
  const lowering = new Lowering(numberOf);
  return lowering.launch({ kind: 'scan', value: lowering.expression(term) }, term.shape, [target], axis);
}

/** The part of a map that lies in a box of its walk. */
export function partOf(launch: Launch, { start, lengths }: Box): Launch {
  const { walk, inputs, targets, counterStarts } = launch;
  const moved = (references: readonly Reference[], strides: readonly Strides[]): Reference[] =>
    references.map((each, slot) => ({
      ...each,
      byteOffset: each.byteOffset + offsetOf(start, strides[slot]!) * each.itemSize,
    }));
  const scalars = [...launch.scalars];
  counterStarts.forEach((scalar, slot) => {
    scalars[scalar] = (scalars[scalar] as bigint) + BigInt(offsetOf(start, walk.counters[slot]!));
  });
  return {
    ...launch,
    walk: { ...walk, shape: lengths },
    inputs: moved(inputs, walk.inputs),
    targets: moved(targets, walk.targets),
    scalars,
  };
}
