// The passes of Bluestein's method. A padded line that is too long for the chip is a grid: its columns are transformed
// and turned, its rows go there and back, and its columns are turned and transformed back. A convolution does not care
// in which order the bins lie, so nothing is transposed. Rows that are still too long are grids again.
import { isComplex, itemSize, partDType } from '../../../core/dtype.js';
import { elementCount } from '../../../core/shape.js';
import type { Expression, Strides, TransformKernel } from '../../../kernel/description.js';
import { planConvolution, type Convolution } from '../../../kernel/gpu/fft/convolution.js';
import { binCount, type Chip } from '../../../kernel/gpu/fft/form.js';
import type { TransformProgram } from '../../../kernel/gpu/fft/plan.js';
import { range } from '../../../kernel/gpu/lists.js';
import { pickAxes } from '../../../kernel/walk.js';
import { complexDType, type FftProblem } from '../../fft.js';
import { directed, input, operation, result } from './expressions.js';

/** The inputs of every pass. The turn of a column is the product of a coarse and a fine one. */
export const SLOT = { values: 0, imaginaryParts: 1, chirp: 2, gains: 3, coarseTurns: 4, fineTurns: 5 } as const;
/** After those of `scalarsOf`: the bins of a half spectrum that have no mirror, and a half and a zero. */
const SCALAR = { firstEdge: 3, lastEdge: 4, half: 5, zero: 6 } as const;

/** The padded line: the heights of its grids, outermost first, and then the length of the innermost rows. */
export type Sides = readonly number[];

/** Some of a problem's lines. In scratch memory they lie as (slabs, padded length, pitch). */
export interface Piece {
  readonly slabs: number;
  readonly lanes: number;
  readonly pitch: number;
}

export interface ChirpPass {
  readonly program: TransformProgram | undefined;
  /** Which grid it works on, or the innermost rows. */
  readonly level: number;
}

/** Of each line's values. */
export interface Counts {
  readonly reads: number;
  readonly writes: number;
}

export function countsOf({ kind, n, sourceLength }: FftProblem): Counts {
  return {
    reads: Math.min(sourceLength, kind === 'toReal' ? binCount(n) : n),
    writes: kind === 'fromReal' ? binCount(n) : n,
  };
}

/** The columns of a grid, as groups that share a coarse turn. */
export function columnsOf(sides: Sides, level: number): { groups: number; groupSize: number } {
  const width = elementCount(sides.slice(level + 1));
  const groupSize = 2 ** Math.ceil(Math.log2(width) / 2);
  return { groups: width / groupSize, groupSize };
}

export function edgeScalars({ n }: FftProblem): (number | bigint)[] {
  return [0n, BigInt(n % 2 === 0 ? n / 2 : 0), 0.5, 0];
}

/** A real line is twice the real part of the transform of its half spectrum, where bins without a mirror count half. */
function withHalvedEdges(value: Expression): Expression {
  const real = partDType(value.dtype);
  const bin: Expression = { kind: 'cast', dtype: 'int32', of: { kind: 'counter', slot: 0, dtype: 'int64' } };
  const isAt = (slot: number): Expression => operation('equal', 'bool', bin, { kind: 'scalar', slot, dtype: 'int32' });
  const isEdge = operation('logicalOr', 'bool', isAt(SCALAR.firstEdge), isAt(SCALAR.lastEdge));
  const half = operation('mul', real, operation('real', real, value), {
    kind: 'scalar',
    slot: SCALAR.half,
    dtype: real,
  });
  const edge = operation('complex', value.dtype, half, { kind: 'scalar', slot: SCALAR.zero, dtype: real });
  return operation('where', value.dtype, isEdge, edge, value);
}

function times(a: Expression, b: Expression): Expression {
  return operation('mul', a.dtype, a, b);
}

function chirpedSource({ kind, precision, sourceDType, planar }: FftProblem): Expression {
  const complex = complexDType(precision);
  const real = partDType(complex);
  const value =
    planar === 'source'
      ? operation('complex', complex, input(SLOT.values, real), input(SLOT.imaginaryParts, real))
      : input(SLOT.values, sourceDType, complex);
  const weighed = kind === 'toReal' ? withHalvedEdges(value) : value;
  return times(isComplex(sourceDType) ? directed(weighed) : weighed, input(SLOT.chirp, complex));
}

function chirpedResult({ kind, precision }: FftProblem): Expression {
  const complex = complexDType(precision);
  const value = times({ kind: 'reduced', dtype: complex }, input(SLOT.chirp, complex));
  return kind === 'toReal'
    ? result(partDType(complex), operation('real', partDType(complex), value))
    : result(complex, value);
}

/** Which arrays a pass has at its ends: the problem's, or else scratch memory. */
interface Ends {
  readonly opens: boolean;
  readonly closes: boolean;
}

