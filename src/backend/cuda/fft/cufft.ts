// Only cuFFT's complex transforms are used. Its real ones may pair two rows, which lets a NaN cross between them.
import { PinlaneError, unsupported } from '../../../core/errors.js';
import type { Precision } from '../../fft.js';
import type { Card } from '../card.js';
import { bindStatusFunctions, loadLibrary, namesForDriver, type StatusFunction } from '../libraries.js';
import type { Stream } from '../stream.js';
import type { RowRecipe, RowTransform } from './rows.js';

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
/** Rows up to this length are transformed on the chip, with no work area. */
const LONGEST_ON_CHIP = 4096;
const REMEMBERED_SIZES = 1024;

const loaded = new Map<string | undefined, Record<CufftCall, StatusFunction>>();
const workSizes = new Map<string, number>();

function loadCufft(card: Card): Record<CufftCall, StatusFunction> {
  const chosen = process.env['PINLANE_CUFFT_LIBRARY'];
  let calls = loaded.get(chosen);
  if (calls) return calls;
  const library = card.measured(() => loadLibrary('cufft', namesForDriver('cufft', card.driver.version)));
  if (typeof library === 'string') {
    throw unsupported(
      `This transform needs cuFFT (${library}). Install it with 'pip install nvidia-cufft-cu12', 'conda install -c ` +
        `conda-forge libcufft' or the CUDA toolkit, or name its file in PINLANE_CUFFT_LIBRARY. Single-precision ` +
        `power-of-two lengths from 16 to 8192, and the device 'cpu', work without it.`,
    );
  }
  loaded.set(chosen, (calls = bindStatusFunctions(library, SIGNATURES)));
  return calls;
}

function needsBluestein(length: number): boolean {
  for (let factor = 2; factor <= LARGEST_RADIX; factor++) while (length % factor === 0) length /= factor;
  return length > 1;
}

function paddedLength(length: number): number {
  return 2 ** Math.ceil(Math.log2(2 * length - 1));
}

/** Roughly how many complex values of work area cuFFT wants for each row. */
export function cufftWorkPerRow(length: number): number {
  if (needsBluestein(length)) return 2 * paddedLength(length);
  return length > LONGEST_ON_CHIP ? length : 0;
}

/** cuFFT does not say how large its tables are. What this misses is measured, and booked under `context`. */
function tableValues(length: number): number {
  return needsBluestein(length) ? length + paddedLength(length) : Math.min(length, 4 * LONGEST_ON_CHIP);
}

/** A cuFFT handle that never allocates a work area of its own. */
class Handle {
  private readonly calls: Record<CufftCall, StatusFunction>;
  private readonly id: number;

  constructor(private readonly card: Card) {
    this.calls = loadCufft(card);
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
    throw new PinlaneError('DRIVER', `${name} failed with cuFFT error ${status}. Check that cuFFT suits the driver.`);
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

export function cufftRows(stream: Stream, precision: Precision, length: number, rows: number): RowRecipe {
  const { card } = stream;
  const workBytes = workSize(card, precision, length, rows);
  const tableBytes = tableValues(length) * (precision === 'single' ? 8 : 16);

  function create(): RowTransform {
    const handle = new Handle(card);
    try {
      if (handle.plan('cufftMakePlanMany64', precision, length, rows) > workBytes) {
        throw new PinlaneError(
          'DRIVER',
          'cuFFT wants a larger work area than it announced. Try another cuFFT version.',
        );
      }
      handle.call('cufftSetStream', stream.handle);
    } catch (error) {
      handle.destroy();
      throw error;
    }
    return {
      run(target, source, inverse, workArea) {
        if (workBytes > 0) handle.call('cufftSetWorkArea', workArea);
        handle.call(EXECUTE[precision], source, target, inverse ? 1 : -1);
      },
      destroy: () => card.measured(() => handle.destroy(), -tableBytes),
    };
  }

  return { path: 'cuFFT', tableBytes, workBytes, create: () => card.measured(create, tableBytes) };
}
