// An element as the formulas see it.
import { DTYPE_INFO, type DType } from '../core/dtype.js';
import type { Arithmetic, Value } from './arithmetic.js';
import type { Element } from './element.js';
import { Num } from './num.js';

export interface Complex {
  readonly re: Num;
  readonly im: Num;
}

export type Quantity = Num | Complex;

export function partsOf(quantity: Quantity): Num[] {
  return quantity instanceof Num ? [quantity] : [quantity.re, quantity.im];
}

export function quantityOf(arithmetic: Arithmetic<Value>, element: Element<Value>, dtype: DType): Quantity {
  const { kind } = DTYPE_INFO[dtype];
  const [re, im] = element.map((value) => new Num(arithmetic, value, kind === 'uint'));
  return kind === 'complex' ? { re: re!, im: im! } : re!;
}

/** The values are those of the back end that the quantity was made with. */
export function elementOf<V extends Value>(quantity: Quantity): Element<V> {
  return partsOf(quantity).map(({ value }) => value as V);
}

export function choose<Chosen extends Quantity>(condition: Num, yes: Chosen, no: Chosen): Chosen {
  const others = partsOf(no);
  const [re, im] = partsOf(yes).map((part, index) => condition.select(part, others[index]!));
  return (im ? { re, im } : re) as Chosen;
}
