import type { ImportedMemory } from '../memory-importer.js';
import type { Card } from './card.js';
import { accessFor } from './memory.js';

const [HANDLE_FILE_DESCRIPTOR, HANDLE_WIN32] = [1, 2];
const HANDLE_TYPE = process.platform === 'win32' ? HANDLE_WIN32 : HANDLE_FILE_DESCRIPTOR;

export function importMemory(card: Card, file: number, bytes: number): ImportedMemory {
  const undo: (() => void)[] = [];
  function close(): void {
    for (const step of undo.splice(0).reverse()) step();
  }
  const handle = card.read('cuMemImportFromShareableHandle', file, HANDLE_TYPE);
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
