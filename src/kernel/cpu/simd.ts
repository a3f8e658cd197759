// The primitive steps as WebAssembly SIMD, without the relaxed instructions, which Node 20 lacks.
import type { Arithmetic, Binary, Comparison, Machine, Unary } from '../arithmetic.js';
import { DISCARDED } from './arena.js';
import { integer, type Code, type Local, type Term } from './code.js';
import { convert } from './conversions.js';
import { LANES, ONE_LANE, V128, WIDE_PRODUCT, type Numeric } from './opcodes.js';
import { access, anywhere, hold, isWide, laneByLane, masksOf, shuffle, type Vectors } from './vectors.js';

function lanesOf(type: Machine, value: number | bigint | boolean): ArrayBufferView {
  if (type === 'f32') return new Float32Array(4).fill(Number(value));
  if (type === 'f64') return new Float64Array(2).fill(Number(value));
  if (type === 'i64') return new BigInt64Array(2).fill(BigInt(value));
  if (type === 'i32') return new Int32Array(4).fill(Number(BigInt.asIntN(32, BigInt(value))));
  return new Int32Array(4).fill(value ? -1 : 0);
}

function isSame(a: Vectors, b: Vectors): boolean {
  return a.vectors.every((vector, index) => vector === b.vectors[index]);
}

export class Simd implements Arithmetic<Vectors> {
  readonly fuses = false;

  /** `width` elements go side by side: a multiple of 4. More hide the latency of each step, but need more registers. */
  constructor(
    readonly code: Code,
    readonly width: number,
  ) {}

  /** The value that has `vector` in all of its places. */
  uniform(type: Machine, vector: Term): Vectors {
    return { type, vectors: Array<Term>(this.vectorCount(type)).fill(vector) };
  }

  constant(type: Machine, value: number | bigint | boolean): Vectors {
    const known = type === 'i32' || type === 'i64' ? Number(BigInt.asIntN(32, BigInt(value))) : undefined;
    const vector = this.code.vector(this.code.module.constant(lanesOf(type, value)));
    return { ...this.uniform(type, vector), known };
  }

  unary(step: Unary, a: Vectors): Vectors {
    return step === 'not' ? this.each(a.type, V128.not, a) : this.native(step, a);
  }

  binary(step: Binary, a: Vectors, b: Vectors): Vectors {
    switch (step) {
      case 'and':
      case 'or':
      case 'xor':
        return this.each(a.type, V128[step], ...this.alike(a, b));
      case 'shiftLeft':
      case 'shiftRight':
      case 'shiftRightUnsigned':
        if (b.known === undefined) return this.laneByLane(step, a, b);
        return this.each(a.type, [integer(b.known), LANES[a.type as Numeric][step]!], a);
      case 'mulHighUnsigned':
        return this.highProduct(a, b);
      case 'div':
      case 'divUnsigned':
        return this.native(step, a, a.type === 'i32' || a.type === 'i64' ? this.safeDivisor(step, a, b) : b);
      default:
        return this.native(step, a, b);
    }
  }

  multiplyAdd(a: Vectors, b: Vectors, addend: Vectors): Vectors {
    return this.binary('add', this.binary('mul', a, b), addend);
  }

  compare(step: Comparison, a: Vectors, b: Vectors): Vectors {
    if (step === 'lessUnsigned') {
      const sign = this.leastInteger(a.type);
      return this.compare('less', this.binary('xor', a, sign), this.binary('xor', b, sign));
    }
    // As integers, masks of true are less than those of false.
    if (a.type === 'bool') return this.each('bool', LANES.i32[step]!, ...this.alike(b, a));
    return { ...this.native(step, a, b), type: 'bool', less: step === 'less' ? [a, b] : undefined };
  }

  select(condition: Vectors, yes: Vectors, no: Vectors): Vectors {
    const [lower, upper] = condition.less ?? [];
    if (lower?.type === yes.type && upper && yes.type !== 'i64') {
      if (isSame(yes, lower) && isSame(no, upper)) return this.native('least', no, yes);
      if (isSame(yes, upper) && isSame(no, lower)) return this.native('greatest', no, yes);
    }
    const choices = this.alike(yes, no);
    return this.each(yes.type, V128.select, ...choices, this.resized(condition, choices[0]!.vectors.length));
  }

  convert(a: Vectors, to: Machine, unsigned = false): Vectors {
    return convert(this.code, a, to as Numeric, unsigned);
  }

  reinterpret(a: Vectors, to: Machine): Vectors {
    return { type: to, vectors: a.vectors };
  }

  rarely(condition: Vectors, rare: () => Vectors[], usual: Vectors[]): Vectors[] {
    const results = this.variables(usual);
    // V8 computes the values that pass a branch one whole chain after another, but interleaves those that are stored.
    for (const { vectors } of [...results, condition]) {
      for (const vector of vectors) this.code.emit([integer(0), vector, access(V128.store, DISCARDED)]);
    }
    this.code.when(anywhere(condition.vectors), () => this.assignWhere(condition, results, rare()));
    return results;
  }

