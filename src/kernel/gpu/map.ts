// Elementwise kernels. Each thread takes one batch, in the order of the first target's memory.
import { elementCount } from '../../core/shape.js';
import type { MapKernel, Walk } from '../description.js';
import { mergeAxes, sortAxes } from '../walk.js';
import { Batcher, type Site } from './batch.js';
import { Builder, type Entry } from './builder.js';
import { Indexer, layOut, stepSettings, withUnitAxis, type Layout } from './layout.js';
import { range } from './lists.js';
import { choosePacking, packedShape, sweptInputs, sweptTargets, type Packing } from './packing.js';
import { moduleOf, type Program } from './program.js';
import { planTiles } from './tiles.js';
import type { Workload } from './workload.js';

const THREADS = 256;

interface MapForm {
  readonly layout: Layout;
  readonly packing: Packing;
}

function generateMap({ results }: MapKernel, workload: Workload, { layout, packing }: MapForm): Entry[] {
  const builder = new Builder('pinlane_map', THREADS);
  const indexer = new Indexer(builder, layout);
  const batcher = new Batcher(builder, indexer, workload, packing);
  const thread = indexer.widen(builder.thread());
  const first = builder.multiplyAdd(indexer.widen(builder.block('x')), THREADS * packing.packs, thread);
  const sites = range(packing.packs).map((pack): Site => {
    const count = builder.add(first, pack * THREADS);
    const indices = batcher.indicesOf(count, range(packing.axis + 1));
    const inside = builder.less(count, indexer.setting('packs'));
    return { offsets: indexer.offsets(indices), inside, index: indices.get(packing.axis)! };
  });
  batcher.store(sites, batcher.evaluate(results, sites));
  return [builder.finish()];
}

function planPacks(description: MapKernel, workload: Workload, walk: Walk): Program {
  const arrays = [...sweptInputs(workload, walk), ...sweptTargets(workload, walk)];
  const packing = choosePacking(workload, arrays, walk.shape.length - 1);
  const { layout, settings } = layOut(walk);
  const steps = packedShape(walk, packing);
  const packs = elementCount(steps);
  const blocks = Math.ceil(packs / (THREADS * packing.packs));
  return {
    module: moduleOf(generateMap, description, workload, { layout, packing }),
    launches: [{ entry: 0, blocks: [blocks, 1], settings: { ...settings, ...stepSettings(layout, steps), packs } }],
    scratchBytes: 0,
  };
}

export function planMap(description: MapKernel, workload: Workload, given: Walk): Program {
  const merged = mergeAxes(sortAxes(given, given.targets[0]!));
  // A single element shares its code with contiguous arrays.
  const walk = merged.shape.length > 0 ? merged : withUnitAxis(merged, 0, 1);
  return planTiles(description, workload, walk) ?? planPacks(description, workload, walk);
}
