// Transforms along the last axis that read each row once and write it once. Sources are in the plan's precision.
import { isComplex, itemSize } from '../../../core/dtype.js';
import type { FftJob, FftKind } from '../../fft.js';
import { SHORTEST } from './on-chip.js';
import { valueBytes, type Blueprint, type JobRun, type Site } from './plan.js';
import { KEEP, LAYOUT, LINK, product, progressBytes, RowKernels, type ChainLink, type Rows } from './row-kernels.js';
import { TableKernels } from './tables.js';

/** Real or complex values, one to a place in a row of length `n`. */
function plainRows({ source, target, outer, inverse, scale }: FftJob, n: number): Rows {
  return {
    target: target.address,
    targetLength: target.length,
    source: source.address,
    sourceLength: source.length,
    sourceLimit: Math.min(source.length, n),
    layout: isComplex(source.dtype) ? LAYOUT.complex : LAYOUT.real,
    count: outer,
    conjugateSource: inverse,
    conjugateTarget: inverse,
    scale,
  };
}

/** Real lines of even length `n` travel as complex rows of half that length. */
function pairedRows(site: Site, job: FftJob, n: number): Rows {
  const { source, target } = job;
  const rows = plainRows(job, n);
  if (!isComplex(target.dtype)) rows.targetLength = n / 2;
  if (isComplex(source.dtype)) {
    rows.layout = LAYOUT.halfSpectrum;
  } else if (source.address % valueBytes(site) !== 0 || source.length % 2 !== 0) {
    rows.layout = LAYOUT.realPairs;
  } else {
    rows.layout = LAYOUT.complex;
    rows.sourceLength /= 2;
    rows.sourceLimit /= 2;
  }
  return rows;
}

export function powerOfTwo(n: number): Blueprint<JobRun> {
  return {
    path: 'one-pass kernel',
    tableValues: n,
    workBytes: 0,
    build(holdings) {
      const kernels = new RowKernels(holdings, n);
      return (job) => kernels.rows(plainRows(job, n));
    },
  };
}

/** The weights that turn the spectrum of pairs into that of the real values. Doubled, they serve the way back too. */
function unpairingTable(n: number): number[] {
  return Array.from({ length: n / 2 }, (_, bin) => {
    const [cos, sin] = [Math.cos((2 * Math.PI * bin) / n), Math.sin((2 * Math.PI * bin) / n)];
    return [(1 - sin) / 2, -cos / 2, (1 + sin) / 2, cos / 2];
  }).flat();
}

/** With `resizedRows`, that many rows may change size in their own memory. */
export function realPowerOfTwo(site: Site, kind: FftKind, n: number, resizedRows?: number): Blueprint<JobRun> {
  return {
    path: 'one-pass real kernel',
    tableValues: n / 2 + n,
    workBytes: resizedRows === undefined ? 0 : progressBytes(site.precision, n / 2, resizedRows),
    build(holdings) {
      const kernels = new RowKernels(holdings, n / 2);
      const table = holdings.upload(unpairingTable(n));
      const mix: ChainLink = { conjugateFirst: kind === 'toReal', kind: LINK.mix, table };
      const links = kind === 'toReal' ? [mix, KEEP] : [KEEP, mix];
      return (job, progress) => {
        const { source, target } = job;
        const sourceRowBytes = source.length * itemSize(source.dtype);
        const targetRowBytes = target.length * itemSize(target.dtype);
        const rows = pairedRows(site, job, n);
        if (kind === 'toReal') rows.scale *= 2;
        kernels.chain(
          rows,
          links,
          resizedRows === undefined ? undefined : { progress, sourceRowBytes, targetRowBytes },
        );
      };
    },
  };
}

/** The transform, a product with the job's response, and the way back. */
export function filtering(site: Site, n: number, ofRealSignal: boolean): Blueprint<JobRun> {
  const length = ofRealSignal ? n / 2 : n;
  return {
    path: 'one-pass filter kernel',
    tableValues: length,
    workBytes: n * valueBytes(site),
    build(holdings) {
      const [kernels, tables] = [new RowKernels(holdings, length), new TableKernels(site)];
      return (job, table) => {
        tables.prepareResponse(table, job.response!, length, ofRealSignal);
        const rows = ofRealSignal ? pairedRows(site, job, n) : plainRows(job, n);
        rows.conjugateTarget = true;
        kernels.chain(rows, [
          KEEP,
          { conjugateFirst: true, kind: ofRealSignal ? LINK.mix : LINK.multiply, table },
          KEEP,
        ]);
      };
    },
  };
}

/** The power of two at which Bluestein's method convolves a line of length `n`. */
export function paddedLength(n: number): number {
  return Math.max(SHORTEST, 2 ** Math.ceil(Math.log2(2 * n - 1)));
}

/** Any short length, as a convolution with a chirp. */
export function bluestein(site: Site, n: number): Blueprint<JobRun> {
  const padded = paddedLength(n);
  return {
    path: 'one-pass Bluestein kernel',
    tableValues: 3 * padded,
    workBytes: 0,
    build(holdings) {
      const [kernels, tables] = [new RowKernels(holdings, padded), new TableKernels(site)];
      const [chirp, spectrum] = [holdings.allocate(padded), holdings.allocate(padded)];
      let filled = false;
      return (job) => {
        if (!filled) {
          tables.makeChirp(chirp, spectrum, n, padded);
          const lengths = { targetLength: padded, sourceLength: padded, sourceLimit: padded, layout: LAYOUT.complex };
          kernels.rows({
            target: spectrum,
            source: spectrum,
            ...lengths,
            count: 1,
            conjugateTarget: true,
            scale: 1 / padded,
          });
          filled = true;
        }
        kernels.chain(plainRows(job, n), [product(job.inverse, chirp), product(true, spectrum), product(true, chirp)]);
      };
    },
  };
}
