// How a thread finds its place in each operand. The kinds of the strides shape the code, and their values are parameters.
import { elementCount } from '../../core/shape.js';
import type { Strides, Walk } from '../description.js';
import type { Settings } from './arguments.js';
import type { Builder } from './builder.js';
import { BITS, type Operand } from './operand.js';

/** Walks below this use 32-bit indices. It leaves room for the threads that run past the end. */
const WIDE_FROM = 2 ** 30;

export type StrideKind = 0 | 1 | 'any';

/** What the code knows of a walk. */
export interface Layout {
  readonly index: 'i32' | 'i64';
  /** The kinds of each distinct list of strides. Operands with equal strides share one pattern, and one offset. */
  readonly patterns: readonly (readonly StrideKind[])[];
  /** The pattern of each operand. */
  readonly inputs: readonly number[];
  readonly counters: readonly number[];
  readonly targets: readonly number[];
}

/** The layout of a walk, and its lengths and strides as settings. */
export function layOut(walk: Walk): { layout: Layout; settings: Settings } {
  const distinct: Strides[] = [];
  const patternOf = (strides: Strides): number => {
    const found = distinct.findIndex((other) => other.every((stride, axis) => stride === strides[axis]));
    return found < 0 ? distinct.push(strides) - 1 : found;
  };
  const operands = {
    targets: walk.targets.map(patternOf),
    inputs: walk.inputs.map(patternOf),
    counters: walk.counters.map(patternOf),
  };
  const reachOf = (strides: Strides): number =>
    strides.reduce((sum, stride, axis) => sum + Math.abs(stride) * (walk.shape[axis]! - 1), 0);
  const index = Math.max(elementCount(walk.shape), ...distinct.map(reachOf)) < WIDE_FROM ? 'i32' : 'i64';
  const patterns = distinct.map((strides) => strides.map((stride) => (stride === 0 || stride === 1 ? stride : 'any')));

  const settings: Settings = {};
  walk.shape.forEach((length, axis) => {
    settings[`length${axis}`] = length;
    distinct.forEach((strides, pattern) => (settings[`stride${pattern}_${axis}`] = strides[axis]!));
  });
  return { layout: { index, patterns, ...operands }, settings };
}

/** What `Indexer.split` needs, where each axis is walked in this many steps. */
export function stepSettings({ index }: Pick<Layout, 'index'>, steps: readonly number[]): Settings {
  const settings: Settings = {};
  steps.forEach((count, axis) => {
    // Granlund and Montgomery's division by multiplication. No index has its top bit set, so their sum cannot overflow.
    const shift = count === 1 ? 0 : (count - 1).toString(2).length;
    const excess = BigInt(2 ** shift - count);
    settings[`steps${axis}`] = count;
    settings[`magic${axis}`] = (excess << BigInt(BITS[index])) / BigInt(count) + 1n;
    settings[`shift${axis}`] = shift;
  });
  return settings;
}

/** An index, in elements, for some of the axes. */
export type Indices = Map<number, Operand>;

export class Indexer {
  constructor(
    private readonly builder: Builder,
    readonly layout: Layout,
  ) {}

  /** A setting that has the type of an index. */
  setting(name: string): Operand {
    return this.builder.parameter(name, this.layout.index);
  }

  /** An `i32` that is not negative, as an index. */
  widen(value: Operand): Operand {
    return this.builder.convert(value, this.layout.index, true);
  }

  length(axis: number): Operand {
    return this.setting(`length${axis}`);
  }

  stride(pattern: number, axis: number): Operand {
    const kind = this.layout.patterns[pattern]![axis]!;
    return kind === 'any' ? this.setting(`stride${pattern}_${axis}`) : this.builder.constant(this.layout.index, kind);
  }

  /** Takes apart a count of steps in C order over `axes`. A step along an axis is `stepOf` it elements long. */
  split(count: Operand, axes: readonly number[], stepOf: (axis: number) => number): Indices {
    const { builder } = this;
    const indices: Indices = new Map();
    let rest = count;
    for (const axis of axes.toReversed()) {
      let steps = rest;
      if (axis !== axes[0]) {
        const high = builder.binary('mulHighUnsigned', rest, this.setting(`magic${axis}`));
        rest = builder.binary('shiftRightUnsigned', builder.add(high, rest), builder.parameter(`shift${axis}`, 'i32'));
        steps = builder.binary('sub', steps, builder.binary('mul', rest, this.setting(`steps${axis}`)));
      }
      indices.set(axis, builder.binary('mul', steps, stepOf(axis)));
    }
    return indices;
  }

  /** For each pattern, the offset in elements of these indices past `origin`. */
  offsets(indices: Indices, origin?: readonly Operand[]): Operand[] {
    return this.layout.patterns.map((_, pattern) => {
      let offset = origin?.[pattern] ?? this.builder.constant(this.layout.index, 0);
      for (const [axis, index] of indices) offset = this.builder.multiplyAdd(index, this.stride(pattern, axis), offset);
      return offset;
    });
  }
}

/** Adds an axis of length 1, along which every operand has this stride. */
export function withUnitAxis(walk: Walk, axis: number, stride: number): Walk {
  const widen = (strides: Strides): Strides => strides.toSpliced(axis, 0, stride);
  return {
    shape: walk.shape.toSpliced(axis, 0, 1),
    inputs: walk.inputs.map(widen),
    counters: walk.counters.map(widen),
    targets: walk.targets.map(widen),
  };
}
