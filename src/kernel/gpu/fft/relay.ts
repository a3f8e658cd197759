// Several passes over lines too long for the chip, in one launch. Piece by piece, blocks of the first pass fill a ring
// of scratch memory, and blocks of each later pass follow a few pieces behind, while the ring is still in the card's
// cache. Blocks take their work in the order in which they start, and wait only for earlier ones, which cannot deadlock.
import { roundUp } from '../../../core/size.js';
import { inputName, SCRATCH, targetName, type Settings } from '../arguments.js';
import { WARP, type Entry } from '../builder.js';
import { Indexer, stepSettings } from '../layout.js';
import { range } from '../lists.js';
import type { Operand } from '../operand.js';
import type { Program } from '../program.js';
import { TransformBuilder } from './builder.js';
import type { Pass } from './convolution.js';
import { threadsOf } from './form.js';
import { drawTicket } from './resizing.js';

/** One thread waits for each piece of the ring. */
export const MOST_RING_PIECES = WARP;
/** Each counter has a sector of memory to itself. */
const COUNTER_BYTES = 32;
const RING_ALIGNMENT = 512;
/** The values and the imaginary parts of either end. */
const ENDS = [0, 1];

export interface Ring {
  readonly pieces: number;
  readonly pieceBytes: number;
  /** By how many pieces each pass follows the one before. */
  readonly lag: number;
}

/** In bytes, from one row of pieces to the next, and from one piece of a row to the next. */
type Steps = readonly [down: number, across: number];

/** The pieces of one launch. */
export interface Course {
  readonly rows: number;
  readonly across: number;
  readonly source: Steps;
  readonly target: Steps;
  /** Whether a piece's results may lie on the source of any piece before it. */
  readonly overwritesEarlier: boolean;
}

/** Scratch memory starts with a count of the blocks that have started, and one for each pass and piece of the ring. */
export function counterBytes(passes: number): number {
  return roundUp(COUNTER_BYTES * (1 + passes * MOST_RING_PIECES), RING_ALIGNMENT);
}

function blockThreads(passes: readonly Pass[]): number {
  return Math.max(WARP, ...passes.map(({ form }) => threadsOf(form)));
}

/** No pass gets fewer registers than it would have alone. */
export function residentBlocks(passes: readonly Pass[]): number {
  const warpsOf = (threads: number): number => Math.ceil(threads / WARP);
  const warps = Math.min(...passes.map(({ form }) => form.residentBlocks * warpsOf(threadsOf(form))));
  return Math.max(1, Math.floor(warps / warpsOf(blockThreads(passes))));
}

/** A round has the blocks of one piece for each pass. */
export function roundBlocks(passes: readonly Pass[]): number {
  return passes.reduce((sum, { blocks }) => sum + blocks, 0);
}

class RelayWriter {
  private readonly builder: TransformBuilder;
  private readonly indexer: Indexer;

  constructor(private readonly passes: readonly Pass[]) {
    const sharedBytes = Math.max(4, ...passes.map(({ form }) => form.sharedBytes));
    this.builder = new TransformBuilder(passes[0]!.float, blockThreads(passes), residentBlocks(passes), sharedBytes);
    this.indexer = new Indexer(this.builder, { index: 'i32', patterns: [], inputs: [], counters: [], targets: [] });
  }

  /** By the blocks of a round, the pieces of a row, or the pieces of the ring. */
  private divide(count: Operand, by: 1 | 2 | 3): [quotient: Operand, remainder: Operand] {
    const parts = this.indexer.split(count, [0, by], () => 1);
    return [parts.get(0)!, parts.get(by)!];
  }

  /** Where the blocks of a pass count themselves that are done with a piece's part of the ring. */
  private counterOf(pass: number, slot: Operand): Operand {
    const { builder } = this;
    const index = builder.add(slot, 1 + pass * MOST_RING_PIECES);
    return builder.item(builder.parameter(SCRATCH, 'i64'), index, COUNTER_BYTES);
  }

  /** Each of the first `count` threads waits for one piece, from `latest` back. A barrier must follow. */
  private waitFor(pass: number, latest: Operand, count: Operand): void {
    const { builder, indexer } = this;
    const piece = builder.binary('sub', latest, builder.thread());
    const exists = builder.compare('lessEqual', builder.constant('i32', 0), piece);
    builder.when(builder.and(builder.less(builder.thread(), count), exists), () => {
      const [lap, slot] = this.divide(piece, 3);
      const blocks = builder.binary('mul', builder.add(lap, 1), indexer.setting(`pass${pass}_blocks`));
      builder.acquire(this.counterOf(pass, slot), blocks);
    });
  }

