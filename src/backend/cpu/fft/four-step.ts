// One long line as a matrix of `first.n` rows and `second.n` columns. Its columns are transformed, multiplied by
// twiddles and stored as rows; transforming the columns of that leaves the bins in order. Columns go through the
// kernels in blocks of groups, which stay in the cache.
import { clamp, KiB } from '../../../core/size.js';
import type { Engine, Strided } from './engine.js';
import { GROUP_VALUE_BYTES, type Layout, type Offset } from './layout.js';
import { slotLength, type FourStep } from './method.js';
import { storeRoot } from './roots.js';
import type { Stages } from './stages.js';
import type { Transform } from './transform.js';

const BLOCK_BYTES = 512 * KiB;
const MOST_BLOCK_GROUPS = 8;

export function layOutFourStep(
  method: FourStep,
  first: Transform,
  second: Transform,
  layout: Layout,
  stages: Stages,
): Transform {
  const { n } = method;
  const { n: rows } = method.first;
  const { n: columns } = method.second;
  const lanes = layout.vectorLanes;
  const complexBytes = layout.valueBytes(1);

  const pitch = layout.slotPitch(Math.max(slotLength(method.first), slotLength(method.second)), lanes);
  const blockGroups = clamp(Math.floor(BLOCK_BYTES / pitch), 1, MOST_BLOCK_GROUPS);
  const blockLines = blockGroups * lanes;
  const results = { start: layout.scratch((blockGroups + 1) * pitch), pitch, lanes };
  const inputs = { start: results.start + pitch, pitch, lanes };

  // Each twiddle is the product of a fine and a coarse one, which keeps the table far smaller than the line.
  const fineCount = Math.ceil(Math.sqrt(rows));
  const factorCount = fineCount + Math.ceil(rows / fineCount);
  const groupCount = Math.ceil(columns / lanes);
  const twiddles = layout.table(groupCount * factorCount * GROUP_VALUE_BYTES);

  function storeTwiddles(engine: Engine): void {
    const table = engine.reals(twiddles, groupCount * factorCount * 2 * lanes);
    for (let column = 0; column < columns; column++) {
      let at = Math.floor(column / lanes) * factorCount * 2 * lanes + (column % lanes);
      for (let factor = 0; factor < factorCount; factor++, at += 2 * lanes) {
        const row = factor < fineCount ? factor : (factor - fineCount) * fineCount;
        storeRoot(table, at, row * column, n, lanes);
      }
    }
  }

  /** `lines` lines of `count` values from line `line` on, where both steps count complex values. */
  function block(matrix: Offset, line: number, lines: number, lineStep: number, count: number, step: number): Strided {
    const start = matrix + line * lineStep * complexBytes;
    return { start, lines, columns: lines, columnStep: 2 * lineStep, slabStep: 0, count, step: 2 * step, imaginary: 1 };
  }

  const transformColumns = stages.add<{ from: Offset; to: Offset }>((engine, { from, to }, start, end) => {
    for (let column = start; column < end; column += blockLines) {
      const lines = Math.min(blockLines, end - column);
      const groups = Math.ceil(lines / lanes);
      engine.gather(inputs, block(from, column, lines, 1, rows, columns), 1);
      first.run(engine, inputs.start, results.start, pitch, groups);
      const factors = twiddles + (column / lanes) * factorCount * GROUP_VALUE_BYTES;
      engine.kernels.rotate(results.start, pitch, groups, rows, factors, fineCount);
      engine.scatter(results, block(to, column, lines, rows, rows, 1), 1, 1);
    }
  });

  const transformRows = stages.add<Offset>((engine, matrix, start, end) => {
    for (let row = start; row < end; row += blockLines) {
      const lines = Math.min(blockLines, end - row);
      const place = block(matrix, row, lines, 1, columns, rows);
      engine.gather(inputs, place, 1);
      second.run(engine, inputs.start, results.start, pitch, Math.ceil(lines / lanes));
      engine.scatter(results, place, 1, 1);
    }
  });

  return {
    prepare(engine) {
      first.prepare(engine, results.start, pitch);
      second.prepare(engine, results.start, pitch);
      storeTwiddles(engine);
    },
    run(engine, from, to, linePitch, count) {
      for (let slot = 0; slot < count; slot++) {
        const line = { from: from + slot * linePitch, to: to + slot * linePitch };
        transformColumns(engine, line, columns, blockLines);
        transformRows(engine, line.to, rows, blockLines);
      }
    },
  };
}
