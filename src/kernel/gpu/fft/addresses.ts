// Where the elements of a spot lie in each operand.
import { itemSize, type DType } from '../../../core/dtype.js';
import type { Access } from '../builder.js';
import { accessTo } from '../elements.js';
import type { StrideKind } from '../layout.js';
import type { Operand } from '../operand.js';
import type { TransformBuilder } from './builder.js';
import type { Form, OperandForm } from './form.js';
import { stepName, type Lines } from './lines.js';
import { remembering, type Anchor, type Spot } from './spots.js';

interface Indexed {
  readonly name: string;
  readonly step: StrideKind;
}

export interface Stored extends Indexed, OperandForm {
  readonly dtype: DType;
  readonly addressAt: (anchor: Anchor) => Operand;
}

/** A spot stands for `width` neighbouring elements. */
export class Addresses {
  constructor(
    private readonly builder: TransformBuilder,
    private readonly lines: Lines,
    private readonly width: 1 | 2,
    private readonly index: Form['index'],
  ) {}

  private stepOf({ name, step }: Indexed): Operand {
    const { builder, index } = this;
    return step === 'any' ? builder.parameter(stepName(name), index) : builder.constant(index, step);
  }

  /** Moves an address, or with `size` 1 an offset, `count` elements along its line. */
  private advanced(start: Operand, operand: Indexed, count: Operand, size: number): Operand {
    const { builder } = this;
    if (operand.step === 0) return start;
    if (operand.step === 1) return builder.item(start, count, size);
    if (count.known !== undefined) return builder.item(start, this.stepOf(operand), Number(count.known) * size);
    return builder.item(start, builder.binary('mul', builder.convert(count, this.index), this.stepOf(operand)), size);
  }

  stored(name: string, form: OperandForm, dtype: DType): Stored {
    const { builder, lines, width } = this;
    const startOf = remembering((line: Operand) =>
      builder.item(builder.parameter(name, 'i64'), lines(line).offsetIn(name), itemSize(dtype)),
    );
    const addressAt = remembering(({ line, position }: Anchor) =>
      this.advanced(startOf(line), { name, ...form }, position, width * itemSize(dtype)),
    );
    return { name, ...form, dtype, addressAt };
  }

  accessAt(operand: Stored, { anchor, offset }: Spot, element: number, onlyIf?: Operand): Access {
    const { dtype, step, addressAt, caching } = operand;
    const count = offset * this.width + element;
    if (step !== 'any' || count === 0)
      return { ...accessTo(dtype, addressAt(anchor), onlyIf, step ? count : 0), caching };
    const address = this.advanced(addressAt(anchor), operand, this.builder.constant('i32', count), itemSize(dtype));
    return { ...accessTo(dtype, address, onlyIf), caching };
  }

  offsetAt(operand: Indexed, { anchor, offset }: Spot, element: number): Operand {
    const { builder, width } = this;
    const count = builder.multiplyAdd(anchor.position, width, builder.constant('i32', offset * width + element));
    return this.advanced(this.lines(anchor.line).offsetIn(operand.name), operand, count, 1);
  }

  /** Takes the first way where each pair of these operands can move in one instruction, and else the second. */
  inPairsOrNot(operands: readonly Stored[], spots: readonly Spot[], move: (paired: boolean) => Operand[]): Operand[] {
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

  isPairable({ step, dtype }: Stored): boolean {
    return this.width === 2 && step === 1 && itemSize(dtype) <= 8;
  }
}