  /** The addresses of a piece in the source or the target, by the names that a pass knows them by. */
  private endOf(end: 'source' | 'target', piece: Operand): [string, Operand][] {
    const { builder } = this;
    const offset = this.divide(piece, 2).reduce(
      (sum, index, axis) =>
        builder.multiplyAdd(builder.convert(index, 'i64'), builder.parameter(`${end}Step${axis}`, 'i64'), sum),
      builder.constant('i64', 0),
    );
    const names = ENDS.map(end === 'source' ? inputName : targetName);
    return names.map((name) => [name, builder.add(builder.parameter(name, 'i64'), offset)]);
  }

  private writePass(index: number, piece: Operand, block: Operand): void {
    const { builder, indexer, passes } = this;
    const [pass, opens, closes] = [passes[index]!, index === 0, index === passes.length - 1];
    if (!opens) this.waitFor(index - 1, piece, indexer.setting('awaited'));
    builder.barrier();
    if (threadsOf(pass.form) < builder.threads)
      builder.exitUnless(builder.less(builder.thread(), threadsOf(pass.form)));

    const [, slot] = this.divide(piece, 3);
    const ring = builder.multiplyAdd(
      builder.convert(slot, 'i64'),
      builder.parameter('pieceBytes', 'i64'),
      builder.add(builder.parameter(SCRATCH, 'i64'), counterBytes(passes.length)),
    );
    const addresses = new Map([
      ...(opens ? this.endOf('source', piece) : [[inputName(0), ring] as const]),
      ...(closes ? this.endOf('target', piece) : [[targetName(0), ring] as const]),
    ]);
    const counter = this.counterOf(index, slot);
    const announce = (): void =>
      builder.when(builder.compare('equal', builder.thread(), 0), () => builder.release(counter));
    const before = builder.binary('sub', piece, indexer.setting('steps3'));
    const waitForRing = (): void =>
      builder.withParameters(undefined, () => this.waitFor(passes.length - 1, before, builder.constant('i32', 1)));

    builder.withParameters(
      (name) => addresses.get(name) ?? (name in pass.settings ? `pass${index}_${name}` : name),
      // The last pass is done with the ring once it has read, and a fence there has no stores to wait for.
      () => pass.write(builder, block, opens ? { afterLoad: waitForRing } : closes ? { afterRead: announce } : {}),
    );
    if (closes) return;
    builder.barrier();
    announce();
  }

  write(): Entry {
    const { builder, indexer, passes } = this;
    const [round, place] = this.divide(drawTicket(builder), 1);
    let [piece, block] = [round, place];
    for (const index of passes.keys()) {
      const blocks = indexer.setting(`pass${index}_blocks`);
      const exists = builder.compare('lessUnsigned', piece, indexer.setting('pieces'));
      builder.when(builder.and(builder.compare('lessUnsigned', block, blocks), exists), () => {
        this.writePass(index, piece, block);
        builder.exitUnless(builder.constant('bool', false));
      });
      [piece, block] = [builder.binary('sub', piece, indexer.setting('lag')), builder.binary('sub', block, blocks)];
    }
    return builder.finish();
  }
}

/** The passes are planned for one piece. Each launch needs zeros in the first `counterBytes` of its scratch memory. */
export function planRelay(passes: readonly Pass[], ring: Ring, course: Course): Program {
  const pieces = course.rows * course.across;
  const settings: Settings = {
    ...stepSettings({ index: 'i32' }, [1, roundBlocks(passes), course.across, ring.pieces]),
    pieces,
    pieceBytes: ring.pieceBytes,
    lag: ring.lag,
    awaited: course.overwritesEarlier ? ring.pieces : 1,
  };
  for (const axis of range(2)) {
    settings[`sourceStep${axis}`] = course.source[axis]!;
    settings[`targetStep${axis}`] = course.target[axis]!;
  }
  passes.forEach((pass, index) => {
    for (const [name, value] of Object.entries(pass.settings)) settings[`pass${index}_${name}`] = value;
  });
  const rounds = pieces + (passes.length - 1) * ring.lag;
  return {
    module: {
      key: `relay ${passes.map(({ key }) => key).join(' ')}`,
      generate: () => [new RelayWriter(passes).write()],
    },
    launches: [{ entry: 0, blocks: [rounds * roundBlocks(passes), 1], settings }],
    scratchBytes: counterBytes(passes.length) + ring.pieces * ring.pieceBytes,
  };
}
