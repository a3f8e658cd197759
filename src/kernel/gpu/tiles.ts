// Elementwise kernels whose inputs run along another axis than the target. A block reads a tile of them along their own
// axis into shared memory, and then works through it along the target's.
import { itemSize } from '../../core/dtype.js';
import { elementCount } from '../../core/shape.js';
import type { MapKernel, Strides, Walk } from '../description.js';
import { pickAxes } from '../walk.js';
import { inputName } from './arguments.js';
import { Batcher, type Site } from './batch.js';
import { Builder, WARP, type Entry } from './builder.js';
import { accessTo, partCount } from './elements.js';
import { Indexer, layOut, stepSettings, type Layout } from './layout.js';
import { range } from './lists.js';
import type { Operand } from './operand.js';
import { ceilPowerOfTwo, floorPowerOfTwo, packsOf, sweptInputs } from './packing.js';
import { moduleOf, type Program } from './program.js';
import type { Workload } from './workload.js';

const THREADS = 256;
/** Of all inputs in one tile. Padding adds a few in a hundred. */
const TILE_BYTES = 16384;
const MOST_AREA = 4096;
const LEAST_AREA = WARP * WARP;
/** Of the inputs that are staged, for one position. */
const MOST_STAGED_BYTES = 32;
/** Where less of each tile would be used, the cache serves better. */
const LEAST_FILL = 1 / 4;

/** The walk's last axis is the target's fastest, and runs along a tile's rows. The one before is the inputs' fastest. */
interface TileForm {
  readonly layout: Layout;
  /** Slots of inputs. */
  readonly staged: readonly number[];
  readonly rows: number;
  readonly columns: number;
}

function generateTiles({ results }: MapKernel, workload: Workload, form: TileForm): Entry[] {
  const { layout, rows, columns } = form;
  const columnAxis = layout.patterns[0]!.length - 1;
  const rowAxis = columnAxis - 1;
  const builder = new Builder('pinlane_map_tiles', THREADS);
  const indexer = new Indexer(builder, layout);
  const stepOf = (axis: number): number => (axis === rowAxis ? rows : axis === columnAxis ? columns : 1);
  const corner = indexer.split(indexer.widen(builder.block('x')), range(columnAxis + 1), stepOf);
  const origin = indexer.offsets(corner);
  const [rowsLeft, columnsLeft] = [rowAxis, columnAxis].map((axis) => {
    return builder.binary('sub', indexer.length(axis), corner.get(axis)!);
  });
  // With this padding, the threads of a warp meet in no bank in either direction.
  const pitch = columns + Math.max(1, WARP / rows);
  const tiles = form.staged.map((slot) => {
    const { dtype } = workload.inputs[slot]!;
    return { slot, dtype, bytes: itemSize(dtype), memory: builder.shared(rows * pitch * itemSize(dtype)) };
  });

  const locate = (row: Operand, column: Operand): Site & { cell: Operand } => {
    const [down, along] = [indexer.widen(row), indexer.widen(column)];
    return {
      offsets: indexer.offsets(
        new Map([
          [rowAxis, down],
          [columnAxis, along],
        ]),
        origin,
      ),
      inside: builder.and(builder.less(down, rowsLeft!), builder.less(along, columnsLeft!)),
      index: along,
      cell: builder.multiplyAdd(row, pitch, column),
    };
  };
  /** The remainder and quotient of `count + more`. The two have no bit in common, so nothing is carried. */
  const divide = (count: Operand, more: number, by: number): [Operand, Operand] => [
    builder.add(builder.and(count, by - 1), more % by),
    builder.add(builder.binary('shiftRightUnsigned', count, Math.log2(by)), Math.floor(more / by)),
  ];
  const thread = builder.thread();
  const turns = (rows * columns) / THREADS;

  const loads = range(turns).flatMap((turn) => {
    const { offsets, inside, cell } = locate(...divide(thread, turn * THREADS, rows));
    return tiles.map(({ slot, dtype, bytes, memory }) => {
      const address = builder.item(builder.parameter(inputName(slot), 'i64'), offsets[layout.inputs[slot]!]!, bytes);
      const parts = builder.load(accessTo(dtype, address, inside), partCount(dtype));
      return { parts, place: accessTo(dtype, builder.item(memory, cell, bytes)) };
    });
  });
  for (const { parts, place } of loads) builder.store(place, parts);
  builder.barrier();

  const packs = Math.min(turns, packsOf(workload, 1));
  const batcher = new Batcher(builder, indexer, workload, { axis: columnAxis, width: 1, packs });
  const writeBatch = (nothing: Operand[], first: Operand): Operand[] => {
    const sites = range(packs).map((pack): Site => {
      const [column, row] = divide(first, pack * THREADS, columns);
      const site = locate(row, column);
      const given = tiles.map(({ slot, dtype, bytes, memory }): [number, Operand[]] => {
        return [slot, builder.load(accessTo(dtype, builder.item(memory, site.cell, bytes)), partCount(dtype))];
      });
      return { ...site, given: new Map(given) };
    });
    batcher.store(sites, batcher.evaluate(results, sites));
    return nothing;
  };
  builder.fold(thread, builder.constant('i32', rows * columns), packs * THREADS, [], writeBatch);
  return [builder.finish()];
}

/** The axis of an array's smallest step. An array that is broadcast along the last axis is content with that one. */
function fastestAxis(strides: Strides): number {
  let fastest = strides.length - 1;
  strides.forEach((stride, axis) => {
    if (stride !== 0 && Math.abs(stride) < Math.abs(strides[fastest]!)) fastest = axis;
  });
  return fastest;
}

/** For a walk in the order of its first target. Undefined where tiles would not help. */
export function planTiles(description: MapKernel, workload: Workload, sorted: Walk): Program | undefined {
  const last = sorted.shape.length - 1;
  const crossing = sweptInputs(workload, sorted).filter(({ strides }) => fastestAxis(strides) !== last);
  if (crossing.length === 0) return undefined;
  const across = fastestAxis(crossing[0]!.strides);
  const staged: number[] = [];
  let bytes = 0;
  for (const { slot, dtype, strides } of crossing) {
    if (fastestAxis(strides) !== across || bytes + itemSize(dtype) > MOST_STAGED_BYTES) continue;
    staged.push(slot);
    bytes += itemSize(dtype);
  }

  const area = Math.max(LEAST_AREA, floorPowerOfTwo(Math.min(MOST_AREA / staged.length, TILE_BYTES / bytes)));
  const rows = Math.min(ceilPowerOfTwo(sorted.shape[across]!), floorPowerOfTwo(Math.sqrt(area)));
  const columns = area / rows;
  const walk = pickAxes(sorted, [...range(last).filter((axis) => axis !== across), across, last]);
  const steps = [
    ...walk.shape.slice(0, -2),
    Math.ceil(walk.shape.at(-2)! / rows),
    Math.ceil(walk.shape.at(-1)! / columns),
  ];
  const blocks = elementCount(steps);
  if (elementCount(walk.shape) < blocks * area * LEAST_FILL) return undefined;
  const { layout, settings } = layOut(walk);
  return {
    module: moduleOf(generateTiles, description, workload, { layout, staged, rows, columns }),
    launches: [{ entry: 0, blocks: [blocks, 1], settings: { ...settings, ...stepSettings(layout, steps) } }],
    scratchBytes: 0,
  };
}
