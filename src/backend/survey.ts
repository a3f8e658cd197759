// What the tools that inspect a machine need to know, and ordinary programs do not.
import { hasCode } from '../core/errors.js';
import type { Link } from './link.js';
import { architectureOf, type Card } from './cuda/card.js';
import { loadDriver, STATUS } from './cuda/driver.js';
import { loadLibrary, loadToolkitLibrary } from './cuda/libraries.js';
import type { NvidiaLibrary } from './cuda/library-places.js';
import { nvmlDriverModel, nvmlLink, nvmlProcesses, type DriverModel, type PcieLink } from './cuda/nvml.js';
import { numaNodeOf, processName } from './host-facts.js';
import type { Pages } from './os.js';

export type { NvidiaLibrary };

const PORTABLE_AND_MAPPED = 3;

export type LibraryFacts = { found: true; path: string } | { found: false; reason: string };

export interface CardFacts {
  busId: string;
  computeCapability: string;
  copyEngines: number;
  addressesOrdinaryMemory: boolean;
  virtualMemory: boolean;
  link: PcieLink | null;
  numaNode: number | null;
  driverModel: DriverModel | null;
}

/** Another process on a card. What the OS or a container hides is null. */
export interface CardProcess {
  pid: number;
  name: string | null;
  bytes: number | null;
}

/** Such as 12040 for CUDA 12.4; null without a working driver. */
export function driverVersion(): number | null {
  try {
    return loadDriver().version;
  } catch (error) {
    if (hasCode(error, 'NO_DEVICE')) return null;
    throw error;
  }
}

function oldestArchitecture(): number {
  const driver = loadDriver();
  return Math.min(
    ...Array.from({ length: driver.read('cuDeviceGetCount') }, (_, card) => architectureOf(driver, card)),
  );
}

/** Loads the file that a program would get, on the oldest card where there are several. */
export function libraryFacts(library: NvidiaLibrary, version: number | null): LibraryFacts {
  const loaded =
    (library === 'cufft' || library === 'nvrtc') && version !== null
      ? loadToolkitLibrary(library, { driverVersion: version, architecture: oldestArchitecture() })
      : loadLibrary(library);
  return typeof loaded === 'string' ? { found: false, reason: loaded } : { found: true, path: loaded.path };
}

function cardOf(link: Link): Card {
  return link.card as Card;
}

export function cardFacts(link: Link): CardFacts {
  const card = cardOf(link);
  return {
    busId: card.busId,
    computeCapability: `${card.attribute('computeMajor')}.${card.attribute('computeMinor')}`,
    copyEngines: card.attribute('copyEngines'),
    addressesOrdinaryMemory: link.addressesOrdinaryMemory,
    virtualMemory: card.attribute('virtualMemory') !== 0,
    link: nvmlLink(card.busId) ?? null,
    numaNode: numaNodeOf(card.busId),
    driverModel: nvmlDriverModel(card.busId) ?? null,
  };
}

/** Largest first; null without NVML. */
export function otherProcesses(link: Link): CardProcess[] | null {
  const processes = nvmlProcesses(cardOf(link).busId);
  if (!processes) return null;
  processes.delete(process.pid);
  const named = [...processes].map(([pid, bytes]) => ({ pid, name: processName(pid), bytes }));
  return named.sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
}

/** Pinned memory as `cudaMallocHost` gives it, to be freed before its device closes; or why it was refused. */
export function allocateFromDriver(link: Link, bytes: number): Pages | string {
  const card = cardOf(link);
  const result = new BigUint64Array(1);
  const status = card.attempt('cuMemHostAlloc', result, bytes, PORTABLE_AND_MAPPED);
  if (status !== STATUS.success) return `the driver refused it: ${card.driver.statusName(status)}`;
  const address = Number(result[0]);
  return { address, bytes, free: () => card.undo('cuMemFreeHost', address) };
}
