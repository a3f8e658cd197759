// Only cuFFT's complex transforms are used. Its real ones may pair two rows, which lets a NaN cross between them.
import { PinlaneError } from '../../../core/errors.js';
import { warnOnce } from '../../../core/warning.js';
import { PlanRefused, type Precision } from '../../fft.js';
import type { Card } from '../card.js';
import { bindStatusFunctions, loadToolkitLibrary, MISSING_FUNCTION, type StatusFunction } from '../libraries.js';
import { paddedLength } from './one-pass.js';
import { valueBytes, type Blueprint, type RowsRun, type Site } from './plan.js';
import { TableKernels } from './tables.js';

const PLAN_MANY = 'int, int, void *, void *, int64_t, int64_t, void *, int64_t, int64_t, int, int64_t, void *';
const SIGNATURES = {
  cufftCreate: 'void *',
  cufftDestroy: 'int',
  cufftSetAutoAllocation: 'int, int',
  cufftGetSizeMany64: PLAN_MANY,
  cufftMakePlanMany64: PLAN_MANY,
  cufftSetWorkArea: 'int, uint64_t',
  cufftSetStream: 'int, uintptr_t',
  cufftExecC2C: 'int, uint64_t, uint64_t, int',
  cufftExecZ2Z: 'int, uint64_t, uint64_t, int',
} as const;

type CufftCall = keyof typeof SIGNATURES;

const TYPE = { single: 0x29, double: 0x69 } as const;
const EXECUTE = { single: 'cufftExecC2C', double: 'cufftExecZ2Z' } as const;
const ALLOCATION_FAILED = 2;
/** cuFFT falls back on Bluestein's method when a length has a prime factor above this. */
const LARGEST_RADIX = 127;
/** Longer transforms take their factors from two short tables. */
const LONGEST_TABLE = 16384;
const REMEMBERED_SIZES = 1024;

export const CUFFT_ADVICE =
  "Install it with 'pip install nvidia-cufft-cu12', 'conda install -c conda-forge libcufft cuda-version=12' or the CUDA toolkit, " +
  'or name its file in PINLANE_CUFFT_LIBRARY.';

type Cufft = Record<CufftCall, StatusFunction>;

const loaded = new Map<string, Cufft | string>();
const workSizes = new Map<string, number>();
const refusedLengths = new WeakMap<Card, Record<Precision, Set<number>>>();

/** The library, or why it did not load. */
function loadCufft(card: Card): Cufft | string {
  const key = [card.architecture, process.env['PINLANE_CUFFT_LIBRARY']].join();
  let cufft = loaded.get(key);
  if (cufft === undefined) {
    const library = card.measured(() => loadToolkitLibrary('cufft', card));
    loaded.set(key, (cufft = typeof library === 'string' ? library : bindStatusFunctions(library, SIGNATURES)));
  }
  return cufft;
}

/** Why cuFFT cannot be used; undefined when it can. */
export function missingCufft(card: Card): string | undefined {
  const cufft = loadCufft(card);
  return typeof cufft === 'string' ? cufft : undefined;
}

export function cufftRefuses({ stream, precision }: Site, length: number): boolean {
  return refusedLengths.get(stream.card)?.[precision].has(length) ?? false;
}

/** Runs a step of planning. Where cuFFT fails at it, the length is noted and `PlanRefused` is thrown. */
function planning<Result>({ stream: { card }, precision }: Site, length: number, step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof CufftFailure)) throw error;
    const refused = refusedLengths.get(card) ?? { single: new Set(), double: new Set() };
    refused[precision].add(length);
    refusedLengths.set(card, refused);
    const message = `Length ${length} takes a slower path, because cuFFT refused its plan: ${error.message}`;
    warnOnce('cuFFT refuses', message);
    throw new PlanRefused(message);
  }
}

class CufftFailure extends PinlaneError {
  constructor(what: string) {
    super('DRIVER', `${what}. Check that this cuFFT suits the card and its driver; pinlane doctor names its file.`);
  }
}

/** Whether cuFFT, too, needs Bluestein's method for a length. */
export function hasLargeFactor(length: number): boolean {
  for (let factor = 2; factor <= LARGEST_RADIX; factor++) while (length % factor === 0) length /= factor;
  return length > 1;
}

