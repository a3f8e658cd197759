// Hands values from the threads that have them to those that need them, through shared memory.
import type { Access } from '../builder.js';
import type { Operand } from '../operand.js';
import { cellOf } from './banks.js';
import type { Complex, TransformBuilder } from './builder.js';
import type { Form } from './form.js';
import { remembering, type Anchor, type Spot } from './spots.js';

export interface Held {
  readonly spots: readonly Spot[];
  readonly values: readonly Complex[];
}

export class Exchange {
  /** Whether threads may still be reading. They may from the start: a ticket, or the last turn of a sum. */
  private inUse: boolean;

  constructor(
    private readonly builder: TransformBuilder,
    private readonly form: Form,
    /** Called once every thread of the block has used what it read from memory. */
    private afterFirstBarrier?: () => void,
  ) {
    this.inUse = form.resizing || form.summedRank > 0;
  }

  private meet(): void {
    this.builder.barrier();
    this.afterFirstBarrier?.();
    this.afterFirstBarrier = undefined;
  }

  /** For lines so short that their threads trade nothing. */
  meetAtLeastOnce(): void {
    if (!this.form.exchanges.some(Boolean)) this.meet();
  }

  /** `meanwhile` runs when no value is in a register, which is the time to ask for twiddles. */
  trade(number: number, from: Held, to: readonly Spot[], meanwhile?: () => void): Complex[] {
    const { builder, form } = this;
    const padding = form.exchanges[number]!;
    const cellBytes = builder.valueBytes / (form.byParts ? 2 : 1);
    const memory = builder.sharedMemory();
    const addressOf = remembering(({ line, position }: Anchor) => {
      const gaps = padding.gap ? builder.divide(position, padding.period)[0] : builder.constant('i32', 0);
      const start = builder.item(memory, line, padding.lineStep * cellBytes);
      return builder.item(start, builder.multiplyAdd(gaps, padding.gap, position), padding.positionStep * cellBytes);
    });
    const accessTo = ({ anchor, offset }: Spot): Access => {
      return { cell: builder.float, address: addressOf(anchor), offset: cellOf(padding, offset) * cellBytes };
    };
    const turn = (parts: readonly number[]): Operand[][] => {
      if (this.inUse) builder.barrier();
      this.inUse = true;
      const accesses = from.spots.map(accessTo);
      builder.eachWhere(
        from.spots.map(({ owned }) => owned),
        (index) =>
          builder.store(
            accesses[index]!,
            parts.map((part) => from.values[index]![part]!),
          ),
      );
      const isLast = parts.includes(1);
      if (isLast) meanwhile?.();
      if (isLast) this.meet();
      else builder.barrier();
      return to.map((spot) => builder.load(accessTo(spot), parts.length));
    };
    if (!form.byParts) return turn([0, 1]).map(([re, im]) => [re!, im!]);
    const [res, ims] = [turn([0]), turn([1])];
    return res.map(([re], index) => [re!, ims[index]![0]!]);
  }
}
