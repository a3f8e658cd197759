// The primitive steps as PTX. Every float step names its rounding, which also keeps ptxas from contracting two into one.
import type { Arithmetic, Binary, Comparison, Machine, Unary } from '../arithmetic.js';
import { Code, PTX_TYPES } from './code.js';
import { BITS, foldBinary, foldComparison, isFloat, literal, type Operand } from './operand.js';

function numberType(type: Machine, unsigned = false): string {
  return isFloat(type) ? type : `${unsigned ? 'u' : 's'}${BITS[type]}`;
}

type Opcode = (type: Machine) => string;

const bitwise =
  (name: string): Opcode =>
  (type) =>
    `${name}.${PTX_TYPES[type]}`;
const signed =
  (name: string): Opcode =>
  (type) =>
    `${name}.${numberType(type)}`;
const unsigned =
  (name: string): Opcode =>
  (type) =>
    `${name}.${numberType(type, true)}`;
const toWhole =
  (rounding: string): Opcode =>
  (type) =>
    `cvt.${rounding}.${type}.${type}`;

function rounded(name: string, forIntegers = name): Opcode {
  return (type) => `${isFloat(type) ? `${name}.rn` : forIntegers}.${numberType(type)}`;
}

const UNARY: Readonly<Record<Unary, Opcode>> = {
  neg: signed('neg'),
  abs: signed('abs'),
  sqrt: rounded('sqrt'),
  floor: toWhole('rmi'),
  ceil: toWhole('rpi'),
  trunc: toWhole('rzi'),
  round: toWhole('rni'),
  not: bitwise('not'),
  leadingZeros: bitwise('clz'),
};

const BINARY: Readonly<Record<Binary, Opcode>> = {
  add: rounded('add'),
  sub: rounded('sub'),
  mul: rounded('mul', 'mul.lo'),
  div: rounded('div'),
  divUnsigned: unsigned('div'),
  mulHighUnsigned: unsigned('mul.hi'),
  and: bitwise('and'),
  or: bitwise('or'),
  xor: bitwise('xor'),
  shiftLeft: bitwise('shl'),
  shiftRight: signed('shr'),
  shiftRightUnsigned: unsigned('shr'),
};

const COMPARISON: Readonly<Record<Comparison, Opcode>> = {
  equal: signed('setp.eq'),
  notEqual: (type) => `setp.${isFloat(type) ? 'neu' : 'ne'}.${numberType(type)}`,
  less: signed('setp.lt'),
  lessEqual: signed('setp.le'),
  lessUnsigned: unsigned('setp.lt'),
};

/** A number stands for a constant of the other side's type. */
type Right = Operand | number;

function like(a: Operand, b: Right): Operand {
  return typeof b === 'number' ? literal(a.type, b) : b;
}

export class PtxArithmetic extends Code implements Arithmetic<Operand> {
  readonly fuses = true;

  constant(type: Machine, value: number | bigint | boolean): Operand {
    return literal(type, value);
  }

  unary(step: Unary, a: Operand): Operand {
    if (step === 'not' && a.known !== undefined) return literal(a.type, a.type === 'bool' ? !a.known : ~a.known);
    const type = step === 'leadingZeros' ? 'i32' : a.type;
    return this.convert(this.compute(type, UNARY[step](a.type), this.inRegister(a)), a.type, true);
  }

  binary(step: Binary, a: Operand, right: Right): Operand {
    const b = like(a, right);
    const folded = foldBinary(step, a, b);
    if (folded) return folded;
    const opcode = BINARY[step](a.type);
    if (a.type === 'bool') return this.compute(a.type, opcode, this.inRegister(a), this.inRegister(b));
    return this.compute(a.type, opcode, a, step.startsWith('shift') ? this.convert(b, 'i32') : b);
  }

  multiplyAdd(a: Operand, right: Right, addend: Operand): Operand {
    const b = like(a, right);
    if (isFloat(a.type)) return this.compute(a.type, `fma.rn.${a.type}`, a, b, addend);
    return this.add(this.binary('mul', a, b), addend);
  }

  compare(step: Comparison, a: Operand, right: Right): Operand {
    const b = like(a, right);
    if (a.type === 'bool') return this.compare(step, this.toStored(a), this.toStored(b));
    return foldComparison(step, a, b) ?? this.compute('bool', COMPARISON[step](a.type), a, b);
  }

  select(condition: Operand, yes: Operand, no: Operand): Operand {
    if (condition.known !== undefined) return condition.known ? yes : no;
    if (yes.type !== 'bool') return this.compute(yes.type, `selp.${PTX_TYPES[yes.type]}`, yes, no, condition);
    return this.binary('or', this.and(condition, yes), this.and(this.unary('not', condition), no));
  }

  convert(a: Operand, to: Machine, isUnsigned = false): Operand {
    if (a.type === to) return a;
    if (a.known !== undefined && !isFloat(to)) {
      return literal(to, isUnsigned ? BigInt.asUintN(BITS[a.type], a.known) : a.known);
    }
    const source = this.inRegister(a);
    const types = `${numberType(to, isUnsigned)}.${numberType(a.type, isUnsigned)}`;
    if (isFloat(to)) return this.compute(to, `cvt${a.type === 'f32' ? '' : '.rn'}.${types}`, source);
    if (!isFloat(a.type)) return this.compute(to, `cvt.${types}`, source);
    const whole = this.compute(to, `cvt.rzi.${types}`, source);
    // Where either side has 64 bits, the card turns a NaN into the sign bit.
    if (a.type === 'f32' && to === 'i32') return whole;
    return this.select(this.compare('equal', source, source), whole, literal(to, 0));
  }

  reinterpret(a: Operand, to: Machine): Operand {
    return this.compute(to, `mov.b${BITS[to]}`, this.inRegister(a));
  }

  add(a: Operand, b: Right): Operand {
    return this.binary('add', a, b);
  }

  and(a: Operand, b: Right): Operand {
    return this.binary('and', a, b);
  }

  less(a: Operand, b: Right): Operand {
    return this.compare('less', a, b);
  }

  lesser(a: Operand, b: Operand): Operand {
    return this.select(this.less(a, b), a, b);
  }

  /** A counting loop that carries values from `first` on. */
  fold(
    start: Operand,
    end: Operand,
    stride: Right,
    first: Operand[],
    step: (values: Operand[], count: Operand) => Operand[],
  ): Operand[] {
    const advance = ([count, ...values]: Operand[]): Operand[] => [this.add(count!, stride), ...step(values, count!)];
    return this.repeat([start, ...first], ([count]) => this.less(count!, end), advance).slice(1);
  }

  /** Memory and shuffles take no predicate, so a `bool` travels as an integer. */
  toStored(value: Operand): Operand {
    return value.type === 'bool' ? this.select(value, literal('i32', 1), literal('i32', 0)) : value;
  }

  fromStored(stored: Operand, type: Machine): Operand {
    return type === 'bool' ? this.compare('notEqual', stored, 0) : stored;
  }
}