/** cuFFT does not say how large its tables are. What this misses is measured, and booked under `context`. */
function estimateTableValues(length: number): number {
  return hasLargeFactor(length) ? length + paddedLength(length) : Math.min(length, LONGEST_TABLE);
}

/** A cuFFT handle that never allocates a work area of its own. */
class Handle {
  private readonly calls: Cufft;
  private readonly id: number;

  constructor(private readonly card: Card) {
    this.calls = loadCufft(card) as Cufft;
    const id = new Int32Array(1);
    this.check('cufftCreate', id);
    this.id = id[0]!;
  }

  private check(name: CufftCall, ...args: unknown[]): void {
    this.card.enter();
    const status = this.calls[name](...args);
    if (status === 0) return;
    // cuFFT hides a dead context behind its own codes; any driver call shows it.
    this.card.memoryInfo();
    if (status === ALLOCATION_FAILED) {
      const advice = 'Dispose arrays and call trim(), or close other programs on the card.';
      throw new PinlaneError('OUT_OF_MEMORY', `cuFFT has no memory for its plan. ${advice}`);
    }
    throw new CufftFailure(
      status === MISSING_FUNCTION ? `${name} is missing` : `${name} failed with cuFFT error ${status}`,
    );
  }

  call(name: CufftCall, ...args: unknown[]): void {
    this.check(name, this.id, ...args);
  }

  /** Returns the bytes of the work area. */
  plan(name: 'cufftGetSizeMany64' | 'cufftMakePlanMany64', precision: Precision, length: number, rows: number): number {
    const workBytes = new BigUint64Array(1);
    this.call('cufftSetAutoAllocation', 0);
    this.call(
      name,
      1,
      BigInt64Array.of(BigInt(length)),
      null,
      1,
      length,
      null,
      1,
      length,
      TYPE[precision],
      rows,
      workBytes,
    );
    return Number(workBytes[0]);
  }

  destroy(): void {
    this.card.driver.raw.cuCtxSetCurrent(this.card.context);
    if (this.calls.cufftDestroy(this.id) !== 0) this.calls.cufftDestroy(this.id);
  }
}

function workSize(card: Card, precision: Precision, length: number, rows: number): number {
  const key = [card.ordinal, process.env['PINLANE_CUFFT_LIBRARY'], precision, length, rows].join();
  let bytes = workSizes.get(key);
  if (bytes === undefined) {
    bytes = card.measured(() => {
      const handle = new Handle(card);
      try {
        return handle.plan('cufftGetSizeMany64', precision, length, rows);
      } finally {
        handle.destroy();
      }
    });
    if (workSizes.size >= REMEMBERED_SIZES) workSizes.clear();
    workSizes.set(key, bytes);
  }
  return bytes;
}

/** Only for a card where `missingCufft` is undefined. */
export function cufftRows(site: Site, length: number, rows: number): Blueprint<RowsRun> {
  const { stream, precision } = site;
  const { card } = stream;
  const workBytes = planning(site, length, () => workSize(card, precision, length, rows));
  const tableValues = estimateTableValues(length);
  const tableBytes = tableValues * valueBytes(site);
  return {
    path: 'cuFFT',
    tableValues,
    workBytes,
    build(holdings) {
      const tables = new TableKernels(site);
      const handle = planning(site, length, () => new Handle(card));
      let booked = 0;
      holdings.onDestroy(() => card.measured(() => handle.destroy(), -booked));
      planning(site, length, () => {
        const wanted = card.measured(() => handle.plan('cufftMakePlanMany64', precision, length, rows), tableBytes);
        booked = tableBytes;
        if (wanted > workBytes) throw new CufftFailure('it wants a larger work area than it announced');
        handle.call('cufftSetStream', stream.handle);
      });
      return (target, source, inverse, scale, work) => {
        if (workBytes > 0) handle.call('cufftSetWorkArea', work);
        handle.call(EXECUTE[precision], source, target, inverse ? 1 : -1);
        const values = rows * length;
        if (scale !== 1)
          tables.multiply({ target, targetLength: values, source: target, sourceLength: values, count: 1, scale });
      };
    },
  };
}