  repeat(state: Vectors[], goesOn: (state: Vectors[]) => Vectors, step: (state: Vectors[]) => Vectors[]): Vectors[] {
    const current = this.variables(state);
    let unfinished: Vectors;
    this.code.while(
      () => anywhere((unfinished = goesOn(current)).vectors),
      () => this.assignWhere(unfinished, current, step(current)),
    );
    return current;
  }

  /** Copies that `assign` can change. */
  variables(values: readonly Vectors[]): Vectors[] {
    return values.map((value) =>
      hold(this.code, value.type, this.resized(value, this.vectorCount(value.type)).vectors),
    );
  }

  assign(variables: readonly Vectors[], values: readonly Vectors[]): void {
    // A value may be another of the variables, so all are read before any is written.
    this.variables(values).forEach(({ vectors }, index) => {
      vectors.forEach((vector, place) => this.code.set(variables[index]!.vectors[place] as Local, vector));
    });
  }

  private assignWhere(condition: Vectors, variables: readonly Vectors[], values: readonly Vectors[]): void {
    const chosen = variables.map((variable, index) => this.select(condition, values[index]!, variable));
    this.assign(variables, chosen);
  }

  private vectorCount(type: Machine): number {
    return this.width / (isWide(type) ? 2 : 4);
  }

  private resized(value: Vectors, count: number): Vectors {
    return { type: value.type, vectors: masksOf(this.code, value, count) };
  }

  /** Two values of one type, with masks of one width. */
  private alike(a: Vectors, b: Vectors): Vectors[] {
    const count = Math.min(a.vectors.length, b.vectors.length);
    return [this.resized(a, count), this.resized(b, count)];
  }

  private each(type: Machine, instruction: Term, ...operands: Vectors[]): Vectors {
    const terms = operands[0]!.vectors.map((_, index) => [operands.map(({ vectors }) => vectors[index]!), instruction]);
    return hold(this.code, type, terms);
  }

  private native(step: string, ...operands: Vectors[]): Vectors {
    const { type } = operands[0]!;
    const instruction = type === 'bool' ? undefined : LANES[type][step];
    return instruction ? this.each(type, instruction, ...operands) : this.laneByLane(step, ...operands);
  }

  private laneByLane(step: string, ...operands: Vectors[]): Vectors {
    const type = operands[0]!.type as Numeric;
    const instruction = ONE_LANE[type]?.[step];
    if (instruction === undefined) throw new TypeError(`The step ${step} does not take ${type}.`);
    return laneByLane(this.code, instruction, operands, type);
  }

  private leastInteger(type: Machine): Vectors {
    return this.constant(type, type === 'i64' ? -(2n ** 63n) : -(2n ** 31n));
  }

  /** The elements that `rarely` or `repeat` carries along, without needing their results, must not trap either. */
  private safeDivisor(step: 'div' | 'divUnsigned', a: Vectors, b: Vectors): Vectors {
    const equals = (value: number): Vectors => this.compare('equal', b, this.constant(b.type, value));
    let traps = equals(0);
    if (step === 'div') {
      const isLeast = this.compare('equal', a, this.leastInteger(a.type));
      traps = this.binary('or', traps, this.binary('and', isLeast, equals(-1)));
    }
    return this.select(traps, this.constant(b.type, 1), b);
  }

  private highProduct(a: Vectors, b: Vectors): Vectors {
    if (a.type === 'i32') {
      const { vectors: lows } = this.each('i64', WIDE_PRODUCT.low, a, b);
      const { vectors: highs } = this.each('i64', WIDE_PRODUCT.high, a, b);
      const terms = lows.map((low, index) => shuffle('oddWords', low, highs[index]!));
      return hold(this.code, 'i32', terms);
    }
    const high = (value: Vectors): Vectors => this.binary('shiftRightUnsigned', value, this.constant('i64', 32));
    const low = (value: Vectors): Vectors => this.binary('and', value, this.constant('i64', 0xffffffff));
    const carry = high(this.binary('mul', low(a), low(b)));
    const middle = this.multiplyAdd(high(a), low(b), carry);
    const otherMiddle = this.multiplyAdd(low(a), high(b), low(middle));
    return this.multiplyAdd(high(a), high(b), this.binary('add', high(middle), high(otherMiddle)));
  }
}

/** Straight code, which is much faster. It leaves out every rare path and loop, and notes when one was needed. */
export class HopefulSimd extends Simd {
  /** The masks of the elements whose results are wrong. */
  readonly doubts: Term[] = [];

  override rarely(condition: Vectors, _rare: unknown, usual: Vectors[]): Vectors[] {
    this.doubts.push(...condition.vectors);
    return usual;
  }

  override repeat(state: Vectors[], goesOn: (state: Vectors[]) => Vectors): Vectors[] {
    return this.rarely(goesOn(state), undefined, state);
  }
}
