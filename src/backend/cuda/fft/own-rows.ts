// Complex rows of any length on our own kernels, with nothing but the driver.
import type { Address } from '../../address.js';
import { complexDType, type Lines } from '../../fft.js';
import { fourStep, hasThreePassBluestein, threePassBluestein } from './long-rows.js';
import { hasKernel, isPowerOfTwo, SHORTEST } from './on-chip.js';
import { bluestein, paddedLength, powerOfTwo } from './one-pass.js';
import { valueBytes, type Blueprint, type JobRun, type RowsRun, type Site } from './plan.js';
import { TableKernels } from './tables.js';
import { hasTinyKernel, tinyRows } from './tiny-rows.js';

function asRows(site: Site, blueprint: Blueprint<JobRun>, length: number, rows: number): Blueprint<RowsRun> {
  const dtype = complexDType(site.precision);
  const lines = (address: Address): Lines => ({ address, dtype, length, planar: false });
  return {
    ...blueprint,
    build(holdings) {
      const run = blueprint.build(holdings);
      return (target, source, inverse, scale, work) =>
        run({ source: lines(source), target: lines(target), outer: rows, inner: 1, inverse, scale }, work);
    },
  };
}

/** Bluestein's method where the padded line is too long for three passes. */
function longBluestein(site: Site, n: number, count: number): Blueprint<RowsRun> {
  const padded = paddedLength(n);
  const [many, one] = [ownRows(site, padded, count), ownRows(site, padded, 1)];
  const paddedBytes = count * padded * valueBytes(site);
  return {
    path: 'Bluestein kernels',
    tableValues: many.tableValues + one.tableValues + 2 * padded,
    workBytes: paddedBytes + many.workBytes,
    build(holdings) {
      const [transform, transformOne, tables] = [many.build(holdings), one.build(holdings), new TableKernels(site)];
      const [chirp, spectrum] = [holdings.allocate(padded), holdings.allocate(padded)];
      let filled = false;
      return (target, source, inverse, scale, rows) => {
        const work = rows + paddedBytes;
        if (!filled) {
          tables.makeChirp(chirp, spectrum, n, padded);
          transformOne(spectrum, spectrum, false, 1 / padded, work);
          filled = true;
        }
        const [from, to] = [
          { source: rows, sourceLength: padded, count },
          { target: rows, targetLength: padded },
        ];
        tables.multiply({ ...to, source, sourceLength: n, count, table: chirp, conjugateSource: inverse });
        transform(rows, rows, false, 1, work);
        tables.multiply({ ...to, ...from, table: spectrum });
        transform(rows, rows, true, 1, work);
        tables.multiply({ target, targetLength: n, ...from, table: chirp, conjugateTarget: inverse, scale });
      };
    },
  };
}

export function hasOnePassBluestein(site: Site, n: number): boolean {
  return hasKernel('chain', site.precision, paddedLength(n));
}

export function ownRows(site: Site, n: number, rows: number): Blueprint<RowsRun> {
  if (hasTinyKernel(n)) return tinyRows(site, n, rows);
  if (hasKernel('rows', site.precision, n)) return asRows(site, powerOfTwo(n), n, rows);
  if (isPowerOfTwo(n) && n >= SHORTEST) return fourStep(site, n, rows);
  if (hasOnePassBluestein(site, n)) return asRows(site, bluestein(site, n), n, rows);
  if (hasThreePassBluestein(site, n)) return asRows(site, threePassBluestein(site, n, rows), n, rows);
  return longBluestein(site, n, rows);
}
