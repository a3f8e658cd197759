// What plain transforms load and store. The direction and the scale are scalars, so one kernel serves a transform and
// its inverse, which is the forward transform between two conjugations.
import { isComplex, partDType, type DType } from '../../../core/dtype.js';
import type { Expression } from '../../../kernel/description.js';

export function operation(name: string, dtype: DType, ...operands: Expression[]): Expression {
  return { kind: 'operation', name, dtype, operands };
}

export function input(slot: number, dtype: DType, wanted = dtype): Expression {
  const read: Expression = { kind: 'input', slot, dtype };
  return dtype === wanted ? read : { kind: 'cast', dtype: wanted, of: read };
}

export function scalarsOf(inverse: boolean, scale: number): number[] {
  return [inverse ? -1 : 1, scale, inverse ? -scale : scale];
}

function timesScalar(value: Expression, slot: number): Expression {
  return operation('mul', value.dtype, value, { kind: 'scalar', slot, dtype: value.dtype });
}

function partsOf(value: Expression): [Expression, Expression] {
  const dtype = partDType(value.dtype);
  return [operation('real', dtype, value), operation('imag', dtype, value)];
}

/** Conjugates for an inverse. */
export function directed(value: Expression): Expression {
  if (!isComplex(value.dtype)) return value;
  const [re, im] = partsOf(value);
  return operation('complex', value.dtype, re, timesScalar(im, 0));
}

/** The transformed value, scaled, and conjugated for an inverse. */
export function result(dtype: DType, value: Expression = { kind: 'reduced', dtype }): Expression {
  if (!isComplex(dtype)) return timesScalar(value, 1);
  const [re, im] = partsOf(value);
  return operation('complex', dtype, timesScalar(re, 1), timesScalar(im, 2));
}
