// Turns a transform along one axis into passes over memory, in place or not, with bounded scratch.
import type { Address } from '../backend/address.js';
import { complexDType, type FftJob, type FftProblem, type FftRecipe, type FilterResponse } from '../backend/fft.js';
import { itemSize, partDType, type DType } from '../core/dtype.js';
import { roundUp } from '../core/size.js';
import type { Engine } from '../device/engine.js';
import { goesInWaves, rewriteInPlace, scratchUnitsFor } from '../device/in-place.js';
import type { Pass } from '../device/operation.js';
import { conversion, mapPass, type MapPlan } from './map-pass.js';
import { PlanCache } from './plan-cache.js';
import { joinParts, resizeSlabs, splitParts } from './relayout.js';
import { binCount, type Step } from './steps.js';

const SCRATCH_ALIGNMENT = 512;

type Transform = (source: Address, target: Address, outer: number) => void;

function slabBytes({ inner }: Step, { length, dtype }: Step['source']): number {
  return length * inner * itemSize(dtype);
}

interface TransformPass {
  /** How many slabs one call of the transform usually gets. */
  readonly slabsAtOnce: number;
  /** By default the back end's own choice. */
  readonly recipe?: FftRecipe;
  readonly response?: FilterResponse;
  readonly planar?: FftProblem['planar'];
  readonly ownScratchBytes?: number;
  readonly targetBytes?: number;
  drive(transform: Transform, source: Address, target: Address, ownScratch: Address): void;
}

function recipeFor(
  engine: Engine,
  step: Step,
  outer: number,
  scratchLimit: number,
  planar?: FftProblem['planar'],
): FftRecipe {
  const { kind, precision, n, inner, source } = step;
  const problem = { kind, precision, n, outer, inner, sourceDType: source.dtype, sourceLength: source.length, planar };
  return engine.backend.planFft(problem, scratchLimit);
}

function transformPass(engine: Engine, step: Step, scratchLimit: number, pass: TransformPass): Pass {
  const { inner, inverse, scale } = step;
  const { recipe = recipeFor(engine, step, pass.slabsAtOnce, scratchLimit, pass.planar), response } = pass;
  const lease = PlanCache.of(engine).lease(recipe);
  const ownScratchAt = roundUp(recipe.borrowedBytes, SCRATCH_ALIGNMENT);
  const lines = (side: 'source' | 'target', address: Address): FftJob['source'] => ({
    address,
    dtype: step[side].dtype,
    length: step[side].length,
    planar: pass.planar === side,
  });
  return {
    targetBytes: pass.targetBytes ?? step.outer * slabBytes(step, step.target),
    scratchBytes: ownScratchAt + (pass.ownScratchBytes ?? 0),
    resource: lease,
    run(source, target, scratch) {
      const transform: Transform = (from, to, outer) =>
        lease.plan.run(
          { source: lines('source', from), target: lines('target', to), outer, inner, inverse, scale, response },
          scratch,
        );
      pass.drive(transform, source, target, scratch + ownScratchAt);
    },
  };
}

function allAtOnce({ outer }: Step): TransformPass {
  return { slabsAtOnce: outer, drive: (transform, source, target) => transform(source, target, outer) };
}

/** Slabs change size, so they are taken in an order that keeps results off unread input. */
function slabBySlab(engine: Engine, step: Step, scratchLimit: number): TransformPass {
  const rewrite = {
    units: step.outer,
    sourceUnit: slabBytes(step, step.source),
    targetUnit: slabBytes(step, step.target),
  };
  const scratchUnits = scratchUnitsFor(rewrite, scratchLimit);
  const slabsAtOnce = goesInWaves(rewrite) ? Math.ceil(step.outer / 2) : scratchUnits;
  const recipe = recipeFor(engine, step, slabsAtOnce, scratchLimit);
  if (recipe.resizing && !goesInWaves(rewrite)) {
    // Without waves nearly all of the input would be set aside first, which is a second pass over it.
    const all = recipeFor(engine, step, step.outer, scratchLimit);
    const resizing = all.resizing?.();
    if (resizing && resizing.borrowedBytes <= Math.max(scratchLimit, all.borrowedBytes))
      return { ...allAtOnce(step), recipe: resizing };
  }
  return {
    slabsAtOnce,
    recipe,
    ownScratchBytes: scratchUnits * rewrite.sourceUnit,
    drive: (transform, source, target, scratch) =>
      rewriteInPlace(engine.backend, rewrite, scratchUnits, { source, target, scratch }, (from, to, { count }) =>
        transform(from, to, count),
      ),
  };
}

