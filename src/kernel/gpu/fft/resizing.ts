// Lines that change size by less than half in their own memory. Blocks take the lines in the order in which they start,
// from the tail if lines grow. So a block writes only over the input of blocks that are running or done, and waiting
// until those have read cannot deadlock. No data passes between blocks, so the flags need no fence.
import { SCRATCH } from '../arguments.js';
import type { Operand } from '../operand.js';
import type { TransformBuilder } from './builder.js';

const FLAG_BYTES = 4;
/** The results of one block cover the input of at most this many. */
const MOST_COVERED = 3;

/** A count of the blocks that have started, and a flag for each. */
export function progressBytes(blocks: number): number {
  return FLAG_BYTES * (1 + blocks);
}

/** How many blocks started before this one. */
export function drawTicket(builder: TransformBuilder): Operand {
  const access = { cell: 'i32', address: builder.sharedMemory() } as const;
  builder.when(builder.compare('equal', builder.thread(), 0), () => {
    builder.store(access, [builder.countUp(builder.parameter(SCRATCH, 'i64'))]);
  });
  builder.barrier();
  return builder.load(access, 1)[0]!;
}

function flagOf(builder: TransformBuilder, block: Operand): Operand {
  return builder.item(builder.parameter(SCRATCH, 'i64'), builder.add(block, 1), FLAG_BYTES);
}

export function announceRead(builder: TransformBuilder, block: Operand): void {
  builder.when(builder.compare('equal', builder.thread(), 0), () => builder.raiseFlag(flagOf(builder, block)));
}

export function waitUntilFree(builder: TransformBuilder, block: Operand): void {
  builder.when(builder.less(builder.thread(), MOST_COVERED), () => {
    const [source, target] = [builder.parameter('sourceLineBytes', 'i64'), builder.parameter('targetLineBytes', 'i64')];
    const start = builder.binary('mul', builder.convert(block, 'i64', true), target);
    const other = builder.add(
      builder.binary('divUnsigned', start, source),
      builder.convert(builder.thread(), 'i64', true),
    );
    const isCovered = builder.less(builder.binary('mul', other, source), builder.add(start, target));
    const exists = builder.less(other, builder.parameter('blocks', 'i64'));
    builder.when(builder.and(isCovered, exists), () => builder.awaitCount(flagOf(builder, other), 1));
  });
  builder.barrier();
}
