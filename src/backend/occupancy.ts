// What the watchers of other programs need to know. None of it makes a context, which would take memory of a card.
import type { DeviceInfo } from './backend.js';
import { listCards } from './cuda/backend.js';
import { loadDriver } from './cuda/driver.js';
import { cString, libraryCandidates } from './cuda/libraries.js';
import { nvmlFreeBytes, nvmlProcesses } from './cuda/nvml.js';
import { processName } from './host-facts.js';
import type { CardProcess } from './survey.js';

export interface Occupancy extends DeviceInfo {
  busId: string;
  /** Null without NVML. */
  free: number | null;
  processes: CardProcess[];
}

/** Throws `NO_DEVICE` where there is no GPU. */
export function cardOccupancy(): Occupancy[] {
  return listCards().map((info, ordinal) => {
    const [driver, text] = [loadDriver(), Buffer.alloc(16)];
    driver.call('cuDeviceGetPCIBusId', text, text.length, driver.read('cuDeviceGet', ordinal));
    const busId = cString(text);
    const processes = [...(nvmlProcesses(busId) ?? [])].map(([pid, bytes]) => ({ pid, name: processName(pid), bytes }));
    return { ...info, busId, free: nvmlFreeBytes(busId) ?? null, processes };
  });
}

/** The files that a watched program should try to load as CUPTI, in order. */
export function cuptiCandidates(): string[] {
  return [...libraryCandidates('cupti')];
}
