// One thread's part in a sweep. Its states are flat lists: the parts of one line's state, then those of the next.
import type { Machine } from '../arithmetic.js';
import type { Expression } from '../description.js';
import type { Reducer } from '../reductions.js';
import { SCRATCH } from './arguments.js';
import { Batcher, type Site } from './batch.js';
import type { Builder } from './builder.js';
import { butterfly, type Meeting } from './butterfly.js';
import { Indexer } from './layout.js';
import { cut, range } from './lists.js';
import type { Operand } from './operand.js';
import { cellBytes, loadCells, storeCells } from './cells.js';
import { linesInPack, THREADS, type SweepForm } from './sweep.js';
import type { Workload } from './workload.js';

export type States = Operand[];

/** What one pack of lines keeps in scratch memory for each segment. */
export function recordBytes(form: SweepForm, state: readonly Machine[]): number {
  return linesInPack(form) * state.length * cellBytes(state);
}

export class Lane {
  readonly batcher: Batcher;
  /** Of the first position of this thread's lines. */
  readonly origin: Site;
  /** Among the threads that share its lines. */
  readonly number: Operand;
  readonly indexer: Indexer;
  private readonly lanes: Operand;
  private readonly neighbours: Operand;
  private readonly line: Operand;

  constructor(
    private readonly builder: Builder,
    workload: Workload,
    private readonly form: SweepForm,
    private readonly reducer: Reducer<Operand>,
  ) {
    const indexer = (this.indexer = new Indexer(builder, form.layout));
    this.batcher = new Batcher(builder, indexer, workload, form.packing);
    const neighbourBits = builder.parameter('neighbourBits', 'i32');
    const laneBits = builder.parameter('laneBits', 'i32');
    this.neighbours = builder.binary('shiftLeft', builder.constant('i32', 1), neighbourBits);
    this.lanes = builder.binary('shiftLeft', builder.constant('i32', 1), laneBits);
    const thread = builder.thread();
    const neighbour = builder.and(thread, builder.add(this.neighbours, -1));
    const above = builder.binary('shiftRightUnsigned', thread, neighbourBits);
    this.number = indexer.widen(builder.and(above, builder.add(this.lanes, -1)));
    const lineInBlock = builder.multiplyAdd(
      builder.binary('shiftRightUnsigned', above, laneBits),
      this.neighbours,
      neighbour,
    );
    const linesInBlock = builder.binary('shiftRightUnsigned', builder.constant('i32', THREADS), laneBits);
    this.line = builder.multiplyAdd(
      indexer.widen(builder.block('x')),
      indexer.widen(linesInBlock),
      indexer.widen(lineInBlock),
    );
    const indices = this.batcher.indicesOf(this.line, range(form.outerRank));
    const inside = builder.less(this.line, indexer.setting('lines'));
    this.origin = { offsets: indexer.offsets(indices), inside, index: indices.get(form.outerRank - 1)! };
  }

  /** Which segment this block has, and the packs that it starts at and ends before. */
  segment(): { number: Operand; start: Operand; end: Operand } {
    const { builder, indexer } = this;
    const number = indexer.widen(builder.block('y'));
    const length = indexer.setting('segmentLength');
    const start = builder.binary('mul', number, length);
    return { number, start, end: builder.lesser(builder.add(start, length), indexer.setting('positions')) };
  }

  /** The states of nothing, for a pack of lines. */
  empty(): States {
    return range(linesInPack(this.form)).flatMap(() => this.reducer.identity());
  }

  combine(a: States, b: States): States {
    const count = a.length / this.reducer.state.length;
    const others = cut(b, count);
    return cut(a, count).flatMap((state, index) => this.reducer.combine(state, others[index]!));
  }

