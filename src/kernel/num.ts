// A back end's values with methods, so that a formula reads from left to right.
import type { Arithmetic, Binary, Comparison, Machine, Unary, Value } from './arithmetic.js';

/** A literal takes the type of the value that it meets. */
export type Operand = Num | number | bigint | boolean;

const SAME_WIDTH = { bool: 'bool', i32: 'f32', f32: 'i32', i64: 'f64', f64: 'i64' } as const;

/** As in C, an integer is signed or not, and a result takes after its left operand. */
export class Num {
  constructor(
    readonly arithmetic: Arithmetic<Value>,
    readonly value: Value,
    readonly unsigned = false,
  ) {}

  get type(): Machine {
    return this.value.type;
  }

  get isFloat(): boolean {
    return this.type === 'f32' || this.type === 'f64';
  }

  get width(): number {
    return this.type === 'i64' || this.type === 'f64' ? 64 : 32;
  }

  /** The operand, as a value of this type. */
  like(operand: Operand): Num {
    if (operand instanceof Num) return operand;
    return this.holding(this.arithmetic.constant(this.type, literal(this.type, operand)));
  }

  /** Another value of the same back end and signedness. */
  holding(value: Value): Num {
    return new Num(this.arithmetic, value, this.unsigned);
  }

  unary(step: Unary): Num {
    return this.holding(this.arithmetic.unary(step, this.value));
  }

  binary(step: Binary, other: Operand): Num {
    return this.holding(this.arithmetic.binary(step, this.value, this.like(other).value));
  }

  private compare(step: Comparison, other: Operand): Num {
    return new Num(this.arithmetic, this.arithmetic.compare(step, this.value, this.like(other).value));
  }

  neg(): Num {
    return this.unary('neg');
  }

  abs(): Num {
    return this.unary('abs');
  }

  sqrt(): Num {
    return this.unary('sqrt');
  }

  not(): Num {
    return this.unary('not');
  }

  add(other: Operand): Num {
    return this.binary('add', other);
  }

  sub(other: Operand): Num {
    return this.binary('sub', other);
  }

  mul(other: Operand): Num {
    return this.binary('mul', other);
  }

  div(other: Operand): Num {
    return this.binary(this.unsigned ? 'divUnsigned' : 'div', other);
  }

  /** It rounds once or twice, as the back end has it. */
  mulAdd(factor: Operand, addend: Operand): Num {
    return this.holding(this.arithmetic.multiplyAdd(this.value, this.like(factor).value, this.like(addend).value));
  }

  and(other: Operand): Num {
    return this.binary('and', other);
  }

  or(other: Operand): Num {
    return this.binary('or', other);
  }

  xor(other: Operand): Num {
    return this.binary('xor', other);
  }

  shiftLeft(count: Operand): Num {
    return this.binary('shiftLeft', count);
  }

  shiftRight(count: Operand): Num {
    return this.binary(this.unsigned ? 'shiftRightUnsigned' : 'shiftRight', count);
  }

  equal(other: Operand): Num {
    return this.type === 'bool' ? this.xor(other).not() : this.compare('equal', other);
  }

  notEqual(other: Operand): Num {
    return this.type === 'bool' ? this.xor(other) : this.compare('notEqual', other);
  }

  less(other: Operand): Num {
    if (this.type === 'bool') return this.not().and(other);
    return this.compare(this.unsigned ? 'lessUnsigned' : 'less', other);
  }

  lessEqual(other: Operand): Num {
    return this.type === 'bool' || this.unsigned ? this.greater(other).not() : this.compare('lessEqual', other);
  }

  greater(other: Operand): Num {
    return this.holding(this.like(other).value).less(this);
  }

  greaterEqual(other: Operand): Num {
    return this.holding(this.like(other).value).lessEqual(this);
  }

  isNaN(): Num {
    return this.notEqual(this);
  }

  /** Of a condition. */
  select(yes: Num, no: Operand): Num {
    if (yes.type === 'bool') return this.and(yes).or(this.not().and(no));
    return yes.holding(this.arithmetic.select(this.value, yes.value, yes.like(no).value));
  }

  /** This value, but `other` where the condition holds. */
  unless(condition: Num, other: Operand): Num {
    return condition.select(this.like(other), this);
  }

  /** From a float, the integer is a signed one. */
  convert(to: Machine): Num {
    if (to === this.type) return this;
    const converted = new Num(this.arithmetic, this.arithmetic.convert(this.value, to, this.unsigned));
    return converted.isFloat ? converted : this.holding(converted.value);
  }

  /** A float's bits as a signed integer, or the float that has an integer's bits. */
  reinterpret(): Num {
    return new Num(this.arithmetic, this.arithmetic.reinterpret(this.value, SAME_WIDTH[this.type]));
  }

  asUnsigned(unsigned = true): Num {
    return new Num(this.arithmetic, this.value, unsigned);
  }
}

/** Back ends get a float already rounded, and an integer within the signed range. */
function literal(type: Machine, value: number | bigint | boolean): number | bigint | boolean {
  if (type === 'bool') return Boolean(value);
  if (type === 'i64') return BigInt.asIntN(64, BigInt(value));
  if (type === 'i32') return Number(BigInt.asIntN(32, BigInt(value)));
  return type === 'f32' ? Math.fround(Number(value)) : Number(value);
}

export function constant(arithmetic: Arithmetic<Value>, type: Machine, value: number | bigint | boolean): Num {
  return new Num(arithmetic, arithmetic.constant(type, literal(type, value)));
}
