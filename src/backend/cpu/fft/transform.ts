import type { Engine } from './engine.js';
import type { Offset } from './layout.js';

/** A forward complex DFT of one length, with its places in the plan's memory. */
export interface Transform {
  /** Fills the tables. It may use two slots, from `slots` on, as scratch. */
  prepare(engine: Engine, slots: Offset, pitch: number): void;
  /** Transforms `count` slots in order, and may spoil `from`. With more than one, `to` is the slot before `from`. */
  run(engine: Engine, from: Offset, to: Offset, pitch: number, count: number): void;
}
