// The passes over a line that is taken as a grid. Its columns are transformed and turned, and then its rows are
// transformed and stored as columns. Rows that are still too long are grids again.
//
// In Bluestein's method the rows go there and back, and then the columns are turned and transformed back. A convolution
// does not care in which order the bins lie, so nothing is transposed.
import { isComplex, itemSize, partDType } from '../../../core/dtype.js';
import { elementCount } from '../../../core/shape.js';
import type { Expression, Strides, TransformKernel, Walk } from '../../../kernel/description.js';
import { planPass, type Convolution, type Pass } from '../../../kernel/gpu/fft/convolution.js';
import { binCount, type Chip } from '../../../kernel/gpu/fft/form.js';
import { range } from '../../../kernel/gpu/lists.js';
import { pickAxes } from '../../../kernel/walk.js';
import { complexDType, type FftJob, type FftProblem } from '../../fft.js';
import { directed, input, operation, result, scalarsOf } from './expressions.js';
import type { Piece } from './pieces.js';

/** The inputs of every pass. */
const SLOT = { values: 0, imaginaryParts: 1, chirp: 2, gains: 3 } as const;
/** After those of `scalarsOf`: the bins of a half spectrum that have no mirror, and a half and a zero. */
const SCALAR = { firstEdge: 3, lastEdge: 4, half: 5, zero: 6 } as const;

