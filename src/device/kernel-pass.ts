// Launches of generated kernels as a pass of an operation, out of place or in the memory of an input.
import type { Address } from '../backend/address.js';
import type { Fence } from '../backend/fence.js';
import type { KernelPlan, KernelRecipe } from '../backend/kernels.js';
import { hasCode } from '../core/errors.js';
import { elementCount } from '../core/shape.js';
import { boxesOf } from '../core/strides.js';
import type { Engine } from './engine.js';
import { piecesOf, rewriteInPlace, scratchUnitsFor, type Piece } from './in-place.js';
import type { Pass, Resource } from './operation.js';
import { partOf, type Launch, type Reference } from './terms/launch.js';

/** A pass, once it is told where the arrays other than its source and target lie. They go by number. */
export type KernelPass = (addresses: Address[]) => Pass;

/** The numbers of a pass's source and target. */
export interface Sides {
  readonly source: number;
  readonly target: number;
}

/** Each run of `results` results depends on the next `sourceBytes` of the source only. */
export interface Unit {
  readonly results: number;
  readonly sourceBytes: number;
}

function tryToLoad({ kernels }: Engine, recipes: readonly KernelRecipe[]): boolean {
  try {
    for (const recipe of recipes) kernels.load(recipe);
    return true;
  } catch (error) {
    if (hasCode(error, 'OUT_OF_MEMORY')) return false;
    throw error;
  }
}

export function kernelsFor(engine: Engine, plans: () => Iterable<KernelPlan>): Resource {
  let recipes: KernelRecipe[] | undefined;
  return {
    bytes: 0,
    acquire() {
      recipes ??= [...new Map(Array.from(plans(), ({ recipe }) => [recipe.key, recipe])).values()];
      if (tryToLoad(engine, recipes)) return true;
      engine.pool.budget.dropCaches(true);
      return tryToLoad(engine, recipes);
    },
    release(fence: Fence | undefined) {
      if (fence) for (const recipe of recipes!) engine.kernels.noteWork(recipe, fence);
    },
  };
}

/** Undefined for a transform that the device cannot do in one pass. */
export function planOf({ backend }: Engine, { description, walk }: Launch): KernelPlan | undefined {
  return description.kind === 'transform'
    ? backend.planTransform(description, walk)
    : backend.planKernel(description, walk);
}

function run(engine: Engine, launch: Launch, plan: KernelPlan, addresses: Address[], scratch: Address): void {
  const locate = ({ array, byteOffset }: Reference): Address => addresses[array]! + byteOffset;
  const { inputs, targets, scalars } = launch;
  plan.run(engine.kernels.load(plan.recipe), {
    inputs: inputs.map(locate),
    targets: targets.map(locate),
    scalars,
    scratch,
  });
}

/** Out of place, or with each result exactly where its own operand lies. */
export function directPass(engine: Engine, launches: readonly Launch[], sides: Sides, targetBytes: number): KernelPass {
  const plans = launches.map((launch) => planOf(engine, launch)!);
  const scratchBytes = plans.reduce((most, plan) => Math.max(most, plan.scratchBytes), 0);
  const resource = kernelsFor(engine, () => plans);
  return (addresses) => ({
    targetBytes,
    scratchBytes,
    resource,
    run(source, target, scratch) {
      addresses[sides.source] = source;
      addresses[sides.target] = target;
      launches.forEach((launch, index) => run(engine, launch, plans[index]!, addresses, scratch));
    },
  });
}

/** A map in the memory of its source. Where sizes or places differ, it goes in pieces. */
export function inPlacePass(engine: Engine, launch: Launch, sides: Sides, unit: Unit, limit: number): KernelPass {
  const { shape } = launch.walk;
  const targetUnit = unit.results * launch.targets[0]!.itemSize;
  const rewrite = { units: elementCount(shape) / unit.results, sourceUnit: unit.sourceBytes, targetUnit };
  const targetBytes = rewrite.units * targetUnit;
  if (unit.results === 1 && unit.sourceBytes === targetUnit) return directPass(engine, [launch], sides, targetBytes);

  const scratchUnits = scratchUnitsFor(rewrite, limit);
  const plans = new Map<string, KernelPlan>();
  function* partsOf({ first, count }: Piece): Generator<[Launch, KernelPlan]> {
    for (const box of boxesOf(shape, first * unit.results, count * unit.results)) {
      const [part, key] = [partOf(launch, box), box.lengths.join()];
      if (!plans.has(key)) plans.set(key, planOf(engine, part)!);
      yield [part, plans.get(key)!];
    }
  }
  const resource = kernelsFor(engine, function* () {
    for (const piece of piecesOf(rewrite, 0, scratchUnits)) for (const [, plan] of partsOf(piece)) yield plan;
  });
  return (addresses) => ({
    targetBytes,
    scratchBytes: scratchUnits * unit.sourceBytes,
    resource,
    run(source, target, scratch) {
      addresses[sides.target] = target;
      rewriteInPlace(engine.backend, rewrite, scratchUnits, { source, target, scratch }, (from, _, piece) => {
        // Parts count from the start of the whole array, so the source is placed where it would start.
        addresses[sides.source] = from - piece.first * unit.sourceBytes;
        for (const [part, plan] of partsOf(piece)) run(engine, part, plan, addresses, 0);
      });
    },
  });
}
