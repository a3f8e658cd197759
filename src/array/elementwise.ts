// How an elementwise call reads its arguments.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkOptions, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { compute } from '../device/compute.js';
import { arrayOf, consumeOption, DeviceArray, operandOf } from '../device/device-array.js';
import { operate } from '../device/terms/operate.js';
import { isScalar, type Scalar } from '../device/terms/scalars.js';
import type { Term } from '../device/terms/term.js';
import type { Operand } from '../device/tracing.js';
import type { OperationName } from '../kernel/operations.js';

export interface ElementwiseOptions {
  /** Lets the result take over an operand's memory: that of the first array for `true`. That handle is dead afterwards. */
  consume?: boolean | DeviceArray;
}

export type Unary = (a: DeviceArray, options?: ElementwiseOptions) => DeviceArray;
export type Binary = (a: DeviceArray | Scalar, b: DeviceArray | Scalar, options?: ElementwiseOptions) => DeviceArray;

/** Says what an operation gives for its operands. */
export type Formula = (operands: readonly (Term | Scalar)[]) => Term;

const CONSUME = ['consume'] as const;

export function elementwise(
  call: string,
  given: readonly unknown[],
  options: ElementwiseOptions,
  formula: Formula,
): DeviceArray {
  const operands: Operand[] = [];
  const scalars = given.map((each) => {
    if (isScalar(each)) return each;
    if (given.length > 1 && !(each instanceof DeviceArray) && !(each instanceof Promise)) {
      throw invalidArgument(`${call} takes a DeviceArray, a number or { re, im }, not ${show(each)}. Upload it first.`);
    }
    operands.push(operandOf(call, each));
    return undefined;
  });
  if (operands.length === 0) operandOf(call, given.at(-1));
  checkOptions(call, options, CONSUME);
  function build(terms: readonly Term[], kept: readonly (Scalar | undefined)[]): Term {
    let next = 0;
    return formula(kept.map((scalar) => scalar ?? terms[next++]!));
  }
  return arrayOf(compute({ call, operands, details: scalars, build, consume: consumeOption(options) }));
}

/** Gives a function the name that a stack trace and the REPL show. */
export function named<Call extends object>(name: string, call: Call): Call {
  return Object.defineProperty(call, 'name', { value: name });
}

export function unary(name: OperationName): Unary {
  const formula: Formula = (operands) => operate(name, operands);
  return named(name, function (a: DeviceArray, options: ElementwiseOptions = {}) {
    checkArgumentCount(name, arguments, 2);
    return elementwise(name, [a], options, formula);
  });
}

export function binary(name: OperationName, formula: Formula = (operands) => operate(name, operands)): Binary {
  return named(name, function (a: DeviceArray | Scalar, b: DeviceArray | Scalar, options: ElementwiseOptions = {}) {
    checkArgumentCount(name, arguments, 3);
    return elementwise(name, [a, b], options, formula);
  });
}
