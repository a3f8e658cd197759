// NVML sees a card without making a context on it. It is optional: every answer here may be undefined.
import { bindStatusFunctions, loadLibrary, type StatusFunction } from './libraries.js';

const SIGNATURES = {
  nvmlInit_v2: '',
  nvmlDeviceGetHandleByPciBusId_v2: 'str, void *',
  nvmlDeviceGetMemoryInfo: 'uintptr_t, void *',
  // Not _v3, which drivers 535.43 to 535.98 lack or give longer records.
  nvmlDeviceGetComputeRunningProcesses_v2: 'uintptr_t, void *, void *',
  nvmlDeviceGetGraphicsRunningProcesses_v2: 'uintptr_t, void *, void *',
  nvmlDeviceGetCurrPcieLinkGeneration: 'uintptr_t, void *',
  nvmlDeviceGetMaxPcieLinkGeneration: 'uintptr_t, void *',
  nvmlDeviceGetCurrPcieLinkWidth: 'uintptr_t, void *',
  nvmlDeviceGetMaxPcieLinkWidth: 'uintptr_t, void *',
  nvmlDeviceGetDriverModel: 'uintptr_t, void *, void *',
} as const;

type NvmlCall = keyof typeof SIGNATURES;
type Nvml = Record<NvmlCall, StatusFunction>;

const MOST_PROCESSES = 1024;
/** An `nvmlProcessInfo_t` is three 8-byte words: the id, the bytes used, and two more ids. */
const PROCESS_WORDS = 3;
const NOT_AVAILABLE = 2n ** 64n - 1n;

let nvml: Nvml | null | undefined;

function startNvml(): Nvml | null {
  const library = loadLibrary('nvml');
  if (typeof library === 'string') return null;
  const functions = bindStatusFunctions(library, SIGNATURES);
  return functions.nvmlInit_v2() === 0 ? functions : null;
}

/** Whether the call answered for that card. */
function ask(busId: string, call: NvmlCall, ...results: ArrayBufferView[]): boolean {
  if (nvml === undefined) nvml = startNvml();
  const handle = new BigUint64Array(1);
  return nvml?.nvmlDeviceGetHandleByPciBusId_v2(busId, handle) === 0 && nvml[call](handle[0], ...results) === 0;
}

/** The card's free bytes. */
export function nvmlFreeBytes(busId: string): number | undefined {
  const totalFreeUsed = new BigUint64Array(3);
  return ask(busId, 'nvmlDeviceGetMemoryInfo', totalFreeUsed) ? Number(totalFreeUsed[1]) : undefined;
}

const DRIVER_MODELS = ['WDDM', 'TCC', 'MCDM'] as const;
/** How Windows drives a card. Under WDDM, that of every card with a display, Windows manages the card's memory. */
export type DriverModel = (typeof DRIVER_MODELS)[number];

/** Undefined on other systems. */
export function nvmlDriverModel(busId: string): DriverModel | undefined {
  const [now, afterRestart] = [new Uint32Array(1), new Uint32Array(1)];
  return ask(busId, 'nvmlDeviceGetDriverModel', now, afterRestart) ? DRIVER_MODELS[now[0]!] : undefined;
}

/** The PCIe link now, and the most that this card can have in this machine. */
export interface PcieLink {
  generation: number;
  width: number;
  maxGeneration: number;
  maxWidth: number;
}

export function nvmlLink(busId: string): PcieLink | undefined {
  const read = (call: NvmlCall): number => {
    const value = new Uint32Array(1);
    return ask(busId, call, value) ? value[0]! : 0;
  };
  const link = {
    generation: read('nvmlDeviceGetCurrPcieLinkGeneration'),
    width: read('nvmlDeviceGetCurrPcieLinkWidth'),
    maxGeneration: read('nvmlDeviceGetMaxPcieLinkGeneration'),
    maxWidth: read('nvmlDeviceGetMaxPcieLinkWidth'),
  };
  return Object.values(link).includes(0) ? undefined : link;
}

/** The bytes of each process on the card, by its id; null where the OS keeps that to itself, as Windows does. */
export function nvmlProcesses(busId: string): Map<number, number | null> | undefined {
  let found: Map<number, number | null> | undefined;
  for (const call of ['nvmlDeviceGetComputeRunningProcesses_v2', 'nvmlDeviceGetGraphicsRunningProcesses_v2'] as const) {
    const count = Uint32Array.of(MOST_PROCESSES);
    const words = new BigUint64Array(PROCESS_WORDS * MOST_PROCESSES);
    if (!ask(busId, call, count, words)) continue;
    found ??= new Map();
    for (let index = 0; index < count[0]!; index++) {
      const [id, bytes] = words.subarray(PROCESS_WORDS * index);
      found.set(Number(BigInt.asUintN(32, id!)), bytes === NOT_AVAILABLE ? null : Number(bytes));
    }
  }
  return found;
}
