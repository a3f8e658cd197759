// Device memory that another process owns.
import type { Address } from '../address.js';
import type { Backend } from '../backend.js';
import { CudaBackend } from './backend.js';
import type { Card } from './card.js';
import { accessFor } from './memory.js';

export interface ImportedMemory {
  readonly address: Address;
  /** Call it when no queued work uses the memory. Until then it stays, even if its owner ends. */
  close(): void;
}

export interface MemoryImporter {
  /** Names the card to a process that may number its cards otherwise. */
  readonly busId: string;
  /** `file` is a descriptor of an exported allocation of `bytes`. It stays the caller's. */
  import(file: number, bytes: number): ImportedMemory;
}

const HANDLE_FILE_DESCRIPTOR = 1;

function importMemory(card: Card, file: number, bytes: number): ImportedMemory {
  const undo: (() => void)[] = [];
  function close(): void {
    for (const step of undo.splice(0).reverse()) step();
  }
  const handle = card.read('cuMemImportFromShareableHandle', file, HANDLE_FILE_DESCRIPTOR);
  undo.push(() => card.undo('cuMemRelease', handle));
  try {
    const address = card.read('cuMemAddressReserve', bytes, 0, 0, 0);
    undo.push(() => card.undo('cuMemAddressFree', address, bytes));
    card.call('cuMemMap', address, bytes, 0, handle, 0);
    undo.push(() => card.undo('cuMemUnmap', address, bytes));
    card.call('cuMemSetAccess', address, bytes, accessFor(card), 1);
    return { address, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** Undefined for a back end that is not a GPU. */
export function memoryImporter(backend: Backend): MemoryImporter | undefined {
  if (!(backend instanceof CudaBackend)) return undefined;
  const { card } = backend;
  return { busId: card.busId, import: (file, bytes) => importMemory(card, file, bytes) };
}
