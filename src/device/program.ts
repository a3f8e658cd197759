// Runs a schedule: each step is one operation, and an array that was made on the way goes as soon as it has served.
import { byteLengthOf, elementCount, sameShape } from '../core/shape.js';
import { itemSize } from '../core/dtype.js';
import type { Engine } from './engine.js';
import { directPass, inPlacePass, planOf, type KernelPass } from './kernel-pass.js';
import { dispose, openIn, openNew, openView, type Home, type Opened } from './opened.js';
import { consumedBy, runOperation, warnNotReused } from './operation.js';
import type { Launch } from './terms/launch.js';
import { schedule, type Schedule, type Step } from './terms/schedule.js';
import { byteOffsetOf, type Stored, type Term, type TransformSource } from './terms/term.js';

export interface ProgramCall {
  readonly call: string;
  readonly home: Home;
  /** No array comes twice. */
  readonly operands: readonly Opened[];
  /** The position of the operand that the call takes over. */
  readonly consumed: number | undefined;
  /** The positions of those that it could have been given. */
  readonly consumable: readonly number[];
  readonly name: string | undefined;
}

/** More than a call can have. With it, a scratch limit and an array's number make one key. */
const MOST_ARRAYS = 2 ** 24;

/** The arrays of one run, by number. */
type Arrays = (Opened | undefined)[];

function isSameArray({ view }: Opened, term: Stored): boolean {
  return view.contiguous && view.dtype === term.dtype && sameShape(view.shape, term.shape) && byteOffsetOf(term) === 0;
}

/** The view that a term stands for, given the array that it reads. */
export function viewFor(base: Opened, term: Stored): Opened {
  return openView(base, { ...term, offset: byteOffsetOf(term) / itemSize(term.dtype) }, term.dtype);
}

/** It holds no memory, and serves every call whose operands have the same dtypes, shapes and strides. */
export class Program {
  readonly schedule: Schedule;
  private readonly passes: Map<number, KernelPass>[];

  constructor(
    private readonly engine: Engine,
    terms: readonly Term[],
    private readonly operandCount: number,
    consumed?: number,
  ) {
    const canRun = (launch: Launch): boolean => planOf(engine, launch) !== undefined;
    this.schedule = schedule(terms, { argumentCount: operandCount, consumed, canRun });
    this.passes = this.schedule.steps.map(() => new Map<number, KernelPass>());
  }

  /** `scratchLimit` is 0 out of place. */
  private passFor(index: number, source: number, sourceBytes: number, scratchLimit: number): KernelPass {
    const { launches, makes } = this.schedule.steps[index]!;
    const key = scratchLimit * MOST_ARRAYS + source;
    let pass = this.passes[index]!.get(key);
    if (pass) return pass;
    const target = makes[0]!;
    const sides = { source, target: target.array };
    const unit = { results: 1, sourceBytes: sourceBytes / elementCount(target.shape) };
    pass =
      scratchLimit > 0
        ? inPlacePass(this.engine, launches[0]!, sides, unit, scratchLimit)
        : directPass(this.engine, launches, sides, byteLengthOf(target));
    this.passes[index]!.set(key, pass);
    return pass;
  }

  /** The array whose memory a step's result should take: the caller's, or else one that was made on the way. */
  private spentBy({ ends, reads }: Step, consumed: number | undefined): number | undefined {
    if (consumed !== undefined && ends.includes(consumed)) return consumed;
    return ends.find((array) => array >= this.operandCount && reads.get(array) === undefined);
  }

  private runKernels(
    index: number,
    arrays: Arrays,
    { call, home, operands, consumed, consumable, name }: ProgramCall,
  ): Opened {
    const step = this.schedule.steps[index]!;
    const { reads, makes } = step;
    const { shape, dtype, array: target } = makes[0]!;
    const spent = this.spentBy(step, consumed);
    const source = spent ?? (reads.has(0) ? 0 : (reads.keys().next().value ?? target));
    const input = arrays[source] ?? openIn(home, undefined, { shape: [0], dtype, name });
    const others = [];
    const alternatives = [];
    for (const [array, obstacle] of reads) {
      if (array === source) continue;
      others.push(arrays[array]!.view);
      if (!obstacle && consumable.includes(array) && step.ends.includes(array)) alternatives.push(arrays[array]!.view);
    }
    try {
      const alsoWrites = makes.slice(1).map((made) => {
        return (arrays[made.array] = openNew(call, home, { ...made, name, madeBy: call })).view;
      });
      const addresses = arrays.map((array) => array?.view.address ?? 0);
      const isFolded = step.launches[0]?.description.kind === 'transform';
      const offered = source === spent || (consumable.includes(source) && step.ends.includes(source));
      return runOperation({
        call,
        input,
        others,
        alternatives,
        alsoWrites,
        consume: spent !== undefined,
        spares: index < this.passes.length - 1,
        // A transform is folded out of place only where that holds no more than the steps would in place.
        quiet: !offered || source >= this.operandCount || (isFolded && operands[source]!.view.contiguous),
        obstacle: reads.get(source),
        name,
        shape,
        dtype,
        passes: (inPlace, limit) => [this.passFor(index, source, input.view.bytes, inPlace ? limit : 0)(addresses)],
      });
    } finally {
      if (source === target) dispose(input);
    }
  }

  private runTransform(step: Step, source: TransformSource, arrays: Arrays, call: ProgramCall): Opened {
    const { numberOf } = this.schedule;
    const first = numberOf(source.operands[0]!.source);
    const views: Opened[] = [];
    const operands = source.operands.map((term) => {
      const base = arrays[numberOf(term.source)]!;
      return isSameArray(base, term) ? base : views[views.push(viewFor(base, term)) - 1]!;
    });
    const mayTake = step.ends.includes(first) && (first === call.consumed || first >= this.operandCount);
    const isPart = operands[0]!.view.bytes < arrays[first]!.view.bytes;
    const obstacle = step.reads.get(first) ?? (isPart ? 'only a part of it is read' : undefined);
    const consume = mayTake && !obstacle;
    if (mayTake && obstacle && first === call.consumed) warnNotReused(call.call, arrays[first]!, obstacle);
    if (consume && operands[0] !== arrays[first]) dispose(arrays[first]!, consumedBy(call.call));
    try {
      return source.transform.run(operands, consume);
    } finally {
      for (const view of views) dispose(view);
    }
  }

  run(call: ProgramCall): Opened[] {
    const { steps, results, numberOf } = this.schedule;
    const { operands, consumed } = call;
    const arrays: Arrays = [...operands];
    try {
      steps.forEach((step, index) => {
        arrays[step.makes[0]!.array] = step.transform
          ? this.runTransform(step, step.transform, arrays, call)
          : this.runKernels(index, arrays, call);
        for (const array of step.ends) if (array >= this.operandCount) dispose(arrays[array]!);
      });
      const handed: Opened[] = [];
      for (const term of results) {
        const [number, array] = [numberOf(term.source), arrays[numberOf(term.source)]!];
        const isOwn = number >= this.operandCount && isSameArray(array, term) && !handed.includes(array);
        handed.push(isOwn ? array : viewFor(array, term));
      }
      for (const array of handed) if (arrays.includes(array)) arrays[arrays.indexOf(array)] = undefined;
      if (consumed !== undefined) dispose(operands[consumed]!, consumedBy(call.call));
      return handed;
    } finally {
      for (let number = this.operandCount; number < arrays.length; number++)
        if (arrays[number]) dispose(arrays[number]!);
    }
  }
}
