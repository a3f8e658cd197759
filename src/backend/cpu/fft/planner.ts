// The CPU back end's FFT: decides how a problem is computed and what memory that takes, without allocating any.
import { isComplex } from '../../../core/dtype.js';
import { unsupported, type PinlaneError } from '../../../core/errors.js';
import { clamp, KiB, MiB } from '../../../core/size.js';
import type { FftPlanner, FftProblem } from '../../fft.js';
import { layOutBluestein } from './bluestein.js';
import { layOutFourStep } from './four-step.js';
import { GROUP_VALUE_BYTES, Layout, WASM_MAX_BYTES } from './layout.js';
import { chooseGroupMethod, chooseLineMethod, describeMethod, slotLength, type Method } from './method.js';
import { layOutMixedRadix } from './mixed-radix.js';
import { CpuFftPlan, foldRootCount } from './plan.js';
import { layOutTile } from './tile.js';
import type { Transform } from './transform.js';

/** Longer lines go one at a time, which needs less memory and is fast for a lone line too. */
const LONGEST_IN_GROUPS = 8192;
/** Slots this small are never worth cutting down, since memory comes in pages of this size. */
const NEGLIGIBLE_BYTES = 64 * KiB;
/** Short lines are batched up to this, to spread the cost of each call. */
const SHORT_BATCH_BYTES = 32 * KiB;
/** Strided lines are batched until a row of them is this long, or the batch has the most bytes. */
const STRIDED_RUN_BYTES = 1 * KiB;
const MOST_BATCH_BYTES = 128 * MiB;

function layOut(method: Method, lanes: number, layout: Layout): Transform {
  if (method.name === 'mixed radix') return layOutMixedRadix(method, layout);
  if (method.name === 'Bluestein') return layOutBluestein(method, layOut(method.padded, lanes, layout), lanes, layout);
  const first = layOut(method.first, layout.vectorLanes, layout);
  return layOutFourStep(method, first, layOut(method.second, layout.vectorLanes, layout), layout);
}

function chooseMethod(length: number, vectorLanes: number, spareBytes: number): { method: Method; lanes: number } {
  if (length <= LONGEST_IN_GROUPS) {
    const method = chooseGroupMethod(length);
    const bytes = 2 * (slotLength(method) + 8) * GROUP_VALUE_BYTES;
    if (bytes <= Math.max(spareBytes, NEGLIGIBLE_BYTES)) return { method, lanes: vectorLanes };
  }
  return { method: chooseLineMethod(length, vectorLanes), lanes: 1 };
}

/** The slots that a batch fills. `inner` counts only by its power of two, so that few plans serve every shape. */
function chooseSlotCount(inner: number, pitch: number, valueBytes: number, lanes: number, spareBytes: number): number {
  let forRuns = 1;
  while (forRuns * lanes < inner && forRuns * valueBytes < STRIDED_RUN_BYTES) forRuns *= 2;
  const wanted = Math.max(forRuns, Math.floor(SHORT_BATCH_BYTES / pitch));
  return clamp(Math.floor(Math.min(spareBytes, MOST_BATCH_BYTES) / pitch) - 1, 1, wanted);
}

function tooLong({ n, precision }: FftProblem): PinlaneError {
  const [smooth, any] = precision === 'single' ? [250, 60] : [125, 30];
  return unsupported(
    `A line of ${n} values is too long for the FFT on the CPU, which works on each line within WebAssembly's 4 GiB. ` +
      `In ${precision} precision that holds any length up to ${any} million, and one with only small prime factors ` +
      `up to ${smooth} million. Transform shorter lines, choose such a length with n, or use a GPU.`,
  );
}

export const planCpuFft: FftPlanner = (problem, scratchLimit) => {
  const { kind, precision, n, inner, sourceDType } = problem;
  if (n > WASM_MAX_BYTES) throw tooLong(problem);
  const folded = n % 2 === 0 && (kind !== 'complex' || !isComplex(sourceDType));
  const length = folded ? n / 2 : n;

  const layout = new Layout(precision);
  const tile = layOutTile(sourceDType, layout);
  const { method, lanes } = chooseMethod(length, layout.vectorLanes, scratchLimit - layout.scratchBytes);
  const transform = layOut(method, lanes, layout);
  const foldRoots = folded ? layout.complexTable(foldRootCount(n)) : undefined;
  const pitch = layout.slotPitch(Math.max(slotLength(method), folded ? length + 1 : length), lanes);
  const slotCount = chooseSlotCount(inner, pitch, layout.valueBytes(lanes), lanes, scratchLimit - layout.scratchBytes);
  const slots = { start: layout.scratch((slotCount + 1) * pitch), pitch, lanes };
  if (layout.totalBytes > WASM_MAX_BYTES) throw tooLong(problem);

  const batchLines = slotCount * lanes;
  return {
    key: `${kind} ${precision} ${n} ${sourceDType} ${slotCount}x${lanes}`,
    path: `WebAssembly SIMD, ${describeMethod(method)}`,
    held: { plans: layout.totalBytes - layout.scratchBytes, workspace: layout.scratchBytes },
    borrowedBytes: 0,
    create: () => new CpuFftPlan({ kind, precision, n, layout, tile, transform, foldRoots, slots, batchLines }),
  };
};
