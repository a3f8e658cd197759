// Evaluates a transform's expressions at spots, and stores results.
import { itemSize, partDType, type DType } from '../../../core/dtype.js';
import type { Expression } from '../../description.js';
import type { Element } from '../../element.js';
import { nodesOf } from '../../slots.js';
import { inputName, targetName } from '../arguments.js';
import type { Access } from '../builder.js';
import { accessTo, partCount } from '../elements.js';
import type { StrideKind } from '../layout.js';
import { cut, range } from '../lists.js';
import type { Operand } from '../operand.js';
import { floorPowerOfTwo } from '../packing.js';
import { evaluateAt, type Position } from '../positions.js';
import { countInstructions } from '../workload.js';
import type { TransformBuilder } from './builder.js';
import type { Form, OperandForm } from './form.js';
import { counterName, stepName, type Lines } from './lines.js';
import { RULES } from './schedule.js';
import { remembering, type Anchor, type Spot } from './spots.js';

const CACHE_LINE_BYTES = 128;

interface Indexed {
  readonly name: string;
  readonly step: StrideKind;
}

interface Stored extends Indexed, OperandForm {
  readonly dtype: DType;
  readonly addressAt: (anchor: Anchor) => Operand;
}

interface Input extends Stored {
  readonly slot: number;
}

/** One side of a transform. A spot stands for `width` neighbouring elements, of which lists hold one after the other. */
export class Side {
  constructor(
    private readonly builder: TransformBuilder,
    private readonly form: Form,
    private readonly lines: Lines,
    private readonly width: 1 | 2,
  ) {}

  private stepOf({ name, step }: Indexed): Operand {
    return step === 'any' ? this.builder.parameter(stepName(name), 'i32') : this.builder.constant('i32', step);
  }

  /** Moves an address, or with `size` 1 an offset, `count` elements along its line. */
  private advanced(start: Operand, operand: Indexed, count: Operand, size: number): Operand {
    const { builder } = this;
    if (operand.step === 0) return start;
    if (operand.step === 1) return builder.item(start, count, size);
    if (count.known !== undefined) return builder.item(start, this.stepOf(operand), Number(count.known) * size);
    return builder.item(start, builder.binary('mul', count, this.stepOf(operand)), size);
  }

  private stored(name: string, form: OperandForm, dtype: DType): Stored {
    const { builder, lines, width } = this;
    const startOf = remembering((line: Operand) =>
      builder.item(builder.parameter(name, 'i64'), lines(line).offsetIn(name), itemSize(dtype)),
    );
    const addressAt = remembering(({ line, position }: Anchor) =>
      this.advanced(startOf(line), { name, ...form }, position, width * itemSize(dtype)),
    );
    return { name, ...form, dtype, addressAt };
  }

  private accessAt(operand: Stored, { anchor, offset }: Spot, element: number, onlyIf?: Operand): Access {
    const { dtype, step, addressAt } = operand;
    const count = offset * this.width + element;
    if (step !== 'any' || count === 0) return accessTo(dtype, addressAt(anchor), onlyIf, step ? count : 0);
    const address = this.advanced(addressAt(anchor), operand, this.builder.constant('i32', count), itemSize(dtype));
    return accessTo(dtype, address, onlyIf);
  }

  private offsetAt(operand: Indexed, { anchor, offset }: Spot, element: number): Operand {
    const { builder, width } = this;
    const count = builder.multiplyAdd(anchor.position, width, builder.constant('i32', offset * width + element));
    return this.advanced(this.lines(anchor.line).offsetIn(operand.name), operand, count, 1);
  }

  /** Takes the first way where each pair of these operands can move in one instruction, and else the second. */
  private inPairsOrNot(
    operands: readonly Stored[],
    spots: readonly Spot[],
    move: (paired: boolean) => Operand[],
  ): Operand[] {
    const { builder } = this;
    const anchors = [...new Set(spots.map(({ anchor }) => anchor))];
    // No address may be first worked out in one of the two ways.
    for (const anchor of anchors) for (const { addressAt } of operands) addressAt(anchor);
    const pairable = operands.filter((operand) => this.isPairable(operand));
    if (pairable.length === 0) return move(false);
    const ofEachLine = [...new Map(anchors.map((anchor) => [anchor.line, anchor])).values()];
    const misalignment = pairable
      .flatMap(({ addressAt, dtype }) =>
        ofEachLine.map((anchor) => builder.and(builder.convert(addressAt(anchor), 'i32'), itemSize(dtype))),
      )
      .reduce((all, bits) => builder.binary('or', all, bits));
    return builder.branch(
      builder.compare('equal', misalignment, 0),
      () => move(true),
      () => move(false),
    );
  }

  private isPairable({ step, dtype }: Stored): boolean {
    return this.width === 2 && step === 1 && itemSize(dtype) <= 8;
  }

  private inputsOf(expression: Expression, kind: 'input' | 'gather'): Input[] {
    const dtypes = new Map(
      nodesOf([expression]).flatMap((node) => (node.kind === kind ? [[node.slot, node.dtype]] : [])),
    );
    return [...dtypes].map(([slot, dtype]) => ({
      slot,
      ...this.stored(inputName(slot), this.form.inputs[slot]!, dtype),
    }));
  }

  /** Whether each element of each spot is among those that a line has. */
  private presence(spots: readonly Spot[], padded: boolean): Operand[][] {
    const { builder, width } = this;
    const left = remembering(({ position }: Anchor) =>
      builder.multiplyAdd(position, -width, builder.parameter('sourceLength', 'i32')),
    );
    return spots.map(({ anchor, offset }) =>
      range(width).map((element) =>
        padded
          ? builder.less(builder.constant('i32', offset * width + element), left(anchor))
          : builder.constant('bool', true),
      ),
    );
  }

