import type { Address } from '../backend/address.js';
import type { Backend } from '../backend/backend.js';
import type { ElementwiseJob } from '../backend/elementwise.js';
import { isComplex, itemSize, type DType } from '../core/dtype.js';
import { elementCount } from '../core/shape.js';
import { rewriteInPlace, scratchUnitsFor } from './in-place.js';
import type { Pass } from './operation.js';

export interface ElementwisePlan extends Pick<ElementwiseJob, 'operation' | 'compute' | 'shape' | 'shifts'> {
  readonly dtype: DType;
  /** The operands, given where the operation's input lies. */
  operands(input: Address): ElementwiseJob['operands'];
  /** For work in place: each run of `results` results depends on the next `inputBytes` of the input only. */
  readonly unit: { readonly results: number; readonly inputBytes: number };
}

export function elementwisePass(backend: Backend, plan: ElementwisePlan, inPlace: boolean, scratchLimit: number): Pass {
  const runJob = backend.loadElementwise();
  const { operation, compute, shape, shifts, dtype, unit } = plan;
  const count = elementCount(shape);
  const targetBytes = count * itemSize(dtype);
  const runRange = (input: Address, address: Address, first: number, length: number): void =>
    runJob({
      operation,
      compute,
      shape,
      shifts,
      target: { address, dtype },
      operands: plan.operands(input),
      first,
      count: length,
    });

  if (!inPlace || (unit.results === 1 && unit.inputBytes === itemSize(dtype))) {
    return { targetBytes, scratchBytes: 0, run: (source, target) => runRange(source, target, 0, count) };
  }
  const rewrite = {
    units: count / unit.results,
    sourceUnit: unit.inputBytes,
    targetUnit: unit.results * itemSize(dtype),
  };
  const scratchUnits = scratchUnitsFor(rewrite, scratchLimit);
  return {
    targetBytes,
    scratchBytes: scratchUnits * unit.inputBytes,
    run(source, target, scratch) {
      // Jobs index from the start of the whole array, so the input is placed where it would start.
      rewriteInPlace(backend, rewrite, scratchUnits, { source, target, scratch }, (from, _, piece) =>
        runRange(from - piece.first * unit.inputBytes, target, piece.first * unit.results, piece.count * unit.results),
      );
    },
  };
}

/** One operation on each of `count` contiguous values. */
export function unaryPlan(
  operation: ElementwiseJob['operation'],
  count: number,
  from: DType,
  to: DType,
): ElementwisePlan {
  const widest = to === 'bool' ? 'complex128' : isComplex(from) && operation !== 'copy' ? from : to;
  return {
    operation,
    compute: widest,
    shape: [count],
    dtype: to,
    operands: (address) => [{ address, dtype: from, strides: [1] }],
    unit: { results: 1, inputBytes: itemSize(from) },
  };
}