  /** Folds the batches from `start` to before `end`. All threads of a block go round equally often. */
  overBatches(start: Operand, end: Operand, first: States, step: (states: States, sites: Site[]) => States): States {
    const { builder, indexer, form, origin } = this;
    const lanes = indexer.widen(this.lanes);
    const innerAxes = range(form.layout.patterns[0]!.length).slice(form.outerRank);
    const siteAt = (position: Operand): Site => {
      const indices = this.batcher.indicesOf(position, innerAxes);
      return {
        offsets: indexer.offsets(indices, origin.offsets),
        inside: builder.and(origin.inside, builder.less(position, end)),
        index: indices.get(form.packing.axis) ?? origin.index,
      };
    };
    return builder.fold(start, end, builder.binary('mul', lanes, form.packing.packs), first, (states, batch) => {
      const own = builder.add(batch, this.number);
      return step(
        states,
        range(form.packing.packs).map((pack) => siteAt(builder.multiplyAdd(lanes, pack, own))),
      );
    });
  }

  /** The state of each element of each site. `expressions` are a value and, for some reductions, its place. */
  lift(expressions: readonly Expression[], sites: readonly Site[]): States[][] {
    const { builder, batcher, reducer } = this;
    return batcher.evaluate(expressions, sites).map((pack, number) =>
      pack.map(([value, place], element) => {
        const present = batcher.has(sites[number]!, element);
        const identity = reducer.identity();
        return reducer.lift(value!, place?.[0]).map((part, index) => builder.select(present, part, identity[index]!));
      }),
    );
  }

  private pairwise(terms: readonly States[]): States {
    if (terms.length === 1) return terms[0]!;
    return this.combine(this.pairwise(terms.slice(0, terms.length / 2)), this.pairwise(terms.slice(terms.length / 2)));
  }

  /** What this block's segment comes to, in every lane. */
  reduceSegment(expressions: readonly Expression[]): States {
    const { builder } = this;
    const { start, end } = this.segment();
    const run = this.indexer.setting('runLength');
    const addBatch = (states: States, sites: Site[]): States => {
      const packs = this.lift(expressions, sites);
      return this.combine(
        states,
        this.pairwise(linesInPack(this.form) > 1 ? packs.map((pack) => pack.flat()) : packs.flat()),
      );
    };
    const own = builder.fold(start, end, run, this.empty(), (states, from) => {
      return this.combine(
        states,
        this.overBatches(from, builder.lesser(builder.add(from, run), end), this.empty(), addBatch),
      );
    });
    return this.total(own);
  }

  private recordOf(segment: Operand): Operand {
    const { builder } = this;
    const record = builder.multiplyAdd(segment, this.indexer.setting('lines'), this.line);
    return builder.item(builder.parameter(SCRATCH, 'i64'), record, recordBytes(this.form, this.reducer.state));
  }

  /** Runs `action` in one lane of each pack of lines. */
  once(action: () => void): void {
    this.builder.when(this.builder.and(this.origin.inside, this.builder.compare('equal', this.number, 0)), action);
  }

  saveSegment(states: States): void {
    storeCells(this.builder, this.recordOf(this.segment().number), cellBytes(this.reducer.state), states);
  }

  /** What the first `count` saved segments come to, in every lane. */
  reduceSaved(count: Operand): States {
    const { builder, indexer } = this;
    const types = this.empty().map(({ type }) => type);
    const end = builder.select(this.origin.inside, count, builder.constant(count.type, 0));
    const own = builder.fold(this.number, end, indexer.widen(this.lanes), this.empty(), (states, segment) => {
      return this.combine(states, loadCells(builder, this.recordOf(segment), cellBytes(this.reducer.state), types));
    });
    return this.total(own);
  }

  /** Lets the lanes of each line meet. */
  exchange(first: Operand[], shown: number, meet: Meeting): Operand[] {
    const end = this.builder.binary('mul', this.neighbours, this.lanes);
    return butterfly(this.builder, { nearest: this.neighbours, end }, first, shown, meet);
  }

  private total(own: States): States {
    return this.exchange(own, own.length, (states, other) => this.combine(states, other));
  }
}
