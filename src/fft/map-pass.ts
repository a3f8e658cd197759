// Elementwise work among the passes of a transform.
import type { Address } from '../backend/address.js';
import { itemSize, type DType } from '../core/dtype.js';
import { byteLengthOf, contiguousStrides } from '../core/shape.js';
import type { Engine } from '../device/engine.js';
import { directPass, inPlacePass, type Unit } from '../device/kernel-pass.js';
import type { Pass } from '../device/operation.js';
import { mapLaunch } from '../device/terms/launch.js';
import { converted } from '../device/terms/operate.js';
import { argumentNumber, argumentTerm, type Term } from '../device/terms/term.js';

/** The numbers of the arrays that a map's term can read, and of its result. */
export const SOURCE = 0;
export const OTHER = 1;
const TARGET = 2;

export interface MapPlan {
  readonly term: Term;
  readonly unit: Unit;
  readonly other?: Address;
}

export function mapPass(
  engine: Engine,
  { term, unit, other = 0 }: MapPlan,
  inPlace: boolean,
  scratchLimit: number,
): Pass {
  const launch = mapLaunch(argumentNumber, [term], [argumentTerm(TARGET, term, contiguousStrides(term.shape))]);
  const sides = { source: SOURCE, target: TARGET };
  const pass = inPlace
    ? inPlacePass(engine, launch, sides, unit, scratchLimit)
    : directPass(engine, [launch], sides, byteLengthOf(term));
  return pass([0, other, 0]);
}

/** Converts each of `count` contiguous values. */
export function conversion(count: number, from: DType, to: DType): MapPlan {
  const term = converted(argumentTerm(SOURCE, { shape: [count], dtype: from }, [1]), to);
  return { term, unit: { results: 1, sourceBytes: itemSize(from) } };
}
