// The CPU back end's FFT: decides how a problem is computed and what memory that takes, without allocating any.
import { isComplex } from '../../../core/dtype.js';
import { unsupported, type PinlaneError } from '../../../core/errors.js';
import { KiB } from '../../../core/size.js';
import type { FftPlanner, FftProblem } from '../../fft.js';
import { layOutDesign, type Design } from './design.js';
import { GROUP_VALUE_BYTES, Layout, WASM_MAX_BYTES } from './layout.js';
import { chooseGroupMethod, chooseLineMethod, describeMethod, slotLength, type Method } from './method.js';
import { CpuFftPlan } from './plan.js';
import { chooseSharing, mapMemory } from './sharing.js';
import { layOutTile } from './tile.js';

/** Longer lines go one at a time, which needs less memory and is fast for a lone line too. */
const LONGEST_IN_GROUPS = 8192;
/** Slots this small are never worth cutting down, since memory comes in pages of this size. */
const NEGLIGIBLE_BYTES = 64 * KiB;

function chooseMethod(length: number, vectorLanes: number, spareBytes: number): { method: Method; lanes: number } {
  if (length <= LONGEST_IN_GROUPS) {
    const method = chooseGroupMethod(length);
    const bytes = 2 * (slotLength(method) + 8) * GROUP_VALUE_BYTES;
    if (bytes <= Math.max(spareBytes, NEGLIGIBLE_BYTES)) return { method, lanes: vectorLanes };
  }
  return { method: chooseLineMethod(length, vectorLanes), lanes: 1 };
}

function chooseDesign({ kind, precision, n, sourceDType }: FftProblem, scratchLimit: number): Design {
  const folded = n % 2 === 0 && (kind !== 'complex' || !isComplex(sourceDType));
  const layout = new Layout(precision, 0);
  layOutTile(sourceDType, layout);
  const choice = chooseMethod(folded ? n / 2 : n, layout.vectorLanes, scratchLimit - layout.scratchBytes);
  return { kind, precision, n, sourceDType, folded, ...choice };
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
  const { kind, precision, n, sourceDType } = problem;
  if (n > WASM_MAX_BYTES) throw tooLong(problem);
  const design = chooseDesign(problem, scratchLimit);
  const blueprint = layOutDesign(design, 0);
  const map = mapMemory(blueprint, chooseSharing(blueprint, problem, scratchLimit));
  const { threads, ownSlots, slotCount, totalBytes } = map;
  if (totalBytes > WASM_MAX_BYTES) throw tooLong(problem);

  const workspace = threads * map.scratchBytes + (ownSlots ? threads : 1) * map.slotsBytes;
  return {
    key: `${kind} ${precision} ${n} ${sourceDType} ${slotCount}x${design.lanes} ${threads} ${ownSlots}`,
    path: `WebAssembly SIMD, ${describeMethod(design.method)}`,
    held: { plans: totalBytes - workspace, workspace },
    borrowedBytes: 0,
    create: () => new CpuFftPlan(design, map),
  };
};
