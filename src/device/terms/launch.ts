// Turns terms into a kernel's description, and the walk, arrays and scalars of one run of it.
import { itemSize } from '../../core/dtype.js';
import { unsupported } from '../../core/errors.js';
import { contiguousStrides, type Shape } from '../../core/shape.js';
import { offsetOf, type Box, type Strided } from '../../core/strides.js';
import type { Expression, KernelDescription, ScalarValue, Strides, Walk } from '../../kernel/description.js';
import { mergeAxes } from '../../kernel/walk.js';
import { byteOffsetOf, counter, type Source, type Stored, type Term } from './term.js';

const MOST_AXES = 32;

/** Where an operand's first element lies. */
export interface Reference {
  /** The array's number among all that a call has. */
  readonly array: number;
  readonly byteOffset: number;
  readonly itemSize: number;
}

export interface Launch {
  readonly description: KernelDescription;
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

  /** What is read of `reduced` is the result of this launch's own reduction. */
  constructor(
    private readonly numberOf: Numbering,
    private readonly reduced?: Source,
  ) {}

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

  launch(description: KernelDescription, shape: Shape, targets: readonly Stored[], axis?: number): Launch {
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

/** `finish` reads all of `reduction`, and scalars. */
export function reduceLaunch(
  numberOf: Numbering,
  reduction: Extract<Source, { kind: 'reduce' }>,
  finish: Term,
  target: Stored,
): Launch {
  const { term, axes } = reduction;
  const stridesOver = (reduced: boolean): Strides => {
    const lengths = term.shape.map((length, axis) => (axes.includes(axis) === reduced ? length : 1));
    return contiguousStrides(lengths).map((stride, axis) => (lengths[axis] === 1 ? 0 : stride));
  };
  const lowering = new Lowering(numberOf, reduction);
  const places = counter({ shape: term.shape, strides: stridesOver(true), offset: 0 });
  const description: KernelDescription = {
    kind: 'reduce',
    reduction: reduction.reduction,
    value: lowering.expression(term),
    place: reduction.reduction.startsWith('arg') ? lowering.expression(places) : undefined,
    finish: lowering.expression(finish),
  };
  return lowering.launch(description, term.shape, [{ ...target, strides: stridesOver(false) }]);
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
