// The primitive steps that every operation is made of. Each back end renders these, and knows no operation itself.

/** Integers have no sign of their own: a step says whether it reads one. Narrower dtypes are held in `i32`, extended. */
export type Machine = 'bool' | 'i32' | 'i64' | 'f32' | 'f64';

/** One value for each element that a back end works on at once. */
export interface Value {
  readonly type: Machine;
}

/** `round` goes to the even neighbour on a tie. `neg` and `abs` take integers too, and `not` takes `bool` too. */
export type Unary = 'neg' | 'abs' | 'sqrt' | 'floor' | 'ceil' | 'trunc' | 'round' | 'not' | 'leadingZeros';

/**
 * Both sides have one type. Floats round as IEEE 754 says, step by step, and keep subnormal values. Integers wrap.
 * An integer divisor is never 0, nor -1 under the least integer, and a shift is less than the width.
 */
export type Binary =
  | 'add'
  | 'sub'
  | 'mul'
  | 'div'
  | 'divUnsigned'
  | 'mulHighUnsigned'
  | 'and'
  | 'or'
  | 'xor'
  | 'shiftLeft'
  | 'shiftRight'
  | 'shiftRightUnsigned';

/** Only `notEqual` holds for a NaN. */
export type Comparison = 'equal' | 'notEqual' | 'less' | 'lessEqual' | 'lessUnsigned';

export interface Arithmetic<V extends Value> {
  /** Whether `multiplyAdd` rounds once. Otherwise it is a product and then a sum. */
  readonly fuses: boolean;
  constant(type: Machine, value: number | bigint | boolean): V;
  unary(step: Unary, a: V): V;
  binary(step: Binary, a: V, b: V): V;
  multiplyAdd(a: V, b: V, addend: V): V;
  compare(step: Comparison, a: V, b: V): V;
  select(condition: V, yes: V, no: V): V;
  /**
   * Between types other than `bool`. `unsigned` is said of the integer that is read or, from a float, made. Floats go
   * towards zero and saturate, with 0 for a NaN. Integers are cut or extended.
   */
  convert(a: V, to: Machine, unsigned?: boolean): V;
  /** The same bits as the other type of that width. */
  reinterpret(a: V, to: Machine): V;
  /** `rare()` where the condition holds, else `usual`. A back end skips `rare` when no element at hand needs it. */
  rarely(condition: V, rare: () => V[], usual: V[]): V[];
  /** Applies `step` to the state until `goesOn` holds for no element. An element that is done keeps its state. */
  repeat(state: V[], goesOn: (state: V[]) => V, step: (state: V[]) => V[]): V[];
}