/**
 * For slabs too large to set aside: the array is first laid out so that each line's results fit exactly where that
 * line lies. A real line and its half spectrum do so when the spectrum is planar.
 */
function lineByLine(engine: Engine, step: Step, scratchLimit: number): Pass[] {
  const { backend } = engine;
  const { kind, n, outer, inner } = step;
  const complex = complexDType(step.precision);
  const bins = binCount(n);
  const passes: Pass[] = [];
  let current = step.source;
  function resize(length: number): void {
    const resized = { length, dtype: current.dtype };
    if (length !== current.length)
      passes.push(resizeSlabs(backend, outer, slabBytes(step, current), slabBytes(step, resized), scratchLimit));
    current = resized;
  }
  const apply = (plan: MapPlan): void => void passes.push(mapPass(engine, plan, true, scratchLimit));
  function convert(dtype: DType): void {
    if (dtype !== current.dtype) apply(conversion(outer * current.length * inner, current.dtype, dtype));
    current = { length: current.length, dtype };
  }

  const length = { complex: n, fromReal: 2 * bins, toReal: bins }[kind];
  resize(Math.min(current.length, length));
  convert(kind === 'fromReal' ? partDType(complex) : complex);
  resize(length);
  const laidOut = { ...step, source: current };
  const slab = slabBytes(step, current);
  if (kind === 'complex') return [...passes, transformPass(engine, laidOut, scratchLimit, allAtOnce(step))];
  if (kind === 'fromReal') {
    passes.push(transformPass(engine, laidOut, scratchLimit, { ...allAtOnce(step), planar: 'target' }));
    apply(joinParts(outer * bins, inner, complex));
    return passes;
  }
  apply(splitParts(outer * bins, inner, complex));
  const drive = (transform: Transform, address: Address): void => {
    for (let index = 0; index < outer; index++) transform(address + index * slab, address + index * slab, 1);
  };
  passes.push(
    transformPass(engine, laidOut, scratchLimit, {
      slabsAtOnce: 1,
      planar: 'source',
      targetBytes: outer * slab,
      drive,
    }),
  );
  current = { length: 2 * bins, dtype: step.target.dtype };
  resize(n);
  return passes;
}

export function passesOf(engine: Engine, step: Step, inPlace: boolean, scratchLimit: number): Pass[] {
  const { outer, inner, source, target } = step;
  const sameBytes = slabBytes(step, source) === slabBytes(step, target);
  const linesStayPut = (sameBytes && (inner === 1 || source.length === target.length)) || outer * inner === 1;
  if (!inPlace || linesStayPut) return [transformPass(engine, step, scratchLimit, allAtOnce(step))];
  if (inner > 1 && slabBytes(step, source) > scratchLimit) return lineByLine(engine, step, scratchLimit);
  return [transformPass(engine, step, scratchLimit, slabBySlab(engine, step, scratchLimit))];
}

/** The forward `step`, a product and the way back as one pass, where the back end has that. */
export function onePassFilter(
  engine: Engine,
  step: Step,
  response: FilterResponse,
  scratchLimit: number,
): Pass | undefined {
  const recipe = recipeFor(engine, step, step.outer, scratchLimit).filtering?.(response.dtype);
  const roundTrip = { ...step, target: step.source, scale: 1 / step.n };
  return recipe && transformPass(engine, roundTrip, scratchLimit, { ...allAtOnce(step), recipe, response });
}
