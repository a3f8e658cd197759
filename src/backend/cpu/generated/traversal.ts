// One kernel on one walk, as a thread sees it: the tile at hand, and the operands that pass through it.
import { partDType } from '../../../core/dtype.js';
import type { Plane } from '../../../kernel/cpu/arena.js';
import type { KernelFunctions } from '../../../kernel/cpu/generate.js';
import type { Layout } from '../../../kernel/cpu/layout.js';
import { product, type Schedule } from '../../../kernel/cpu/schedule.js';
import type { ScalarValue } from '../../../kernel/description.js';
import type { KernelArguments } from '../../kernels.js';
import type { Arena } from './arena.js';
import { fetch } from './fetch.js';
import { ArrayOperand, CounterOperand } from './operands.js';
import { Tile } from './tile.js';

function writeScalar(view: DataView, { start, dtype }: Plane, value: ScalarValue): void {
  if (typeof value === 'bigint') {
    view.setBigInt64(start, value, true);
    return;
  }
  const parts = typeof value === 'number' ? [value] : [value.re, value.im];
  parts.forEach((part, index) => {
    if (partDType(dtype) === 'float32') view.setFloat32(start + 4 * index, part, true);
    else view.setFloat64(start + 8 * index, part, true);
  });
}

export class Traversal {
  readonly tile: Tile;
  private readonly elements: number;
  private readonly inputs: (ArrayOperand | undefined)[];
  private readonly counters: CounterOperand[];
  private readonly targets: ArrayOperand[];
  private readonly indexFunctions: ((count: number) => void)[];

  constructor(
    readonly arena: Arena,
    readonly functions: KernelFunctions,
    readonly layout: Layout,
    readonly schedule: Schedule,
  ) {
    const { shape, inputs, counters, targets } = schedule.walk;
    const elements = (this.elements = product(shape));
    this.tile = new Tile(schedule);
    this.inputs = layout.inputs.map(
      (plane, slot) => plane && new ArrayOperand(arena, plane, inputs[slot]!, false, elements),
    );
    this.counters = layout.counters.map((plane, slot) => new CounterOperand(arena, plane, counters[slot]!));
    this.targets = layout.targets.map((plane, slot) => new ArrayOperand(arena, plane, targets[slot]!, true, elements));
    this.indexFunctions = layout.gathers.map((_, number) => functions[`indices${number}`]!);
  }

  /** Comes first in every piece. */
  begin({ scalars }: KernelArguments): void {
    this.layout.scalars.forEach((plane, slot) => writeScalar(this.arena.view, plane, scalars[slot]!));
    for (const input of this.inputs) input?.forget();
  }

  /** Fills all the planes that the kernel reads. */
  read({ inputs }: KernelArguments): void {
    const { tile, arena } = this;
    const { gathers, indices } = this.layout;
    const count = tile.rows * tile.columns;
    this.inputs.forEach((input, slot) => input?.read(tile, inputs[slot]!));
    for (const counter of this.counters) counter.read(tile);
    gathers.forEach((gather, number) => {
      this.indexFunctions[number]!(count);
      fetch(arena, inputs[gather.slot]!, indices!, gather, count, this.elements);
    });
  }

  write({ targets }: KernelArguments): void {
    this.targets.forEach((target, slot) => target.write(this.tile, targets[slot]!));
  }
}
