// Rows that give or take truth values.
import { DTYPE_INFO, type DType } from '../../core/dtype.js';
import { isFinite } from '../maths/format.js';
import { equal, hasNaN, less, lessEqual } from '../maths/order.js';
import type { Num } from '../num.js';
import { promote } from '../promotion.js';
import { choose, type Quantity } from '../quantity.js';
import { binary, convertTo, forEveryKind, same, ternary, unary, type Row } from './row.js';

const truth = (): DType => 'bool';

/** No dtype holds both `uint64` and a signed integer, so each keeps its own. */
function keepMixedSigns(dtypes: readonly DType[]): DType[] | undefined {
  const isSigned = (dtype: DType): boolean => DTYPE_INFO[dtype].kind === 'int';
  if (!dtypes.includes('uint64') || !dtypes.some(isSigned)) return undefined;
  return dtypes.map((dtype) => (isSigned(dtype) ? 'int64' : dtype));
}

function comparison(holds: (a: Quantity, b: Quantity) => Num): Row {
  function integer(a: Num, b: Num): Num {
    if (a.unsigned === b.unsigned) return holds(a, b);
    // A negative value is below every unsigned one, as 0 is below 1.
    const negative = (a.unsigned ? b : a).less(0);
    const comparable = (side: Num): Num => side.unless(negative, Number(side.unsigned)).asUnsigned();
    return holds(comparable(a), comparable(b));
  }
  return binary({ operands: keepMixedSigns, result: truth, ...forEveryKind(holds), integer });
}

const OF_TRUTH = { result: truth, integer: convertTo('bool'), float: convertTo('bool'), complex: convertTo('bool') };

const never = (a: Num): Num => a.notEqual(a);
const always = (a: Num): Num => a.equal(a);

export const LOGIC = {
  equal: comparison(equal),
  notEqual: comparison((a, b) => equal(a, b).not()),
  less: comparison(less),
  lessEqual: comparison(lessEqual),
  greater: comparison((a, b) => less(b, a)),
  greaterEqual: comparison((a, b) => lessEqual(b, a)),
  logicalAnd: binary({ ...OF_TRUTH, bool: (a, b) => a.and(b) }),
  logicalOr: binary({ ...OF_TRUTH, bool: (a, b) => a.or(b) }),
  logicalNot: unary({ ...OF_TRUTH, bool: (a) => a.not() }),
  isnan: unary({ result: truth, bool: never, integer: never, float: hasNaN, complex: hasNaN }),
  isfinite: unary({
    result: truth,
    bool: always,
    integer: always,
    float: isFinite,
    complex: ({ re, im }) => isFinite(re).and(isFinite(im)),
  }),
  where: ternary<Num>({
    operands([, ...choices]) {
      const common = choices.reduce(promote);
      return ['bool', common, common];
    },
    result: same,
    ...forEveryKind(choose),
  }),
};