class Passes {
  private readonly plain: Expression;
  private readonly reduced: Expression;

  constructor(
    private readonly chip: Chip,
    private readonly problem: FftProblem,
    private readonly sides: Sides,
    private readonly piece: Piece,
  ) {
    this.plain = input(SLOT.values, complexDType(problem.precision));
    this.reduced = { kind: 'reduced', dtype: this.plain.dtype };
  }

  /** Its axes are slabs, the rows of outer grids, groups of columns, the columns of a group, lanes, and the line. */
  private plan(
    level: number,
    ends: Ends,
    steps: Pick<TransformKernel, 'inverse' | 'load' | 'store'>,
    gains?: number,
  ): ChirpPass {
    const { problem, sides } = this;
    const { slabs, lanes, pitch } = this.piece;
    const { inner, planar, sourceLength, sourceDType } = problem;
    const { reads, writes } = countsOf(problem);
    const { groups, groupSize } = columnsOf(sides, level);
    const [n, width] = [sides[level]!, groups * groupSize];
    const lying = (length: number, step: number, laneStep = 1): Strides => [
      ...[length, n * width, groupSize, 1].map((stride) => stride * step),
      laneStep,
      width * step,
    ];
    const [inScratch, inLine] = [lying(elementCount(sides), pitch), lying(0, 1, 0)];
    const [sourceParts, targetParts] = [planar === 'source' ? 2 : 1, planar === 'target' ? 2 : 1];
    const source = ends.opens ? lying(sourceLength, sourceParts * inner) : inScratch;
    const isAcross = width > 1 || (ends.opens ? inner : pitch) > 1;
    const across = {
      load: ends.opens ? itemSize(sourceDType) / sourceParts : itemSize(this.plain.dtype),
      store: itemSize(steps.store.dtype) / (ends.closes ? targetParts : 1),
    };
    const [mostRead, mostWritten] = [Math.ceil(reads / width), Math.ceil(writes / width)];
    const walk = {
      shape: [slabs, elementCount(sides.slice(0, level)), groups, groupSize, lanes, ends.opens ? mostRead : n],
      inputs: [source, source, inLine, inLine, [0, 0, 1, 0, 0, groups], [0, 0, 0, 1, 0, groupSize]],
      counters: [inLine],
      targets: ends.closes ? range(targetParts).map(() => lying(writes, targetParts * inner)) : [inScratch],
    };
    // An axis that has one position in every piece would only cost instructions.
    const axes = range(6).filter((axis) => [true, level > 0, width > 1, width > 1, inner > 1, true][axis]);
    const arranged = { ...pickAxes(walk, axes), keptRank: axes.length - 1, across: isAcross ? across : {} };
    const convolution: Convolution = {
      gains,
      mostRead: ends.opens ? mostRead : undefined,
      mostWritten: ends.closes ? mostWritten : undefined,
      prefetches: gains !== undefined,
    };
    const windows = {
      read: ends.opens ? { first: 0, count: reads } : undefined,
      written: ends.closes ? { first: 0, count: writes } : undefined,
    };
    const description = { kind: 'transform', transform: 'complex', n, ...steps } as const;
    return { level, program: planConvolution(description, convolution, arranged, this.chip, windows) };
  }

  private get turn(): Expression {
    return times(input(SLOT.coarseTurns, this.plain.dtype), input(SLOT.fineTurns, this.plain.dtype));
  }

  down(level: number): ChirpPass {
    const opens = level === 0;
    const load = opens ? chirpedSource(this.problem) : this.plain;
    const store = times(this.reduced, this.turn);
    return this.plan(level, { opens, closes: false }, { inverse: false, load, store });
  }

  thereAndBack(): ChirpPass {
    const alone = this.sides.length === 1;
    const [load, store] = alone
      ? [chirpedSource(this.problem), chirpedResult(this.problem)]
      : [this.plain, this.reduced];
    return this.plan(
      this.sides.length - 1,
      { opens: alone, closes: alone },
      { inverse: false, load, store },
      SLOT.gains,
    );
  }

  up(level: number): ChirpPass {
    const load = times(this.plain, operation('conj', this.plain.dtype, this.turn));
    const store = level === 0 ? chirpedResult(this.problem) : this.reduced;
    return this.plan(level, { opens: false, closes: level === 0 }, { inverse: true, load, store });
  }
}

/** The first reads the source, the last writes the target, and all between them is in scratch memory. */
export function chirpPasses(chip: Chip, problem: FftProblem, sides: Sides, piece: Piece): ChirpPass[] {
  const passes = new Passes(chip, problem, sides, piece);
  const grids = range(sides.length - 1);
  return [
    ...grids.map((level) => passes.down(level)),
    passes.thereAndBack(),
    ...grids.toReversed().map((level) => passes.up(level)),
  ];
}