export interface Grid {
  /** The heights, outermost first, and then the length of the innermost rows. */
  readonly sides: readonly number[];
  /** Whether it is the padded line of Bluestein's method. */
  readonly chirped: boolean;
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

export function gridScalars({ kind, n }: FftProblem, { inverse, scale }: FftJob): (number | bigint)[] {
  return [...scalarsOf(inverse, kind === 'toReal' ? 2 * scale : scale), 0n, BigInt(n % 2 === 0 ? n / 2 : 0), 0.5, 0];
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

function withChirp(value: Expression, { chirped }: Grid): Expression {
  return chirped ? operation('mul', value.dtype, value, input(SLOT.chirp, value.dtype)) : value;
}

function sourceOf({ kind, precision, sourceDType, planar }: FftProblem, grid: Grid): Expression {
  const complex = complexDType(precision);
  const real = partDType(complex);
  const value =
    planar === 'source'
      ? operation('complex', complex, input(SLOT.values, real), input(SLOT.imaginaryParts, real))
      : input(SLOT.values, sourceDType, complex);
  const weighed = kind === 'toReal' ? withHalvedEdges(value) : value;
  return withChirp(isComplex(sourceDType) ? directed(weighed) : weighed, grid);
}

function resultOf({ kind, precision }: FftProblem, grid: Grid): Expression {
  const complex = complexDType(precision);
  const value = withChirp({ kind: 'reduced', dtype: complex }, grid);
  return kind === 'toReal'
    ? result(partDType(complex), operation('real', partDType(complex), value))
    : result(complex, value);
}

/** One axis of a pass: its length, and how far a step along it goes in the line that is read and in that which is written. */
interface Axis {
  readonly length: number;
  readonly from: number;
  readonly to: number;
  /** Whether it counts the columns of the grid. */
  readonly isColumns?: boolean;
}

interface Role extends Pick<Convolution, 'gains' | 'span'> {
  /** Whether it reads the source, and whether it writes the target. Otherwise that end is in scratch memory. */
  readonly opens: boolean;
  readonly closes: boolean;
  readonly inverse: boolean;
}

class Passes {
  constructor(
    private readonly chip: Chip,
    private readonly problem: FftProblem,
    private readonly grid: Grid,
    private readonly piece: Piece,
    private readonly pitch: number,
  ) {}

  /** Its axes are slabs, those of `others`, lanes, and the line. */
  private walkOf(others: readonly Axis[], line: Axis, { opens, closes }: Role, loaded: number): Walk {
    const { problem, grid, piece, pitch } = this;
    const { inner, planar, sourceLength } = problem;
    const lying = (end: 'from' | 'to', length: number, step: number, laneStep = 1): Strides => [
      length * step,
      ...others.map((axis) => axis[end] * step),
      laneStep,
      line[end] * step,
    ];
    const partsOf = (side: FftProblem['planar']): number => (planar === side ? 2 : 1);
    const padded = elementCount(grid.sides);
    const source = opens ? lying('from', sourceLength, partsOf('source') * inner) : lying('from', padded, pitch);
    const target = lying('to', countsOf(problem).writes, partsOf('target') * inner);
    const places = lying(opens ? 'from' : 'to', 0, 1, 0);
    const walk = {
      shape: [piece.slabs, ...others.map(({ length }) => length), piece.lanes, loaded],
      inputs: [source, source, places, places],
      counters: [places, [0, ...others.map(({ isColumns }) => (isColumns ? 1 : 0)), 0, 0]],
      targets: closes ? range(partsOf('target')).map(() => target) : [lying('to', padded, pitch)],
    };
    // An axis that has one position in every piece would only cost instructions.
    const isNeeded = [true, ...others.map(({ length }) => length > 1), inner > 1, true];
    return pickAxes(
      walk,
      range(isNeeded.length).filter((axis) => isNeeded[axis]),
    );
  }

  private plan(others: readonly Axis[], line: Axis, role: Role): Pass | undefined {
    const { chip, problem, grid, pitch } = this;
    const { opens, closes, inverse, gains, span } = role;
    const { inner, planar, sourceDType } = problem;
    const { reads, writes } = countsOf(problem);
    const [complex, padded] = [complexDType(problem.precision), elementCount(grid.sides)];
    const description: TransformKernel = {
      kind: 'transform',
      transform: 'complex',
      n: line.length,
      inverse,
      load: opens ? sourceOf(problem, grid) : input(SLOT.values, complex),
      store: closes ? resultOf(problem, grid) : { kind: 'reduced', dtype: complex },
    };
    const loadBytes = opens ? itemSize(sourceDType) / (planar === 'source' ? 2 : 1) : itemSize(complex);
    const storeBytes = itemSize(description.store.dtype) / (closes && planar === 'target' ? 2 : 1);
    const across = {
      load: line.from * (opens ? inner : pitch) > 1 ? loadBytes : undefined,
      store: line.to * (closes ? inner : pitch) > 1 ? storeBytes : undefined,
    };
    const [readsPart, writesPart] = [opens && reads < padded, closes && writes < padded];
    const isRelayed = grid.sides.length > 1;
    const convolution: Convolution = {
      gains,
      span,
      mostRead: readsPart ? Math.ceil(reads / line.from) : undefined,
      mostWritten: writesPart ? Math.ceil(writes / line.to) : undefined,
      prefetches: !isRelayed,
      loadCaching: isRelayed ? (opens ? 'once' : 'shared') : undefined,
      storeCaching: isRelayed && closes ? 'once' : undefined,
    };
    const walk = this.walkOf(others, line, role, convolution.mostRead ?? line.length);
    const windows = {
      read: readsPart ? { first: 0, count: reads } : undefined,
      written: writesPart ? { first: 0, count: writes } : undefined,
    };
    return planPass(
      description,
      convolution,
      { ...walk, keptRank: walk.shape.length - 1, across },
      { chip, isRelayed },
      windows,
    );
  }

  /** Every value stays in its place. */
  inPlace(level: number, role: Role): Pass | undefined {
    const { sides } = this.grid;
    const width = elementCount(sides.slice(level + 1));
    const axis = (length: number, step: number): Axis => ({ length, from: step, to: step });
    const others = [
      axis(elementCount(sides.slice(0, level)), sides[level]! * width),
      { ...axis(width, 1), isColumns: true },
    ];
    return this.plan(others, axis(sides[level]!, width), {
      ...role,
      span: width > 1 ? sides[level]! * width : undefined,
    });
  }

  /** The rows' numbers count the outermost grid slowest, and their bins count it fastest. */
  transposing(): Pass | undefined {
    const { sides } = this.grid;
    const axes = sides.map((length, level): Axis => {
      return { length, from: elementCount(sides.slice(level + 1)), to: elementCount(sides.slice(0, level)) };
    });
    return this.plan(axes.slice(0, -1).reverse(), axes.at(-1)!, { opens: false, closes: true, inverse: false });
  }
}

/**
 * For one piece. The first pass reads the source, the last writes the target, and between them the piece lies in scratch
 * memory as (slabs, grid, pitch). Undefined where a side does not fit the chip.
 */
export function gridPasses(
  chip: Chip,
  problem: FftProblem,
  grid: Grid,
  piece: Piece,
  pitch: number,
): Pass[] | undefined {
  const planner = new Passes(chip, problem, grid, piece, pitch);
  const levels = range(grid.sides.length - 1);
  const passes = levels.map((level) => planner.inPlace(level, { opens: level === 0, closes: false, inverse: false }));
  if (grid.chirped) {
    const isAlone = levels.length === 0;
    passes.push(
      planner.inPlace(levels.length, { opens: isAlone, closes: isAlone, inverse: false, gains: SLOT.gains }),
      ...levels
        .toReversed()
        .map((level) => planner.inPlace(level, { opens: false, closes: level === 0, inverse: true })),
    );
  } else {
    passes.push(planner.transposing());
  }
  return passes.every((pass) => pass !== undefined) ? passes : undefined;
}
