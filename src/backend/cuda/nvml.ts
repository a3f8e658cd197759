// NVML sees a card without making a context on it. It is optional: every answer here may be undefined.
import { bindStatusFunctions, loadLibrary, type StatusFunction } from './libraries.js';

const SIGNATURES = {
  nvmlInit_v2: '',
  nvmlDeviceGetHandleByPciBusId_v2: 'str, void *',
  nvmlDeviceGetMemoryInfo: 'uintptr_t, void *',
} as const;

type Nvml = Record<keyof typeof SIGNATURES, StatusFunction>;

let nvml: Nvml | null | undefined;

function startNvml(): Nvml | null {
  const library = loadLibrary('nvml');
  if (typeof library === 'string') return null;
  const functions = bindStatusFunctions(library, SIGNATURES);
  return functions.nvmlInit_v2() === 0 ? functions : null;
}

/** The card's free bytes. */
export function nvmlFreeBytes(busId: string): number | undefined {
  if (nvml === undefined) nvml = startNvml();
  const handle = new BigUint64Array(1);
  const totalFreeUsed = new BigUint64Array(3);
  if (nvml?.nvmlDeviceGetHandleByPciBusId_v2(busId, handle) !== 0) return undefined;
  return nvml.nvmlDeviceGetMemoryInfo(handle[0], totalFreeUsed) === 0 ? Number(totalFreeUsed[1]) : undefined;
}
