// The loops of a plan whose rounds do not depend on each other. Every thread lays the plan out for itself, in the same
// order, so a loop's number means the same to all of them.
import type { Engine } from './engine.js';

/** Enough values that a piece outweighs waking a thread for it. */
export const PIECE_VALUES = 2 ** 15;

export interface StageJob {
  readonly stage: number;
  readonly input: unknown;
  readonly length: number;
  readonly step: number;
}

/** Does the rounds from `first` up to `end`. On another thread it gets a clone of the input. */
type Body<Input> = (engine: Engine, input: Input, first: number, end: number) => void;

/** Does `length` rounds, in pieces of `step`. */
export type Stage<Input> = (engine: Engine, input: Input, length: number, step: number) => void;

export class Stages {
  /** Hands a loop to all threads. Only the calling thread has it, and only outside such a loop. */
  share: ((job: StageJob, pieces: number) => void) | undefined;
  private readonly bodies: Body<never>[] = [];

  add<Input>(body: Body<Input>): Stage<Input> {
    const stage = this.bodies.push(body) - 1;
    return (engine, input, length, step) => {
      const { share } = this;
      if (!share || length <= step) {
        body(engine, input, 0, length);
        return;
      }
      this.share = undefined;
      try {
        share({ stage, input, length, step }, Math.ceil(length / step));
      } finally {
        this.share = share;
      }
    };
  }

  runPiece(engine: Engine, { stage, input, length, step }: StageJob, piece: number): void {
    this.bodies[stage]!(engine, input as never, piece * step, Math.min(length, (piece + 1) * step));
  }
}
