// NumPy's order of values of one dtype. Complex values go by their real parts first, and a NaN is in no order.
import { Num } from '../num.js';
import { choose, partsOf, type Complex, type Quantity } from '../quantity.js';

export function hasNaN(a: Quantity): Num {
  return a instanceof Num ? a.isNaN() : a.re.isNaN().or(a.im.isNaN());
}

export function equal(a: Quantity, b: Quantity): Num {
  const others = partsOf(b);
  return partsOf(a)
    .map((part, index) => part.equal(others[index]!))
    .reduce((all, next) => all.and(next));
}

function ordered(step: 'less' | 'lessEqual', a: Quantity, b: Quantity): Num {
  if (a instanceof Num) return a[step](b as Num);
  const { re, im } = b as Complex;
  const byRealPart = a.re.less(re).and(a.im.isNaN().or(im.isNaN()).not());
  return byRealPart.or(a.re.equal(re).and(a.im[step](im)));
}

export function less(a: Quantity, b: Quantity): Num {
  return ordered('less', a, b);
}

export function lessEqual(a: Quantity, b: Quantity): Num {
  return ordered('lessEqual', a, b);
}

/** Whether `a` is what a search for an extreme keeps: it `beats` the other, or it is a NaN. */
function prevails(a: Quantity, beats: Num): Num {
  return partsOf(a)[0]!.isFloat ? beats.or(hasNaN(a)) : beats;
}

export function minimum(a: Quantity, b: Quantity): Quantity {
  return choose(prevails(a, less(a, b)), a, b);
}

export function maximum(a: Quantity, b: Quantity): Quantity {
  return choose(prevails(a, less(b, a)), a, b);
}
