// The turns between two passes over a grid: value k of column c is multiplied by exp(-2 pi i k c / span). A table of
// them would be as large as a line, so each thread works out a few, and the others are products of two of those.
import { range } from '../lists.js';
import type { Operand } from '../operand.js';
import type { Complex, TransformBuilder } from './builder.js';
import { Butterflies } from './butterflies.js';
import { remembering, type Anchor, type Spot } from './spots.js';

/** Of Taylor's series for the cosine, up to an eighth of a turn. */
const TERMS = { f32: 5, f64: 9 } as const;

function factorial(n: number): number {
  return range(n).reduce((product, index) => product * (index + 1), 1);
}

/** exp(-2 pi i steps / span), for `steps` from 0 up to `span`. Whole quarter turns are taken out exactly. */
function rootAt(builder: TransformBuilder, steps: Operand, span: number): Complex {
  const { float } = builder;
  const quarters = builder.convert(
    builder.multiplyAdd(builder.convert(steps, 'f32'), 4 / span, builder.constant('f32', 0.5)),
    'i32',
  );
  const rest = builder.multiplyAdd(builder.convert(quarters, steps.type), -span, builder.binary('mul', steps, 4));
  const angle = builder.binary('mul', builder.convert(rest, float), Math.PI / (2 * span));
  const square = builder.binary('mul', angle, angle);
  const series = (firstPower: number): Operand =>
    range(TERMS[float] - 1)
      .map((term) => builder.constant(float, (-1) ** (term + 1) / factorial(firstPower + 2 * term)))
      .reduceRight((sum, coefficient) => builder.multiplyAdd(sum, square, coefficient));
  const cos = builder.multiplyAdd(series(2), square, builder.constant(float, 1));
  const sin = builder.multiplyAdd(builder.binary('mul', series(3), square), angle, angle);
  const hasBit = (value: Operand, bit: number): Operand => builder.compare('notEqual', builder.and(value, bit), 0);
  const isOdd = hasBit(quarters, 1);
  const [re, im] = [builder.select(isOdd, sin, cos), builder.select(isOdd, cos, sin)];
  return [
    builder.select(hasBit(builder.add(quarters, 1), 2), builder.unary('neg', re), re),
    builder.select(hasBit(quarters, 2), im, builder.unary('neg', im)),
  ];
}

/** The divisor that splits these offsets into the fewest different multiples and remainders. */
function bestDivisor(offsets: readonly number[]): number {
  const count = (divisor: number): number =>
    new Set(offsets.map((offset) => offset % divisor)).size +
    new Set(offsets.map((offset) => Math.floor(offset / divisor))).size;
  return offsets.filter(Boolean).reduce((best, divisor) => (count(divisor) < count(best) ? divisor : best), 1);
}

/** The turn of each spot. `columnOf` gives a line's column, in a type that holds `span`. */
export function turnsAt(
  builder: TransformBuilder,
  spots: readonly Spot[],
  span: number,
  columnOf: (line: Operand) => Operand,
): Complex[] {
  const maths = new Butterflies(builder);
  const divisor = bestDivisor(spots.map(({ offset }) => offset));
  const rootOf = (line: Operand, position: Operand): Complex => {
    const column = columnOf(line);
    return rootAt(builder, builder.binary('mul', column, builder.convert(position, column.type)), span);
  };
  const fine = remembering(({ line, position }: Anchor) =>
    remembering((offset: number) => rootOf(line, builder.add(position, offset))),
  );
  const coarse = remembering((line: Operand) =>
    remembering((offset: number) => rootOf(line, builder.constant('i32', offset))),
  );
  return spots.map(({ anchor, offset }) => {
    const near = fine(anchor)(offset % divisor);
    return offset < divisor ? near : maths.product(near, coarse(anchor.line)(offset - (offset % divisor)));
  });
}