  /** With `reduced` it is the store's side. Without, it is the load's, where a short line goes on with zeros. */
  evaluate(expression: Expression, spots: readonly Spot[], reduced?: readonly Element<Operand>[]): Element<Operand>[] {
    const { builder, form, width } = this;
    const padded = form.padded && !reduced;
    const present = this.presence(spots, padded);
    const [inputs, gathered] = [this.inputsOf(expression, 'input'), this.inputsOf(expression, 'gather')];
    const counters = new Set(nodesOf([expression]).flatMap((node) => (node.kind === 'counter' ? [node.slot] : [])));
    const instructions = countInstructions([expression]);
    const unrolled = instructions * spots.length * width <= RULES.unrolled;

    const read = (input: Input, index: number, paired: boolean): Element<Operand>[] => {
      const load = (element: number, count: number): Operand[] =>
        builder.load(
          this.accessAt(input, spots[index]!, element, padded ? present[index]![element] : undefined),
          count * partCount(input.dtype),
        );
      if (paired && this.isPairable(input)) return cut(load(0, 2), 2);
      return range(width).map((element) => load(element, 1));
    };
    const compute = (paired: boolean): Operand[] => {
      // What comes from memory is asked for at once. What the cache has can wait, and takes no registers meanwhile.
      const early = spots.map((_, index) => inputs.map((input) => input.streams && read(input, index, paired)));
      const positionsAt = (spot: Spot, index: number): Position[] => {
        const loaded = inputs.map((input, number) => early[index]![number] || read(input, index, paired));
        return range(width).map((element) => {
          const slots: Element<Operand>[] = form.inputs.map(() => []);
          inputs.forEach(({ slot }, number) => (slots[slot] = loaded[number]![element]!));
          for (const input of gathered)
            slots[input.slot] = [this.offsetAt(input, spot, element), present[index]![element]!];
          const counts = form.counters.map(({ step }, slot) =>
            counters.has(slot)
              ? this.offsetAt({ name: counterName(slot), step }, spot, element)
              : builder.constant('i64', 0),
          );
          return { inputs: slots, counters: counts, reduced: reduced?.[index * width + element] };
        });
      };
      const results = unrolled
        ? spots.flatMap((spot, index) => evaluateAt(builder, [expression], positionsAt(spot, index), width))
        : this.inTurns(expression, spots.flatMap(positionsAt), floorPowerOfTwo(RULES.unrolled / 2 / instructions));
      return results.flat(2);
    };
    const hasOneWay = padded || !unrolled || gathered.length + counters.size > 0;
    const parts = hasOneWay ? compute(false) : this.inPairsOrNot(inputs, spots, compute);
    const conditions = present.flat();
    return cut(parts, conditions.length).map((element, index) =>
      element.map((part) => builder.select(conditions[index]!, part, builder.constant(part.type, 0))),
    );
  }

  /** A long expression is written out for a few positions only. */
  private inTurns(expression: Expression, positions: readonly Position[], most: number): Element<Operand>[][] {
    const turns = Math.ceil(positions.length / most);
    const perTurn = Math.ceil(positions.length / turns);
    const filled = range(turns * perTurn).map((index) => positions[index] ?? positions[0]!);
    return evaluateAt(this.builder, [expression], filled, perTurn).slice(0, positions.length);
  }

  store(dtype: DType, spots: readonly Spot[], results: readonly Element<Operand>[]): void {
    const { builder, form, width } = this;
    const planar = form.targets.length > 1;
    const targets = form.targets.map((target, slot) =>
      this.stored(targetName(slot), target, planar ? partDType(dtype) : dtype),
    );
    const wantedIn = remembering((line: Operand) =>
      remembering((owned: Operand) => builder.and(this.lines(line).exists, owned)),
    );
    const wanted = spots.map(({ anchor, owned }) => wantedIn(anchor.line)(owned));
    const stored = cut(
      results.map((parts) => parts.map((part) => builder.toStored(part))),
      spots.length,
    );
    this.inPairsOrNot(targets, spots, (paired) => {
      builder.eachWhere(wanted, (index) => {
        targets.forEach((target, slot) => {
          const elements = stored[index]!.map((parts) => (planar ? [parts[slot]!] : parts));
          (paired ? [elements.flat()] : elements).forEach((parts, element) => {
            builder.store(this.accessAt(target, spots[index]!, element), parts);
          });
        });
      });
      return [];
    });
  }

  /** Calls what `expression` will stream for the block's lines into the card's cache. */
  prefetch(expression: Expression): void {
    const { builder, form } = this;
    const last = builder.add(builder.parameter('sourceLength', 'i32'), -1);
    for (const input of this.inputsOf(expression, 'input').filter(({ streams }) => streams)) {
      const inCacheLine = CACHE_LINE_BYTES / itemSize(input.dtype);
      const [lineStep, step] = form.load === 'across' ? [inCacheLine, 1] : [1, inCacheLine];
      const [runs, count] = [Math.ceil(form.lines / lineStep), Math.ceil((form.length * this.width) / step)];
      for (let first = 0; first < runs * count; first += builder.threads) {
        const number = builder.add(builder.thread(), first);
        const [run, index] = runs === 1 ? [builder.constant('i32', 0), number] : builder.divide(number, count);
        const position = builder.lesser(builder.binary('mul', index, step), last);
        const start = input.addressAt({
          line: builder.binary('mul', run, lineStep),
          position: builder.constant('i32', 0),
          bound: 1,
        });
        builder.prefetch(this.advanced(start, input, position, itemSize(input.dtype)));
      }
    }
  }
}
