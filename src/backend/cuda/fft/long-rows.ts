// Rows too long for the chip, as passes of shorter transforms. A pass of radix R over columns turns one transform of
// length R m into R of length m.
import { isComplex, itemSize } from '../../../core/dtype.js';
import type { Address } from '../../address.js';
import { ColumnKernel, ROLE } from './column-kernel.js';
import { hasKernel, SHORTEST } from './on-chip.js';
import { paddedLength } from './one-pass.js';
import { valueBytes, type Blueprint, type JobRun, type RowsRun, type Site } from './plan.js';
import { KEEP, LAYOUT, product, RowKernels, type Rows } from './row-kernels.js';
import { TableKernels } from './tables.js';

const LONGEST_PASS = 2048;

/** `count` powers of two of about equal size whose product is `n`. */
export function factors(n: number, count: number): number[] {
  const bits = Math.round(Math.log2(n));
  return Array.from({ length: count }, (_, index) => 2 ** Math.floor((bits + index) / count));
}

/** A power of two, in Stockham's order. */
export function fourStep(site: Site, n: number, rows: number): Blueprint<RowsRun> {
  const radices = factors(n, n <= LONGEST_PASS ** 2 ? 2 : 3);
  return {
    path: 'four-step kernels',
    tableValues: radices.reduce((total, radix) => total + radix, 0),
    workBytes: rows * n * valueBytes(site),
    build(holdings) {
      const passes = radices.map((radix) => new ColumnKernel(holdings, radix));
      return (target, source, inverse, scale, work) => {
        // The last pass writes each line where it read it, so a third needs no further memory.
        const places = [source, work, target, target];
        let lanes = 1;
        for (const [index, radix] of radices.entries()) {
          const middles = n / (lanes * radix);
          const last = middles === 1;
          passes[index]!.run({
            source: places[index]!,
            from: [n, lanes, lanes * middles],
            target: places[index + 1]!,
            to: [n, lanes * radix, lanes],
            counts: [rows, middles, lanes],
            role: last ? ROLE.whole : ROLE.opening,
            conjugateSource: inverse && index === 0,
            conjugateTarget: inverse && last,
            scale: last ? scale : 1,
          });
          lanes *= radix;
        }
      };
    },
  };
}

/** The padded line as a grid: its columns and its rows are each transformed on the chip. */
function bluesteinGrid(n: number): { height: number; width: number } {
  const padded = paddedLength(n);
  const width = Math.min(LONGEST_PASS, padded / SHORTEST);
  return { height: padded / width, width };
}

export function hasThreePassBluestein(site: Site, n: number): boolean {
  const { height, width } = bluesteinGrid(n);
  return hasKernel('columns', site.precision, height) && hasKernel('chain', site.precision, width);
}

/**
 * Any length as a convolution with a chirp, `rowsAtOnce` rows at a time. A convolution does not care in which order the
 * bins lie, so nothing is transposed, and the middle of both transforms is one pass.
 */
export function threePassBluestein(site: Site, n: number, rowsAtOnce: number): Blueprint<JobRun> {
  const { height, width } = bluesteinGrid(n);
  const padded = height * width;
  return {
    path: 'three-pass Bluestein kernels',
    tableValues: height + width + 2 * padded,
    workBytes: rowsAtOnce * padded * valueBytes(site),
    build(holdings) {
      const [columns, rows, tables] = [
        new ColumnKernel(holdings, height),
        new RowKernels(holdings, width),
        new TableKernels(site),
      ];
      const [chirp, spectrum] = [holdings.allocate(padded), holdings.allocate(padded)];
      const grid = [padded, 1, width] as const;
      const plain = { from: grid, to: grid, conjugateSource: false, conjugateTarget: false, scale: 1 };
      const rowsAt = (address: Address, count: number, conjugateTarget: boolean, scale: number): Rows => {
        const lengths = { targetLength: width, sourceLength: width, sourceLimit: width };
        return {
          target: address,
          source: address,
          ...lengths,
          layout: LAYOUT.complex,
          count: count * height,
          conjugateTarget,
          scale,
        };
      };
      let filled = false;
      return ({ source, target, outer, inverse, scale }, work) => {
        if (!filled) {
          tables.makeChirp(chirp, spectrum, n, padded);
          columns.run({ ...plain, source: spectrum, target: spectrum, counts: [1, width, 1], role: ROLE.opening });
          rows.rows(rowsAt(spectrum, 1, true, 1 / padded));
          filled = true;
        }
        for (let first = 0; first < outer; first += rowsAtOnce) {
          const counts = [Math.min(rowsAtOnce, outer - first), width, 1] as const;
          const lineAt = ({ address, length, dtype }: typeof source): Address =>
            address + first * length * itemSize(dtype);
          columns.run({
            ...{ ...plain, counts, chirp, role: ROLE.opening, target: work, conjugateSource: inverse },
            ...{ source: lineAt(source), from: [source.length, 1, width], sourceIsReal: !isComplex(source.dtype) },
            sourceLimit: Math.min(source.length, n),
          });
          rows.chain({ ...rowsAt(work, counts[0], false, 1), tableRows: height }, [
            KEEP,
            product(true, spectrum),
            KEEP,
          ]);
          columns.run({
            ...{ ...plain, counts, chirp, role: ROLE.closing, source: work, conjugateTarget: inverse, scale },
            ...{ target: lineAt(target), to: [target.length, 1, width], targetLimit: target.length },
          });
        }
      };
    },
  };
}
