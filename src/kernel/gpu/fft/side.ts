// Evaluates a transform's expressions at spots, and stores results.
import { itemSize, partDType, type DType } from '../../../core/dtype.js';
import type { Expression } from '../../description.js';
import type { Element } from '../../element.js';
import { nodesOf } from '../../slots.js';
import { inputName, targetName } from '../arguments.js';
import { partCount } from '../elements.js';
import { cut, range } from '../lists.js';
import type { Operand } from '../operand.js';
import { floorPowerOfTwo } from '../packing.js';
import { evaluateAt, type Position } from '../positions.js';
import { countInstructions } from '../workload.js';
import { Addresses, type Stored } from './addresses.js';
import type { TransformBuilder } from './builder.js';
import type { Form } from './form.js';
import { counterName, type Lines } from './lines.js';
import { remembering, type Anchor, type Spot } from './spots.js';

const CACHE_LINE_BYTES = 128;
/** Instructions up to which an expression is written out for each of a thread's values. */
const UNROLLED_CODE = 2500;

interface Input extends Stored {
  readonly slot: number;
}

/** One side of a transform. A spot stands for `width` neighbouring elements, of which lists hold one after the other. */
export class Side {
  private readonly addresses: Addresses;

  constructor(
    private readonly builder: TransformBuilder,
    private readonly form: Form,
    private readonly lines: Lines,
    private readonly width: 1 | 2,
    /** Whether a spot exists, for lines that differ in that. */
    private readonly holds?: (spot: Spot) => Operand,
  ) {
    this.addresses = new Addresses(builder, lines, width, form.index);
  }

  private inputsOf(expression: Expression, kind: 'input' | 'gather'): Input[] {
    const dtypes = new Map(
      nodesOf([expression]).flatMap((node) => (node.kind === kind ? [[node.slot, node.dtype]] : [])),
    );
    return [...dtypes].map(([slot, dtype]) => ({
      slot,
      ...this.addresses.stored(inputName(slot), this.form.inputs[slot]!, dtype),
    }));
  }

  /** Whether each element of each spot is among those that a line has. */
  private presence(spots: readonly Spot[], padded: boolean): Operand[][] {
    const { builder, width, holds } = this;
    if (holds) return spots.map((spot) => [holds(spot)]);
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
    const padded = this.holds !== undefined || (form.padded && !reduced);
    const present = this.presence(spots, padded);
    const [inputs, gathered] = [this.inputsOf(expression, 'input'), this.inputsOf(expression, 'gather')];
    const counters = new Set(nodesOf([expression]).flatMap((node) => (node.kind === 'counter' ? [node.slot] : [])));
    const instructions = countInstructions([expression]);
    const unrolled = instructions * spots.length * width <= UNROLLED_CODE;

    const read = (input: Input, index: number, paired: boolean): Element<Operand>[] => {
      const load = (element: number, count: number): Operand[] =>
        builder.load(
          this.addresses.accessAt(input, spots[index]!, element, padded ? present[index]![element] : undefined),
          count * partCount(input.dtype),
        );
      if (paired && this.addresses.isPairable(input)) return cut(load(0, 2), 2);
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
            slots[input.slot] = [this.addresses.offsetAt(input, spot, element), present[index]![element]!];
          const counts = form.counters.map(({ step }, slot) =>
            counters.has(slot)
              ? this.addresses.offsetAt({ name: counterName(slot), step }, spot, element)
              : builder.constant('i64', 0),
          );
          return { inputs: slots, counters: counts, reduced: reduced?.[index * width + element] };
        });
      };
      const inTurns = (most: number): Operand[] => this.inTurns(expression, spots.flatMap(positionsAt), most).flat(2);
      const atOnce = (): Operand[] =>
        spots.flatMap((spot, index) => evaluateAt(builder, [expression], positionsAt(spot, index), width)).flat(2);
      if (!unrolled) return inTurns(floorPowerOfTwo(UNROLLED_CODE / 2 / instructions));
      return reduced ? builder.hopefully(atOnce, () => inTurns(1)) : atOnce();
    };
    const hasOneWay = padded || !unrolled || gathered.length + counters.size > 0;
    const parts = hasOneWay ? compute(false) : this.addresses.inPairsOrNot(inputs, spots, compute);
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
    const { builder, form } = this;
    const planar = form.targets.length > 1;
    const targets = form.targets.map((target, slot) =>
      this.addresses.stored(targetName(slot), target, planar ? partDType(dtype) : dtype),
    );
    const wantedIn = remembering((line: Operand) =>
      remembering((owned: Operand) => builder.and(this.lines(line).exists, owned)),
    );
    const wanted = spots.map(({ anchor, owned }) => wantedIn(anchor.line)(owned));
    const stored = cut(
      results.map((parts) => parts.map((part) => builder.toStored(part))),
      spots.length,
    );
    this.addresses.inPairsOrNot(targets, spots, (paired) => {
      builder.eachWhere(wanted, (index) => {
        targets.forEach((target, slot) => {
          const elements = stored[index]!.map((parts) => (planar ? [parts[slot]!] : parts));
          (paired ? [elements.flat()] : elements).forEach((parts, element) => {
            builder.store(this.addresses.accessAt(target, spots[index]!, element), parts);
          });
        });
      });
      return [];
    });
  }

  /** Calls the rows that `expression` will stream into the card's cache. */
  prefetch(expression: Expression): void {
    const { builder, form } = this;
    const last = builder.add(builder.parameter('sourceLength', 'i32'), -1);
    for (const input of this.inputsOf(expression, 'input').filter(({ streams, step }) => streams && step === 1)) {
      const inCacheLine = CACHE_LINE_BYTES / itemSize(input.dtype);
      const count = Math.ceil((form.length * this.width) / inCacheLine);
      for (let first = 0; first < form.lines * count; first += builder.threads) {
        const [line, index] = builder.divide(builder.add(builder.thread(), first), count);
        const start = input.addressAt({ line, position: builder.constant('i32', 0), bound: 1 });
        const position = builder.lesser(builder.binary('mul', index, inCacheLine), last);
        builder.prefetch(builder.item(start, position, itemSize(input.dtype)));
      }
    }
  }
}
